"""A streamed reply, read from its bytes into the same data as an unstreamed one."""

import codecs
import re
from typing import Any

from forjinn_spec import codec, coerce, limits
from forjinn_spec.agents.flowise.errors import SEE_EXECUTIONS, server_said
from forjinn_spec.model import Cause, NoVerdict

_LINE_END = re.compile(rb"\r\n|\r|\n")
_TRACE = b'{"event":"agentFlowExecutedData"'
_KEPT = ("usedTools", "calledTools", "sourceDocuments", "agentReasoning", "action", "usageMetadata")


class Stream:
    """Feed it chunks of any size. `ended` turns true at the `end` event, and `began` at the first word."""

    def __init__(self) -> None:
        self.ended = self.began = False
        self._line, self._frame = bytearray(), bytearray()
        self._after_return = False
        self._data: dict[str, Any] = {}
        self._tokens: list[str] | None = None
        self._last_token = self._state = ""
        self._trace = b""

    @property
    def said(self) -> str:
        return "".join(self._tokens or ())

    def feed(self, chunk: bytes) -> None:
        if not chunk:
            return
        skip, self._after_return = self._after_return and chunk[0] == 10, chunk[-1] == 13
        *whole, rest = _LINE_END.split(chunk[skip:]) if b"\r" in chunk else chunk[skip:].split(b"\n")
        for part in whole:
            line, self._line = bytes(self._line) + part, bytearray()
            self._read_line(line.removeprefix(codecs.BOM_UTF8))
        self._line += rest
        if len(self._line) + len(self._frame) > limits.REPLY_BYTES:
            raise NoVerdict(
                f"one event is larger than {limits.REPLY_BYTES // limits.MB} MB", "make the flow return less"
            )

    def _read_line(self, line: bytes) -> None:
        if line.startswith(b"data:"):
            self._frame += line[5:] + b"\n"
        elif not line and self._frame:
            frame, self._frame = bytes(self._frame).strip(), bytearray()
            if self.ended or not frame:
                return
            if frame.startswith(_TRACE):  # The whole trace comes again after every node; only the last is parsed.
                self._trace, self._last_token = frame, ""
            else:
                self._read_event(frame)

    def _read_event(self, frame: bytes) -> None:
        event = _event(frame)
        name, data = event.get("event"), event.get("data")
        if name == "token":
            self._tokens = self._tokens or []
            self._tokens.append(token := coerce.text(data))
            self._last_token = token or self._last_token
            self.began = self.began or bool(token.strip())
        elif name == "error":
            raise server_said(coerce.text(data))
        elif name == "abort":
            raise NoVerdict("the server aborted the run", SEE_EXECUTIONS)
        elif name == "agentFlowExecutedData":
            self._trace, self._last_token = frame, ""
        elif name == "agentFlowEvent":
            self._state = coerce.text(data)
        elif name == "metadata":
            self._data |= {key: value for key, value in coerce.mapping(data).items() if key in ("chatId", "action")}
        elif name in _KEPT:
            self._data[name] = coerce.parsed(data)
        self.ended = name == "end"

    def whole(self) -> dict[str, Any]:
        """Call it when the bytes have ended."""
        if not self.ended and b'"end"' in (rest := self._frame + self._line)[:200] and rest.rstrip().endswith(b"}"):
            self.feed(b"\n\n")  # A saved stream often lacks its last blank line.
        if not self.ended:
            remedy = "the turn was not resent, as tools may have run; see the server's log, and any proxy's time limit"
            raise NoVerdict("the stream was cut off before its end", remedy, Cause.CONNECTION)
        if not self._trace:
            if self._tokens is None or self._state:
                raise NoVerdict("the stream ended without an answer", f"try --no-stream, or {SEE_EXECUTIONS}")
            return {**self._data, "text": self.said}
        if self._state not in ("", "FINISHED", "STOPPED"):
            raise NoVerdict(f"the stream ended while the flow was {self._state}", SEE_EXECUTIONS)
        trace = coerce.parsed(_event(self._trace).get("data"))
        last = coerce.mapping((coerce.mappings(trace) or [{}])[-1].get("data"))
        output = coerce.mapping(last.get("output"))
        if last.get("name") == "loopAgentflow" and self._last_token:  # A loop's last word comes after the trace.
            output["content"] = self._last_token
        return {**self._data, "text": coerce.text(output.get("content")), "agentFlowExecutedData": trace}


def _event(frame: bytes) -> dict[str, Any]:
    try:
        return coerce.mapping(codec.loads(frame.decode("utf-8")))
    except ValueError:
        raise NoVerdict("the stream holds an event that is not JSON", "see whether a proxy alters it") from None
