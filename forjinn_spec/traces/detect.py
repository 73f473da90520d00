"""Telling a trace's format from its content."""

import re
from contextlib import suppress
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
from forjinn_spec.traces.messages import read_messages
from forjinn_spec.traces.plain import FORMAT, Trace, given_of, read_plain
from forjinn_spec.traces.spans import read_spans
from forjinn_spec.traces.steps import read_steps

_KNOWN = (
    "known are a Forjinn or Flowise reply or stream, OpenAI or Anthropic messages, LangChain and LangGraph\n"
    "results, OpenTelemetry GenAI and OpenInference spans, EvalForge traces, Mastra and Vercel AI SDK results,\n"
    "and our own: see forjinn-spec schema trace"
)
_FLOWISE = {"chatId", "chatMessageId", "agentFlowExecutedData", "sessionId", "usedTools", "question"}
# What PowerShell's ConvertTo-Json writes in place of anything deeper than its -Depth.
_FLATTENED = re.compile(r'":\s*"(?:@\{\w+=|System\.Object\[\]")')


def read_trace(path: Path) -> Given:
    return trace_in(read_text(path, limits.REPLY_BYTES), shown(path))


def trace_in(text: str, name: str) -> Given:
    try:
        if re.match(r"\s*(?:message:|data:|event:|:)", text):
            stream = Stream()
            stream.feed(text.encode("utf-8", "replace"))
            return _of_reply(stream.whole())
        data = _json(text, name)
        if _FLATTENED.search(text):
            remedy = "save it again with ConvertTo-Json -Depth 100, or with -OutFile"
            raise refuse("PowerShell cut the deeper parts off this trace", remedy, Span(name))
        return given_in(data, name)
    except NoVerdict as error:
        return Given(None, error=NoVerdict(error.message, error.remedy.replace("{key}", "FORJINN_API_KEY")))


def given_in(data: Any, name: str) -> Given:
    keys = coerce.mapping(data).keys()
    if "forjinn_trace" in keys:
        try:
            return given_of(read_plain(data))
        except ValueError as error:
            raise refuse(f"this trace is not valid: {error}", "see forjinn-spec schema trace", Span(name)) from None
    if "evalforge_version" in keys or {"trace_id", "steps", "output"} <= keys:
        return given_of(read_evalforge(data))
    if (keys & _FLOWISE and keys & {"text", "json"}) or {"statusCode", "message"} <= keys:
        return _of_reply(data)
    if trace := read_spans(data) or read_steps(data) or read_messages(data):
        return given_of(trace)
    if "error" in keys and keys <= {"error", "type", "request_id"}:
        return given_of(Trace(FORMAT, "", error=coerce.text(data["error"]) or "no reason is given"))
    raise refuse("this trace's format is not known", _KNOWN, Span(name))


def _of_reply(data: dict[str, Any]) -> Given:
    reply = read_reply(data if "statusCode" not in data else data | {"success": False}, Memory())
    return Given(Exchange(coerce.text(data.get("question") or reply.received), reply))


def _json(text: str, name: str) -> Any:
    try:
        return codec.loads(text)
    except ValueError as error:
        with suppress(ValueError):  # One document on each line, as OpenTelemetry's file exporter writes them.
            if lines := [codec.loads(line) for line in text.split("\n") if line.strip()]:
                return lines
        span = Span(name, getattr(error, "lineno", 0), getattr(error, "colno", 0))
        raise refuse(
            f"this trace is not valid JSON: {getattr(error, 'msg', error)}",
            f"check its commas and quotes;\n{_KNOWN}",
            span,
        ) from None
