"""From verdicts to an attempt's status, and from attempts to a case's result."""

import pytest
from support.checks import ERROR, FAIL, PASS, SKIP

from forjinn_spec.engine.status import cause_of, result_of, status_of, went_wrong
from forjinn_spec.model import Cause, Verdict
from forjinn_spec.results import Attempt, CaseInfo
from forjinn_spec.spec.plan import Case

PASSED = Verdict(PASS)
FAILED = Verdict(FAIL)
SKIPPED = Verdict(SKIP)
BROKEN = Verdict(ERROR)
OPTIONAL_SKIP = Verdict(SKIP, optional=True)


def result(statuses, must_pass=1, known_issue=""):
    info = CaseInfo("a.yaml", "one", repeat=len(statuses), must_pass=must_pass)
    attempts = [Attempt(status, verdicts=(Verdict(status),)) for status in statuses]
    return result_of(Case(info, (), known_issue=known_issue), attempts, allow_skips=False)


@pytest.mark.parametrize(
    "verdicts, strictly, allowing_skips",
    [
        ([], SKIP, SKIP),
        ([PASSED], PASS, PASS),
        ([PASSED, SKIPPED], SKIP, PASS),
        ([SKIPPED], SKIP, SKIP),
        ([PASSED, FAILED, SKIPPED], FAIL, FAIL),
        ([FAILED, BROKEN], ERROR, ERROR),
        ([PASSED, OPTIONAL_SKIP], PASS, PASS),
        ([OPTIONAL_SKIP], SKIP, SKIP),
        ([PASSED, Verdict(FAIL, optional=True)], FAIL, FAIL),
        ([PASSED, Verdict(FAIL, warning=True)], PASS, PASS),
        ([Verdict(PASS, warning=True)], SKIP, SKIP),
        ([PASSED, Verdict(SKIP, check="simulate")], SKIP, SKIP),
    ],
)
def test_an_attempts_status(verdicts, strictly, allowing_skips):
    assert status_of(verdicts, allow_skips=False) is strictly
    assert status_of(verdicts, allow_skips=True) is allowing_skips


@pytest.mark.parametrize(
    "verdict, wrong",
    [(PASSED, False), (SKIPPED, False), (FAILED, True), (BROKEN, True), (Verdict(FAIL, warning=True), False)],
)
def test_what_went_wrong(verdict, wrong):
    assert went_wrong(verdict) is wrong


@pytest.mark.parametrize(
    "statuses, must_pass, expected",
    [
        ([PASS], 1, PASS),
        ([FAIL], 1, FAIL),
        ([SKIP], 1, SKIP),
        ([ERROR], 1, ERROR),
        ([PASS, PASS, FAIL], 2, PASS),
        ([PASS, PASS, ERROR], 2, PASS),
        ([PASS, FAIL, FAIL], 2, FAIL),
        ([PASS, FAIL, ERROR], 2, ERROR),
        ([PASS, FAIL, SKIP], 2, SKIP),
        ([FAIL, ERROR, SKIP], 2, ERROR),
        ([FAIL, FAIL, ERROR], 2, FAIL),
    ],
)
def test_a_case_fails_only_when_its_undecided_attempts_could_not_have_saved_it(statuses, must_pass, expected):
    assert result(statuses, must_pass).status is expected


@pytest.mark.parametrize(
    "attempt, expected, marked", [(FAIL, SKIP, True), (PASS, FAIL, True), (ERROR, ERROR, False), (SKIP, SKIP, False)]
)
def test_a_known_issue_excuses_only_a_failure(attempt, expected, marked):
    found = result([attempt], known_issue="the tool is down")
    assert found.status is expected
    assert found.known_issue is marked


@pytest.mark.parametrize(
    "verdict, allow_skips, incomplete",
    [
        (SKIPPED, False, True),
        (SKIPPED, True, False),
        (OPTIONAL_SKIP, False, False),
        (Verdict(SKIP, warning=True), False, False),
        (PASSED, False, False),
    ],
)
def test_a_needed_check_that_was_skipped_makes_even_a_passed_case_incomplete(verdict, allow_skips, incomplete):
    attempts = [Attempt(PASS, verdicts=(PASSED,)), Attempt(FAIL, verdicts=(FAILED, verdict))]
    found = result_of(Case(CaseInfo("a.yaml", "one", repeat=2), ()), attempts, allow_skips)
    assert found.incomplete is incomplete


def test_a_result_keeps_its_attempts():
    assert [attempt.status for attempt in result([PASS, FAIL]).attempts] == [PASS, FAIL]


def test_a_failures_message_is_that_of_the_check_that_decided_it():
    verdicts = (
        Verdict(PASS, found="fine"),
        Verdict(FAIL, found="a warning", warning=True),
        Verdict(FAIL, found="wrong"),
    )
    found = result_of(Case(CaseInfo("a.yaml", "one"), ()), [Attempt(FAIL, verdicts=verdicts)], allow_skips=False)
    assert found.message == "wrong"


@pytest.mark.parametrize("warning, cause", [(False, Cause.TIMEOUT), (True, None)])
def test_only_a_check_that_counts_gives_an_attempt_its_cause(warning, cause):
    assert cause_of([PASSED, Verdict(ERROR, cause=Cause.TIMEOUT, warning=warning)]) is cause
