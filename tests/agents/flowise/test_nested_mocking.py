"""Which sub-flows are copied, how older flows get their stubs, and what is refused. No server is needed."""

import json
import uuid
from urllib.parse import parse_qs

import pytest

from forjinn_spec.agents.flowise.api import Api
from forjinn_spec.agents.flowise.chat_ids import is_ours, new_chat_id, new_password
from forjinn_spec.agents.flowise.destination import Destination
from forjinn_spec.agents.flowise.lookups import Lookup
from forjinn_spec.agents.flowise.mocking.destinations import Destinations
from forjinn_spec.agents.flowise.mocking.older_places import older_places
from forjinn_spec.agents.flowise.mocking.places import Canvas
from forjinn_spec.mocks import Mock, MockEntry, MockNotApplied, Mocks, UnmockedCall
from forjinn_spec.model import NoVerdict
from forjinn_spec.spec.plan import AgentRef, Target

HOST = "http://127.0.0.1:1"
TOOL = {"id": "t1", "name": "lookup_order", "schema": '[{"property": "order_id"}]'}
STOPPED = "forjinn-spec-stopped:call:lookup_order:%7b%7d"
OPEN_TOOLS = {"overrideConfig": {"status": True, "nodes": {"Clerk": [{"name": "agentTools", "enabled": True}]}}}


def id_of(name):
    return str(uuid.uuid5(uuid.NAMESPACE_OID, name))


def node(kind, number=0, category="", **inputs):
    data = {"id": f"{kind}_{number}", "name": kind, "label": kind, "category": category, "inputs": inputs}
    return {"id": data["id"], "data": data}


def flow(kind, nodes, **fields):
    edges = [{"source": one["id"], "target": other["id"]} for one, other in zip(nodes, nodes[1:], strict=False)]
    return {"type": kind, "flowData": json.dumps({"nodes": nodes, "edges": edges}), **fields}


def agentflow(*nodes, **fields):
    return flow("AGENTFLOW", [node("startAgentflow"), *nodes], **fields)


def classic(*tools, agent="toolAgent", others=(), **inputs):
    wires = ["{{" + tool["id"] + ".data.instance}}" for tool in tools]
    return flow("CHATFLOW", [*others, *tools, node(agent, tools=wires, **inputs)])


def agent_with(kind, **settings):
    return node("agentAgentflow", agentTools=[{"agentSelectedTool": kind, "agentSelectedToolConfig": settings}])


def runs(name, number=0, **inputs):
    return node("executeFlowAgentflow", number, **({"executeFlowSelectedFlow": id_of(name)} | inputs))


def asks(name, **settings):
    return agent_with("agentAsTool", selectedAgentflow=id_of(name), name="ask", **settings)


CLERK = agent_with("customTool", selectedTool="t1")
LOOKUP = node("customTool", selectedTool="t1")
CHATFLOW_TOOL = node("ChatflowTool", selectedChatflow=id_of("clerk"), name="ask")


