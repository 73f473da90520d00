"""The history's file: its place, its privacy, its schema and its migrations."""

import os
import sqlite3
import time
from pathlib import Path

from forjinn_spec.diagnostics import Span, refuse
from forjinn_spec.files import shown

FOLDER = ".forjinn"
# Each entry takes the schema one version on. Add to the end, and never change one that has been released.
MIGRATIONS = (
    (
        """create table runs (
            number integer primary key autoincrement, id text not null unique,
            info text not null, request text not null, summary text)""",
        "create table plans (run integer primary key references runs on delete cascade, cases text not null)",
        # Results are only ever appended, which is the cheapest write that SQLite has.
        """create table results (
            run integer not null references runs on delete cascade, position integer not null, result text not null)""",
        "create index results_by_run on results (run)",
    ),
)
_BUSY_SECONDS = 10


def path_in(root: Path) -> Path:
    return root / FOLDER / "history.sqlite"


def private_folder(root: Path) -> Path:
    folder = root / FOLDER
    folder.mkdir(mode=0o700, exist_ok=True)
    if folder.stat().st_mode & 0o077:
        folder.chmod(0o700)
    if not (folder / ".gitignore").exists():
        create_private(folder / ".gitignore")
        (folder / ".gitignore").write_text("*\n")
    return folder


def create_private(path: Path) -> None:
    # Closing a descriptor of an open database would drop this process's locks on it.
    if not path.exists():
        os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))


def connect(root: Path) -> sqlite3.Connection:
    private_folder(root)
    create_private(path := path_in(root))
    connection = sqlite3.connect(path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False)
    deadline = time.monotonic() + _BUSY_SECONDS
    while True:
        try:
            # A write-ahead log survives a killed process without a flush to disk for every result.
            connection.execute("pragma journal_mode = wal")
            break
        except sqlite3.OperationalError as error:  # This one statement does not wait for another process by itself.
            if "locked" not in str(error) or time.monotonic() > deadline:
                raise
            time.sleep(0.02)
    connection.execute("pragma synchronous = normal")
    connection.execute("pragma foreign_keys = on")
    if _version(connection) != len(MIGRATIONS):
        _migrate(connection, path)
    return connection


def _version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("pragma user_version").fetchone()[0])


def _migrate(connection: sqlite3.Connection, path: Path) -> None:
    with connection:
        connection.execute("begin immediate")
        if (version := _version(connection)) > len(MIGRATIONS):
            raise refuse("this history was written by a newer forjinn-spec", "upgrade to open it", Span(shown(path)))
        for statement in (statement for migration in MIGRATIONS[version:] for statement in migration):
            connection.execute(statement)
        connection.execute(f"pragma user_version = {len(MIGRATIONS)}")
