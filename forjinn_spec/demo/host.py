"""The demo as an AgentHost: a Flowise server in all but its mocks."""

from dataclasses import dataclass, replace

from forjinn_spec.agents.base import Agent, AttemptId, Connection, Conversation
from forjinn_spec.agents.flowise import conversation
from forjinn_spec.agents.flowise.agent import FlowiseAgent, FlowiseHost
from forjinn_spec.agents.outline import Outline, Passages
from forjinn_spec.demo.flows import FLOWS
from forjinn_spec.demo.mocking import Tools, require_applicable
from forjinn_spec.flow import Flow, NoFlow
from forjinn_spec.mocks import Mocks
from forjinn_spec.model import Message, NoVerdict, Reply
from forjinn_spec.spec.plan import AgentRef, Target


@dataclass(frozen=True)
class _MockedConversation:
    """A chat that lends the demo's server its tools for the length of each turn."""

    chat: conversation.Conversation
    mocks: Mocks
    tools_by_chat: dict[str, Tools]

    def send(self, message: Message) -> Reply:
        chat_id = self.chat.chat_id
        tools = Tools(self.mocks)
        self.tools_by_chat[chat_id] = tools
        try:
            return tools.marked(self.chat.send(message))
        except NoVerdict as failure:
            raise tools.unanswered or failure from None
        finally:
            del self.tools_by_chat[chat_id]


@dataclass(frozen=True)
class _DemoAgent:
    agent: FlowiseAgent
    tools_by_chat: dict[str, Tools]

    def start(self, target: Target, attempt: AttemptId | None = None) -> Conversation:
        if target.agent.needs_copy:
            raise NoVerdict("the demo agent runs only its own flows", "to test a flow file or an edit, set `host`")
        chat = self.agent.start(replace(target, mocks=Mocks()), attempt)
        if not target.mocks or target.agent.id not in FLOWS:  # The server reports an unknown flow.
            return chat
        require_applicable(target.mocks, FLOWS[target.agent.id])
        return _MockedConversation(chat, target.mocks, self.tools_by_chat)

    def describe(self) -> Flow | NoFlow:
        return self.agent.describe()

    def outline(self) -> Outline:
        return self.agent.outline()

    def passages(self, per_store: int) -> Passages:
        return self.agent.passages(per_store)


class DemoHost(FlowiseHost):
    """`tools_by_chat` is shared with the demo's server."""

    def __init__(self, connection: Connection, tools_by_chat: dict[str, Tools]) -> None:
        super().__init__(connection)
        self._tools_by_chat = tools_by_chat

    def agent(self, ref: AgentRef) -> Agent:
        return _DemoAgent(self._flowise_agent(ref), self._tools_by_chat)
