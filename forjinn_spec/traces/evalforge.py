"""EvalForge's trace JSON."""

from typing import Any

from forjinn_spec import coerce
from forjinn_spec.traces.plain import FORMAT, Trace, TraceCall, TraceUsage


def read_evalforge(data: dict[str, Any]) -> Trace:
    about, asked, hints = (coerce.mapping(data.get(key)) for key in ("metadata", "input", "eval_hints"))
    steps = [step for step in coerce.mappings(data.get("steps")) if step.get("type") == "tool_call"]
    calls = [
        TraceCall(coerce.text(s.get("tool")), s.get("input"), s.get("output"), coerce.text(s.get("error")))
        for s in steps
    ]
    documents, expected = hints.get("context_documents"), hints.get("expected_tools")
    milliseconds = coerce.amount(about.get("duration_ms"))
    return Trace(
        FORMAT,
        coerce.text(coerce.mapping(data.get("output")).get("answer")),
        coerce.text(asked.get("user")),
        tuple(calls),
        sources=tuple(map(coerce.text, documents)) if isinstance(documents, list) and documents else None,
        # Its adapters write 0 where they know no figure.
        usage=(TraceUsage(coerce.tokens(about.get("total_tokens")) or None, model=coerce.text(about.get("model"))),),
        seconds=milliseconds / 1000 if milliseconds else None,
        system_prompt=coerce.text(asked.get("system")),
        reference=coerce.text(hints.get("expected_answer")) or None,
        expected_tools=tuple(map(coerce.text, expected)) if isinstance(expected, list) else None,
    )
