"""What older flows and servers, sub-flows, built-in tools and unknown kinds of node hide or disguise."""

import pytest
from support import flow, spec
from support.checks import FAIL, PASS, SKIP, status, verdicts

from forjinn_spec import Client, Message, NoVerdict
from forjinn_spec.agents.flowise.replies import Memory, read_reply

ACTION = {"id": "1", "mapping": {"approve": "Go on", "reject": "Stop", "toolCalls": []}, "elements": []}
SEARCH = {"tool": "search", "toolInput": {}, "toolOutput": "found"}
TEAM = [
    {"agentName": "Supervisor", "nodeId": "supervisor_0", "next": "Finder", "messages": [], "sourceDocuments": [None]},
    {
        "agentName": "Finder",
        "nodeId": "worker_0",
        "messages": ["30 days"],
        "usedTools": [None, SEARCH],
        "sourceDocuments": [{"pageContent": "Refunds within 30 days"}],
    },
]


def entry(kind, label, status="FINISHED", **output):
    return {"nodeId": f"{kind}_0", "nodeLabel": label, "status": status, "data": {"name": kind, "output": output}}


@pytest.mark.parametrize(
    ("check", "expected"),
    [
        ("path: [Supervisor, Finder]", PASS),
        ("never_visits: Finder", FAIL),
        ("source_count: 1", PASS),
        ("node: {name: Finder, expect: [{calls_tool: search}, {sources_contain: 30 days}]}", PASS),
        ("node: {name: Supervisor, expect: [no_tools]}", PASS),
        ("node: {name: Supervisor, expect: [{sources_contain: 30 days}]}", SKIP),
        ("max_tokens: 1000", SKIP),
    ],
)
def test_a_multi_agent_flow(check, expected):
    assert status(check, read_reply({"text": "30 days", "agentReasoning": TEAM}, Memory())) is expected


@pytest.mark.parametrize(("decision", "button"), [("proceed", "Go on"), ("reject", "Stop")])
def test_a_sequential_flow_is_answered_by_its_button(agent, decision, button):
    agent.answer = lambda _: {"text": "May I?", "agentReasoning": TEAM, "action": ACTION}
    chat = Client(agent.url).conversation(flow(1))
    assert chat.send("Refund it").paused_at == "worker_0"
    chat.send(Message(decision=decision))
    assert agent.posts[1].body["question"] == button
    assert agent.posts[1].body["action"] == ACTION
    assert "humanInput" not in agent.posts[1].body


def test_a_sequential_flow_takes_no_feedback(agent):
    agent.answer = lambda _: {"text": "May I?", "agentReasoning": TEAM, "action": ACTION}
    chat = Client(agent.url).conversation(flow(1))
    chat.send("Refund it")
    with pytest.raises(NoVerdict, match="no feedback"):
        chat.send(Message(decision="reject", feedback="too dear"))


def test_a_pause_on_a_server_that_sends_no_action(agent):
    stopped = entry("humanInputAgentflow", "Approve", "STOPPED", content="May I?", humanInputAction={"id": "1"})
    agent.answer = lambda _: {"text": "May I?", "agentFlowExecutedData": [stopped]}
    chat = Client(agent.url).conversation(flow(1))
    assert status("waits_for_approval", chat.send("Refund it")) is PASS
    chat.send(Message(decision="proceed"))
    assert agent.posts[1].body["humanInput"] == {"type": "proceed", "startNodeId": "humanInputAgentflow_0"}


def test_a_flow_that_cannot_stream_is_not_asked_to(cli, agent):
    agent.lookup = lambda _: {"isStreaming": False}
    spec("prompt: a, expect: [not_empty]")
    assert cli("run --stream").code == 0
    assert agent.posts[0].body["streaming"] is False


NEW_KIND = [
    entry("llmAgentflow", "Writer", content="Hi", usageMetadata={"input_tokens": 90, "output_tokens": 10}),
    entry("browserAgentflow", "Browse", content="Hi", usedTools=[SEARCH]),
]


@pytest.mark.parametrize(
    ("check", "expected"),
    [
        ("never_calls: send_email", SKIP),
        ("not: {calls_tool: send_email}", SKIP),
        ("never_calls: search", FAIL),
        ("calls_tool: search", PASS),
        ("tool_count: 1", SKIP),
        ("tool_count: {min: 1}", PASS),
        ("no_tool_errors", SKIP),
        ("max_tokens: 100", SKIP),
        ("max_tokens: 99", FAIL),
        ("source_count: 1", SKIP),
        ("visits: Browse", PASS),
        ("node: {name: Writer, expect: [no_tools, {max_tokens: 100}]}", PASS),
    ],
)
def test_an_unknown_kind_of_node_may_hide_anything(check, expected):
    reply = read_reply({"text": "Hi", "agentFlowExecutedData": NEW_KIND}, Memory())
    assert status(check, reply) is expected
    if expected is SKIP:
        assert '"Browse"' in verdicts(check, reply).found


@pytest.mark.parametrize(("steps", "said"), [(TEAM[:1], '"Finder", who never spoke'), ([], "without an answer")])
def test_a_swallowed_crash_of_a_multi_agent_flow(steps, said):
    with pytest.raises(NoVerdict, match=said):
        read_reply({"text": "", "agentReasoning": steps}, Memory())


def test_a_supervisor_may_finish_without_a_word():
    steps = [{"agentName": "Supervisor", "next": "FINISH"}]
    assert read_reply({"text": "", "agentReasoning": steps}, Memory()).answer == ""


def traced(*entries):
    return read_reply({"text": "Hi", "agentFlowExecutedData": list(entries)}, Memory())


def test_a_cut_off_answer_cannot_be_seen_in_an_older_flow_or_a_sub_flow():
    assert status("all_nodes_finished", read_reply({"text": "30", "agentReasoning": TEAM}, Memory())) is SKIP
    assert status("all_nodes_finished", traced(entry("executeFlowAgentflow", "Ask", content="Hi"))) is SKIP


def test_a_crashed_item_of_a_sub_flow():
    content = "Item: A\nError in iteration 2: Error in LLM node: 400"
    with pytest.raises(NoVerdict, match="iteration 2"):
        traced(entry("executeFlowAgentflow", "Ask", content=content))


@pytest.mark.parametrize(
    ("kind", "output", "expected"),
    [
        ("agentAsTool", "", FAIL),
        ("webScraperTool", '[{"url": "u", "body_text": "", "error": "HTTP Error: 500"}]', FAIL),
        ("webScraperTool", '{"error": "Failed scrape operation: boom"}', FAIL),
        ("webScraperTool", '[{"url": "u", "body_text": "Hi"}, {"url": "v", "body_text": "", "error": "PDF"}]', PASS),
        ("composio", "Failed to execute action", FAIL),
        ("customTool", "Failed to execute action", PASS),
    ],
)
def test_errors_that_look_like_results(kind, output, expected):
    offered = [{"name": "search", "toolNode": {"name": kind}}]
    agent_node = entry("agentAgentflow", "A", usedTools=[SEARCH | {"toolOutput": output}], availableTools=offered)
    assert status("no_tool_errors", traced(agent_node)) is expected
