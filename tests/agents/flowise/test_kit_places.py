"""What takes the place of built-in, toolkit and MCP tools on a copy. No server is needed."""

import json
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from forjinn_spec.agents.flowise.api import Api
from forjinn_spec.agents.flowise.destination import Destination
from forjinn_spec.agents.flowise.lookups import Lookup
from forjinn_spec.agents.flowise.mocking.destinations import Destinations
from forjinn_spec.mocks import Mock, MockEntry, MockNotApplied, Mocks
from forjinn_spec.model import Reply, ToolCall
from forjinn_spec.spec.plan import AgentRef, Target

AGENT = "agentAgentflow_0"


def offer(name, **properties):
    schema = {"type": "object", "properties": properties, "additionalProperties": False}
    return {"name": name, "description": f"Runs {name} on {{{{ question }}}}", "schema": schema}


OFFERS = {
    "calculator": [offer("calculator", input={"type": "string"})],
    "requestsGet": [offer("requests_get", queryParams={"type": "object"})],
    "jiraTool": [offer("list_issues"), offer("get_issue"), offer("delete_issue")],
    "customMCP": [offer("book"), offer("cancel")],
    "openAPIToolkit": [offer("get_stock"), offer("get_price")],
    "stripeAgentTool": [offer("charge"), offer("refund")],
    "arxiv": [{"name": "arxiv_search", "description": "Searches", "schema": {}}],
}
JIRA = {"jiraType": "issues", "issueActions": '["getIssue", "deleteIssue", "listIssues"]'}
MCP = {"mcpActions": '["book", "cancel", "gone"]'}


def uses(kind, settings=None, **fields):
    return {"agentSelectedTool": kind, "agentSelectedToolConfig": settings or {}, **fields}


def node(kind, **inputs):
    return {"id": f"{kind}_0", "data": {"id": f"{kind}_0", "name": kind, "label": "Clerk", "inputs": inputs}}


def agent(*tools, **inputs):
    return node("agentAgentflow", agentTools=list(tools), **inputs)


class Server(Api):
    """Stands for the admin API and for Copies. A probe fails when it holds a kind that is not in OFFERS."""

    def __init__(self, only_node):
        super().__init__("http://127.0.0.1:1", keys={})
        canvas = {"nodes": [node("startAgentflow"), only_node], "edges": []}
        self._row = {"id": "flow", "name": "Shop", "type": "AGENTFLOW", "flowData": json.dumps(canvas)}
        self.made = []
        self.tools = []
        self.probes = []
        self._destinations = Destinations(self, self)

    def call(self, chatflow, method, path, data=None):
        return Lookup(self._row) if path.endswith("chatflows/flow") else Lookup([])

    def make(self, ref, row):
        self.made.append({each["id"]: each["data"]["inputs"] for each in json.loads(row["flowData"])["nodes"]})
        return Destination(AgentRef("copy"))

    @contextmanager
    def turn(self, copy, chat_id):
        yield

    def make_tool(self, ref, fields):
        self.tools.append(fields)
        return "temporary"

    @contextmanager
    def reaching(self, chatflow):
        yield self

    def send(self, *request, **options):
        self.probes.append(self.made.pop())
        runs = []
        for node_id, inputs in list(self.probes[-1].items())[1:]:
            kind = inputs["agentTools"][0]["agentSelectedTool"]
            if kind not in OFFERS:
                return SimpleNamespace(status=500, body=lambda: b'{"message": "no credential"}')
            runs.append({"nodeId": node_id, "status": "FINISHED", "data": {"output": {"availableTools": OFFERS[kind]}}})
        return SimpleNamespace(status=200, body=json.dumps({"agentFlowExecutedData": runs}).encode)

    def to(self, *names, block=False, **entry):
        mocks = Mocks(tuple(Mock(name, (MockEntry(**entry),)) for name in names), block)
        return self._destinations.destination(Target(AgentRef("flow"), mocks=mocks))

    @property
    def offered(self):
        """Of the last copy's Agent: the name of each stub, and the settings of what is not a custom tool."""
        configs = [tool["agentSelectedToolConfig"] for tool in self.made[-1][AGENT]["agentTools"]]
        return [config.get("customToolName", config) for config in configs]


def test_a_toolkit_is_split_around_its_mocked_action():
    server = Server(agent(uses("jiraTool", JIRA), uses("calculator")))
    server.to("get_issue")
    before = JIRA | {"issueActions": '["listIssues"]'}
    after = JIRA | {"issueActions": '["deleteIssue"]'}
    assert server.offered == [before, "get_issue", after, {}]


def test_each_part_still_needs_approval():
    server = Server(agent(uses("customMCP", MCP, agentSelectedToolRequiresHumanInput=True)))
    server.to("book")
    assert [tool["agentSelectedToolRequiresHumanInput"] for tool in server.made[0][AGENT]["agentTools"]] == [True, True]


