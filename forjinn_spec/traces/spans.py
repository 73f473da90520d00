"""A trace from OpenTelemetry spans, by the GenAI or the OpenInference conventions."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from forjinn_spec import coerce
from forjinn_spec.model_output import call_of
from forjinn_spec.traces.content import role_of, text_of
from forjinn_spec.traces.otel import OtelSpan, list_under, spans_in
from forjinn_spec.traces.plain import FORMAT, Trace, TraceCall, TraceUsage, usage_of
from forjinn_spec.traces.transcript import Transcript

_MOST_ANCESTORS = 200  # A damaged file may link its spans in a circle.


@dataclass(frozen=True)
class _Side:
    """The input or the output of a model call, and the names that the conventions have for it."""

    name: str
    older_key: str  # The attribute in earlier versions of the GenAI conventions.
    event_key: str
    role: str  # That of a message which names none.


_INPUT = _Side(name="input", older_key="gen_ai.prompt", event_key="event.gen_ai.user.message", role="user")
_OUTPUT = _Side(name="output", older_key="gen_ai.completion", event_key="event.gen_ai.choice", role="assistant")


class _SpanTree:
    """A run's spans in the order in which they started, and how they are nested."""

    def __init__(self, spans: list[OtelSpan]) -> None:
        self.spans = spans
        self._by_id = {span.id: span for span in spans}

    def of_kind(self, *kinds: str) -> list[OtelSpan]:
        return [span for span in self.spans if span.kind in kinds]

    def is_root(self, span: OtelSpan) -> bool:
        return span.parent_id not in self._by_id

    def ancestors(self, span: OtelSpan) -> Iterator[OtelSpan]:
        for _ in range(_MOST_ANCESTORS):
            if not span.parent_id or self.is_root(span):
                return
            span = self._by_id[span.parent_id]
            yield span

    def tools_around(self, span: OtelSpan) -> list[str]:
        """The names of the tool spans that this one is within."""
        return [ancestor.name for ancestor in self.ancestors(span) if ancestor.kind == "TOOL"]


def read_spans(data: Any) -> Trace | None:
    """The trace in an export of spans. None when it holds no span of an agent."""
    tree = _SpanTree(spans_in(data))
    if not any(span.kind for span in tree.spans):
        return None
    # What a model says inside a tool is a sub-agent's word to its caller, not the answer.
    own_model_calls = [span for span in tree.of_kind("LLM") if not tree.tools_around(span)]
    speakers = own_model_calls or tree.of_kind("AGENT", "CHAIN")
    roots = [span for span in tree.spans if tree.is_root(span)]
    first_input = _transcript(speakers[0], _INPUT) if speakers else Transcript()
    outputs = _trace_of_outputs(speakers)
    return Trace(
        FORMAT,
        answer=outputs.answer or _output_value([*roots, *reversed(speakers)]),
        prompt=_prompt(first_input, roots),
        # The calls that the models asked for serve when no tool has a span of its own.
        tools=_tool_calls(tree) or outputs.tools,
        sources=_documents(tree) or None,
        usage=_usages(tree) or None,
        seconds=_duration(tree),
        system_prompt=first_input.system_prompt,
        earlier=tuple(first_input.turns[:-1]),
        error=_run_error(tree, own_model_calls),
    )


def _trace_of_outputs(speakers: list[OtelSpan]) -> Trace:
    """What the models said, with the results that they were given for their calls."""
    in_order = sorted(speakers, key=lambda span: span.end)
    transcript = Transcript()
    for span in in_order:
        for message in _messages(span, _OUTPUT):
            transcript.add_message(message)
    for span in in_order:
        for message in _messages(span, _INPUT):
            if role_of(message) == "tool":
                # Every later input repeats a result. With its name, a repeat would count as another call.
                transcript.add_message(message | {"name": None})
    return transcript.trace()


def _output_value(spans: list[OtelSpan]) -> str:
    for span in spans:
        text = text_of(_unquoted(span.attribute("output.value", "final_result")))
        if text:
            return text
    return ""


def _prompt(first_input: Transcript, roots: list[OtelSpan]) -> str:
    if first_input.turns and first_input.turns[-1].prompt:
        return first_input.turns[-1].prompt
    for span in roots:
        if "input.value" in span.attributes:
            return coerce.text(_unquoted(span.attributes["input.value"]))
    return ""


def _tool_calls(tree: _SpanTree) -> tuple[TraceCall, ...]:
    # Two layers may each wrap the same call in a span; the outer one counts.
    return tuple(_tool_call(span) for span in tree.of_kind("TOOL") if span.name not in tree.tools_around(span))


