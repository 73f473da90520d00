"""Langfuse's traces and observations, from its API or its download button, read as the spans that they were."""

from typing import Any

from forjinn_spec import coerce
from forjinn_spec.traces.blocks import with_snake_case_keys
from forjinn_spec.traces.otel import STILL_RUNNING, WHOLE_TRACE
from forjinn_spec.traces.plain import SeveralRuns, Trace
from forjinn_spec.traces.spans import read_spans

_TRACE_KEYS = {"html_path", "observations", "scores", "project_id", "bookmarked"}


def read_langfuse(data: Any) -> Trace | None:
    """The run in a trace, in the traces of one session, or in a list of observations. None for anything else."""
    traces = []
    observations = []
    for record in _records(data):
        if _is_observation(record):
            observations.append(record)
        elif _is_trace(record):
            traces.append(record)
            for observation in map(with_snake_case_keys, coerce.mappings(record.get("observations"))):
                observations.append({"trace_id": record.get("id")} | observation)
    if not traces and not observations:
        return None
    _refuse_several_conversations(traces, observations)
    return read_spans([*map(_span_of_trace, traces), *map(_span_of_observation, observations)])


def _records(data: Any) -> list[dict[str, Any]]:
    body = coerce.mapping(data)
    if isinstance(body.get("trace"), dict):
        records = [{"observations": []} | body["trace"], *coerce.mappings(body.get("observations"))]
    elif "observations" in body and "id" not in body:
        records = coerce.mappings(body["observations"])
    else:
        records = coerce.mappings(coerce.first(body, "data", "traces") or data) or [body]
    return [with_snake_case_keys(record) for record in records]


def _is_observation(record: dict[str, Any]) -> bool:
    is_otel_span = "attributes" in record
    return {"id", "type", "start_time"} <= record.keys() and not is_otel_span


def _is_trace(record: dict[str, Any]) -> bool:
    return "id" in record and (
        "observations" in record or ("timestamp" in record and bool(record.keys() & _TRACE_KEYS))
    )


def _refuse_several_conversations(traces: list[dict[str, Any]], observations: list[dict[str, Any]]) -> None:
    sessions: dict[str, str] = {}  # By trace id.
    for record in [*traces, *observations]:
        trace_id = coerce.text(record.get("trace_id") if "type" in record else record.get("id"))
        if trace_id:
            sessions[trace_id] = sessions.get(trace_id) or coerce.text(record.get("session_id"))
    conversations = {session or trace_id for trace_id, session in sessions.items()}
    if len(conversations) > 1:
        raise SeveralRuns(len(conversations), "download one trace, or filter the export by a session")


def _span_of_trace(trace: dict[str, Any]) -> dict[str, Any]:
    attributes = {
        "langfuse.observation.type": "CHAIN",
        WHOLE_TRACE: True,
        "langfuse.trace.input": trace.get("input"),
        "langfuse.trace.output": trace.get("output"),
    }
    return {
        "name": trace.get("name", "trace"),
        "span_id": f"trace {trace.get('id')}",
        "trace_id": trace.get("id"),
        "start_time": trace.get("timestamp"),
        "attributes": attributes,
    }


def _span_of_observation(observation: dict[str, Any]) -> dict[str, Any]:
    kind = observation.get("type", "SPAN")
    if observation.get("is_root_observation") and kind == "SPAN":
        kind = "CHAIN"
    metadata = coerce.mapping(coerce.parsed(observation.get("metadata")))
    attributes = {
        "langfuse.observation.type": kind,
        "langfuse.observation.input": observation.get("input"),
        "langfuse.observation.output": observation.get("output"),
        "langfuse.observation.level": observation.get("level"),
        "langfuse.observation.status_message": observation.get("status_message"),
        "langfuse.observation.model.name": coerce.first(observation, "model", "provided_model_name"),
        "langfuse.observation.usage_details": observation.get("usage_details") or observation.get("usage"),
        "gen_ai.response.finish_reason": coerce.first(metadata, "finish_reason", "stop_reason"),
        STILL_RUNNING: not observation.get("end_time"),
    }
    # Langfuse keeps the attributes of a span that came from OpenTelemetry.
    original = coerce.mapping(coerce.parsed(metadata.get("attributes")))
    return {
        "name": observation.get("name", ""),
        "span_id": observation.get("id"),
        "parent_id": observation.get("parent_observation_id"),
        "trace_id": observation.get("trace_id"),
        "start_time": observation.get("start_time"),
        "end_time": observation.get("end_time") or observation.get("start_time"),
        "attributes": original | {key: value for key, value in attributes.items() if value is not None},
    }
