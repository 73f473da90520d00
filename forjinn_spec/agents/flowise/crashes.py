"""Where a flow crashed: its node, its path and its execution."""

from collections.abc import Callable
from typing import Any
from urllib.parse import urlencode

from forjinn_spec import coerce
from forjinn_spec.agents.flowise.errors import FlowFailed
from forjinn_spec.model import NoVerdict
from forjinn_spec.text import brief, quote

_CRASHED = ("ERROR", "TERMINATED")


def path_to_crash(trace: Any) -> tuple[str, ...]:
    """The labels up to the node that crashed. Empty when the trace does not end in one."""
    entries = coerce.mappings(coerce.parsed(trace))
    if not entries or entries[-1].get("status") not in _CRASHED:
        return ()
    return tuple(coerce.text(coerce.first(entry, "nodeLabel", "nodeId")) for entry in entries)


def located(failure: FlowFailed, flow_id: str, chat_id: str, lookup: Callable[[str], Any]) -> NoVerdict:
    """The failure with as much of its place as the reply and the executions API show."""
    path = failure.path
    execution_id = failure.execution_id
    if not execution_id:
        query = urlencode({"agentflowId": flow_id, "sessionId": chat_id})
        execution = _latest_execution(lookup(f"/api/v1/executions?{query}"), chat_id)
        crash_path = path_to_crash(execution.get("executionData"))
        if path or crash_path:  # Else the latest execution is an earlier turn's.
            execution_id = coerce.text(execution.get("id"))
        path = path or crash_path
    message = failure.message
    if path:
        message += f" (at the node {quote(path[-1])}, on the path {brief(' → '.join(path), 500)})"
    remedy = failure.remedy
    if execution_id:
        remedy = f"open the execution {brief(execution_id)} on the builder's Executions page to see what went wrong"
    return NoVerdict(message, remedy, failure.cause)


def _latest_execution(listed: Any, chat_id: str) -> dict[str, Any]:
    rows = coerce.mappings(coerce.mapping(listed).get("data", listed))
    ours = [row for row in rows if row.get("sessionId") == chat_id]
    return max(ours, key=lambda row: coerce.text(row.get("createdDate")), default={})
