"""A prediction's JSON as a Reply: what really ran, what it cost, and the errors that hide inside HTTP 200."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from forjinn_spec import coerce
from forjinn_spec.agents.flowise.errors import SEE_EXECUTIONS, server_said
from forjinn_spec.agents.flowise.usage import node_calls
from forjinn_spec.model import ModelCall, NodeRun, NoVerdict, Reply, ToolCall
from forjinn_spec.model_output import call_of, without_thinking
from forjinn_spec.text import brief, quote

_MODEL_NODES = ("llmAgentflow", "agentAgentflow", "conditionAgentAgentflow")
_FLOW_TOOLS = ("agentAsTool", "ChatflowTool")


@dataclass
class Memory:
    """What reading a turn needs to know of the earlier ones."""

    paused_at: str = ""
    counted: set[str] = field(default_factory=set)


class _Node:
    def __init__(self, entry: dict[str, Any]) -> None:
        self.data = coerce.mapping(entry.get("data"))
        self.input, self.output = coerce.mapping(self.data.get("input")), coerce.mapping(self.data.get("output"))
        self.id, self.status = coerce.text(entry.get("nodeId")), coerce.text(entry.get("status"))
        self.label = coerce.text(entry.get("nodeLabel")) or self.id
        self.type = coerce.text(self.data.get("name")) or self.id.rpartition("_")[0]
        self.config = next((coerce.mapping(v) for k, v in self.input.items() if k.endswith("ModelConfig")), {})
        self.model = coerce.text(coerce.first(self.config, "modelName", "model"))

    def run(self) -> NodeRun:
        milliseconds = coerce.amount(coerce.mapping(self.output.get("timeMetadata")).get("delta"))
        conditions = enumerate(coerce.mappings(self.output.get("conditions")))
        return NodeRun(
            self.label,
            self.id,
            self.type,
            self.status,
            without_thinking(coerce.text(self.output.get("content"))),
            None if milliseconds is None else milliseconds / 1000,
            self.model,
            tuple(number for number, condition in conditions if condition.get("isFulfilled")),
        )

    def tools(self) -> Iterator[ToolCall]:
        if self.type == "toolAgentflow":
            given = self.input.get("toolInputArgs")
            arguments = {coerce.text(a.get("inputArgName")): a.get("inputArgValue") for a in coerce.mappings(given)}
            result, alias = coerce.text(self.output.get("content")), coerce.text(self.input.get("selectedTool"))
            yield ToolCall(self.label, coerce.storable(arguments or coerce.mapping(given)), result, "", alias, self.id)
        yield from _calls(self.output.get("usedTools"), self.id)

    def hides(self) -> str:
        if self.type == "executeFlowAgentflow" or self.input.get("selectedTool") in _FLOW_TOOLS:
            return f"the node {quote(self.label)} runs another flow, whose tools and tokens are hidden"
        for tool in coerce.mappings(self.output.get("availableTools")):
            if coerce.mapping(tool.get("toolNode")).get("name") in _FLOW_TOOLS:
                name = coerce.text(tool.get("name"))
                if any(call.name == name for call in self.tools()):
                    return f"the tool {quote(name)} is another flow, whose tools and tokens are hidden"
        return ""

    def model_calls(self, counted: set[str]) -> Iterator[ModelCall]:
        if self.type in _MODEL_NODES or self.config or "usageMetadata" in self.output:
            paused = self.status == "STOPPED" and self.type == "agentAgentflow"
            yield from (replace(call, node=self.id) for call in node_calls(self.data, paused, self.model, counted))

    def refuse_failure(self, paused: bool) -> None:
        if self.status != "FINISHED" and not (self.status == "STOPPED" and paused):
            why = brief(coerce.text(self.data.get("error") or self.output.get("error")), 500) or "it gave no reason"
            raise NoVerdict(f"the node {quote(self.label)} ended as {self.status or 'unknown'}: {why}", SEE_EXECUTIONS)
        results = self.output.get("iterationResults")
        for result in results if isinstance(results, list) else ():
            if isinstance(result, str) and re.match(r"Error in iteration \d+:", result):
                raise NoVerdict(f"an item of the node {quote(self.label)} failed: {brief(result, 500)}", SEE_EXECUTIONS)


def _calls(entries: Any, node: str = "") -> Iterator[ToolCall]:
    for entry in coerce.mappings(coerce.parsed(entries)):
        name, arguments = coerce.text(coerce.first(entry, "tool", "name")), coerce.first(entry, "toolInput", "args")
        error = coerce.text(entry.get("error") or None)
        yield ToolCall(name, coerce.storable(arguments), coerce.text(entry.get("toolOutput")), error, node=node)


def read_reply(data: Any, memory: Memory, sent_image: bool = False) -> Reply:
    """Raises NoVerdict for anything but a finished or paused run."""
    data = coerce.mapping(data)
    trace = data.get("agentFlowExecutedData")
    if data.get("success") is False or (data.get("error") and not trace):
        raise server_said(coerce.text(coerce.first(data, "message", "error")))
    if data.get("text") is None and data.get("json") is None:
        raise NoVerdict("the reply holds no answer", f"check that `host` is a Forjinn server, or {SEE_EXECUTIONS}")
    nodes = [_Node(entry) for entry in coerce.mappings(coerce.parsed(trace))]
    if trace and len(nodes) != len(trace if isinstance(trace, list) else nodes or [None]):
        raise NoVerdict("the reply's list of nodes cannot be read", "see whether a proxy alters it")
    resumed, memory.paused_at = memory.paused_at, _pause(data)
    nodes = nodes[next((i for i, node in enumerate(nodes) if node.id == resumed), 0) if resumed else 0 :]
    for node in nodes:
        node.refuse_failure(bool(memory.paused_at))
    if sent_image and (seeing := [node for node in nodes if node.config]):
        if not any(node.config.get("allowImageUploads") for node in seeing):
            message = f"the model of {quote(seeing[0].label)} does not take images, so the server dropped the file"
            raise NoVerdict(message, 'turn on "Allow Image Uploads" in that model\'s settings')
    tools = _tools(data, nodes, bool(memory.paused_at))
    offers = [node.output["availableTools"] for node in nodes if "availableTools" in node.output]
    agents = offers or any(node.type == "agentAgentflow" for node in nodes)
    offered = dict.fromkeys(coerce.text(tool.get("name")) for offer in offers for tool in coerce.mappings(offer))
    start = next((node.output.get("question") for node in nodes if node.type == "startAgentflow"), None)
    answer = data.get("json") if not data.get("text") and data.get("json") is not None else data["text"]
    return Reply(
        without_thinking(coerce.text(answer)),
        tools,
        tuple(offered) if agents else None,
        next(filter(None, (node.hides() for node in nodes)), ""),
        tuple(node.run() for node in nodes) or None,
        _sources(data, nodes, tools),
        _model_calls(data, nodes, tools, memory),
        next(
            (coerce.storable(n.data["state"]) for n in reversed(nodes) if isinstance(n.data.get("state"), dict)), None
        ),
        memory.paused_at,
        received=start if isinstance(start, str) else None,
        system_prompt=_system_prompt(nodes),
    )


def _pause(data: dict[str, Any]) -> str:
    if not (action := coerce.mapping(coerce.parsed(data.get("action")))):
        return ""
    if node_id := coerce.text(coerce.mapping(action.get("data")).get("nodeId")):
        return node_id
    remedy = "older multi-agent flows cannot be resumed here; rebuild the flow as an Agentflow V2"
    raise NoVerdict("the flow paused for approval without saying at which node", remedy)


def _tools(data: dict[str, Any], nodes: list[_Node], paused: bool) -> tuple[ToolCall, ...]:
    calls = [call for node in nodes for call in node.tools()]
    if not any("usedTools" in node.output for node in nodes):
        reasoning = coerce.mappings(data.get("agentReasoning"))
        steps = [call for step in reasoning for call in _calls(step.get("usedTools"))]
        reported = steps or list(_calls(data.get("usedTools")))
        # On a paused run, calledTools is the call that has not run.
        calls += reported or ([] if paused else _calls(data.get("calledTools")))
    return tuple(calls)


def _sources(data: dict[str, Any], nodes: list[_Node], tools: tuple[ToolCall, ...]) -> tuple[str, ...] | None:
    found: list[str] = []
    searched = False
    holders = [node.output for node in nodes] or [data, *coerce.mappings(data.get("agentReasoning"))]
    for holder in holders:
        searched |= isinstance(holder.get("sourceDocuments"), list)
        found += (coerce.text(each.get("pageContent")) for each in coerce.mappings(holder.get("sourceDocuments")))
    for node in nodes:
        if node.type == "retrieverAgentflow":
            searched = True
            found.append(coerce.text(node.output.get("content")))
    found = [text for text in found or (call.output for call in tools if not call.error) if text.strip()]
    return tuple(found) if found or searched else None


def _model_calls(
    data: dict[str, Any], nodes: list[_Node], tools: tuple[ToolCall, ...], memory: Memory
) -> tuple[ModelCall, ...] | None:
    calls = tuple(call for node in nodes for call in node.model_calls(memory.counted))
    # Forjinn's top-level usage is that of one call, so it serves only where there was no other.
    if not tools and (not nodes or (len(calls) == 1 and calls[0].total is None)):
        overall = call_of(data.get("usageMetadata"), calls[0].model if calls else "")
        if overall.total is not None:
            return (replace(overall, node=calls[0].node if calls else ""),)
    return calls if nodes else None


def _system_prompt(nodes: list[_Node]) -> str:
    """That of the last model to speak, which gave the answer."""
    for node in reversed(nodes):
        if node.type in _MODEL_NODES:
            messages = coerce.mappings(node.input.get("messages"))
            return "\n\n".join(
                coerce.text(m.get("content")) for m in messages if m.get("role") in ("system", "developer")
            )
    return ""
