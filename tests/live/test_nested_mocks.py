"""Mocks in sub-flows and in older flows, held against the lab's own count of the tools that ran."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from lab.catalog import flow_id
from support.lab import BUILDER_KEY, HOST, clear_log, read_api, read_log

from forjinn_spec import Client, Message
from forjinn_spec.agents.flowise.conversation import Conversation
from forjinn_spec.agents.flowise.copies import Copies
from forjinn_spec.agents.flowise.mocking.destinations import Destinations
from forjinn_spec.mocks import Mock, MockEntry, Mocks, UnmockedCall
from forjinn_spec.model import NoVerdict
from forjinn_spec.spec.plan import AgentRef, Target

pytestmark = pytest.mark.live
both_forms = pytest.mark.parametrize("streaming", [True, False])

WHERE = "Where is order A-17?"
REFUND = "I want a refund for A-17"
APPROVE = Message(decision="proceed")
AWKWARD = '{"said": "[mock] {{question}} {{$flow.chatId}} {{bufferMemory_0.data.instance}} `${1}` \\"x\\""}'

# Each flow with a tool in it, and the turns that lead to a call of that tool.
SUB_FLOWS = [
    ("delegate", "lookup_order", [WHERE]),
    ("delegate-twice", "lookup_order", [WHERE]),
    ("delegate-secured", "lookup_order", [WHERE]),
    ("delegate-classic", "lookup_order", [WHERE]),
    ("manager", "lookup_order", [WHERE]),
    ("manager-guarded", "lookup_order", [WHERE, APPROVE]),
    ("classic-manager", "lookup_order", [WHERE]),
    ("sequential-delegate", "lookup_order", [WHERE]),
]
OLDER_FLOWS = [
    ("classic", "calculator", ["What is 6 * 7?"]),
    ("classic-stream", "calculator", ["What is 6 * 7?"]),
    ("classic-orders", "lookup_order", [WHERE]),
    ("sequential", "issue_refund", [REFUND, APPROVE]),
    ("supervised", "issue_refund", [REFUND]),
    ("seqtool", "issue_refund", [REFUND]),
    ("toolagent", "web_search", ["What does a widget cost?"]),
]
UNREPEATED_RESULTS = [("delegate-crash", "lookup_order", [WHERE]), ("delegate-seqtool", "issue_refund", [REFUND])]


class Lab:
    """Chats with the lab's flows through copies."""

    def __init__(self):
        self.client = Client(HOST, keys={"FORJINN_API_KEY": BUILDER_KEY})
        self.copies = Copies(self.client)
        self.destinations = Destinations(self.client, self.copies)

    def send(self, target, *messages):
        chat = Conversation(self.client, target, self.destinations.destination(target))
        return [chat.send(message) for message in messages][-1]


@contextmanager
def opened():
    lab = Lab()
    try:
        yield lab
    finally:
        lab.copies.close()


@pytest.fixture(scope="module")
def server():
    with opened() as lab:
        yield lab


def target(flow, streaming=False, block=False, **entries):
    tools = tuple(Mock(name, (entry,)) for name, entry in entries.items())
    return Target(AgentRef(flow_id(flow)), streaming, 60, mocks=Mocks(tools, block))


def flow_ids():
    return {row["id"] for row in read_api("chatflows")}


@both_forms
@pytest.mark.parametrize(("flow", "tool", "turns"), SUB_FLOWS)
def test_a_mock_answers_inside_a_sub_flow(server, flow, tool, turns, streaming):
    reply = server.send(target(flow, streaming, **{tool: MockEntry(returns="Lost at sea")}), *turns)
    assert "Lost at sea" in reply.answer
    assert read_log()["tools"] == []


@both_forms
@pytest.mark.parametrize(("flow", "tool", "turns"), OLDER_FLOWS)
def test_a_mock_answers_in_an_older_flow_and_stays_text(server, flow, tool, turns, streaming):
    reply = server.send(target(flow, streaming, **{tool: MockEntry(returns=AWKWARD)}), *turns)
    assert [(call.output, call.mocked) for call in reply.tools if call.name == tool] == [(AWKWARD, True)]
    assert tool not in read_log()["tools"]


