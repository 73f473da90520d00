"""OpenTelemetry's spans in one form, whichever exporter wrote them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from forjinn_spec import coerce, limits

# The keys under which exporters nest their spans.
_CONTAINER_KEYS = (
    "resourceSpans",
    "resource_spans",
    "batches",
    "scopeSpans",
    "scope_spans",
    "spans",
    "data",
    "instrumentationLibrarySpans",
)
_CONTAINER_DEPTH = 5
_ATTRIBUTE_DEPTH = 10
_STATUS_ERROR = "2"
WHOLE_TRACE = "forjinn.whole_trace"  # Our attribute for a span that stands for a trace, not for a step in it.
STILL_RUNNING = "forjinn.still_running"  # Our attribute for a span whose end time is only a stand-in.
# The GenAI conventions' operations, by OpenInference's names for them.
_KINDS = {
    "chat": "LLM",
    "call_llm": "LLM",
    "text_completion": "LLM",
    "generate_content": "LLM",
    "completion": "LLM",
    "execute_tool": "TOOL",
    "tool": "TOOL",
    "invoke_agent": "AGENT",
    "invoke_workflow": "CHAIN",
    "retrieval": "RETRIEVER",
    "embeddings": "EMBEDDING",
    "create_agent": "SETUP",
}
# Langfuse's types, where OpenInference has another name. Its plain spans and events can be anything.
_LANGFUSE_KINDS = {"GENERATION": "LLM", "SPAN": "UNKNOWN", "EVENT": "UNKNOWN"}
_KNOWN_KINDS = {*_KINDS.values(), "RERANKER", "GUARDRAIL", "EVALUATOR", "PROMPT"}
_MESSAGE_EVENT = re.compile(r"gen_ai\.(system|user|assistant|tool)\.message")


@dataclass(frozen=True)
class OtelSpan:
    """One timed operation of a run."""

    id: str
    parent_id: str
    name: str
    start: float  # In seconds since 1970, or 0 when unknown; so is `end`.
    end: float
    attributes: dict[str, Any]  # By dotted key. An event's text is under "event.NAME".
    error: str  # Empty unless the operation failed.
    trace_id: str = ""

    @property
    def kind(self) -> str:
        """LLM, TOOL, AGENT, CHAIN and so on. UNKNOWN for another step of an agent, and "" for any other span."""
        kind = coerce.text(self.attribute("openinference.span.kind", "langfuse.observation.type")).upper()
        kind = _LANGFUSE_KINDS.get(kind, kind)
        if kind in _KNOWN_KINDS:
            return kind
        operation = coerce.text(self.attribute("gen_ai.operation.name", "traceloop.span.kind", "llm.request.type"))
        if operation in _KINDS:
            return _KINDS[operation]
        if self.attribute("gen_ai.tool.name", "ai.toolCall.name") or self.attribute("mcp.method.name") == "tools/call":
            return "TOOL"
        return "UNKNOWN" if kind or "gen_ai.operation.name" in self.attributes else ""

    @property
    def has_ended(self) -> bool:
        return bool(self.end) and not self.attribute(STILL_RUNNING)

    def attribute(self, *keys: str) -> Any:
        """The first of these attributes that is set, or None."""
        return coerce.first(self.attributes, *keys)


def spans_in(data: Any) -> list[OtelSpan]:
    """The spans in an export, each once, in the order in which they started."""
    unique = {}
    logged = _logged_attributes(data)
    for entry in _entries(data):
        span = _read_span(entry)
        span = replace(span, attributes=logged.get(span.id, {}) | span.attributes)
        unique[span.id, span.name, span.start] = span
    return sorted(unique.values(), key=lambda span: span.start)


def list_under(attributes: dict[str, Any], prefix: str) -> list[dict[str, Any]]:
    """The keys `prefix.0.a` and `prefix.1.a` as [{a: …}, {a: …}]."""
    items: dict[int, dict[str, Any]] = {}
    for key, value in attributes.items():
        if not key.startswith(f"{prefix}."):
            continue
        digits, _, rest = key.removeprefix(f"{prefix}.").partition(".")
        index = coerce.tokens(digits)
        if index is not None:
            items.setdefault(index, {})[rest] = value
    return [items[index] for index in sorted(items)]


def _entries(data: Any, depth: int = 0) -> Iterator[dict[str, Any]]:
    for item in coerce.mappings(data if isinstance(data, list) else [data]):
        nested = coerce.first(item, *_CONTAINER_KEYS)
        if nested is not None and depth < _CONTAINER_DEPTH:
            yield from _entries(nested, depth + 1)
        elif "name" in item and any(key in item for key in ("spanId", "span_id", "context")):
            yield item


def _logged_attributes(data: Any) -> dict[str, dict[str, Any]]:
    """By span id, the content that some libraries write to log records, which the console exporter prints too."""
    by_span: dict[str, dict[str, Any]] = {}
    for record in coerce.mappings(data):
        if "name" in record or "body" not in record:
            continue
        attributes = by_span.setdefault(coerce.text(record.get("span_id")), {})
        own = _attributes(record.get("attributes"))
        attributes.update({key: value for key, value in own.items() if key.startswith("gen_ai.")})
        event_name = coerce.text(record.get("event_name") or own.get("event.name"))
        body = coerce.mapping(coerce.parsed(record["body"]))
        speaker = _MESSAGE_EVENT.fullmatch(event_name)
        message = coerce.mapping(body.get("message"))
        if speaker:
            _append(attributes, "gen_ai.input.messages", {"role": speaker[1]} | body)
        elif event_name == "gen_ai.choice" and message.keys() & {"content", "tool_calls"}:
            said = {"role": "assistant", "finish_reason": body.get("finish_reason")} | message
            _append(attributes, "gen_ai.output.messages", said)
    return by_span


def _append(attributes: dict[str, Any], key: str, message: dict[str, Any]) -> None:
    attributes[key] = [*coerce.mappings(attributes.get(key)), message]


def _read_span(entry: dict[str, Any]) -> OtelSpan:
    attributes = _attributes_with_events(entry)
    context = coerce.mapping(entry.get("context"))
    span_id = coerce.first(entry, "spanId", "span_id") or context.get("span_id")
    return OtelSpan(
        id=coerce.text(span_id),
        parent_id=coerce.first_text(entry, "parentSpanId", "parent_span_id", "parent_id"),
        name=coerce.text(entry.get("name")),
        start=_seconds(coerce.first(entry, "startTimeUnixNano", "start_time_unix_nano", "start_time", "startTime")),
        end=_seconds(coerce.first(entry, "endTimeUnixNano", "end_time_unix_nano", "end_time", "endTime")),
        attributes=attributes,
        error=_error(entry, attributes),
        trace_id=coerce.first_text(context | entry, "traceId", "trace_id"),
    )


def _error(entry: dict[str, Any], attributes: dict[str, Any]) -> str:
    status = coerce.mapping(entry.get("status"))
    code = coerce.text(coerce.first(status, "code", "status_code") or entry.get("status_code"))
    if isinstance(entry.get("status"), str):
        code = entry["status"]
    if attributes.get("langfuse.observation.level") == "ERROR":
        return coerce.text(attributes.get("langfuse.observation.status_message") or "it failed")
    if code == _STATUS_ERROR or "ERROR" in code.upper() or attributes.get("gen_ai.tool.status") == "error":
        return coerce.text(coerce.first(status, "message", "description") or "it failed")
    return coerce.text(attributes.get("error.type"))


def _attributes_with_events(entry: dict[str, Any]) -> dict[str, Any]:
    """A span's attributes, with its events' where it has none of that name."""
    attributes = _attributes(entry.get("attributes"))
    for event in coerce.mappings(coerce.first(entry, "events", "span_events")):
        event_attributes = _attributes(event.get("attributes"))
        gen_ai = {key: value for key, value in event_attributes.items() if key.startswith("gen_ai.")}
        attributes = gen_ai | attributes
        event_name = coerce.first_text(event, "name", "event_name")
        attributes[f"event.{event_name}"] = coerce.first(event_attributes, "message", "content")
        attributes[f"event.{event_name}.finish_reason"] = event_attributes.get("finish_reason")
    return attributes


def _attributes(written: Any) -> dict[str, Any]:
    """From a mapping, or from OTLP's list of keys and values."""
    if not isinstance(written, dict):
        written = {coerce.text(pair.get("key")): _plain_value(pair.get("value")) for pair in coerce.mappings(written)}
    attributes: dict[str, Any] = {}
    for key, value in written.items():
        attributes.update(_flattened(key, value))
    return attributes


