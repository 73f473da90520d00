"""What the model providers' APIs have in common."""

import json
from typing import Any

from forjinn_spec import codec, coerce
from forjinn_spec.http.bodies import error_text
from forjinn_spec.http.transport import Network, Server
from forjinn_spec.model import Cause, NoVerdict
from forjinn_spec.text import brief


class Rejected(NoVerdict):
    """The server does not accept something in the request."""


class Provider:
    def __init__(self, address: str, key_variable: str, network: Network, timeout: float) -> None:
        self._server = Server(address, network, busy=(429, 503, 529))
        self._key_variable, self._timeout = key_variable, timeout
        self._dead: NoVerdict | None = None
        self._admitted = False

    def post(self, path: str, headers: dict[str, str], body: dict[str, Any]) -> dict[str, Any]:
        """An unreachable server or a wrong key is found out once, not once for each case."""
        if self._dead:
            raise NoVerdict(self._dead.message, self._dead.remedy, self._dead.cause)
        try:
            return self._post(path, headers | {"Content-Type": "application/json"}, json.dumps(body).encode())
        except NoVerdict as error:
            self._dead = error if error.cause is Cause.HOST else self._dead
            raise

    def _post(self, path: str, headers: dict[str, str], body: bytes) -> dict[str, Any]:
        response = self._server.send(path, headers, self._timeout, body)
        raw, status = response.body(), response.status
        if status == 200:
            try:
                data = coerce.mapping(codec.loads(raw))
            except ValueError:
                data = {}
            if data and not data.get("error"):
                self._admitted = True
                return data
        said = f"{self._server.address} answered HTTP {status}: {brief(error_text(raw), 400)}"
        if status == 401 or (status == 403 and not self._admitted):  # Later, a 403 is about one prompt.
            raise NoVerdict(said, f"put a valid key in {self._key_variable}", Cause.HOST)
        if status in (200, 404, 405):
            raise NoVerdict(said, "check `base_url` (it often ends in /v1) and `model` in forjinn.yaml")
        raise Rejected(said, "check `model` in forjinn.yaml, and the provider's status")
