"""A total deadline for requests. The library's own timeout is for each read, so a trickle would defeat it."""

import http.client
import io
import threading
import time
from functools import cache
from typing import Any

from requests.adapters import HTTPAdapter

from forjinn_spec.http import failures
from forjinn_spec.http.handles import OutOfHandles

_thread = threading.local()
_SLACK_SECONDS = 0.25  # Setting a timeout is a system call, and each of those hands the interpreter to another thread.
_BUFFER_BYTES = 65_536


def set_deadline(seconds: float) -> None:
    """Limits all that this thread sends and receives from now on."""
    _thread.deadline = time.monotonic() + seconds


def _apply_deadline(sock: Any) -> None:
    seconds_left = _thread.deadline - time.monotonic()
    if seconds_left <= 0:
        raise TimeoutError
    if abs((sock.gettimeout() or 0) - seconds_left) > _SLACK_SECONDS:
        sock.settimeout(seconds_left)


class _DeadlineReader(io.RawIOBase):
    """A socket's reader that allows each read only the time that is left."""

    def __init__(self, sock: Any, raw: Any) -> None:
        self._sock = sock
        self._raw = raw

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> Any:
        _apply_deadline(self._sock)
        return self._raw.readinto(buffer)

    def close(self) -> None:
        self._raw.close()
        super().close()


class _DeadlineResponse(http.client.HTTPResponse):
    def __init__(self, sock: Any, *arguments: Any, **options: Any) -> None:
        super().__init__(sock, *arguments, **options)
        self.fp = io.BufferedReader(_DeadlineReader(sock, self.fp.detach()), _BUFFER_BYTES)


@cache
def _with_deadline(connection_class: Any) -> type:
    """A subclass of urllib3's plain, TLS or proxy connection that keeps to the deadline."""

    class DeadlineConnection(connection_class):  # type: ignore[misc]
        response_class = _DeadlineResponse

        def connect(self) -> None:
            try:
                super().connect()
            except failures.NETWORK_ERRORS as error:
                # Only here is it sure that no byte of the request has left.
                if failures.lacked_a_handle(error):
                    raise OutOfHandles from None
                raise

        def send(self, data: Any) -> None:
            # Else a large body would have only the time that is allowed for connecting.
            if self.sock is not None and len(data) > _BUFFER_BYTES:
                _apply_deadline(self.sock)
            super().send(data)

    return DeadlineConnection


class DeadlineAdapter(HTTPAdapter):
    """An adapter for one thread and one server, whose pool is looked up once."""

    _pool: Any = None
    _last_url = ""
    _target = ""

    def get_connection_with_tls_context(self, *arguments: Any, **options: Any) -> Any:
        if self._pool is None:
            self._pool = super().get_connection_with_tls_context(*arguments, **options)
            self._pool.ConnectionCls = _with_deadline(self._pool.ConnectionCls)
        return self._pool

    def request_url(self, request: Any, proxies: Any) -> str:
        if request.url != self._last_url:  # Most requests go where the last one did.
            self._target = super().request_url(request, proxies)
            self._last_url = request.url
        return self._target

    def close(self) -> None:
        super().close()
        if self._pool is not None:
            self._pool.close()  # urllib3 would leave its connection to the garbage collector.

    def build_response(self, req: Any, resp: Any) -> Any:
        return resp  # The raw response: no cookie jar, no guessing at encodings.
