"""What a resumed run keeps of its earlier self. A wrong answer never gets a second chance."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from forjinn_spec.engine.secrets import Secrets
from forjinn_spec.engine.status import result_of
from forjinn_spec.model import Cause, Status
from forjinn_spec.results import Attempt, CaseInfo, CaseResult, Run
from forjinn_spec.spec.plan import Case

# After these errors a case is run again. The agent gave no answer, so this is no second chance for a wrong one.
_RETRIED_CAUSES = (Cause.NOT_RUN, Cause.FAIL_FAST, Cause.HOST, Cause.CHATFLOW, Cause.CONNECTION)


class CarryOver:
    """The results of an earlier run whose cases have not changed since."""

    def __init__(self, earlier: Run | None, cases: Sequence[Case], allow_skips: bool, secrets: Secrets) -> None:
        self._earlier = earlier.results if earlier else ()
        self._allow_skips = allow_skips
        self._secrets = secrets
        self._standing: dict[int, Case] = {}  # By the index of the earlier result. These are not run again.
        self._undecided: dict[int, tuple[Case, CaseResult]] = {}  # By position. Run again, with a failed attempt.

        current = {_version_of(case.info): case for case in cases} if earlier else {}
        for index, result in enumerate(self._earlier):
            case = current.get(_version_of(result.case))
            if case is None:
                continue
            if _is_finished(result) or _cannot_pass(result):
                self._standing[index] = case
            elif any(has_failure(attempt) for attempt in result.attempts):
                self._undecided[case.info.position] = (case, replace(result, case=case.info))

    def __len__(self) -> int:
        """How many cases are not run again."""
        return len(self._standing)

    def agent_ids(self) -> set[str]:
        """The agents that gave the results and attempts which are kept."""
        cases = [*self._standing.values(), *(case for case, _ in self._undecided.values())]
        return {case.info.agent_id for case in cases if not case.skip}

    def standing(self) -> Iterator[CaseResult]:
        """The results of the cases that are not run again."""
        for index, case in self._standing.items():
            result = self._earlier[index]
            if _is_finished(result):
                yield replace(result, case=case.info)  # It may have moved to another line.
            else:
                attempts = [_as_failed(each) if has_failure(each) else each for each in result.attempts]
                yield self._result_of(case, attempts)

    def undecided(self) -> list[CaseResult]:
        """The earlier results of the cases that are run again although an attempt at them failed."""
        return [result for _, result in self._undecided.values()]

    def with_earlier_failures(self, result: CaseResult) -> CaseResult:
        """A new result, in which each attempt that failed before is put back in its place."""
        if result.case.position not in self._undecided:
            return result
        case, earlier = self._undecided[result.case.position]
        attempts = list(result.attempts)
        for number, attempt in enumerate(earlier.attempts):
            if has_failure(attempt):
                attempts[number] = _as_failed(attempt)
        return self._result_of(case, attempts)

    def _result_of(self, case: Case, attempts: Sequence[Attempt]) -> CaseResult:
        return self._secrets.scrub(result_of(case, attempts, self._allow_skips))


def _version_of(case: CaseInfo) -> tuple[str, str, str, int]:
    return case.id, case.digest, case.agent_id, case.repeat


def _is_finished(result: CaseResult) -> bool:
    return result.cause not in _RETRIED_CAUSES and not result.incomplete


def _cannot_pass(result: CaseResult) -> bool:
    """Whether the case would fail even if every attempt without a failure passed."""
    failed = [attempt for attempt in result.attempts if has_failure(attempt)]
    return result.case.repeat - len(failed) < result.case.must_pass


def has_failure(attempt: Attempt) -> bool:
    """Whether a check did not hold, even if the attempt then broke off."""
    if attempt.status is Status.FAIL:
        return True
    return any(verdict.status is Status.FAIL and not verdict.warning for verdict in attempt.all_verdicts())


def _as_failed(attempt: Attempt) -> Attempt:
    """Whatever was lost after a check failed, it could not have made the attempt pass."""
    return replace(attempt, status=Status.FAIL, error="", remedy="", cause=None)
