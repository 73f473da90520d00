"""The client for a Forjinn or Flowise server."""

from typing import TYPE_CHECKING, Any

from forjinn_spec.agents.flowise.api import Api
from forjinn_spec.agents.flowise.conversation import Conversation
from forjinn_spec.flow import Flow, NoFlow
from forjinn_spec.mocks import MockNotApplied
from forjinn_spec.model import NoVerdict
from forjinn_spec.spec.plan import AgentRef, Target
from forjinn_spec.text import quote

if TYPE_CHECKING:
    from forjinn_spec.agents.edits import EditableFlow


class Client(Api):
    """One server's conversations and flows. `runs/public_client.py` extends it for the Python API."""

    def conversation(self, target: Target | str) -> Conversation:
        """A new chat with a fresh id. A text stands for a chatflow's id."""
        if isinstance(target, str):
            target = Target(AgentRef(target))
        if target.mocks:
            raise MockNotApplied("a Client cannot apply mocks", "run the case with forjinn_spec.run")
        return Conversation(self, target)

    def require_complete(self, chatflow: AgentRef) -> None:
        """Raises NoVerdict for a flow file that cannot be read, or lacks a secret or a credential."""
        obstacle = self._catalog.obstacle(chatflow)
        if obstacle:
            raise obstacle

    def definition(self, chatflow: AgentRef, kind: str) -> dict[str, Any]:
        """The server's definition of a kind of node, model or tool, read with this flow's key."""
        return self._catalog.definition(chatflow, kind)

    def graph(self, chatflow: AgentRef) -> Flow | None:
        """The flow's canvas, when its key may view it."""
        flow = self.describe(chatflow)
        return flow if isinstance(flow, Flow) else None

    def editable(self, chatflow: AgentRef) -> "EditableFlow":
        """The flow with every edit that `weak --flows` can make. Raises NoVerdict when it cannot be read."""
        flow = self.describe(chatflow)
        if isinstance(flow, NoFlow):
            raise NoVerdict(f"the flow {quote(chatflow.id)} cannot be edited, since {flow.reason}", flow.remedy)
        from forjinn_spec.agents.flowise.canvas_edits import editable_flow

        return editable_flow(chatflow, self.row(chatflow), flow, lambda: self._catalog.custom_tools(chatflow))

    def graphs(self, chatflow: AgentRef) -> dict[str, Flow]:
        """The flows that this chatflow's key may view, by their ids."""
        return self._catalog.listed_flows(chatflow)
