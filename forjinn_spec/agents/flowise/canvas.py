"""A flow's canvas, from the server's API or from an exported file."""

from collections.abc import Iterator
from typing import Any

from forjinn_spec import coerce
from forjinn_spec.model import Flow, FlowEdge, FlowNode


def read_graph(flow: dict[str, Any]) -> Flow | None:
    canvas = coerce.mapping(coerce.parsed(flow.get("flowData", flow)))
    nodes = [_node(entry) for entry in coerce.mappings(canvas.get("nodes"))]
    # Notes do not run, and a classic chatflow's nodes leave no trace.
    nodes = [node for node in nodes if node.type.endswith("Agentflow") and not node.type.startswith("stickyNote")]
    if not isinstance(canvas.get("nodes"), list):
        return None
    known = {node.id for node in nodes}
    edges = tuple(
        edge for edge in map(_edge, coerce.mappings(canvas.get("edges"))) if {edge.source, edge.target} <= known
    )
    return Flow(
        coerce.text(flow.get("id")), coerce.text(flow.get("name")), tuple(nodes), edges, tuple(_overridable(flow))
    )


def _coordinate(value: Any) -> float:
    return float(value) if isinstance(value, int | float) and abs(value) < 1e6 else 0.0


def _node(entry: dict[str, Any]) -> FlowNode:
    data, position = coerce.mapping(entry.get("data")), coerce.mapping(entry.get("position"))
    inputs, label = coerce.mapping(data.get("inputs")), coerce.text(data.get("label") or entry.get("id"))
    chosen = [coerce.text(tool.get("agentSelectedTool")) for tool in coerce.mappings(inputs.get("agentTools"))]
    # The canvas does not hold the name under which an agent calls a tool; a run's trace does.
    offered = len(list(filter(None, chosen))) + len(coerce.mappings(inputs.get("agentKnowledgeDocumentStores")))
    selected = coerce.text(coerce.first(inputs, "toolAgentflowSelectedTool", "selectedTool"))
    return FlowNode(
        coerce.text(entry.get("id")),
        label,
        coerce.text(data.get("name")),
        _coordinate(position.get("x")),
        _coordinate(position.get("y")),
        coerce.text(entry.get("parentNode")),
        tuple(filter(None, (label, selected))) if data.get("name") == "toolAgentflow" else (),
        offered + len(coerce.mappings(inputs.get("agentKnowledgeVSEmbeddings"))),
    )


def _edge(entry: dict[str, Any]) -> FlowEdge:
    output = coerce.text(entry.get("sourceHandle")).rpartition("-output-")[2]
    return FlowEdge(coerce.text(entry.get("source")), coerce.text(entry.get("target")), coerce.tokens(output))


def _overridable(flow: dict[str, Any]) -> Iterator[str]:
    allowed = coerce.mapping(coerce.mapping(coerce.parsed(flow.get("apiConfig"))).get("overrideConfig"))
    if allowed.get("status"):
        for parameters in coerce.mapping(allowed.get("nodes")).values():
            yield from (coerce.text(each.get("name")) for each in coerce.mappings(parameters) if each.get("enabled"))
        yield from ["vars"] * any(each.get("enabled") for each in coerce.mappings(allowed.get("variables")))
