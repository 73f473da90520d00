"""The true tokens of a node: each model call once. The server's own total counts tool rounds twice."""

from dataclasses import replace
from typing import Any

from forjinn_spec import coerce
from forjinn_spec.model import ModelCall
from forjinn_spec.model_output import call_of


def tool_rounds(node_input: dict[str, Any]) -> list[dict[str, Any]]:
    """The model's own earlier messages, each of which carries the usage of its call."""
    messages = coerce.mappings(node_input.get("messages"))
    return [message for message in messages if isinstance(message.get("usage_metadata"), dict)]


def node_calls(data: dict[str, Any], paused: bool, model: str, counted: set[str]) -> list[ModelCall]:
    """`counted` holds the messages that earlier nodes and turns of the conversation have accounted for."""
    output = coerce.mapping(data.get("output"))
    usage = coerce.mapping(output.get("usageMetadata"))
    rounds = tool_rounds(coerce.mapping(data.get("input")))
    if not rounds and (paused or output.get("usedTools")):
        calls = [ModelCall(total=coerce.tokens(usage.get("total_tokens")), model=model)]
    else:
        calls = _uncounted_calls(rounds, model, counted)
        if not paused and not _repeats_the_rounds(usage):
            calls.append(_last_call(usage, model, had_rounds=bool(rounds)))
    input_price = coerce.amount(usage.get("base_input_cost"))
    output_price = coerce.amount(usage.get("base_output_cost"))
    if input_price is None and output_price is None:
        return calls
    return [replace(call, input_price=input_price, output_price=output_price) for call in calls]


def _uncounted_calls(messages: list[dict[str, Any]], model: str, counted: set[str]) -> list[ModelCall]:
    calls = []
    for message in messages:
        identity = coerce.text(message.get("id") or message.get("tool_calls") or message)
        if identity not in counted:
            counted.add(identity)
            call = call_of(message["usage_metadata"], model)
            calls.append(replace(call, asked_for_tool=bool(message.get("tool_calls"))))
    return calls


def _repeats_the_rounds(usage: dict[str, Any]) -> bool:
    """When a tool's result is returned directly, no model call follows it, and the node's usage is its rounds'."""
    rounds_total = coerce.tokens(usage.get("tool_call_tokens"))
    return "input_tokens" not in usage and bool(rounds_total) and usage.get("total_tokens") == rounds_total


def _last_call(usage: dict[str, Any], model: str, had_rounds: bool) -> ModelCall:
    """Input and output cover the last call alone. Its total also holds any thinking, and `tool_call_tokens`."""
    total = coerce.tokens(usage.get("total_tokens"))
    rounds_total = coerce.tokens(usage.get("tool_call_tokens"))
    if total is not None and rounds_total is not None:
        total = max(total - rounds_total, 0)
    elif had_rounds:
        total = None
    return call_of({**usage, "total_tokens": total}, model)
