"""From verdicts to an attempt's status, and from attempts to a case's result."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from forjinn_spec.model import Status, Verdict, worst
from forjinn_spec.results import Attempt, CaseResult
from forjinn_spec.spec.plan import Case

_OVERRIDE_HINT = (
    "this case sends `override`, which a flow ignores without a word unless each parameter is enabled under "
    "Configuration > Security > Override Configuration; `forjinn-spec doctor` can tell"
)


def went_wrong(verdict: Verdict) -> bool:
    return verdict.status in (Status.FAIL, Status.ERROR) and not verdict.warning


def status_of(verdicts: Iterable[Verdict], allow_skips: bool) -> Status:
    """Where no check that counts has run, nothing has passed."""
    counted = (v for v in verdicts if not v.warning)
    return worst(v.status for v in counted if v.status is not Status.SKIP or not _may_skip(v, allow_skips))


def _may_skip(verdict: Verdict, allow_skips: bool) -> bool:
    # A simulation that could not start leaves the rest of its case unsent, and that is never a pass.
    return (allow_skips or verdict.optional) and verdict.check != "simulate"


def _reason(attempt: Attempt) -> str:
    telling = [v for v in attempt.all_verdicts() if v.status is attempt.status and not v.warning]
    if attempt.error or not telling:
        return attempt.error
    lead = f"{telling[0].check} could not run: " if attempt.status is Status.SKIP else ""
    return lead + telling[0].message + (f" (and {len(telling) - 1} more)" if len(telling) > 1 else "")


def result_of(case: Case, attempts: Sequence[Attempt], allow_skips: bool) -> CaseResult:
    tally, needed = Counter(attempt.status for attempt in attempts), case.info.must_pass
    passed, errors = tally[Status.PASS], tally[Status.ERROR]
    if passed >= needed:
        status = Status.PASS
    elif passed + errors + tally[Status.SKIP] >= needed:
        status = Status.ERROR if errors else Status.SKIP
    else:
        status = Status.FAIL
    skipped = (v for attempt in attempts for v in attempt.all_verdicts() if v.status is Status.SKIP)
    incomplete = not allow_skips and any(not (v.optional or v.warning) for v in skipped)
    result = CaseResult(case.info, status, "", tuple(attempts), incomplete=incomplete)
    if status is Status.PASS and len(attempts) == 1 and not case.known_issue:
        return result
    words = [f"{passed} of {len(attempts)} passed, {needed} needed"] * (len(attempts) > 1)
    words += [_reason(result.telling)] if status is not Status.PASS and result.telling else []
    hint = _OVERRIDE_HINT if status is Status.FAIL and case.target and case.target.override else ""
    result = replace(result, message=": ".join(words), hint=hint)
    if case.known_issue and status is Status.FAIL:
        return replace(result, status=Status.SKIP, message=f"known issue: {case.known_issue}", known_issue=True)
    if case.known_issue and status is Status.PASS:
        message = f"fixed: remove this mark (known_issue: {case.known_issue})"
        return replace(result, status=Status.FAIL, message=message, known_issue=True)
    return result
