"""OpenTelemetry spans, by the GenAI or the OpenInference conventions."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from forjinn_spec import coerce, limits
from forjinn_spec.model_output import call_of
from forjinn_spec.traces.messages import Transcript, role_of, text_of
from forjinn_spec.traces.plain import FORMAT, Trace, TraceCall, TraceUsage, usage_of

_OPERATIONS = dict.fromkeys(("chat", "call_llm", "text_completion", "generate_content", "completion"), "LLM")
_OPERATIONS |= {"execute_tool": "TOOL", "tool": "TOOL", "invoke_agent": "AGENT", "retrieval": "RETRIEVER"}


@dataclass(frozen=True)
class _Span:
    id: str
    parent: str
    name: str
    start: float
    end: float
    values: dict[str, Any]
    error: str

    @property
    def kind(self) -> str:
        named = coerce.text(
            coerce.first(self.values, "gen_ai.operation.name", "traceloop.span.kind", "llm.request.type")
        )
        guess = "TOOL" if "gen_ai.tool.name" in self.values else ""
        return coerce.text(self.values.get("openinference.span.kind")).upper() or _OPERATIONS.get(named, guess)

    def listed(self, prefix: str) -> list[dict[str, Any]]:
        """`prefix.0.a` and `prefix.1.a` as [{a: …}, {a: …}]."""
        return _listed(self.values, prefix)


def _listed(values: dict[str, Any], prefix: str) -> list[dict[str, Any]]:
    found: dict[int, dict[str, Any]] = {}
    for key, value in values.items():
        index, _, rest = key.removeprefix(f"{prefix}.").partition(".")
        if key.startswith(f"{prefix}.") and (number := coerce.tokens(index)) is not None:
            found.setdefault(number, {})[rest] = value
    return [found[number] for number in sorted(found)]


def _value(value: Any, depth: int = 0) -> Any:
    """OTLP wraps every value in its type."""
    if not isinstance(value, dict) or len(value) != 1 or depth > limits.NESTING:
        return value
    ((kind, inner),) = value.items()
    items = coerce.mappings(coerce.mapping(inner).get("values"))
    if kind in ("arrayValue", "array_value"):
        return [_value(item, depth + 1) for item in items]
    if kind in ("kvlistValue", "kvlist_value"):
        return {coerce.text(item.get("key")): _value(item.get("value"), depth + 1) for item in items}
    return inner if kind.lower().endswith("value") and kind != "value" else value


def _flattened(value: Any, path: str, depth: int = 0) -> Iterator[tuple[str, Any]]:
    """Phoenix exports dotted keys as nested data; the flat keys are added beside it."""
    yield path, value
    if isinstance(value, dict | list) and depth < 10:
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _flattened(item, f"{path}.{key}", depth + 1)


def _attributes(given: Any) -> dict[str, Any]:
    pairs = coerce.mapping(given) or {coerce.text(a.get("key")): _value(a.get("value")) for a in coerce.mappings(given)}
    return {path: item for key, value in pairs.items() for path, item in _flattened(value, key)}


def _seconds(value: Any) -> float:
    with suppress(ValueError, TypeError, OverflowError):
        if isinstance(value, list) and len(value) == 2:
            return float(value[0]) + float(value[1]) / 1e9
        return float(value) / next((unit for unit in (1e9, 1e6, 1e3) if float(value) > unit * 1e8), 1)
    with suppress(ValueError, OverflowError, OSError):
        # Python 3.10 reads neither "Z" nor nanoseconds.
        written = re.sub(r"\.\d+", lambda digits: digits[0].ljust(7, "0")[:7], coerce.text(value))
        return datetime.fromisoformat(written.replace("Z", "+00:00")).timestamp()
    return 0.0


def _span(entry: dict[str, Any]) -> _Span:
    values, status = _attributes(entry.get("attributes")), coerce.mapping(entry.get("status"))
    for event in coerce.mappings(coerce.first(entry, "events", "span_events")):
        name, its = coerce.text(coerce.first(event, "name", "event_name")), _attributes(event.get("attributes"))
        values = {key: value for key, value in its.items() if key.startswith("gen_ai.")} | values
        values |= {f"event.{name}": coerce.first(its, "message", "content")}
    code = coerce.text(coerce.first(status, "code", "status_code") or entry.get("status_code"))
    failed = code == "2" or "ERROR" in code.upper() or values.get("gen_ai.tool.status") == "error"
    return _Span(
        coerce.text(coerce.first(entry, "spanId", "span_id") or coerce.mapping(entry.get("context")).get("span_id")),
        coerce.text(coerce.first(entry, "parentSpanId", "parent_span_id", "parent_id")),
        coerce.text(entry.get("name")),
        _seconds(coerce.first(entry, "startTimeUnixNano", "start_time_unix_nano", "start_time", "startTime")),
        _seconds(coerce.first(entry, "endTimeUnixNano", "end_time_unix_nano", "end_time", "endTime")),
        values,
        coerce.text(coerce.first(status, "message", "description") or "it failed") if failed else "",
    )


def _entries(data: Any, depth: int = 0) -> Iterator[dict[str, Any]]:
    holders = ("resourceSpans", "resource_spans", "batches", "scopeSpans", "scope_spans", "spans", "data")
    for item in coerce.mappings(data if isinstance(data, list) else [data]):
        if (inner := coerce.first(item, *holders, "instrumentationLibrarySpans")) is not None and depth < 5:
            yield from _entries(inner, depth + 1)
        elif item.keys() & {"spanId", "span_id", "context"} and "name" in item:
            yield item


def _unquoted(value: Any) -> Any:
    """Some exporters write a text as JSON, quotes and all."""
    return inner if isinstance(inner := coerce.parsed(value), str) else value


def _messages(span: _Span, side: str) -> list[dict[str, Any]]:
    """What a model was given (`input`) or said (`output`), as chat messages."""
    older = "gen_ai.prompt" if side == "input" else "gen_ai.completion"
    flat = span.listed(f"llm.{side}_messages") or ([] if older in span.values else span.listed(older))
    found = []
    for message in ({key.removeprefix("message."): value for key, value in each.items()} for each in flat):
        parts = "".join(coerce.text(part.get("message_content.text")) for part in _listed(message, "contents"))
        calls = [
            {key.rpartition(".")[2]: value for key, value in call.items()} for call in _listed(message, "tool_calls")
        ]
        role = message.get("role") or ("user" if side == "input" else "assistant")
        text = _unquoted(message.get("content")) or parts
        found.append({"role": role, "content": text, "tool_calls": calls, "tool_call_id": message.get("tool_call_id")})
    if found := found or coerce.mappings(coerce.parsed(coerce.first(span.values, f"gen_ai.{side}.messages", older))):
        return found
    event = "event.gen_ai.user.message" if side == "input" else "event.gen_ai.choice"
    said = coerce.first(span.values, f"gen_ai.{side}", older, event)
    blocks = coerce.mappings(coerce.parsed(said))
    if calls := [each for each in blocks if "tool.name" in each]:
        asked = [{"name": call["tool.name"], "args": call.get("tool.args")} for call in calls]
        return [{"role": "assistant", "tool_calls": asked}]
    content = blocks if any("text" in block or "toolUse" in block for block in blocks) else coerce.text(said)
    return [{"role": "user" if side == "input" else "assistant", "content": content}] if said else []


def _tool_call(span: _Span) -> TraceCall:
    values = span.values
    name = coerce.first(values, "tool.name", "gen_ai.tool.name", "traceloop.entity.name") or span.name
    arguments = coerce.first(values, "gen_ai.tool.call.arguments", "gen_ai.tool.args", "input.value", "tool_arguments")
    arguments = arguments or coerce.first(values, "traceloop.entity.input", "event.gen_ai.tool.message")
    output = coerce.first(values, "gen_ai.tool.call.result", "gen_ai.output", "output.value", "tool_response")
    output = coerce.first(values, "traceloop.entity.output", "event.gen_ai.choice") if output is None else output
    return TraceCall(coerce.text(name).removeprefix("execute_tool "), coerce.parsed(arguments), output, span.error)


def _usage(span: _Span) -> TraceUsage:
    counts = {key.removeprefix("gen_ai.usage."): value for key, value in span.values.items()}
    counts |= {f"{k[16:]}_tokens": value for k, value in span.values.items() if k.startswith("llm.token_count.")}
    model = coerce.first(span.values, "llm.model_name", "gen_ai.response.model", "gen_ai.request.model")
    said = Transcript()
    for message in _messages(span, "output"):
        said.add(message)
    return usage_of(call_of(counts, coerce.text(model)), bool(said.calls))


def read_spans(data: Any) -> Trace | None:
    entries = list(_entries(data))
    spans = sorted({(s.id, s.name, s.start): s for s in map(_span, entries)}.values(), key=lambda span: span.start)
    if not any(span.kind for span in spans):
        return None
    by_id = {span.id: span for span in spans}

    def above(span: _Span) -> Iterator[_Span]:
        for _ in range(200):  # A damaged file may link its spans in a circle.
            if not span.parent or span.parent not in by_id:
                return
            yield (span := by_id[span.parent])

    models = [span for span in spans if span.kind == "LLM"]
    # A framework and a provider may each wrap the same call in a span; the inner one counts.
    wrappers = {outer.id for span in models if _usage(span).total is not None for outer in above(span)}
    # What a model says inside a tool is a sub-agent's word to its caller, not the answer.
    own = [span for span in models if all(outer.kind != "TOOL" for outer in above(span))]
    speakers = own or [span for span in spans if span.kind in ("AGENT", "CHAIN")]
    trace = _conversation(speakers, [span for span in spans if span.parent not in by_id])
    called = [span for span in spans if span.kind == "TOOL"]
    tools = [_tool_call(s) for s in called if not any(o.kind == "TOOL" and o.name == s.name for o in above(s))]
    documents = [each.get("document.content") for span in spans for each in span.listed("retrieval.documents")]
    last = max(own, key=lambda span: span.end, default=None)
    failed = next((span for span in spans if span.error and (span.parent not in by_id or span is last)), None)
    return replace(
        trace,
        tools=tuple(tools) or trace.tools,
        sources=tuple(map(coerce.text, filter(None, documents))) or None,
        usage=tuple(_usage(span) for span in models if span.id not in wrappers) or None,
        seconds=round(max(span.end for span in spans) - spans[0].start, 3) if spans[0].start else None,
        error=f"{failed.name}: {failed.error}" if failed and failed.kind != "TOOL" else "",
    )


def _conversation(speakers: list[_Span], roots: list[_Span]) -> Trace:
    """The tools here are those that the models asked for; they serve when no tool has a span of its own."""
    said, results = Transcript(), list[dict[str, Any]]()
    for span in sorted(speakers, key=lambda span: span.end):
        for message in _messages(span, "output"):
            said.add(message)
        results += (message for message in _messages(span, "input") if role_of(message) == "tool")
    for message in results:
        said.add(message | {"name": None})
    heard = Transcript()
    for message in _messages(speakers[0], "input") if speakers else ():
        heard.add(message)
    spoken = said.trace()
    answer = spoken.answer
    for span in [*roots, *reversed(speakers)]:
        answer = answer or text_of(_unquoted(coerce.first(span.values, "output.value", "final_result")))
    prompt = heard.turns[-1].prompt if heard.turns else ""
    prompt = prompt or next(
        (coerce.text(_unquoted(s.values["input.value"])) for s in roots if "input.value" in s.values), ""
    )
    system = "\n\n".join(filter(None, heard.system))
    return Trace(FORMAT, answer, prompt, spoken.tools, system_prompt=system, earlier=tuple(heard.turns[:-1]))
