"""One visit to a node, cut out of a reply so that any check can read it like a turn."""

from dataclasses import replace
from typing import TypeVar

from forjinn_spec.model import Aspect, BlindSpot, Exchange, Incident, ModelCall, NodeRun, Reply, ToolCall

# The types of node that call no tool and no other flow.
_QUIET_TYPES = (
    "startAgentflow",
    "llmAgentflow",
    "conditionAgentflow",
    "conditionAgentAgentflow",
    "humanInputAgentflow",
    "directReplyAgentflow",
    "httpAgentflow",
    "retrieverAgentflow",
    "customFunctionAgentflow",
    "loopAgentflow",
)
_Call = TypeVar("_Call", ToolCall, ModelCall)
_Placed = TypeVar("_Placed", ToolCall, ModelCall, BlindSpot, Incident)


def visits_to(name: str, turn: Exchange) -> list[Exchange]:
    """Each visit to the node in this turn, as a turn of its own."""
    nodes = turn.reply.nodes or ()
    positions = [position for position, node in enumerate(nodes) if node.is_named(name)]
    return [replace(turn, reply=_reply_of_visit(turn.reply, nodes, position)) for position in positions]


def _reply_of_visit(reply: Reply, nodes: tuple[NodeRun, ...], position: int) -> Reply:
    node = nodes[position]
    span = range(_first_child(nodes, position), position + 1)
    own_nodes = nodes[span.start : span.stop]

    tools = tuple(_with_visit(call, nodes) for call in reply.tools)
    model_calls = None
    if reply.model_calls is not None:
        model_calls = _within(span, tuple(_with_visit(call, nodes) for call in reply.model_calls))
    blind_spots = _within(span, reply.blind_spots)
    if node.type not in _QUIET_TYPES:
        blind_spots += _unplaced_spots(reply, tools)
    hiding_tools = [spot.reason for spot in blind_spots if spot.aspect is Aspect.TOOLS]

    visit = replace(
        reply,
        answer=node.output,
        tools=_within(span, tools),
        model_calls=model_calls,
        hidden=hiding_tools[0] if hiding_tools else "",
        blind_spots=blind_spots,
        incidents=_within(span, reply.incidents),
        nodes=own_nodes,
        paused_at=reply.paused_at if node.status == "STOPPED" else "",
        seconds=node.seconds,
        first_token_seconds=None,
    )
    # Recordings of format 1 and some traces know these only for the whole turn.
    if all(each.state is None and each.sources is None and each.offered_tools is None for each in nodes):
        return visit
    return replace(
        visit,
        state=node.state,
        sources=_joined([each.sources for each in own_nodes]),
        offered_tools=_joined([each.offered_tools for each in own_nodes]),
    )


def _first_child(nodes: tuple[NodeRun, ...], position: int) -> int:
    """Where a visit begins. The children of an Iteration node stand just before it."""
    holders = {nodes[position].id}
    first = position
    while first > 0 and nodes[first - 1].parent and nodes[first - 1].parent in holders:
        first -= 1
        holders.add(nodes[first].id)
    return first


def _with_visit(call: _Call, nodes: tuple[NodeRun, ...]) -> _Call:
    """A call that is known only by its node belongs to that node's first visit."""
    ids = [node.id for node in nodes]
    if call.visit is None and call.node and call.node in ids:
        return replace(call, visit=ids.index(call.node))
    return call


def _within(span: range, items: tuple[_Placed, ...]) -> tuple[_Placed, ...]:
    """Those of these visits, numbered from the first of them."""
    return tuple(
        replace(item, visit=item.visit - span.start) for item in items if item.visit is not None and item.visit in span
    )


def _unplaced_spots(reply: Reply, tools: tuple[ToolCall, ...]) -> tuple[BlindSpot, ...]:
    """What the reply hides without saying at which node."""
    spots = [spot for aspect in Aspect for spot in reply.blind_spots_of(aspect) if spot.visit is None]
    if any(call.visit is None for call in tools):
        reason = "the reply does not say which node made its calls"
        spots += [BlindSpot(aspect, reason) for aspect in (Aspect.TOOLS, Aspect.MODEL_CALLS, Aspect.SOURCES)]
    return tuple(spots)


def _joined(lists: list[tuple[str, ...] | None]) -> tuple[str, ...] | None:
    if all(texts is None for texts in lists):
        return None
    return tuple(text for texts in lists for text in texts or ())