class Server(Api):
    """Stands for the admin API and for Copies. The flow `clerk` has the tool, and `top` is the one that is tested."""

    def __init__(self, top, denied="nothing", **flows):
        super().__init__(HOST, keys={})
        self._answers = {"tools": [TOOL], "tools/t1": TOOL}
        for name, row in {"top": top, "clerk": agentflow(CLERK), **flows}.items():
            self._answers[f"chatflows/{id_of(name)}"] = row | {"id": id_of(name), "name": name}
        self.denied = denied
        self.made = {}  # Each copy's row, by an id such as clerk-1.
        self.records = {}  # The executions or messages of each copy.

    def call(self, chatflow, method, path, data=None):
        route, _, query = path.removeprefix("/api/v1/").partition("?")
        if route.startswith(self.denied):
            return Lookup(failure="HTTP 403", denied=True)
        if route == "executions":
            return Lookup({"data": self.records.get(parse_qs(query)["agentflowId"][0], [])})
        if route.startswith("chatmessage/"):
            return Lookup(self.records.get(route.removeprefix("chatmessage/"), []))
        return Lookup(self._answers[route]) if route in self._answers else Lookup(failure="HTTP 404")

    def make_sub_flow(self, ref, row):
        earlier = [each for each in self.made.values() if each["name"] == row["name"]]
        copy_id = f"{row['name']}-{len(earlier) + 1}"
        self.made[copy_id] = row
        return AgentRef(copy_id)

    def make(self, ref, row):
        return Destination(self.make_sub_flow(ref, row))

    def make_tool(self, ref, fields):
        return "blank"

    def mocking(self, name="lookup_order", block=False, override=None):
        tools = (Mock(name, (MockEntry(returns="Lost"),)),) if name else ()
        target = Target(AgentRef(id_of("top")), override=override, mocks=Mocks(tools, block))
        return Destinations(self, self).destination(target)

    def canvas(self, copy_id):
        return json.loads(self.made[copy_id]["flowData"])

    def called_by(self, copy_id):
        inputs = [each["data"]["inputs"] for each in self.canvas(copy_id)["nodes"]]
        return [each["executeFlowSelectedFlow"] for each in inputs if "executeFlowSelectedFlow" in each]


def test_a_sub_flow_is_copied_once_and_only_if_it_has_something_to_replace():
    top = agentflow(runs("middle"), runs("clerk", 1, executeFlowBaseURL=f"{HOST}/"), runs("plain", 2))
    server = Server(top, middle=agentflow(runs("clerk")), plain=agentflow())
    server.mocking()
    assert {copy_id: server.called_by(copy_id) for copy_id in server.made} == {
        "top-1": ["middle-1", "clerk-1", id_of("plain")],
        "middle-1": ["clerk-1"],
        "clerk-1": [],
    }


def test_flows_that_call_each_other_never_lead_back_to_an_original():
    server = Server(agentflow(runs("a")), a=agentflow(CLERK, runs("b")), b=agentflow(runs("a")))
    server.mocking()
    path = ["top-1"]
    while server.called_by(path[-1]):
        path += server.called_by(path[-1])
    assert path == ["top-1", "a-3", "b-2", "a-2", "b-1", "a-1"]


def test_a_chat_that_goes_round_too_often_gets_no_verdict():
    server = Server(agentflow(runs("a")), a=agentflow(CLERK, runs("a")))
    reader = server.mocking().mock_reader
    server.records["a-1"] = [{"state": "ERROR"}]
    with pytest.raises(NoVerdict, match="in a circle"):
        reader.restored({}, "chat")


@pytest.mark.parametrize("clerk", [agentflow(CLERK), classic(LOOKUP)])
def test_all_of_a_sub_flows_copy_waits_for_its_gate(clerk):
    server = Server(agentflow(runs("clerk")), clerk=clerk)
    password = server.mocking().password
    canvas = server.canvas("clerk-1")
    sources = {edge["target"]: edge["source"] for edge in canvas["edges"]}
    assert sources[(CLERK if clerk["type"] == "AGENTFLOW" else LOOKUP)["id"]] == "forjinnSpecGate_0"
    assert password not in json.dumps(server.made)


def test_chats_with_one_password_are_distinct_uuids_of_ours():
    password = new_password()
    chat_ids = {new_chat_id(3, password) for _ in range(5000)}
    assert len(chat_ids) == 5000
    assert all(is_ours(each) and uuid.UUID(each).version == 4 and each.endswith(password) for each in chat_ids)


