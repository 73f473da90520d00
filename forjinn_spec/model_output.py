"""What any provider's model returns: its token counts, and its reasoning before the answer."""

import re
from typing import Any

from forjinn_spec import coerce
from forjinn_spec.model import ModelCall

_THINKING = re.compile(r"\s*<think>.*?(?:</think>\s*|\Z)", re.S)
_INPUT_KEYS = ("input_tokens", "prompt_tokens", "inputTokens", "promptTokens")
_OUTPUT_KEYS = ("output_tokens", "completion_tokens", "outputTokens", "completionTokens")
_TOTAL_KEYS = ("total_tokens", "totalTokens")
# Anthropic counts these apart from the other input tokens.
_CACHED_INPUT_KEYS = ("cache_creation_input_tokens", "cache_read_input_tokens")


def call_of(usage: Any, model: str = "") -> ModelCall:
    """The token counts in the usage of any provider or framework."""
    usage = coerce.mapping(usage)
    input_tokens = coerce.tokens(coerce.first(usage, *_INPUT_KEYS))
    output_tokens = coerce.tokens(coerce.first(usage, *_OUTPUT_KEYS))
    if input_tokens is None or output_tokens is None:
        return ModelCall(total=coerce.tokens(coerce.first(usage, *_TOTAL_KEYS)), model=model)
    for key in _CACHED_INPUT_KEYS:
        input_tokens += coerce.tokens(usage.get(key)) or 0
    return ModelCall(total=input_tokens + output_tokens, input=input_tokens, output=output_tokens, model=model)


def without_thinking(answer: str) -> str:
    """An answer without the <think> block that it starts with, if any."""
    thinking = _THINKING.match(answer)
    return answer[thinking.end() :] if thinking else answer


def cut_short_reason(metadata: Any) -> str:
    """The provider's own word for stopping a model before its end, such as "length". Empty when it finished."""
    reason = coerce.text(coerce.first(coerce.mapping(metadata), "finish_reason", "stop_reason"))
    return reason if reason in ("length", "max_tokens") else ""
