"""Lists of chat messages, as OpenAI, Anthropic, LangChain and the AI SDK write them."""

import re
from dataclasses import replace
from typing import Any

from forjinn_spec import coerce
from forjinn_spec.model_output import call_of, without_thinking
from forjinn_spec.traces.plain import FORMAT, Trace, TraceCall, TraceTurn, TraceUsage, usage_of

_ROLES = {"human": "user", "ai": "assistant", "model": "assistant", "developer": "system", "function": "tool"}
_TEXT_PARTS = ("text", "input_text", "output_text", "refusal", None)
_CALL_PARTS = ("tool_use", "server_tool_use", "mcp_tool_use", "tool_call", "tool-call", "server_tool_call")
_TOOL_KEYS = {"tool_calls", "tool_call_id", "function_call", "invalid_tool_calls", "tool_call_chunks", "tool_name"}
_TOOL_LIKE = re.compile("(?i)tool|function")  # Calls in a form that is not known here must not be read as no calls.
_CUT_SHORT = ("length", "max_tokens", "content_filter", "model_context_window_exceeded")


def text_of(content: Any) -> str:
    """The words of a message, without its thinking, images and tool calls."""
    if not isinstance(content, list):
        return coerce.text(content)
    parts = [part if isinstance(part, dict) else {"text": part} for part in content]
    said = (coerce.first(part, "text", "content", "refusal") for part in parts if part.get("type") in _TEXT_PARTS)
    return "".join(map(coerce.text, said))


def _unwrapped(message: dict[str, Any]) -> dict[str, Any]:
    """LangChain's two stored forms hold the message one level down."""
    if isinstance(path := message.get("id"), list) and path and "kwargs" in message:
        return {**coerce.mapping(message["kwargs"]), "type": path[-1]}
    if isinstance(message.get("data"), dict) and "role" not in message:
        return {**message["data"], "type": message.get("type")}
    return message


def role_of(message: dict[str, Any]) -> str:
    message = _unwrapped(message)
    name = coerce.text(message.get("role") or message.get("type")).lower().removesuffix("chunk").removesuffix("message")
    return _ROLES.get(name, name)


def is_conversation(value: Any) -> bool:
    return any(role_of(message) in ("user", "assistant") for message in coerce.mappings(value))


