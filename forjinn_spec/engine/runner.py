"""Running cases side by side."""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from queue import Empty, SimpleQueue

from forjinn_spec.agents.recordings import FORMAT, RecordedTurn, Recording, request_of, setup_of
from forjinn_spec.engine.attempt import AttemptRunner
from forjinn_spec.engine.context import RunContext
from forjinn_spec.engine.status import result_of
from forjinn_spec.model import Cause, Message, NoVerdict, Reply, Status
from forjinn_spec.results import Attempt, CaseResult, not_run
from forjinn_spec.spec.plan import Case

_Played = tuple[Attempt, list[tuple[Message, Reply]]]
_STOPPED = Attempt(
    Status.ERROR, error="not run: the run was stopped", remedy="finish it with --resume", cause=Cause.NOT_RUN
)


def run_case(case: Case, context: RunContext) -> CaseResult:
    """One case in this thread."""
    return _finish(
        case, [_play(case, number, context) for number in range(0 if case.skip else case.info.repeat)], context
    )


def _play(case: Case, number: int, context: RunContext) -> _Played:
    try:
        play = AttemptRunner(case, number, context)
        return play.run(), play.said if context.record_into else []
    except Exception as error:  # A fault of ours must cost one case, not the run.
        message = f"forjinn-spec itself failed here: {type(error).__name__}: {error}"
        return Attempt(Status.ERROR, error=message, remedy="please report this, with the case", cause=Cause.REPLY), []


def _finish(case: Case, played: Sequence[_Played], context: RunContext) -> CaseResult:
    if case.skip:
        return context.secrets.scrub(CaseResult(case.info, Status.SKIP, case.skip))
    attempts = [attempt for attempt, _ in played]
    try:
        if not any(attempt.error for attempt in attempts):
            _record(case, played, context)
    except (NoVerdict, OSError) as error:
        attempts = [replace(attempt, status=Status.ERROR, error=str(error), cause=Cause.REPLY) for attempt in attempts]
    return context.secrets.scrub(result_of(case, attempts, context.allow_skips))


def _record(case: Case, played: Sequence[_Played], context: RunContext) -> None:
    if not context.record_into or not case.target:
        return
    checks = [check for bound in case.bound_checks() for check in bound.walk()]
    calls = (call for attempt, _ in played for verdict in attempt.all_verdicts() for call in verdict.judge_calls)
    reads_prompt = any(call.confidential for call in calls)
    attempts = tuple(
        tuple(
            RecordedTurn(request_of(m), reply if reads_prompt else replace(reply, system_prompt=""))
            for m, reply in said
        )
        for _, said in played
    )
    recording = context.secrets.scrub(Recording(FORMAT, case.info.id, context.mode, setup_of(case.target), attempts))
    context.record_into.save(case.info, recording, any(check.check_name.endswith("_seconds") for check in checks))


class Runner:
    """Hands every case's one result to `take`, which is never called twice at once.

    A worker goes on only when its result has been taken, so at most `jobs` finished ones are ever unsaved.
    """

    def __init__(
        self,
        cases: Sequence[Case],
        context: RunContext,
        take: Callable[[list[CaseResult]], None],
        fail_fast: bool = False,
    ) -> None:
        self._cases, self._context, self._take, self._fail_fast = cases, context, take, fail_fast
        self._units = ((i, n) for i, case in enumerate(cases) for n in range(1 if case.skip else case.info.repeat))
        self._choosing, self._taking = threading.Lock(), threading.Lock()
        self._failed = self._closed = False
        self._begun: dict[int, dict[int, _Played]] = {}
        self._done: set[int] = set()
        self._ended: SimpleQueue[BaseException | None] = SimpleQueue()

    def stop(self) -> None:
        """Safe in a signal handler, and from any thread."""
        self._context.calls.stopped.set()
        self._ended.put(None)

    def run(self, jobs: int) -> None:
        working = min(jobs, sum(case.info.repeat for case in self._cases))
        for _ in range(working):
            # Daemons, so that a stopped run need not wait for replies that it no longer wants.
            threading.Thread(target=self._work, daemon=True).start()
        while working and not self._context.calls.stopped.is_set():
            with suppress(Empty):
                if error := self._ended.get(timeout=0.2):  # On Windows only a timed wait lets Ctrl-C in.
                    self.stop()
                    raise error
                working -= 1
        with self._taking:
            self._closed = True
            self._take([self._unfinished(index) for index in range(len(self._cases)) if index not in self._done])

    def _next(self) -> tuple[int, int] | None:
        with self._choosing:
            unit = None if self._context.calls.stopped.is_set() else next(self._units, None)
            if unit is None or (self._failed and unit[0] not in self._begun):
                return None
            self._begun.setdefault(unit[0], {})
            return unit

    def _work(self) -> None:
        try:
            while unit := self._next():
                self._do(*unit)
        except BaseException as error:
            self._ended.put(error)
        else:
            self._ended.put(None)

    def _do(self, index: int, number: int) -> None:
        case, played = self._cases[index], self._begun[index]
        if not case.skip:
            outcome = _play(case, number, self._context)
            with self._choosing:
                played[number] = outcome
                if len(played) < case.info.repeat:
                    return
        result = _finish(case, [played[n] for n in sorted(played)], self._context)
        self._failed |= self._fail_fast and result.status in (Status.FAIL, Status.ERROR)
        with self._taking:
            if not self._closed:
                self._take([result])
                self._done.add(index)
                del self._begun[index]

    def _unfinished(self, index: int) -> CaseResult:
        case, played = self._cases[index], dict(self._begun.get(index, {}))
        if case.skip:
            return _finish(case, (), self._context)
        if self._failed and not self._context.calls.stopped.is_set():
            result = not_run(case.info, "an earlier case did not pass (--fail-fast)", cause=Cause.FAIL_FAST)
        else:
            attempts = [played[n][0] if n in played else _STOPPED for n in range(case.info.repeat)]
            result = result_of(case, attempts, self._context.allow_skips)
        return self._context.secrets.scrub(result)
