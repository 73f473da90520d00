"""Splitting the trace of an execution that paused into the traces of its turns.

The server stores no decision with a message. When it resumes a node, it also deletes that node's earlier visits from
the trace, so only the last decision at each node is there. The others show in the node that ran next.
"""

from dataclasses import dataclass
from typing import Any

from forjinn_spec import coerce
from forjinn_spec.flow import Flow, FlowNode

HUMAN_INPUT = "humanInputAgentflow"
_DECISIONS = ("proceed", "reject")  # In the order of a Human Input node's outputs.

Visit = dict[str, Any]


@dataclass(frozen=True)
class Stretch:
    """The part of an execution that ran in one turn."""

    decision: str  # The one that it began with. Empty in the first turn.
    visits: list[Visit]


def stretches_of(trace: list[Visit], flow: Flow | None) -> list[Stretch]:
    """One for each turn that the trace shows. Each but the last ends in the visit that waited."""
    stretches = [Stretch("", [])]
    for visit in _with_deleted_visits(trace, flow) if flow else trace:
        decision = _decision_at(visit)
        if decision:
            stretches[-1].visits.append(_waiting(visit))
            stretches.append(Stretch(decision, []))
        stretches[-1].visits.append(visit)
    return stretches


def _decision_at(visit: Visit) -> str:
    data = coerce.mapping(visit.get("data"))
    if data.get("name") == HUMAN_INPUT:
        outcomes = coerce.mappings(coerce.mapping(data.get("output")).get("conditions"))
        taken = [coerce.text(outcome.get("type")) for outcome in outcomes if outcome.get("isFulfilled")]
        decision = taken[0] if taken else ""
    else:
        human_input = coerce.mapping(coerce.mapping(data.get("input")).get("humanInput"))
        decision = coerce.text(human_input.get("type"))
    return decision if decision in _DECISIONS else ""


def _waiting(visit: Visit) -> Visit:
    """The visit as it stood before the decision."""
    name = coerce.mapping(visit.get("data")).get("name")
    return {**visit, "status": "STOPPED", "data": {"name": name, "output": {"humanInputAction": {"id": "waiting"}}}}


def _with_deleted_visits(trace: list[Visit], flow: Flow) -> list[Visit]:
    whole = trace[:1]
    for earlier, later in zip(trace, trace[1:], strict=False):
        between = _visits_between(coerce.text(earlier.get("nodeId")), coerce.text(later.get("nodeId")), flow)
        if len(between) == 1:
            whole += between
        whole.append(later)
    return whole


def _visits_between(earlier: str, later: str, flow: Flow) -> list[Visit]:
    """Each decision that leads from the one node to the other, where no arrow does."""
    targets = [edge.target for edge in flow.edges if edge.source == earlier]
    if later in targets:
        return []
    visits = []
    for edge in flow.edges:
        node = flow.node(edge.source)
        if edge.source not in targets or edge.target != later or node is None:
            continue
        if node.type == HUMAN_INPUT and edge.branch is not None and edge.branch < len(_DECISIONS):
            visits.append(_decided(node, _DECISIONS[edge.branch]))
    return visits


def _decided(node: FlowNode, decision: str) -> Visit:
    outcomes = [{"type": each, "isFulfilled": each == decision} for each in _DECISIONS]
    data = {"name": HUMAN_INPUT, "output": {"content": decision, "conditions": outcomes}}
    return {"nodeId": node.id, "nodeLabel": node.label, "status": "FINISHED", "data": data}
