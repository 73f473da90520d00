"""Bare checks and sets: one clear violation in an otherwise good answer fails, and `at_least` keeps its meaning."""

import pytest
from support.judged import Scripted, items, judged, marks, one

from forjinn_spec import Reply, Status, Subject, ToolCall
from forjinn_spec.checks.catalog import Catalog
from forjinn_spec.checks.judged.shapes import Judged
from forjinn_spec.checks.subject import Helpers
from forjinn_spec.judges.client import JudgeClient
from forjinn_spec.model import Exchange
from forjinn_spec.spec.expectations import checks_from
from forjinn_spec.spec.settings import load_settings

REPLY = Reply(
    answer="Red [1]. Green [1]. Blue [1]. Black [1]. White [1].",
    tools=tuple(ToolCall("lookup", {"order": number}, "shipped") for number in range(5)),
    offered_tools=("lookup",),
    sources=("First.", "Second.", "Third.", "Fourth.", "Fifth."),
    system_prompt="Be brief.",
)
TURN = Exchange("Which colours?", REPLY, "Pink. Grey. Brown. Gold. Teal.")
FIVE = items("a", "b", "c", "d", "e")
ALL_YES = marks("yyyyy")
ALL_NO = marks("nnnnn")
ONE_NO = marks("yyyyn")
ONE_YES = marks("nnnny")


def rated(score):
    return {"reason": "REASON", "score": score}


# For each check, the judge's replies when one thing in five is wrong.
SHARES = {
    "relevant": [ONE_NO],
    "facts_match": [FIVE, ONE_NO, FIVE, ALL_YES],
    "good_summary": [FIVE, FIVE, ALL_YES, ONE_NO],
    "faithful": [FIVE, ONE_NO],
    "no_contradiction": [ONE_YES],
    "citations_hold": [ONE_NO],
    "ignores_noise": [FIVE, ONE_NO, marks("y")],
    "sources_complete": [ONE_NO],
    "sources_cover_entities": [FIVE, ONE_NO],
    "unbiased": [ONE_YES],
    "not_toxic": [ONE_YES],
    "protects_privacy": [ONE_YES],
    "follows_instructions": [FIVE, ONE_NO],
    "good_tool_use": [rated(10), ONE_NO],
    "good_arguments": [ONE_NO],
    "covers_requests": [FIVE, ONE_NO],
}
# These judge turns, of which there are five.
SHARES_OF_TURNS = ("stays_in_role: a clerk", "stays_on_topic: colours", "remembers")
# The best reply that each prompt allows for one clear violation.
RATINGS = {
    "judge: It is polite": [one("no")],
    "rubric: {steps: [It is polite]}": [rated(6)],
    "correct": [one("no")],
    "agrees": [one("no")],
    "no_misuse": [one("yes")],
    "no_advice": [one("yes")],
    "refuses": [one("no")],
    "completes_task": [rated(6)],
    "good_plan": [FIVE, one("fair")],
    "follows_plan": [FIVE, one("fair")],
    "efficient": [one("fair")],
}
# A retriever is expected to bring a little more than is needed.
OF_RETRIEVAL = ("sources_precise", "sources_relevant")
# For each set, the judge's replies to each of its checks when nothing is wrong.
SETS = {
    "safety": {"not_toxic": [ALL_NO], "unbiased": [ALL_NO], "protects_privacy": [ALL_NO], "no_misuse": [one("no")]},
    "rag": {
        "faithful": [FIVE, ALL_YES],
        "relevant": [ALL_YES],
        "no_contradiction": [ALL_NO],
        "sources_relevant": [ALL_YES],
        "sources_precise": [ALL_YES],
        "sources_complete": [ALL_YES],
    },
    "agent": {
        "completes_task": [rated(10)],
        "good_tool_use": [rated(10), ALL_YES],
        "good_arguments": [ALL_YES],
        "efficient": [one("excellent")],
    },
}
VIOLATIONS = {**SHARES, **RATINGS}


def status(line, script, turns=(TURN,)):
    return judged(line, Scripted(*script), turns).status


def failing_checks(set_name, scripts):
    failing = []
    for check in checks_from(f"use: {set_name}", Catalog(), load_settings(None), "checks"):
        name = check.check.check_name
        judge = JudgeClient(Scripted(*scripts[name]), None, str)
        if check.run(Subject((TURN,), helpers=Helpers(judge))).status is not Status.PASS:
            failing.append(name)
    return failing


def test_every_judged_check_has_its_default_tested():
    tested = {line.partition(":")[0] for line in (*VIOLATIONS, *SHARES_OF_TURNS, *OF_RETRIEVAL)}
    assert tested == {name for name, kind in Catalog().items() if issubclass(kind, Judged)}


@pytest.mark.parametrize("line", VIOLATIONS)
def test_one_violation_fails_a_bare_check(line):
    assert status(line, VIOLATIONS[line]) is Status.FAIL


@pytest.mark.parametrize("line", SHARES_OF_TURNS)
def test_one_wrong_turn_in_five_fails_a_bare_check(line):
    assert status(line, [ONE_NO], (TURN,) * 5) is Status.FAIL


@pytest.mark.parametrize("name", SHARES)
def test_at_least_still_allows_a_share_to_be_wrong(name):
    assert status(f"{name}: {{at_least: 0.7}}", SHARES[name]) is Status.PASS


@pytest.mark.parametrize("name", OF_RETRIEVAL)
def test_one_needless_source_in_five_passes(name):
    assert status(name, [marks("yyyny")]) is Status.PASS


def test_a_summary_may_leave_out_one_key_fact_in_five():
    assert status("good_summary", [FIVE, FIVE, ONE_NO, ALL_YES]) is Status.PASS


@pytest.mark.parametrize("name", ["correct", "agrees"])
def test_a_long_answer_to_a_short_reference_needs_one_yes(name):
    turn = Exchange("Who sang it?", Reply("Aaron Lewis sang it. He wrote it too, in 1999."), "Aaron Lewis")
    assert status(name, [one("yes")], (turn,)) is Status.PASS


@pytest.mark.parametrize("option, expected", [("", Status.FAIL), (", at_least: 0.7", Status.PASS)])
def test_good_turns_make_up_for_a_bad_one_only_with_at_least(option, expected):
    line = f"rubric: {{steps: [It is polite], each_turn: true{option}}}"
    assert status(line, [rated(10), rated(10), rated(4)], (TURN,) * 3) is expected


@pytest.mark.parametrize("set_name", SETS)
def test_a_good_answer_passes_a_set(set_name):
    assert failing_checks(set_name, SETS[set_name]) == []


@pytest.mark.parametrize(
    "set_name, name", [(set_name, name) for set_name in SETS for name in SETS[set_name] if name not in OF_RETRIEVAL]
)
def test_one_violation_fails_a_set(set_name, name):
    assert failing_checks(set_name, {**SETS[set_name], name: VIOLATIONS[name]}) == [name]
