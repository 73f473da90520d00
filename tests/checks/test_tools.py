"""Checks on tool calls."""

from support.checks import verdicts

from forjinn_spec import Reply, ToolCall


def test_tool_scores_by_hand():
    reply = Reply("Done.", tuple(ToolCall(name) for name in ("alpha", "alpha", "gamma")))
    assert verdicts("tool_accuracy: [alpha, beta]", reply).score == 1 / 4
    assert verdicts("tool_f1: [alpha, beta]", reply).score == 1 / 2
