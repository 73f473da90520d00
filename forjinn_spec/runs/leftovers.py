"""Deleting from the servers what this run, or a dead one, has put there."""

import threading
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from forjinn_spec.agents.base import AgentHost
from forjinn_spec.agents.leftovers import Fate, Removal
from forjinn_spec.diagnostics import Problem
from forjinn_spec.history.leftovers import abandoned_records
from forjinn_spec.reports.terminal import say
from forjinn_spec.runs.signals import putting_off_a_signal
from forjinn_spec.text import count

_STILL_DELETING = "Deleting what the run put on the server. Press Ctrl-C again to leave that to `forjinn-spec clean`."
_LONGEST_CHAT_SECONDS = 600
_open_hosts: dict[AgentHost, threading.RLock] = {}  # Each with the lock that is held while it closes.


def warn(problem: Problem) -> None:
    """On the standard error, since the run's own output may have ended."""
    say(problem, "yellow", error=True)


def note_open(host: AgentHost) -> None:
    _open_hosts[host] = threading.RLock()


def close_host(host: AgentHost) -> None:
    closing = _open_hosts.get(host)
    if closing is None:
        return
    try:
        with putting_off_a_signal(lambda: say(_STILL_DELETING, error=True)), closing:
            host.close()
    finally:
        _open_hosts.pop(host, None)


def close_all_hosts() -> None:
    """For the end of a process in which other threads are still chatting or running cases."""
    for host in list(_open_hosts):
        close_host(host)


class KnownHost(NamedTuple):
    """A server that the project's settings name."""

    address: str
    host: AgentHost
    key_variables: Collection[str]  # Those that the settings give it. A record cannot send it any other.


class Sweep:
    """What came of deleting what dead runs left on one host."""

    def __init__(self) -> None:
        self.removals: list[Removal] = []
        self.damaged_lines = 0
        self.chats_that_may_run = 0  # They stay on record, since a flow stores its messages when it ends.

    def with_fate(self, fate: Fate) -> list[Removal]:
        return [removal for removal in self.removals if removal.fate is fate]


def sweep(root: Path, known: KnownHost, dry: bool = False) -> Sweep:
    done = Sweep()
    for record in abandoned_records(root, known.address):
        leftovers, damaged_lines = record.read()
        removals = known.host.remove([each for each in leftovers if each.key_variable in known.key_variables], dry)
        for leftover in leftovers:
            if leftover.key_variable not in known.key_variables:
                reason = f"it was made with {leftover.key_variable}, which the settings do not name for this host"
                removals.append(Removal(leftover, Fate.FAILED, reason))
        remaining = [removal.leftover for removal in removals if removal.fate is Fate.FAILED]
        if record.seconds_since_last_entry() < _LONGEST_CHAT_SECONDS:
            may_run = [removal.leftover for removal in removals if removal.may_still_run]
            done.chats_that_may_run += len(may_run)
            remaining += may_run
        if not dry:
            record.close(remaining)
        done.removals += removals
        done.damaged_lines += damaged_lines
    return done


def sweep_before_a_run(root: Path, known: KnownHost) -> None:
    failed = sweep(root, known).with_fate(Fate.FAILED)
    if failed:
        message = f"{count(len(failed), 'thing')} that an earlier run left on {known.address} could not be deleted"
        warn(Problem(message, "run `forjinn-spec clean` to see why", warning=True))
