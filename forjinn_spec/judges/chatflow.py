"""A flow on a Forjinn server as the judge."""

from dataclasses import replace
from typing import Any

from forjinn_spec.agents.base import Agent
from forjinn_spec.flow import Flow, NoFlow
from forjinn_spec.judges.client import Answer
from forjinn_spec.mocks import MockNotApplied, Mocks, UnmockedCall
from forjinn_spec.model import Message, NoVerdict, Reply
from forjinn_spec.spec.plan import Target


class ChatflowJudge:
    """A judge back end that asks an agent. No output limit is sent: that is set on the flow's own model."""

    method = "chatflow"

    def __init__(self, agent: Agent, target: Target) -> None:
        self.model = target.agent.id
        self._agent = agent
        self._target = target

    def complete(self, prompt: str, schema: dict[str, Any]) -> Answer:
        reply = self._ask(prompt)
        if reply.paused_at:
            return Answer(reply.answer, reply.tokens, "the judge flow paused for approval")
        return Answer(reply.answer, reply.tokens)

    def _ask(self, prompt: str) -> Reply:
        target = self._target
        if target.mocks and _has_no_tools(self._agent.describe()):  # Nothing to block, so it needs no copy.
            target = replace(target, mocks=Mocks())
        try:
            return self._agent.start(target).send(Message(prompt))
        except UnmockedCall as call:  # It is no failure of the agent under test.
            message = f'the judge flow called "{call.tool}", which `unmocked: block` in forjinn.yaml forbids'
            raise NoVerdict(message, "use a judge flow with one LLM node and no tools") from None
        except MockNotApplied as error:
            raise NoVerdict(f"the judge flow's tools cannot be blocked: {error.message}", error.remedy) from None


def _has_no_tools(flow: Flow | NoFlow) -> bool:
    return isinstance(flow, Flow) and flow.all_tools_named and not flow.tools and not flow.has_node("http")
