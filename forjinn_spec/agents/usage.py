"""The true tokens of a node: each model call once. The server's own total counts tool rounds twice."""

from collections.abc import Iterator
from typing import Any

from forjinn_spec.agents import loose
from forjinn_spec.frozen import changed
from forjinn_spec.model import ModelCall


def call_of(usage: Any, model: str = "") -> ModelCall:
    """From the usage of any provider or framework."""
    usage = loose.mapping(usage)
    read = loose.tokens(loose.first(usage, "input_tokens", "prompt_tokens", "inputTokens", "promptTokens"))
    written = loose.tokens(loose.first(usage, "output_tokens", "completion_tokens", "outputTokens", "completionTokens"))
    if read is None or written is None:
        return ModelCall(loose.tokens(loose.first(usage, "total_tokens", "totalTokens")), model=model)
    read += sum(loose.tokens(usage.get(f"cache_{kind}_input_tokens")) or 0 for kind in ("creation", "read"))
    return ModelCall(read + written, read, written, model=model)


def node_calls(data: dict[str, Any], paused: bool, model: str, counted: set[str]) -> Iterator[ModelCall]:
    """`counted` holds the messages that earlier nodes and turns of the conversation have accounted for."""
    output = loose.mapping(data.get("output"))
    own = loose.mapping(output.get("usageMetadata"))
    messages = loose.mappings(loose.mapping(data.get("input")).get("messages"))
    rounds = [message for message in messages if isinstance(message.get("usage_metadata"), dict)]
    prices = loose.amount(own.get("base_input_cost")), loose.amount(own.get("base_output_cost"))

    def priced(call: ModelCall, asked: bool) -> ModelCall:
        return changed(call, asked_for_tool=asked, input_price=prices[0], output_price=prices[1])

    if not rounds and (paused or output.get("usedTools")):
        yield priced(ModelCall(loose.tokens(own.get("total_tokens")), model=model), False)
        return
    for message in rounds:
        identity = loose.text(message.get("id") or message.get("tool_calls") or message)
        if identity not in counted:
            counted.add(identity)
            yield priced(call_of(message["usage_metadata"], model), bool(message.get("tool_calls")))
    if not paused:
        yield priced(call_of(own, model), False)
