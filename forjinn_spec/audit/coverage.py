"""A run's coverage, with each canvas taken from an exported file, the server or the run itself."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from forjinn_spec import codec, coerce, limits
from forjinn_spec.agents.flowise.canvas import read_graph
from forjinn_spec.analysis.coverage import Coverage, coverage_of
from forjinn_spec.analysis.summary import Summary, summarise
from forjinn_spec.diagnostics import Span, refuse
from forjinn_spec.files import read_text, shown
from forjinn_spec.history.archive import Archive
from forjinn_spec.model import Flow
from forjinn_spec.reports.console import Listener
from forjinn_spec.results import Run
from forjinn_spec.runs.lookup import find_run
from forjinn_spec.runs.project import Project
from forjinn_spec.runs.request import Request
from forjinn_spec.runs.resume import as_before
from forjinn_spec.runs.running import execute, prepare
from forjinn_spec.runs.wiring import services_for


def read_exported(path: Path) -> Flow:
    try:
        graph = read_graph(coerce.mapping(codec.loads(read_text(path, limits.REPLY_BYTES))))
    except ValueError:
        graph = None
    if graph is None or not graph.nodes:
        raise refuse("this is not an exported Agentflow", "in the builder, choose Settings > Export", Span(shown(path)))
    return replace(graph, name=graph.name or path.stem)


def run_to_cover(request: Request, stored: str | None) -> tuple[Project, Run, Summary]:
    """The stored run that is named; else the last, when no cases are chosen; else a new one."""
    root, chosen = Project(request).settings.root, request.paths or request.keyword or request.tags or request.replay
    if stored or (not chosen and next(Archive(root).infos(), None)):
        run = find_run(stored or "last", root)
        return Project(as_before(request, run)), run, summarise(run.results)
    outcome = execute(prepare(request, Listener()), Listener(), with_graphs=True)
    return Project(request), Run(outcome.info, outcome.results), outcome.summary


def _placed(exported: Sequence[Flow], visited: dict[str, set[tuple[str, str]]]) -> Iterator[Flow]:
    """An export holds no id, so it is known by the nodes that the run went through."""
    for graph in exported:
        nodes = {(node.id, node.label) for node in graph.nodes}
        fitting = [flow for flow, seen in visited.items() if flow == graph.id]
        fitting = fitting or [flow for flow, seen in visited.items() if len(visited) == 1 or (seen and seen <= nodes)]
        if len(fitting) != 1:
            raise refuse(f'it is not clear which chatflow "{graph.name}" is', "name only that flow's specs")
        yield replace(graph, id=fitting[0])


def reach(project: Project, run: Run, exported: Sequence[Flow] = ()) -> tuple[list[Coverage], list[str]]:
    """Each flow's coverage, and the ids of those whose canvas could not be had."""
    visited: dict[str, set[tuple[str, str]]] = {}
    for result in (result for result in run.results if result.case.chatflow and result.attempts):
        nodes = (node for attempt in result.attempts for turn in attempt.turns for node in turn.nodes or ())
        visited.setdefault(result.case.chatflow, set()).update((node.id, node.label) for node in nodes)
    graphs = {graph.id: graph for graph in (*run.info.graphs, *_placed(exported, visited))}
    settings = project.settings
    if visited.keys() - graphs.keys() and (project.replaying or settings.host == run.info.host != ""):
        with services_for(project) as services:
            found = (services.graph(settings.chatflow(flow)) for flow in visited if flow not in graphs)
            graphs |= {graph.id: graph for graph in found if graph}
    return coverage_of(graphs.values(), run.results), [flow for flow in visited if flow not in graphs]
