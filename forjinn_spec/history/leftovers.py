"""The records of what runs have put on servers, so that nothing is lost when a run is killed.

Each run has a file of its own for each host, with a line of JSON for each thing, and holds that file's lock.
"""

import hashlib
import json
import math
import os
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from forjinn_spec import coerce
from forjinn_spec.agents.leftovers import Leftover, LeftoverKind
from forjinn_spec.diagnostics import Refused
from forjinn_spec.files import shown
from forjinn_spec.history.database import FOLDER, create_private, private_folder
from forjinn_spec.history.locks import RunLock, refuse_if_going
from forjinn_spec.model import NoVerdict

_PREFIX = "leftovers-"


class RecordFile:
    """One run's leftovers on one host. There is no file until the first is added."""

    def __init__(self, root: Path, host: str, path: Path | None = None) -> None:
        self.host = host
        self.path = path or root / FOLDER / f"{_PREFIX}{_digest(host)}-{uuid.uuid4().hex}.jsonl"
        self._root = root
        self._lock: RunLock | None = None

    def add(self, leftover: Leftover) -> None:
        try:
            if self._lock is None:
                private_folder(self._root)
                self._lock = RunLock(self._root, self.path.stem)
            create_private(self.path)
            with self.path.open("a", encoding="utf-8") as file:
                file.write(self._line(leftover))
        except OSError as error:
            message = f"nothing is put on the server without a record, and {shown(self.path.parent)} cannot be written"
            raise NoVerdict(f"{message} ({error.strerror})", "make the project's folder writable") from None

    def close(self, remaining: Sequence[Leftover]) -> None:
        if self._lock is None:
            return
        with suppress(OSError):  # The longer list does no harm: what is gone already is passed over.
            if remaining:
                shorter = self.path.with_suffix(".new")
                create_private(shorter)
                shorter.write_text("".join(self._line(leftover) for leftover in remaining), encoding="utf-8")
                last_entry = self.path.stat().st_mtime
                os.utime(shorter, (last_entry, last_entry))
                os.replace(shorter, self.path)
            else:
                self.path.unlink()
        self.release()

    def seconds_since_last_entry(self) -> float:
        try:
            return time.time() - self.path.stat().st_mtime
        except OSError:  # Its run has just ended.
            return math.inf

    def take_over(self) -> bool:
        """Takes the lock. False while the run is going, or when that cannot be told."""
        try:
            refuse_if_going(self._root, self.path.stem)
            lock = RunLock(self._root, self.path.stem)
        except Refused:
            return False
        if lock.is_held:
            self._lock = lock
        return lock.is_held

    def release(self) -> None:
        if self._lock:
            self._lock.release()
            self._lock = None

    def read(self) -> tuple[list[Leftover], int]:
        """The leftovers, and the number of lines that are damaged or about another host."""
        by_name = {}
        damaged = 0
        for entry in _entries(self.path):
            leftover = _leftover(entry)
            if leftover and entry.get("host") == self.host:
                by_name[leftover.name] = leftover
            else:
                damaged += 1
        return list(by_name.values()), damaged

    def _line(self, leftover: Leftover) -> str:
        entry = {
            "host": self.host,
            "kind": leftover.kind.value,
            "name": leftover.name,
            "key_variable": leftover.key_variable,
            "id": leftover.id,
        }
        return json.dumps(entry) + "\n"


def abandoned_records(root: Path, host: str) -> Iterator[RecordFile]:
    """The records of runs on this host that have ended. Each is locked while the caller has it."""
    for path in sorted((root / FOLDER).glob(f"{_PREFIX}{_digest(host)}-*.jsonl")):
        record = RecordFile(root, host, path)
        if record.take_over():
            try:
                yield record
            finally:
                record.release()


def hosts_on_record(root: Path) -> set[str]:
    paths = (root / FOLDER).glob(f"{_PREFIX}*.jsonl")
    return {coerce.text(entry.get("host")) for path in paths for entry in _entries(path)} - {""}


def _entries(path: Path) -> list[dict[str, object]]:
    try:
        lines = path.read_text("utf-8", "replace").splitlines()
    except OSError:  # Its run has just ended.
        return []
    return [coerce.mapping(coerce.parsed(line)) for line in lines if line.strip()]


def _leftover(entry: dict[str, object]) -> Leftover | None:
    try:
        kind = LeftoverKind(entry.get("kind"))
    except ValueError:
        return None
    return Leftover(
        kind=kind,
        name=coerce.text(entry.get("name")),
        key_variable=coerce.text(entry.get("key_variable")),
        id=coerce.text(entry.get("id")),
    )


def _digest(host: str) -> str:
    return hashlib.sha256(host.encode()).hexdigest()[:12]