def _tool_call(span: OtelSpan) -> TraceCall:
    name = span.attribute("tool.name", "gen_ai.tool.name", "traceloop.entity.name") or span.name
    arguments = span.attribute("gen_ai.tool.call.arguments", "gen_ai.tool.args", "input.value", "tool_arguments")
    if not arguments:
        arguments = span.attribute("traceloop.entity.input", "event.gen_ai.tool.message")
    output = span.attribute("gen_ai.tool.call.result", "gen_ai.output", "output.value", "tool_response")
    if output is None:
        output = span.attribute("traceloop.entity.output", "event.gen_ai.choice")
    return TraceCall(
        name=coerce.text(name).removeprefix("execute_tool "),
        arguments=coerce.parsed(arguments),
        output=output,
        error=span.error,
    )


def _documents(tree: _SpanTree) -> tuple[str, ...]:
    texts = []
    for span in tree.spans:
        for document in list_under(span.attributes, "retrieval.documents"):
            if document.get("document.content"):
                texts.append(coerce.text(document["document.content"]))
    return tuple(texts)


def _usages(tree: _SpanTree) -> tuple[TraceUsage, ...]:
    model_calls = tree.of_kind("LLM")
    # A framework and a provider may each wrap the same call in a span; the inner one counts.
    wrapper_ids: set[str] = set()
    for span in model_calls:
        if _usage(span).total is not None:
            wrapper_ids.update(ancestor.id for ancestor in tree.ancestors(span))
    return tuple(_usage(span) for span in model_calls if span.id not in wrapper_ids)


def _usage(span: OtelSpan) -> TraceUsage:
    counts = {key.removeprefix("gen_ai.usage."): value for key, value in span.attributes.items()}
    for key, value in span.attributes.items():
        if key.startswith("llm.token_count."):
            counts[key.removeprefix("llm.token_count.") + "_tokens"] = value
    model = coerce.text(span.attribute("llm.model_name", "gen_ai.response.model", "gen_ai.request.model"))
    return usage_of(call_of(counts, model), asked_for_tool=bool(_transcript(span, _OUTPUT).calls))


def _duration(tree: _SpanTree) -> float | None:
    start = tree.spans[0].start
    if not start:
        return None
    return round(max(span.end for span in tree.spans) - start, 3)


def _run_error(tree: _SpanTree, own_model_calls: list[OtelSpan]) -> str:
    """Why the run failed, if a root span or the last model call did. A tool's error belongs to its call."""
    last_model_call = max(own_model_calls, key=lambda span: span.end, default=None)
    for span in tree.spans:
        if span.error and (tree.is_root(span) or span is last_model_call):
            return "" if span.kind == "TOOL" else f"{span.name}: {span.error}"
    return ""


def _transcript(span: OtelSpan, side: _Side) -> Transcript:
    transcript = Transcript()
    for message in _messages(span, side):
        transcript.add_message(message)
    return transcript


def _messages(span: OtelSpan, side: _Side) -> list[dict[str, Any]]:
    """What a model was given or said, as chat messages."""
    return _messages_from_keys(span, side) or _messages_from_json(span, side) or _message_from_text(span, side)


def _messages_from_keys(span: OtelSpan, side: _Side) -> list[dict[str, Any]]:
    """From numbered keys, such as llm.input_messages.0.message.role."""
    entries = list_under(span.attributes, f"llm.{side.name}_messages")
    if not entries and side.older_key not in span.attributes:
        entries = list_under(span.attributes, side.older_key)
    messages = []
    for entry in entries:
        fields = {key.removeprefix("message."): value for key, value in entry.items()}
        part_texts = [coerce.text(part.get("message_content.text")) for part in list_under(fields, "contents")]
        message = {
            "role": fields.get("role") or side.role,
            "content": _unquoted(fields.get("content")) or "".join(part_texts),
            "tool_calls": [_with_short_keys(call) for call in list_under(fields, "tool_calls")],
            "tool_call_id": fields.get("tool_call_id"),
        }
        messages.append(message)
    return messages


def _with_short_keys(fields: dict[str, Any]) -> dict[str, Any]:
    """With "name" for "tool_call.function.name", and so on."""
    return {key.rpartition(".")[2]: value for key, value in fields.items()}


def _messages_from_json(span: OtelSpan, side: _Side) -> list[dict[str, Any]]:
    """From one attribute that holds the whole list."""
    return coerce.mappings(coerce.parsed(span.attribute(f"gen_ai.{side.name}.messages", side.older_key)))


def _message_from_text(span: OtelSpan, side: _Side) -> list[dict[str, Any]]:
    """From one attribute or event that holds a single message's text, blocks or calls."""
    written = span.attribute(f"gen_ai.{side.name}", side.older_key, side.event_key)
    if not written:
        return []
    blocks = coerce.mappings(coerce.parsed(written))
    calls = [{"name": block["tool.name"], "args": block.get("tool.args")} for block in blocks if "tool.name" in block]
    if calls:
        return [{"role": "assistant", "tool_calls": calls}]
    if any("text" in block or "toolUse" in block for block in blocks):
        return [{"role": side.role, "content": blocks}]
    return [{"role": side.role, "content": coerce.text(written)}]


def _unquoted(value: Any) -> Any:
    """Some exporters write a text as JSON, quotes and all."""
    parsed = coerce.parsed(value)
    return parsed if isinstance(parsed, str) else value
