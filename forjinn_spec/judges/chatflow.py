"""A flow on a Forjinn server as the judge."""

from typing import Any

from forjinn_spec.agents.base import Agent
from forjinn_spec.judges.client import Answer
from forjinn_spec.model import Message
from forjinn_spec.spec.plan import Target


class ChatflowJudge:
    """A judge back end that asks an agent. No output limit is sent: that is set on the flow's own model."""

    method = "chatflow"

    def __init__(self, agent: Agent, target: Target) -> None:
        self.model = target.agent.id
        self._agent = agent
        self._target = target

    def complete(self, prompt: str, schema: dict[str, Any]) -> Answer:
        reply = self._agent.start(self._target).send(Message(prompt))
        if reply.paused_at:
            return Answer(reply.answer, reply.tokens, "the judge flow paused for approval")
        return Answer(reply.answer, reply.tokens)
