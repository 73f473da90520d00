"""A Flowise server as an AgentHost, and one of its flows as an Agent."""

from dataclasses import dataclass

from forjinn_spec.agents.base import Access, AttemptId, Connection
from forjinn_spec.agents.flowise.client import Client
from forjinn_spec.agents.flowise.conversation import Conversation
from forjinn_spec.flow import Flow, NoFlow
from forjinn_spec.model import Cause, Message, NoVerdict
from forjinn_spec.spec.plan import AgentRef, Target

_VERIFY_SECONDS = 30


@dataclass(frozen=True)
class FlowiseAgent:
    """One flow on a server."""

    client: Client
    ref: AgentRef

    def start(self, target: Target, attempt: AttemptId | None = None) -> Conversation:
        return self.client.conversation(target)

    def describe(self) -> Flow | NoFlow:
        return self.client.describe(self.ref)


class FlowiseHost:
    """A Forjinn or Flowise server."""

    def __init__(self, connection: Connection) -> None:
        self._client = Client(connection.address, connection.network, connection.keys)

    def agent(self, ref: AgentRef) -> FlowiseAgent:
        return FlowiseAgent(self._client, ref)

    def agent_names(self) -> dict[str, str]:
        flows = self._client.graphs(AgentRef(""))
        return {flow.id: flow.name for flow in flows.values()}

    def ping(self) -> None:
        self._client.ping()

    def verify(self, ref: AgentRef) -> Access:
        can_stream = self._client.can_stream(ref)
        # The server checks the key first, and then finds no pause to resume: so no node of an Agentflow runs.
        conversation = self._client.conversation(Target(ref, timeout=_VERIFY_SECONDS))
        try:
            conversation.send(Message(decision="reject"))
        except NoVerdict as error:
            if error.cause is not Cause.REPLY:
                raise
        return Access(can_stream)
