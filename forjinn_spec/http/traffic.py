"""A run's requests to one server: the pauses that it asks for, and room for those that it turned away."""

import threading
import time
from collections.abc import Callable, Hashable
from typing import NamedTuple
from urllib.parse import urlsplit

from forjinn_spec import limits
from forjinn_spec.once import Once

_POLL_SECONDS = 0.1  # How soon a waiting request sees that the run was stopped.
_SHARE_OF_ROOM = 0.75  # A request that was turned away comes back when the server is no fuller than this.
_WHOLE_SERVER = None  # In place of a route.


class _Limited(NamedTuple):
    """When the first and the last of some rate limits came, with nothing let through between them."""

    first: float
    last: float


class Traffic:
    """For any number of threads. A route stands for whatever has a rate limit of its own, such as one flow."""

    def __init__(self, stopped: threading.Event, clock: Callable[[], float] = time.monotonic) -> None:
        self.served = 0  # How many calls the server has answered.
        self._stopped = stopped
        self._clock = clock
        self._changed = threading.Condition()
        self._paused_until: dict[Hashable, float] = {}
        self._open = 0  # The requests that are under way.
        self._turned_away: list[Hashable] = []  # The route of each request that waits to be sent again.
        self._room: int | None = None  # The fewest that were under way when one of those was turned away.
        self._room_is_news = False
        self._resent_503: set[int] = set()  # The threads that sent a request again after HTTP 503.
        self._limited: dict[Hashable, _Limited] = {}  # By route.

    def pause(self, route: Hashable, seconds: float) -> None:
        """No request is sent on this route for so long."""
        with self._changed:
            self._paused_until[route] = self._clock() + max(seconds, self._pause_left(route))

    def enter(self, route: Hashable, again: bool = False) -> None:
        """Waits until a request may be sent, or the run is stopped. Those that come `again` go first."""
        with self._changed:
            while not self._stopped.is_set() and not self._may_enter(route, again):
                self._changed.wait(min(self._pause_left(route) or _POLL_SECONDS, _POLL_SECONDS))
            if again:
                self.give_up(route)
            self._open += 1

    def leave(self, route: Hashable, status: int | None = None, is_call: bool = False) -> None:
        """A request has ended, with this status if it got one."""
        with self._changed:
            self._open -= 1
            if status not in (None, 429):
                self._limited.pop(route, None)
            if is_call and status == 200:
                self.served += 1
                self._limited.pop(_WHOLE_SERVER, None)
            self._changed.notify_all()

    def turn_away(self, route: Hashable) -> None:
        """Keeps a place for a request that has left, until it enters again or gives up."""
        with self._changed:
            if self._room is None or not self._turned_away:
                self._room = self._open
            self._room = min(self._room, self._open)
            self._turned_away.append(route)
            self._room_is_news = True

    def give_up(self, route: Hashable) -> None:
        with self._changed:
            self._turned_away.remove(route)
            self._changed.notify_all()

    def serves_others(self, served_before: int) -> bool:
        """Whether the server has answered a call since it had answered so many. It waits for those under way."""
        with self._changed:
            while self.served == served_before and self._open and not self._stopped.is_set():
                self._changed.wait(_POLL_SECONDS)
            return self.served > served_before

    def note_rate_limit(self, route: Hashable) -> float:
        """Returns for how many seconds nothing has been let through, on this route or on the whole server."""
        with self._changed:
            now = self._clock()
            for key in (route, _WHOLE_SERVER):
                earlier = self._limited.get(key)
                # After longer than any pause, nothing was being asked, so the limit may have lifted meanwhile.
                goes_on = earlier and now - earlier.last <= 2 * limits.RETRY_WAIT_SECONDS
                self._limited[key] = _Limited(earlier.first if earlier and goes_on else now, now)
            return now - min(self._limited[route].first, self._limited[_WHOLE_SERVER].first)

    def note_resent_503(self) -> None:
        with self._changed:
            self._resent_503.add(threading.get_ident())

    def take_resent_503(self) -> bool:
        """Whether this thread has sent a request again after HTTP 503, since it last asked."""
        with self._changed:
            resent = threading.get_ident() in self._resent_503
            self._resent_503.discard(threading.get_ident())
            return resent

    def take_room(self) -> int | None:
        """How many requests the server held when it turned one away. None once that is told and over."""
        with self._changed:
            is_news, self._room_is_news = self._room_is_news, False
            return self._room if is_news or self._turned_away else None

    def _may_enter(self, route: Hashable, again: bool) -> bool:
        if self._pause_left(route):
            return False
        if again:
            return self._open < max(int((self._room or 0) * _SHARE_OF_ROOM), 1)
        return all(self._pause_left(waiting) for waiting in self._turned_away)

    def _pause_left(self, route: Hashable) -> float:
        if route not in self._paused_until:
            return 0
        return max(self._paused_until[route] - self._clock(), 0)


def server_of(address: str) -> str:
    """The host and port, which all the addresses on one server share."""
    return urlsplit(address).netloc.rpartition("@")[2].lower()


class AllTraffic:
    """The traffic to each server of a run."""

    def __init__(self, stopped: threading.Event) -> None:
        self._stopped = stopped
        self._by_server: Once[str, Traffic] = Once()

    def to(self, address: str) -> Traffic:
        return self._by_server.get(server_of(address), lambda: Traffic(self._stopped))
