"""A flow as the HTML report draws it, and the way that one case took across it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from forjinn_spec.analysis.coverage import Coverage
from forjinn_spec.flow import FlowEdge, FlowNode
from forjinn_spec.model import NodeRun
from forjinn_spec.reports.layout import HEIGHT, Area, Layout, Link, lay_out
from forjinn_spec.results import CaseResult

_LOOP_NODE = "loopAgentflow"  # The canvas has no edge to the node that it goes back to.
_BEND = 30  # How far an arrow goes straight out of a box before it turns, in pixels.
_DETOUR = 18  # How far from the boxes an arrow that leads back runs.
_ARROWHEAD = "m-7 -4l7 4l-7 4"
_MOST_STEPS = 200


class Box(NamedTuple):
    """A node as it is drawn."""

    node: FlowNode
    area: Area
    reached: bool

    @property
    def kind(self) -> str:
        """The node's type in words, such as "condition agent"."""
        name = self.node.type.removesuffix("Agentflow")
        return re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower()

    @property
    def is_frame(self) -> bool:
        """Whether other nodes are drawn inside it."""
        return self.area.height > HEIGHT


class Arrow(NamedTuple):
    """An edge as it is drawn."""

    edge: FlowEdge
    path: str  # As SVG path data.
    taken: bool
    is_loop: bool  # It leads back from a Loop node. It crosses the others, so only a case's path shows it.


class Route(NamedTuple):
    """One case's way across a drawing. Boxes and arrows are given by their index in it."""

    steps: list[int]  # The boxes, in the order of their visits.
    arrows: list[int]
    choices: dict[int, str]  # What a deciding node chose the last time, by its box.


@dataclass(frozen=True)
class Drawing:
    """A flow's canvas, with what the cases reached of it."""

    coverage: Coverage
    boxes: list[Box]
    arrows: list[Arrow]
    width: float
    height: float

    def caption(self, box: Box) -> str:
        """What is written under a node's label."""
        for arrow in self.arrows:
            target = self.coverage.graph.node(arrow.edge.target) if arrow.is_loop else None
            if target and arrow.edge.source == box.node.id:
                return f"↩ to {target.label}"
        return box.kind

    def route(self, result: CaseResult) -> Route:
        """The way of the attempt that explains the case's status, through all its turns."""
        attempt = result.main_attempt
        turns = [turn.nodes for turn in attempt.turns if turn.nodes] if attempt else []
        box_of = {box.node.id: index for index, box in enumerate(self.boxes)}
        visits = [visit for turn in turns for visit in turn if visit.id in box_of][:_MOST_STEPS]
        followed = {index for turn in turns for index in self._followed(turn)}
        return Route(
            steps=[box_of[visit.id] for visit in visits],
            arrows=sorted(followed),
            choices={box_of[visit.id]: visit.decision for visit in visits if visit.decision},
        )

    def _followed(self, visits: Sequence[NodeRun]) -> Iterator[int]:
        """The arrows that lead from one of a turn's visits to a later one."""
        last_visit = {visit.id: step for step, visit in enumerate(visits)}
        for index, arrow in enumerate(self.arrows):
            edge = arrow.edge
            if edge.source not in last_visit or edge.target not in last_visit:
                continue
            departures = [visit for visit in visits[: last_visit[edge.target]] if visit.id == edge.source]
            if any(edge.branch is None or edge.branch in visit.branches for visit in departures):
                yield index


def loops_of(result: CaseResult) -> Iterator[Link]:
    """Each Loop node that a case went through, with the node that it went back to."""
    for attempt in result.attempts:
        for turn in attempt.turns:
            visited = set()
            for visit, following in pairwise(turn.nodes or ()):
                if visit.type == _LOOP_NODE and following.id in visited:
                    yield visit.id, following.id
                visited.add(visit.id)


def drawing(coverage: Coverage, loops: Sequence[Link] = ()) -> Drawing:
    flow = coverage.graph
    layout = lay_out(flow)
    edges = [*flow.edges, *(FlowEdge(source, target) for source, target in loops)]
    edges = [edge for edge in edges if edge.source in layout.areas and edge.target in layout.areas]
    width, height = layout.size
    return Drawing(
        coverage=coverage,
        boxes=[Box(node, layout.areas[node.id], reached=node.id in coverage.nodes) for node in flow.nodes],
        arrows=[
            Arrow(edge, _path(edge, layout), coverage.took(edge), is_loop=edge not in flow.edges) for edge in edges
        ],
        width=width,
        height=height,
    )


def _path(edge: FlowEdge, layout: Layout) -> str:
    """An arrow from the middle of one box's right side to the middle of the other's left side."""
    source = layout.areas[edge.source]
    target = layout.areas[edge.target]
    path = f"M{source.right:g} {source.middle:g}"
    if target.left < source.right:
        return path + _way_back(source, target) + _ARROWHEAD
    lanes = layout.lanes.get((edge.source, edge.target), [])
    for before, after in pairwise([source, *lanes, target]):
        controls = f"{before.right + _BEND:g} {before.middle:g} {after.left - _BEND:g} {after.middle:g}"
        path += f"H{before.right:g}C{controls} {after.left:g} {after.middle:g}"
    return path + _ARROWHEAD


def _way_back(source: Area, target: Area) -> str:
    """A line around both boxes: between them when the target is lower, else below the source."""
    level = source.bottom + _DETOUR
    if source.top <= target.bottom and target.top <= source.bottom:
        level = max(source.bottom, target.bottom) + _DETOUR
    return f"h{_DETOUR}V{level:g}H{target.left - _DETOUR:g}V{target.middle:g}H{target.left:g}"
