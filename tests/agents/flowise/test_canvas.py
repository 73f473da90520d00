"""What is read from a canvas, and what stays unknown."""

import json

import pytest

from forjinn_spec.agents.flowise.canvas import read_flow
from forjinn_spec.agents.flowise.tool_names import CustomTools
from forjinn_spec.flow import FlowKind


def node(kind, label="Node", category="", **inputs):
    return {"id": f"{kind}_0", "data": {"name": kind, "label": label, "category": category, "inputs": inputs}}


def wire(kind):
    return "{{" + kind + "_0.data.instance}}"


def export(*nodes, **row):
    return read_flow({"nodes": list(nodes), "edges": [], **row}, lambda: CustomTools({"t1": "send_email"}))


def agent_with(kind, **settings):
    return node("agentAgentflow", agentTools=[{"agentSelectedTool": kind, "agentSelectedToolConfig": settings}])


def allowing(parameter):
    return json.dumps({"overrideConfig": {"status": True, "nodes": {"Any": [{"name": parameter, "enabled": True}]}}})


MAIL_NODE = node(
    "toolAgentflow",
    "Mail",
    toolAgentflowSelectedTool="customTool",
    toolAgentflowSelectedToolConfig={"selectedTool": "t1"},
)


@pytest.mark.parametrize(
    ("drawn", "names"),
    [
        (agent_with("currentDateTime"), ("current_date_time",)),
        (agent_with("customTool", selectedTool="t1"), ("send_email",)),
        (agent_with("customTool", selectedTool="t1", customToolName="mail"), ("mail",)),
        (agent_with("requestsGet", requestsGetName="Get CRM!"), ("get_crm",)),
        (agent_with("requestsPost"), ("requests_post",)),
        (agent_with("customMCP", mcpActions='["read", "write"]'), ("read", "write")),
        (
            agent_with("gmail", gmailType="messages", messageActions='["sendMessage"]', draftActions='["getDraft"]'),
            ("send_message",),
        ),
        (node("agentAgentflow", agentKnowledgeDocumentStores=[{"documentStore": "id:HR Rules"}]), ("hr_rules",)),
        (node("agentAgentflow", agentKnowledgeVSEmbeddings=[{"knowledgeName": "Price list"}]), ("price_list",)),
        (node("agentAgentflow", agentToolsBuiltInGemini='["googleSearch"]'), ("googleSearch",)),
        (
            node("agentAgentflow", agentToolsBuiltInAnthropic=["web_search_20250305"]),
            ("web_search", "web_search_20250305"),
        ),
    ],
)
def test_tools_get_the_names_that_the_model_sees(drawn, names):
    flow = export(drawn)
    assert flow.tools == names
    assert flow.all_tools_named


@pytest.mark.parametrize(
    "drawn",
    [
        agent_with("aToolOfTomorrow"),
        agent_with("openAPIToolkit"),
        agent_with("googleDocsTool"),
        agent_with("customTool", selectedTool="deleted"),
        agent_with("requestsGet", requestsGetName="{{ $vars.name }}"),
        agent_with("agentAsTool", name="helper"),
        node("agentAgentflow", agentKnowledgeDocumentStores=[{"documentStore": "id:规则"}]),
        node("executeFlowAgentflow"),
        node("tomorrowAgentflow"),
        node("seqExecuteFlow"),
        node("openAIAssistant", category="Agents"),
        node("toolAgent", tools=[wire("missing")]),
    ],
)
def test_a_flow_may_have_tools_that_its_canvas_does_not_name(drawn):
    assert not export(drawn).all_tools_named


def test_a_request_that_may_replace_the_tools_leaves_them_open():
    assert not export(agent_with("calculator"), apiConfig=allowing("agentTools")).all_tools_named


def test_a_tool_node_answers_to_its_label_and_its_real_name():
    flow = export(MAIL_NODE)
    assert flow.nodes[0].tools == ("Mail", "customTool", "send_email")
    assert flow.nodes[0].real_tool == "send_email"
    assert flow.custom_tools == ("send_email",)


def test_an_export_alone_cannot_name_a_custom_tool():
    flow = read_flow({"nodes": [MAIL_NODE]})
    assert flow.nodes[0].real_tool == ""
    assert flow.nodes[0].unnamed_tools == 1


def test_a_tool_that_runs_a_flow_is_marked():
    assert export(agent_with("ChatflowTool")).flow_tools == ("chatflow_tool",)


@pytest.mark.parametrize(
    ("input_type", "fields"),
    [("chatInput", ()), ("formInput", ("city",)), ("webhookTrigger", None), ("scheduleInput", None), (None, None)],
)
def test_form_fields(input_type, fields):
    start = node("startAgentflow", startInputType=input_type, formInputTypes=[{"name": "city"}])
    assert export(start).form_fields == fields


@pytest.mark.parametrize(
    ("drawn", "keys"),
    [
        (node("llmAgentflow", llmUpdateState=""), ("tier",)),
        (node("llmAgentflow", llmUpdateState=[{"key": "score"}]), ("tier", "score")),
        (node("llmAgentflow", llmUpdateState=[{"key": "{{ question }}"}]), None),
        (node("customFunctionAgentflow", customFunctionJavascriptFunction="return $flow.state.tier == 1"), ("tier",)),
        (node("customFunctionAgentflow", customFunctionJavascriptFunction="$flow.state.score = 1"), None),
        (node("tomorrowAgentflow"), None),
    ],
)
def test_state_keys(drawn, keys):
    assert export(node("startAgentflow", startState=[{"key": "tier"}]), drawn).state_keys == keys


def test_a_request_that_may_set_the_state_leaves_its_keys_unknown():
    assert export(node("startAgentflow"), apiConfig=allowing("startState")).state_keys is None


@pytest.mark.parametrize(("description", "model"), [("fixed", ""), ("dynamic", "m")])
def test_a_human_input_has_a_model_only_for_a_dynamic_description(description, model):
    drawn = node("humanInputAgentflow", humanInputDescriptionType=description, humanInputModelConfig={"modelName": "m"})
    assert export(drawn).nodes[0].model == model


def test_a_multi_agent_flow_has_the_nodes_that_its_replies_name():
    flow = export(
        node("chatOpenAI", modelName="m"),
        node("calculator"),
        node("supervisor", supervisorName="Boss", model=wire("chatOpenAI")),
        node("worker", workerName="Clerk", supervisor=wire("supervisor"), tools=[wire("calculator")]),
    )
    assert flow.kind is FlowKind.MULTI_AGENT
    assert [(each.label, each.model, each.tools) for each in flow.nodes] == [
        ("Boss", "m", ()),
        ("Clerk", "m", ("calculator",)),
    ]


def test_a_sequential_flow_does_not_list_its_start_and_end():
    flow = export(node("seqStart"), node("seqLLMNode", llmNodeName="Writer"), node("seqEnd"))
    assert [each.label for each in flow.nodes] == ["Writer"]


@pytest.mark.parametrize(("kind", "silent"), [("toolAgent", ""), ("reactAgentChat", "Bot"), ("tomorrowAgent", "Bot")])
def test_a_classic_agent_is_silent_unless_it_is_known_to_report(kind, silent):
    flow = export(node("calculator"), node(kind, "Bot", "Agents", tools=[wire("calculator")]))
    assert flow.kind is FlowKind.CHATFLOW
    assert flow.tools == ("calculator",)
    assert flow.silent_agent == silent
