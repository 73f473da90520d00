"""A run from start to end."""

import signal
import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from forjinn_spec.analysis.gates import Gates
from forjinn_spec.analysis.scope import CHOSEN
from forjinn_spec.diagnostics import refuse
from forjinn_spec.engine.runner import Runner
from forjinn_spec.files import from_root
from forjinn_spec.history.durations import last_durations
from forjinn_spec.history.journal import FINISHED, UNREAD
from forjinn_spec.http.transport import Calls
from forjinn_spec.reports.console import Listener
from forjinn_spec.reports.writing import clear_reports
from forjinn_spec.results import CaseResult, Run, RunInfo
from forjinn_spec.runs.asked import Asked, agents_of, asked_by
from forjinn_spec.runs.carry_over import CarryOver
from forjinn_spec.runs.code_versions import CODE, about_an_edit, code_versions, edited_since
from forjinn_spec.runs.flow_keeper import FlowKeeper
from forjinn_spec.runs.gating import gates_for
from forjinn_spec.runs.project import Project
from forjinn_spec.runs.recorder import Outcome, RunRecorder, new_info, outputs_of
from forjinn_spec.runs.request import Request
from forjinn_spec.runs.scope import scope_of
from forjinn_spec.runs.selection import Selection, digest_of, read_shard, select
from forjinn_spec.runs.setup_digests import with_setup_digests
from forjinn_spec.runs.signals import handling, stop_signals
from forjinn_spec.runs.wiring import Services, services_for
from forjinn_spec.spec.plan import Case, Plan
from forjinn_spec.text import listing


class Prepared(NamedTuple):
    """A run that is ready to start: everything that could refuse it has been looked at."""

    project: Project
    plan: Plan
    selection: Selection
    gates: Gates
    asked: Asked
    earlier: Run | None = None  # The run to resume.
    unread: tuple[str, ...] = ()  # Files that the caller left out, because they have mistakes.

    @property
    def mode(self) -> str:
        return self.asked.mode


def prepare(
    request: Request,
    listener: Listener,
    only: Collection[str] | None = None,
    dry: bool = False,
    back_to: str = "last",
    more_to_come: bool = False,
) -> Prepared:
    """`only` holds the identities of the cases to keep. A `dry` run leaves old reports in place.

    `back_to` is the run that --resume and --failed go back to. With `more_to_come`, the caller will add cases of its
    own, whose checks and tags a gate may name.
    """
    _clear_reports(request, dry)
    if request.changed and request.failed:
        raise refuse("--changed runs what did not pass too, so it does not go with --failed", "use one of them")
    last = None
    if request.resume or request.failed:
        from forjinn_spec.runs import resume

        last, request = resume.last_run(request, back_to)
        _clear_reports(request, dry)  # The last run's flags may name more reports.
    project = Project(request)
    plan = project.plan()
    for warning in plan.warnings:
        listener.warned(warning)
    if last:
        only = _cases_to_run_again(last, request, plan)
    asked = asked_by(project, plan.cases, only)
    earlier = last if request.resume else None
    if request.changed:
        from forjinn_spec.runs.changed import select_changed

        selection = select_changed(project, plan.cases, only, asked, earlier, listener)
    else:
        selection = select(plan.cases, request.filters, only)
    if earlier:
        from forjinn_spec.runs import resume

        resume.refuse_narrowing(earlier, request, [case.info for case in selection.cases])
        resume.refuse_second_chance(earlier, request)
    resumed_id = earlier.info.id if earlier else None
    gates = gates_for(
        request.gate_options,
        None if more_to_come else selection.whole,
        asked.mode,
        project.settings.root,
        resumed_id,
        partly_demo=asked.is_partly_demo,
    )
    if earlier:
        _refuse_another_host(earlier.info, asked)
    return Prepared(project=project, plan=plan, selection=selection, gates=gates, asked=asked, earlier=earlier)


def _clear_reports(request: Request, dry: bool) -> None:
    if dry:
        return
    if request.grades_traces:
        from forjinn_spec.runs.grading import protect_traces

        protect_traces(request)
    clear_reports(request.reports, spare=request.baseline)


def _cases_to_run_again(last: Run, request: Request, plan: Plan) -> Collection[str] | None:
    """None stands for all of them."""
    if request.failed:
        from forjinn_spec.runs import resume

        return resume.unpassed(last, [case.info for case in plan.cases])
    was_picked = last.info.scope is not None and CHOSEN in last.info.scope.narrowed_by
    if was_picked or last.request.get("failed"):
        return {result.case.id for result in last.results}
    return None


def _refuse_another_host(earlier: RunInfo, asked: Asked) -> None:
    if (earlier.mode, earlier.host) != (asked.mode, asked.host):
        used = "recordings" if earlier.mode == "replay" else earlier.host or listing(earlier.agents) or "no agent"
        message = f"the last run used {used}, and this one would not"
        raise refuse(message, "resume it there, or start a new run")


