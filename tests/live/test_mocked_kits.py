"""Built-in, toolkit and MCP tools under mocks, by the lab's own count of what ran."""

import json

import pytest
from lab.catalog import flow_id
from support.lab import BUILDER_KEY, HOST, clear_log, read_log, read_offered_tools

from forjinn_spec import Message
from forjinn_spec.agents.flowise.api import Api
from forjinn_spec.agents.flowise.conversation import Conversation
from forjinn_spec.agents.flowise.copies import Copies
from forjinn_spec.agents.flowise.mocking import tool_schemas
from forjinn_spec.agents.flowise.mocking.destinations import Destinations
from forjinn_spec.mocks import Mock, MockEntry, MockNotApplied, Mocks, UnmockedCall
from forjinn_spec.spec.plan import AgentRef, Target

pytestmark = pytest.mark.live

CALLS = {
    "calculator": {"input": "2+2"},
    "requests_get": {"queryParams": {"page": "2"}},
    "get_issue": {"issueKey": "SHOP1"},
    "book_room": {"size": "double", "nights": 2, "extras": ["cot"], "guest": {"name": "Ada"}},
    "get_stock": {"PathParameters": {}, "QueryParameters": {"sku": "W1"}},
}
ANSWER = '[mock] {"a": `${1}`} {{ question }}'
EACH_MOCKED = Mocks(tuple(Mock(name, (MockEntry(arguments, ANSWER),)) for name, arguments in CALLS.items()))
NO_MOCKS = Mocks()
BLOCK = Mocks(block_others=True)


@pytest.fixture(scope="module")
def start():
    api = Api(HOST, keys={"FORJINN_API_KEY": BUILDER_KEY})
    copies = Copies(api)
    destinations = Destinations(api, copies)

    def start(flow, mocks=NO_MOCKS, streaming=False):
        target = Target(AgentRef(flow_id(flow)), streaming, 60, mocks=mocks)
        destination = destinations.destination(target)
        chat = Conversation(api, target, destination)
        chat.warnings = [note.message for note in destination.notes]
        return chat

    yield start
    copies.close()


def asking_for(*names, **calls):
    calls = {name: CALLS[name] for name in names} | calls
    return " ".join(f"[call]{name} {json.dumps(arguments)}[/call]" for name, arguments in calls.items())


def only(name, **entry):
    return Mocks((Mock(name, (MockEntry(**entry),)),))


def test_the_lab_counts_each_real_tool(start):
    start("kits").send(asking_for(*CALLS))
    assert read_log()["tools"] == ["calculator", "requests_get", "jira", "book_room", "get_stock"]


@pytest.mark.parametrize("streaming", [False, True])
def test_mocked_tools_answer_and_never_run(start, streaming):
    reply = start("kits", EACH_MOCKED, streaming).send(asking_for(*CALLS))
    assert [(call.name, call.arguments, call.output, call.mocked) for call in reply.tools] == [
        (name, arguments, ANSWER, True) for name, arguments in CALLS.items()
    ]
    assert read_log()["tools"] == []


@pytest.mark.parametrize("streaming", [False, True])
@pytest.mark.parametrize("name", CALLS)
def test_a_mocked_tool_still_waits_for_approval(start, name, streaming):
    chat = start("kits-approval", EACH_MOCKED, streaming)
    assert chat.send(asking_for(name)).paused_at
    reply = chat.send(Message(decision="proceed"))
    assert [(call.name, call.output, call.mocked) for call in reply.tools] == [(name, ANSWER, True)]
    assert read_log()["tools"] == []


@pytest.mark.parametrize("name", CALLS)
def test_block_stops_each_tool(start, name):
    with pytest.raises(UnmockedCall) as stopped:
        start("kits", BLOCK).send(asking_for(name))
    assert (stopped.value.tool, stopped.value.arguments) == (name, CALLS[name])
    assert read_log()["tools"] == []


@pytest.mark.parametrize("mocks", [BLOCK, EACH_MOCKED, only("delete_issue"), only("policies")])
def test_the_model_is_told_the_same_but_for_what_a_warning_names(start, mocks):
    start("kits").send("Hello")
    real = read_offered_tools()
    chat = start("kits", mocks)
    chat.send("Hello")
    for before, after in zip(real, read_offered_tools(), strict=True):
        if any(f'"{before["name"]}"' in warning for warning in chat.warnings):
            assert before["name"] in ("requests_get", "create_issue", "book_room")
            before["parameters"] = tool_schemas.nearest(before["parameters"]).shown
        before["parameters"].pop("$schema", None)
        after["parameters"].pop("$schema", None)
        assert after == before


def test_a_toolkits_other_actions_stay_real(start):
    question = asking_for("get_issue", "book_room", "get_stock", list_rooms={"city": "Oslo"})
    question += asking_for(delete_issue={"issueKey": "SHOP1"}, get_price=CALLS["get_stock"])
    start("kits", EACH_MOCKED).send(question)
    assert read_log()["tools"] == ["list_rooms", "jira", "get_price"]


def test_learning_the_tools_asks_no_model_and_runs_nothing():
    api = Api(HOST)
    copies = Copies(api)
    clear_log()
    Destinations(api, copies).destination(Target(AgentRef(flow_id("kits")), False, 60, mocks=BLOCK))
    copies.close()
    assert read_log() == {"model_calls": [], "tools": []}


@pytest.mark.parametrize("name", ["get_issue", "book_room"])
def test_an_error_is_the_calls_error(start, name):
    reply = start("kits", only(name, error="It is down")).send(asking_for(name))
    assert [(call.output, call.error) for call in reply.tools] == [("Error: It is down", "It is down")]


def test_an_argument_that_the_tool_lacks_is_refused(start):
    with pytest.raises(MockNotApplied, match='no argument "key"'):
        start("kits", only("get_issue", arguments={"key": "SHOP1"}))


def test_knowledge_can_be_mocked(start):
    reply = start("kits", only("policies", returns="[mock] No refunds")).send("What is the policy?")
    assert reply.sources == ("[mock] No refunds",)
    assert read_log()["tools"] == []


def test_knowledge_is_not_blocked(start):
    start("kits", BLOCK).send("What is the policy?")
    assert read_log()["tools"] == ["policies"]


TOOL_NODES = [
    ("toolnode-builtin", "requests_get", {}),
    ("toolnode-builtin", "Fetch", {}),
    ("toolnode-mcp", "list_rooms", {"city": "Oslo"}),
    ("toolnode-nested", "book_room", {"guest": {"name": "Ada"}}),
]


@pytest.mark.parametrize("streaming", [False, True])
@pytest.mark.parametrize(("flow", "name", "arguments"), TOOL_NODES)
def test_a_tool_node_is_mocked(start, flow, name, arguments, streaming):
    reply = start(flow, only(name, arguments=arguments, returns=ANSWER), streaming).send("Oslo")
    assert [(call.output, call.mocked) for call in reply.tools] == [(ANSWER, True)]
    assert read_log()["tools"] == []


@pytest.mark.parametrize("flow", ["toolnode-builtin", "toolnode-mcp"])
def test_block_stops_a_tool_node(start, flow):
    with pytest.raises(UnmockedCall):
        start(flow, BLOCK).send("Oslo")
    assert read_log()["tools"] == []
