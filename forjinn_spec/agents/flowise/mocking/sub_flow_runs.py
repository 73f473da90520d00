"""What the copies of sub-flows did in one chat. A caller hides its sub-flow's calls and swallows its errors."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from forjinn_spec import coerce
from forjinn_spec.agents.flowise.api import Api
from forjinn_spec.agents.flowise.mocking.flow_calls import FlowCall
from forjinn_spec.model import NoVerdict
from forjinn_spec.spec.plan import AgentRef
from forjinn_spec.text import quote

_MOST_EXECUTIONS = 1000
_UNKNOWN = "so it is unknown whether it made a call that no mock answers"


@dataclass(frozen=True)
class SubFlowCopy:
    """The copy of one sub-flow."""

    ref: AgentRef
    name: str  # The original's.
    has_executions: bool  # Only an Agentflow V2 has. Other flows keep messages, and none of a run that crashed.
    is_dead_end: bool = False  # It stands where flows that call each other would go round once more.


@dataclass(frozen=True)
class Findings:
    """What one reading of the copies showed."""

    text: str  # All that they recorded, as JSON.
    doubt: NoVerdict | None  # Why that may not be all that they did.


class SubFlowRuns:
    """Reads the executions and messages of the sub-flows' copies."""

    def __init__(self, api: Api) -> None:
        self._api = api
        self.copies: list[SubFlowCopy] = []
        self.calls_to_older_flows: list[FlowCall] = []

    def read(self, chat_id: str, reply: Any = None) -> Findings:
        records = []
        doubts = []
        for each in self.copies:
            try:
                rows = self._rows(each, chat_id)
            except NoVerdict as unreadable:
                doubts.append(unreadable)
                continue
            records += [_record(row) for row in rows]
            doubts += self._doubts_about(each, rows)
        for call in self.calls_to_older_flows:
            if _went_unanswered(call, [reply, *records]):
                message = f"the flow that {call.title} runs gave no answer and left no record, {_UNKNOWN}"
                doubts.append(NoVerdict(message, "test that flow by itself to see why it fails"))
        return Findings(json.dumps(records), doubts[0] if doubts else None)

    def _rows(self, copy: SubFlowCopy, chat_id: str) -> list[dict[str, Any]]:
        if copy.has_executions:
            query = urlencode({"agentflowId": copy.ref.id, "sessionId": chat_id, "limit": _MOST_EXECUTIONS})
            path = f"/api/v1/executions?{query}"
        else:
            path = f"/api/v1/chatmessage/{copy.ref.id}?{urlencode({'chatId': chat_id})}"
        found = self._api.call(copy.ref, "GET", path)
        page = coerce.mapping(found.data)
        rows = page.get("data", found.data)
        if not isinstance(rows, list) or len(rows) < (coerce.tokens(page.get("total")) or 0):
            failure = found.failure or "the list is not whole"
            message = f"the runs of the sub-flow {quote(copy.name)} could not be read ({failure}), {_UNKNOWN}"
            raise NoVerdict(message, f"see that the server answers GET {path.partition('?')[0]}")
        return coerce.mappings(rows)

    def _doubts_about(self, copy: SubFlowCopy, rows: Sequence[dict[str, Any]]) -> list[NoVerdict]:
        flow = f"the sub-flow {quote(copy.name)}"
        states = {row.get("state") for row in rows}
        if copy.is_dead_end and rows:
            message = f"flows called each other in a circle, and came back to {flow} more often than mocks can follow"
            return [NoVerdict(message, "mock the tool that calls it, by that tool's name")]
        if "INPROGRESS" in states:
            return [NoVerdict(f"{flow} had not finished, {_UNKNOWN}", "test that flow by itself to see why")]
        if states & {"ERROR", "TERMINATED"} and self.calls_to_older_flows:
            # The node that crashed does not list the flows that it called.
            return [NoVerdict(f"{flow} crashed, {_UNKNOWN}", "test that flow by itself to see why it fails")]
        return []


def _record(row: dict[str, Any]) -> list[Any]:
    return [coerce.parsed(row.get(field)) for field in ("executionData", "usedTools", "agentReasoning")]


def _went_unanswered(call: FlowCall, records: list[Any]) -> bool:
    """Whether the call was made and got no answer, which is how a caller shows that the flow crashed."""
    for part in _mappings_within(records):
        if part.get("tool") in call.names and not coerce.text(part.get("toolOutput")).strip():
            return True
        if part.get("nodeId") == call.node_id and _shows_no_answer(part, call):
            return True
    return False


def _shows_no_answer(visit: dict[str, Any], call: FlowCall) -> bool:
    if "messages" in visit:  # A step of a sequential flow.
        return not any(visit["messages"] or ())
    data = coerce.mapping(visit.get("data"))
    content = coerce.text(coerce.mapping(data.get("output")).get("content"))
    if data.get("name") == "toolAgentflow":
        return not content.strip()
    if call.names:  # An Agent node, whose list of tools tells.
        return False
    # For want of a text, an Execute Flow node passes on the server's whole reply.
    whole_reply = coerce.mapping(coerce.parsed(content))
    return whole_reply.get("success") is False or "chatMessageId" in whole_reply


def _mappings_within(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _mappings_within(item)