def execute(
    prepared: Prepared, listener: Listener, opened: Services | None = None, stop: threading.Event | None = None
) -> Outcome:
    """`opened` are the run's services, where the caller opens and closes them.

    Any thread may set `stop`, which ends the run as Ctrl-C does. The calls of `opened` have to share it.
    """
    project = prepared.project
    cases = prepared.selection.cases
    with nullcontext(opened) if opened else services_for(project, Calls(project.request.max_calls, stop)) as services:
        calls_before = services.network.calls.made
        context = services.context(cases)
        versions = code_versions(services, cases)
        carried = _carry_over(prepared, versions, listener)
        recorder = _start_recorder(prepared, carried, listener, services, versions)

        to_run = [case for case in cases if case.info not in recorder]
        flows = FlowKeeper(services, recorder, to_run, unknown=_agents_of_unknown_version(prepared, carried))

        def store(results: list[CaseResult]) -> None:
            flows.keep_those_behind(results)
            recorder.add([carried.with_earlier_failures(result) for result in results])

        durations = _durations(prepared, to_run)
        runner = Runner(to_run, context, store, project.request.fail_fast, listener.warned, durations)
        listener.forecasts(runner.forecast.seconds_left)
        with stopping_on_signals(runner.stop) as signals:
            runner.run(project.jobs)
            listener.settled(runner.settled())
            if not context.calls.stopped.is_set():  # A stopped run does not wait for the server any more.
                flows.keep_the_rest()
                recorder.note_canvases(services.unread_flows(agents_of(cases)))
            calls = context.calls.made - calls_before
            if stop and stop.is_set():
                signals.append(signal.SIGINT)
            return recorder.finish(signals[0] if signals else 0, calls=calls)


def _durations(prepared: Prepared, cases: Sequence[Case]) -> dict[str, float]:
    if len(cases) < 2 or prepared.mode == "replay":
        return {}
    case_ids = {case.info.id for case in cases if not case.skip}
    return last_durations(prepared.project.settings.root, prepared.mode, prepared.asked.host, case_ids)


def _carry_over(prepared: Prepared, versions: dict[str, str], listener: Listener) -> CarryOver:
    edited = edited_since(prepared.earlier, versions)
    for name in edited:
        listener.warned(about_an_edit(name))
    cases = [case for case in prepared.selection.cases if case.info.agent_id not in edited]
    project = prepared.project
    return CarryOver(prepared.earlier, cases, project.request.allow_skips, project.secrets)


def _start_recorder(
    prepared: Prepared, carried: CarryOver, listener: Listener, services: Services, versions: dict[str, str]
) -> RunRecorder:
    cases = [case.info for case in prepared.selection.cases]
    outputs = outputs_of(prepared.project)
    if prepared.earlier and len(carried) == len(cases):
        from forjinn_spec.runs import resume

        listener.warned(resume.nothing_to_resume(prepared.earlier))
        finished = resume.finished_at(prepared.earlier).isoformat()
        outputs = outputs._replace(options={**outputs.options, FINISHED: finished})
    if versions:
        outputs = outputs._replace(options={**outputs.options, CODE: versions})
    unread = _unread_files(prepared)
    if unread:
        outputs = outputs._replace(options={**outputs.options, UNREAD: unread})
    return RunRecorder(
        _run_info(prepared, carried),
        cases,
        gates=prepared.gates,
        outputs=outputs,
        listener=listener,
        kept=carried.standing(),
        undecided=carried.undecided(),
        flows_of=lambda case: services.flows(agents_of([prepared.plan.cases[case.position]])),
    )


def _unread_files(prepared: Prepared) -> list[str]:
    """The files that may hold cases and gave none. The plan warns of such a file as a whole, and not of a line."""
    root = prepared.project.settings.root
    read = {prepared.plan.files.get(case.info.file) for case in prepared.plan.cases}
    names = list(prepared.unread)
    for warning in prepared.plan.warnings:
        if warning.span and not warning.span.line and Path(warning.span.file).resolve() not in read:
            names.append(from_root(warning.span.file, root))
    if prepared.earlier:
        names += prepared.earlier.request.get(UNREAD, ())
    return sorted(set(names))


def _agents_of_unknown_version(prepared: Prepared, carried: CarryOver) -> set[str]:
    """Those whose results a resumed run keeps, although its earlier self did not read their flows."""
    if not prepared.earlier:
        return set()
    return carried.agent_ids() - {flow.id for flow in prepared.earlier.info.graphs}


def _run_info(prepared: Prepared, carried: CarryOver) -> RunInfo:
    request = prepared.project.request
    info = prepared.asked.put_in(new_info(prepared.project.settings, prepared.mode, request.name))
    info = with_setup_digests(info, prepared.project)
    if prepared.earlier:
        earlier = prepared.earlier.info
        info = replace(info, id=earlier.id, started=earlier.started, seconds=earlier.seconds, calls=earlier.calls)
        kept_agents = carried.agent_ids()
        info = replace(info, graphs=tuple(flow for flow in earlier.graphs if flow.id in kept_agents))
        if kept_agents and (info.setup_digest, info.judge_digest) != (earlier.setup_digest, earlier.judge_digest):
            info = replace(info, setup_digest="")
    side = prepared.project.side
    if side:
        info = replace(info, id=side.runs[side.number], side=side)
    if request.shard:
        number, shards = read_shard(request.shard)
        info = replace(info, shard=f"{number}/{shards}", selection_digest=digest_of(prepared.selection.whole))
    info = replace(info, left_out=prepared.selection.left_out, unchanged=prepared.selection.unchanged)
    return replace(info, scope=scope_of(info, prepared.project, prepared.plan.cases, prepared.selection.cases))


@contextmanager
def stopping_on_signals(stop_work: Callable[[], None]) -> Iterator[list[int]]:
    """Yields the list of the signals received. Only the main thread can receive any."""
    received: list[int] = []

    def stop(number: int, frame: Any) -> None:
        received.append(number)
        stop_work()

    with handling(stop_signals(), stop):
        yield received
