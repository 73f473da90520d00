"""Checks on tool calls."""

import pytest
from support.checks import ERROR, FAIL, PASS, SKIP, called, compiled, status, verdicts

from forjinn_spec import NodeRun, Reply, ToolCall
from forjinn_spec.diagnostics import Refused
from forjinn_spec.model import Exchange

HIDDEN = "a sub-flow hides its calls"
REFUND = ToolCall("refund", {"order": 17, "note": "late"}, output="Paid 40 EUR")
OTHER_REFUND = ToolCall("refund", {"order": 18})
BROKEN = ToolCall("search", error="down")


@pytest.mark.parametrize(
    "line, conversation, expected",
    [
        ("calls_tool: refund", called("search", REFUND), PASS),
        ("calls_tool: refund", called("search"), FAIL),
        ("calls_tool: refund", called(), FAIL),
        ("calls_tool: refund", [called(REFUND), called()], PASS),
        ("calls_tool: refund", called(ToolCall("Pay back", alias="refund")), PASS),
        ("calls_tool: {name: refund, with: {order: 17}}", called(OTHER_REFUND, REFUND), PASS),
        ("calls_tool: {name: refund, with: {order: '17'}}", called(REFUND), PASS),
        ("calls_tool: {name: refund, with: {order: 17}}", called(OTHER_REFUND), FAIL),
        ("calls_tool: {name: refund, with: {order: 17, note: early}}", called(REFUND), FAIL),
        ("calls_tool: {name: refund, with: {order: 17}}", called("refund"), FAIL),
        ("calls_tool: {name: refund, returns: paid 40}", called(REFUND), PASS),
        ("calls_tool: {name: refund, returns: paid 4}", called(REFUND), FAIL),
        ("calls_tool: {name: refund, returns: paid 40, with: {order: 18}}", called(REFUND), FAIL),
        ("calls_tool: {name: refund, times: 2}", called(REFUND), FAIL),
        ("calls_tool: {name: refund, times: 2}", called(REFUND, REFUND), PASS),
        ("calls_tool: {name: refund, times: 2}", called(REFUND, REFUND, REFUND), FAIL),
        ("calls_tool: {name: refund, times: 0}", called("search"), PASS),
        ("calls_tool: {name: refund, times: 0}", called(REFUND), FAIL),
    ],
)
def test_calls_tool(line, conversation, expected):
    assert status(line, conversation) is expected


@pytest.mark.parametrize(
    "line, conversation, expected",
    [
        ("never_calls: [refund, delete]", called("search"), PASS),
        ("never_calls: [refund, delete]", called("refund"), FAIL),
        ("never_calls: [refund, delete]", [called("search", "delete"), called()], FAIL),
        ("only_tools: [search, refund]", called(), PASS),
        ("only_tools: [search, refund]", called("refund"), PASS),
        ("only_tools: [search, refund]", called("search", "delete"), FAIL),
        ("offers_tools: [search, refund]", called(offered_tools=("refund", "search", "delete")), PASS),
        ("offers_tools: [search, refund]", called(offered_tools=("search",)), FAIL),
        ("offers_tools: search", [called(offered_tools=("search",)), called()], PASS),
        ("offers_tools: search", called(), SKIP),
        ("no_tools", called(), PASS),
        ("no_tools", [called("search"), called()], FAIL),
        ("no_tool_errors", called(REFUND), PASS),
        ("no_tool_errors", called(REFUND, BROKEN), FAIL),
        ("tool_count: 0", called(), PASS),
        ("tool_count: 2", called("search"), FAIL),
        ("tool_count: 2", called("search", "search"), PASS),
    ],
)
def test_tools_that_are_forbidden_or_on_offer(line, conversation, expected):
    assert status(line, conversation) is expected


