"""The client of the Python API. No run stands behind it to remove secrets from its errors, so it does that itself."""

from collections.abc import Iterator
from contextlib import contextmanager

from forjinn_spec.agents.flowise import client
from forjinn_spec.engine.secrets import Secrets
from forjinn_spec.http.keys import LOGIN_VARIABLE
from forjinn_spec.http.transport import Server
from forjinn_spec.model import NoVerdict
from forjinn_spec.spec.plan import AgentRef


class Client(client.Client):
    """Talks to one server, from any number of threads. Keys are looked up in `keys`, by default the environment.

    `headers` go with every request. One that cannot be sent raises Refused. No error repeats a key or a header's value.
    """

    @contextmanager
    def reaching(self, chatflow: AgentRef) -> Iterator[Server]:
        with self._hiding_secrets(chatflow.key_variable, LOGIN_VARIABLE), super().reaching(chatflow) as server:
            yield server

    def ping(self) -> None:
        with self._hiding_secrets():
            super().ping()

    @contextmanager
    def _hiding_secrets(self, *key_variables: str) -> Iterator[None]:
        try:
            yield
        except NoVerdict as error:
            keys = [self._keys.get(variable, "") for variable in key_variables]
            error.message = Secrets([*keys, *self._sign_in.private_values()]).scrub(error.message)
            error.args = (error.message,)
            raise
