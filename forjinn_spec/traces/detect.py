"""Telling a trace's format from its content."""

import json
import re
from pathlib import Path
from typing import Any

from forjinn_spec import codec, coerce, limits
from forjinn_spec.agents.flowise.replies import Memory, read_reply
from forjinn_spec.agents.flowise.stream import Stream
from forjinn_spec.diagnostics import Span, refuse
from forjinn_spec.files import read_text, shown
from forjinn_spec.model import Exchange, NoVerdict
from forjinn_spec.spec.plan import Given
from forjinn_spec.traces.evalforge import read_evalforge
from forjinn_spec.traces.flowise import read_flowise_records
from forjinn_spec.traces.langfuse import read_langfuse
from forjinn_spec.traces.messages import read_messages
from forjinn_spec.traces.plain import FORMAT, SeveralRuns, Trace, given_of, read_plain
from forjinn_spec.traces.spans import read_spans
from forjinn_spec.traces.steps import read_steps

_KNOWN_FORMATS = (
    "known are a Forjinn or Flowise reply, stream, execution or message export; OpenAI, Anthropic, Gemini\n"
    "and Bedrock messages; LangChain and LangGraph results; OpenTelemetry GenAI and OpenInference spans; Langfuse\n"
    "and EvalForge traces; Mastra and Vercel AI SDK results; and our own: see forjinn-spec schema trace"
)
_FLOWISE_KEYS = {"chatId", "chatMessageId", "agentFlowExecutedData", "sessionId", "usedTools", "question"}
_STREAM_START = re.compile(r"\s*(?:message:|data:|event:|:)")
_NOT_SPACE = re.compile(r"\S")
# What PowerShell's ConvertTo-Json writes in place of anything deeper than its -Depth.
_FLATTENED = re.compile(r'":\s*"(?:@\{\w+=|System\.Object\[\]")')


def read_trace(path: Path) -> Given:
    """The run in a trace file."""
    return trace_in(read_text(path, limits.REPLY_BYTES), shown(path))


def trace_in(text: str, name: str) -> Given:
    """The run in a trace's text. `name` is what an error calls the trace."""
    try:
        if _STREAM_START.match(text):
            stream = Stream()
            stream.feed(text.encode("utf-8", "replace"))
            return _of_reply(stream.whole())
        data = _json(text, name)
        if _FLATTENED.search(text):
            remedy = "save it again with ConvertTo-Json -Depth 100, or with -OutFile"
            raise refuse("PowerShell cut the deeper parts off this trace", remedy, Span(name))
        return given_in(data, name)
    except NoVerdict as error:
        return Given(None, error=error)


def given_in(data: Any, name: str) -> Given:
    """The run in a trace's data, whichever known format it has."""
    try:
        return _given_in(data, name)
    except SeveralRuns as error:
        raise refuse(error.message, error.remedy, Span(name)) from None
    except NoVerdict as error:
        return Given(None, error=error)


def _given_in(data: Any, name: str) -> Given:
    keys = coerce.mapping(data).keys()
    if "forjinn_trace" in keys:
        try:
            return given_of(read_plain(data))
        except ValueError as error:
            raise refuse(f"this trace is not valid: {error}", "see forjinn-spec schema trace", Span(name)) from None
    if "evalforge_version" in keys or {"trace_id", "steps", "output"} <= keys:
        return given_of(read_evalforge(data))
    is_flowise_reply = bool(keys & _FLOWISE_KEYS) and ("text" in keys or "json" in keys)
    is_flowise_error = "statusCode" in keys and "message" in keys
    if is_flowise_reply or is_flowise_error:
        return _of_reply(data)
    if _is_one_of_several_pages(coerce.mapping(data)):
        remedy = "ask for one conversation, with a `limit` that is high enough for all its records"
        raise refuse("this trace is only one page of a longer list, so steps may be missing", remedy, Span(name))
    given = read_flowise_records(data)
    if given is not None:
        return given
    trace = read_langfuse(data) or read_spans(data) or read_steps(data) or read_messages(data)
    if trace is not None:
        return given_of(trace)
    is_provider_error = "error" in keys and keys <= {"error", "type", "request_id"}
    if is_provider_error:
        return given_of(Trace(FORMAT, answer="", error=coerce.text(data["error"]) or "no reason is given"))
    raise refuse("this trace's format is not known", _KNOWN_FORMATS, Span(name))


def _is_one_of_several_pages(body: dict[str, Any]) -> bool:
    """By what the APIs of Flowise, Langfuse and Phoenix put beside a page of records."""
    records = body.get("data")
    if not isinstance(records, list):
        return False
    meta = coerce.mapping(body.get("meta"))
    total = coerce.amount(body.get("total") or meta.get("totalItems")) or 0
    return total > len(records) or bool(meta.get("cursor") or body.get("next_cursor"))


def _of_reply(data: dict[str, Any]) -> Given:
    if "statusCode" in data:
        data = data | {"success": False}
    reply = read_reply(data, Memory())
    return Given(Exchange(coerce.text(data.get("question") or reply.received), reply))


def _json(text: str, name: str) -> Any:
    try:
        return codec.loads(text)
    except ValueError as error:
        documents = _documents(text)
        if documents:
            return documents
        # Only a JSONDecodeError has a position.
        span = Span(name, getattr(error, "lineno", 0), getattr(error, "colno", 0))
        message = f"this trace is not valid JSON: {getattr(error, 'msg', error)}"
        raise refuse(message, f"check its commas and quotes;\n{_KNOWN_FORMATS}", span) from None


def _documents(text: str) -> list[Any]:
    """One JSON document after another, as OpenTelemetry's file and console exporters write. Empty for other text."""
    documents = []
    decoder = json.JSONDecoder()
    start = _NOT_SPACE.search(text)
    while start:
        try:
            _, end = decoder.raw_decode(text, start.start())
            documents.append(codec.loads(text[start.start() : end]))
        except (ValueError, RecursionError):
            return []
        start = _NOT_SPACE.search(text, end)
    return documents
