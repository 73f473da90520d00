"""Checks made of other checks."""

import pytest
from support.checks import verdicts

from forjinn_spec import Reply, Status


@pytest.mark.parametrize(
    "line, status",
    [
        ("any_of: [{max_tokens: 9}, {contains: Hi}]", Status.PASS),
        ("any_of: [{max_tokens: 9}, {contains: Bye}]", Status.SKIP),
        ("all_of: [{max_tokens: 9}, {contains: Hi}]", Status.SKIP),
        ("not: {max_tokens: 9}", Status.SKIP),
        ("not: {calls_tool: issue_refnd}", Status.ERROR),
        ("similar_to: Hello", Status.SKIP),
    ],
)
def test_no_combination_makes_a_pass_of_no_verdict(line, status):
    assert verdicts(line, Reply("Hi", offered_tools=("issue_refund",))).status is status
