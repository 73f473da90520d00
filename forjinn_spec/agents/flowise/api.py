"""Requests to a Flowise server: its keys, and what is known to be out of reach."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from forjinn_spec import coerce
from forjinn_spec.agents.flowise import errors
from forjinn_spec.http.bodies import is_page
from forjinn_spec.http.keys import secret
from forjinn_spec.http.transport import Network, Server
from forjinn_spec.model import Cause, NoVerdict
from forjinn_spec.once import Once
from forjinn_spec.spec.plan import AgentRef

_FAILURES_IN_A_ROW = 3  # A host that has answered before is given up only after so many.


class Api:
    """One server's API, for any number of threads. Keys are looked up in `keys`, by default the environment."""

    def __init__(self, host: str, network: Network | None = None, keys: Mapping[str, str] | None = None) -> None:
        self.host = host
        self.admitted: set[AgentRef] = set()  # The flows that have answered with our key.
        self._keys = os.environ if keys is None else keys
        self._server = Server(host, network or Network())
        self._lookup_seconds = self._server.network.lookup_seconds
        self._host_error: NoVerdict | None = None
        self._flow_errors: dict[AgentRef, NoVerdict] = {}
        self._failures_left = 1
        self._can_stream: Once[AgentRef, bool | None] = Once()

    def headers(self, chatflow: AgentRef, cookies: Mapping[str, str]) -> dict[str, str]:
        headers = {}
        key = secret(chatflow.key_variable, self._keys)
        if key:
            headers["Authorization"] = f"Bearer {key}"
        token = secret("FORJINN_TOKEN", self._keys)
        if token:
            headers["x-request-from"] = "internal"
            cookies = {**cookies, "token": token}
        if cookies:
            headers["Cookie"] = "; ".join(f"{name}={value}" for name, value in cookies.items())
        return headers

    @contextmanager
    def reaching(self, chatflow: AgentRef) -> Iterator[Server]:
        """The server, for a request about this flow. Once either is known to be out of reach, it raises at once."""
        known = self._host_error or self._flow_errors.get(chatflow)
        if known:
            raise _copy_of(known)
        try:
            yield self._server
        except NoVerdict as error:
            if error.cause is Cause.CHATFLOW:
                first = self._flow_errors.setdefault(chatflow, errors.about_chatflow(error, chatflow))
                raise _copy_of(first) from None
            if error.cause is Cause.HOST:
                self._count_failure(error)
            raise
        self._failures_left = _FAILURES_IN_A_ROW

    def _count_failure(self, error: NoVerdict) -> None:
        self._failures_left -= 1
        if self._failures_left <= 0 and self._host_error is None:
            self._host_error = error

    def ping(self) -> None:
        """Raises unless something that may be the API answers."""
        response = self._server.send("/api/v1/ping", {}, self._lookup_seconds, counted=False)
        body = response.body()
        if response.status >= 500 or is_page(body):
            raise errors.from_response(response.status, body, self.host)

    def can_stream(self, chatflow: AgentRef, timeout: float = Network.lookup_seconds) -> bool | None:
        """None when it cannot tell. Raises for an unknown flow, to which a streamed request is never answered."""
        return self._can_stream.get(
            chatflow, lambda: self._ask_can_stream(chatflow, min(timeout, self._lookup_seconds))
        )

    def _ask_can_stream(self, chatflow: AgentRef, timeout: float) -> bool | None:
        with self.reaching(chatflow) as server:
            path = f"/api/v1/chatflows-streaming/{chatflow.id}"
            headers = self.headers(chatflow, {})
            try:
                response = server.send(path, headers, timeout, counted=False)
                body = response.body()
            except NoVerdict as error:
                if error.cause in (Cause.HOST, Cause.NOT_RUN):
                    raise
                return None
            failure = errors.from_response(response.status, body, self.host)
            wrong_address = response.status == 200 and is_page(body)
            if wrong_address or isinstance(failure, errors.UnknownChatflow):
                raise failure
            data = coerce.mapping(coerce.parsed(body.decode("utf-8", "replace")))
            streams = data.get("isStreaming")
            return streams if isinstance(streams, bool) else None


def _copy_of(error: NoVerdict) -> NoVerdict:
    """One exception object may not be raised in several threads."""
    return NoVerdict(error.message, error.remedy, error.cause)
