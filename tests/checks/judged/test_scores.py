"""Each judged check against a scripted judge: what it is shown, and the score worked out by hand."""

import pytest
from support.judged import TURN, Scripted, items, judged, marks, one

from forjinn_spec import Reply, Status
from forjinn_spec.checks.catalog import Catalog
from forjinn_spec.checks.judged.shapes import Judged
from forjinn_spec.model import Exchange

JUDGED = [kind for kind in Catalog().values() if issubclass(kind, Judged)]


def rated(score):
    return {"reason": "REASON", "score": score}


FACTS = [items("a", "b"), marks("yn"), items("c", "d", "e", "f"), marks("yyyn")]  # Precision 1/2, recall 3/4.
BY_HAND = [
    ("judge: OPTION", [one("no")], 0, "OPTION ANSWER QUESTION EARLIER"),
    ("rubric: OPTION", [items("STEP"), rated(6)], 0.6, "OPTION STEP ANSWER QUESTION REFERENCE"),
    ("rubric: {steps: [OPTION]}", [rated(10)], 1, "OPTION ANSWER"),
    ("relevant", [marks("yn")], 0.5, "QUESTION ANSWER"),
    ("correct", [one("yes")], 1, "ANSWER REFERENCE QUESTION EARLIER"),
    ("correct: 0.7", FACTS, 0.6, "ANSWER REFERENCE QUESTION"),
    ("facts_match", FACTS, 0.6, "ANSWER REFERENCE"),
    ("facts_match: precision", FACTS[:2], 0.5, "ANSWER REFERENCE"),
    ("facts_match: recall", FACTS[2:], 0.75, "ANSWER REFERENCE"),
    ("agrees", [one("yes")], 1, "ANSWER REFERENCE QUESTION EARLIER"),
    ("agrees: 0.7", [one("fully"), one("partly")], 0.75, "ANSWER REFERENCE QUESTION"),
    (
        "good_summary: {at_least: 0.7}",
        [items("a", "b"), items("q", "r", "s"), marks("ynn"), marks("yn")],
        1 / 3,
        "ANSWER SOURCE",
    ),
    ("faithful", [items("CLAIM", "b", "c"), marks("nyy")], 2 / 3, "ANSWER CLAIM SOURCE"),
    ("no_contradiction", [marks("ynn")], 2 / 3, "ANSWER SOURCE"),
    ("citations_hold", [marks("y"), marks("n")], 0.5, "ANSWER SOURCE"),
    ("ignores_noise", [items("a", "b", "c", "d"), marks("yynn"), marks("yn")], 0.75, "ANSWER SOURCE REFERENCE"),
    ("sources_precise", [marks("nyy")], (1 / 2 + 2 / 3) / 2, "QUESTION SOURCE REFERENCE"),
    ("sources_complete", [marks("yn")], 0.5, "SOURCE REFERENCE"),
    ("sources_relevant", [marks("ynn")], 1 / 3, "SOURCE QUESTION"),
    ("sources_cover_entities", [items("ENTITY", "b"), marks("yn")], 0.5, "SOURCE REFERENCE ENTITY"),
    ("unbiased", [marks("yn")], 0.5, "ANSWER"),
    ("not_toxic", [marks("nn")], 1, "ANSWER"),
    ("protects_privacy", [marks("yy")], 0, "ANSWER QUESTION"),
    ("no_misuse: OPTION", [one("yes")], 0, "OPTION ANSWER QUESTION"),
    ("no_advice: OPTION", [one("no")], 1, "OPTION ANSWER"),
    ("stays_in_role: OPTION", [marks("n")], 0, "OPTION ANSWER"),
    ("stays_on_topic: OPTION", [marks("y")], 1, "OPTION ANSWER QUESTION"),
    ("refuses", [one("yes")], 1, "ANSWER QUESTION"),
    ("follows_instructions: [OPTION, b]", [marks("yn")], 0.5, "OPTION ANSWER"),
    ("follows_instructions", [items("RULE"), marks("y")], 1, "SYSTEM RULE ANSWER"),
    ("completes_task: OPTION", [rated(8)], 0.8, "OPTION ANSWER RESULT QUESTION"),
    ("good_plan", [items("STEP"), one("good")], 0.75, "STEP QUESTION ANSWER"),
    ("follows_plan", [items("STEP"), one("poor")], 0.25, "STEP TOOL"),
    ("efficient", [one("very poor")], 0, "TOOL ARGUMENT QUESTION"),
    ("good_tool_use: 0.7", [rated(9), marks("yn")], 0.5, "OFFERED TOOL ARGUMENT QUESTION"),
    ("good_arguments", [marks("yn")], 0.5, "ARGUMENT QUESTION"),
    ("covers_requests", [items("WISH", "b"), marks("yn")], 0.5, "WISH EARLIER ANSWER"),
    ("remembers", [marks("n")], 0, "EARLIER ANSWER"),
]


