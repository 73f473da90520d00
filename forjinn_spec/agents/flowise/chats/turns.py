"""Stored messages as chats: who said what in each turn, and what the record leaves open."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from forjinn_spec import coerce
from forjinn_spec.agents.flowise.chats import forms
from forjinn_spec.agents.flowise.chats.messages import StoredMessage
from forjinn_spec.agents.flowise.chats.pauses import HUMAN_INPUT, Stretch, Visit, stretches_of
from forjinn_spec.agents.flowise.replies import Memory, read_reply
from forjinn_spec.agents.past_chats import Origin, PastChat, PastTurn
from forjinn_spec.flow import Flow
from forjinn_spec.model import Message, NoVerdict, Reply

# What the chat window sends as the question when a button is pressed without feedback.
_BUTTONS = {"Proceed": "proceed", "Reject": "reject"}
_OLDER_BUTTONS = {"Yes": "proceed", "No": "reject"}
_START_IS_MISSING = "the start of this chat is missing: add its first turns"


@dataclass(frozen=True)
class _Pair:
    """A user's message with its answer."""

    number: int  # From 1.
    asked: StoredMessage
    answered: StoredMessage


def chats_of(messages: Sequence[StoredMessage], flow: Flow | None) -> list[PastChat]:
    sessions: dict[tuple[str, Origin], list[StoredMessage]] = defaultdict(list)
    for message in sorted(messages, key=lambda each: (each.time, not each.from_user)):
        sessions[message.session, message.origin].append(message)
    return [_ChatReader(flow).read(session) for session in sessions.values()]


