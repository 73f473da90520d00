"""A flow's canvas, from the server's API or from an exported file."""

from typing import Any

from forjinn_spec import coerce
from forjinn_spec.flow import Flow, FlowEdge, FlowNode

_FARTHEST = 1e6


def read_flow(row: dict[str, Any]) -> Flow | None:
    """From a row of the server's list of flows, or from an export. None when it holds no canvas."""
    canvas = coerce.mapping(coerce.parsed(row.get("flowData", row)))
    if not isinstance(canvas.get("nodes"), list):
        return None
    entries = [entry for entry in coerce.mappings(canvas["nodes"]) if _leaves_a_trace(entry)]
    nodes = tuple(_node(entry) for entry in entries)
    ids = {node.id for node in nodes}
    edges = [_edge(entry) for entry in coerce.mappings(canvas.get("edges"))]
    return Flow(
        id=coerce.text(row.get("id")),
        name=coerce.text(row.get("name")),
        nodes=nodes,
        edges=tuple(edge for edge in edges if edge.source in ids and edge.target in ids),
        overridable=_overridable(row),
        form_fields=_form_fields(entries),
    )


def model_config(inputs: dict[str, Any]) -> dict[str, Any]:
    """The settings of a node's model. Each kind of node keeps them under a key of its own."""
    for key, value in inputs.items():
        if key.endswith("ModelConfig"):
            return coerce.mapping(value)
    return {}


def model_name(inputs: dict[str, Any]) -> str:
    return coerce.text(coerce.first(model_config(inputs), "modelName", "model"))


def _kind(entry: dict[str, Any]) -> str:
    return coerce.text(coerce.mapping(entry.get("data")).get("name"))


def _inputs(entry: dict[str, Any]) -> dict[str, Any]:
    return coerce.mapping(coerce.mapping(entry.get("data")).get("inputs"))


def _leaves_a_trace(entry: dict[str, Any]) -> bool:
    """Notes do not run, and a classic chatflow's nodes leave no trace."""
    kind = _kind(entry)
    return kind.endswith("Agentflow") and not kind.startswith("stickyNote")


def _node(entry: dict[str, Any]) -> FlowNode:
    inputs = _inputs(entry)
    position = coerce.mapping(entry.get("position"))
    label = coerce.text(coerce.mapping(entry.get("data")).get("label") or entry.get("id"))
    tools: tuple[str, ...] = ()
    if _kind(entry) == "toolAgentflow":
        selected = coerce.text(coerce.first(inputs, "toolAgentflowSelectedTool", "selectedTool"))
        tools = tuple(name for name in (label, selected) if name)
    return FlowNode(
        id=coerce.text(entry.get("id")),
        label=label,
        type=_kind(entry),
        x=_coordinate(position.get("x")),
        y=_coordinate(position.get("y")),
        parent=coerce.text(entry.get("parentNode")),
        tools=tools,
        unnamed_tools=_agent_tool_count(inputs),
        model=model_name(inputs),
        prompts=_prompts(inputs),
    )


def _coordinate(value: Any) -> float:
    if isinstance(value, int | float) and abs(value) < _FARTHEST:
        return float(value)
    return 0.0


def _agent_tool_count(inputs: dict[str, Any]) -> int:
    """The canvas does not hold the name under which an agent calls a tool; a run's trace does."""
    chosen = [tool for tool in coerce.mappings(inputs.get("agentTools")) if tool.get("agentSelectedTool")]
    stores = coerce.mappings(inputs.get("agentKnowledgeDocumentStores"))
    indexes = coerce.mappings(inputs.get("agentKnowledgeVSEmbeddings"))
    return len(chosen) + len(stores) + len(indexes)


def _prompts(inputs: dict[str, Any]) -> tuple[str, ...]:
    messages = coerce.mappings(coerce.first(inputs, "agentMessages", "llmMessages"))
    texts = [message.get("content") for message in messages]
    texts.append(inputs.get("conditionAgentInstructions"))
    return tuple(coerce.text(text) for text in texts if text)


def _edge(entry: dict[str, Any]) -> FlowEdge:
    output = coerce.text(entry.get("sourceHandle")).rpartition("-output-")[2]
    source = coerce.text(entry.get("source"))
    target = coerce.text(entry.get("target"))
    return FlowEdge(source, target, branch=coerce.tokens(output))


def _form_fields(entries: list[dict[str, Any]]) -> tuple[str, ...]:
    for entry in entries:
        inputs = _inputs(entry)
        if _kind(entry) == "startAgentflow" and inputs.get("startInputType") == "formInput":
            return tuple(coerce.text(field.get("name")) for field in coerce.mappings(inputs.get("formInputTypes")))
    return ()


def _overridable(row: dict[str, Any]) -> tuple[str, ...]:
    api_config = coerce.mapping(coerce.parsed(row.get("apiConfig")))
    allowed = coerce.mapping(api_config.get("overrideConfig"))
    if not allowed.get("status"):
        return ()
    names = []
    for parameters in coerce.mapping(allowed.get("nodes")).values():
        names += [coerce.text(each.get("name")) for each in coerce.mappings(parameters) if each.get("enabled")]
    if any(each.get("enabled") for each in coerce.mappings(allowed.get("variables"))):
        names.append("vars")
    return tuple(names)
