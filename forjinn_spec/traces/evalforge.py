"""EvalForge's trace JSON."""

from typing import Any

from forjinn_spec import coerce
from forjinn_spec.traces.plain import FORMAT, Trace, TraceCall, TraceUsage


def read_evalforge(data: dict[str, Any]) -> Trace:
    metadata = coerce.mapping(data.get("metadata"))
    inputs = coerce.mapping(data.get("input"))
    output = coerce.mapping(data.get("output"))
    hints = coerce.mapping(data.get("eval_hints"))
    calls = [_tool_call(step) for step in coerce.mappings(data.get("steps")) if step.get("type") == "tool_call"]
    # Its adapters write 0 where they know no figure.
    tokens = coerce.tokens(metadata.get("total_tokens")) or None
    milliseconds = coerce.amount(metadata.get("duration_ms"))
    return Trace(
        FORMAT,
        answer=coerce.text(output.get("answer")),
        prompt=coerce.text(inputs.get("user")),
        tools=tuple(calls),
        sources=_texts(hints.get("context_documents")) or None,
        usage=(TraceUsage(total=tokens, model=coerce.text(metadata.get("model"))),),
        seconds=milliseconds / 1000 if milliseconds else None,
        system_prompt=coerce.text(inputs.get("system")),
        reference=coerce.text(hints.get("expected_answer")) or None,
        expected_tools=_texts(hints.get("expected_tools")),
    )


def _tool_call(step: dict[str, Any]) -> TraceCall:
    return TraceCall(
        name=coerce.text(step.get("tool")),
        arguments=step.get("input"),
        output=step.get("output"),
        error=coerce.text(step.get("error")),
    )


def _texts(value: Any) -> tuple[str, ...] | None:
    if not isinstance(value, list):
        return None
    return tuple(coerce.text(item) for item in value)
