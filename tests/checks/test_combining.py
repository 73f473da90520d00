"""Checks made of other checks."""

import pytest
from support.checks import ERROR, FAIL, PASS, SKIP, compiled, status, verdicts

from forjinn_spec import NodeRun, Reply, Status
from forjinn_spec.diagnostics import Refused

# On the reply of the test below, each of these has the status that it is named for.
PASSES = "{contains: Hi}"
FAILS = "{contains: Bye}"
SKIPS = "{max_tokens: 9}"
ERRS = "{never_calls: issue_refnd}"
MISSPELT = "{calls_tool: issue_refnd}"


@pytest.mark.parametrize(
    "line, expected",
    [
        (f"all_of: [{PASSES}, {PASSES}]", PASS),
        (f"all_of: [{PASSES}, {FAILS}]", FAIL),
        (f"all_of: [{SKIPS}, {FAILS}]", FAIL),
        (f"all_of: [{FAILS}, {ERRS}]", ERROR),
        (f"any_of: [{FAILS}, {PASSES}]", PASS),
        (f"any_of: [{ERRS}, {PASSES}]", PASS),
        (f"any_of: [{FAILS}, {FAILS}]", FAIL),
        (f"any_of: [{FAILS}, {SKIPS}, {ERRS}]", ERROR),
        (f"not: {PASSES}", FAIL),
        (f"not: {FAILS}", PASS),
        (f"not: {ERRS}", ERROR),
        (f"not: {{not: {FAILS}}}", FAIL),
        (f"not: {{all_of: [{PASSES}, {FAILS}]}}", PASS),
        (f"not: {{all_of: [{SKIPS}, {FAILS}]}}", ERROR),
        (f"not: {{all_of: [{FAILS}, {SKIPS}]}}", ERROR),
        (f"not: {{all_of: [{FAILS}, {MISSPELT}]}}", ERROR),
        (f"not: {{any_of: [{FAILS}, {MISSPELT}]}}", ERROR),
        (f"not: {{any_of: [{FAILS}, {SKIPS}]}}", SKIP),
    ],
)
def test_the_status_of_a_combination(line, expected):
    assert status(line, Reply("Hi", offered_tools=("issue_refund",))) is expected


@pytest.mark.parametrize(
    "inner", [FAILS, f"{{all_of: [{FAILS}, no_tools]}}", f"{{any_of: [{FAILS}, {{calls_tool: t}}]}}"]
)
def test_a_blank_answer_does_not_pass_under_not(inner):
    assert status(f"not: {inner}", " ") is FAIL


@pytest.mark.parametrize(
    "line",
    [
        f"not: [{PASSES}, {FAILS}]",
        "not: {contains: [a, b]}",
    ],
)
def test_options_that_make_no_sense_are_refused(line):
    with pytest.raises(Refused):
        compiled(line)


@pytest.mark.parametrize(
    "line, status",
    [
        ("any_of: [{max_tokens: 9}, {contains: Hi}]", Status.PASS),
        ("any_of: [{max_tokens: 9}, {contains: Bye}]", Status.SKIP),
        ("all_of: [{max_tokens: 9}, {contains: Hi}]", Status.SKIP),
        ("not: {max_tokens: 9}", Status.SKIP),
        ("not: {calls_tool: issue_refnd}", Status.ERROR),
        ("similar_to: Hello", Status.SKIP),
    ],
)
def test_no_combination_makes_a_pass_of_no_verdict(line, status):
    assert verdicts(line, Reply("Hi", offered_tools=("issue_refund",))).status is status


def test_a_combination_keeps_the_names_that_could_not_be_verified():
    reply = Reply("Hi", nodes=(NodeRun("Start"),))
    assert verdicts("all_of: [{never_visits: A}, {never_visits: B}]", reply).unverified == ("A", "B")


def test_a_set_whose_checks_were_all_skipped_does_not_pass():
    assert status("all_of: [{use: safety}]", "Hi") is SKIP
