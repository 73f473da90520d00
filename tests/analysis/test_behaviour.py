"""What differs between two results of a case."""

import pytest

from forjinn_spec import limits
from forjinn_spec.analysis.behaviour import PathChange, behaviour_change
from forjinn_spec.analysis.privacy import public_result
from forjinn_spec.model import NodeRun, Status, ToolCall
from forjinn_spec.results import Attempt, CaseInfo, CaseResult, TurnResult
from forjinn_spec.text import clip

LOOKUP = ToolCall("lookup", {"id": 1, "full": True})
REFUND = ToolCall("refund", {"id": 1})


def result(**turn):
    attempt = Attempt(Status.PASS, (TurnResult(**{"prompt": "Hi", "answer": "Hello", **turn}),))
    return CaseResult(CaseInfo("a.yaml", "a"), Status.PASS, attempts=(attempt,))


def path(labels):
    return tuple(NodeRun(label, label) for label in labels)


@pytest.mark.parametrize(
    ("before", "after", "changes"),
    [
        ([LOOKUP], [LOOKUP, REFUND], [("now calls refund", '{"id": 1}')]),
        ([LOOKUP, REFUND], [LOOKUP], [("no longer calls refund", '{"id": 1}')]),
        ([REFUND], [REFUND, REFUND], [("calls refund once more", '{"id": 1}')]),
        ([REFUND], [ToolCall("refund", {"id": 2})], [("calls refund with other arguments", "id: 1 → 2")]),
        ([LOOKUP, REFUND], [REFUND, LOOKUP], [("calls its tools in another order: refund then lookup", "")]),
    ],
)
def test_tool_calls(before, after, changes):
    (turn,) = behaviour_change(result(tools=before), result(tools=after)).turns
    assert [(change.sentence, change.detail) for change in turn.tools] == changes


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"tools": [LOOKUP]}, {"tools": [ToolCall("lookup", {"full": True, "id": 1})]}),
        ({"tools": [LOOKUP]}, {"tools_hidden": "a sub-flow hides them"}),
        ({"tools_hidden": "a sub-flow hides them"}, {"tools": [LOOKUP]}),
        ({"tools": [LOOKUP]}, {"answer": None}),
        ({"nodes": path("SAB")}, {"nodes": path("SBA")}),
        ({"nodes": path("SAB")}, {"nodes": None}),
        ({"tokens": 500, "cost": 0.1}, {"tokens": None, "cost": None}),
        ({"tokens": 500, "seconds": 0.1}, {"tokens": 520, "seconds": 0.6}),
        ({"answer": clip("a" * 30_000, limits.EVIDENCE_CHARACTERS)}, {"answer": clip("a" * 40_000, 20_000)}),
    ],
)
def test_what_is_slight_or_unknown_is_no_change(before, after):
    assert not behaviour_change(result(**before), result(**after))


def test_a_path_and_figures():
    before = result(nodes=path("SA"), tokens=100, seconds=1.0)
    (turn,) = behaviour_change(before, result(nodes=path("SB"), tokens=1500, seconds=4.0)).turns
    assert turn.path == PathChange(("S", "A"), ("S", "B"))
    assert [change.sentence for change in turn.figures] == ["tokens: 100 → 1,500", "time: 1.0 s → 4.0 s"]


def test_a_public_result_shows_no_words_and_no_arguments():
    private = result(tools=(REFUND,), answer="Other words")
    change = behaviour_change(public_result(result(tools=(REFUND,))), private)
    assert not change
    assert "answers" in change.unknown
