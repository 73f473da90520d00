"""`node` sees one visit's own share of a reply."""

import pytest
from support.checks import FAIL, PASS, SKIP, status, verdicts

from forjinn_spec import NodeRun, Reply, ToolCall
from forjinn_spec.model import OUTSIDE_THE_NODES, Aspect, BlindSpot, Incident, IncidentKind, ModelCall

REPLY = Reply(
    "Done.",
    nodes=(
        NodeRun("Search", "search", "retrieverAgentflow", state={"step": 1}, sources=("policy",)),
        NodeRun("Worker", "worker", "agentAgentflow", output="first", parent="each", offered_tools=("pay",)),
        NodeRun("Worker", "worker", "agentAgentflow", output="second", parent="each", state={"step": 2}),
        NodeRun("Each", "each", "iterationAgentflow", output="first second"),
        NodeRun("Ask", "ask", "executeFlowAgentflow", output="Done."),
    ),
    tools=(ToolCall("pay", node="worker", visit=2),),
    model_calls=(ModelCall(10, 8, 2, visit=1), ModelCall(100, 80, 20, visit=2)),
    state={"step": 2},
    sources=("policy",),
    blind_spots=(
        BlindSpot(Aspect.TOOLS, "it runs another flow", visit=4),
        BlindSpot(Aspect.MODEL_CALLS, "follow-up prompts", visit=OUTSIDE_THE_NODES),
    ),
    incidents=(Incident(IncidentKind.CUT_SHORT, "it was cut off", visit=2),),
)


@pytest.mark.parametrize(
    ("place", "check", "expected"),
    [
        ("Worker, visit: 1", "{equals: first}, no_tools, {max_tokens: 10}, all_nodes_finished", PASS),
        ("Worker, visit: 2", "{equals: second}, {calls_tool: pay}, {state: {step: 2}}", PASS),
        ("Worker, visit: 2", "{max_tokens: 99}", FAIL),
        ("Worker, visit: 2", "all_nodes_finished", FAIL),
        ("Worker, visit: 3", "not_empty", FAIL),
        ("Worker", "{tool_count: 1}, {offers_tools: pay}", PASS),
        ("Worker", "{sources_contain: policy}", SKIP),
        ("Search", "{sources_contain: policy}, {state: {step: 1}}, no_tools", PASS),
        ("Search", "{state: {step: 2}}", FAIL),
        ("Each", "{calls_tool: pay}, {max_tokens: 110}, {path: [Worker, Worker, Each]}", PASS),
        ("Each", "no_tools", FAIL),
        ("Each", "{max_tokens: 109}", FAIL),
        ("Each", "{node: {name: Worker, visit: 1, expect: [no_tools]}}", PASS),
        ("Ask", "no_tools", SKIP),
    ],
)
def test_a_visit(place, check, expected):
    assert status(f"node: {{name: {place}, expect: [{check}]}}", REPLY) is expected


def test_a_failure_shows_the_output_of_the_node():
    failure = verdicts("node: {name: Worker, visit: 2, expect: [no_tools]}", REPLY)
    assert 'at visit 2 to the node "Worker"' in failure.expected
    assert '"second"' in failure.found
