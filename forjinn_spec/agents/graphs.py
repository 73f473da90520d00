"""A flow's canvas, from the server's API or from an exported file."""

from collections.abc import Iterator
from typing import Any

from forjinn_spec.agents import loose
from forjinn_spec.model import Graph, GraphEdge, GraphNode


def read_graph(flow: dict[str, Any]) -> Graph | None:
    canvas = loose.mapping(loose.parsed(flow.get("flowData", flow)))
    nodes = [_node(entry) for entry in loose.mappings(canvas.get("nodes"))]
    # Notes do not run, and a classic chatflow's nodes leave no trace.
    nodes = [node for node in nodes if node.type.endswith("Agentflow") and not node.type.startswith("stickyNote")]
    if not isinstance(canvas.get("nodes"), list):
        return None
    known = {node.id for node in nodes}
    edges = tuple(
        edge for edge in map(_edge, loose.mappings(canvas.get("edges"))) if {edge.source, edge.target} <= known
    )
    return Graph(
        loose.text(flow.get("id")), loose.text(flow.get("name")), tuple(nodes), edges, tuple(_overridable(flow))
    )


def _coordinate(value: Any) -> float:
    return float(value) if isinstance(value, int | float) and abs(value) < 1e6 else 0.0


def _node(entry: dict[str, Any]) -> GraphNode:
    data, position = loose.mapping(entry.get("data")), loose.mapping(entry.get("position"))
    inputs, label = loose.mapping(data.get("inputs")), loose.text(data.get("label") or entry.get("id"))
    chosen = [loose.text(tool.get("agentSelectedTool")) for tool in loose.mappings(inputs.get("agentTools"))]
    # The canvas does not hold the name under which an agent calls a tool; a run's trace does.
    offered = len(list(filter(None, chosen))) + len(loose.mappings(inputs.get("agentKnowledgeDocumentStores")))
    selected = loose.text(loose.first(inputs, "toolAgentflowSelectedTool", "selectedTool"))
    return GraphNode(
        loose.text(entry.get("id")),
        label,
        loose.text(data.get("name")),
        _coordinate(position.get("x")),
        _coordinate(position.get("y")),
        loose.text(entry.get("parentNode")),
        tuple(filter(None, (label, selected))) if data.get("name") == "toolAgentflow" else (),
        offered + len(loose.mappings(inputs.get("agentKnowledgeVSEmbeddings"))),
    )


def _edge(entry: dict[str, Any]) -> GraphEdge:
    output = loose.text(entry.get("sourceHandle")).rpartition("-output-")[2]
    return GraphEdge(loose.text(entry.get("source")), loose.text(entry.get("target")), loose.tokens(output))


def _overridable(flow: dict[str, Any]) -> Iterator[str]:
    allowed = loose.mapping(loose.mapping(loose.parsed(flow.get("apiConfig"))).get("overrideConfig"))
    if allowed.get("status"):
        for parameters in loose.mapping(allowed.get("nodes")).values():
            yield from (loose.text(each.get("name")) for each in loose.mappings(parameters) if each.get("enabled"))
        yield from ["vars"] * any(each.get("enabled") for each in loose.mappings(allowed.get("variables")))
