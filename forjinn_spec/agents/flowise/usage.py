"""The true tokens of a node: each model call once. The server's own total counts tool rounds twice."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from forjinn_spec import coerce
from forjinn_spec.model import ModelCall
from forjinn_spec.model_output import call_of


def node_calls(data: dict[str, Any], paused: bool, model: str, counted: set[str]) -> Iterator[ModelCall]:
    """`counted` holds the messages that earlier nodes and turns of the conversation have accounted for."""
    output = coerce.mapping(data.get("output"))
    own = coerce.mapping(output.get("usageMetadata"))
    messages = coerce.mappings(coerce.mapping(data.get("input")).get("messages"))
    rounds = [message for message in messages if isinstance(message.get("usage_metadata"), dict)]
    prices = coerce.amount(own.get("base_input_cost")), coerce.amount(own.get("base_output_cost"))

    def priced(call: ModelCall, asked: bool) -> ModelCall:
        return replace(call, asked_for_tool=asked, input_price=prices[0], output_price=prices[1])

    if not rounds and (paused or output.get("usedTools")):
        yield priced(ModelCall(coerce.tokens(own.get("total_tokens")), model=model), False)
        return
    for message in rounds:
        identity = coerce.text(message.get("id") or message.get("tool_calls") or message)
        if identity not in counted:
            counted.add(identity)
            yield priced(call_of(message["usage_metadata"], model), bool(message.get("tool_calls")))
    if not paused:
        yield priced(call_of(own, model), False)
