"""The node and tool names in specs that their flows do not have."""

from collections.abc import Iterable

from forjinn_spec.analysis.coverage import Coverage
from forjinn_spec.diagnostics import Problem
from forjinn_spec.engine.mentions import Mention, Named, mentions_of
from forjinn_spec.engine.preflight import lacks
from forjinn_spec.engine.real_names import meant_node, meant_tool, node_labelled, tool_names
from forjinn_spec.flow import Flow
from forjinn_spec.spec.plan import Case
from forjinn_spec.text import did_you_mean, listing, quote


def unknown_names(cases: Iterable[Case], coverages: Iterable[Coverage]) -> list[Problem]:
    by_id = {coverage.graph.id: coverage for coverage in coverages}
    problems: list[Problem] = []
    for case in cases:
        if case.target and case.target.agent.id in by_id:
            for mention in mentions_of(case):
                problem = _problem_with(mention, by_id[case.target.agent.id])
                if problem:
                    problems.append(problem)
    return list(dict.fromkeys(problems))


def _problem_with(mention: Mention, coverage: Coverage) -> Problem | None:
    if mention.kind is Named.NODE:
        return _unknown_node(mention, coverage.graph)
    if mention.kind is Named.TOOL:
        return _unknown_tool(mention, coverage)
    return None


def _unknown_node(mention: Mention, flow: Flow) -> Problem | None:
    if flow.has_node(mention.name):
        return None
    labels = [node.label for node in flow.nodes]
    remedy = did_you_mean(mention.name, labels, f"it has {listing(labels)}")
    return _problem(mention, flow, meant_node(mention.name, flow), remedy)


def _unknown_tool(mention: Mention, coverage: Coverage) -> Problem | None:
    flow = coverage.graph
    known = sorted(tool_names(flow) | coverage.offered | coverage.called)
    if mention.name in known:
        return None
    remedy = did_you_mean(mention.name, known, f"its tools are {listing(known)}")
    if not coverage.knows_every_tool:
        return Problem(f"{lacks(flow, mention)} among those whose names are known", remedy, mention.span, warning=True)
    meant = meant_tool(mention, known)
    label = node_labelled(mention.name, flow)
    if label and mention.forbidden and not meant:
        remedy = f"that is a node: write `never_visits: {label}`"
        return Problem(lacks(flow, mention), remedy, mention.span, mention.warning)
    return _problem(mention, flow, meant, remedy)


def _problem(mention: Mention, flow: Flow, meant: str | None, remedy: str) -> Problem:
    """A forbidden name that is near none only warns, since one rule may serve many flows."""
    if meant:
        return Problem(lacks(flow, mention), f"did you mean {quote(meant)}?", mention.span, mention.warning)
    return Problem(lacks(flow, mention), remedy, mention.span, warning=mention.warning or mention.forbidden)
