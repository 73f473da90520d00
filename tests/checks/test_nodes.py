"""Checks on the way that a run took across the canvas."""

import pytest
from support.checks import ERROR, FAIL, PASS, SKIP, compiled, status, verdicts

from forjinn_spec import NodeRun, Reply, ToolCall
from forjinn_spec.checks.subject import Helpers
from forjinn_spec.diagnostics import Refused
from forjinn_spec.flow import Flow, FlowNode
from forjinn_spec.model import Attachment, Exchange, ModelCall


def through(*nodes, **fields):
    """A reply that visited these nodes, each a label or a NodeRun."""
    visits = tuple(NodeRun(node, node) if isinstance(node, str) else node for node in nodes)
    return Reply("Done.", nodes=visits, **fields)


def ran_on(*models, **fields):
    return through(*(NodeRun("Agent", model=model) for model in models), **fields)


CANVAS = Flow("id", "Shop", tuple(FlowNode(name, name, "agentAgentflow") for name in ("Start", "Billing", "Sales")), ())
PAUSED = through("Start", NodeRun("Approve", "approve", status="STOPPED"), paused_at="approve")
TWO_AGENTS = through(
    NodeRun("A", "a", "agentAgentflow", output="alpha", seconds=1),
    NodeRun("B", "b", "agentAgentflow", output="beta", seconds=5),
    tools=(ToolCall("search", node="a"),),
    model_calls=(ModelCall(10, 8, 2, node="a"), ModelCall(100, 80, 20, node="b")),
    seconds=6,
    first_token_seconds=1,
)
TWICE = through(
    NodeRun("A", "a", "agentAgentflow", output="first"),
    NodeRun("A", "a", "agentAgentflow", output="second"),
    tools=(ToolCall("search", node="a"),),
)
WITH_FILE = (Attachment("a.txt", "text"),)


@pytest.mark.parametrize(
    "line, conversation, expected",
    [
        ("visits: [B, A]", through("A", "B", "C"), PASS),
        ("visits: [A, B]", through("A"), FAIL),
        ("visits: [A, B]", [through("A"), through("B")], PASS),
        ("visits: A", "An answer with no nodes", SKIP),
        ("never_visits: [A, B]", through("C"), PASS),
        ("never_visits: [A, B]", through("A"), FAIL),
        ("never_visits: [A, B]", through("B"), FAIL),
        ("never_visits: A", [through("B"), Reply("No nodes")], SKIP),
        ("path: [A, B]", through("A", "B"), PASS),
        ("path: [A, B]", through("A", "B", "C"), FAIL),
        ("path: [A, B]", through("A"), FAIL),
        ("path: [A, B]", through("B", "A"), FAIL),
        ("path: [A, B]", through("A", "C"), FAIL),
        ("not: {path: [A, B]}", through("A", "C"), PASS),
        ("node_count: 2", through("A", "A"), PASS),
        ("node_count: 2", through("A"), FAIL),
    ],
)
def test_visits_and_paths(line, conversation, expected):
    assert status(line, conversation) is expected


@pytest.mark.parametrize(
    "line, conversation, expected",
    [
        ("never_visits: Sales", through("Start"), PASS),
        ("never_visits: [Sales, Biling]", through("Start"), ERROR),
        ("not: {visits: Sales}", through("Start"), PASS),
        ("not: {visits: Biling}", through("Start"), ERROR),
        ("not: {path: [Start, Biling]}", through("Start"), ERROR),
        ("not: {node: {name: Biling, expect: [not_empty]}}", through("Start"), ERROR),
    ],
)
def test_a_node_that_the_flow_lacks_never_passes(line, conversation, expected):
    assert status(line, conversation, Helpers(flow=CANVAS)) is expected


def test_without_the_flow_an_unvisited_name_is_listed_as_unverified():
    assert verdicts("never_visits: [A, B]", through("C")).unverified == ("A", "B")


