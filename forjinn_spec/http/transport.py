"""HTTP to one server: a total deadline, a cap on size, no redirects, and only the retries that are safe."""

import math
import os
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timezone
from email.utils import parsedate_to_datetime
from typing import Any

import requests
import urllib3

from forjinn_spec import limits
from forjinn_spec.http.deadlines import DeadlineAdapter, set_deadline
from forjinn_spec.model import Cause, NoVerdict
from forjinn_spec.text import brief, count
from forjinn_spec.version import __version__

_IDLE_SECONDS = 3  # Node closes idle connections after five, and a turn sent on a closing one could not be resent.
_HEADERS = {"User-Agent": f"forjinn-spec/{__version__}", "Accept": "*/*", "Accept-Encoding": "identity"}
_FAULTS = (requests.RequestException, urllib3.exceptions.HTTPError, OSError)


class Calls:
    """Counts the calls of a run, and ends them when the budget is spent or the run is stopped."""

    def __init__(self, most: int | None = None) -> None:
        self.most, self.made, self.stopped = most, 0, threading.Event()
        self._lock = threading.Lock()

    def spend(self) -> None:
        with self._lock:
            if self.stopped.is_set():
                raise NoVerdict("not run: the run was stopped", cause=Cause.NOT_RUN)
            if self.most is not None and self.made >= self.most:
                remedy = "raise the budget, or finish the run with --resume"
                raise NoVerdict(f"not run: the budget of --max-calls {self.most} is spent", remedy, Cause.NOT_RUN)
            self.made += 1


@dataclass(frozen=True)
class Network:
    """What all the servers of a run share. `verify` is true, false, or the path of the certificates to trust.
    `direct` ignores any proxy."""

    verify: bool | str = True
    retries: int = 2
    calls: Calls = field(default_factory=Calls)
    direct: bool = False


class Response:
    """An answer whose body is still to be read. `began` is when its attempt was sent."""

    def __init__(self, raw: Any, began: float, timeout: float) -> None:
        self._raw, self.began, self._timeout = raw, began, timeout
        self.status: int = raw.status
        self.headers: Any = raw.headers
        self.kind: str = raw.headers.get("Content-Type", "").partition(";")[0].strip().lower()

    def chunks(self, limit: int) -> Iterator[bytes]:
        size = 0
        try:
            while chunk := self._raw.read1(65_536, decode_content=True):
                if (size := size + len(chunk)) > limit:
                    raise NoVerdict(f"the reply is larger than {limit // limits.MB} MB", "make the flow return less")
                yield chunk
            if self._raw.length_remaining:
                raise urllib3.exceptions.ProtocolError("the body is incomplete")
            self._raw.release_conn()
        except _FAULTS as error:
            raise _broken_off(error, self._timeout) from None
        finally:
            self.close()

    def body(self) -> bytes:
        return b"".join(self.chunks(limits.REPLY_BYTES))

    def close(self) -> None:
        if self._raw.connection is not None:
            self._raw.close()
            self._raw.release_conn()


