"""An agent that gives replies which are already at hand."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from forjinn_spec.agents.base import AttemptId
from forjinn_spec.flow import Flow, NoFlow
from forjinn_spec.model import Message, NoVerdict, Reply
from forjinn_spec.spec.plan import Target


@dataclass(frozen=True)
class _ScriptedConversation:
    replies: Iterator[Reply]

    def send(self, message: Message) -> Reply:
        reply = next(self.replies, None)
        if reply is None:
            raise NoVerdict("there is no reply for this turn")
        return reply


@dataclass(frozen=True)
class ScriptedAgent:
    """Gives these replies in order, whatever it is asked."""

    replies: Sequence[Reply]

    def start(self, target: Target, attempt: AttemptId | None = None) -> _ScriptedConversation:
        return _ScriptedConversation(iter(self.replies))

    def describe(self) -> Flow | NoFlow:
        return NoFlow("no server was asked, so there is no canvas")
