"""What a span's model was given and what it said, as chat messages."""

from dataclasses import dataclass
from typing import Any

from forjinn_spec import coerce
from forjinn_spec.traces.content import role_of
from forjinn_spec.traces.messages import messages_in_response
from forjinn_spec.traces.otel import OtelSpan, list_under
from forjinn_spec.traces.transcript import Transcript

_STOP_REASON_KEYS = (
    "gen_ai.response.finish_reasons",
    "gen_ai.response.finish_reason",
    "gen_ai.response.stop_reason",
    "gen_ai.completion.0.finish_reason",
    "llm.finish_reason",
    "llm.response.finish_reason",
    "event.gen_ai.choice.finish_reason",
)


@dataclass(frozen=True)
class Side:
    """The input or the output of a model call, and the names that the conventions have for it."""

    name: str
    older_key: str  # The attribute in earlier versions of the GenAI conventions.
    event_key: str
    role: str  # That of a message which names none.


INPUT = Side(name="input", older_key="gen_ai.prompt", event_key="event.gen_ai.user.message", role="user")
OUTPUT = Side(name="output", older_key="gen_ai.completion", event_key="event.gen_ai.choice", role="assistant")


def messages_of(span: OtelSpan, side: Side) -> list[dict[str, Any]]:
    """Empty when the span was recorded without its content."""
    for read in (_messages_from_keys, _messages_from_json, _message_from_text, _messages_from_value):
        messages = read(span, side)
        if messages:
            return messages
    return []


def transcript_of(span: OtelSpan, side: Side) -> Transcript:
    transcript = Transcript()
    for message in messages_of(span, side):
        transcript.add_message(message)
    return transcript


def stop_reasons(span: OtelSpan) -> list[Any]:
    """Why the model stopped, as the span's attributes have it."""
    written = coerce.parsed(span.attribute(*_STOP_REASON_KEYS))
    if written is None:
        return []
    return written if isinstance(written, list) else [written]


def value_of(span: OtelSpan, side: Side) -> Any:
    """All that went into a span or came out of it, in whatever form the application had it."""
    return span.attribute(f"{side.name}.value", f"langfuse.observation.{side.name}", f"langfuse.trace.{side.name}")


def messages_in_value(span: OtelSpan, side: Side) -> list[dict[str, Any]]:
    """The messages in `value_of`, when that is a request, a response, a message or a list of messages."""
    value = coerce.parsed(value_of(span, side))
    fields = coerce.mapping(value)
    messages = messages_in_response(fields)
    if not messages:
        messages = coerce.mappings(coerce.first(fields, "messages", "contents", "input") or value)
    if not messages and "role" in fields:
        messages = [fields]
    # Langfuse appends the definitions of the tools to the input, each as a message from a tool.
    messages = [message for message in messages if "function" not in coerce.mapping(message.get("content"))]
    is_conversation = any(role_of(each) in ("user", "assistant") or "call_id" in each for each in messages)
    return messages if is_conversation else []


def unquoted(value: Any) -> Any:
    """Some exporters write a text as JSON, quotes and all."""
    parsed = coerce.parsed(value)
    return parsed if isinstance(parsed, str) else value


def _messages_from_keys(span: OtelSpan, side: Side) -> list[dict[str, Any]]:
    """From numbered keys, such as llm.input_messages.0.message.role."""
    entries = list_under(span.attributes, f"llm.{side.name}_messages")
    if not entries and side.older_key not in span.attributes:
        entries = list_under(span.attributes, side.older_key)
    messages = []
    for entry in entries:
        fields = {key.removeprefix("message."): value for key, value in entry.items()}
        parts = [part for part in list_under(fields, "contents") if part.get("message_content.type") != "reasoning"]
        part_texts = [coerce.text(part.get("message_content.text")) for part in parts]
        calls = [_with_short_keys(call) for call in list_under(fields, "tool_calls")]
        older_name = coerce.first(fields, "function_call_name", "function_call.name")
        if older_name and not calls:
            arguments = coerce.first(fields, "function_call_arguments_json", "function_call.arguments")
            calls = [{"name": older_name, "arguments": arguments}]
        message = {
            "role": fields.get("role") or side.role,
            "content": unquoted(fields.get("content")) or "".join(part_texts),
            "tool_calls": calls,
            "tool_call_id": fields.get("tool_call_id"),
        }
        messages.append(message)
    return messages


def _with_short_keys(fields: dict[str, Any]) -> dict[str, Any]:
    """With "name" for "tool_call.function.name", and so on."""
    return {key.rpartition(".")[2]: value for key, value in fields.items()}


def _messages_from_json(span: OtelSpan, side: Side) -> list[dict[str, Any]]:
    """From one attribute that holds the whole list."""
    return coerce.mappings(coerce.parsed(span.attribute(f"gen_ai.{side.name}.messages", side.older_key)))


def _message_from_text(span: OtelSpan, side: Side) -> list[dict[str, Any]]:
    """From one attribute or event that holds a single message's text, blocks or calls."""
    written = span.attribute(f"gen_ai.{side.name}", side.older_key, side.event_key)
    parsed = coerce.parsed(written)
    if not written or "messages" in coerce.mapping(written):  # Nested attributes hold the list under this key.
        return []
    if coerce.mapping(parsed).keys() & {"role", "tool_calls"}:
        return [{"role": side.role} | parsed]
    blocks = coerce.mappings(parsed)
    calls = [{"name": block["tool.name"], "args": block.get("tool.args")} for block in blocks if "tool.name" in block]
    if calls:
        return [{"role": "assistant", "tool_calls": calls}]
    if any("text" in block or "toolUse" in block for block in blocks):
        return [{"role": side.role, "content": blocks}]
    return [{"role": side.role, "content": coerce.text(written)}]


def _messages_from_value(span: OtelSpan, side: Side) -> list[dict[str, Any]]:
    """From a model call's raw request or response."""
    if span.kind != "LLM":
        return []
    messages = messages_in_value(span, side)
    value = value_of(span, side)
    if messages or value is None:
        return messages
    blocks = coerce.mappings(coerce.parsed(value))
    if blocks and all("type" in block for block in blocks):
        return [{"role": side.role, "content": blocks}]
    fields = coerce.mapping(coerce.parsed(value))
    if "tool_calls" in fields:
        return [fields | {"role": side.role}]
    return [{"role": side.role, "content": coerce.text(unquoted(value))}]
