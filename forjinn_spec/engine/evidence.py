"""What is kept of a turn: without secrets, and cut to a size that reports can hold."""

import json
from dataclasses import replace

from forjinn_spec import limits
from forjinn_spec.model import Exchange, NodeRun, Price, Reply, ToolCall, Verdict, cost_of
from forjinn_spec.results import TurnResult
from forjinn_spec.text import clip

_LIMIT = limits.EVIDENCE_CHARACTERS


def turn_result(
    exchange: Exchange, verdicts: tuple[Verdict, ...], prices: dict[str, Price], simulated: bool = False
) -> TurnResult:
    """The turn as it is stored. Scrub the exchange first: a cut could leave too little of a key to know it by."""
    reply = exchange.reply
    return TurnResult(
        prompt=clip(exchange.prompt, _LIMIT),
        answer=clip(reply.answer, _LIMIT),
        verdicts=verdicts,
        tools=tuple(_clipped_call(call) for call in reply.tools),
        tools_hidden=reply.hidden,
        offered_tools=reply.offered_tools or (),
        nodes=None if reply.nodes is None else tuple(_clipped_node(node) for node in reply.nodes),
        sources=tuple(clip(source, _LIMIT) for source in reply.sources or ()),
        reference=exchange.reference,
        tokens=reply.tokens,
        cost=_cost(reply, prices),
        seconds=reply.seconds,
        simulated=simulated,
    )


def _cost(reply: Reply, prices: dict[str, Price]) -> float | None:
    costs = [cost_of(call, prices) for call in reply.model_calls or ()]
    if reply.tokens is None or None in costs:
        return None
    return round(sum(cost or 0 for cost in costs), 10)


def _clipped_call(call: ToolCall) -> ToolCall:
    written = json.dumps(call.arguments, ensure_ascii=False, default=str)
    arguments = call.arguments if len(written) <= _LIMIT else clip(written, _LIMIT)
    return replace(call, arguments=arguments, output=clip(call.output, _LIMIT), error=clip(call.error, _LIMIT))


def _clipped_node(node: NodeRun) -> NodeRun:
    output = clip(node.output, limits.NODE_CHARACTERS)
    decision = clip(node.decision, limits.NODE_CHARACTERS)
    return replace(node, output=output, decision=decision, state=None, sources=None, offered_tools=None)
