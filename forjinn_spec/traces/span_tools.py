"""The tool calls of a run, from the tools' own spans and from what the models asked for."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any

from forjinn_spec import coerce
from forjinn_spec.text import quote
from forjinn_spec.traces.blocks import BlockKind, kind_of, plain_block
from forjinn_spec.traces.calls import reports_failure
from forjinn_spec.traces.content import role_of, unwrapped
from forjinn_spec.traces.otel import WHOLE_TRACE, OtelSpan
from forjinn_spec.traces.plain import TraceCall
from forjinn_spec.traces.span_messages import INPUT, OUTPUT, messages_of, stop_reasons, transcript_of, value_of
from forjinn_spec.traces.span_tree import SpanTree
from forjinn_spec.traces.transcript import Transcript

_TOOL_LIKE = re.compile(r"(?i)tool|function_call")
_LANGCHAIN_TEXT_STEPS = ("PromptTemplate", "OutputParser")  # They only build a prompt, or read a reply.
# The steps that LangChain, LangGraph and OpenAI's Agents SDK add to a run by themselves.
_FRAMEWORK_STEP = re.compile(
    r"Runnable.*|Channel(?:Read|Write).*|Branch<.*|__start__|_write|LangGraph|AgentExecutor|Prompt"
    r"|agent|model|tools|call_model|should_continue|tools_condition|Agent workflow|turn"
)
_NAME_KEYS = ("tool.name", "gen_ai.tool.name", "traceloop.entity.name", "ai.toolCall.name")
_ARGUMENT_KEYS = (
    *("gen_ai.tool.call.arguments", "gen_ai.tool.args", "tool_arguments", "ai.toolCall.args"),
    *("traceloop.entity.input", "event.gen_ai.tool.message"),
)
_RESULT_KEYS = (
    *("gen_ai.tool.call.result", "gen_ai.output", "tool_response", "ai.toolCall.result"),
    *("traceloop.entity.output", "event.gen_ai.choice"),
)


@dataclass(frozen=True)
class _TimedCall:
    """A call, with when it was made."""

    time: float
    call: TraceCall


def with_tools_marked(tree: SpanTree) -> SpanTree:
    """Langfuse's older libraries record a tool as a plain span. It is known by the name that a model asked for."""
    asked, _ = _asked_calls(tree)
    names = {each.call.name for each in asked} - {_tool_call(span).name for span in tree.of_kind("TOOL")}
    spans = []
    for span in tree.spans:
        if span.kind == "UNKNOWN" and span.name in names:
            spans.append(replace(span, attributes=span.attributes | {"openinference.span.kind": "TOOL"}))
        else:
            spans.append(span)
    return SpanTree(spans)


def tool_calls(tree: SpanTree) -> tuple[tuple[TraceCall, ...], str]:
    """The calls in their order, and why there may be more."""
    # Two layers may each wrap the same call in a span; the outer one counts.
    tool_spans = [span for span in tree.of_kind("TOOL") if span.name not in tree.tools_around(span)]
    unmatched = [_TimedCall(span.start, _tool_call(span)) for span in tool_spans]
    asked, gap = _asked_calls(tree)
    calls = []
    for request in asked:
        same = [each for each in unmatched if each.call.name == request.call.name]
        if same:
            unmatched.remove(same[0])
            calls.append(replace(same[0], call=_completed(same[0].call, request.call)))
        elif tool_spans and request.call.outcome_unknown:
            gap = gap or f"a model asked for {quote(request.call.name)}, and the trace does not show whether it ran"
        else:
            calls.append(request)
    calls.extend(unmatched)
    calls.extend(_calls_only_in_inputs(tree, {each.call.name for each in calls}))
    in_order = sorted(calls, key=lambda each: each.time)
    return tuple(each.call for each in in_order), gap or _gap_in_spans(tree)


def possible_tools(tree: SpanTree) -> tuple[str, ...]:
    """The names of the steps that may each be a tool which was recorded as another kind of span."""
    work = tree.of_kind("LLM", "TOOL")
    work_within = Counter(ancestor.id for span in work for ancestor in tree.ancestors(span))
    names = []
    for span in tree.of_kind("UNKNOWN", "CHAIN"):
        is_whole_run = work_within[span.id] == len(work) or bool(span.attribute(WHOLE_TRACE))
        is_framework_step = _FRAMEWORK_STEP.fullmatch(span.name) or span.name.endswith(_LANGCHAIN_TEXT_STEPS)
        if span.name and not is_whole_run and not is_framework_step:
            names.append(span.name)
    return tuple(dict.fromkeys(names))


def _completed(ran: TraceCall, asked: TraceCall) -> TraceCall:
    """A tool's span, with what only the model's messages hold."""
    arguments = asked.arguments if ran.arguments is None else ran.arguments
    if ran.output is not None:
        return replace(ran, arguments=arguments)
    outcome_unknown = ran.outcome_unknown and asked.outcome_unknown
    error = ran.error or asked.error
    return replace(ran, arguments=arguments, output=asked.output, error=error, outcome_unknown=outcome_unknown)


