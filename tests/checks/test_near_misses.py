"""Names that are nearly a real one."""

import pytest
from support.checks import ERROR, called, status

from forjinn_spec import ToolCall
from forjinn_spec.checks.near_misses import meant_name

KNOWN = ("issue_refund", "Billing", "Agent 1")


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("issue_refund_tool", "issue_refund"),
        ("issueRefundTool", "issue_refund"),
        ("refund_issue", "issue_refund"),
        ("Billing Agent", "Billing"),
        ("issue_partial_refund", None),
        ("Agent 2", None),
        ("tool", None),
    ],
)
def test_the_name_that_was_meant(name, meant):
    assert meant_name(name, KNOWN) == meant


def test_a_misspelt_argument_cannot_make_a_prohibition_pass():
    reply = called(ToolCall("issue_refund", {"order_id": "A-17"}))
    assert status("calls_tool: {name: issue_refund, times: 0, with: {orderid: A-17}}", reply) is ERROR
