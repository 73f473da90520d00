"""Our own trace format, which every other is turned into."""

from dataclasses import dataclass
from typing import Any

from forjinn_spec import codec, coerce
from forjinn_spec.agents.flowise import giving_up
from forjinn_spec.model import Aspect, BlindSpot, Exchange, Incident, ModelCall, NoVerdict, Reply, ToolCall
from forjinn_spec.spec.plan import Given
from forjinn_spec.text import brief, did_you_mean, quote

FORMAT = 1


class SeveralRuns(Exception):
    """An export holds more than one conversation, and a case grades one."""

    def __init__(self, count: int, how_to_pick_one: str) -> None:
        self.message = f"this trace holds {count} conversations, and a case grades one"
        self.remedy = f"save each in a file of its own: {how_to_pick_one}"
        super().__init__(self.message)


@dataclass(frozen=True)
class TraceCall:
    """A tool call, with its result or its error."""

    name: str
    arguments: Any = None
    output: Any = None
    error: str = ""
    outcome_unknown: bool = False  # The trace does not show whether it failed.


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
    tools: tuple[TraceCall, ...] | None = None  # The calls that were made.
    offered_tools: tuple[str, ...] | None = None  # The names of the tools that the agent had.
    sources: tuple[str, ...] | None = None  # The retrieved texts. Without any, the tools' results serve.
    usage: tuple[TraceUsage, ...] | None = None
    seconds: float | None = None
    system_prompt: str = ""
    earlier: tuple[TraceTurn, ...] = ()  # The turns before the prompt.
    reference: str | None = None  # The ideal answer.
    expected_tools: tuple[str, ...] | None = None  # The names of the tools that should be called.
    error: str = ""
    tools_incomplete: str = ""  # Why there may be more calls than `tools` lists.
    answer_unknown: str = ""  # Why the trace does not hold the answer.
    possible_tools: tuple[str, ...] = ()  # The names of steps that may have been tool calls.


def usage_of(call: ModelCall, asked_for_tool: bool = False) -> TraceUsage:
    """A model call's token counts, as a trace holds them."""
    return TraceUsage(
        total=call.total, input=call.input, output=call.output, model=call.model, asked_for_tool=asked_for_tool
    )


def read_plain(data: dict[str, Any]) -> Trace:
    """A trace in our own format. Raises ValueError when it is not valid."""
    if data["forjinn_trace"] != FORMAT:
        raise ValueError(f'"forjinn_trace" should be {FORMAT}')
    _refuse_unknown_keys(Trace, [data])
    _refuse_unknown_keys(TraceCall, data.get("tools"))
    _refuse_unknown_keys(TraceUsage, data.get("usage"))
    _refuse_unknown_keys(TraceTurn, data.get("earlier"))
    return codec.decode(Trace, data)


def _refuse_unknown_keys(kind: type, entries: Any) -> None:
    """Ignoring a misspelt key could hide a tool's error."""
    known = ("$schema", *codec.field_names(kind))
    for entry in coerce.mappings(entries):
        for key in entry:
            if key not in known:
                raise ValueError(f'there is no key called "{key}"; {did_you_mean(key, known, "remove it")}')


def given_of(trace: Trace) -> Given:
    """A trace as the exchange that checks look at, or as the error that it ended in."""
    if trace.error:
        return Given(None, error=NoVerdict(f"the traced run failed: {brief(trace.error, 500)}", "trace it again"))
    tools = tuple(_tool_call(call) for call in trace.tools or ())
    reply = Reply(
        answer=trace.answer,
        tools=tools,
        offered_tools=trace.offered_tools,
        hidden=_why_tools_are_hidden(trace),
        sources=_sources(trace, tools),
        model_calls=tuple(_model_call(usage) for usage in trace.usage) if trace.usage else None,
        system_prompt=trace.system_prompt,
        seconds=coerce.amount(trace.seconds),
        blind_spots=_blind_spots(trace),
        incidents=_incidents(trace),
    )
    exchange = Exchange(trace.prompt, reply, reference=trace.reference, expected_tools=trace.expected_tools)
    earlier = tuple(Exchange(turn.prompt, Reply(turn.answer)) for turn in trace.earlier)
    return Given(exchange, earlier)


def _incidents(trace: Trace) -> tuple[Incident, ...]:
    incidents = []
    for answer in [*(turn.answer for turn in trace.earlier), trace.answer]:
        incidents.extend(giving_up.incidents_in(answer, "the agent"))
    return tuple(incidents)


def _why_tools_are_hidden(trace: Trace) -> str:
    if trace.tools is None:
        return trace.tools_incomplete or "the trace does not list its tool calls"
    return trace.tools_incomplete


def _blind_spots(trace: Trace) -> tuple[BlindSpot, ...]:
    spots: list[BlindSpot] = []
    hidden = _why_tools_are_hidden(trace)
    if hidden:
        spots.extend(hidden_steps(hidden, "trace the run with all its steps, or check the answer instead"))
    for call in trace.tools or ():
        if call.outcome_unknown:
            reason = f"the trace does not show how the call to {quote(call.name)} ended"
            spots.append(BlindSpot(Aspect.TOOL_ERRORS, reason, "save the trace with the tools' results"))
    for name in trace.possible_tools:
        reason = f"the trace does not say whether the step {quote(name)} is a tool call"
        remedy = "record it as a tool if it is one, or as an agent, a retriever or a guardrail"
        spots.append(BlindSpot(Aspect.TOOLS, reason, remedy, only_tools=(name,)))
    if trace.answer_unknown:
        spots.append(BlindSpot(Aspect.OUTPUT, trace.answer_unknown, "turn on the capture of message content"))
    return tuple(spots)


def hidden_steps(reason: str, remedy: str) -> tuple[BlindSpot, ...]:
    """All that is unknown when a trace may leave steps out."""
    aspects = (Aspect.TOOLS, Aspect.TOOL_ERRORS, Aspect.MODEL_CALLS, Aspect.MODEL_NAMES)
    return tuple(BlindSpot(aspect, reason, remedy) for aspect in aspects)


def _tool_call(call: TraceCall) -> ToolCall:
    return ToolCall(
        name=call.name, arguments=coerce.storable(call.arguments), output=coerce.text(call.output), error=call.error
    )


def _sources(trace: Trace, tools: tuple[ToolCall, ...]) -> tuple[str, ...] | None:
    """The trace's own sources; without any, what its tools returned."""
    results = tuple(call.output for call in tools if call.output.strip() and not call.error)
    if results and not trace.sources:
        return results
    return trace.sources


def _model_call(usage: TraceUsage) -> ModelCall:
    input_tokens = coerce.tokens(usage.input)
    output_tokens = coerce.tokens(usage.output)
    total = coerce.tokens(usage.total)
    if total is None and input_tokens is not None and output_tokens is not None:
        total = input_tokens + output_tokens
    return ModelCall(
        total=total, input=input_tokens, output=output_tokens, asked_for_tool=usage.asked_for_tool, model=usage.model
    )