def _tool_call(span: OtelSpan) -> TraceCall:
    name = coerce.text(span.attribute(*_NAME_KEYS) or span.name)
    arguments = span.attribute(*_ARGUMENT_KEYS) or value_of(span, INPUT)
    output = span.attribute(*_RESULT_KEYS)
    if output is None:
        output = value_of(span, OUTPUT)
    error = span.error
    result = coerce.parsed(output)
    message = unwrapped(coerce.mapping(result))  # LangChain's tools return a message.
    is_failed_message = "tool_call_id" in message and message.get("status") == "error"
    if not error and (reports_failure(result) or reports_failure(message.get("content")) or is_failed_message):
        error = coerce.text(output)
    return TraceCall(
        name=name.removeprefix("execute_tool ").removeprefix("tools/call "),
        arguments=coerce.parsed(arguments),
        output=output,
        error=error,
        outcome_unknown=output is None and not error and not span.has_ended,
    )


def _asked_calls(tree: SpanTree) -> tuple[list[_TimedCall], str]:
    """The calls in the models' outputs, with the results in their next inputs, and why there may be more."""
    speakers = [span for span in tree.of_kind("LLM") if messages_of(span, OUTPUT)] or tree.of_kind("AGENT", "CHAIN")
    # A framework and a provider may each wrap the same call in a span; the inner one counts.
    wrapper_ids = set()
    for span in speakers:
        for outer in takewhile(lambda ancestor: ancestor.kind != "TOOL", tree.ancestors(span)):
            if outer.kind == "LLM":
                wrapper_ids.add(outer.id)
    transcript = Transcript()
    times: list[float] = []
    for span in sorted(speakers, key=lambda span: span.end):
        if span.id in wrapper_ids:
            continue
        for result in _new_results(messages_of(span, INPUT)):
            transcript.log.add_result_of_known_call(result)
        for message in messages_of(span, OUTPUT):
            transcript.add_message(message)
        times.extend(span.end for _ in transcript.log.calls[len(times) :])
    timed = [_TimedCall(time, call) for time, call in zip(times, transcript.log.calls, strict=True)]
    return timed, transcript.log.gap


def _new_results(messages: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The results after the model's last message. Every later input repeats the ones before it."""
    results: list[dict[str, Any]] = []
    for message in messages:
        role = role_of(message)
        message = unwrapped(message)
        blocks = [
            plain_block(block) for block in [message, *coerce.mappings(coerce.first(message, "content", "parts"))]
        ]
        found = [block for block in blocks if kind_of(block) is BlockKind.RESULT]
        if role == "assistant":
            results = []
        elif found:
            results.extend(found)
        elif role == "tool":
            results.append(message)
    return results


def _calls_only_in_inputs(tree: SpanTree, known_names: set[str]) -> list[_TimedCall]:
    """A model's input shows the calls since the user's last message, even when their own spans are missing."""
    calls: list[_TimedCall] = []
    for span in reversed(tree.of_kind("LLM")):
        transcript = Transcript()
        calls_before_prompt = 0
        for message in messages_of(span, INPUT):
            turns_before = len(transcript.turns)
            transcript.add_message(message)
            if role_of(message) == "user" and len(transcript.turns) > turns_before:
                calls_before_prompt = len(transcript.log.calls)
        new_calls = [call for call in transcript.log.calls[calls_before_prompt:] if call.name not in known_names]
        calls.extend(_TimedCall(span.start, call) for call in new_calls)
        known_names = known_names | {call.name for call in new_calls}
    return calls


def _gap_in_spans(tree: SpanTree) -> str:
    """Why the spans may not show every call."""
    tool_spans = tree.of_kind("TOOL")
    for span in tree.spans:
        hints_at_tool = not span.kind and not tool_spans and any(map(_TOOL_LIKE.search, span.attributes))
        is_unknown_step = span.kind == "UNKNOWN" and not span.name.endswith(_LANGCHAIN_TEXT_STEPS)
        if tree.is_leaf(span) and (is_unknown_step or hints_at_tool):
            return f"the trace does not say what kind of step {quote(span.name)} is, so it may be a tool call"
        if span.kind == "AGENT" and tree.is_leaf(span) and tree.of_kind("LLM", "TOOL"):
            return f"the trace does not show the steps of the agent {quote(span.name)}, so it may have called tools"
    for span in tree.of_kind("LLM"):
        reasons = coerce.text(stop_reasons(span) or None)
        if _TOOL_LIKE.search(reasons):
            has_later_tool = any(tool.start >= span.start for tool in tool_spans)
            if not has_later_tool and not transcript_of(span, OUTPUT).log.calls:
                return f"the model in {quote(span.name)} asked for tools, and the trace does not say which"
        elif not reasons and not tool_spans and not messages_of(span, OUTPUT):
            return f"the trace does not hold what the model in {quote(span.name)} said, so it may have called tools"
    if not tree.of_kind("LLM", "TOOL"):
        return "the trace has no span of a model or a tool, so it does not show what the agent did"
    return ""
