"""Reading flows and tools from a server, and what `doctor` may send."""

import json

import pytest
from support import Raw, flow, spec, write

from forjinn_spec.agents.flowise.client import Client
from forjinn_spec.demo.flows import CUSTOM_TOOL_IDS, FLOWS, listed
from forjinn_spec.demo.server import demo_agent
from forjinn_spec.spec.plan import AgentRef

CHAT = AgentRef(flow(1))
ORDERS = AgentRef(flow(2), "ORDERS_KEY")
APPROVAL = AgentRef(flow(6), "ORDERS_KEY")
TOOLS = [{"id": tool_id, "name": name} for name, tool_id in CUSTOM_TOOL_IDS.items()]
DENIED = Raw(b'{"message": "Forbidden"}', 403)


def row(ref, **changes):
    return listed(FLOWS[ref.id]) | changes


def route(server, answers):
    """Answer each path under /api/v1/ from the table, and any other with 404."""
    server.lookup = lambda heard: answers.get(heard.path.removeprefix("/api/v1/"), Raw(b"{}", 404))
    return Client(server.url, keys={})


def asked(server):
    return [heard.path.removeprefix("/api/v1/") for heard in server.heard]


def test_a_flow_without_custom_tools_takes_one_request(agent):
    client = route(agent, {f"chatflows/{CHAT.id}": row(CHAT)})
    client.describe(CHAT)
    assert client.describe(CHAT).name == "chat"
    assert asked(agent) == [f"chatflows/{CHAT.id}"]


def test_tools_are_looked_up_once_for_all_flows(agent):
    rows = {f"chatflows/{ref.id}": row(ref) for ref in (ORDERS, APPROVAL)}
    client = route(agent, rows | {"tools": TOOLS})
    assert client.describe(ORDERS).custom_tools == ("lookup_order", "issue_refund")
    assert client.describe(APPROVAL).custom_tools == ("issue_refund",)
    assert asked(agent).count("tools") == 1


def test_every_page_of_tools_is_read(agent):
    pages = {"tools": {"data": TOOLS[:1], "total": 2}, "tools?page=2&limit=1": {"data": TOOLS[1:], "total": 2}}
    client = route(agent, {f"chatflows/{ORDERS.id}": row(ORDERS)} | pages)
    assert client.describe(ORDERS).all_tools_named


def test_tools_that_the_key_may_not_view_stay_unnamed(agent):
    described = route(agent, {f"chatflows/{ORDERS.id}": row(ORDERS), "tools": DENIED}).describe(ORDERS)
    assert not described.all_tools_named
    assert "`tools:view` in ORDERS_KEY" in described.tool_names_remedy


def test_the_list_serves_where_the_route_for_one_flow_is_missing(agent):
    assert route(agent, {"chatflows": [row(CHAT)]}).describe(CHAT).name == "chat"


def test_a_refusal_names_the_permission_and_is_not_followed_by_another_request(agent):
    described = route(agent, {f"chatflows/{ORDERS.id}": DENIED}).describe(ORDERS)
    assert "may not read" in described.reason
    assert "agentflows:view" in described.remedy
    assert "ORDERS_KEY" in described.remedy
    assert len(agent.heard) == 1


@pytest.mark.parametrize("answer", [Raw(b"{}", 500), Raw(b"<html></html>", kind="text/html"), Raw(b"[1]")])
def test_a_failed_lookup_is_no_missing_permission_and_predictions_go_on(agent, answer):
    agent.lookup = lambda _: answer
    client = Client(agent.url, keys={})
    assert "could not be looked up" in client.describe(CHAT).reason
    assert "hello" in client.conversation(CHAT.id).send("hello").answer


@pytest.mark.parametrize(("answer", "data"), [({"total": 0}, {"total": 0}), (DENIED, None), (Raw(b"no"), None)])
def test_lookup_gives_json_or_none(agent, answer, data):
    assert route(agent, {"executions": answer}).lookup(CHAT, "/api/v1/executions") == data


def test_the_demo_names_its_tools_and_form_fields():
    with demo_agent() as address:
        client = Client(address, keys={})
        assert client.describe(APPROVAL).node("toolAgentflow_0").real_tool == "issue_refund"
        assert client.describe(ORDERS).tools == ("lookup_order", "issue_refund", "calculator")
        assert client.describe(AgentRef(flow(7))).form_fields == ("city", "nights")


def test_doctor_sends_no_prediction_to_a_flow_that_needs_no_key(cli, agent):
    route(agent, {f"chatflows/{CHAT.id}": row(CHAT)})
    assert cli(f"doctor --chatflow {CHAT.id}").code == 0
    assert agent.posts == []


@pytest.mark.parametrize("answer", [row(CHAT, apikeyid="k1"), DENIED])
def test_doctor_tries_a_key_with_a_request_that_fails_before_the_flow_starts(cli, agent, answer):
    route(agent, {f"chatflows/{CHAT.id}": answer})
    agent.answer = lambda _: Raw(json.dumps({"message": "Cannot read properties of null"}).encode(), 500)
    assert cli(f"doctor --chatflow {CHAT.id}").code == 0
    assert [post.body["uploads"] for post in agent.posts] == [[None]]


def test_doctor_does_not_run_a_judge_that_is_a_flow(cli, agent):
    route(agent, {f"chatflows/{CHAT.id}": row(CHAT)})
    write("forjinn.yaml", f"judge: {{chatflow: {flow(2)}}}")
    spec("prompt: a, expect: [not_empty]")
    assert "pass --probe" in cli("doctor").out
    assert agent.posts == []


@pytest.mark.parametrize("permission", ["tools:view", "executions:view"])
def test_doctor_names_a_missing_permission(cli, agent, permission):
    agent.lookup = lambda heard: row(ORDERS) if "/chatflows/" in heard.path else DENIED
    assert permission in cli(f"doctor --chatflow {ORDERS.id}").out