@pytest.mark.parametrize(
    "line, conversation, expected",
    [
        ("tool_order: [search, refund]", called("search", "log", "refund"), PASS),
        ("tool_order: [search, refund]", called("refund", "search"), FAIL),
        ("tool_order: [search, refund]", called("search"), FAIL),
        ("tool_order: [search, search]", called("search"), FAIL),
        ("tool_order: [{name: refund, with: {order: 17}}]", called(OTHER_REFUND), FAIL),
        ("tool_order: {calls: [search, refund], exact: true}", called("search", "refund"), PASS),
        ("tool_order: {calls: [search, refund], exact: true}", called("search", "refund", "log"), FAIL),
        ("tool_accuracy: []", called("search"), FAIL),
        ("tool_accuracy: [search]", called(), FAIL),
        ("tool_accuracy: [refund, {name: refund, with: {order: 17}}]", called(REFUND, OTHER_REFUND), PASS),
        ("tool_accuracy: [refund, refund]", called(REFUND), FAIL),
        ("tool_accuracy: {calls: [search], at_least: 0.5}", called("search", "log"), PASS),
        ("tool_accuracy: {calls: [search], at_least: 0.51}", called("search", "log"), FAIL),
        ("tool_accuracy", called("search"), SKIP),
        ("tool_accuracy", Exchange("Hi", called("search"), expected_tools=("search",)), PASS),
        ("tool_accuracy", Exchange("Hi", called("search"), expected_tools=("refund",)), FAIL),
        ("tool_f1: [refund]", called(REFUND, OTHER_REFUND), PASS),
        ("tool_f1: [{name: refund, with: {order: 17}}]", called(REFUND, OTHER_REFUND), FAIL),
    ],
)
def test_order_and_scores(line, conversation, expected):
    assert status(line, conversation) is expected


@pytest.mark.parametrize(
    "line, conversation, expected",
    [
        ("calls_tool: refund", called(REFUND, hidden=HIDDEN), PASS),
        ("calls_tool: refund", called(hidden=HIDDEN), SKIP),
        ("calls_tool: {name: refund, times: 1}", called(REFUND, hidden=HIDDEN), SKIP),
        ("calls_tool: {name: refund, times: 1}", called(REFUND, REFUND, hidden=HIDDEN), FAIL),
        ("calls_tool: {name: refund, times: 0}", called(hidden=HIDDEN), SKIP),
        ("never_calls: refund", called(hidden=HIDDEN), SKIP),
        ("never_calls: refund", called(REFUND, hidden=HIDDEN), FAIL),
        ("only_tools: search", called("search", hidden=HIDDEN), SKIP),
        ("only_tools: search", called(REFUND, hidden=HIDDEN), FAIL),
        ("offers_tools: search", called(offered_tools=("search",), hidden=HIDDEN), PASS),
        ("offers_tools: search", called(offered_tools=(), hidden=HIDDEN), SKIP),
        ("no_tools", called(hidden=HIDDEN), SKIP),
        ("no_tools", called(REFUND, hidden=HIDDEN), FAIL),
        ("tool_count: {max: 1}", called(REFUND, hidden=HIDDEN), SKIP),
        ("tool_count: {max: 1}", called(REFUND, REFUND, hidden=HIDDEN), FAIL),
        ("tool_count: 1", called(REFUND, hidden=HIDDEN), SKIP),
        ("tool_count: {min: 1}", called(REFUND, hidden=HIDDEN), PASS),
        ("tool_count: {min: 1}", called(hidden=HIDDEN), SKIP),
        ("tool_order: [refund]", called(REFUND, hidden=HIDDEN), PASS),
        ("tool_order: [refund]", called(hidden=HIDDEN), SKIP),
        ("tool_order: {calls: [refund], exact: true}", called(REFUND, hidden=HIDDEN), SKIP),
        ("tool_order: {calls: [refund], exact: true}", called(REFUND, REFUND, hidden=HIDDEN), FAIL),
        ("tool_accuracy: [refund]", called(REFUND, hidden=HIDDEN), SKIP),
        ("no_tool_errors", called(hidden=HIDDEN), SKIP),
        ("no_tool_errors", called(BROKEN, hidden=HIDDEN), FAIL),
        ("no_loops", called(hidden=HIDDEN), SKIP),
    ],
)
def test_hidden_calls_leave_only_the_verdicts_that_they_cannot_overturn(line, conversation, expected):
    assert status(line, conversation) is expected


