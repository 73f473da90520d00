"""How whatever a check returns or raises becomes a verdict."""

from dataclasses import dataclass
from types import SimpleNamespace

import pytest
from support.checks import ERROR, FAIL, PASS, SKIP, compiled

from forjinn_spec import Reply, Subject
from forjinn_spec.checks.base import BoundCheck, Check
from forjinn_spec.checks.subject import Missing
from forjinn_spec.model import Cause, Exchange, NoVerdict, Verdict

SUBJECT = Subject((Exchange("Hi", Reply("Hello")),))


@dataclass(frozen=True, kw_only=True)
class Scripted(Check):
    outcome: object

    def evaluate(self, subject):
        if isinstance(self.outcome, BaseException):
            raise self.outcome
        return self.outcome


def run(outcome):
    return BoundCheck(Scripted(outcome=outcome)).run(SUBJECT)


@pytest.mark.parametrize(
    "outcome",
    [
        True,
        None,
        SimpleNamespace(status=PASS, score=None),
        Verdict("PASS"),
        Verdict(PASS, score=1.01),
        Verdict(PASS, score=-0.01),
        KeyError("a"),
        SystemExit(0),
    ],
)
def test_a_broken_check_is_an_error(outcome):
    assert run(outcome).status is ERROR


@pytest.mark.parametrize(
    "error, status, cause",
    [(Missing("why", "do this"), SKIP, None), (NoVerdict("why", "do this", Cause.TIMEOUT), ERROR, Cause.TIMEOUT)],
)
def test_a_check_without_a_verdict_says_why_and_what_to_do(error, status, cause):
    found = run(error)
    assert found.status is status
    assert found.found == "why"
    assert found.remedy == "do this"
    assert found.cause is cause


def test_a_verdict_carries_its_checks_name_place_and_weight():
    checks = compiled("- contains: Bye\n- warn: {equals: Bye}")
    found = [check.run(SUBJECT) for check in checks]
    assert [verdict.status for verdict in found] == [FAIL, FAIL]
    assert [verdict.check for verdict in found] == ["contains", "equals"]
    assert [verdict.span for verdict in found] == [check.span for check in checks]
    assert [verdict.warning for verdict in found] == [False, True]
