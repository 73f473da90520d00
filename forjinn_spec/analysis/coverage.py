"""Which parts of a canvas the cases reached."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from forjinn_spec.model import Flow, FlowEdge, FlowNode, NodeRun
from forjinn_spec.results import CaseResult
from forjinn_spec.text import count


@dataclass
class Coverage:
    """An agent's tools are known by name from the runs that reached it; those of the others only by number."""

    graph: Flow
    cases: int = 0
    nodes: set[str] = field(default_factory=set)
    branches: set[tuple[str, int]] = field(default_factory=set)
    offered: set[str] = field(default_factory=set)
    called: set[str] = field(default_factory=set)

    def add(self, result: CaseResult) -> None:
        turns = [turn for attempt in result.attempts for turn in attempt.turns if turn.nodes]
        self.cases += bool(turns)
        for turn in turns:
            self.offered.update(turn.offered_tools)
            self.called.update(call.name for call in turn.tools)
            for node in turn.nodes or ():
                self._visit(node)

    def _visit(self, node: NodeRun) -> None:
        self.nodes.add(node.id)
        self.branches.update((node.id, branch) for branch in node.branches)

    def took(self, edge: FlowEdge) -> bool:
        taken = edge.branch is None or (edge.source, edge.branch) in self.branches
        return taken and {edge.source, edge.target} <= self.nodes

    def label(self, node_id: str) -> str:
        return next(node.label for node in self.graph.nodes if node.id == node_id)

    @property
    def missed_nodes(self) -> list[FlowNode]:
        return [node for node in self.graph.nodes if node.id not in self.nodes]

    @property
    def missed_branches(self) -> list[str]:
        missed = (edge for edge in self.graph.edges if edge.branch is not None and not self.took(edge))
        return [f"{self.label(edge.source)} → {self.label(edge.target)}" for edge in missed]

    @property
    def missed_tools(self) -> list[str]:
        unseen = (node for node in self.missed_nodes if node.unnamed_tools)
        return sorted(self.offered - self.called) + [f"{count(n.unnamed_tools, 'tool')} of {n.label}" for n in unseen]

    @property
    def parts(self) -> dict[str, tuple[int, int]]:
        """How many were reached, of how many."""
        branches = sum(edge.branch is not None for edge in self.graph.edges)
        tools = len(self.offered) + sum(node.unnamed_tools for node in self.missed_nodes)
        return {
            "nodes": (len(self.graph.nodes) - len(self.missed_nodes), len(self.graph.nodes)),
            "branches": (branches - len(self.missed_branches), branches),
            "tools": (len(self.offered & self.called), tools),
        }

    def has_tool(self, name: str) -> bool | None:
        """None while an agent that no case reached might have it."""
        if name in self.offered | self.called or any(name in node.tools for node in self.graph.nodes):
            return True
        hiding = (node for node in self.graph.nodes if node.type == "executeFlowAgentflow")
        return None if any(node.unnamed_tools for node in self.missed_nodes) or any(hiding) else False


def share_reached(flows: Iterable[Coverage]) -> float:
    parts = [part for flow in flows for part in flow.parts.values()]
    return sum(reached for reached, _ in parts) / (sum(total for _, total in parts) or 1)


def coverage_of(graphs: Iterable[Flow], results: Iterable[CaseResult]) -> list[Coverage]:
    flows = {graph.id: Coverage(graph) for graph in graphs if graph.nodes}
    for result in results if flows else ():
        if result.case.chatflow in flows:
            flows[result.case.chatflow].add(result)
    return list(flows.values())