def test_a_probe_asks_for_no_approval():
    server = Server(agent(uses("customMCP", MCP, agentSelectedToolRequiresHumanInput=True)))
    server.to("book")
    assert server.probes[0][AGENT]["agentTools"] == [uses("customMCP", MCP)]


def test_block_leaves_no_real_tool():
    server = Server(agent(uses("calculator"), uses("customMCP", MCP), uses("stripeAgentTool")))
    server.to(block=True)
    assert server.offered == ["calculator", "book", "cancel", "charge", "refund"]


def test_one_probe_serves_all_tools_and_cases():
    server = Server(agent(uses("calculator"), uses("jiraTool", JIRA)))
    server.to("calculator")
    server.to(block=True)
    assert len(server.probes) == 1


def test_a_broken_neighbour_does_not_keep_a_tool_from_being_mocked():
    server = Server(agent(uses("calculator"), uses("gmail")))
    server.to("calculator")
    assert server.offered == ["calculator", {}]


def test_a_description_is_kept_exactly_and_off_the_canvas():
    server = Server(agent(uses("calculator")))
    server.to("calculator")
    assert server.tools[0]["description"] == "Runs calculator on {{ question }}"
    assert "{{" not in json.dumps(server.made[0][AGENT]["agentTools"][0]["agentSelectedToolConfig"])


def test_an_openapi_toolkit_gets_a_stub_as_its_code():
    server = Server(agent(uses("openAPIToolkit")))
    server.to("get_stock")
    assert [(each["selectedEndpoints"], "customCode" in each) for each in server.offered] == [
        ('["get_stock"]', True),
        ('["get_price"]', False),
    ]


def test_variables_are_filled_in_as_for_the_original_first_tool():
    server = Server(agent(uses("requestsGet")))
    server.to("requests_get")
    assert server.made[0][AGENT]["agentSelectedTool"] == "requestsGet"


@pytest.mark.parametrize(
    ("tool", "warned"),
    [
        (uses("calculator"), []),
        (uses("requestsGet"), ['"queryParams" (description, type)']),
        (uses("calculator", {"description": "{{ question }}"}), ["lack each case's values"]),
    ],
)
def test_what_the_model_is_told_differently_is_warned_of(tool, warned):
    notes = Server(agent(tool)).to(block=True).notes
    assert all(note.message.endswith(words) for note, words in zip(notes, warned, strict=True))


def test_checks_see_json_text_as_the_real_tools_data():
    reader = Server(agent(uses("requestsGet"))).to("requests_get").mock_reader
    reply = reader.marked(Reply(tools=(ToolCall("requests_get", {"queryParams": '{"page": "2"}'}),)))
    assert reply.tools[0].arguments == {"queryParams": {"page": "2"}}


def test_a_toolkits_real_action_is_not_marked_as_mocked():
    reader = Server(agent(uses("customMCP", MCP))).to("book").mock_reader
    reply = reader.marked(Reply(tools=(ToolCall("book", {}), ToolCall("cancel", {}))))
    assert [call.mocked for call in reply.tools] == [True, False]


@pytest.mark.parametrize(
    ("tool", "names", "options", "said"),
    [
        (uses("customMCP", MCP), ["gone"], {}, "the server offers no such tool"),
        (uses("calculator"), ["calculator"], {"arguments": {"inpt": 1}}, 'did you mean "input"'),
        (uses("stripeAgentTool"), ["charge"], {}, 'cannot keep "refund" real'),
        (uses("arxiv"), ["arxiv_search"], {}, "not one list of names"),
        (uses("serper"), ["search"], {}, "no credential"),
        (uses("novelTool"), [], {"block": True}, 'what the tool "novelTool" offers'),
    ],
)
def test_what_cannot_be_replaced_makes_no_copy(tool, names, options, said):
    server = Server(agent(tool))
    with pytest.raises(MockNotApplied, match=said):
        server.to(*names, **options)
    assert server.made == []


STORES = [{"documentStore": "1:Policies"}, {"documentStore": "2:Prices"}]


def test_mocked_knowledge_becomes_a_stub():
    server = Server(agent(agentKnowledgeDocumentStores=STORES))
    notes = server.to("prices").notes
    assert server.offered == ["prices"]
    assert server.made[0][AGENT]["agentKnowledgeDocumentStores"] == STORES[:1]
    assert "before the node's other knowledge" in notes[0].message


def test_block_leaves_knowledge_alone():
    server = Server(agent(agentKnowledgeDocumentStores=STORES))
    server.to(block=True)
    assert server.made[0][AGENT]["agentKnowledgeDocumentStores"] == STORES


def test_a_tool_node_needs_no_probe():
    arguments = [{"inputArgName": "city", "inputArgValue": "Oslo"}]
    inputs = {"toolAgentflowSelectedTool": "customMCP", "toolAgentflowSelectedToolConfig": MCP}
    server = Server(node("toolAgentflow", toolInputArgs=arguments, **inputs))
    server.to("book", arguments={"city": "Oslo"})
    assert server.made[0]["toolAgentflow_0"]["toolAgentflowSelectedTool"] == "customTool"
    assert server.probes == []
