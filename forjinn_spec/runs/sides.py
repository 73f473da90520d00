"""The sides of a run with --versus: what each one runs, and what refuses them before anything is sent."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime, timezone

from forjinn_spec.agents.recordings import setup_of
from forjinn_spec.diagnostics import Problem, Refused, refuse
from forjinn_spec.reports.console import Listener
from forjinn_spec.reports.formats import FORMATS
from forjinn_spec.results import Side
from forjinn_spec.runs.asked import asked_among
from forjinn_spec.runs.gating import gates_for
from forjinn_spec.runs.headers import headers_for
from forjinn_spec.runs.project import Project
from forjinn_spec.runs.recorder import new_run_id
from forjinn_spec.runs.request import Request
from forjinn_spec.runs.running import Prepared, prepare
from forjinn_spec.runs.selection import Selection
from forjinn_spec.spec.plan import Plan
from forjinn_spec.spec.settings import environment_names, host_of_environment
from forjinn_spec.text import count, did_you_mean, listing

MOST_SIDES = 26  # Reports give each a letter.
# The fields of a Request that cannot go with --versus, and why.
_REFUSED_OPTIONS = {
    "resume": "a run of several sides cannot be resumed",
    "shard": "the sides of shards cannot be merged",
    "fail_fast": "every side has to run the same cases",
    "changed": "it knows only what changed on the first side",
}


def prepare_sides(
    request: Request, targets: Sequence[str], listener: Listener, only: Collection[str] | None = None
) -> list[Prepared]:
    """The request's own run, and then one for each value of --versus. None of them writes a report."""
    _refuse_options(request, targets)
    first = prepare(replace(request, **dict.fromkeys(FORMATS)), listener, only, dry=True)  # type: ignore[arg-type]
    targets = [target.strip() for target in targets]
    labels = first.project.secrets.scrub((_first_label(first.project.request, targets), *targets))
    run_ids = _run_ids(len(labels))
    sides = [first._replace(project=Project(first.project.request, Side(0, labels, run_ids)))]
    warned = set(map(str, first.plan.warnings))
    for number, target in enumerate(targets, start=1):
        with refusing_as(labels[number]):
            side = _other_side(first, Project(_request_for(target, first.project), Side(number, labels, run_ids)))
            _refuse_twin(side, sides, labels)
        for warning in side.plan.warnings:
            if str(warning) not in warned:
                warned.add(str(warning))
                listener.warned(warning)
        sides.append(side)
    return sides


@contextmanager
def refusing_as(label: str) -> Iterator[None]:
    """Say which side a mistake is on."""

    def on_side(problem: Problem) -> Problem:
        message = problem.message.removeprefix("--chatflow: ").removeprefix("--agent: ")
        return replace(problem, message=f"--versus {label}: {message}")

    try:
        yield
    except Refused as refusal:
        raise Refused([on_side(problem) for problem in refusal.problems]) from None


def _refuse_options(request: Request, targets: Sequence[str]) -> None:
    for option, reason in _REFUSED_OPTIONS.items():
        if getattr(request, option, None):
            flag = "--" + option.replace("_", "-")
            raise refuse(f"{flag} cannot go with --versus: {reason}", "leave one of them out")
    if len(targets) >= MOST_SIDES:
        raise refuse(f"--versus is given {len(targets)} times", f"give it at most {MOST_SIDES - 1} times")


def _first_label(request: Request, targets: Sequence[str]) -> str:
    chosen = [part for part in (request.env, request.chosen_agent, *request.redirects) if part]
    label = " ".join(chosen) or "current"
    return f"{label} (first)" if label in targets else label


def _run_ids(sides: int) -> tuple[str, ...]:
    now = datetime.now(timezone.utc)
    run_ids: set[str] = set()
    while len(run_ids) < sides:
        run_ids.add(new_run_id(now))
    return tuple(sorted(run_ids))


def _request_for(target: str, first: Project) -> Request:
    """The first side's request, with another environment, another agent, or another flow for one alias."""
    request = first.request
    alias, equals, _ = target.partition("=")
    if equals:
        others = [redirect for redirect in request.redirects if redirect.partition("=")[0].strip() != alias.strip()]
        return replace(request, redirects=(*others, target))
    settings = first.settings
    environments = environment_names(settings.file)
    if target in settings.agents and target in environments:
        raise refuse(f'"{target}" is both an environment and an agent', "rename one of them in forjinn.yaml")
    names = [*settings.agents, *settings.chatflows]
    if target in names and target not in environments:
        return replace(request, agent=target, chatflow=None, redirects=())
    if target not in environments and settings.agents:
        known = [*environments, *names]
        remedy = did_you_mean(target, known, f"write {listing(known, 'or')}, or ALIAS=FLOW")
        raise refuse(f'there is no environment or agent called "{target}"', remedy)
    try:
        own_host = host_of_environment(first.settings.file, target)
    except Refused as refusal:
        (problem,) = refusal.problems
        raise refuse(problem.message, f"{problem.remedy} (for another flow, write ALIAS=FLOW)") from None
    # Otherwise --host or FORJINN_HOST would send both sides to one server.
    return replace(request, env=target, host=own_host or request.host)


def _other_side(first: Prepared, project: Project) -> Prepared:
    """The cases that the first side chose, as this project compiles them."""
    plan = project.plan()
    _refuse_other_cases(first.plan, plan)
    positions = {case.info.position for case in first.selection.cases}
    cases = [case for case in plan.cases if case.info.position in positions]
    selection = Selection(cases, [case.info for case in cases], first.selection.left_out)
    asked = asked_among(project, plan.cases, cases)
    gates = gates_for(
        project.request.gate_options,
        selection.whole,
        asked.mode,
        project.settings.root,
        partly_demo=asked.is_partly_demo,
    )
    return Prepared(project=project, plan=plan, selection=selection, gates=gates, asked=asked)


def _refuse_other_cases(first: Plan, other: Plan) -> None:
    """Cases are matched by their place, since variables may change their names."""
    remedy = "give every side the same rows and traces, or leave that file out"
    expected = Counter(f"{case.info.file}:{case.info.line}" for case in first.cases)
    found = Counter(f"{case.info.file}:{case.info.line}" for case in other.cases)
    for place in expected | found:
        if found[place] != expected[place]:
            message = f"{place} makes {count(found[place], 'case')}, and {expected[place]:,} on the first side"
            raise refuse(message, remedy)
    first_positions = {case.info.id: case.info.position for case in first.cases}
    if first_positions.keys() == {case.info.id for case in other.cases}:
        for case in other.cases:
            if first_positions[case.info.id] != case.info.position:
                raise refuse(f"the cases of {case.info.file} come in another order than on the first side", remedy)


def _refuse_twin(side: Prepared, earlier: Sequence[Prepared], labels: Sequence[str]) -> None:
    for label, other in zip(labels, earlier, strict=False):
        if _what_is_tested(side) == _what_is_tested(other):
            remedy = "name another flow or environment, or choose cases that use it; to ask twice, use --repeat"
            raise refuse(f'for these cases it is the same as the side "{label}"', remedy)


def _what_is_tested(side: Prepared) -> list[object]:
    """All that can make a side's results differ from another's."""
    settings = side.project.settings
    tested: list[object] = [settings.host, settings.judge, settings.judges, settings.embeddings]
    tested += [settings.prices, settings.as_written, headers_for(settings, settings.host)]
    for case in side.selection.cases:
        tested.append(case.info.digest)
        if case.target:
            tested += [setup_of(case.target), case.target.streaming, case.target.timeout]
    return tested
