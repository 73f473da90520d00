"""Conversations that real users had with an agent, whatever its kind."""

from dataclasses import dataclass
from datetime import datetime
from enum import Enum
from typing import Protocol, runtime_checkable

from forjinn_spec.model import Message, Reply


class Rating(Enum):
    """What a user thought of an answer."""

    NONE = "none"
    UP = "up"
    DOWN = "down"
    UNKNOWN = "unknown"  # It was rated, but the record does not say how.


class Origin(Enum):
    """Who started a chat."""

    USER = "user"
    TEST = "test"  # One of our runs, or the server's own evaluation.
    TRIGGER = "trigger"  # A schedule or a webhook.


@dataclass(frozen=True)
class PastTurn:
    """What a user did, and what came of it."""

    message: Message
    reply: Reply
    rating: Rating = Rating.NONE
    comment: str = ""  # What the user wrote with the rating.

    @property
    def may_be_disliked(self) -> bool:
        return self.rating in (Rating.DOWN, Rating.UNKNOWN)


@dataclass(frozen=True)
class PastChat:
    """One conversation, as far as its record shows it."""

    id: str  # It may be personal, such as a phone number, so it is never written anywhere.
    origin: Origin
    began: datetime
    ended: datetime
    turns: tuple[PastTurn, ...]
    gaps: tuple[str, ...] = ()  # Why sending these turns again may not repeat the chat, and what to do.

    @property
    def may_be_disliked(self) -> bool:
        return any(turn.may_be_disliked for turn in self.turns)


@runtime_checkable
class KeepsChats(Protocol):
    """An agent whose host keeps its conversations."""

    def past_chats(self, since: datetime | None) -> list[PastChat]:
        """Whole chats, among them all that went on after `since`. The agent is not called. Raises NoVerdict."""
