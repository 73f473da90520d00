"""Waiting for a project's files to change."""

import os
import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

_POLL_SECONDS = 0.3


def snapshot(places: Iterable[Path], ignored: Collection[Path]) -> dict[str, tuple[int, int]]:
    """`ignored` holds what the run itself writes."""
    skipped, found = {os.path.abspath(path) for path in ignored}, {}
    for place in map(os.path.abspath, places):
        for parent, folders, names in os.walk(place) if os.path.isdir(place) else [("", [], [place])]:
            hidden = (".", "__pycache__", "node_modules", "~$")
            folders[:] = [n for n in folders if not n.startswith(hidden) and os.path.join(parent, n) not in skipped]
            for path in (os.path.join(parent, name) for name in names if not name.startswith(hidden)):
                with suppress(OSError):
                    if path not in skipped:
                        found[path] = (status := os.stat(path)).st_mtime_ns, status.st_size
    return found


def wait_for_change(before: dict[str, tuple[int, int]], places: Collection[Path], ignored: Collection[Path]) -> None:
    """Returns when the files differ and have come to rest, as editors save in several steps."""
    last = before
    while (now := snapshot(places, ignored)) == before or now != last:
        last = now
        time.sleep(_POLL_SECONDS)
