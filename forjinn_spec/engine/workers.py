"""The threads of a run: as many as were asked for, or as many as this computer has room for."""

import threading
from collections.abc import Callable
from queue import Empty, SimpleQueue

from forjinn_spec.diagnostics import Problem
from forjinn_spec.http import handles
from forjinn_spec.http.transport import Calls, close_connections

_POLL_SECONDS = 0.2  # On Windows only a timed wait lets Ctrl-C in.
_STAGGER_SECONDS = 0.003  # Workers that begin together get their replies together, and then wait for each other.
_SPARE_HANDLES = 16  # For the history, the reports, attachments and imports.
_FEW_HANDLES = ("file handles", "lower --jobs, or raise the limit on open files (ulimit -n)")
_FEW_THREADS = ("threads", "lower --jobs, or raise the limit on processes (ulimit -u) or on memory")


class Workers:
    """Threads that each call `step` until it returns False. `warn` is told once if there are fewer than asked for."""

    def __init__(
        self, step: Callable[[], bool], calls: Calls, warn: Callable[[Problem], None], handles_per_job: int = 1
    ) -> None:
        self._step = step
        self._warn = warn
        self._handles_per_job = handles_per_job
        self._stopped = calls.stopped
        self._shortage = calls.shortage
        self._lock = threading.Lock()
        self._all_started = threading.Event()
        self._working = 0
        self._allowed = 0  # How many of them may take another step.
        self._may_warn = True  # Only once, and not if any number of workers will do.
        self._exits: SimpleQueue[BaseException | None] = SimpleQueue()

    def stop(self) -> None:
        """Safe in a signal handler, and from any thread."""
        self._stopped.set()
        self._exits.put(None)

    def run(self, jobs: int, or_fewer: bool = False) -> None:
        """Returns when the work is done or stopped. Raises what a step raised. `or_fewer` leaves out the warning."""
        self._may_warn = not or_fewer
        wanted = self._within_handle_limit(jobs)
        started = self._start(wanted)
        self._working = max(started, 1)
        self._allowed = self._working
        if started < wanted:
            self._allowed = max(started // 2, 1)  # The demo agent and local models need threads too.
            self._say_fewer(*_FEW_THREADS)
        self._all_started.set()
        if not started:
            self._work()
        self._wait_for(max(started, 1))

    def _within_handle_limit(self, jobs: int) -> int:
        free = handles.free_handles()
        if free is None:
            return jobs
        most = max((free - _SPARE_HANDLES) // self._handles_per_job, 1)
        if jobs > most:
            self._say_fewer(*_FEW_HANDLES)
        return min(jobs, most)

    def _start(self, wanted: int) -> int:
        """Starts up to so many threads, and returns how many it did."""
        for started in range(wanted):
            try:
                # Daemons, so that a stopped run need not wait for replies that it no longer wants.
                threading.Thread(target=self._work, args=(started * _STAGGER_SECONDS,), daemon=True).start()
            except (RuntimeError, MemoryError):
                return started
        return wanted

    def _wait_for(self, threads: int) -> None:
        while threads and not self._stopped.is_set():
            try:
                error = self._exits.get(timeout=_POLL_SECONDS)
            except Empty:
                continue
            if error:
                self.stop()
                raise error
            threads -= 1

    def _work(self, delay: float = 0) -> None:
        try:
            self._all_started.wait()
            self._stopped.wait(delay)
            while not self._leaves_to_make_room():
                if not self._step():
                    break
            close_connections()
        except BaseException as error:
            self._exits.put(error)
        else:
            self._exits.put(None)

    def _leaves_to_make_room(self) -> bool:
        """Whether this worker is to end although work may be left. The last one never is."""
        with self._lock:
            if self._working == 1:
                return False
            if self._shortage.claim():
                self._say_fewer(*_FEW_HANDLES)
            elif self._working <= self._allowed:
                return False
            self._working -= 1
            return True

    def _say_fewer(self, lacking: str, remedy: str) -> None:
        if self._may_warn:
            self._may_warn = False
            message = f"this computer has too few {lacking} for so many cases at once, so the run goes on with fewer"
            self._warn(Problem(message, remedy, warning=True))
