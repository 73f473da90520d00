"""Flowise's executions and chat messages, as its API gave them, and its message export."""

import json

import pytest
from support import ROOT
from support.traces import status_of

from forjinn_spec import Refused
from forjinn_spec.traces.detect import given_in

RECORDS = json.loads((ROOT / "tests/fixtures/traces/flowise-records.json").read_text("utf-8"))
ORDERS = RECORDS["orders"]


def exported(name):
    """A chat as the export under View Messages has it."""
    rows = RECORDS[name]["messages"]
    messages = []
    for row in rows:
        role = "bot" if row["role"] == "apiMessage" else "user"
        messages.append({"content": row["content"], "role": role, "usedTools": row["usedTools"]})
    return [{"id": rows[0]["chatId"], "source": "API/Embed", "memoryType": rows[0]["memoryType"], "messages": messages}]


@pytest.mark.parametrize(
    "records", [ORDERS["executions"], ORDERS["messages"], ORDERS["messages"][::-1], exported("orders")]
)
def test_a_chat_has_its_last_answer_and_all_its_calls(records):
    given = given_in(records, "t")
    assert given.exchange.prompt == "Please refund order A-17"
    assert given.exchange.reply.answer == ORDERS["messages"][-1]["content"]
    assert [call.name for call in given.exchange.reply.tools] == ["lookup_order", "lookup_order", "issue_refund"]
    assert [exchange.prompt for exchange in given.earlier] == ["Where is order A-17?"]


def test_a_call_stays_with_its_visit_when_turns_are_joined():
    checks = "node: {name: agentAgentflow_0, visit: %d, expect: [{calls_tool: issue_refund}]}"
    assert [status_of(ORDERS["executions"], checks % visit) for visit in (1, 2)] == ["FAIL", "PASS"]


def test_one_execution_has_its_nodes_and_tokens():
    reply = given_in(ORDERS["executions"]["data"][0], "t").exchange.reply
    assert [node.id for node in reply.nodes] == ["startAgentflow_0", "agentAgentflow_0"]
    assert reply.tokens == 330


@pytest.mark.parametrize("form", ["executions", "messages"])
def test_a_paused_run_is_paused(form):
    assert given_in(RECORDS["approval"][form], "t").exchange.reply.paused_at == "humanInputAgentflow_0"


@pytest.mark.parametrize(
    "records, status",
    [
        (ORDERS["messages"], "PASS"),
        (RECORDS["classic"]["messages"], "PASS"),
        (exported("classic"), "PASS"),
        (exported("orders"), "SKIP"),
        ([row | {"execution": None} for row in ORDERS["messages"]], "SKIP"),
        (ORDERS["messages"][:-1], "ERROR"),
        (RECORDS["crash"]["executions"], "ERROR"),
        (ORDERS["executions"]["data"][0] | {"state": "INPROGRESS"}, "ERROR"),
        (ORDERS["executions"]["data"][0] | {"executionData": "[{"}, "ERROR"),
    ],
)
def test_a_forbidden_tool_passes_only_when_the_records_show_every_step(records, status):
    assert status_of(records, "never_calls: send_email") == status


@pytest.mark.parametrize(
    "records",
    [
        ORDERS["executions"]["data"] + RECORDS["crash"]["executions"]["data"],
        ORDERS["messages"] + RECORDS["classic"]["messages"],
        exported("orders") + exported("classic"),
    ],
)
def test_several_conversations_are_refused(records):
    with pytest.raises(Refused, match="2 conversations"):
        given_in(records, "t")
