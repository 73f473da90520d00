"""Running the judge calls of one case at the same time."""

import threading
from collections import deque
from collections.abc import Sequence

from forjinn_spec.checks.subject import Task
from forjinn_spec.http.transport import close_connections
from forjinn_spec.model import Verdict


class _Batch:
    """Tasks that any number of threads take in order."""

    def __init__(self, tasks: Sequence[Task]) -> None:
        self.waiting = deque(enumerate(tasks))
        self.verdicts: dict[int, Verdict] = {}  # By the task's position.
        self.errors: list[BaseException] = []

    def work(self) -> None:
        """Runs tasks until none is waiting. Once one has raised, no other is begun."""
        while True:
            try:
                position, task = self.waiting.popleft()
            except IndexError:
                return
            try:
                self.verdicts[position] = task()
            except BaseException:
                self.waiting.clear()
                raise


class SideBySide:
    """Runs at most `at_once` tasks at a time, also when a task brings tasks of its own.

    The calling thread works too and never waits for a free place, so the tasks finish even if no thread can start.
    """

    def __init__(self, at_once: int) -> None:
        self._free_places = threading.Semaphore(at_once - 1)

    def run_all(self, tasks: Sequence[Task]) -> list[Verdict]:
        """The verdicts, in the order of the tasks. Raises what a task raised."""
        batch = _Batch(tasks)
        threads = self._start_threads(batch, wanted=len(tasks) - 1)
        batch.work()
        for thread in threads:
            thread.join()
        if batch.errors:
            raise batch.errors[0]
        return [batch.verdicts[position] for position in range(len(tasks))]

    def _start_threads(self, batch: _Batch, wanted: int) -> list[threading.Thread]:
        threads: list[threading.Thread] = []
        while len(threads) < wanted and self._free_places.acquire(blocking=False):
            try:
                # A daemon, so that a stopped run need not wait for a reply that it does not want.
                thread = threading.Thread(target=self._work_in_thread, args=(batch,), daemon=True)
                thread.start()
            except (RuntimeError, MemoryError):
                self._free_places.release()
                break
            threads.append(thread)
        return threads

    def _work_in_thread(self, batch: _Batch) -> None:
        try:
            batch.work()
        except BaseException as error:
            batch.errors.append(error)
        finally:
            close_connections()
            self._free_places.release()
