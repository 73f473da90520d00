"""A flow on a Forjinn server as the judge."""

from typing import Any

from forjinn_spec.agents.flowise.client import Client
from forjinn_spec.judges.client import Answer
from forjinn_spec.spec.plan import Target


class ChatflowJudge:
    """The API has no output limit that every flow honours, so that is set on the flow's own model."""

    method = "chatflow"

    def __init__(self, client: Client, target: Target) -> None:
        self._client, self._target, self.model = client, target, target.agent.id

    def complete(self, prompt: str, schema: dict[str, Any]) -> Answer:
        reply = self._client.conversation(self._target).send(prompt)
        return Answer(reply.answer, reply.tokens, "the judge flow paused for approval" if reply.paused_at else "")
