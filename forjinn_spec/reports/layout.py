"""Where the nodes of a flow go in a drawing. All measures are in pixels."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations, pairwise
from statistics import mean
from typing import NamedTuple

from forjinn_spec.flow import Flow, FlowNode

WIDTH = 168  # Of a node's box.
HEIGHT = 64
_MARGIN = 36  # Leaves room for marks, and for arrows that lead back.
_COLUMN_GAP = 48
_ROW_GAP = 28
_PADDING = 20  # Between an Iteration's frame and the nodes in it.
_SHORTEST_ARROW = 20

Link = tuple[str, str]  # The ids of an arrow's source and target.
_Slot = str | tuple[Link, int]  # A node's id, or a link and the number of a column that it crosses.


class Area(NamedTuple):
    """A rectangle."""

    left: float
    top: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.left + self.width

    @property
    def bottom(self) -> float:
        return self.top + self.height

    @property
    def middle(self) -> float:
        """Half way down. Arrows start and end at this height."""
        return self.top + self.height / 2

    def moved(self, right: float, down: float) -> "Area":
        return self._replace(left=round(self.left + right), top=round(self.top + down))


@dataclass
class Layout:
    """The places of some nodes."""

    areas: dict[str, Area] = field(default_factory=dict)  # By id. An Iteration's area holds its nodes.
    lanes: dict[Link, list[Area]] = field(default_factory=dict)  # Kept free where an arrow crosses a column.

    @property
    def bounds(self) -> Area:
        areas = [*self.areas.values(), *(lane for lanes in self.lanes.values() for lane in lanes)]
        left = min(area.left for area in areas)
        top = min(area.top for area in areas)
        return Area(left, top, max(area.right for area in areas) - left, max(area.bottom for area in areas) - top)

    @property
    def size(self) -> tuple[float, float]:
        """The width and the height of a drawing of it."""
        bounds = self.bounds
        return bounds.right + _MARGIN, bounds.bottom + _MARGIN

    def starting_at(self, left: float, top: float) -> "Layout":
        bounds = self.bounds
        right = left - bounds.left
        down = top - bounds.top
        areas = {node_id: area.moved(right, down) for node_id, area in self.areas.items()}
        lanes = {link: [lane.moved(right, down) for lane in lanes] for link, lanes in self.lanes.items()}
        return Layout(areas, lanes)


def lay_out(flow: Flow) -> Layout:
    """Place the nodes where their author put them, or in columns when they would overlap there."""
    links = [(edge.source, edge.target) for edge in flow.edges]
    outermost = {node.id for node in flow.nodes if not node.parent}
    held: defaultdict[str, list[FlowNode]] = defaultdict(list)
    outer_nodes = []
    for node in flow.nodes:
        if node.parent in outermost:
            held[node.parent].append(node)
        else:
            outer_nodes.append(node)

    insides = {parent: _arranged(nodes, links, {}) for parent, nodes in held.items()}
    layout = _arranged(outer_nodes, links, insides).starting_at(_MARGIN, _MARGIN)
    for parent, inside in insides.items():
        frame = layout.areas[parent]
        placed = inside.starting_at(frame.left + _PADDING, frame.top + HEIGHT + _PADDING)
        layout.areas.update(placed.areas)
        layout.lanes.update(placed.lanes)
    return layout


def _arranged(nodes: Sequence[FlowNode], links: Sequence[Link], insides: Mapping[str, Layout]) -> Layout:
    authored = {node.id: _authored_area(node, insides.get(node.id)) for node in nodes}
    if not any(_overlap(one, other) for one, other in combinations(authored.values(), 2)):
        return Layout(authored)
    own_links = [(source, target) for source, target in links if source in authored and target in authored]
    return _in_columns(authored, list(dict.fromkeys(own_links)))


def _authored_area(node: FlowNode, inside: Layout | None) -> Area:
    if inside is None:
        return Area(node.x, node.y, WIDTH, HEIGHT)
    bounds = inside.bounds
    return Area(node.x, node.y, bounds.width + 2 * _PADDING, HEIGHT + bounds.height + 2 * _PADDING)


def _overlap(one: Area, other: Area) -> bool:
    across = one.left < other.right + _SHORTEST_ARROW and other.left < one.right + _SHORTEST_ARROW
    return across and one.top < other.bottom and other.top < one.bottom


def _in_columns(sizes: Mapping[str, Area], links: Sequence[Link]) -> Layout:
    """Each node goes right of all that lead to it, and as level with them as the others in its column allow."""
    column_of = _column_numbers(list(sizes), links)
    columns: defaultdict[int, list[_Slot]] = defaultdict(list)
    for node_id in sizes:
        columns[column_of[node_id]].append(node_id)
    sources: defaultdict[_Slot, list[_Slot]] = defaultdict(list)
    crossings: dict[Link, list[_Slot]] = {}
    for link in links:
        source, target = link
        if column_of[source] >= column_of[target]:
            continue
        crossings[link] = []
        for number in range(column_of[source] + 1, column_of[target]):
            columns[number].append((link, number))
            crossings[link].append((link, number))
        chain: list[_Slot] = [source, *crossings[link], target]
        for before, after in pairwise(chain):
            sources[after].append(before)

    placed: dict[_Slot, Area] = {}
    left = 0.0
    for number in sorted(columns):
        slots = columns[number]
        width = max(sizes[slot].width for slot in slots if isinstance(slot, str))
        lane = Area(0, 0, width, 0)
        wanted = {}
        for slot in slots:
            size = sizes[slot] if isinstance(slot, str) else lane
            middle = mean([placed[source].middle for source in sources[slot]] or [0])
            wanted[slot] = Area(left, middle - size.height / 2, size.width, size.height)
        placed.update(_stacked(wanted))
        left += width + _COLUMN_GAP
    lanes = {link: [placed[slot] for slot in slots] for link, slots in crossings.items()}
    return Layout({node_id: placed[node_id] for node_id in sizes}, lanes)


def _stacked(wanted: Mapping[_Slot, Area]) -> dict[_Slot, Area]:
    """One column's areas, moved apart until none overlap. On average they stay where they are wanted."""
    stacked: dict[_Slot, Area] = {}
    free_from = float("-inf")
    for slot in sorted(wanted, key=lambda slot: wanted[slot].middle):
        stacked[slot] = wanted[slot]._replace(top=max(wanted[slot].top, free_from))
        free_from = stacked[slot].bottom + _ROW_GAP
    pushed_down = mean(stacked[slot].top - wanted[slot].top for slot in wanted)
    return {slot: area.moved(0, -pushed_down) for slot, area in stacked.items()}


def _column_numbers(node_ids: Sequence[str], links: Sequence[Link]) -> dict[str, int]:
    """The length of the longest way to each node. A link that closes a loop does not count."""
    sources: dict[str, list[str]] = {node_id: [] for node_id in node_ids}
    for source, target in links:
        sources[target].append(source)
    numbers: dict[str, int] = {}
    waiting = list(node_ids)
    while waiting:
        ready = [node_id for node_id in waiting if all(source in numbers for source in sources[node_id])]
        entered = [node_id for node_id in waiting if any(source in numbers for source in sources[node_id])]
        for node_id in ready or entered[:1] or waiting[:1]:  # When none is ready, the rest wait for a loop.
            before = [numbers[source] for source in sources[node_id] if source in numbers]
            numbers[node_id] = max(before, default=-1) + 1
        waiting = [node_id for node_id in waiting if node_id not in numbers]
    return numbers
