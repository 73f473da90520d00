"""Mocked custom tools, Tool nodes and HTTP nodes, held against the lab's own count of the tools that ran."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest
from lab.catalog import flow_id
from support import statuses, write
from support.lab import BUILDER_KEY, HOST, MODEL, VIEWER_KEY, read_api, read_log

from forjinn_spec import Client, Message
from forjinn_spec.agents.flowise.conversation import Conversation
from forjinn_spec.agents.flowise.copies import Copies
from forjinn_spec.agents.flowise.mocking.destinations import Destinations
from forjinn_spec.mocks import Mock, MockEntry, MockNotApplied, Mocks, UnmockedCall
from forjinn_spec.model import NoVerdict
from forjinn_spec.spec.plan import AgentRef, Target

pytestmark = pytest.mark.live
both_forms = pytest.mark.parametrize("streaming", [True, False])

APPROVE = Message(decision="proceed")
AWKWARD_TEXTS = [
    "\"double\" 'single' `tick` ${1 + 1} \\n \\ $& $1",
    "{{ question }} {{ $vars.key }} {{$flow.chatId}}",
    "<p>two\nlines</p>\u2028 Grüße 😀 FLOWISE_NEWLINE",
    "{a: 'b', /* c */}",
    '{"id": 12345678901234567890, "price": 1.50}',
    "\"); throw new Error('ran'); //",
    "",
]


class Lab:
    """Chats with the lab's flows through copies."""

    def __init__(self, key):
        self.client = Client(HOST, keys={"FORJINN_API_KEY": key})
        self.copies = Copies(self.client)
        self.destinations = Destinations(self.client, self.copies)

    def chat(self, target):
        return Conversation(self.client, target, self.destinations.destination(target))

    def send(self, target, *messages):
        chat = self.chat(target)
        return [chat.send(message) for message in messages][-1]


@pytest.fixture
def server():
    lab = Lab(BUILDER_KEY)
    yield lab
    lab.copies.close()


def target(flow, mocks=None, streaming=False, block=False):
    """`mocks` gives a text or a list of entries for each name."""
    tools = []
    for name, entries in (mocks or {}).items():
        tools.append(Mock(name, (MockEntry(returns=entries),) if isinstance(entries, str) else tuple(entries)))
    ref = AgentRef(flow_id(flow)) if isinstance(flow, str) else flow
    return Target(ref, streaming, 60, mocks=Mocks(tuple(tools), block))


def edited(flow, changes):
    """A lab flow with other inputs, by the id of their node."""
    row = read_api(f"chatflows/{flow_id(flow)}")
    canvas = json.loads(row["flowData"])
    for node in canvas["nodes"]:
        node["data"]["inputs"] |= changes.get(node["id"], {})
    return AgentRef(row["id"], edited=json.dumps(row | {"flowData": json.dumps(canvas)}))


def tool_id(name):
    return {tool["name"]: tool["id"] for tool in read_api("tools")}[name]


def counted_request():
    """The flow `crm` with a request that the lab counts, and a last node that repeats parts of its response."""
    said = "[say]{{ httpAgentflow_0.output.http.status }} {{ httpAgentflow\\_0.output.http.data.tier }}[/say]"
    request = {"url": f"{MODEL}/mock/tool/crm", "method": "POST", "bodyType": "json", "body": '{"who": "{{question}}"}'}
    messages = [{"role": "user", "content": said}]
    return edited("crm", {"httpAgentflow_0": request, "llmAgentflow_1": {"llmMessages": messages}})


@both_forms
@pytest.mark.parametrize(
    ("flow", "name", "messages", "calls"),
    [
        ("orders", "lookup_order", ["Where is A-17?"], 1),
        ("return-direct", "lookup_order", ["Where is A-17?"], 1),
        ("iteration-tools", "lookup_order", ["Go"], 2),
        ("toolnode", "Tool 0", ["Go"], 1),
        ("toolnode", "send_email", ["Go"], 1),
        ("approval", "issue_refund", ["Refund A-17", APPROVE], 1),
        ("approval-loop", "Send", ["Go", Message(decision="reject"), APPROVE], 1),
    ],
)
def test_a_mocked_tool_answers_and_never_runs(server, flow, name, messages, calls, streaming):
    reply = server.send(target(flow, {name: "From the mock"}, streaming), *messages)
    assert [(call.output, call.mocked) for call in reply.tools] == [("From the mock", True)] * calls
    assert read_log()["tools"] == []


@both_forms
def test_a_mocked_tool_still_waits_for_approval_and_others_still_run(server, streaming):
    chat = server.chat(target("guarded", {"issue_refund": "Done"}, streaming))
    assert chat.send("Refund A-17").paused_at
    refund = chat.send(APPROVE).tools[-1]
    assert (refund.name, refund.output, refund.mocked) == ("issue_refund", "Done", True)
    assert read_log()["tools"] == ["lookup_order"]


