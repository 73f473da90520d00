"""One entry of a reply's trace, read as far as all kinds of node are alike."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from forjinn_spec import coerce
from forjinn_spec.agents.flowise import tool_results
from forjinn_spec.flow import Flow
from forjinn_spec.model import Aspect, BlindSpot, Incident, ModelCall, NodeRun, ToolCall
from forjinn_spec.model_output import without_thinking
from forjinn_spec.text import brief, quote

SUB_FLOW_ASPECTS = (Aspect.TOOLS, Aspect.MODEL_CALLS, Aspect.MODEL_NAMES, Aspect.SOURCES, Aspect.ENDINGS)
SUB_FLOW_REMEDY = "test the flow that makes the calls, or check the answer instead"


def kind_of(entry: dict[str, Any]) -> str:
    """The server's name for the entry's kind of node. An id such as `llmAgentflow_0` holds it too."""
    name = coerce.text(coerce.mapping(entry.get("data")).get("name"))
    return name or coerce.text(entry.get("nodeId")).rpartition("_")[0]


class NodeReader:
    """One visit to a node that calls no tool and no model, and retrieves nothing. Subclasses read what others add."""

    lists_documents = False  # Whether this kind of node has "sourceDocuments" in its output.

    def __init__(self, entry: dict[str, Any], flow: Flow | None, previous: "NodeReader | None") -> None:
        self.data = coerce.mapping(entry.get("data"))
        self.input = coerce.mapping(self.data.get("input"))
        self.output = coerce.mapping(self.data.get("output"))
        self.id = coerce.text(entry.get("nodeId"))
        self.kind = kind_of(entry)
        self.label = coerce.text(entry.get("nodeLabel")) or self.id
        self.status = coerce.text(entry.get("status"))
        self.flow = flow
        self.on_canvas = flow.node(self.id) if flow else None
        self._previous = previous  # The visit before this one, in this turn.
        self.visit: int = previous.visit + 1 if previous else 0

    @property
    def title(self) -> str:
        return f"the node {quote(self.label)}"

    def earlier_visits(self) -> "Iterator[NodeReader]":
        """The latest first."""
        visit = self._previous
        while visit:
            yield visit
            visit = visit._previous

    def text(self) -> str:
        return without_thinking(coerce.text(self.output.get("content")))

    def decision(self) -> str:
        return ""

    def model(self) -> str:
        return ""

    @cached_property
    def offered(self) -> dict[str, str]:
        """The kind of each tool on offer, by its name."""
        tools = coerce.mappings(self.output.get("availableTools"))
        return {coerce.text(tool.get("name")): _kind_of_tool(tool) for tool in tools}

    def offered_names(self) -> tuple[str, ...] | None:
        """None for a node that chooses among no tools."""
        return tuple(self.offered) or None

    def tool_calls(self) -> list[ToolCall]:
        return []

    def model_calls(self, counted: set[str]) -> list[ModelCall]:
        """`counted` holds the model's messages that earlier nodes and turns have accounted for."""
        return []

    def documents(self) -> tuple[str, ...] | None:
        """What it retrieved. None when it did not search."""
        if not self.lists_documents:
            return None
        return tool_results.documents_in(self.output.get("sourceDocuments"))

    def blind_spots(self) -> list[BlindSpot]:
        return []

    def incidents(self) -> list[Incident]:
        return []

    def hidden_failure(self) -> str:
        """Why the run failed at this node, although it is marked as finished."""
        return ""

    def failure(self, run_paused: bool) -> str:
        """Why the run failed at this node, or ""."""
        if self.status == "FINISHED" or (self.status == "STOPPED" and run_paused):
            return self.hidden_failure()
        why = brief(coerce.text(self.data.get("error") or self.output.get("error")), 500) or "it gave no reason"
        return f"{self.title} ended as {self.status or 'unknown'}: {why}"

    def state(self) -> dict[str, Any] | None:
        state = self.data.get("state")
        return coerce.storable(state) if isinstance(state, dict) else None

    def conditions_met(self) -> dict[int, dict[str, Any]]:
        """By the number of the output that each opens."""
        conditions = coerce.mappings(self.output.get("conditions"))
        return {number: condition for number, condition in enumerate(conditions) if condition.get("isFulfilled")}

    def parent(self) -> str:
        traced = coerce.text(self.data.get("parentNodeId"))
        if traced or self.on_canvas is None:
            return traced
        return self.on_canvas.parent

    def run(self) -> NodeRun:
        milliseconds = coerce.amount(coerce.mapping(self.output.get("timeMetadata")).get("delta"))
        return NodeRun(
            label=self.label,
            id=self.id,
            type=self.kind,
            status=self.status,
            output=self.text(),
            seconds=None if milliseconds is None else milliseconds / 1000,
            model=self.model(),
            branches=tuple(self.conditions_met()),
            decision=self.decision(),
            parent=self.parent(),
            state=self.state(),
            sources=tool_results.sources_of(self.documents(), self.tool_calls()),
            offered_tools=self.offered_names(),
        )


def _kind_of_tool(tool: dict[str, Any]) -> str:
    return coerce.text(coerce.mapping(tool.get("toolNode")).get("name"))


def sub_flow_spots(reason: str) -> list[BlindSpot]:
    """All that another flow hides from the one that runs it."""
    return [BlindSpot(aspect, reason, SUB_FLOW_REMEDY) for aspect in SUB_FLOW_ASPECTS]


def flow_tool_spots(tool_name: str) -> list[BlindSpot]:
    return sub_flow_spots(f"the tool {quote(tool_name)} is another flow, whose tools, tokens and nodes are hidden")


def mcp_spot(tool_name: str) -> BlindSpot:
    reason = f"the server does not say whether the MCP tool {quote(tool_name)} reported an error"
    return BlindSpot(Aspect.TOOL_ERRORS, reason, "check its result instead, with `returns` under `calls_tool`")
