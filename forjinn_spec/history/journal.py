"""Storing each result as it finishes. When that fails, the history is lost and the run goes on."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from forjinn_spec import codec
from forjinn_spec.analysis.summary import Summary
from forjinn_spec.diagnostics import Problem, Refused
from forjinn_spec.history.database import FOLDER, connect
from forjinn_spec.results import CaseInfo, RunInfo


class Journal:
    def __init__(self, root: Path, warn: Callable[[Problem], None]) -> None:
        self._warn, self._run = warn, 0
        self._connection: sqlite3.Connection | None = None
        with self._trying():
            self._connection = connect(root)

    @contextmanager
    def _trying(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error, Refused) as error:
            self._connection, why = None, getattr(error, "strerror", None) or str(error).splitlines()[0]
            remedy = f"the run goes on, but cannot be resumed or compared; check {FOLDER}/ and the free space"
            self._warn(Problem(f"the history cannot be written: {why}", remedy, warning=True))

    def _write(self, work: Callable[[sqlite3.Connection], object]) -> None:
        if connection := self._connection:
            with self._trying(), connection:
                connection.execute("begin immediate")
                work(connection)

    def begin(
        self, info: RunInfo, request: dict[str, Any], cases: Sequence[CaseInfo], kept: Iterable[tuple[int, str]] = ()
    ) -> None:
        """Lists the cases to come. A resumed run replaces its earlier self in one step, with the results it `kept`."""

        def work(connection: sqlite3.Connection) -> None:
            connection.execute("delete from runs where id = ?", (info.id,))
            row = info.id, codec.dumps(info), codec.dumps(request)
            self._run = connection.execute("insert into runs (id, info, request) values (?, ?, ?)", row).lastrowid or 0
            connection.execute("insert into plans values (?, ?)", (self._run, codec.dumps(list(cases))))
            self._store(connection, kept)

        self._write(work)

    def _store(self, connection: sqlite3.Connection, results: Iterable[tuple[int, str]]) -> None:
        rows = ((self._run, position, written) for position, written in results)
        connection.executemany("insert into results values (?, ?, ?)", rows)

    def add(self, results: Sequence[tuple[int, str]]) -> None:
        """Each result as JSON, with its case's position."""
        if len(results) > 1:
            self._write(lambda connection: self._store(connection, results))
        elif self._connection:
            with self._trying():  # One statement is a transaction by itself.
                self._store(self._connection, results)

    def finish(self, info: RunInfo, summary: Summary) -> None:
        row = codec.dumps(info), codec.dumps(summary), self._run
        self._write(
            lambda connection: connection.execute("update runs set info = ?, summary = ? where number = ?", row)
        )
        with self._trying():
            if self._connection:
                self._connection.close()