def test_a_renamed_tool_is_mocked_by_the_name_that_the_model_sees(server):
    config = {"selectedTool": tool_id("send_email"), "customToolName": "lookup_order"}
    config["customToolSchema"] = "z.object({order_id: z.string()})"
    tools = [{"agentSelectedTool": "customTool", "agentSelectedToolConfig": config}]
    flow = edited("orders", {"agentAgentflow_0": {"agentTools": tools}})
    reply = server.send(target(flow, {"lookup_order": [MockEntry({"order_id": "A-17"}, "Lost")]}), "Where is A-17?")
    assert reply.answer == "Here is what I found: Lost"
    assert read_log()["tools"] == []


def test_arguments_match_whatever_their_names(server):
    arguments = {"order-id": "A-17", "input": "hi", "größe": "L"}
    schema = [{"property": name, "type": "string", "description": "", "required": True} for name in arguments]
    odd_tool = server.copies.make_tool(AgentRef(""), {"schema": json.dumps(schema), "func": "return 'real'"})
    inputs = {
        "toolAgentflowSelectedToolConfig": {"selectedTool": odd_tool},
        "toolInputArgs": [{"inputArgName": name, "inputArgValue": value} for name, value in arguments.items()],
    }
    flow = edited("toolnode", {"toolAgentflow_0": inputs})
    assert server.send(target(flow, {"Tool 0": [MockEntry(arguments, "Matched")]}), "Go").answer == "Matched"


def test_the_model_is_offered_the_same_tools(server):
    def offered(chat):
        chat.send("Hello")
        execution = read_api(f"executions?sessionId={chat.chat_id}")["data"][0]
        return json.loads(execution["executionData"])[-1]["data"]["output"]["availableTools"]

    original = offered(server.chat(target("guarded")))
    assert [tool["name"] for tool in original] == ["lookup_order", "issue_refund"]
    assert offered(server.chat(target("guarded", {"lookup_order": "Lost"}, block=True))) == original


@both_forms
@pytest.mark.parametrize(
    ("flow", "prompt", "mocks"),
    [
        ("toolnode", "Go", {"send_email": "Sent to ada@example.com"}),
        ("orders", "Where is A-17?", {"lookup_order": '{"order_id":"A-17","status":"shipped","total":42.5}'}),
        ("crm", "Ada", {"CRM Lookup": '{"customer": "Ada", "tier": "gold", "balance": 1250}'}),
        ("fanout", "Ada", {"Audit Log": '{"customer": "Ada", "tier": "gold", "balance": 1250}'}),
        ("httpend", "X-0", {"CRM Lookup": [MockEntry(returns='{"error": "the service is down"}', status=500)]}),
    ],
)
def test_a_mock_that_says_what_the_real_thing_says_gives_the_same_reply(server, flow, prompt, mocks, streaming):
    def comparable(reply):
        return replace(
            reply,
            answer=reply.answer.strip(),
            nodes=[replace(node, seconds=None, mocked=False) for node in reply.nodes],
            tools=[replace(call, mocked=False) for call in reply.tools],
            incidents=[(incident.kind, incident.visit) for incident in reply.incidents],
            seconds=None,
            first_token_seconds=None,
        )

    original = server.send(target(flow, streaming=streaming), prompt)
    assert comparable(server.send(target(flow, mocks, streaming), prompt)) == comparable(original)


@both_forms
def test_a_mocked_request_is_not_sent_and_later_nodes_read_its_response(server, streaming):
    wanted = {"method": "POST", "query": {"q": "Ada"}, "body": {"who": "Ada"}}
    entries = [MockEntry({"body": {"who": "Bo"}}, "{}"), MockEntry(wanted, '{"tier": "tin"}', status=201)]
    reply = server.send(target(counted_request(), {"CRM Lookup": entries}, streaming), "Ada")
    assert reply.answer == "201 tin"
    assert reply.state == {"tier": "tin"}
    assert read_log()["tools"] == []


def test_the_lab_counts_that_request_when_it_is_not_mocked(server):
    assert server.send(target(counted_request()), "Ada").answer == "200 gold"
    assert read_log()["tools"] == ["crm"]


def test_an_error_reaches_the_model_and_the_call(server):
    reply = server.send(target("orders", {"lookup_order": [MockEntry(error="No stock")]}), "Where is A-17?")
    assert reply.answer == "Here is what I found: Error: No stock"
    assert reply.tools[0].error == "No stock"


def test_any_text_arrives_as_text(server):
    by_tool = [target("orders", {"lookup_order": text}) for text in AWKWARD_TEXTS]
    by_node = [target("toolnode", {"Tool 0": text}, streaming=True) for text in AWKWARD_TEXTS]
    plain_texts = [f"{text}\n\n----FLOWISE_ARTIFACTS----\n\n." for text in AWKWARD_TEXTS]
    by_request = [target("httpend", {"CRM Lookup": text}) for text in plain_texts]
    server.destinations.expect(by_tool + by_node + by_request)
    assert [server.send(each, "Where is A-17?").tools[0].output for each in by_tool] == AWKWARD_TEXTS
    assert [server.send(each, "Go").tools[0].output for each in by_node] == AWKWARD_TEXTS
    assert [server.send(each, "Go").nodes[-1].output for each in by_request] == plain_texts