class _ChatReader:
    """Reads one chat, and notes its gaps on the way."""

    def __init__(self, flow: Flow | None) -> None:
        self._flow = flow
        self._gaps: list[str] = []

    def read(self, messages: list[StoredMessage]) -> PastChat:
        first = messages[0]
        turns: list[PastTurn] = []
        if first.origin is Origin.USER:
            pairs = self._pairs(messages)
            if any(pair.answered.execution_id for pair in pairs):
                for execution in _by_execution(pairs):
                    turns += self._turns_of_execution(execution)
            else:
                turns = self._untraced_turns(pairs)
        return PastChat(
            id=first.session,
            origin=first.origin,
            began=first.time,
            ended=messages[-1].time,
            turns=tuple(turns),
            gaps=tuple(dict.fromkeys(self._gaps)),
        )

    def _pairs(self, messages: list[StoredMessage]) -> list[_Pair]:
        if not messages[0].from_user:
            self._gaps.append(_START_IS_MISSING)
        pairs: list[_Pair] = []
        for asked, answered in zip(messages, messages[1:], strict=False):
            if asked.from_user and not answered.from_user:
                pairs.append(_Pair(len(pairs) + 1, asked, answered))
                if asked.has_files:
                    self._gaps.append(f"turn {len(pairs)} came with a file, which is not imported: add `attach:`")
            elif asked.from_user == answered.from_user:
                self._gaps.append("its questions and answers do not alternate, so a turn is missing: check the turns")
        return pairs

    def _turns_of_execution(self, pairs: list[_Pair]) -> list[PastTurn]:
        """The turn that started an execution, and the decisions that resumed it."""
        stretches = stretches_of(pairs[0].answered.trace, self._flow)
        if len(stretches) > len(pairs):
            self._gaps.append("the flow ran for more turns than there are messages: add the turns that are missing")
        if len(stretches) != len(pairs):
            stretches = [Stretch("", []) for _ in pairs]
        turns = []
        for pair, stretch in zip(pairs, stretches, strict=True):
            message = self._opening(pair) if pair is pairs[0] else self._decision(pair, stretch.decision)
            turns.append(self._turn(pair, message, stretch.visits, paused=pair is not pairs[-1]))
        return turns

    def _untraced_turns(self, pairs: list[_Pair]) -> list[PastTurn]:
        """Without executions, only the words of a message tell a decision from a prompt."""
        messages = [self._opening(pair) for pair in pairs[:1]]
        for earlier, pair in zip(pairs, pairs[1:], strict=False):
            messages.append(self._untraced_message(pair, earlier))
        turns = []
        for position, pair in enumerate(pairs):
            paused = position + 1 < len(pairs) and bool(messages[position + 1].decision)
            turns.append(self._turn(pair, messages[position], [], paused))
        if self._has_human_input() and not any(message.decision for message in messages):
            self._gaps.append("the flow can wait for approval, and the record does not say if it did: check the turns")
        return turns

    def _untraced_message(self, pair: _Pair, earlier: _Pair) -> Message:
        words = pair.asked.content.strip()
        if _has_waiting_tool(earlier.answered):
            if words in _OLDER_BUTTONS:
                return Message(decision=_OLDER_BUTTONS[words])
            self._gaps.append(f"turn {pair.number} may be an approval or a rejection: if so, write it as one")
        elif words in _BUTTONS or not (words or pair.asked.has_files):
            return self._decision(pair, "")
        elif self._has_human_input():
            self._gaps.append(f"turn {pair.number} may be an approval or a rejection: if so, write it as one")
        return self._opening(pair)

    def _has_human_input(self) -> bool:
        return self._flow is not None and any(node.type == HUMAN_INPUT for node in self._flow.nodes)

    def _opening(self, pair: _Pair) -> Message:
        """The prompt or the form that started the flow."""
        content = pair.asked.content
        types = forms.field_types(pair.answered.trace, self._flow)
        form = forms.form_in(content, types) if types else None
        if form is not None:
            return Message(form=form)
        if types is None and forms.looks_like_a_form(content):
            self._gaps.append(f"turn {pair.number} may be a form: if so, write its values under `form:`")
        if pair.number == 1 and (types or content.strip() in _BUTTONS):
            self._gaps.append(_START_IS_MISSING)
        if not content.strip():
            self._gaps.append(f"turn {pair.number} has no text: write what the user did")
            return Message("(no text)")
        return Message(content)

    def _decision(self, pair: _Pair, traced: str) -> Message:
        words = pair.asked.content.strip()
        decision = traced or _BUTTONS.get(words, "")
        if not decision:
            self._gaps.append(f"the record does not say whether turn {pair.number} approved or rejected: set it right")
        # A rejection is the guess that can do no harm.
        return Message(decision=decision or "reject", feedback="" if words in _BUTTONS else words)

    def _turn(self, pair: _Pair, message: Message, visits: list[Visit], paused: bool) -> PastTurn:
        answered = pair.answered
        data = {**answered.reply_parts, "text": answered.content, "agentFlowExecutedData": visits}
        if paused:
            data["action"] = {"id": "answered"}  # The server erases the request once it is answered.
        try:
            reply = read_reply(data, Memory(), flow=self._flow)
        except NoVerdict:
            # The server's words stay out, since they may quote a key or a system prompt.
            self._gaps.append(f"the flow failed in turn {pair.number}: say what should have happened")
            reply = Reply(answered.content, hidden="the flow failed")
        return PastTurn(message, reply, answered.rating, answered.comment)


def _by_execution(pairs: list[_Pair]) -> list[list[_Pair]]:
    executions: list[list[_Pair]] = []
    previous_id = ""
    for pair in pairs:
        if not previous_id or pair.answered.execution_id != previous_id:
            executions.append([])
        executions[-1].append(pair)
        previous_id = pair.answered.execution_id
    return executions


def _has_waiting_tool(answer: StoredMessage) -> bool:
    """An older multi-agent flow lists the call that waits for approval, without a result."""
    calls = coerce.mappings(answer.reply_parts.get("usedTools"))
    return "agentReasoning" in answer.reply_parts and any(not call.get("toolOutput") for call in calls)
