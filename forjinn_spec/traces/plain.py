"""Our own trace format, which every other is turned into."""

from dataclasses import dataclass
from typing import Any

from forjinn_spec import codec, coerce
from forjinn_spec.model import Exchange, ModelCall, NoVerdict, Reply, ToolCall
from forjinn_spec.spec.plan import Given
from forjinn_spec.text import brief, did_you_mean

FORMAT = 1


@dataclass(frozen=True)
class TraceCall:
    """A tool call, with its result or its error."""

    name: str
    arguments: Any = None
    output: Any = None
    error: str = ""


@dataclass(frozen=True)
class TraceUsage:
    """The tokens of one model call, or of several together. Null means unknown."""

    total: int | None = None
    input: int | None = None
    output: int | None = None
    model: str = ""
    asked_for_tool: bool = False


@dataclass(frozen=True)
class TraceTurn:
    """An earlier prompt with its answer."""

    prompt: str = ""
    answer: str = ""


@dataclass(frozen=True)
class Trace:
    """A run of any agent. `forjinn_trace` is the format's version, 1. What is left out is unknown, and a check that
    needs it is skipped: write `"tools": []` for a run that called none. With an `error`, the case is an ERROR."""

    forjinn_trace: int
    answer: str
    prompt: str = ""
    tools: tuple[TraceCall, ...] | None = None
    offered_tools: tuple[str, ...] | None = None
    sources: tuple[str, ...] | None = None
    usage: tuple[TraceUsage, ...] | None = None
    seconds: float | None = None
    system_prompt: str = ""
    earlier: tuple[TraceTurn, ...] = ()
    reference: str | None = None
    expected_tools: tuple[str, ...] | None = None
    error: str = ""


def usage_of(call: ModelCall, asked_for_tool: bool = False) -> TraceUsage:
    return TraceUsage(call.total, call.input, call.output, call.model, asked_for_tool)


def read_plain(data: dict[str, Any]) -> Trace:
    """A misspelt key is refused: ignoring it could hide a tool's error."""
    if data["forjinn_trace"] != FORMAT:
        raise ValueError(f'"forjinn_trace" should be {FORMAT}')
    parts: list[tuple[Any, Any]] = [(Trace, [data]), (TraceCall, data.get("tools")), (TraceUsage, data.get("usage"))]
    for kind, values in [*parts, (TraceTurn, data.get("earlier"))]:
        known = ("$schema", *codec.field_names(kind))
        for key in (key for value in coerce.mappings(values) for key in value if key not in known):
            raise ValueError(f'there is no key called "{key}"; {did_you_mean(key, known, "remove it")}')
    return codec.decode(Trace, data)


def given_of(trace: Trace) -> Given:
    if trace.error:
        return Given(None, error=NoVerdict(f"the traced run failed: {brief(trace.error, 500)}", "trace it again"))
    tools = tuple(
        ToolCall(c.name, coerce.storable(c.arguments), coerce.text(c.output), c.error) for c in trace.tools or ()
    )
    results = tuple(call.output for call in tools if call.output.strip() and not call.error)
    reply = Reply(
        trace.answer,
        tools,
        trace.offered_tools,
        "the trace does not list its tool calls" if trace.tools is None else "",
        sources=trace.sources or results or trace.sources,
        model_calls=tuple(map(_model_call, trace.usage)) if trace.usage else None,
        system_prompt=trace.system_prompt,
        seconds=coerce.amount(trace.seconds),
    )
    earlier = tuple(Exchange(turn.prompt, Reply(turn.answer)) for turn in trace.earlier)
    return Given(Exchange(trace.prompt, reply, trace.reference, expected_tools=trace.expected_tools), earlier)


def _model_call(usage: TraceUsage) -> ModelCall:
    read, written, total = (coerce.tokens(number) for number in (usage.input, usage.output, usage.total))
    total = read + written if total is None and read is not None and written is not None else total
    return ModelCall(total, read, written, usage.asked_for_tool, usage.model)
