"""The node and tool names in specs that their flows do not have."""

from collections.abc import Iterable, Iterator, Sequence

from forjinn_spec.analysis.coverage import Coverage
from forjinn_spec.checks import nodes, tools
from forjinn_spec.checks.base import BoundCheck, Check
from forjinn_spec.diagnostics import Problem
from forjinn_spec.spec.plan import Case
from forjinn_spec.text import did_you_mean, listing


def _node_names(check: Check) -> Sequence[str]:
    return (
        check.names if isinstance(check, nodes.NamingNodes) else [check.name] if isinstance(check, nodes.Node) else ()
    )


def _tool_names(check: Check) -> Sequence[str]:
    if isinstance(check, tools.ToolOrder | tools.ToolAccuracy | tools.ToolF1):
        return [call.name for call in check.calls or ()]
    if isinstance(check, tools.NeverCalls | tools.OnlyTools | tools.OffersTools):
        return check.names
    return [check.name] if isinstance(check, tools.CallsTool) else ()


def _in_check(bound: BoundCheck, flow: Coverage) -> Iterator[Problem]:
    title, labels = f'the flow "{flow.graph.name or flow.graph.id}"', [node.label for node in flow.graph.nodes]
    for name in _node_names(bound.check):
        if not flow.graph.has_node(name):
            yield Problem(
                f'{title} has no node "{name}"', did_you_mean(name, labels, f"it has {listing(labels)}"), bound.span
            )
    for name in _tool_names(bound.check):
        if not (has := flow.has_tool(name)):
            known = sorted(flow.offered | flow.called)
            message = f'{title} has no tool "{name}"' + " in the parts that were reached" * (has is None)
            yield Problem(
                message, did_you_mean(name, known, f"its tools are {listing(known)}"), bound.span, has is None
            )
    for part in bound.check.parts():
        yield from _in_check(part, flow)


def unknown_names(cases: Iterable[Case], flows: Iterable[Coverage]) -> list[Problem]:
    by_id = {flow.graph.id: flow for flow in flows}
    named = ((bound, by_id[c.info.chatflow]) for c in cases if c.info.chatflow in by_id for bound in c.bound_checks())
    return list(dict.fromkeys(problem for bound, flow in named for problem in _in_check(bound, flow)))
