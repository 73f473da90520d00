"""Storing each result as it finishes."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timezone
from pathlib import Path
from typing import Any, NamedTuple

from forjinn_spec import codec
from forjinn_spec.analysis.summary import Summary
from forjinn_spec.analysis.transitions import Standing, standing_of
from forjinn_spec.diagnostics import Problem, Refused
from forjinn_spec.flow import Flow
from forjinn_spec.history.database import FOLDER, connect, transaction
from forjinn_spec.history.durations import duration_of
from forjinn_spec.history.flow_versions import keep_versions
from forjinn_spec.history.locks import RunLock
from forjinn_spec.history.standings import letters_of
from forjinn_spec.results import CaseInfo, CaseResult, RunInfo

FINISHED = "finished"  # The key, in a stored request, of the time at which the run ended.
UNREAD = "unread"  # The key there of the files that may hold cases, and were not read.


class EncodedResult(NamedTuple):
    """A result as the history stores it."""

    position: int  # Of its case in the plan.
    json: str
    standing: Standing
    seconds: float | None

    @classmethod
    def of(cls, result: CaseResult) -> "EncodedResult":
        return cls(result.case.position, codec.dumps(result), standing_of(result), duration_of(result))


class Journal:
    """Writes one run to the history. When that fails it warns once and writes no more, and the run goes on."""

    def __init__(self, root: Path, warn: Callable[[Problem], None]) -> None:
        self._root = root
        self._warn = warn
        self._lock: RunLock | None = None
        self._request: dict[str, Any] = {}
        self._run_number = 0
        self._cases: Sequence[CaseInfo] = ()
        self._standings: dict[int, Standing] = {}  # By the case's position.
        self._seconds: dict[int, float | None] = {}  # Likewise.
        self._connection: sqlite3.Connection | None = None
        with self._giving_up_on_error():
            self._connection = connect(root)

    def begin(
        self, info: RunInfo, request: dict[str, Any], cases: Sequence[CaseInfo], kept: Iterable[EncodedResult] = ()
    ) -> None:
        """List the cases to come. A resumed run replaces its earlier self in one step, with the results it `kept`."""
        connection = self._connection
        if connection is None:
            return
        self._lock = RunLock(self._root, info.id)
        self._request = request
        self._cases = cases
        with self._giving_up_on_error(), transaction(connection):
            connection.execute("delete from runs where id = ?", (info.id,))
            inserted = connection.execute(
                "insert into runs (id, info, request) values (?, ?, ?)",
                (info.id, codec.dumps(info), codec.dumps(request)),
            )
            self._run_number = inserted.lastrowid or 0
            connection.execute("insert into plans values (?, ?)", (self._run_number, codec.dumps(list(cases))))
            self._insert(connection, kept)
            keep_versions(connection, self._run_number, info.graphs)

    def add_cases(self, cases: Sequence[CaseInfo]) -> None:
        """List more cases, after those that the run began with."""
        connection = self._connection
        if connection is None:
            return
        self._cases = [*self._cases, *cases]
        with self._giving_up_on_error():
            connection.execute(
                "insert or replace into plans values (?, ?)", (self._run_number, codec.dumps(self._cases))
            )

    def add_flows(self, info: RunInfo, flows: Sequence[Flow]) -> None:
        """Store flows as soon as they are read, so that a run which is killed has them too."""
        connection = self._connection
        if connection is None:
            return
        with self._giving_up_on_error(), transaction(connection):
            connection.execute("update runs set info = ? where number = ?", (codec.dumps(info), self._run_number))
            keep_versions(connection, self._run_number, flows)

    def add(self, results: Sequence[EncodedResult]) -> None:
        connection = self._connection
        if connection is None:
            return
        with self._giving_up_on_error():
            if len(results) > 1:
                with transaction(connection):
                    self._insert(connection, results)
            else:  # One statement is a transaction by itself.
                self._insert(connection, results)

    def finish(self, info: RunInfo, summary: Summary) -> None:
        self._store_end(info, summary)
        if self._lock:
            self._lock.release()

    def _store_end(self, info: RunInfo, summary: Summary) -> None:
        connection = self._connection
        if connection is None:
            return
        request = dict(self._request)
        request.setdefault(FINISHED, datetime.now(timezone.utc).isoformat(timespec="seconds"))
        with self._giving_up_on_error():
            with transaction(connection):
                connection.execute(
                    "update runs set info = ?, summary = ?, request = ? where number = ?",
                    (codec.dumps(info), codec.dumps(summary), codec.dumps(request), self._run_number),
                )
                self._store_standings(connection)
            connection.close()

    def _store_standings(self, connection: sqlite3.Connection) -> None:
        letters = letters_of(self._standings.get(case.position, Standing.NOT_RUN) for case in self._cases)
        case_ids = codec.dumps([case.id for case in self._cases])
        connection.execute("insert or replace into standings values (?, ?, ?)", (self._run_number, letters, case_ids))
        seconds = codec.dumps([self._seconds.get(case.position) for case in self._cases])
        connection.execute("insert or replace into durations values (?, ?)", (self._run_number, seconds))

    def _insert(self, connection: sqlite3.Connection, results: Iterable[EncodedResult]) -> None:
        for result in results:
            connection.execute("insert into results values (?, ?, ?)", (self._run_number, result.position, result.json))
            self._standings[result.position] = result.standing
            self._seconds[result.position] = result.seconds

    @contextmanager
    def _giving_up_on_error(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error, Refused) as error:
            self._connection = None
            reason = getattr(error, "strerror", None) or str(error).splitlines()[0]
            remedy = f"the run goes on, but cannot be resumed or compared; check {FOLDER}/ and the free space"
            self._warn(Problem(f"the history cannot be written: {reason}", remedy, warning=True))
