"""Laying a flow out for drawing."""

from dataclasses import dataclass

from forjinn_spec.analysis.coverage import Coverage
from forjinn_spec.model import Flow, FlowNode

WIDTH, HEIGHT, _MARGIN = 150, 46, 12


@dataclass(frozen=True)
class Drawing:
    """Each box and arrow comes with whether a case reached it."""

    boxes: list[tuple[FlowNode, float, float, bool]]
    arrows: list[tuple[str, bool]]
    width: float
    height: float


def _in_columns(graph: Flow) -> dict[str, tuple[float, float]]:
    links = [(edge.source, edge.target) for edge in graph.edges] + [(n.parent, n.id) for n in graph.nodes if n.parent]
    targets, places = {target for _, target in links}, dict[str, tuple[float, float]]()
    column, number = [node.id for node in graph.nodes if node.id not in targets], 0
    while left := [node.id for node in graph.nodes if node.id not in places]:
        column = column or left[:1]
        places |= {name: (number * (WIDTH + 50), row * (HEIGHT + 20)) for row, name in enumerate(column)}
        column, number = list(dict.fromkeys(b for a, b in links if a in column and b not in places)), number + 1
    return places


def _places(graph: Flow) -> dict[str, tuple[float, float]]:
    """As its author drew it, unless boxes would overlap. A node inside another has its place relative to that."""
    own = {node.id: (node.x, node.y) for node in graph.nodes}
    places = {n.id: (n.x + own.get(n.parent, (0, 0))[0], n.y + own.get(n.parent, (0, 0))[1]) for n in graph.nodes}
    spots = list(places.values())
    overlap = any(abs(x - a) < WIDTH and abs(y - b) < HEIGHT for i, (x, y) in enumerate(spots) for a, b in spots[:i])
    return _in_columns(graph) if overlap else places


def drawing(coverage: Coverage) -> Drawing:
    places = _places(coverage.graph)
    left, top = (min(place[axis] for place in places.values()) - _MARGIN for axis in (0, 1))
    places = {name: (round(x - left), round(y - top)) for name, (x, y) in places.items()}
    arrows = []
    for edge in coverage.graph.edges:
        (x, y), (a, b) = places[edge.source], places[edge.target]
        x, y, b = x + WIDTH, y + HEIGHT / 2, b + HEIGHT / 2
        arrows.append((f"M{x} {y}C{x + 30} {y} {a - 30} {b} {a} {b}m-7 -4l7 4l-7 4", coverage.took(edge)))
    boxes = [(node, *places[node.id], node.id in coverage.nodes) for node in coverage.graph.nodes]
    right, bottom = (max(place[axis] for place in places.values()) + _MARGIN for axis in (0, 1))
    return Drawing(boxes, arrows, right + WIDTH, bottom + HEIGHT)
