"""`weak --flows` from start to end: which edits of a flow would no case notice?"""

from collections.abc import Iterable, Sequence

from forjinn_spec.audit import edit_report
from forjinn_spec.audit.edit_plan import FlowPlan, plan_edits, refuse_real_tools, refuse_without_server
from forjinn_spec.audit.edit_trials import Trial, Trials, most_calls_left
from forjinn_spec.model import NoVerdict
from forjinn_spec.reports.terminal import say
from forjinn_spec.runs.project import Project
from forjinn_spec.runs.running import stopping_on_signals
from forjinn_spec.runs.wiring import Services, services_for
from forjinn_spec.spec.plan import Case
from forjinn_spec.text import count

_EXIT_FOR_SIGNALS = 128  # Shells add the signal's number to it.


def audit_flows(project: Project, cases: Sequence[Case], dry_run: bool, real_tools: bool) -> int:
    """Prints as it goes, and returns the exit code."""
    refuse_without_server(project)
    with services_for(project) as services:
        plans = [plan for plan in plan_edits(services, cases) if plan.editable.edits]
        if not plans:
            message = "there is nothing to edit: no chosen case runs a flow with a system prompt, a tool or a condition"
            raise NoVerdict(message, "choose other cases; skipped ones and known issues take no part")
        if not real_tools:
            refuse_real_tools(plans)
        _say_all(project, edit_report.cost_lines(plans, project.request.max_calls))
        if dry_run:
            _preview(project, plans)
            return 0
        calls = services.network.calls
        with stopping_on_signals(calls.stopped.set) as signals:
            try:
                trials = _try_all(services, plans)
            except KeyboardInterrupt:
                if not signals:
                    raise
                say("Interrupted.", error=True)
                return _EXIT_FOR_SIGNALS + signals[0]
        say(f"\n{edit_report.totals(trials, calls.made)}")
        return edit_report.exit_code(trials)


def _preview(project: Project, plans: Sequence[FlowPlan]) -> None:
    for plan in plans:
        say(f"\n{edit_report.heading(plan)}", "bold")
        _say_all(project, edit_report.preview_lines(plan))
    say("\nNothing was sent.")


def _try_all(services: Services, plans: Sequence[FlowPlan]) -> list[Trial]:
    project = services.project
    cases = [case for plan in plans for case in plan.cases]
    runner = Trials(services, cases, warn=lambda problem: say(problem, "yellow", error=True))
    trials = []
    for plan in plans:
        say(f"\n{edit_report.heading(plan)}", "bold")
        baselines = runner.baselines(plan)
        _say_all(project, edit_report.left_out_lines(baselines))
        say(f"  By the cases' paths, the edits take at most {count(most_calls_left(plan, baselines), 'call')}.", "dim")
        of_flow = runner.try_edits(plan, baselines)
        _say_all(project, edit_report.finding_lines(of_flow))
        trials += of_flow
    return trials


def _say_all(project: Project, lines: Iterable[str]) -> None:
    for line in lines:
        say(project.secrets.scrub(line))
