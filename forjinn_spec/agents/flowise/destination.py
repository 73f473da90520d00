"""Where a chat's messages go: to the flow itself, or to a copy that stands in for it."""

from typing import Any, NamedTuple, Protocol

from forjinn_spec.model import NoVerdict, Reply
from forjinn_spec.results import Note
from forjinn_spec.spec.plan import AgentRef


class MockReader(Protocol):
    """Reads what a copy with mocked tools answers as if the original flow had."""

    def restored(self, data: Any, chat_id: str) -> Any:
        """The server's reply with the original's nodes in it. Raises UnmockedCall."""

    def marked(self, reply: Reply) -> Reply:
        """The reply with its mocked calls marked."""

    def explained(self, failure: NoVerdict, chat_id: str) -> NoVerdict:
        """An UnmockedCall if that is why the flow failed, and otherwise the failure."""


class Destination(NamedTuple):
    """The flow on the server that answers a chat."""

    flow: AgentRef
    route: str = "prediction"  # The part of the API that runs it.
    mock_set: int = 0  # Which of the copy's sets of mocks answers this chat.
    mock_reader: MockReader | None = None
    notes: tuple[Note, ...] = ()  # What the user should know about running there.
    password: str = ""  # What the ids of its chats end in, so that the copies of its sub-flows answer them.

    @property
    def is_internal(self) -> bool:
        """Only the public route looks at the key when a login token comes with it."""
        return self.route != "prediction"
