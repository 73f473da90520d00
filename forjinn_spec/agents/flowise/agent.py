"""A Flowise server as an AgentHost, and one of its flows as an Agent."""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING

from forjinn_spec import coerce
from forjinn_spec.agents.base import Access, Agent, AttemptId, Connection
from forjinn_spec.agents.flowise.client import Client
from forjinn_spec.agents.flowise.conversation import Conversation
from forjinn_spec.agents.flowise.copies import Copies
from forjinn_spec.agents.flowise.footprint import Footprint
from forjinn_spec.agents.flowise.lookups import grant
from forjinn_spec.agents.flowise.temporary_names import is_copy_name
from forjinn_spec.agents.leftovers import Leftover, Removal
from forjinn_spec.flow import Flow, FlowKind, MissingPermission, NoFlow
from forjinn_spec.model import Cause, NoVerdict, Obstacle
from forjinn_spec.once import Once
from forjinn_spec.spec.flow_files import CHATFLOW_ID, flow_of_row
from forjinn_spec.spec.plan import AgentRef, Target

if TYPE_CHECKING:
    from forjinn_spec.agents.edits import EditableFlow
    from forjinn_spec.agents.flowise.flow_secrets import CleanRow
    from forjinn_spec.agents.flowise.mocking.destinations import Destinations
    from forjinn_spec.agents.outline import Outline, Passages
    from forjinn_spec.agents.past_chats import PastChat


class FlowiseAgent:
    """One flow on a server."""

    def __init__(
        self,
        client: Client,
        ref: AgentRef,
        destinations: Callable[[], "Destinations"],
        footprint: Footprint,
        copies: Copies,
    ) -> None:
        self.client = client
        self.ref = ref
        self.destinations = destinations
        self.footprint = footprint
        self.copies = copies

    def start(self, target: Target, attempt: AttemptId | None = None) -> Conversation:
        self.client.require_complete(target.agent)
        if target.mocks or target.agent.needs_copy:
            return Conversation(self.client, target, self.destinations().destination(target), self.footprint)
        return Conversation(self.client, target, footprint=self.footprint)

    def describe(self) -> Flow | NoFlow:
        return self.client.describe(self.ref)

    def past_chats(self, since: datetime | None) -> list["PastChat"]:
        from forjinn_spec.agents.flowise.chats.sources import fetch_chats

        return fetch_chats(self.client, self.ref, since)

    def editable(self) -> "EditableFlow":
        return self.client.editable(self.ref)

    def outline(self) -> "Outline":
        from forjinn_spec.agents.flowise.outline import read_outline

        return read_outline(self.client, self.ref)

    def passages(self, per_store: int) -> "Passages":
        from forjinn_spec.agents.flowise.outline import read_passages

        return read_passages(self.client, self.ref, per_store)

    def discard_copies(self) -> None:
        self.copies.discard(self.ref)


class FlowiseHost:
    """A Forjinn or Flowise server."""

    def __init__(self, connection: Connection) -> None:
        self._client = Client(connection.address, connection.network, connection.keys, connection.headers)
        self._footprint = Footprint(connection)
        self._copies = Copies(self._client, self._footprint)
        self._made_destinations: Once[None, Destinations] = Once()

    def _destinations(self) -> "Destinations":
        """The code for mocks is large, and a run without mocks or copies does not load it."""
        from forjinn_spec.agents.flowise.mocking.destinations import Destinations

        return self._made_destinations.get(None, lambda: Destinations(self._client, self._copies))

    def agent(self, ref: AgentRef) -> Agent:
        return self._flowise_agent(ref)

    def _flowise_agent(self, ref: AgentRef) -> FlowiseAgent:
        return FlowiseAgent(self._client, ref, self._destinations, self._footprint, self._copies)

    def expect(self, targets: Sequence[Target]) -> None:
        if any(target.mocks for target in targets):
            self._destinations().expect(targets)

    def close(self) -> None:
        self._footprint.close()

    def remove(self, leftovers: Sequence[Leftover], dry: bool) -> list[Removal]:
        return self._footprint.remove(leftovers, dry)

    def agent_names(self) -> dict[str, str]:
        flows = self._client.graphs(AgentRef(""))
        return {flow.id: flow.name for flow in flows.values()}

    def list_agents(self, ref: AgentRef) -> dict[str, str]:
        """The name of each flow that this agent's key may view, by its id. Raises NoVerdict with the reason."""
        listed = self._client.listed(ref, "chatflows")
        message = f"the flows could not be listed ({listed.failure})"
        if listed.denied:
            obstacle = Obstacle.FLOWS_HIDDEN if listed.forbidden else Obstacle.KEY_REFUSED
            raise NoVerdict(message, grant("`agentflows:view`", ref), Cause.CHATFLOW, obstacle)
        if listed.failure and not listed.no_route:
            raise NoVerdict(message, "see the server's log")
        rows = [row for row in listed.data or () if CHATFLOW_ID.fullmatch(coerce.text(row.get("id")))]
        if not rows and not self._client.says_pong():
            message = f"{self._client.host} answers, but not with the agent's API"
            raise NoVerdict(message, "set `host` to the builder's own address", Cause.HOST, Obstacle.NOT_THE_API)
        names = {row["id"].lower(): coerce.text(row.get("name")) for row in rows}
        return {flow_id: name for flow_id, name in names.items() if not is_copy_name(name)}

    def ping(self) -> None:
        self._client.ping()

    def export(self, ref: AgentRef, scrub: Callable[[str], str]) -> "CleanRow":
        """The flow's row without secrets. `scrub` removes our own keys. Raises NoVerdict."""
        flow = self._client.describe(ref)
        if isinstance(flow, NoFlow):
            raise NoVerdict(flow.reason, flow.remedy)
        row = flow_of_row({**self._client.row(ref), "id": ref.id}).row()
        from forjinn_spec.agents.flowise.flow_secrets import without_secrets

        return without_secrets(row, scrub, partial(self._client.definition, ref))

    def verify(self, ref: AgentRef) -> Access:
        if ref.file:
            self._client.require_complete(ref)
            return Access(None)
        can_stream = self._client.can_stream(ref)
        self._client.check_key(ref)
        return Access(can_stream)

    def missing_permissions(self, ref: AgentRef) -> list[MissingPermission]:
        """What the flow's key may not do, besides reading the canvas, that a run would use."""
        missing = []
        flow = self._client.describe(ref)
        if isinstance(flow, Flow) and flow.tool_names_remedy:
            loss = "its custom tools could not be looked up, so tool names cannot be verified"
            missing.append(MissingPermission(loss, flow.tool_names_remedy, Obstacle.TOOLS_HIDDEN))
        has_executions = isinstance(flow, NoFlow) or flow.kind is FlowKind.AGENTFLOW
        of_this_flow = "" if ref.file else f"agentflowId={ref.id}&"
        if has_executions and self._client.is_denied(ref, f"/api/v1/executions?{of_this_flow}page=1&limit=1"):
            loss = "the key may not read its executions, so a crash may not name its node"
            missing.append(MissingPermission(loss, grant("`executions:view`", ref), Obstacle.EXECUTIONS_HIDDEN))
        return missing