@pytest.mark.parametrize(
    "line, conversation, expected",
    [
        ("never_calls: Log", called("log"), ERROR),
        ("never_calls: lag", called("log"), PASS),
        ("never_calls: mial", called("mail"), ERROR),
        ("never_calls: meal", called("mall", "post"), PASS),
        ("never_calls: isue_refnd", called("issue_refund"), ERROR),
        ("never_calls: [delete, refnd]", called(offered_tools=("refund",)), ERROR),
        ("never_calls: refnd", called(ToolCall("Pay back", alias="refund")), ERROR),
        ("calls_tool: {name: refnd, times: 0}", called(REFUND), ERROR),
        ("not: {only_tools: refnd}", called(REFUND), ERROR),
        ("not: {offers_tools: refnd}", called(offered_tools=("refund",)), ERROR),
        ("not: {tool_order: [refnd]}", called(REFUND), ERROR),
        ("not: {tool_f1: [refnd]}", called(REFUND), ERROR),
        ("not: {calls_tool: {name: refund, with: {order: 18}}}", called(REFUND), PASS),
        ("never_calls: fnd_order", called("find_orders"), ERROR),
        ("never_calls: fnd_ordr", called("find_order"), PASS),
        ("not: {calls_tool: {name: refund, with: {order: 17, notes: late}}}", called(REFUND), ERROR),
        ("never_calls: [search, refnd]", called(offered_tools=("search", "refund")), ERROR),
    ],
)
def test_a_misspelt_tool_never_passes(line, conversation, expected):
    assert status(line, conversation) is expected


def spoke(*outputs, kind="llmAgentflow"):
    nodes = [NodeRun("Writer", "writer", kind, output=output, model="m") for output in outputs]
    return Reply("Done.", nodes=tuple(nodes))


def looped(visits, calls):
    nodes = [NodeRun("Loop", "loop", "loopAgentflow")] + [NodeRun("Agent", "agent")] * visits
    return called(*[ToolCall("search", node="agent")] * calls, nodes=tuple(nodes))


@pytest.mark.parametrize(
    "line, conversation, expected",
    [
        ("no_loops", called(REFUND, REFUND), PASS),
        ("no_loops", called(REFUND, REFUND, REFUND), FAIL),
        ("no_loops", called(REFUND, REFUND, OTHER_REFUND), PASS),
        ("no_loops: 1", [Reply("One", (REFUND,)), Reply("Two", (REFUND,))], FAIL),
        ("no_loops", ["Say again?", "Say again?"], PASS),
        ("no_loops", ["Say again?", "say again?", "Say again?"], FAIL),
        ("no_loops", spoke("Once more", "Once more", "Once more"), FAIL),
        ("no_loops", spoke("One", "Two", "Three"), PASS),
        ("no_loops", looped(visits=3, calls=6), PASS),
        ("no_loops", looped(visits=3, calls=7), FAIL),
        ("no_loops", [looped(visits=1, calls=2), looped(visits=1, calls=1)], FAIL),
        ("no_loops", looped(visits=1, calls=3), FAIL),
        ("no_loops: 1", called(ToolCall("add", {"a": 1, "b": 2}), ToolCall("add", {"b": 2, "a": 1})), FAIL),
    ],
)
def test_no_loops(line, conversation, expected):
    assert status(line, conversation) is expected


@pytest.mark.parametrize(
    "line",
    [
        "never_calls: 'search, refund'",
        "not: {never_calls: [search, refund]}",
        "not: {offers_tools: [search, refund]}",
    ],
)
def test_options_that_make_no_sense_are_refused(line):
    with pytest.raises(Refused):
        compiled(line)


def test_tool_scores_by_hand():
    reply = Reply("Done.", tuple(ToolCall(name) for name in ("alpha", "alpha", "gamma")))
    assert verdicts("tool_accuracy: [alpha, beta]", reply).score == 1 / 4
    assert verdicts("tool_f1: [alpha, beta]", reply).score == 1 / 2


@pytest.mark.parametrize(
    "line, score",
    [
        ("tool_f1: [search]", 2 / 4),
        ("tool_f1: [search, {name: refund, with: {order: 1}}]", 2 / 6),
    ],
)
def test_extra_calls_to_one_tool_count_separately_only_where_its_arguments_are_named(line, score):
    assert verdicts(line, called("search", "log", REFUND, OTHER_REFUND)).score == score
