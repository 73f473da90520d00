"""Building a trace from chat messages, one at a time."""

import re
from dataclasses import dataclass, replace
from typing import Any

from forjinn_spec import coerce
from forjinn_spec.model_output import call_of, without_thinking
from forjinn_spec.traces.content import role_of, text_of, unwrapped
from forjinn_spec.traces.plain import FORMAT, Trace, TraceCall, TraceTurn, TraceUsage, usage_of

_CALL_PARTS = ("tool_use", "server_tool_use", "mcp_tool_use", "tool_call", "tool-call", "server_tool_call")
_RESULT_PART_ENDINGS = ("tool_result", "tool-result", "tool-error", "tool_call_response")
_KNOWN_KEYS = {"tool_calls", "tool_call_id", "function_call", "invalid_tool_calls", "tool_call_chunks", "tool_name"}
_TOOL_LIKE = re.compile("(?i)tool|function")
_CUT_SHORT = ("length", "max_tokens", "content_filter", "model_context_window_exceeded")


@dataclass(frozen=True)
class _PendingCall:
    """A tool call whose result has not come yet."""

    id: str
    index: int  # Its place in `Transcript.calls`.


class Transcript:
    """The turns, tool calls and token counts of the messages that were added so far."""

    def __init__(self) -> None:
        self.turns: list[TraceTurn] = []
        self.calls: list[TraceCall] = []
        self.usage: list[TraceUsage] = []
        self.error = ""
        self._system_texts: list[str] = []
        self._pending: list[_PendingCall] = []
        # Calls in a form that is not known here must not be read as no calls.
        self._has_unreadable_calls = False

    @property
    def system_prompt(self) -> str:
        return "\n\n".join(self._system_texts)

    def add_system_text(self, text: str) -> None:
        if text:
            self._system_texts.append(text)

    def add_message(self, message: dict[str, Any]) -> None:
        role = role_of(message)
        message = unwrapped(message)
        content = coerce.first(message, "content", "parts")
        parts = coerce.mappings(content)
        calls_before = len(self.calls)
        for part in parts:
            self._add_part(part)
        for key, value in message.items():
            if value and key not in _KNOWN_KEYS and _TOOL_LIKE.search(key):
                self._has_unreadable_calls = True

        text = text_of(content) or coerce.text(message.get("refusal"))
        if role == "tool":
            if not any(_is_result(part) for part in parts):
                self.add_result(message)
        elif role.endswith("_call_output"):  # The Responses API lists calls and results as items of their own.
            self.add_result(message)
        elif role.endswith("_call"):
            self.add_call(message)
        elif role == "system":
            self.add_system_text(text)
        elif role == "user" and text:
            self.turns.append(TraceTurn(prompt=text))
        elif role == "assistant":
            for call in _listed_calls(message):
                self.add_call(call)
            self._set_answer(_text_after_last_result(parts) or text)
            self._add_model_call(message, asked_for_tool=len(self.calls) > calls_before)

    def add_call(self, entry: dict[str, Any]) -> None:
        call_id = coerce.first_text(entry, "call_id", "toolCallId", "id")
        # LangChain lists an Anthropic call twice: as a block, and under tool_calls.
        if call_id and any(pending.id == call_id for pending in self._pending):
            return
        entry = entry | coerce.mapping(entry.get("function") or entry.get("custom"))
        name = coerce.first_text(entry, "name", "toolName")
        if not name:  # A provider's built-in tool has only a type, such as web_search_call.
            name = coerce.text(entry.get("type")).removesuffix("_call")
        arguments = coerce.parsed(coerce.first(entry, "args", "arguments", "input", "action"))
        self._pending.append(_PendingCall(call_id, len(self.calls)))
        self.calls.append(TraceCall(name, arguments))

    def add_result(self, entry: dict[str, Any]) -> None:
        call_id = coerce.first_text(entry, "tool_call_id", "tool_use_id", "call_id", "toolCallId", "id")
        name = coerce.first_text(entry, "name", "toolName")
        content = coerce.first(entry, "content", "output", "result", "response", "error")
        output = _result_text(content)
        error = ""
        if _is_failure(entry, content):
            error = output or "failed"

        pending = self._pending_call(call_id, name)
        if pending is not None:
            self._pending.remove(pending)
            self.calls[pending.index] = replace(self.calls[pending.index], output=output, error=error)
        elif name:  # The trace was cut down, but a tool that gave a result did run.
            self.calls.append(TraceCall(name, output=output, error=error))

    def trace(self) -> Trace:
        """The run so far. The answer is the agent's last text; a user's last word after it is no part of the run."""
        turns = self._turns_up_to_last_answer()
        final = turns[-1] if turns else TraceTurn()
        error = self.error
        if not error and not self.usage and not self.calls:
            error = "it holds no message from the agent"
        has_token_counts = any(usage.total is not None for usage in self.usage)
        return Trace(
            FORMAT,
            answer=final.answer,
            prompt=final.prompt,
            tools=None if self._has_unreadable_calls else tuple(self.calls),
            usage=tuple(self.usage) if has_token_counts else None,
            system_prompt=self.system_prompt,
            earlier=tuple(turns[:-1]),
            error=error,
        )

    def _turns_up_to_last_answer(self) -> list[TraceTurn]:
        """Without any answer, all the turns."""
        answered = [index for index, turn in enumerate(self.turns) if turn.answer]
        return self.turns[: answered[-1] + 1] if answered else self.turns

    def _pending_call(self, call_id: str, name: str) -> _PendingCall | None:
        """The call that a result belongs to: by its id, else by its name, else, if it has no name, the oldest."""
        for pending in self._pending:
            if pending.id == call_id:
                return pending
        for pending in self._pending:
            if not name or self.calls[pending.index].name == name:
                return pending
        return None

    def _add_part(self, part: dict[str, Any]) -> None:
        kind = coerce.text(part.get("type"))
        if kind in _CALL_PARTS:
            self.add_call(part)
        elif _is_result(part):
            self.add_result(part)
        elif _TOOL_LIKE.search(kind or " ".join(part.keys())):
            self._has_unreadable_calls = True

    def _set_answer(self, text: str) -> None:
        answer = without_thinking(text)
        if not answer.strip():
            return
        if self.turns:
            self.turns[-1] = replace(self.turns[-1], answer=answer)
        else:
            self.turns.append(TraceTurn(answer=answer))

    def _add_model_call(self, message: dict[str, Any], asked_for_tool: bool) -> None:
        metadata = coerce.mapping(message.get("response_metadata"))
        stop_reason = coerce.first(message | metadata, "finish_reason", "stop_reason")
        # Only the last answer counts, so a whole one clears the error.
        self.error = f"the model's last answer was cut short ({stop_reason})" if stop_reason in _CUT_SHORT else ""
        usage = coerce.first(message, "usage_metadata", "usage")
        if not usage:
            usage = coerce.first(metadata, "token_usage", "usage", "tokenUsage")
        model = coerce.text(message.get("model") or coerce.first(metadata, "model_name", "model"))
        self.usage.append(usage_of(call_of(usage, model), asked_for_tool))


def _is_result(part: dict[str, Any]) -> bool:
    return coerce.text(part.get("type")).endswith(_RESULT_PART_ENDINGS)


def _is_failure(result: dict[str, Any], content: Any) -> bool:
    if result.get("is_error") or result.get("isError") or result.get("status") == "error":
        return True
    kind = coerce.mapping(content).get("type") or result.get("type")
    return "error" in coerce.text(kind)


def _result_text(content: Any) -> str:
    if coerce.mapping(content).keys() == {"type", "value"}:  # The AI SDK wraps a result in its type.
        content = content["value"]
    return text_of(content) or coerce.text(content)


def _listed_calls(message: dict[str, Any]) -> list[dict[str, Any]]:
    """The calls that stand beside a message's content, not within it."""
    extra = coerce.mapping(message.get("additional_kwargs"))
    calls = message.get("tool_calls") or extra.get("tool_calls")
    if not calls:
        calls = [message.get("function_call") or extra.get("function_call")]
    return coerce.mappings(calls)


def _text_after_last_result(parts: list[dict[str, Any]]) -> str:
    """After a tool that the server ran within the message, only what follows it is the answer."""
    results = [index for index, part in enumerate(parts) if _is_result(part)]
    return text_of(parts[results[-1] :]) if results else ""
