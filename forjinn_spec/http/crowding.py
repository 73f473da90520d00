"""Under `--jobs auto`: whether a request was turned away only because the run itself asked too much of the server."""

import re
from collections.abc import Hashable, Mapping

from forjinn_spec import limits
from forjinn_spec.http import retries
from forjinn_spec.http.provider_errors import failure_of
from forjinn_spec.http.traffic import Traffic
from forjinn_spec.model import NoVerdict, Obstacle
from forjinn_spec.text import brief

TURNED_AWAY = (429, 503)
_SHORTEST_PAUSE_SECONDS = 0.25
_LONGEST_GUESS_SECONDS = 8
# With these words, Envoy (and so Istio) says that its 503 came after it had passed the request on.
_PASSED_ON = re.compile(rb"reset reason: (?:connection termination|remote reset|local reset|protocol error)")


class Crowding:
    """The tries of one request. Each `excuses` method says whether it is sent again, and then keeps a place for it.

    Such a try uses up neither one of --retries nor a call, as it is the run's doing and costs nothing.
    """

    def __init__(self, traffic: Traffic, route: Hashable, retries_allowed: int) -> None:
        self._traffic = traffic
        self.route = route
        self.is_sent_again = False
        self._served_before = traffic.served  # At its last refusal.
        self._served_at_sending = traffic.served
        self._tries_left = limits.CROWDED_TRIES
        self._unavailable_left = retries_allowed

    def wait_for_turn(self) -> None:
        self._traffic.enter(self.route, self.is_sent_again)
        self._served_at_sending = self._traffic.served

    def excuses_failed_connect(self) -> bool:
        self._traffic.turn_away(self.route)
        return self._decide(self._serves_others())

    def excuses_status(self, status: int, headers: Mapping[str, str], body: bytes, seconds: float) -> bool:
        """`seconds` is how long the answer took. Raises NoVerdict for a rate limit that does not lift."""
        if headers.get(retries.SHOULD_RETRY) == "false" or failure_of(status, headers, body).is_out_of_credit:
            return False
        asked = retries.asked_wait(headers)
        if asked is not None and asked > limits.RETRY_WAIT_SECONDS:
            return False
        if status == 429:
            return self._excuses_rate_limit(asked, body)
        return not _PASSED_ON.search(body) and self._excuses_unavailable(asked, seconds)

    def _excuses_rate_limit(self, asked: float | None, body: bytes) -> bool:
        limited = self._traffic.note_rate_limit(self.route)
        if limited > limits.RATE_LIMITED_SECONDS:  # Or else each case that is left would wait in its turn.
            said = brief(body.decode("utf-8", "replace"), 300)
            message = f"the server is limiting the rate (HTTP 429: {said}), and has let nothing through for minutes"
            raise NoVerdict(message, "run again later, or have the limit raised", obstacle=Obstacle.BROKE_OFF)
        may_lift = self._traffic.served > 0 and limited <= limits.RETRY_WAIT_SECONDS
        if asked is None:
            asked = min(limited, _LONGEST_GUESS_SECONDS) if may_lift else 0  # Each pause is as long as all before it.
        self._traffic.pause(self.route, max(asked, _SHORTEST_PAUSE_SECONDS))
        self._traffic.turn_away(self.route)
        return self._decide(self._serves_others() or may_lift)

    def _excuses_unavailable(self, asked: float | None, seconds: float) -> bool:
        """A gateway also answers 503 when the agent dies during a turn, and then tools may have run.

        So it has to come at once, while the server holds other requests of ours and goes on to answer one.
        """
        if seconds * 1000 > limits.TURNED_AWAY_MILLISECONDS or not self._unavailable_left:
            return False
        self._unavailable_left -= 1
        self._served_before = self._served_at_sending
        self._traffic.pause(self.route, asked or 0)
        self._traffic.turn_away(self.route)
        is_excused = self._decide(self._serves_others())
        if is_excused:
            self._traffic.note_resent_503()
        return is_excused

    def _serves_others(self) -> bool:
        serves = self._traffic.serves_others(self._served_before)
        self._served_before = self._traffic.served
        return serves

    def _decide(self, is_crowded: bool) -> bool:
        if is_crowded and self._tries_left:
            self._tries_left -= 1
            self.is_sent_again = True
            return True
        self._traffic.give_up(self.route)
        return False
