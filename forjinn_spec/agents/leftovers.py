"""What a run puts on a host and has to take away again."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple, Protocol


class LeftoverKind(Enum):
    """The kinds of thing that a run leaves."""

    CHAT = "chat"
    COPY = "copy"
    TOOL = "tool"


@dataclass(frozen=True)
class Leftover:
    """One thing on a host."""

    kind: LeftoverKind
    name: str  # Ours, and unique. It is chosen before the thing exists. A chat's name is its id.
    key_variable: str  # The environment variable that holds the key that made it.
    id: str = ""  # The id that the host gave a copy or a tool, once that is known. For a chat, its flow's id.

    def __str__(self) -> str:
        return f'the {self.kind.value} "{self.name}"'


class Fate(Enum):
    """What came of trying to delete a leftover."""

    DELETED = "deleted"  # In a dry run: it would be.
    ABSENT = "absent"  # The host has no such thing.
    NOT_OURS = "not ours"  # The record names something that no run made, and it is left alone.
    FAILED = "failed"


class Removal(NamedTuple):
    """One leftover, and what came of it."""

    leftover: Leftover
    fate: Fate
    reason: str = ""  # Why it failed.
    may_still_run: bool = False  # A chat with a flow that gives no sign while it runs.


class Record(Protocol):
    """The list of one run's leftovers on one host. It outlives the run's process."""

    def add(self, leftover: Leftover) -> None:
        """Replaces an entry of the same name. Raises NoVerdict when it cannot be written."""

    def close(self, remaining: Sequence[Leftover]) -> None:
        """Leaves these to a later run, and forgets the others."""