@pytest.mark.parametrize(
    ("server", "said"),
    [
        (Server(agentflow(runs("clerk", executeFlowBaseURL="http://127.0.0.1:2"))), "another address"),
        (Server(agentflow(runs("clerk", executeFlowSelectedFlow="{{ question }}"))), "no fixed flow"),
        (Server(agentflow(runs("gone"))), "could not be looked up"),
        (Server(agentflow(runs("clerk")), denied="executions"), "executions:view"),
        (Server(agentflow(asks("clerk", startNewSession=True))), 'new session per message", or mock "ask" itself'),
        (Server(agentflow(asks("clerk", overrideConfig='{"sessionId": "one"}'))), "sets a sessionId"),
        (Server(agentflow(asks("clerk", overrideConfig={"agentTools": []}))), 'may override "agentTools"'),
        (Server(agentflow(asks("clerk", overrideConfig={"overrideConfig": {}}))), 'may override "overrideConfig"'),
        (Server(agentflow(asks("clerk", overrideConfig="{{ question }}"))), "known only once it runs"),
        (
            Server(
                agentflow(asks("clerk", overrideConfig='{"vars": "{{ question }}"}')),
                clerk=agentflow(CLERK, apiConfig=json.dumps(OPEN_TOOLS)),
            ),
            'may override "agentTools"',
        ),
        (Server(agentflow(runs("clerk")), clerk=classic(LOOKUP, others=[node("ifElseFunction")])), "kept private"),
        (Server(classic(CHATFLOW_TOOL, agent="seqToolNode")), "which chat calls"),
        (Server(classic(CHATFLOW_TOOL, agent="seqAgent", interrupt=True)), "which chat calls"),
        (Server(classic(LOOKUP, agent="reactAgentChat")), "use a Tool Agent"),
        (Server(classic(LOOKUP, others=[node("postApiChain")])), "cannot stop"),
        (Server(classic(others=[node("gmail", category="Tools")])), "cannot stop"),
        (Server(classic(agent="openAIAssistant")), "cannot stop"),
    ],
)
def test_what_mocks_cannot_reach_is_refused_before_any_copy(server, said):
    with pytest.raises(MockNotApplied) as raised:
        server.mocking("", block=True)
    assert said in f"{raised.value.message} {raised.value.remedy}"
    assert server.made == {}


def test_a_sub_flow_that_cannot_be_read_may_hold_the_mocked_tool_too():
    with pytest.raises(MockNotApplied, match="mocks cannot reach"):
        Server(agentflow(CLERK, runs("gone"))).mocking()


def test_a_case_may_not_move_its_sub_flows_to_another_session():
    with pytest.raises(MockNotApplied, match="sessionId"):
        Server(agentflow(runs("clerk"))).mocking(override={"sessionId": "one"})


def test_an_override_that_keeps_the_session_and_the_tools_is_allowed():
    override = '{"sessionId": "{{ $flow.sessionId }}", "vars": {"count": {{ question }} }}'
    server = Server(agentflow(runs("clerk", executeFlowOverrideConfig=override)))
    server.mocking()
    assert server.called_by("top-1") == ["clerk-1"]


def test_a_flow_that_is_mocked_by_its_name_need_not_be_read():
    server = Server(agentflow(asks("gone", description="Asks")))
    server.mocking("ask", block=True)
    (tool,) = server.canvas("top-1")["nodes"][1]["data"]["inputs"]["agentTools"]
    assert tool["agentSelectedTool"] == "customTool"
    assert tool["agentSelectedToolConfig"]["customToolDesc"] == "Asks"


@pytest.mark.parametrize(("agent", "returns_its_stop"), [("toolAgent", False), ("seqToolNode", True)])
def test_a_stub_returns_its_stop_where_an_error_would_be_lost(agent, returns_its_stop):
    server = Server(classic(LOOKUP, agent=agent))
    server.mocking()
    code = server.canvas("top-1")["nodes"][0]["data"]["inputs"]["customToolFunc"]
    assert ("return error.message" in code) is returns_its_stop


def test_a_toolkit_that_is_split_gives_each_part_a_wired_node():
    row = classic(node("jiraTool"), LOOKUP)
    canvas = Canvas(None, AgentRef("top"), row, json.loads(row["flowData"]))
    slots = []
    older_places(canvas, lambda slot: slots.append(slot) or [])
    slots[0].put_several([("customTool", {}), ("jiraTool", {})])
    wires = [f"{{{{{node_id}.data.instance}}}}" for node_id in ("jiraTool_0", "jiraTool_0_part1", "customTool_0")]
    assert canvas.nodes[2]["data"]["inputs"]["tools"] == wires
    assert canvas.data["edges"][-1]["source"] == "jiraTool_0_part1"


