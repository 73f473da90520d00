"""Small edits to an agent's flow, each of which a good set of cases would notice."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from typing import Protocol, runtime_checkable

from forjinn_spec.flow import Flow
from forjinn_spec.spec.plan import AgentRef


class EditKind(str, Enum):
    """What an edit does."""

    SENTENCE = "sentence"  # It drops one sentence of a system prompt.
    TOOL = "tool"  # It removes one tool from a node.
    BRANCHES = "branches"  # It swaps two branches of a condition.
    APPROVAL = "approval"  # It swaps what follows an approval with what follows a rejection.


@dataclass(frozen=True)
class FlowEdit:
    """One edit to one node."""

    kind: EditKind
    node_id: str
    node_label: str
    subject: str  # The sentence, the tool or the branches, in words. A sentence is never stored.
    apply: Callable[[], AgentRef]  # Gives the edited flow. Nothing is sent.
    tools: tuple[str, ...] = ()  # The names of the tool that it removes, when they are known.
    branches: tuple[int, ...] = ()  # The two outputs that it swaps.


@dataclass(frozen=True)
class EditableFlow:
    """A flow, with every edit that can be made to it."""

    flow: Flow
    unedited: AgentRef  # A copy without any edit, which shows that being a copy fails no case.
    edits: tuple[FlowEdit, ...]
    http_nodes: tuple[str, ...] = ()  # The labels of the nodes that send a request.
    code_nodes: tuple[str, ...] = ()  # The labels of the nodes that run code of their own, which no mock stops.
    runs_other_flows: bool = False  # Such a flow may hold code too.


@runtime_checkable
class EditableAgent(Protocol):
    """An Agent whose flow can be run with an edit. The agent itself is never changed."""

    def editable(self) -> EditableFlow:
        """Raises NoVerdict when the flow cannot be read."""

    def discard_copies(self) -> None:
        """Deletes the copies that were made to run this agent."""
