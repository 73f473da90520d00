"""A prediction's JSON as a Reply: what really ran, what it cost, and the errors that hide inside HTTP 200."""

from dataclasses import replace
from typing import Any

from forjinn_spec import coerce
from forjinn_spec.agents.flowise import errors
from forjinn_spec.agents.flowise.canvas import form_field
from forjinn_spec.agents.flowise.errors import SEE_EXECUTIONS, FlowFailed
from forjinn_spec.agents.flowise.node_kinds import read_nodes
from forjinn_spec.agents.flowise.older_flows import read_untraced
from forjinn_spec.agents.flowise.readers.base import NodeReader
from forjinn_spec.agents.flowise.traced_flows import raise_on_dropped_image, read_traced
from forjinn_spec.flow import Flow, Form, FormExpected
from forjinn_spec.model import OUTSIDE_THE_NODES, Aspect, BlindSpot, NoVerdict, Reply
from forjinn_spec.model_output import without_thinking
from forjinn_spec.text import quote

_UNNAMED_PAUSE = "approval"  # Stands for the node, where an older flow does not say which one waits.
_STORED_PARTS = ("usedTools", "sourceDocuments", "agentReasoning", "action")


class Memory:
    """What reading a turn, and answering its pause, needs to know of the earlier ones."""

    def __init__(self, counted: set[str] | None = None) -> None:
        self.paused_at = ""  # The id of the node that the next decision resumes.
        self.older_action: dict[str, Any] | None = None  # What an older multi-agent flow wants back with that decision.
        # The model's messages whose tokens have been counted.
        self.counted = set() if counted is None else counted


def read_reply(data: Any, memory: Memory, sent_image: bool = False, flow: Flow | None = None) -> Reply:
    """Raises NoVerdict for anything but a finished or paused run. The `flow` names what the reply does not."""
    data = coerce.mapping(data)
    _raise_on_error(data)
    nodes = read_nodes(_from_node(memory.paused_at, _trace(data)), flow)
    action = _action(data, nodes)
    if nodes:
        reply = _traced_reply(data, nodes, action, memory, sent_image)
    else:
        reply = read_untraced(data, _answer(data), paused=bool(action), flow=flow)
    memory.paused_at = _paused_node(action, reply)
    memory.older_action = action if action and not _node_of(action) and not nodes else None
    blind_spots = reply.blind_spots + _other_blind_spots(data, reply)
    if not blind_spots and not memory.paused_at:
        return reply
    hiding_tools = [spot.reason for spot in blind_spots if spot.aspect is Aspect.TOOLS]
    hidden = hiding_tools[0] if hiding_tools else ""
    return replace(reply, paused_at=memory.paused_at, blind_spots=blind_spots, hidden=hidden)


def raise_on_unfilled_form(data: Any) -> None:
    """For the reply to a chat's first prompt. A flow that starts with a form has then run with its fields unfilled."""
    trace = _trace(coerce.mapping(data))
    if not trace:
        return
    start = coerce.mapping(coerce.mapping(trace[0].get("data")).get("input"))
    form = coerce.mapping(start.get("form"))
    fields = tuple(form_field(field) for field in coerce.mappings(form.get("inputs")))
    if fields:
        raise FormExpected(Form(fields, coerce.text(form.get("title")), coerce.text(form.get("description"))))


def _traced_reply(
    data: dict[str, Any], nodes: list[NodeReader], action: dict[str, Any], memory: Memory, sent_image: bool
) -> Reply:
    for node in nodes:
        failure = node.failure(run_paused=bool(action))
        if failure:
            path = tuple(each.label for each in nodes[: node.visit + 1])
            raise FlowFailed(failure, path=path, execution_id=coerce.text(data.get("executionId")))
    if sent_image:
        raise_on_dropped_image(nodes)
    return read_traced(data, _answer(data), bool(action), nodes, memory.counted)


def _raise_on_error(data: dict[str, Any]) -> None:
    if data.get("success") is False or (data.get("error") and not data.get("agentFlowExecutedData")):
        raise errors.from_message(coerce.text(coerce.first(data, "message", "error")))
    if data.get("text") is None and data.get("json") is None:
        raise NoVerdict("the reply holds no answer", f"check that `host` is a Forjinn server, or {SEE_EXECUTIONS}")


def _answer(data: dict[str, Any]) -> str:
    if not data.get("text") and data.get("json") is not None:
        return without_thinking(coerce.text(data["json"]))
    return without_thinking(coerce.text(data["text"]))


def _trace(data: dict[str, Any]) -> list[dict[str, Any]]:
    entries = coerce.parsed(data.get("agentFlowExecutedData"))
    if not entries:
        return []
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise NoVerdict("the reply's list of nodes cannot be read", "see whether a proxy alters it")
    return entries


def _from_node(resumed_id: str, entries: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """After an approval the trace repeats the earlier turns' nodes, but for those of the node that was paused."""
    ids = [entry.get("nodeId") for entry in entries]
    if resumed_id and resumed_id in ids:
        return entries[ids.index(resumed_id) :]
    return entries


def _action(data: dict[str, Any], nodes: list[NodeReader]) -> dict[str, Any]:
    """The request for approval, if the run paused. Before Flowise 3.1.2, only the stopped node holds it."""
    action = coerce.mapping(coerce.parsed(data.get("action")))
    if action:
        return action
    for node in reversed(nodes):
        if node.status == "STOPPED" and node.output.get("humanInputAction"):
            return {"data": {"nodeId": node.id}}
    return {}


def _node_of(action: dict[str, Any]) -> str:
    return coerce.text(coerce.mapping(action.get("data")).get("nodeId"))


def _paused_node(action: dict[str, Any], reply: Reply) -> str:
    if not action:
        return ""
    stopped = [node.id for node in reply.nodes or () if node.status == "STOPPED"]
    return _node_of(action) or (stopped[-1] if stopped else _UNNAMED_PAUSE)


def _other_blind_spots(data: dict[str, Any], reply: Reply) -> tuple[BlindSpot, ...]:
    spots = []
    follow_ups = coerce.parsed(coerce.parsed(data.get("followUpPrompts")))  # The server encodes them twice.
    if follow_ups and isinstance(follow_ups, list):
        reason = "a model wrote the flow's follow-up prompts, and the server does not report that call"
        spots.append(BlindSpot(Aspect.MODEL_CALLS, reason, "put the check under `node`", OUTSIDE_THE_NODES))
    for call in reply.tools:
        # A retriever that is a tool joins its documents by blank lines.
        if "\n\n" in call.output.strip() and call.output in (reply.sources or ()):
            reason = f"the result of {quote(call.name)} may be several documents, so their number is unknown"
            remedy = 'turn on "Return Source Documents" in the flow'
            spots.append(BlindSpot(Aspect.SOURCE_COUNT, reason, remedy, call.visit))
    return tuple(spots)


def stored_parts(message: dict[str, Any]) -> dict[str, Any]:
    """What a stored message has of its prediction's JSON. The server may keep each part as a text."""
    return {key: coerce.parsed(message[key]) for key in _STORED_PARTS if message.get(key)}
