"""The edits that `weak --flows` makes to a canvas."""

import json

import pytest

from forjinn_spec.agents.flowise.canvas import read_flow
from forjinn_spec.agents.flowise.canvas_edits import editable_flow
from forjinn_spec.agents.flowise.sentences import without_each_sentence
from forjinn_spec.agents.flowise.tool_names import CustomTools
from forjinn_spec.spec.plan import AgentRef

MENTION = '<span class="variable" data-id="a.b" data-label="a > b">{{ $flow.state. name }}</span>'


@pytest.mark.parametrize(
    ("prompt", "sentences"),
    [
        ("Be brief. Never refund more than 100.50! Why?", ["Be brief.", "Never refund more than 100.50!", "Why?"]),
        ("Ask Dr. Lee, e.g. by mail. Say 'Hi.' Go", ["Ask Dr. Lee, e.g. by mail.", "Say 'Hi.'", "Go"]),
        ("# Rules\n1. Greet\n- Be kind and\n  stay so\n\n---", ["Rules", "Greet", "Be kind and stay so"]),
        (
            "<p>One</p><ul><li><p>Two <b>is. Bold</b></p></li></ul><p>2. A<br>b</p>",
            ["One", "Two is.", "Bold", "A", "b"],
        ),
        (f"<p>Greet {MENTION}.&nbsp;Q&amp;A</p>", ["Greet {{ $flow.state. name }}.", "Q&A"]),
        ("Obey <rules>. 请简短。不要退款。", ["Obey <rules>.", "请简短。", "不要退款。"]),
        ("<p></p>", []),
    ],
)
def test_the_sentences_of_a_prompt(prompt, sentences):
    assert list(without_each_sentence(prompt)) == sentences


@pytest.mark.parametrize(
    ("prompt", "sentence", "rest"),
    [
        ("<p>One <b>two. Three</b> &amp; four.</p>", "Three & four.", "<p>One <b>two. </b></p>"),
        ("No. Yes. No.", "No.", " Yes. "),
        ("Alone.", "Alone.", " "),
        ("Read {context} well. Go.", "Read {context} well.", "{context} Go."),
    ],
)
def test_what_is_left_without_a_sentence(prompt, sentence, rest):
    assert without_each_sentence(prompt, keep_placeholders=True)[sentence] == rest


def node(node_id, **inputs):
    return {"id": node_id, "data": {"name": node_id.partition("_")[0], "label": node_id, "inputs": inputs}}


def edge(source, target, output="x"):
    return {"source": source, "target": target, "sourceHandle": f"{source}-output-{output}"}


def edited_flows(nodes, edges=()):
    """Each edit's subject, with the canvas that it gives."""
    row = {"id": "f", "flowData": json.dumps({"nodes": nodes, "edges": list(edges)})}
    edits = editable_flow(AgentRef("f"), row, read_flow(row), CustomTools).edits
    return {edit.subject: json.loads(json.loads(edit.apply().edited)["flowData"]) for edit in edits}


def test_only_system_messages_and_instructions_lose_sentences():
    messages = [{"role": "user", "content": "Mine."}, {"role": "system", "content": "Yours."}]
    nodes = [
        node("llmAgentflow_0", llmMessages=messages),
        node("conditionAgentAgentflow_0", conditionAgentInstructions="<p>Sort it.</p>"),
    ]
    assert list(edited_flows(nodes)) == ["Yours.", "Sort it."]


def test_each_kind_of_an_agents_tools_is_removed_by_itself():
    agent = node(
        "agentAgentflow_0",
        agentTools=[{"agentSelectedTool": kind} for kind in ("calculator", "", "brandNew")],
        agentKnowledgeDocumentStores=[{"documentStore": "1:Policies"}],
        agentToolsBuiltInOpenAI='["web_search"]',
    )
    assert {subject: read_flow(canvas).tools for subject, canvas in edited_flows([agent]).items()} == {
        '"calculator"': ("policies", "web_search"),
        "number 3 of its list": ("calculator", "policies", "web_search"),
        '"policies"': ("calculator", "web_search"),
        '"web_search"': ("calculator", "policies"),
    }


def test_a_classic_tool_goes_with_the_nodes_that_only_it_uses():
    nodes = [
        node("toolAgent_0", tools=["{{retrieverTool_0.data.instance}}"], systemMessage="{{text_0.data.instance}}"),
        node("retrieverTool_0", name="search"),
        node("store_0"),
        node("model_0"),
    ]
    edges = [
        edge("retrieverTool_0", "toolAgent_0"),
        edge("store_0", "retrieverTool_0"),
        edge("model_0", "store_0"),
        edge("model_0", "toolAgent_0"),
    ]
    (canvas,) = edited_flows(nodes, edges).values()
    assert [each["id"] for each in canvas["nodes"]] == ["toolAgent_0", "model_0"]
    assert canvas["edges"] == [edge("model_0", "toolAgent_0")]
    assert canvas["nodes"][0]["data"]["inputs"]["tools"] == []


def test_each_branch_is_swapped_with_the_next_unless_both_lead_to_one_node():
    choose = "conditionAgentflow_0"
    nodes = [node(choose, conditions=[{}, {}, {}]), node("a"), node("b")]
    flows = edited_flows(nodes, [edge(choose, "a", 0), edge(choose, "a", 1), edge(choose, "b", 2)])
    assert {subject: [each.branch for each in read_flow(canvas).edges] for subject, canvas in flows.items()} == {
        'to "a" and to "b"': [0, 2, 1],
        'to "b" and to nowhere': [0, 1, 3],
    }
