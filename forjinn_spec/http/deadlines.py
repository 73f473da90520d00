"""A total deadline for requests. The library's own timeout is for each read, so a trickle would defeat it."""

import http.client
import io
import threading
import time
from functools import cache
from typing import Any

from requests.adapters import HTTPAdapter

_thread = threading.local()
_SLACK = 0.25  # Setting a timeout is a system call, and each of those hands the interpreter to another thread.


def set_deadline(seconds: float) -> None:
    """For all that this thread sends and receives from now on."""
    _thread.deadline = time.monotonic() + seconds


def _arm(sock: Any) -> None:
    left = _thread.deadline - time.monotonic()
    if left <= 0:
        raise TimeoutError
    if abs((sock.gettimeout() or 0) - left) > _SLACK:
        sock.settimeout(left)


class _Reader(io.RawIOBase):
    def __init__(self, sock: Any, raw: Any) -> None:
        self._sock, self._raw = sock, raw

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> Any:
        _arm(self._sock)
        return self._raw.readinto(buffer)

    def close(self) -> None:
        self._raw.close()
        super().close()


class _Response(http.client.HTTPResponse):
    def __init__(self, sock: Any, *arguments: Any, **options: Any) -> None:
        super().__init__(sock, *arguments, **options)
        self.fp = io.BufferedReader(_Reader(sock, self.fp.detach()), 65_536)


@cache
def _timed(connection: Any) -> type:
    def send(self: Any, data: Any) -> None:
        if self.sock is not None and len(data) > 65_536:  # Else it would have only the time allowed for connecting.
            _arm(self.sock)
        connection.send(self, data)

    return type(connection.__name__, (connection,), {"response_class": _Response, "send": send})


class DeadlineAdapter(HTTPAdapter):
    """For one thread and one server. The pool is looked up once."""

    _pool: Any = None

    def get_connection_with_tls_context(self, *arguments: Any, **options: Any) -> Any:
        if self._pool is None:
            self._pool = super().get_connection_with_tls_context(*arguments, **options)
            self._pool.ConnectionCls = _timed(self._pool.ConnectionCls)
        return self._pool

    def build_response(self, req: Any, resp: Any) -> Any:
        return resp  # The raw response: no cookie jar, no guessing at encodings.
