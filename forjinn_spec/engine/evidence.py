"""What is kept of a turn: without secrets, and cut to a size that reports can hold."""

from dataclasses import replace

from forjinn_spec import limits
from forjinn_spec.model import Exchange, Price, Reply, ToolCall, Verdict, cost_of
from forjinn_spec.results import TurnResult
from forjinn_spec.text import clip, show

_NODE_CHARACTERS = 2_000
_LIMIT = limits.EVIDENCE_CHARACTERS


def cost_in(reply: Reply, prices: dict[str, Price]) -> float | None:
    costs = [cost_of(call, prices) for call in reply.model_calls or ()]
    return None if reply.tokens is None or None in costs else round(sum(cost or 0 for cost in costs), 10)


def _kept_call(call: ToolCall) -> ToolCall:
    written = show(call.arguments, 10**9)
    arguments = call.arguments if len(written) <= _LIMIT else clip(written, _LIMIT)
    return replace(call, arguments=arguments, output=clip(call.output, _LIMIT), error=clip(call.error, _LIMIT))


def turn_result(
    exchange: Exchange, verdicts: tuple[Verdict, ...], prices: dict[str, Price], simulated: bool = False
) -> TurnResult:
    """Scrub the exchange first: a cut could leave too little of a key to know it by."""
    reply = exchange.reply
    nodes = reply.nodes and tuple(
        node if len(node.output) <= _NODE_CHARACTERS else replace(node, output=clip(node.output, _NODE_CHARACTERS))
        for node in reply.nodes
    )
    return TurnResult(
        clip(exchange.prompt, _LIMIT),
        clip(reply.answer, _LIMIT),
        verdicts,
        tuple(map(_kept_call, reply.tools)),
        reply.hidden,
        reply.offered_tools or (),
        nodes,
        tuple(clip(source, _LIMIT) for source in reply.sources or ()),
        exchange.reference,
        reply.tokens,
        cost_in(reply, prices),
        reply.seconds,
        simulated,
    )
