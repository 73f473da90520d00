"""What the model providers' APIs have in common."""

import json
import os
from collections.abc import Iterable
from typing import Any

from forjinn_spec import codec, coerce
from forjinn_spec.http.bodies import error_text
from forjinn_spec.http.transport import Network, Server
from forjinn_spec.model import Cause, NoVerdict
from forjinn_spec.text import brief


class Rejected(NoVerdict):
    """The server does not accept something in the request."""

    def __init__(self, message: str, remedy: str, provider_text: str) -> None:
        super().__init__(message, remedy)
        self.provider_text = provider_text

    def provider_mentions(self, words: Iterable[str]) -> bool:
        """Whether the provider's own error text holds one of these lower-case words.

        Servers share no code for "this parameter is not supported", so their text is all there is to go by.
        """
        text = self.provider_text.lower()
        return any(word in text for word in words)


def address_from(variable: str) -> str:
    """The address in an environment variable, or "" when it is not set."""
    return os.environ.get(variable, "").rstrip("/")


class Provider:
    """A model provider's server, which takes JSON and answers with JSON."""

    def __init__(self, address: str, key_variable: str, network: Network, timeout: float) -> None:
        self._server = Server(address, network, busy=(429, 503, 529))
        self._key_variable = key_variable
        self._timeout = timeout
        self._host_error: NoVerdict | None = None
        self._key_has_worked = False

    def post(self, path: str, headers: dict[str, str], body: dict[str, Any]) -> dict[str, Any]:
        """The JSON of a successful answer. Raises NoVerdict for anything else."""
        # An unreachable server or a wrong key is found out once, not once for each case.
        if self._host_error is not None:
            raise NoVerdict(self._host_error.message, self._host_error.remedy, self._host_error.cause)
        try:
            return self._send(path, headers | {"Content-Type": "application/json"}, json.dumps(body).encode())
        except NoVerdict as error:
            if error.cause is Cause.HOST:
                self._host_error = error
            raise

    def _send(self, path: str, headers: dict[str, str], body: bytes) -> dict[str, Any]:
        response = self._server.send(path, headers, self._timeout, body)
        content = response.body()
        if response.status == 200:
            data = _json_object(content)
            if data and not data.get("error"):
                self._key_has_worked = True
                return data
        raise self._error(response.status, brief(error_text(content), 400))

    def _error(self, status: int, provider_text: str) -> NoVerdict:
        message = f"{self._server.address} answered HTTP {status}: {provider_text}"
        # Once the key has worked, a 403 is about one prompt.
        if status == 401 or (status == 403 and not self._key_has_worked):
            return NoVerdict(message, f"put a valid key in {self._key_variable}", Cause.HOST)
        if status in (200, 404, 405):
            return NoVerdict(message, "check `base_url` (it often ends in /v1) and `model` in forjinn.yaml")
        return Rejected(message, "check `model` in forjinn.yaml, and the provider's status", provider_text)


def _json_object(content: bytes) -> dict[str, Any]:
    try:
        return coerce.mapping(codec.loads(content))
    except ValueError:
        return {}
