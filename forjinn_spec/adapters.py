"""Other frameworks' results as our trace format: save one as JSON for `trace:`, or hand it to `expect`.

No framework is imported. Each adapter takes the live result, or the same as plain data.
"""

import dataclasses
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from forjinn_spec import codec, coerce
from forjinn_spec.model_output import call_of
from forjinn_spec.traces.messages import Transcript, read_messages
from forjinn_spec.traces.plain import FORMAT, Trace, TraceCall, usage_of
from forjinn_spec.traces.steps import read_steps

__all__ = ["from_autogen", "from_crewai", "from_langchain", "from_mastra", "from_openai_agents", "from_vercel_ai"]
_Plain = dict[str, Any]
_REACT = re.compile(r"Action: *([^\n]+)\s+Action Input: *(.*?)\s*\nObservation: *(.*)", re.S)


def _get(value: Any, name: str) -> Any:
    return value.get(name) if isinstance(value, Mapping) else getattr(value, name, None)


def _plain(value: Any) -> Any:
    if hasattr(value, "model_dump"):
        value = value.model_dump()
    elif dataclasses.is_dataclass(value):
        value = vars(value)
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else coerce.storable(value)


def _needed(value: Any, name: str, what: str) -> Any:
    if (found := _get(value, name)) is None:
        raise TypeError(f'this is not {what}: it has no "{name}"')
    return found


def _written(trace: Trace | None, prompt: str, what: str = "") -> _Plain:
    if trace is None:
        raise TypeError(f"this is not {what}")
    return dict(codec.encode(replace(trace, prompt=prompt or trace.prompt), sparse=True))


def from_langchain(result: Any, prompt: str = "") -> _Plain:
    """From what a LangGraph graph, a LangChain agent or a chat model returns."""
    if (steps := _get(result, "intermediate_steps")) is None and not isinstance(_get(result, "output"), str):
        return _written(read_messages(_plain(result)), prompt, "a LangChain result with messages")
    calls = (
        TraceCall(_get(action, "tool"), _plain(_get(action, "tool_input")), _plain(seen))
        for action, seen in steps or ()
    )
    # An AgentExecutor lists its calls only with return_intermediate_steps; without, they are unknown.
    trace = Trace(
        FORMAT,
        coerce.text(_get(result, "output")),
        coerce.text(_get(result, "input")),
        None if steps is None else tuple(calls),
    )
    return _written(trace, prompt)


def from_openai_agents(result: Any, prompt: str = "") -> _Plain:
    """From the RunResult of the OpenAI Agents SDK."""
    items, given = _needed(result, "new_items", "a RunResult"), _plain(_get(result, "input"))
    transcript = Transcript()
    for message in coerce.mappings(given) or [{"role": "user", "content": given}]:
        transcript.add(message)
    earlier_calls = len(transcript.calls)
    for item in items:
        transcript.add(coerce.mapping(_plain(_get(item, "raw_item"))))
    transcript.add({"role": "assistant", "content": coerce.text(_plain(_get(result, "final_output")))})
    usage = tuple(usage_of(call_of(_plain(_get(each, "usage")))) for each in _get(result, "raw_responses") or ())
    return _written(
        replace(transcript.trace(), usage=usage or None, tools=tuple(transcript.calls[earlier_calls:])), prompt
    )


def from_autogen(result: Any, prompt: str = "") -> _Plain:
    """From the TaskResult of AutoGen's AgentChat."""
    transcript, usage = Transcript(), []
    for message in coerce.mappings(_plain(_needed(result, "messages", "a TaskResult"))):
        kind, content = coerce.text(message.get("type")), message.get("content")
        if message.get("models_usage"):
            usage.append(usage_of(call_of(message["models_usage"]), kind == "ToolCallRequestEvent"))
        if kind in ("ToolCallRequestEvent", "ToolCallExecutionEvent"):
            for entry in coerce.mappings(content):
                (transcript.call if kind == "ToolCallRequestEvent" else transcript.result)(entry)
        elif kind.endswith("Message") and kind != "StopMessage":
            transcript.add({"role": "user" if message.get("source") == "user" else "assistant", "content": content})
    return _written(replace(transcript.trace(), usage=tuple(usage) or None), prompt)


def _written_out_calls(messages: list[_Plain]) -> Iterator[TraceCall]:
    """With a model that cannot call functions, CrewAI writes its calls into the text."""
    for message in messages:
        if message.get("role") == "assistant" and (found := _REACT.search(coerce.text(message.get("content")))):
            yield TraceCall(found[1].strip(), coerce.parsed(found[2]), found[3].strip())


def from_crewai(result: Any, prompt: str = "") -> _Plain:
    """From the CrewOutput of a crew's kickoff."""
    tasks = _needed(result, "tasks_output", "a CrewOutput")
    said, calls = [coerce.mappings(_plain(_get(task, "messages"))) for task in tasks], list[TraceCall]()
    for messages in said:
        trace = read_messages(messages)
        calls += (trace and trace.tools) or _written_out_calls(messages)
    asked, usage = (
        coerce.text(_get(tasks[0], "description")) if tasks else "",
        call_of(_plain(_get(result, "token_usage"))),
    )
    trace = Trace(FORMAT, coerce.text(_get(result, "raw")), asked, tuple(calls) if said and all(said) else None)
    return _written(replace(trace, usage=(usage_of(usage),) if usage.total else None), prompt)


def from_vercel_ai(result: Any, prompt: str = "") -> _Plain:
    """From JSON.stringify of what generateText returns, as text or as data. It does not hold the prompt."""
    return _written(read_steps(coerce.parsed(result)), prompt, "the JSON of generateText's result")


def from_mastra(result: Any, prompt: str = "") -> _Plain:
    """From JSON.stringify of what an agent's generate returns, as text or as data."""
    return _written(read_steps(coerce.parsed(result)), prompt, "the JSON of a Mastra agent's result")