class Transcript:
    def __init__(self) -> None:
        self.turns: list[TraceTurn] = []
        self.calls: list[TraceCall] = []
        self.usage: list[TraceUsage] = []
        self.system: list[str] = []
        self.error, self.unread_calls = "", False
        self._open: list[tuple[str, int]] = []

    def call(self, entry: dict[str, Any]) -> None:
        identity = coerce.text(coerce.first(entry, "call_id", "toolCallId", "id"))
        entry = entry | coerce.mapping(entry.get("function") or entry.get("custom"))
        # LangChain lists an Anthropic call twice: as a block, and under tool_calls.
        if not identity or all(identity != other for other, _ in self._open):
            name = coerce.text(coerce.first(entry, "name", "toolName")) or coerce.text(entry.get("type")).removesuffix(
                "_call"
            )
            self._open.append((identity, len(self.calls)))
            self.calls.append(
                TraceCall(name, coerce.parsed(coerce.first(entry, "args", "arguments", "input", "action")))
            )

    def result(self, entry: dict[str, Any]) -> None:
        identity = coerce.text(coerce.first(entry, "tool_call_id", "tool_use_id", "call_id", "toolCallId", "id"))
        name = coerce.text(coerce.first(entry, "name", "toolName"))
        content = coerce.first(entry, "content", "output", "result", "response", "error")
        failed = entry.get("is_error") or entry.get("isError") or entry.get("status") == "error"
        failed = failed or coerce.text(coerce.mapping(content).get("type") or entry.get("type")).count("error")
        if coerce.mapping(content).keys() == {"type", "value"}:
            content = content["value"]
        output = (text_of(content) if isinstance(content, list) else "") or coerce.text(content)
        waiting = [each for each in self._open if each[0] == identity]
        waiting = waiting or [each for each in self._open if name in ("", self.calls[each[1]].name)]
        if waiting:
            self._open.remove(waiting[0])
        elif name:  # The trace was cut down, but a tool that gave a result did run.
            waiting = [("", len(self.calls))]
            self.calls.append(TraceCall(name))
        for _, index in waiting[:1]:
            self.calls[index] = replace(self.calls[index], output=output, error=(output or "failed") if failed else "")

    def add(self, message: dict[str, Any]) -> None:
        role, message = role_of(message), _unwrapped(message)
        content = coerce.first(message, "content", "parts")
        parts, before = coerce.mappings(content), len(self.calls)
        for part in parts:
            if (kind := coerce.text(part.get("type"))) in _CALL_PARTS:
                self.call(part)
            elif _is_result(kind):
                self.result(part)
            else:
                self.unread_calls |= bool(_TOOL_LIKE.search(kind or " ".join(part)))
        self.unread_calls |= any(_TOOL_LIKE.search(key) and message[key] for key in message.keys() - _TOOL_KEYS)
        text = text_of(content) or coerce.text(message.get("refusal"))
        if role == "tool":
            if not any(_is_result(coerce.text(part.get("type"))) for part in parts):
                self.result(message)
        elif role.endswith("_call_output"):  # The Responses API lists calls and results as items of their own.
            self.result(message)
        elif role.endswith("_call"):
            self.call(message)
        elif role == "system":
            self.system.append(text)
        elif role == "user" and text:
            self.turns.append(TraceTurn(text))
        elif role == "assistant":
            self._assistant(message, parts, text, before)

    def _assistant(self, message: dict[str, Any], parts: list[dict[str, Any]], text: str, before: int) -> None:
        extra = coerce.mapping(message.get("additional_kwargs"))
        listed = message.get("tool_calls") or extra.get("tool_calls")
        for call in coerce.mappings(listed or [message.get("function_call") or extra.get("function_call")]):
            self.call(call)
        # After a tool that the server ran within the message, only what follows it is the answer.
        results = [i for i, part in enumerate(parts) if _is_result(coerce.text(part.get("type")))]
        text = (text_of(parts[results[-1] :]) if results else "") or text
        if (text := without_thinking(text)).strip():
            self.turns[-1:] = [replace(self.turns[-1] if self.turns else TraceTurn(), answer=text)]
        about = coerce.mapping(message.get("response_metadata"))
        stop = coerce.first(message | about, "finish_reason", "stop_reason")
        self.error = f"the model's last answer was cut short ({stop})" if stop in _CUT_SHORT else ""
        usage = coerce.first(message, "usage_metadata", "usage") or coerce.first(
            about, "token_usage", "usage", "tokenUsage"
        )
        model = coerce.text(message.get("model") or coerce.first(about, "model_name", "model"))
        self.usage.append(usage_of(call_of(usage, model), len(self.calls) > before))

    def trace(self) -> Trace:
        """The answer is the agent's last text; a user's last word after it is no part of the run."""
        last = max((i for i, turn in enumerate(self.turns) if turn.answer), default=len(self.turns) - 1)
        final = self.turns[last] if self.turns else TraceTurn()
        silent = "" if self.usage or self.calls else "it holds no message from the agent"
        return Trace(
            FORMAT,
            final.answer,
            final.prompt,
            None if self.unread_calls else tuple(self.calls),
            usage=tuple(self.usage) if any(usage.total is not None for usage in self.usage) else None,
            system_prompt="\n\n".join(filter(None, self.system)),
            earlier=tuple(self.turns[: max(last, 0)]),
            error=self.error or silent,
        )


def _is_result(kind: str) -> bool:
    return kind.endswith(("tool_result", "tool-result", "tool-error", "tool_call_response"))


def read_messages(data: Any) -> Trace | None:
    """From a list of messages, a request or a response body, or a graph's state."""
    body, transcript = coerce.mapping(data), Transcript()
    reply = coerce.mapping(body.get("response")) or body
    body = coerce.mapping(body.get("request")) or body
    messages = coerce.mappings(data) or coerce.mappings(coerce.first(body, "messages", "input"))
    spoken = {"usage": reply.get("usage"), "model": reply.get("model")}
    if choices := coerce.mappings(reply.get("choices")):
        messages.append(
            coerce.mapping(choices[0].get("message")) | spoken | {"finish_reason": choices[0].get("finish_reason")}
        )
    elif reply.get("object") == "response":
        messages += coerce.mappings(reply.get("output"))
    elif role_of(reply) == "assistant":
        messages.append(reply)
    elif isinstance(reply.get("output"), dict) and not messages:
        messages = coerce.mappings(reply["output"].get("messages"))
    if not is_conversation(messages) and reply.get("object") != "response":
        return None
    transcript.system.append(text_of(coerce.first(body, "system", "instructions")))
    for message in messages:
        transcript.add(message)
    waiting = "it stopped at an interrupt, before its end" * bool(reply.get("__interrupt__"))
    transcript.error = coerce.text(reply.get("error") or reply.get("incomplete_details") or waiting or transcript.error)
    trace = transcript.trace()
    if reply.get("object") == "response":
        trace = replace(trace, usage=(usage_of(call_of(reply.get("usage"), coerce.text(reply.get("model")))),))
    offered = [
        coerce.text((coerce.mapping(t.get("function")) or t).get("name")) for t in coerce.mappings(body.get("tools"))
    ]
    return replace(trace, offered_tools=tuple(filter(None, offered)) or None)
