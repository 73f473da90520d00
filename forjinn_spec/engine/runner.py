"""Running cases side by side."""

import threading
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

from forjinn_spec.diagnostics import Problem
from forjinn_spec.engine.cases import finish_case, run_attempt
from forjinn_spec.engine.context import RunContext
from forjinn_spec.engine.finished_attempt import FinishedAttempt
from forjinn_spec.engine.schedule import FixedQueue, Forecast, Task, expected_seconds, slowest_first, tasks_of
from forjinn_spec.engine.status import result_of
from forjinn_spec.engine.workers import Workers
from forjinn_spec.model import Cause, Status
from forjinn_spec.results import Attempt, CaseResult, not_run
from forjinn_spec.spec.plan import Case
from forjinn_spec.spec.settings import Jobs

if TYPE_CHECKING:
    from forjinn_spec.engine.auto_jobs import AutoQueue

_STOPPED = Attempt(
    Status.ERROR, error="not run: the run was stopped", remedy="finish it with --resume", cause=Cause.NOT_RUN
)


class Runner:
    """A pool of workers that hands every case's one result to `on_results`, which is never called twice at once.

    A worker goes on only when its result has been handed over, so at most `jobs` finished ones are ever unsaved.
    """

    def __init__(
        self,
        cases: Sequence[Case],
        context: RunContext,
        on_results: Callable[[list[CaseResult]], None],
        fail_fast: bool = False,
        on_warning: Callable[[Problem], None] = lambda problem: None,
        durations: Mapping[str, float] | None = None,
    ) -> None:
        """`durations` are the seconds that the cases took before, by their ids."""
        self._cases = cases
        self._context = context
        self._on_results = on_results
        self._fail_fast = fail_fast
        self._stopped = context.calls.stopped
        self._durations = durations or {}
        self._expected = expected_seconds(cases, self._durations)
        self.forecast = Forecast(cases, self._expected)
        self._queue: FixedQueue | AutoQueue = FixedQueue(())
        self._tasks_lock = threading.Lock()
        self._results_lock = threading.Lock()
        self._failed_fast = False
        self._closed = False
        self._in_progress: dict[int, dict[int, FinishedAttempt]] = {}  # By case, then by attempt.
        self._done: set[int] = set()
        self._workers = Workers(self._run_next_task, context.calls, on_warning, context.handles_per_job)

    def stop(self) -> None:
        """Safe in a signal handler, and from any thread."""
        self._workers.stop()

    def run(self, jobs: Jobs) -> None:
        tasks = tasks_of(self._cases, self._order(jobs))
        if jobs == "auto":
            from forjinn_spec.engine.auto_jobs import AutoQueue

            self._queue = AutoQueue(self._cases, tasks, self._context, self._durations)
            self._workers.run(self._queue.most_at_once(), or_fewer=True)
        else:
            self._queue = FixedQueue(tasks)
            self._workers.run(min(jobs, len(tasks)))
        with self._results_lock:
            self._closed = True
            left = [index for index in range(len(self._cases)) if index not in self._done]
            self._on_results([self._unfinished(index) for index in left])

    def settled(self) -> dict[str, int]:
        """After a run with "auto": how many cases at once each server was mostly given."""
        return self._queue.settled()

    def _order(self, jobs: Jobs) -> Sequence[int]:
        """File order where another would gain nothing, or would change which cases are run at all."""
        if jobs == 1 or self._fail_fast or self._context.calls.most is not None or not self._durations:
            return range(len(self._cases))
        return slowest_first(self._expected)

    def _run_next_task(self) -> bool:
        """False when there is none."""
        task = None if self._stopped.is_set() else self._queue.take()
        if task is None:
            return False
        with self._tasks_lock:
            if self._failed_fast and task.case_index not in self._in_progress:
                self._queue.give_back(task, None)
                return True
            self._in_progress.setdefault(task.case_index, {})
        self._run_task(task)
        return True

    def _run_task(self, task: Task) -> None:
        """The worker that finishes a case's last attempt hands over its result."""
        case = self._cases[task.case_index]
        finished = self._in_progress[task.case_index]
        if case.skip:
            self._queue.give_back(task, None)
        else:
            self.forecast.begin(task)
            attempt = run_attempt(case, task.attempt_number, self._context)
            self.forecast.end(task)
            self._queue.give_back(task, attempt.attempt)
            with self._tasks_lock:
                finished[task.attempt_number] = attempt
                if len(finished) < case.info.repeat:
                    return
        result = finish_case(case, [finished[number] for number in sorted(finished)], self._context)
        if self._fail_fast and result.status in (Status.FAIL, Status.ERROR):
            with self._tasks_lock:
                self._failed_fast = True
                self._queue.keep_only(set(self._in_progress))
        with self._results_lock:
            if not self._closed:
                self._on_results([result])
                self._done.add(task.case_index)
                del self._in_progress[task.case_index]

    def _unfinished(self, index: int) -> CaseResult:
        case = self._cases[index]
        if case.skip:
            return finish_case(case, (), self._context)
        if self._failed_fast and not self._stopped.is_set():
            result = not_run(case.info, "an earlier case did not pass (--fail-fast)", cause=Cause.FAIL_FAST)
        else:
            finished = dict(self._in_progress.get(index, {}))
            attempts = [finished[each].attempt if each in finished else _STOPPED for each in range(case.info.repeat)]
            result = result_of(case, attempts, self._context.allow_skips)
        return self._context.secrets.scrub(result)