def test_a_toolkit_without_tools_is_unwired():
    row = classic(node("jiraTool"), LOOKUP)
    canvas = Canvas(None, AgentRef("top"), row, json.loads(row["flowData"]))
    slots = []
    older_places(canvas, lambda slot: slots.append(slot) or [])
    slots[0].put_several([])
    assert canvas.nodes[2]["data"]["inputs"]["tools"] == ["{{customTool_0.data.instance}}"]


@pytest.mark.parametrize(
    ("clerk", "record"),
    [
        (agentflow(CLERK), {"state": "ERROR", "executionData": json.dumps([{"data": {"error": STOPPED}}])}),
        (classic(LOOKUP), {"usedTools": [{"tool": "lookup_order", "error": STOPPED}]}),
    ],
)
def test_a_stop_that_the_caller_swallowed_is_found_in_the_sub_flows_record(clerk, record):
    server = Server(agentflow(runs("clerk")), clerk=clerk)
    reader = server.mocking().mock_reader
    assert reader.restored({"text": "Done"}, "chat") == {"text": "Done"}
    server.records["clerk-1"] = [record]
    with pytest.raises(UnmockedCall, match="matches no entry"):
        reader.restored({"text": "Done"}, "chat")
    assert isinstance(reader.explained(NoVerdict("it crashed", ""), "chat"), UnmockedCall)


@pytest.mark.parametrize(
    ("denied", "state", "said"),
    [
        ("executions", "FINISHED", "could not be read"),
        ("chatmessage", "FINISHED", "could not be read"),
        ("nothing", "INPROGRESS", "had not finished"),
        ("nothing", "ERROR", "crashed"),
    ],
)
def test_a_record_that_is_not_whole_gives_no_verdict(denied, state, said):
    server = Server(agentflow(runs("middle")), middle=agentflow(asks("clerk")), clerk=classic(LOOKUP))
    reader = server.mocking().mock_reader
    server.denied = denied
    server.records["middle-1"] = [{"state": state}]
    with pytest.raises(NoVerdict, match=said):
        reader.restored({"text": "Done"}, "chat")


def visit(kind, content):
    return {"nodeId": f"{kind}_0", "data": {"name": kind, "output": {"content": content}}}


@pytest.mark.parametrize(
    ("top", "answered", "unanswered"),
    [
        (classic(CHATFLOW_TOOL), {"tool": "ask", "toolOutput": "Hi"}, {"tool": "ask"}),
        (agentflow(asks("clerk")), visit("agentAgentflow", ""), {"tool": "ask", "toolOutput": ""}),
        (
            agentflow(runs("clerk")),
            visit("executeFlowAgentflow", "Hi"),
            visit("executeFlowAgentflow", '{"success": false}'),
        ),
        (
            agentflow(
                node("toolAgentflow", selectedTool="ChatflowTool", selectedToolConfig=CHATFLOW_TOOL["data"]["inputs"])
            ),
            visit("toolAgentflow", "Hi"),
            visit("toolAgentflow", ""),
        ),
        (
            flow("MULTIAGENT", [node("seqExecuteFlow", selectedFlow=id_of("clerk"))]),
            {"nodeId": "seqExecuteFlow_0", "messages": ["Hi"]},
            {"nodeId": "seqExecuteFlow_0", "messages": [""]},
        ),
    ],
)
def test_an_older_sub_flow_that_crashed_leaves_no_record_so_there_is_no_verdict(top, answered, unanswered):
    reader = Server(top, clerk=classic(LOOKUP)).mocking().mock_reader
    assert reader.restored({"steps": [answered]}, "chat") == {"steps": [answered]}
    with pytest.raises(NoVerdict, match="left no record"):
        reader.restored({"steps": [unanswered]}, "chat")
