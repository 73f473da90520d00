"""The JSON of a result of the Vercel AI SDK, or of Mastra, which builds on it."""

from dataclasses import replace
from typing import Any

from forjinn_spec import coerce
from forjinn_spec.traces.messages import Transcript, role_of, text_of
from forjinn_spec.traces.plain import Trace


def _parts(step: dict[str, Any]) -> list[dict[str, Any]]:
    """Older versions list calls, results and text apart. Mastra wraps each in a `payload`."""
    if parts := coerce.mappings(step.get("content")):
        return parts
    for key, kind in (("toolCalls", "tool-call"), ("toolResults", "tool-result")):
        parts += (
            (coerce.mapping(each.get("payload")) or each) | {"type": kind} for each in coerce.mappings(step.get(key))
        )
    return [*parts, {"type": "text", "text": step.get("text")}]


def read_steps(data: Any) -> Trace | None:
    data, transcript = coerce.mapping(data), Transcript()
    steps = coerce.mappings(data.get("steps"))
    if not steps or not all("finishReason" in step for step in steps):
        return None
    for message in (message for message in coerce.mappings(data.get("messages")) if role_of(message) == "user"):
        content = message.get("content")
        transcript.add({"role": "user", "content": text_of(coerce.mapping(content).get("parts", content))})
    for step in steps:
        model = coerce.mapping(step.get("response")).get("modelId")
        transcript.add(
            {
                "role": "assistant",
                "content": _parts(step),
                "usage": step.get("usage"),
                "finish_reason": step["finishReason"],
                "model": model,
            }
        )
    failed = "error" in (data.get("finishReason"), steps[-1]["finishReason"]) or data.get("error")
    trace = transcript.trace()
    return replace(trace, error=coerce.text(data.get("error") or "the model gave an error")) if failed else trace