class Server:
    """`busy` holds the statuses that mean "not done, ask again"."""

    def __init__(self, address: str, network: Network, busy: tuple[int, ...] = (429,)) -> None:
        self.address, self.network, self._busy = address, network, busy
        self._proxies = {} if network.direct else requests.utils.get_environ_proxies(address)
        bundle = os.environ.get("REQUESTS_CA_BUNDLE") or os.environ.get("CURL_CA_BUNDLE")
        bundle = bundle or os.environ.get("SSL_CERT_FILE")
        self._verify = (bundle or True) if network.verify is True else network.verify
        self._base = self._prepared(address)
        self._thread = threading.local()
        if not network.verify:
            urllib3.disable_warnings(urllib3.exceptions.InsecureRequestWarning)

    @staticmethod
    def _prepared(address: str) -> str:
        request = requests.PreparedRequest()
        request.prepare_url(address, None)
        return str(request.url).rstrip("/")

    def send(
        self, path: str, headers: Mapping[str, str], timeout: float, body: bytes | None = None, counted: bool = True
    ) -> Response:
        """POST the body, or GET without one. It is sent again only when the server surely did not act on it."""
        request = requests.PreparedRequest()
        request.method, request.url, request.body = "GET" if body is None else "POST", self._base + path, body
        length = {} if body is None else {"Content-Length": str(len(body))}
        request.headers = {**_HEADERS, **headers, **length}  # type: ignore[assignment]
        attempt = 0
        while True:
            if counted:
                self.network.calls.spend()
            last, wait = attempt == self.network.retries, min(0.25 * 3**attempt, 5)
            try:
                response = self._once(request, timeout)
            except _FAULTS as error:
                if last or not _refused(error):
                    raise self._explain(error, timeout) from None
            else:
                if response.status not in self._busy:
                    return self._unless_redirected(response)
                wait = _wait_asked(response, last, attempt)
            if self.network.calls.stopped.wait(wait):
                raise NoVerdict("not run: the run was stopped", cause=Cause.NOT_RUN)
            attempt += 1

    def _once(self, request: requests.PreparedRequest, timeout: float) -> Response:
        own, began = self._thread, time.monotonic()
        if began - getattr(own, "used", -math.inf) > _IDLE_SECONDS:
            if hasattr(own, "adapter"):
                own.adapter.close()
            own.adapter = DeadlineAdapter(1, 1)
        set_deadline(timeout)
        times = (min(timeout, limits.CONNECT_SECONDS), timeout)
        raw = own.adapter.send(request, stream=True, timeout=times, verify=self._verify, proxies=self._proxies)
        own.used = time.monotonic()
        return Response(raw, began, timeout)

    def _unless_redirected(self, response: Response) -> Response:
        if 300 <= response.status < 400:
            response.close()
            place = brief(response.headers.get("Location", "another address"), 200)
            remedy = "redirects are not followed, so that no key goes astray; if that is the right server, name it"
            raise NoVerdict(f"{self.address} redirects to {place}", remedy, Cause.HOST)
        return response

    def _explain(self, error: Exception, timeout: float) -> NoVerdict:
        said = str(error)
        if "CERTIFICATE_VERIFY_FAILED" in said:
            why = said.partition("certificate verify failed: ")[2].partition(" (_ssl")[0]
            message = f"the certificate of {self.address} is not trusted ({why})"
            remedy = "if your company issued it, name the company's certificate as `ca_bundle` in forjinn.yaml"
        elif isinstance(error, requests.exceptions.SSLError) or "TLS CA certificate" in said:
            message = f"a secure connection to {self.address} could not be made ({brief(said.split('Error(')[-1])})"
            remedy = "check `ca_bundle`; if the server does not use TLS, write http://"
        elif isinstance(error, requests.exceptions.ProxyError | requests.exceptions.InvalidSchema):
            message = f"the proxy did not connect to {self.address}"
            remedy = "check HTTP_PROXY and HTTPS_PROXY, or list the host in NO_PROXY"
        elif isinstance(error, requests.exceptions.ConnectTimeout) or _refused(error):
            why = "its name is unknown" if "NameResolution" in said else "nothing answers there"
            message = f"cannot reach {self.address}: {why}"
            remedy = "check the address, that the server is running, and any VPN"
        else:
            return _broken_off(error, timeout)
        return NoVerdict(message, remedy, Cause.HOST)


def _refused(error: Exception) -> bool:
    return isinstance(getattr(next(iter(error.args), None), "reason", None), urllib3.exceptions.NewConnectionError)


def _broken_off(error: BaseException, timeout: float) -> NoVerdict:
    late = (requests.Timeout, urllib3.exceptions.TimeoutError, TimeoutError)
    if isinstance(error, late) or "Timeout" in repr(error):
        remedy = "if the agent needs longer, raise `timeout`; otherwise see where it hangs on the Executions page"
        return NoVerdict(f"no complete reply came within {count(timeout, 'second')}", remedy, Cause.TIMEOUT)
    remedy = "it was not sent again, since tools may already have run; see the server's log"
    return NoVerdict("the connection broke before the reply was complete", remedy, Cause.CONNECTION)


def _wait_asked(response: Response, last: bool, attempt: int) -> float:
    """How long the server asks us to wait. Raises when we will not."""
    said = ""
    with suppress(NoVerdict):
        said = brief(response.body().decode("utf-8", "replace"), 300)
    wait, asked = float(min(2**attempt, 30)), response.headers.get("Retry-After", "")
    with suppress(ValueError, TypeError, OverflowError):
        wait = (parsedate_to_datetime(asked) - datetime.now(timezone.utc)).total_seconds()
    for text, unit in ((asked, 1), (response.headers.get("retry-after-ms", ""), 1000)):
        with suppress(ValueError):
            wait = float(text) / unit if math.isfinite(float(text)) else wait
    problem = (
        f"the server is {'limiting the rate' if response.status == 429 else 'busy'} (HTTP {response.status}: {said})"
    )
    if wait > limits.RETRY_WAIT_SECONDS:
        raise NoVerdict(f"{problem}, and asks to wait {count(round(wait), 'second')}", "run again later")
    if last:
        raise NoVerdict(f"{problem}, after {count(attempt + 1, 'attempt')}", "lower --jobs, or raise --retries")
    return max(wait, 0)
