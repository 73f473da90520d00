"""The nodes and arrows of a canvas as the builder stores them, whatever the kind of flow."""

import re
from typing import Any, NamedTuple

from forjinn_spec import coerce
from forjinn_spec.flow import FlowEdge, FlowNode

_FARTHEST = 1e6
_REFERENCE = re.compile(r"\{\{\s*([^{}\s]+)\.data\.instance\s*\}\}")


class DrawnNode(NamedTuple):
    """One item of a canvas's `nodes`."""

    stored: dict[str, Any]

    @property
    def id(self) -> str:
        return coerce.text(self.stored.get("id"))

    @property
    def kind(self) -> str:
        return coerce.text(self._data.get("name"))

    @property
    def category(self) -> str:
        return coerce.text(self._data.get("category"))

    @property
    def label(self) -> str:
        return coerce.text(self._data.get("label")) or self.id

    @property
    def inputs(self) -> dict[str, Any]:
        return coerce.mapping(self._data.get("inputs"))

    @property
    def _data(self) -> dict[str, Any]:
        return coerce.mapping(self.stored.get("data"))

    def wired_to(self, input_name: str) -> list[str]:
        """The ids of the nodes that feed this input. Agentflow V2 has no such wires."""
        return _REFERENCE.findall(coerce.text(self.inputs.get(input_name)))

    def placed(self) -> FlowNode:
        """The node with its name and place, and nothing yet of what it does."""
        position = coerce.mapping(self.stored.get("position"))
        return FlowNode(
            id=self.id,
            label=self.label,
            type=self.kind,
            x=_coordinate(position.get("x")),
            y=_coordinate(position.get("y")),
            parent=coerce.text(self.stored.get("parentNode")),
        )


def drawn_nodes(canvas: dict[str, Any]) -> list[DrawnNode]:
    """All but the notes, which do not run."""
    nodes = [DrawnNode(stored) for stored in coerce.mappings(canvas.get("nodes"))]
    return [node for node in nodes if not node.kind.startswith("stickyNote")]


def edges_between(nodes: tuple[FlowNode, ...], canvas: dict[str, Any]) -> tuple[FlowEdge, ...]:
    ids = {node.id for node in nodes}
    edges = [_edge(stored) for stored in coerce.mappings(canvas.get("edges"))]
    return tuple(edge for edge in edges if edge.source in ids and edge.target in ids)


def _edge(stored: dict[str, Any]) -> FlowEdge:
    output = coerce.text(stored.get("sourceHandle")).rpartition("-output-")[2]
    source = coerce.text(stored.get("source"))
    target = coerce.text(stored.get("target"))
    return FlowEdge(source, target, branch=coerce.tokens(output))


def _coordinate(value: Any) -> float:
    if isinstance(value, int | float) and abs(value) < _FARTHEST:
        return float(value)
    return 0.0
