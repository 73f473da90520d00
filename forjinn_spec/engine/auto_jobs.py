"""`--jobs auto`: a queue of attempts for each server, each let out as fast as its own controller allows."""

import math
import threading
import time
from collections import deque
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

from forjinn_spec import limits
from forjinn_spec.engine import time_limits
from forjinn_spec.engine.context import RunContext
from forjinn_spec.engine.controller import Controller, Start, Timing
from forjinn_spec.engine.schedule import Task
from forjinn_spec.http.traffic import server_of
from forjinn_spec.http.transport import close_connections
from forjinn_spec.model import Cause, Status
from forjinn_spec.results import Attempt
from forjinn_spec.spec.plan import Case

_POLL_SECONDS = 0.2
_NOT_ABOUT_LOAD = (Cause.NOT_RUN, Cause.CHATFLOW)


@dataclass
class _Lane:
    """The attempts that go to one server. Those that go to none have no address, and their limit stays as it is."""

    address: str
    controller: Controller
    tightest_limit: float  # The fewest seconds that any of its cases is allowed.
    waiting: deque[Task] = field(default_factory=deque)
    # At each index: the most of its time limit that any of the last so many attempts is known to use.
    shares_of_last: list[float] = field(default_factory=list)


class AutoQueue:
    """For any number of workers. Each gives back what it took before it takes more."""

    def __init__(
        self, cases: Sequence[Case], tasks: Sequence[Task], context: RunContext, known: Mapping[str, float]
    ) -> None:
        """`known` holds the seconds that cases took before, by their ids."""
        self._cases = cases
        self._calls = context.calls
        self._known = known
        self._average = sum(known.values()) / len(known) if known else 0
        self._changed = threading.Condition()
        self._taken: dict[Task, tuple[_Lane, Start]] = {}
        addresses = [context.server_for(case) for case in cases]
        by_server: dict[str, list[Task]] = {}
        for task in tasks:
            by_server.setdefault(server_of(addresses[task.case_index]), []).append(task)
        self._lanes = [self._lane(addresses[own[0].case_index], own) for own in by_server.values()]

    def _lane(self, address: str, tasks: list[Task]) -> _Lane:
        if not address:
            return _Lane("", Controller(time.monotonic, limits.DEFAULT_JOBS), math.inf, deque(tasks))
        cases = [self._cases[task.case_index] for task in tasks]
        shares = [time_limits.share_expected(case, self._known.get(case.info.id)) for case in cases]
        # Each of the first cases is in time even if the server takes them one after another.
        first = min(max(int(0.9 / max(*shares, 0.01)), 1), limits.DEFAULT_JOBS)
        within_limits = [share if share < 1 else 0 for share in reversed(shares)]
        shares_of_last = list(accumulate(within_limits, max, initial=0.0))
        tightest = min(time_limits.tightest_limit(case) for case in cases)
        return _Lane(address, Controller(time.monotonic, first), tightest, deque(tasks), shares_of_last)

    def most_at_once(self) -> int:
        """How many workers could be of use."""
        most = [
            min(len(lane.waiting), limits.AUTO_JOBS if lane.address else limits.DEFAULT_JOBS) for lane in self._lanes
        ]
        return min(sum(most), limits.AUTO_JOBS)

    def settled(self) -> dict[str, int]:
        """How many cases at once each server was mostly given, by its host and port."""
        with self._changed:
            return {server_of(lane.address): lane.controller.settled() for lane in self._lanes if lane.address}

    def take(self) -> Task | None:
        """Waits until an attempt may begin. None when there is none left, or the run is stopped."""
        with self._changed:
            while not self._calls.stopped.is_set():
                lanes = [lane for lane in self._lanes if lane.waiting]
                if not lanes:
                    break
                waits = []
                for lane in sorted(lanes, key=lambda each: each.controller.running):
                    self._heed_refusals(lane)
                    wait = lane.controller.wait()
                    if wait == 0:
                        return self._take_from(lane)
                    if wait is not None:
                        waits.append(wait)
                if not waits:
                    close_connections()  # A server that limits its connections counts the idle ones too.
                self._changed.wait(min([*waits, _POLL_SECONDS]))
            self._changed.notify_all()
            return None

    def _take_from(self, lane: _Lane) -> Task:
        if lane.address:
            lane.controller.known_share = lane.shares_of_last[len(lane.waiting) + lane.controller.running]
        task = lane.waiting.popleft()
        self._taken[task] = (lane, lane.controller.begin())
        self._changed.notify()  # There may be room for one more.
        return task

    def _heed_refusals(self, lane: _Lane) -> None:
        room = self._calls.traffic.to(lane.address).take_room() if lane.address else None
        if room is not None:
            lane.controller.turned_away(room)

    def give_back(self, task: Task, attempt: Attempt | None) -> None:
        """`attempt` is None for a task that was not run."""
        with self._changed:
            lane, start = self._taken.pop(task)
            self._heed_refusals(lane)
            if not lane.address or attempt is None or not attempt.turns or attempt.cause in _NOT_ABOUT_LOAD:
                lane.controller.end(start, None)
            elif attempt.status is Status.ERROR:
                lane.controller.broke(start)
            else:
                lane.controller.end(start, self._timing(self._cases[task.case_index], attempt, lane))

    def _timing(self, case: Case, attempt: Attempt, lane: _Lane) -> Timing:
        share = time_limits.share_used(case, attempt)
        if case.info.id not in self._known:
            # A case with a tighter limit may be yet to come, and be as long as this one.
            quickest_turn = min(turn.seconds or 0 for turn in attempt.turns)
            if quickest_turn < lane.tightest_limit:
                share = max(share, quickest_turn / lane.tightest_limit)
        expected = self._known.get(case.info.id, self._average or len(attempt.turns))
        return Timing(attempt.seconds, expected, share)

    def keep_only(self, case_indexes: Collection[int]) -> None:
        """Drops the waiting attempts at all other cases."""
        with self._changed:
            for lane in self._lanes:
                lane.waiting = deque(task for task in lane.waiting if task.case_index in case_indexes)
            self._changed.notify_all()
