"""Laying a flow out for drawing."""

from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

from forjinn_spec.analysis.coverage import Coverage
from forjinn_spec.flow import Flow, FlowNode

# In pixels. The width and the height are those of a node's box.
WIDTH = 150
HEIGHT = 46
_MARGIN = 12
_COLUMN_GAP = 50
_ROW_GAP = 20
_BEND = 30  # How far an arrow goes straight out of a box before it turns.
_ARROWHEAD = "m-7 -4l7 4l-7 4"


class Point(NamedTuple):
    x: float
    y: float


class Box(NamedTuple):
    """A node as it is drawn."""

    node: FlowNode
    corner: Point  # The top left one.
    reached: bool


class Arrow(NamedTuple):
    """An edge as it is drawn."""

    path: str  # As SVG path data.
    taken: bool


@dataclass(frozen=True)
class Drawing:
    """A flow's canvas, with what the cases reached of it."""

    boxes: list[Box]
    arrows: list[Arrow]
    width: float
    height: float


def drawing(coverage: Coverage) -> Drawing:
    flow = coverage.graph
    corners = _as_authored(flow)
    if _boxes_overlap(corners):
        corners = _in_columns(flow)
    corners = _moved_to_margin(corners)
    return Drawing(
        boxes=[Box(node, corners[node.id], reached=node.id in coverage.nodes) for node in flow.nodes],
        arrows=[Arrow(_curve(corners[edge.source], corners[edge.target]), coverage.took(edge)) for edge in flow.edges],
        width=max(corner.x for corner in corners.values()) + WIDTH + _MARGIN,
        height=max(corner.y for corner in corners.values()) + HEIGHT + _MARGIN,
    )


def _as_authored(flow: Flow) -> dict[str, Point]:
    """Each node's corner, by its id, where the flow's author put it. A node inside another is relative to that."""
    stored = {node.id: Point(node.x, node.y) for node in flow.nodes}
    corners = {}
    for node in flow.nodes:
        origin = stored.get(node.parent, Point(0, 0))
        corners[node.id] = Point(origin.x + node.x, origin.y + node.y)
    return corners


def _boxes_overlap(corners: dict[str, Point]) -> bool:
    pairs = combinations(corners.values(), 2)
    return any(abs(one.x - other.x) < WIDTH and abs(one.y - other.y) < HEIGHT for one, other in pairs)


def _in_columns(flow: Flow) -> dict[str, Point]:
    """Corners for a layout of our own: the nodes that nothing leads to, then those that they lead to, and so on."""
    links = [(edge.source, edge.target) for edge in flow.edges]
    links += [(node.parent, node.id) for node in flow.nodes if node.parent]
    targets = {target for _, target in links}

    corners: dict[str, Point] = {}
    unplaced = [node.id for node in flow.nodes]
    column = [node_id for node_id in unplaced if node_id not in targets]
    left = 0
    while unplaced:
        if not column:  # What remains is a loop that nothing leads into.
            column = [unplaced[0]]
        for row, node_id in enumerate(column):
            corners[node_id] = Point(left, row * (HEIGHT + _ROW_GAP))
        following = [target for source, target in links if source in column and target not in corners]
        column = list(dict.fromkeys(following))
        unplaced = [node_id for node_id in unplaced if node_id not in corners]
        left += WIDTH + _COLUMN_GAP
    return corners


def _moved_to_margin(corners: dict[str, Point]) -> dict[str, Point]:
    left = min(corner.x for corner in corners.values()) - _MARGIN
    top = min(corner.y for corner in corners.values()) - _MARGIN
    return {node_id: Point(round(corner.x - left), round(corner.y - top)) for node_id, corner in corners.items()}


def _curve(source: Point, target: Point) -> str:
    """An arrow from the middle of one box's right side to the middle of the other's left side."""
    start = Point(source.x + WIDTH, source.y + HEIGHT / 2)
    end = Point(target.x, target.y + HEIGHT / 2)
    controls = f"{start.x + _BEND} {start.y} {end.x - _BEND} {end.y}"
    return f"M{start.x} {start.y}C{controls} {end.x} {end.y}{_ARROWHEAD}"