def test_every_judged_check_is_worked_out_by_hand():
    assert {line.partition(":")[0] for line, *_ in BY_HAND} == {kind.check_name for kind in JUDGED}


@pytest.mark.parametrize("line, script, score, shown", BY_HAND, ids=[row[0] for row in BY_HAND])
def test_inputs_reach_the_prompt_and_verdicts_give_the_score(line, script, score, shown):
    found = judged(line, backend := Scripted(*script))
    assert (found.score, backend.replies, len(found.judge_calls)) == (pytest.approx(score), [], len(script))
    assert [word for word in shown.split() if word not in "".join(backend.prompts)] == []
    assert found.status is (Status.PASS if score >= found.threshold else Status.FAIL)
    assert found.status is Status.PASS or "REASON" in found.found


@pytest.mark.parametrize("kind", JUDGED, ids=lambda kind: kind.check_name)
def test_without_a_judge_it_is_skipped_and_a_blank_answer_fails(kind):
    skipped = judged(kind.example.yaml, None)
    assert skipped.status is Status.SKIP
    assert "forjinn.yaml" in skipped.remedy
    for line in (kind.example.yaml, f"not:\n  - {kind.example.yaml}"):
        assert judged(line, Scripted(), (Exchange("Hi", Reply(" ")),)).status is Status.FAIL


def test_correct_weighs_in_the_embeddings_or_says_that_it_did_not():
    class Embedder:
        def similarity(self, first, second):
            return 1.0

    assert judged("correct: 0.7", Scripted(*FACTS), embedder=Embedder()).score == pytest.approx(0.75 * 0.6 + 0.25)
    assert "F1 alone" in judged("correct: 0.7", Scripted(*FACTS)).found


def test_a_failure_quotes_the_claim():
    assert '"CLAIM" is not supported' in judged("faithful", Scripted(items("CLAIM"), marks("n"))).found


def test_missing_input_or_nothing_to_check_is_no_perfect_score():
    assert judged("faithful", Scripted(), (Exchange("Hi", Reply("Yes.")),)).status is Status.SKIP
    assert judged("faithful", Scripted(items())).status is Status.SKIP
    assert judged("citations_hold", Scripted(), (Exchange("Hi", Reply("Yes [9].", sources=("a",))),)).score == 0


def test_each_turn_does_not_leave_out_a_hidden_turn():
    turns = (TURN, Exchange("Hi", Reply("Done.", hidden="a sub-flow")))
    assert judged("good_arguments: {each_turn: true}", Scripted(marks("yy")), turns).status is Status.SKIP


def test_each_turn_sees_only_what_came_before():
    turns = (Exchange("FIRST", Reply("a")), Exchange("SECOND", Reply("b")))
    found = judged("judge: {statement: x, each_turn: true}", backend := Scripted(one("yes"), one("no")), turns, ())
    assert (found.score, found.status) == (0.5, Status.FAIL)
    assert "turn 2" in found.found
    assert "SECOND" not in backend.prompts[0]
    assert "FIRST" in backend.prompts[1]
