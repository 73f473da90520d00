"""What the model providers' APIs have in common."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from forjinn_spec import codec, coerce, limits
from forjinn_spec.http import retries
from forjinn_spec.http.bodies import error_text
from forjinn_spec.http.transport import Network, Server
from forjinn_spec.model import Cause, NoVerdict
from forjinn_spec.text import brief, count

# How a wrong key is worded by Gemini and xAI, which answer it with HTTP 400.
_WRONG_KEY_OPENINGS = ("api key not valid", "api key expired", "please pass a valid api key", "incorrect api key")
_NO_CREDIT_OPENING = "your credit balance is too low"  # Anthropic's, also with HTTP 400.


class Rejected(NoVerdict):
    """The server does not accept something in the request."""

    def __init__(self, message: str, remedy: str, provider_text: str) -> None:
        super().__init__(message, remedy)
        self.provider_text = provider_text

    def provider_mentions(self, words: Iterable[str]) -> bool:
        """Whether the provider's own error text holds one of these lower-case words, as a whole word.

        Servers share no code for "this parameter is not supported", so their text is all there is to go by.
        """
        text = self.provider_text.lower()
        return any(re.search(rf"(?<![a-z]){re.escape(word)}s?(?![a-z])", text) for word in words)


@dataclass(frozen=True)
class _Failure:
    """A provider's answer that is not a success."""

    status: int
    headers: Mapping[str, str]
    text: str  # What its body says, in short.
    codes: tuple[str, ...]  # The names that its body gives the error.

    @property
    def is_wrong_key(self) -> bool:
        if self.status == 400:
            return "API_KEY_INVALID" in self.codes or self.text.lower().startswith(_WRONG_KEY_OPENINGS)
        return self.status == 401

    @property
    def is_out_of_credit(self) -> bool:
        if self.status == 400 and self.text.lower().startswith(_NO_CREDIT_OPENING):
            return True
        if self.status in (400, 403, 429):
            return "insufficient_quota" in self.codes
        return self.status == 402


def address_from(variable: str) -> str:
    """The address in an environment variable, or "" when it is not set."""
    return os.environ.get(variable, "").rstrip("/")


class Provider:
    """A model provider's server, which takes JSON and answers with JSON.

    Asking a model changes nothing, so a request is sent again after more errors than a prompt to an agent is.
    """

    def __init__(self, address: str, key_variable: str, network: Network, timeout: float) -> None:
        self._server = Server(address, network, busy=())
        self._network = network
        self._key_variable = key_variable
        self._timeout = timeout
        self._host_error: NoVerdict | None = None
        self._key_has_worked = False

    def post(self, path: str, headers: dict[str, str], body: dict[str, Any]) -> dict[str, Any]:
        """The JSON of a successful answer. Raises NoVerdict for anything else."""
        try:
            return self._send(path, headers | {"Content-Type": "application/json"}, json.dumps(body).encode())
        except NoVerdict as error:
            if error.cause is not Cause.HOST:
                raise
            # All cases get the words of the first such error, so that the report shows it once.
            if self._host_error is None:
                self._host_error = error
            raise _copy_of(self._host_error) from None

    def _send(self, path: str, headers: dict[str, str], body: bytes) -> dict[str, Any]:
        attempt = 0
        while True:
            # An unreachable server, a wrong key or an empty account is found out once, not once for each case.
            if self._host_error is not None:
                raise _copy_of(self._host_error)
            response = self._server.send(path, headers, self._timeout, body)
            try:
                content = response.body()
            except NoVerdict:
                if response.status == 200:
                    raise
                content = b""  # The status alone says what to do.
            data = _json_object(content)
            if response.status == 200 and data and not data.get("error"):
                self._key_has_worked = True
                return data
            failure = _failure_of(response.status, response.headers, content)
            self._raise_if_lasting(failure)
            if not retries.provider_may_recover(failure.status, failure.headers):
                raise self._error_of_one_request(failure)
            # A stopped run ends the wait, and the server then refuses to send.
            self._network.calls.stopped.wait(self._seconds_to_wait(failure, attempt))
            attempt += 1

    def _message(self, failure: _Failure) -> str:
        return f"{self._server.address} answered HTTP {failure.status}: {failure.text}"

    def _raise_if_lasting(self, failure: _Failure) -> None:
        """Raises when every later request would fail in the same way."""
        message = self._message(failure)
        if failure.is_out_of_credit:
            remedy = f"add credit to the account of the key in {self._key_variable}, or raise its spending limit"
            raise NoVerdict(message, remedy, Cause.HOST)
        # Once the key has worked, a 403 is about one prompt.
        if failure.is_wrong_key or (failure.status == 403 and not self._key_has_worked):
            raise NoVerdict(message, f"put a valid key in {self._key_variable}", Cause.HOST)
        # With a 400 or the like, the same header is about one prompt.
        if retries.is_temporary(failure.status) and failure.headers.get(retries.SHOULD_RETRY) == "false":
            remedy = "the provider says not to try again; check its status and your account's limits"
            raise NoVerdict(message, remedy, Cause.HOST)

    def _error_of_one_request(self, failure: _Failure) -> NoVerdict:
        message = self._message(failure)
        if failure.status in (200, 404, 405):
            return NoVerdict(message, "check `base_url` (it often ends in /v1) and `model` in forjinn.yaml")
        return Rejected(message, "check `model` in forjinn.yaml, and the provider's status", failure.text)

    def _seconds_to_wait(self, failure: _Failure, attempt: int) -> float:
        """The wait before the next attempt. Raises when there will be none."""
        message = self._message(failure)
        wait = retries.wait_after_busy(failure.headers, attempt)
        if wait > limits.RETRY_WAIT_SECONDS:
            raise NoVerdict(f"{message} (it asks to wait {count(round(wait), 'second')})", "run again later")
        if attempt < self._network.retries:
            return max(wait, 0)
        message += f" (after {count(attempt + 1, 'attempt')})"
        if failure.status == 429:
            raise NoVerdict(message, "lower --jobs, or raise --retries")
        remedy = "check the provider's status, or raise --retries"
        if failure.status in (500, 501):  # Some servers reject a parameter with these.
            raise Rejected(message, remedy, failure.text)
        raise NoVerdict(message, remedy)


def _copy_of(error: NoVerdict) -> NoVerdict:
    return NoVerdict(error.message, error.remedy, error.cause)


def _failure_of(status: int, headers: Mapping[str, str], content: bytes) -> _Failure:
    error = coerce.mapping(_json_object(content).get("error"))
    listed = coerce.mappings(coerce.parsed(content.decode("utf-8", "replace")))
    if not error and listed:  # Gemini puts its error in a list.
        error = coerce.mapping(listed[0].get("error"))
    codes = [error.get("code"), error.get("type")]
    codes += [detail.get("reason") for detail in coerce.mappings(error.get("details"))]
    text = coerce.text(error.get("message")) or error_text(content)
    return _Failure(
        status=status, headers=headers, text=brief(text, 400), codes=tuple(coerce.text(code) for code in codes)
    )


def _json_object(content: bytes) -> dict[str, Any]:
    try:
        return coerce.mapping(codec.loads(content))
    except ValueError:
        return {}