@pytest.mark.parametrize(
    "line, conversation, expected",
    [
        ("node: {name: A, expect: [{equals: alpha}]}", TWO_AGENTS, PASS),
        ("node: {name: A, expect: [{equals: alpha}, {contains: beta}]}", TWO_AGENTS, FAIL),
        ("node: {name: C, expect: [not_empty]}", TWO_AGENTS, FAIL),
        ("node: {name: A, expect: [{calls_tool: search}]}", TWO_AGENTS, PASS),
        ("node: {name: B, expect: [{calls_tool: search}]}", TWO_AGENTS, FAIL),
        ("node: {name: A, expect: [{max_tokens: 10}]}", TWO_AGENTS, PASS),
        ("node: {name: B, expect: [{max_tokens: 99}]}", TWO_AGENTS, FAIL),
        ("node: {name: A, expect: [{max_seconds: 2}]}", TWO_AGENTS, PASS),
        ("node: {name: B, expect: [{max_seconds: 2}]}", TWO_AGENTS, FAIL),
        ("node: {name: A, expect: [{max_first_token_seconds: 2}]}", TWO_AGENTS, SKIP),
        ("node: {name: A, expect: [{visits: B}]}", TWO_AGENTS, FAIL),
        ("node: {name: A, expect: [{tool_count: 1}]}", TWICE, PASS),
        ("node: {name: A, expect: [{not_contains: first}]}", TWICE, FAIL),
        ("node: {name: A, expect: [{max_tokens: 10}]}", TWICE, SKIP),
        ("node: {name: Approve, expect: [waits_for_approval]}", PAUSED, PASS),
        ("node: {name: Start, expect: [waits_for_approval]}", PAUSED, FAIL),
        (
            "node: {name: A, expect: [no_tools]}",
            through(NodeRun("A", "a", "agentAgentflow"), hidden="a sub-flow"),
            SKIP,
        ),
        ("node: {name: A, expect: [no_tools]}", through(NodeRun("A", "a", "llmAgentflow"), hidden="a sub-flow"), PASS),
    ],
)
def test_node_sees_only_its_own_part(line, conversation, expected):
    assert status(line, conversation) is expected


@pytest.mark.parametrize(
    "line, conversation, expected",
    [
        ("model: big", ran_on("Big", "big", ""), PASS),
        ("model: big", ran_on("big", "small"), FAIL),
        ("model: big", [ran_on("small"), ran_on("big")], FAIL),
        ("model: big", ran_on("small", hidden="a sub-flow"), FAIL),
        ("model: big", ran_on(""), SKIP),
        ("model: big", Reply("Hi", model_calls=(ModelCall(model="big"),)), PASS),
        ("model: big", Reply("Hi", model_calls=(ModelCall(model="small"),)), FAIL),
        ("state: {step: 2}", Reply("Hi", state={"step": "2", "other": 1}), PASS),
        ("state: {step: 2}", [Reply("Hi", state={"step": 2}), Reply("Hi", state={"step": 3})], FAIL),
        ("state: {step: 2}", Reply("Hi", state={}), FAIL),
        ("state: {step: 2}", Reply("Hi"), SKIP),
        ("state: {step: 2}", Reply("Hi", state={"step": "3"}), FAIL),
        ("state: {step: '2'}", Reply("Hi", state={"step": 3}), FAIL),
        ("state: {steps: [1, 2]}", Reply("Hi", state={"steps": ["1", "2"]}), PASS),
    ],
)
def test_models_and_state(line, conversation, expected):
    assert status(line, conversation) is expected


@pytest.mark.parametrize(
    "line, conversation, expected",
    [
        ("all_nodes_finished", through("A", "B"), PASS),
        ("all_nodes_finished", [PAUSED, through("A")], FAIL),
        ("all_nodes_finished", Exchange("Hi", PAUSED, pause_expected=True), PASS),
        ("all_nodes_finished", Exchange("Hi", through(NodeRun("A", status="ERROR")), pause_expected=True), FAIL),
        ("all_nodes_finished", "An answer with no nodes", SKIP),
        ("waits_for_approval", [PAUSED, through("A")], PASS),
        ("waits_for_approval", through("A", hidden="a sub-flow"), FAIL),
        ("waits_for_approval", Reply("Hi"), FAIL),
        ("waits_for_approval", Reply("Hi", hidden="a given answer"), SKIP),
        ("question_unchanged", Reply("Yes", received=" Hi "), PASS),
        ("question_unchanged", [Reply("Yes", received="Hi"), Reply("Yes", received="")], FAIL),
        ("question_unchanged", Reply("Yes", received="<doc>a</doc><doc>b</doc> Hi", attachments=WITH_FILE), PASS),
        ("question_unchanged", Reply("Yes", received="<doc>a</doc> Hi"), FAIL),
        ("question_unchanged", Reply("Yes"), SKIP),
        ("question_unchanged", [Reply("Yes"), Reply("Yes", received="Bye")], FAIL),
    ],
)
def test_pauses_and_the_question(line, conversation, expected):
    assert status(line, conversation) is expected


@pytest.mark.parametrize(
    "line",
    [
        "not: {visits: [A, B]}",
        "not: {never_visits: [A, B]}",
    ],
)
def test_options_that_make_no_sense_are_refused(line):
    with pytest.raises(Refused):
        compiled(line)
