"""The true tokens of a node: each model call once. The server's own total counts tool rounds twice."""

from dataclasses import replace
from typing import Any

from forjinn_spec import coerce
from forjinn_spec.model import ModelCall
from forjinn_spec.model_output import call_of


def node_calls(data: dict[str, Any], paused: bool, model: str, counted: set[str]) -> list[ModelCall]:
    """`counted` holds the messages that earlier nodes and turns of the conversation have accounted for."""
    output = coerce.mapping(data.get("output"))
    usage = coerce.mapping(output.get("usageMetadata"))
    messages = coerce.mappings(coerce.mapping(data.get("input")).get("messages"))
    tool_rounds = [message for message in messages if isinstance(message.get("usage_metadata"), dict)]
    if not tool_rounds and (paused or output.get("usedTools")):
        calls = [ModelCall(total=coerce.tokens(usage.get("total_tokens")), model=model)]
    else:
        calls = _uncounted_calls(tool_rounds, model, counted)
        if not paused:
            calls.append(call_of(usage, model))
    input_price = coerce.amount(usage.get("base_input_cost"))
    output_price = coerce.amount(usage.get("base_output_cost"))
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
