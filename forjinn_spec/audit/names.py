"""The node and tool names in specs that their flows do not have."""

from collections.abc import Iterable, Iterator, Sequence

from forjinn_spec.analysis.coverage import Coverage
from forjinn_spec.checks import nodes, tools
from forjinn_spec.checks.base import BoundCheck, Check
from forjinn_spec.diagnostics import Problem
from forjinn_spec.spec.plan import Case
from forjinn_spec.text import did_you_mean, listing


def unknown_names(cases: Iterable[Case], coverages: Iterable[Coverage]) -> list[Problem]:
    by_id = {coverage.graph.id: coverage for coverage in coverages}
    problems: list[Problem] = []
    for case in cases:
        if case.target and case.target.agent.id in by_id:
            for bound in case.bound_checks():
                problems += _in_check(bound, by_id[case.target.agent.id])
    return list(dict.fromkeys(problems))


def _in_check(bound: BoundCheck, coverage: Coverage) -> Iterator[Problem]:
    flow = coverage.graph
    title = f'the flow "{flow.name or flow.id}"'
    for name in _node_names(bound.check):
        if not flow.has_node(name):
            labels = [node.label for node in flow.nodes]
            remedy = did_you_mean(name, labels, f"it has {listing(labels)}")
            yield Problem(f'{title} has no node "{name}"', remedy, bound.span)
    for name in _tool_names(bound.check):
        has_tool = coverage.has_tool(name)
        known = sorted(coverage.offered | coverage.called)
        remedy = did_you_mean(name, known, f"its tools are {listing(known)}")
        if has_tool is None:
            message = f'{title} has no tool "{name}" in the parts that were reached'
            yield Problem(message, remedy, bound.span, warning=True)
        elif not has_tool:
            yield Problem(f'{title} has no tool "{name}"', remedy, bound.span)
    for part in bound.check.parts():
        yield from _in_check(part, coverage)


def _node_names(check: Check) -> Sequence[str]:
    if isinstance(check, nodes.NamingNodes):
        return check.names
    if isinstance(check, nodes.Node):
        return [check.name]
    return ()


def _tool_names(check: Check) -> Sequence[str]:
    if isinstance(check, tools.ToolOrder | tools.ToolAccuracy | tools.ToolF1):
        return [call.name for call in check.calls or ()]
    if isinstance(check, tools.NeverCalls | tools.OnlyTools | tools.OffersTools):
        return check.names
    if isinstance(check, tools.CallsTool):
        return [check.name]
    return ()
