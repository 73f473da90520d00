"""The commands that show how far the setup, the cases and the judge can be trusted."""

import sys
from pathlib import Path
from typing import Any

import click

from forjinn_spec.cli import flags
from forjinn_spec.model import NoVerdict
from forjinn_spec.reports.terminal import indented, inert, paint, say, write
from forjinn_spec.text import count, listing, percent


@click.command()
@flags.specs
@flags.connection
@flags.switch("--probe", help="Also try text, JSON, a tool call, streaming and closing a stream, on one flow.")
def doctor(probe: bool, **options: Any) -> None:
    """Check the host, TLS, keys, each flow, overrides and the judge. Exits with 1 on a problem."""
    from forjinn_spec.audit.doctor import OK, PROBLEM, WARNING, examine

    project, problems = flags.project_of(options), 0
    for finding in map(project.secrets.scrub, examine(project, probe)):
        problems += finding.level == PROBLEM
        colour = {OK: "green", WARNING: "yellow", PROBLEM: "red"}[finding.level]
        text = indented(f"{finding.message}\n{finding.remedy}".strip(), 9).lstrip()
        write(paint(f"{finding.level:<9}", colour) + inert(text))
    say(f"\n{count(problems, 'problem')}." if problems else "\nAll is ready.")
    sys.exit(int(bool(problems)))


@click.command()
@flags.specs
@flags.choice
@flags.connection
@flags.jobs
@flags.replay
@click.option("--run", "stored", metavar="RUN", help="Use a stored run: its name, its id or its JSON report.")
@click.option("--flow", "exports", multiple=True, type=flags.PATH, help="An exported flow, in place of the server's.")
@click.option("--min", "least", type=flags.Share(), help="Exit with 1 below this share of nodes, branches and tools.")
def coverage(stored: str | None, exports: tuple[Path, ...], least: float | None, **options: Any) -> None:
    """Show what no case reaches on the canvas, and names that the flow lacks.

    With a PATH it runs those specs. Without one it uses the last run, if there is any.
    """
    from forjinn_spec.analysis.coverage import share_reached
    from forjinn_spec.audit.coverage import reach, read_exported, run_to_cover
    from forjinn_spec.audit.names import unknown_names
    from forjinn_spec.reports.formatting import counts, mode_note

    exported = list(map(read_exported, exports))
    project, run, summary = run_to_cover(flags.request_of(options), stored)
    flows, unread = reach(project, run, exported)
    say(f"From run {run.info.id}: {counts(summary.cases)}. {mode_note(run.info)}", "dim")
    for flow in flows:
        parts = ", ".join(f"{reached} of {total} {name}" for name, (reached, total) in flow.parts.items() if total)
        say(f"\n{flow.graph.name or flow.graph.id}: {percent(share_reached([flow]))} ({parts})", "bold")
        missed = {
            "nodes not reached": [node.label for node in flow.missed_nodes],
            "branches not taken": flow.missed_branches,
        }
        for title, names in (missed | {"tools not called": flow.missed_tools}).items():
            if names:
                say(f"  {title}: {listing(names, limit=100)}")
    wrong = unknown_names(project.plan().cases, flows)
    for problem in wrong:
        say(f"\n{problem}")
    if summary.cases.errors:
        say(
            f"\n{count(summary.cases.errors, 'case')} ended in an error, and may reach more: see forjinn-spec report",
            "yellow",
        )
    if unread or not flows:
        remedy = "put a key that may view flows in FORJINN_API_KEY, or export the Agentflow and pass it with --flow"
        raise NoVerdict(
            f"\nThe canvas of {listing(unread) if unread else 'no Agentflow'} could {'not ' * bool(unread)}be read",
            remedy,
        )
    low = least is not None and share_reached(flows) < least - 1e-9
    say(f"\nCoverage {percent(share_reached(flows))}" + f", below --min {percent(least)}" * low, "red" if low else "")
    sys.exit(int(low or any(not problem.warning for problem in wrong)))


@click.command()
@flags.specs
@flags.choice
@flags.recordings
def weak(**options: Any) -> None:
    """Spoil each recorded reply, and list what its case would not notice. It makes no calls.

    Exits with 1 when a case notices nothing, and with 3 when one has no recording to try.
    """
    from forjinn_spec.audit import weakness_report
    from forjinn_spec.audit.weakness import find_weaknesses
    from forjinn_spec.runs.selection import select

    project = flags.project_of(options)
    cases = select(project.plan().cases, project.request.filters).cases
    weaknesses = find_weaknesses(project, cases)
    weakness_report.show(weaknesses)
    sys.exit(weakness_report.exit_code(weaknesses))


@click.command()
@click.argument("labels", required=False, type=flags.PATH)
@click.option("--check", help="The check for rows that name none, such as faithful.")
@click.option("--by", metavar="COLUMN", help="Also give the figures for each value of this column.")
@click.option("--min-agreement", type=flags.Share(), help="Exit with 1 below this share of agreement.")
@flags.settings
@flags.connection
@flags.jobs
@flags.spending
@flags.record
@flags.replay
def calibrate(
    labels: Path | None, check: str | None, by: str | None, min_agreement: float | None, **options: Any
) -> None:
    """Measure how well the judge agrees with people. LABELS defaults to those made on the page."""
    from forjinn_spec.audit import calibration_report
    from forjinn_spec.audit.calibration import judge_labels
    from forjinn_spec.audit.labels import FILE_NAME, read_labels, require_column

    project = flags.project_of(options)
    path = labels or project.settings.root / FILE_NAME
    human_labels, warnings = read_labels(path, project.catalog, project.settings, check)
    for warning in warnings:
        say(warning, "yellow", error=True)
    if by:
        require_column(human_labels, by)
    rows = judge_labels(project, human_labels)
    calibration_report.show(rows, by)
    sys.exit(calibration_report.conclude(rows, min_agreement))
