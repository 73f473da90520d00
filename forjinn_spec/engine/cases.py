"""One case: its attempts, its recording and its result."""

from collections.abc import Sequence
from dataclasses import replace

from forjinn_spec.engine.attempt import AttemptRunner
from forjinn_spec.engine.context import RunContext
from forjinn_spec.engine.finished_attempt import FinishedAttempt
from forjinn_spec.engine.status import result_of
from forjinn_spec.model import Cause, NoVerdict, Status
from forjinn_spec.results import Attempt, CaseResult
from forjinn_spec.spec.plan import Case


def run_case(case: Case, context: RunContext) -> CaseResult:
    """Runs every attempt at one case, in this thread."""
    repeat = 0 if case.skip else case.info.repeat
    return finish_case(case, [run_attempt(case, number, context) for number in range(repeat)], context)


def run_attempt(case: Case, number: int, context: RunContext) -> FinishedAttempt:
    try:
        runner = AttemptRunner(case, number, context)
        attempt = runner.run()
    except Exception as error:  # A fault of ours must cost one case, not the run.
        message = f"forjinn-spec itself failed here: {type(error).__name__}: {error}"
        remedy = "please report this, with the case"
        return FinishedAttempt(Attempt(Status.ERROR, error=message, remedy=remedy, cause=Cause.REPLY))
    if context.record_into:
        return FinishedAttempt(attempt, runner.sent, runner.unanswered)
    return FinishedAttempt(attempt)


def finish_case(case: Case, finished: Sequence[FinishedAttempt], context: RunContext) -> CaseResult:
    """The case's result, without secrets. Errors are never recorded."""
    if case.skip:
        return context.secrets.scrub(CaseResult(case.info, Status.SKIP, case.skip))
    attempts = [each.attempt for each in finished]
    all_answered = all(attempt.turns and not attempt.error for attempt in attempts)
    if context.record_into and case.target and all_answered:
        try:
            from forjinn_spec.engine.recording import record

            record(case, case.target, finished, context.record_into, context)
        except (NoVerdict, OSError) as error:
            attempts = [replace(each, status=Status.ERROR, error=str(error), cause=Cause.REPLY) for each in attempts]
    return context.secrets.scrub(result_of(case, attempts, context.allow_skips))
