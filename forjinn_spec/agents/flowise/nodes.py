"""One entry of a reply's trace: what a node was given, and what it did."""

import re
from dataclasses import replace
from typing import Any

from forjinn_spec import coerce
from forjinn_spec.agents.flowise.canvas import model_config, model_name
from forjinn_spec.agents.flowise.errors import SEE_EXECUTIONS
from forjinn_spec.agents.flowise.usage import node_calls
from forjinn_spec.model import ModelCall, NodeRun, NoVerdict, ToolCall
from forjinn_spec.model_output import without_thinking
from forjinn_spec.text import brief, quote

MODEL_NODES = ("llmAgentflow", "agentAgentflow", "conditionAgentAgentflow")
_FLOW_TOOLS = ("agentAsTool", "ChatflowTool")


class TracedNode:
    """One visit to a node, as the server reports it."""

    def __init__(self, entry: dict[str, Any]) -> None:
        self.data = coerce.mapping(entry.get("data"))
        self.input = coerce.mapping(self.data.get("input"))
        self.output = coerce.mapping(self.data.get("output"))
        self.id = coerce.text(entry.get("nodeId"))
        self.status = coerce.text(entry.get("status"))
        self.label = coerce.text(entry.get("nodeLabel")) or self.id
        self.type = coerce.text(self.data.get("name")) or self.id.rpartition("_")[0]
        self.model_config = model_config(self.input)
        self.model = model_name(self.input)

    def run(self) -> NodeRun:
        milliseconds = coerce.amount(coerce.mapping(self.output.get("timeMetadata")).get("delta"))
        conditions = coerce.mappings(self.output.get("conditions"))
        return NodeRun(
            label=self.label,
            id=self.id,
            type=self.type,
            status=self.status,
            output=without_thinking(coerce.text(self.output.get("content"))),
            seconds=None if milliseconds is None else milliseconds / 1000,
            model=self.model,
            branches=tuple(number for number, condition in enumerate(conditions) if condition.get("isFulfilled")),
        )

    def tools(self) -> list[ToolCall]:
        calls = tool_calls(self.output.get("usedTools"), self.id)
        if self.type == "toolAgentflow":
            calls.insert(0, self._own_call())
        return calls

    def _own_call(self) -> ToolCall:
        given = self.input.get("toolInputArgs")
        arguments = {
            coerce.text(each.get("inputArgName")): each.get("inputArgValue") for each in coerce.mappings(given)
        }
        return ToolCall(
            name=self.label,
            arguments=coerce.storable(arguments or coerce.mapping(given)),
            output=coerce.text(self.output.get("content")),
            alias=coerce.text(self.input.get("selectedTool")),
            node=self.id,
        )

    def hidden(self) -> str:
        """Why it may have used more tools and tokens than it reports."""
        if self.type == "executeFlowAgentflow" or self.input.get("selectedTool") in _FLOW_TOOLS:
            return f"the node {quote(self.label)} runs another flow, whose tools and tokens are hidden"
        for tool in coerce.mappings(self.output.get("availableTools")):
            name = coerce.text(tool.get("name"))
            is_flow = coerce.mapping(tool.get("toolNode")).get("name") in _FLOW_TOOLS
            if is_flow and any(call.name == name for call in self.tools()):
                return f"the tool {quote(name)} is another flow, whose tools and tokens are hidden"
        return ""

    def model_calls(self, counted: set[str]) -> list[ModelCall]:
        if not (self.type in MODEL_NODES or self.model_config or "usageMetadata" in self.output):
            return []
        paused = self.status == "STOPPED" and self.type == "agentAgentflow"
        return [replace(call, node=self.id) for call in node_calls(self.data, paused, self.model, counted)]

    def raise_on_failure(self, run_paused: bool) -> None:
        waiting = self.status == "STOPPED" and run_paused
        if self.status != "FINISHED" and not waiting:
            why = brief(coerce.text(self.data.get("error") or self.output.get("error")), 500) or "it gave no reason"
            raise NoVerdict(f"the node {quote(self.label)} ended as {self.status or 'unknown'}: {why}", SEE_EXECUTIONS)
        results = self.output.get("iterationResults")
        if not isinstance(results, list):
            return
        for result in results:
            if isinstance(result, str) and re.match(r"Error in iteration \d+:", result):
                raise NoVerdict(f"an item of the node {quote(self.label)} failed: {brief(result, 500)}", SEE_EXECUTIONS)


def tool_calls(entries: Any, node_id: str = "") -> list[ToolCall]:
    """From a list of `usedTools` or `calledTools`."""
    return [
        ToolCall(
            name=coerce.text(coerce.first(entry, "tool", "name")),
            arguments=coerce.storable(coerce.first(entry, "toolInput", "args")),
            output=coerce.text(entry.get("toolOutput")),
            error=coerce.text(entry.get("error") or None),
            node=node_id,
        )
        for entry in coerce.mappings(coerce.parsed(entries))
    ]
