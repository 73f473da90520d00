"""Which parts of a canvas the cases reached."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from forjinn_spec.flow import Flow, FlowEdge, FlowKind, FlowNode
from forjinn_spec.results import CaseResult
from forjinn_spec.text import count

_SUBFLOW_NODE = "executeFlowAgentflow"  # It runs another flow, whose tools this canvas does not show.
_TOOL_NODE = "toolAgentflow"  # It counts as a node, and not again as a tool.


class Reached(NamedTuple):
    """How many parts of one kind were reached, of how many."""

    reached: int
    total: int


@dataclass
class Coverage:
    """What the cases reached of one flow.

    An agent node's tools are those that it offered. Until a case reaches it, they are those that the canvas names,
    and the rest are known only by their number.
    """

    graph: Flow
    cases: int = 0  # How many cases went through any of its nodes.
    nodes: set[str] = field(default_factory=set)  # The ids of the nodes that ran.
    branches: set[tuple[str, int]] = field(default_factory=set)  # Each branch taken: its node's id, and its number.
    offered: set[str] = field(default_factory=set)  # The tools that could have been called.
    called: set[str] = field(default_factory=set)  # Every name of those that were.

    def add(self, result: CaseResult) -> None:
        turns = [turn for attempt in result.attempts for turn in attempt.turns if turn.nodes]
        if turns:
            self.cases += 1
        for turn in turns:
            self.offered.update(turn.offered_tools)
            for call in turn.tools:
                self.called.update(name for name in (call.name, call.alias, call.real_name) if name)
            for node in turn.nodes or ():
                self.nodes.add(node.id)
                self.branches.update((node.id, branch) for branch in node.branches)

    def took(self, edge: FlowEdge) -> bool:
        """Whether a case went along this edge."""
        if edge.source not in self.nodes or edge.target not in self.nodes:
            return False
        return edge.branch is None or (edge.source, edge.branch) in self.branches

    @property
    def missed_nodes(self) -> list[FlowNode]:
        return [node for node in self.graph.nodes if node.id not in self.nodes]

    @property
    def missed_branches(self) -> list[str]:
        """Each branch that no case took, as "From → To"."""
        labels = {node.id: node.label for node in self.graph.nodes}
        missed = [edge for edge in self._branch_edges if not self.took(edge)]
        return [f"{labels[edge.source]} → {labels[edge.target]}" for edge in missed]

    @property
    def missed_tools(self) -> list[str]:
        """The tools that no case called: by name where that is known, else as "2 tools of Node"."""
        missed = sorted(self._named_tools - self._called_tools)
        for node in self._missed_agents:
            if node.unnamed_tools:
                missed.append(f"{count(node.unnamed_tools, 'tool')} of {node.label}")
        return missed

    @property
    def parts(self) -> dict[str, Reached]:
        """The figures for nodes, branches and tools."""
        nodes = len(self.graph.nodes)
        branches = len(self._branch_edges)
        tools = len(self._named_tools) + self._unnamed_tools
        return {
            "nodes": Reached(nodes - len(self.missed_nodes), nodes),
            "branches": Reached(branches - len(self.missed_branches), branches),
            "tools": Reached(len(self._called_tools), tools),
        }

    @property
    def knows_every_tool(self) -> bool:
        """False while another flow, a Tool node or a node that no case reached may have a tool of unknown name."""
        if self.graph.all_tools_named:
            return True
        for node in self.graph.nodes:
            if node.type == _SUBFLOW_NODE or (node.type == _TOOL_NODE and not node.real_tool):
                return False
        return not self._unnamed_tools

    @property
    def _named_tools(self) -> set[str]:
        not_reached = {name for node in self._missed_agents for name in node.tools}
        return _without_dates(self.offered | not_reached)

    @property
    def _called_tools(self) -> set[str]:
        return self._named_tools & _without_dates(self.called)

    @property
    def _missed_agents(self) -> list[FlowNode]:
        return [node for node in self.missed_nodes if node.type != _TOOL_NODE]

    @property
    def _branch_edges(self) -> list[FlowEdge]:
        return [edge for edge in self.graph.edges if edge.branch is not None]

    @property
    def _unnamed_tools(self) -> int:
        return sum(node.unnamed_tools for node in self._missed_agents)


def _without_dates(names: Iterable[str]) -> set[str]:
    """A tool that a model's provider runs may be listed twice: as `web_search` and as `web_search_20250305`."""
    return {re.sub(r"_20\d{6}$", "", name) for name in names}


def share_reached(flows: Iterable[Coverage]) -> float:
    """The share of all nodes, branches and tools together."""
    parts = [part for flow in flows for part in flow.parts.values()]
    reached = sum(part.reached for part in parts)
    total = sum(part.total for part in parts)
    return reached / total if total else 0.0


def can_cover(flow: Flow) -> bool:
    """Only an Agentflow's replies list every node that ran."""
    return flow.kind is FlowKind.AGENTFLOW and bool(flow.nodes)


def coverage_of(graphs: Iterable[Flow], results: Iterable[CaseResult]) -> list[Coverage]:
    """The coverage of each flow that can be covered."""
    by_agent = {graph.id: Coverage(graph) for graph in graphs if can_cover(graph)}
    if not by_agent:  # Spares reading the results from disk.
        return []
    for result in results:
        if result.case.agent_id in by_agent:
            by_agent[result.case.agent_id].add(result)
    return list(by_agent.values())
