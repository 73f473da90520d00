"""What any provider's model returns: its token counts, and its reasoning before the answer."""

import re
from typing import Any

from forjinn_spec import coerce
from forjinn_spec.model import ModelCall

_THINKING = re.compile(r"\s*<think>.*?(?:</think>\s*|\Z)", re.S)


def call_of(usage: Any, model: str = "") -> ModelCall:
    """From the usage of any provider or framework."""
    usage = coerce.mapping(usage)
    read = coerce.tokens(coerce.first(usage, "input_tokens", "prompt_tokens", "inputTokens", "promptTokens"))
    written = coerce.tokens(
        coerce.first(usage, "output_tokens", "completion_tokens", "outputTokens", "completionTokens")
    )
    if read is None or written is None:
        return ModelCall(coerce.tokens(coerce.first(usage, "total_tokens", "totalTokens")), model=model)
    read += sum(coerce.tokens(usage.get(f"cache_{kind}_input_tokens")) or 0 for kind in ("creation", "read"))
    return ModelCall(read + written, read, written, model=model)


def without_thinking(answer: str) -> str:
    return answer[thought.end() :] if (thought := _THINKING.match(answer)) else answer
