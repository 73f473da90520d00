"""EvalForge's trace JSON."""

from typing import Any

from forjinn_spec.agents import loose
from forjinn_spec.agents.traces.plain import FORMAT, Trace, TraceCall, TraceUsage


def read_evalforge(data: dict[str, Any]) -> Trace:
    about, asked, hints = (loose.mapping(data.get(key)) for key in ("metadata", "input", "eval_hints"))
    steps = [step for step in loose.mappings(data.get("steps")) if step.get("type") == "tool_call"]
    calls = [
        TraceCall(loose.text(s.get("tool")), s.get("input"), s.get("output"), loose.text(s.get("error"))) for s in steps
    ]
    documents, expected = hints.get("context_documents"), hints.get("expected_tools")
    milliseconds = loose.amount(about.get("duration_ms"))
    return Trace(
        FORMAT,
        loose.text(loose.mapping(data.get("output")).get("answer")),
        loose.text(asked.get("user")),
        tuple(calls),
        sources=tuple(map(loose.text, documents)) if isinstance(documents, list) and documents else None,
        # Its adapters write 0 where they know no figure.
        usage=(TraceUsage(loose.tokens(about.get("total_tokens")) or None, model=loose.text(about.get("model"))),),
        seconds=milliseconds / 1000 if milliseconds else None,
        system_prompt=loose.text(asked.get("system")),
        reference=loose.text(hints.get("expected_answer")) or None,
        expected_tools=tuple(map(loose.text, expected)) if isinstance(expected, list) else None,
    )
