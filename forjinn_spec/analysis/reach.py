"""Whether the edits to a flow can reach a case, going by the path that the case last took."""

from forjinn_spec.analysis.flow_edits import EDGE_EDITS, FlowEdit, edits_between
from forjinn_spec.flow import Flow, FlowKind
from forjinn_spec.flow_parts import FlowVersion
from forjinn_spec.graphs import reachable
from forjinn_spec.results import CaseResult


def path_of(result: CaseResult) -> frozenset[str] | None:
    """The ids of the nodes of every turn of every attempt. None when a turn does not show them."""
    ids: set[str] = set()
    for attempt in result.attempts:
        for turn in attempt.turns:
            if not turn.nodes or not all(node.id for node in turn.nodes):
                return None
            ids.update(node.id for node in turn.nodes)
    return frozenset(ids) or None


class Reach:
    """The edits between two versions of a flow.

    State and outputs are written only by nodes that run, so an edited node that feeds a case is on that case's path.
    """

    def __init__(self, old: Flow, new: Flow) -> None:
        assert old.version
        assert new.version
        self.edits = edits_between(old, new)
        self._versions = (old.version, new.version)
        self._is_traced = old.kind is FlowKind.AGENTFLOW and new.kind is FlowKind.AGENTFLOW
        self._parents = {node.id: node.parent for version in self._versions for node in version.nodes}
        self._new_starts = _starts(new.version) - _starts(old.version)

    def first_edit(self, path: frozenset[str] | None) -> FlowEdit | None:
        """An edit that may change what happens on this path. Every edit may, where the path is unknown."""
        for edit in self.edits.edits:
            if path is None or not self._can_follow(path) or self._touches(edit, path):
                return edit
        return None

    def is_unsure(self, path: frozenset[str] | None) -> bool:
        """Whether the path may use a tool, a flow or a text that could not be read."""
        if path is None or not self._can_follow(path):
            return bool(self.edits.unsure_nodes)
        return any(self._is_on(node_id, path) for node_id in self.edits.unsure_nodes)

    def _can_follow(self, path: frozenset[str]) -> bool:
        """The replies of older flows do not list their models, tools and memories."""
        return self._is_traced and not path.isdisjoint(self._parents)

    def _touches(self, edit: FlowEdit, path: frozenset[str]) -> bool:
        if not edit.node_id or self._is_on(edit.node_id, path):
            return True
        if edit.node_id in self._new_starts or edit.target_id in self._new_starts:
            return True
        # A node waits for its inputs, so an edge anywhere before it can decide whether it runs.
        return edit.kind in EDGE_EDITS and any(self._is_on(each, path) for each in self._from(edit.target_id))

    def _is_on(self, node_id: str, path: frozenset[str]) -> bool:
        return node_id in path or self._parents.get(node_id) in path

    def _from(self, node_id: str) -> set[str]:
        """The node, and all that come after it in either version."""
        steps = [(wire.source, wire.target) for version in self._versions for wire in version.wires]
        return reachable([node_id], steps)


def _starts(version: FlowVersion) -> set[str]:
    """The nodes that no edge leads to. The server may start at any of them."""
    targets = {wire.target for wire in version.wires}
    return {node.id for node in version.nodes if node.id not in targets and not node.parent}
