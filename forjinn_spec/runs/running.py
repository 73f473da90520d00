"""A run from start to end."""

import signal
import threading
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any

from forjinn_spec.analysis.gates import Gates
from forjinn_spec.diagnostics import refuse
from forjinn_spec.engine.runner import Runner
from forjinn_spec.model import NoVerdict
from forjinn_spec.reports.console import Listener
from forjinn_spec.reports.writing import clear_reports
from forjinn_spec.results import CaseResult, Run, RunInfo
from forjinn_spec.runs.gating import gates_for
from forjinn_spec.runs.project import Project
from forjinn_spec.runs.recorder import Outcome, RunRecorder, new_info, outputs_of
from forjinn_spec.runs.request import Request
from forjinn_spec.runs.selection import Selection, digest_of, read_shard, select
from forjinn_spec.runs.wiring import mode_of, services_for
from forjinn_spec.spec.plan import Plan


@dataclass(frozen=True)
class Prepared:
    """Everything that could refuse a run has been looked at. `earlier` is the run to resume."""

    project: Project
    plan: Plan
    selection: Selection
    gates: Gates
    mode: str
    earlier: Run | None = None


def prepare(request: Request, listener: Listener, only: Collection[str] | None = None, dry: bool = False) -> Prepared:
    last: Run | None = None
    clear_reports({} if dry else request.reports, spare=request.baseline)
    if request.resume or request.failed:
        from forjinn_spec.runs import resume

        last, request = resume.last_run(request)
        clear_reports({} if dry else request.reports, spare=request.baseline)
    project = Project(request)
    plan, earlier = project.plan(), last if request.resume else None
    for warning in plan.warnings:
        listener.warned(warning)
    if last and request.failed:
        only = resume.unpassed(last, [case.info for case in plan.cases])
    elif earlier and earlier.request.get("failed"):
        only = {result.case.id for result in earlier.results}
    selection, mode = select(plan.cases, request.filters, only), mode_of(project, plan.cases)
    if earlier:
        resume.refuse_narrowing(earlier, request, [case.info for case in selection.cases])
    gates = gates_for(request.gate_options, selection.whole, mode, project.settings.root)
    if earlier and (earlier.info.mode, earlier.info.host) != (mode, "" if mode == "replay" else project.settings.host):
        was = earlier.info.host or "recordings"
        raise refuse(f"the last run used {was}, and this one would not", "resume it there, or start a new run")
    return Prepared(project, plan, selection, gates, mode, earlier)


def _info(prepared: Prepared) -> RunInfo:
    request, selection, earlier = prepared.project.request, prepared.selection, prepared.earlier
    info = new_info(prepared.project.settings, prepared.mode, request.name)
    if earlier:
        info = replace(info, id=earlier.info.id, started=earlier.info.started, seconds=earlier.info.seconds)
        info = replace(info, calls=earlier.info.calls)
    if request.shard:
        number, shards = read_shard(request.shard)
        info = replace(info, shard=f"{number}/{shards}", selection_digest=digest_of(selection.whole))
    return replace(info, left_out=selection.left_out)


@contextmanager
def _stopping_on_signals(runner: Runner) -> Iterator[list[int]]:
    received: list[int] = []

    def stop(number: int, frame: Any) -> None:
        received.append(number)
        runner.stop()

    mine = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    before = {number: signal.signal(number, stop) for number in mine}
    try:
        yield received
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def execute(prepared: Prepared, listener: Listener, with_graphs: bool = False) -> Outcome:
    project, cases, info = prepared.project, prepared.selection.cases, _info(prepared)
    request, infos = project.request, [case.info for case in cases]
    with services_for(project) as services:
        context = services.context(cases)
        kept: Iterable[CaseResult] = ()
        if prepared.earlier:
            from forjinn_spec.runs.resume import still_good

            kept = still_good(prepared.earlier, infos)
        outputs = outputs_of(project)
        recorder = RunRecorder(info, infos, gates=prepared.gates, outputs=outputs, listener=listener, kept=kept)
        to_run = [case for case in cases if case.info not in recorder]
        runner = Runner(to_run, context, recorder.add, request.fail_fast)
        with _stopping_on_signals(runner) as signals:
            runner.run(request.jobs or project.settings.jobs)
            if (with_graphs or request.html or request.record) and not signals:
                for flow in dict.fromkeys(case.target.agent for case in cases if case.target and not case.skip):
                    with suppress(NoVerdict):
                        services.graph(flow)
            graphs = tuple(services.graphs[key] for key in sorted(services.graphs))
            return recorder.finish(signals[0] if signals else 0, calls=context.calls.made, graphs=graphs)
