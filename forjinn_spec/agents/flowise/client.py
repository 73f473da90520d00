"""The public client for a Forjinn or Flowise server."""

from collections.abc import Mapping
from contextlib import suppress

from forjinn_spec import codec, coerce
from forjinn_spec.agents.flowise.api import Api
from forjinn_spec.agents.flowise.canvas import read_flow
from forjinn_spec.agents.flowise.conversation import Conversation
from forjinn_spec.flow import Flow
from forjinn_spec.http.transport import Network
from forjinn_spec.model import NoVerdict
from forjinn_spec.once import Once
from forjinn_spec.spec.plan import AgentRef, Target


class Client(Api):
    """Talks to one server, from any number of threads. Keys are looked up in `keys`, by default the environment."""

    def __init__(self, host: str, network: Network | None = None, keys: Mapping[str, str] | None = None) -> None:
        super().__init__(host, network, keys)
        self._flows_by_key: Once[str, dict[str, Flow]] = Once()

    def conversation(self, target: Target | str) -> Conversation:
        """A new chat with a fresh id. A text stands for a chatflow's id."""
        if isinstance(target, str):
            target = Target(AgentRef(target))
        return Conversation(self, target)

    def graph(self, chatflow: AgentRef) -> Flow | None:
        """The flow's canvas, when its key may view it."""
        return self.graphs(chatflow).get(chatflow.id)

    def graphs(self, chatflow: AgentRef) -> dict[str, Flow]:
        """The flows that this chatflow's key may view, by their ids."""
        return self._flows_by_key.get(chatflow.key_variable, lambda: self._list_flows(chatflow))

    def _list_flows(self, chatflow: AgentRef) -> dict[str, Flow]:
        with suppress(NoVerdict):
            for headers in self._ways_to_sign_in(chatflow):
                response = self._server.send("/api/v1/chatflows", headers, self._lookup_seconds, counted=False)
                flows = _flows_in(response.body())
                if flows:
                    return flows
        return {}

    def _ways_to_sign_in(self, chatflow: AgentRef) -> list[dict[str, str]]:
        """With the login header the server ignores the key, so each is tried by itself."""
        headers = self.headers(chatflow, {})
        if "Authorization" in headers and "x-request-from" in headers:
            return [{"Authorization": headers["Authorization"]}, headers]
        return [headers]


def _flows_in(body: bytes) -> dict[str, Flow]:
    try:
        listed = codec.loads(body)
    except ValueError:
        return {}
    rows = coerce.mapping(listed).get("data", listed)
    flows = [read_flow(row) for row in coerce.mappings(rows)]
    return {flow.id: flow for flow in flows if flow}
