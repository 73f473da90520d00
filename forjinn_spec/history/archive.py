"""Reading and pruning the history."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from forjinn_spec import codec
from forjinn_spec.analysis.summary import Summary, summarise
from forjinn_spec.diagnostics import Span, refuse
from forjinn_spec.files import shown
from forjinn_spec.history.database import connect, path_in
from forjinn_spec.results import CaseInfo, CaseResult, Lazy, Run, RunInfo, not_run


class Entry(NamedTuple):
    info: RunInfo
    summary: Summary


class Archive:
    def __init__(self, root: Path) -> None:
        self._path, self._connection = path_in(root), None
        with self._reading():
            if self._path.exists():
                try:
                    self._connection = connect(root)
                except (OSError, sqlite3.OperationalError):  # A read-only folder.
                    address = f"{self._path.resolve().as_uri()}?immutable=1"
                    self._connection = sqlite3.connect(address, uri=True, check_same_thread=False)

    def __del__(self) -> None:
        if self._connection:
            self._connection.close()

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error, ValueError) as error:
            remedy = "move this file away to start a new history"
            raise refuse(f"the history cannot be read: {error}", remedy, Span(shown(self._path))) from None

    def _rows(self, query: str, *values: object) -> list[Any]:
        with self._reading():
            return self._connection.execute(query, values).fetchall() if self._connection else []

    def _decoded(self, kind: Any, written: str) -> Any:
        with self._reading():
            return codec.decode(kind, codec.loads(written))

    def infos(self) -> Iterator[RunInfo]:
        """Newest first."""
        return (self._decoded(RunInfo, info) for (info,) in self._rows("select info from runs order by number desc"))

    def entries(self) -> Iterator[Entry]:
        """Newest first."""
        for info in self.infos():
            ((stored,),) = self._rows("select summary from runs where id = ?", info.id)
            yield Entry(info, self._decoded(Summary, stored) if stored else summarise(self.run(info.id).results))

    def run(self, run_id: str) -> Run:
        """A case that a killed run never came to is there as not run."""
        query = "select number, info, request, cases from runs join plans on run = number where id = ?"
        gone = refuse(f"the run {run_id} was pruned or resumed while it was being read", "try again")
        if not (found := self._rows(query, run_id)):
            raise gone
        number, info, request, planned = found[0]
        cases = self._decoded(tuple[CaseInfo, ...], planned)
        places = dict(self._rows("select position, rowid from results where run = ?", number))

        def fetch(index: int) -> CaseResult:
            if (place := places.get(cases[index].position)) is None:
                return not_run(cases[index], "the run did not finish", "finish it with --resume")
            if not (rows := self._rows("select result from results where rowid = ? and run = ?", place, number)):
                raise gone
            return self._decoded(CaseResult, rows[0][0])  # type: ignore[no-any-return]

        return Run(self._decoded(RunInfo, info), Lazy(len(cases), fetch), self._decoded(dict[str, Any], request))

    def remove(self, run_ids: list[str]) -> None:
        for run_id in run_ids:
            self._rows("delete from runs where id = ?", run_id)
        self._rows("vacuum")
