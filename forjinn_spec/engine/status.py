"""From verdicts to an attempt's status, and from attempts to a case's result."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from forjinn_spec.model import Cause, Status, Verdict, worst
from forjinn_spec.results import Attempt, CaseResult
from forjinn_spec.spec.plan import Case

_OVERRIDE_HINT = (
    "this case sends `override`, which a flow ignores without a word unless each parameter is enabled under "
    "Configuration > Security > Override Configuration; `forjinn-spec doctor` can tell"
)


def went_wrong(verdict: Verdict) -> bool:
    return verdict.status in (Status.FAIL, Status.ERROR) and not verdict.warning


def status_of(verdicts: Iterable[Verdict], allow_skips: bool) -> Status:
    """An attempt's status. Where no check that counts has run, nothing has passed."""
    return worst(verdict.status for verdict in verdicts if _counts(verdict, allow_skips))


def _counts(verdict: Verdict, allow_skips: bool) -> bool:
    if verdict.warning:
        return False
    if verdict.status is not Status.SKIP:
        return True
    if verdict.check in ("simulate", "vary"):  # It could not start, so the rest of its case was not sent.
        return True
    return not (allow_skips or verdict.optional)


def cause_of(verdicts: Iterable[Verdict]) -> Cause | None:
    for verdict in verdicts:
        if verdict.cause and not verdict.warning:
            return verdict.cause
    return None


def result_of(case: Case, attempts: Sequence[Attempt], allow_skips: bool) -> CaseResult:
    status = _case_status(attempts, case.info.must_pass)
    incomplete = not allow_skips and _skipped_a_needed_check(attempts)
    result = CaseResult(case.info, status, attempts=tuple(attempts), incomplete=incomplete)
    message = _message(result)
    if message:
        result = replace(result, message=message)
    if status is Status.FAIL and case.target and case.target.override:
        result = replace(result, hint=_OVERRIDE_HINT)
    if case.known_issue:
        return _as_known_issue(result, case.known_issue)
    return result


def _case_status(attempts: Sequence[Attempt], needed: int) -> Status:
    """A case fails only when it would even if every attempt without a verdict had passed."""
    tally = Counter(attempt.status for attempt in attempts)
    if tally[Status.PASS] >= needed:
        return Status.PASS
    if len(attempts) - tally[Status.FAIL] < needed:
        return Status.FAIL
    return Status.ERROR if tally[Status.ERROR] else Status.SKIP


def _skipped_a_needed_check(attempts: Sequence[Attempt]) -> bool:
    skipped = [verdict for attempt in attempts for verdict in attempt.all_verdicts() if verdict.status is Status.SKIP]
    return any(not verdict.optional and not verdict.warning for verdict in skipped)


def _message(result: CaseResult) -> str:
    parts = []
    if len(result.attempts) > 1:
        parts.append(f"{result.passes} of {len(result.attempts)} passed, {result.case.must_pass} needed")
    if result.status is not Status.PASS and result.main_attempt:
        parts.append(_reason(result.main_attempt))
    return ": ".join(parts)


def _reason(attempt: Attempt) -> str:
    deciding = [each for each in attempt.all_verdicts() if each.status is attempt.status and not each.warning]
    if attempt.error or not deciding:
        return attempt.error
    first, *others = deciding
    reason = first.message
    if attempt.status is Status.SKIP:
        reason = f"{first.check} could not run: {reason}"
    if others:
        reason += f" (and {len(others)} more)"
    return reason


def _as_known_issue(result: CaseResult, known_issue: str) -> CaseResult:
    if result.status is Status.FAIL:
        return replace(result, status=Status.SKIP, message=f"known issue: {known_issue}", known_issue=True)
    if result.status is Status.PASS:
        message = f"fixed: remove this mark (known_issue: {known_issue})"
        return replace(result, status=Status.FAIL, message=message, known_issue=True)
    return result