@pytest.mark.parametrize(("flow", "tool", "turns"), UNREPEATED_RESULTS)
def test_a_mock_stands_in_for_a_tool_that_would_have_run(server, flow, tool, turns):
    server.send(target(flow), *turns)
    assert read_log()["tools"] == [tool]
    clear_log()
    server.send(target(flow, **{tool: MockEntry(returns="Done")}), *turns)
    assert read_log()["tools"] == []


@both_forms
@pytest.mark.parametrize(("flow", "tool", "turns"), SUB_FLOWS + OLDER_FLOWS + UNREPEATED_RESULTS)
def test_a_blocked_call_fails_though_its_error_is_swallowed(server, flow, tool, turns, streaming):
    with pytest.raises(UnmockedCall) as raised:
        server.send(target(flow, streaming, block=True), *turns)
    assert raised.value.tool == tool
    assert read_log()["tools"] == []


def test_a_call_that_matches_no_entry_names_its_mock(server):
    with pytest.raises(UnmockedCall) as raised:
        server.send(target("delegate-crash", lookup_order=MockEntry({"order_id": "B-2"}, "Lost")), WHERE)
    assert raised.value.mock.name == "lookup_order"
    assert raised.value.arguments == {"order_id": "A-17"}


def test_flows_that_call_each_other_are_mocked_and_cannot_go_round_for_ever(server):
    mocked = target("circle-back", lookup_order=MockEntry(returns="Lost at sea"))
    assert "Lost at sea" in server.send(mocked, WHERE).answer
    with pytest.raises(NoVerdict, match="in a circle"):
        server.send(mocked, f"{WHERE} [forever]")
    assert read_log()["tools"] == []


def test_a_tool_without_a_mock_still_runs(server):
    server.send(target("delegate", lookup_order=MockEntry(returns="Lost")), REFUND)
    assert read_log()["tools"] == ["issue_refund"]


@pytest.mark.parametrize("flow", ["manager", "classic-manager"])
def test_a_flow_that_is_a_tool_is_mocked_by_its_name(server, flow):
    reply = server.send(target(flow, block=True, ask_clerk=MockEntry({"input": WHERE}, "No idea")), WHERE)
    assert [(call.name, call.output, call.mocked) for call in reply.tools] == [("ask_clerk", "No idea", True)]
    assert {call["flow"] for call in read_log()["model_calls"]} == {flow}


def test_parallel_cases_get_their_own_mocks_through_one_copy_of_each_flow():
    before = flow_ids()
    targets = [target("delegate-twice", lookup_order=MockEntry(returns=f"shelf {number}.")) for number in range(12)]
    with opened() as lab, ThreadPoolExecutor(6) as pool:
        lab.destinations.expect(targets)
        answers = list(pool.map(lambda each: lab.send(each, WHERE).answer, targets))
        copy_ids = flow_ids() - before
    assert answers == [f"Here is what I found: shelf {number}." for number in range(12)]
    assert len(copy_ids) == 3
    assert flow_ids() == before
    assert [read_api(f"executions?agentflowId={copy_id}")["total"] for copy_id in copy_ids] == [0, 0, 0]


@pytest.mark.parametrize("flow", ["delegate", "delegate-classic", "delegate-seqtool", "delegate-secured"])
def test_the_copy_of_a_sub_flow_runs_nothing_for_a_stranger(flow):
    before = flow_ids()
    with opened() as lab:
        parent = lab.destinations.destination(target(flow, block=True))
        (child_id,) = flow_ids() - before - {parent.flow.id}
        stored = json.dumps([read_api(f"chatflows/{each}") for each in (child_id, parent.flow.id)])
        stranger = Client(HOST, keys={}).conversation(Target(AgentRef(child_id), False, 60))
        with pytest.raises(NoVerdict, match="private copy|key"):
            stranger.send(REFUND)
    assert read_log() == {"model_calls": [], "tools": []}
    assert parent.password not in stored
    assert BUILDER_KEY not in stored
