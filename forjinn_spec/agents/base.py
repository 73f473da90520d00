"""What the rest of the code knows of an agent, whatever its kind."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Protocol, runtime_checkable

from forjinn_spec.agents.leftovers import Leftover, Record, Removal
from forjinn_spec.diagnostics import Problem
from forjinn_spec.flow import Flow, NoFlow
from forjinn_spec.http.transport import Network
from forjinn_spec.model import Message, Reply
from forjinn_spec.results import CaseInfo, Note
from forjinn_spec.spec.plan import AgentRef, Target

# What a package's kind may declare: that its replies list every tool call, and the keys of a case that it obeys.
ABILITIES = ("tools", "history", "override", "form", "attach")


class Conversation(Protocol):
    """One chat with an agent."""

    def send(self, message: Message) -> Reply:
        """The agent's reply. Raises NoVerdict unless the agent finished or paused."""


def notes_of(conversation: Conversation) -> tuple[Note, ...]:
    """What the conversation has to say about how it is held, if it has `notes`."""
    return getattr(conversation, "notes", ())


def chat_ids_of(conversation: Conversation) -> list[str]:
    """The ids under which its host keeps what was sent, if it has `chat_ids`. An interrupted chat gets a new one."""
    return getattr(conversation, "chat_ids", [])


@dataclass(frozen=True)
class AttemptId:
    """The attempt that a conversation belongs to."""

    case: CaseInfo
    number: int  # From 0.


class Agent(Protocol):
    """Something to test. Any number of threads may use it at once."""

    def start(self, target: Target, attempt: AttemptId | None = None) -> Conversation:
        """A new conversation that shares no memory with any other. Outside a run there is no `attempt`."""

    def describe(self) -> Flow | NoFlow:
        """The agent's canvas, or why it is unknown. It is read once, and raises nothing."""


@runtime_checkable
class HasCode(Protocol):
    """An agent that is made of the project's own code."""

    def code_digest(self) -> str:
        """It changes when that code is edited."""


class Access(NamedTuple):
    """What was learnt about an agent without running it."""

    can_stream: bool | None = None


class AgentHost(Protocol):
    """The place where the agents of one kind run, such as a server."""

    def agent(self, ref: AgentRef) -> Agent:
        """The agent. Nothing is sent yet."""

    def agent_names(self) -> dict[str, str]:
        """The name of each agent that can be listed, by its id."""

    def ping(self) -> None:
        """Raises NoVerdict unless the host answers."""

    def verify(self, ref: AgentRef) -> Access:
        """Raises NoVerdict unless the agent exists and lets us in."""

    def expect(self, targets: Sequence[Target]) -> None:
        """Told before a run what it will talk to. Nothing is sent yet."""

    def close(self) -> None:
        """Deletes what was made on the host for the time being."""

    def remove(self, leftovers: Sequence[Leftover], dry: bool) -> list[Removal]:
        """Deletes what an earlier run left, or with `dry` only says what would go."""


@dataclass(frozen=True)
class Connection:
    """How to reach a host."""

    address: str
    network: Network
    keys: Mapping[str, str]  # By the name of their environment variable.
    record: Record | None = None  # Where to note what is put on the host, in case the process is killed.
    clean_up: bool = False  # Delete our chats at the end too.
    warn: Callable[[Problem], None] | None = None
    root: Path = field(default_factory=Path.cwd)  # The project's folder.
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)  # For every request. Some are secret.


class SimpleHost:
    """An AgentHost that lists nothing and leaves nothing behind. A kind extends it, and writes `agent`.

    Each agent under `agents:` has a host of its own. Its connection holds its `base_url`, and no key but its own.
    """

    # These two are read of a kind that a package adds.
    options_schema: ClassVar[dict[str, Any]] = {}  # The JSON Schema of what stands under the kind's key.
    abilities: ClassVar[Collection[str]] = ()  # Some of ABILITIES.

    def __init__(self, connection: Connection) -> None:
        self.connection = connection

    def agent(self, ref: AgentRef) -> Agent:
        """The agent. Nothing is sent yet."""
        raise NotImplementedError(f"{type(self).__name__} has no method `agent`")

    def agent_names(self) -> dict[str, str]:
        return {}

    def ping(self) -> None:
        """Raises NoVerdict unless the host answers."""

    def verify(self, ref: AgentRef) -> Access:
        """Raises NoVerdict unless the agent exists and lets us in."""
        return Access()

    def expect(self, targets: Sequence[Target]) -> None:
        """Told before a run what it will talk to. Raises Refused for what the kind cannot do."""

    def close(self) -> None:
        """Called once, when the command ends."""

    def remove(self, leftovers: Sequence[Leftover], dry: bool) -> list[Removal]:
        return []