def test_200_parallel_cases_each_get_their_own_mock_from_one_copy(server):
    targets = [target("toolnode", {"send_email": f"Answer {number}"}) for number in range(200)]
    server.destinations.expect(targets)
    with ThreadPoolExecutor(32) as pool:
        answers = list(pool.map(lambda each: server.send(each, "Go").answer, targets))
    assert answers == [f"Answer {number}" for number in range(200)]
    assert len({server.destinations.destination(each).flow for each in targets}) == 1
    assert read_log()["tools"] == []


@both_forms
@pytest.mark.parametrize(
    ("flow", "mocks", "tool", "arguments"),
    [
        ("orders", {"lookup_order": [MockEntry({"order_id": "B-1"})]}, "lookup_order", {"order_id": "A-17"}),
        ("guarded", {}, "lookup_order", {"order_id": "A-17"}),
        ("iteration-tools", {}, "lookup_order", {"order_id": "A-1"}),
        ("toolnode", {}, "Tool 0", {"to": "ada@example.com", "subject": "Hi", "body": "Hello"}),
        ("httpend", {}, "CRM Lookup", {"method": "GET", "url": f"{MODEL}/mock/crm", "query": {"q": "Aborted A-17?"}}),
    ],
)
def test_a_call_without_an_answer_is_stopped(server, flow, mocks, tool, arguments, streaming):
    with pytest.raises(UnmockedCall) as stopped:
        server.send(target(flow, mocks, streaming, block=not mocks), "Aborted A-17?")
    assert (stopped.value.tool, stopped.value.arguments) == (tool, arguments)
    assert bool(stopped.value.mock) == bool(mocks)
    assert read_log()["tools"] == []


def test_a_session_id_of_the_cases_own_changes_nothing(server):
    case = replace(target("toolnode", {"Tool 0": "Mine"}), override={"sessionId": "customer-7"})
    assert server.send(case, "Go").answer == "Mine"


def test_a_chat_that_the_copy_does_not_know_gets_no_answer(server):
    chat = server.chat(target("toolnode", {"Tool 0": "Mine"}))
    chat.chat_id = "00000000-0001-4000-8000-000000000000"
    with pytest.raises(NoVerdict, match="another chat's id"):
        chat.send("Go")
    assert read_log()["tools"] == []


@pytest.mark.parametrize(
    ("key", "flow", "name", "remedy"),
    [
        (BUILDER_KEY, "orders", "lookup_ordr", 'did you mean "lookup_order"'),
        (VIEWER_KEY, "orders", "lookup_order", "tools:view"),
        (VIEWER_KEY, "httpend", "CRM Lookup", "permission `tools:"),
    ],
    ids=["misspelt", "may not view tools", "may not make a tool"],
)
def test_nothing_is_sent_when_a_mock_cannot_take_effect(key, flow, name, remedy):
    with pytest.raises(MockNotApplied, match=remedy):
        Lab(key).send(target(flow, {name: "Lost"}), "Where is A-17?")
    assert read_log() == {"model_calls": [], "tools": []}


@pytest.mark.parametrize(("flow", "label"), [("toolnode", "Tool 0"), ("httpend", "CRM Lookup")])
def test_a_node_inside_an_iteration_is_mocked_for_each_item(server, flow, label):
    inner = json.loads(read_api(f"chatflows/{flow_id(flow)}")["flowData"])["nodes"][-1]
    row = read_api(f"chatflows/{flow_id('iteration-tools')}")
    canvas = json.loads(row["flowData"])
    canvas["nodes"][-1] = inner | {"parentNode": "iterationAgentflow_0", "extent": "parent"}
    ref = AgentRef(row["id"], edited=json.dumps(row | {"flowData": json.dumps(canvas)}))
    reply = server.send(target(ref, {label: "From the mock"}), "Go")
    assert [node.output for node in reply.nodes if node.label == label] == ["From the mock"] * 2
    assert read_log()["tools"] == []


def test_a_run_fails_a_blocked_call_warns_once_and_keeps_no_stub(cli):
    cases = f"""
chatflow: {flow_id("crm")}
unmocked: block
mock: {{CRM Lookup: {{returns: {{tier: tin}}}}}}
cases:
  - {{name: mocked, prompt: Where is A-17, mock: {{lookup_order: Lost}}, expect: [{{calls_tool: lookup_order}}]}}
  - {{name: blocked, prompt: Where is A-17, expect: [{{contains: Merged}}]}}
  - {{name: misspelt, prompt: Where is A-17, mock: {{lookup_ordr: Lost}}, expect: [{{contains: Merged}}]}}
"""
    write("specs/a.yaml", cases)
    done = cli("run specs --json out.json --record")
    assert statuses() == ["PASS", "FAIL", "ERROR"]
    assert done.out.count('cannot stop the code of the node "Score"') == 1
    assert read_log()["tools"] == []
    assert [path for path in Path().rglob("*") if path.is_file() and b"ENCODED" in path.read_bytes()] == []
