"""Lists of chat messages, as OpenAI, Anthropic, LangChain and the AI SDK write them."""

from dataclasses import replace
from typing import Any

from forjinn_spec import coerce
from forjinn_spec.model_output import call_of
from forjinn_spec.traces.content import role_of, text_of
from forjinn_spec.traces.plain import Trace, usage_of
from forjinn_spec.traces.transcript import Transcript


def read_messages(data: Any) -> Trace | None:
    """The trace in a list of messages, a request or a response body, or a graph's state. None for anything else."""
    body = coerce.mapping(data)
    request = coerce.mapping(body.get("request")) or body
    response = coerce.mapping(body.get("response")) or body
    messages = coerce.mappings(data) or coerce.mappings(coerce.first(request, "messages", "input"))
    messages = _with_response(messages, response)
    has_speaker = any(role_of(message) in ("user", "assistant") for message in messages)
    if not has_speaker and not _is_from_responses_api(response):
        return None

    transcript = Transcript()
    transcript.add_system_text(text_of(coerce.first(request, "system", "instructions")))
    for message in messages:
        transcript.add_message(message)
    trace = transcript.trace()
    if _is_from_responses_api(response):  # It counts tokens for the whole response, not for each message.
        model_call = call_of(response.get("usage"), coerce.text(response.get("model")))
        trace = replace(trace, usage=(usage_of(model_call),))
    return replace(trace, offered_tools=_offered_tools(request) or None, error=_error_in(response) or trace.error)


def _is_from_responses_api(response: dict[str, Any]) -> bool:
    return response.get("object") == "response"


def _with_response(messages: list[dict[str, Any]], response: dict[str, Any]) -> list[dict[str, Any]]:
    """The messages that were sent, followed by those in the response."""
    choices = coerce.mappings(response.get("choices"))
    if choices:
        details = {
            "usage": response.get("usage"),
            "model": response.get("model"),
            "finish_reason": choices[0].get("finish_reason"),
        }
        return [*messages, coerce.mapping(choices[0].get("message")) | details]
    if _is_from_responses_api(response):
        return messages + coerce.mappings(response.get("output"))
    if role_of(response) == "assistant":
        return [*messages, response]
    return messages or coerce.mappings(coerce.mapping(response.get("output")).get("messages"))


def _error_in(response: dict[str, Any]) -> str:
    error = response.get("error") or response.get("incomplete_details")
    if error:
        return coerce.text(error)
    if response.get("__interrupt__"):
        return "it stopped at an interrupt, before its end"
    return ""


def _offered_tools(request: dict[str, Any]) -> tuple[str, ...]:
    names = []
    for tool in coerce.mappings(request.get("tools")):
        definition = coerce.mapping(tool.get("function")) or tool
        name = coerce.text(definition.get("name"))
        if name:
            names.append(name)
    return tuple(names)