def _plain_value(value: Any, depth: int = 0) -> Any:
    """A value without the type that OTLP wraps it in, as in {"stringValue": …}."""
    if not isinstance(value, dict) or len(value) != 1 or depth > limits.NESTING:
        return value
    kind = next(iter(value))
    inner = value[kind]
    items = coerce.mappings(coerce.mapping(inner).get("values"))
    if kind in ("arrayValue", "array_value"):
        return [_plain_value(item, depth + 1) for item in items]
    if kind in ("kvlistValue", "kvlist_value"):
        return {coerce.text(item.get("key")): _plain_value(item.get("value"), depth + 1) for item in items}
    if kind.lower().endswith("value") and kind != "value":
        return inner
    return value


def _flattened(path: str, value: Any, depth: int = 0) -> Iterator[tuple[str, Any]]:
    """A value and all that is within it, each with its dotted path. Phoenix exports dotted keys as nested data."""
    yield path, value
    if isinstance(value, dict | list) and depth < _ATTRIBUTE_DEPTH:
        children = value.items() if isinstance(value, dict) else enumerate(value)
        for key, child in children:
            yield from _flattened(f"{path}.{key}", child, depth + 1)


def _seconds(time: Any) -> float:
    """A time in seconds since 1970, or 0 when it cannot be read."""
    with suppress(ValueError, TypeError, OverflowError):
        return _seconds_from_number(time)
    with suppress(ValueError, OverflowError, OSError):
        return _seconds_from_iso(coerce.text(time))
    return 0.0


def _seconds_from_number(time: Any) -> float:
    if isinstance(time, list) and len(time) == 2:
        seconds, nanoseconds = time
        return float(seconds) + float(nanoseconds) / 1e9
    number = float(time)
    # The unit is the smallest that gives a date after 1973, which is 1e8 seconds.
    for units_per_second in (1e9, 1e6, 1e3):
        if number > units_per_second * 1e8:
            return number / units_per_second
    return number


def _seconds_from_iso(time: str) -> float:
    # Python 3.10 reads neither "Z" nor nanoseconds.
    with_six_decimals = re.sub(r"\.\d+", lambda decimals: decimals[0].ljust(7, "0")[:7], time)
    return datetime.fromisoformat(with_six_decimals.replace("Z", "+00:00")).timestamp()
