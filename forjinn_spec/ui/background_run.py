"""A run that the page started, on a thread of its own."""

import threading
from collections.abc import Sequence

from forjinn_spec.reports.console import Listener
from forjinn_spec.results import CaseResult, RunInfo
from forjinn_spec.runs.running import Prepared, execute


class BackgroundRun(Listener):
    """Starts a run, and keeps its progress for the page to show."""

    def __init__(self, prepared: Prepared) -> None:
        self.total = len(prepared.selection.cases)
        self.finished_cases: list[tuple[str, str]] = []  # The status and the name of each.
        self.run_id = ""
        self.error = ""
        self._thread = threading.Thread(target=self._execute, args=(prepared,), daemon=True)
        self._thread.start()

    @property
    def in_progress(self) -> bool:
        return self._thread.is_alive()

    def _execute(self, prepared: Prepared) -> None:
        try:
            execute(prepared, self)
        except Exception as error:  # Nothing above this thread would catch it, so the page shows it.
            self.error = str(error)

    def warned(self, problem: object) -> None:
        self.error = str(problem)

    def began(self, info: RunInfo, cases: int, kept: int) -> None:
        self.run_id = info.id

    def finished(self, results: Sequence[CaseResult]) -> None:
        self.finished_cases += [(result.status.value, result.case.name) for result in results]
