"""Running cases side by side."""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import replace
from queue import Empty, SimpleQueue

from forjinn_spec.agents.recordings import FORMAT, RecordedTurn, Recording, request_of, setup_of
from forjinn_spec.checks.budgets import MaxFirstTokenSeconds, MaxSeconds
from forjinn_spec.checks.judged.conduct import FollowsInstructions
from forjinn_spec.engine.attempt import Play
from forjinn_spec.engine.outcome import result_of
from forjinn_spec.engine.stage import Stage
from forjinn_spec.model import Cause, Message, NoVerdict, Reply, Status
from forjinn_spec.results import Attempt, CaseResult, not_run
from forjinn_spec.spec.plan import Case

_Played = tuple[Attempt, list[tuple[Message, Reply]]]
_STOPPED = Attempt(
    Status.ERROR, error="not run: the run was stopped", remedy="finish it with --resume", cause=Cause.NOT_RUN
)


def run_case(case: Case, stage: Stage) -> CaseResult:
    """One case in this thread."""
    return _finish(case, [_play(case, number, stage) for number in range(0 if case.skip else case.info.repeat)], stage)


def _play(case: Case, number: int, stage: Stage) -> _Played:
    try:
        play = Play(case, number, stage)
        return play.run(), play.said if stage.record_into else []
    except Exception as error:  # A fault of ours must cost one case, not the run.
        message = stage.secrets.scrub(f"forjinn-spec itself failed here: {type(error).__name__}: {error}")
        return Attempt(Status.ERROR, error=message, remedy="please report this, with the case", cause=Cause.REPLY), []


def _finish(case: Case, played: Sequence[_Played], stage: Stage) -> CaseResult:
    if case.skip:
        return CaseResult(case.info, Status.SKIP, case.skip)
    attempts = [attempt for attempt, _ in played]
    try:
        if not any(attempt.error for attempt in attempts):
            _record(case, played, stage)
    except (NoVerdict, OSError) as error:
        attempts = [replace(attempt, status=Status.ERROR, error=str(error), cause=Cause.REPLY) for attempt in attempts]
    return stage.secrets.scrub(result_of(case, attempts, stage.allow_skips))


def _record(case: Case, played: Sequence[_Played], stage: Stage) -> None:
    if not stage.record_into or not case.target:
        return
    checks = [check for bound in case.bound_checks() for check in bound.walk()]
    reads_prompt = any(isinstance(check, FollowsInstructions) and not check.instructions for check in checks)
    attempts = tuple(
        tuple(
            RecordedTurn(request_of(m), reply if reads_prompt else replace(reply, system_prompt=""))
            for m, reply in said
        )
        for _, said in played
    )
    recording = stage.secrets.scrub(Recording(FORMAT, case.info.id, stage.mode, setup_of(case.target), attempts))
    stage.record_into.save(case.info, recording, any(isinstance(c, MaxSeconds | MaxFirstTokenSeconds) for c in checks))


class Runner:
    """Iterate over it for the results as they finish, a few at a time. Every case gets exactly one.

    A worker goes on only when its last result has been taken and dealt with, so at most `jobs` are ever unsaved.
    """

    def __init__(self, cases: Sequence[Case], stage: Stage, jobs: int, fail_fast: bool = False) -> None:
        self._cases, self._stage, self._fail_fast = cases, stage, fail_fast
        self._jobs = min(jobs, sum(case.info.repeat for case in cases))
        self._units = ((i, n) for i, case in enumerate(cases) for n in range(1 if case.skip else case.info.repeat))
        self._lock, self._failed = threading.Lock(), False
        self._begun: dict[int, dict[int, _Played]] = {}
        self._finished: SimpleQueue[tuple[int, CaseResult, threading.Lock] | None] = SimpleQueue()

    def stop(self) -> None:
        """Safe in a signal handler, and from any thread."""
        self._stage.calls.stopped.set()
        self._finished.put(None)

    def _next(self) -> tuple[int, int] | None:
        with self._lock:
            unit = None if self._stage.calls.stopped.is_set() else next(self._units, None)
            if unit is None or (self._failed and unit[0] not in self._begun):
                return None
            self._begun.setdefault(unit[0], {})
            return unit

    def _work(self) -> None:
        taken = threading.Lock()
        taken.acquire()
        try:
            while unit := self._next():
                index, number = unit
                case, played = self._cases[index], self._begun[index]
                outcome = (_STOPPED, []) if case.skip else _play(case, number, self._stage)
                with self._lock:
                    played[number] = outcome
                    complete = case.skip or len(played) == case.info.repeat
                if complete:
                    result = _finish(case, [played[n] for n in sorted(played)], self._stage)
                    self._failed |= self._fail_fast and result.status in (Status.FAIL, Status.ERROR)
                    self._finished.put((index, result, taken))
                    taken.acquire()
        finally:
            self._finished.put(None)

    def __iter__(self) -> Iterator[list[CaseResult]]:
        # Daemons, so that a stopped run need not wait for replies that it no longer wants.
        for _ in range(self._jobs):
            threading.Thread(target=self._work, daemon=True).start()
        working, done = self._jobs, set[int]()
        try:
            while working and not (self._stage.calls.stopped.is_set() and self._finished.empty()):
                try:
                    items = [self._finished.get(timeout=0.2)]  # On Windows only a timed wait lets Ctrl-C in.
                except Empty:
                    continue
                items += [self._finished.get() for _ in range(self._finished.qsize())]
                batch = [item for item in items if item]
                working -= len(items) - len(batch)
                if batch:
                    yield [result for _, result, _ in batch]
                for index, _, taken in batch:
                    done.add(index)
                    del self._begun[index]
                    taken.release()
        except BaseException:
            self.stop()
            raise
        if rest := [self._unfinished(index) for index in range(len(self._cases)) if index not in done]:
            yield rest

    def _unfinished(self, index: int) -> CaseResult:
        case, played = self._cases[index], dict(self._begun.get(index, {}))
        if case.skip:
            return CaseResult(case.info, Status.SKIP, case.skip)
        if self._failed and not self._stage.calls.stopped.is_set():
            return not_run(case.info, "an earlier case did not pass (--fail-fast)", cause=Cause.FAIL_FAST)
        attempts = [played[n][0] if n in played else _STOPPED for n in range(case.info.repeat)]
        return result_of(case, attempts, self._stage.allow_skips)
