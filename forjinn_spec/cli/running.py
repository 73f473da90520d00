"""The commands that run cases."""

import gc
import os
import sys
from pathlib import Path
from typing import Any

import click

from forjinn_spec.cli import flags
from forjinn_spec.cli.help_sections import CommandWithSubjects
from forjinn_spec.diagnostics import Refused, refuse
from forjinn_spec.reports.terminal import say
from forjinn_spec.runs.request import Request

_SIGNAL_EXIT_BASE = 128  # A run that a signal stopped exits with this plus the signal's number.
_OBJECTS_BETWEEN_COLLECTIONS = 10_000  # Results are kept until the end, so looking for garbage seldom finds any.


def run_once(request: Request, verbose: bool = False) -> int:
    """Run the specs, and give the exit code."""
    gc.disable()  # Importing and compiling make many objects and no garbage, so none is looked for.
    try:
        # It comes first because it is slower to import from deep inside other imports: Python's stack is then
        # at the end of a block of memory, and gets and frees the next block thousands of times.
        import requests  # noqa: F401

        from forjinn_spec.reports.console import Console
        from forjinn_spec.runs.running import execute, prepare

        console = Console(request.public, verbose)
        prepared = prepare(request, console)
        gc.freeze()
    finally:
        gc.enable()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    code = execute(prepared, console).exit_code
    if code > _SIGNAL_EXIT_BASE:  # Workers may still be waiting for replies, or be deep inside a model.
        sys.stdout.flush()
        os._exit(code)
    return code


def _preview(request: Request) -> None:
    from forjinn_spec.reports.console import Console
    from forjinn_spec.runs.preview import preview
    from forjinn_spec.runs.running import prepare

    prepared = prepare(request, Console(), dry=True)
    say("\n".join(preview(prepared)))


def _watch(request: Request, verbose: bool) -> None:
    """Run the specs after every change, until Ctrl-C."""
    from forjinn_spec.runs.project import settings_file
    from forjinn_spec.runs.watching import flow_files, snapshot, wait_for_change

    file = settings_file(request.config, request.paths)
    root = file.parent if file else Path.cwd()
    places = [root] + [Path(path) for path in request.paths]
    ignored = list(request.reports.values())  # What a run writes must not start the next one.
    if request.record:
        ignored.append(Path(request.recordings or root / "recordings"))
    while True:
        watched = places + flow_files(request)
        before = snapshot(watched, ignored)
        try:
            run_once(request, verbose)
        except Refused as refusal:
            say(refusal, error=True)
        gc.unfreeze()
        say("\nWatching for changes. Press Ctrl-C to stop.\n", "dim")
        wait_for_change(before, watched, ignored)


@click.command(cls=CommandWithSubjects)
@flags.specs
@flags.choice
@flags.connection
@flags.jobs
@flags.strictness
@flags.switch("--clean-up", help="Delete this run's chats and executions from the server at the end.")
@flags.switch("--dry-run", help="Show the calls that a run would make, and make none.")
@flags.switch("--watch", help="Run again whenever a file of the project changes.")
@flags.verbose
@flags.reports
@flags.gates
@flags.repeat
@flags.spending
@flags.max_cases
@flags.record
@flags.replay
@flags.switch("--resume", help="Finish the last run, keeping the results that it has.")
@flags.switch("--failed", help="Only cases that did not pass in the last run.")
@flags.switch("--changed", help="Only cases that are new, edited, not passing, or affected by a flow's edit.")
@flags.shard
@click.option(
    "--versus",
    multiple=True,
    metavar="ENV|AGENT|ALIAS=FLOW",
    help="Also run the cases on this environment, agent or flow, and compare the results. May be repeated.",
)
@flags.only_differences
def run(
    dry_run: bool, watch: bool, verbose: bool, versus: tuple[str, ...], only_differences: bool, **options: Any
) -> None:
    """Run specs against an agent. PATH defaults to specs/.

    Exits with 0 when it passed, 1 when it failed, 2 for a mistake in a spec or a flag, and 3 for no verdict.
    """
    request = flags.request_of(options)
    if versus and watch:
        raise refuse("--watch cannot go with --versus: every save would ask every side again", "leave one of them out")
    if only_differences and not versus:
        raise refuse("--only-differences does nothing without --versus", "name a second target, or leave it out")
    if versus:
        from forjinn_spec.cli.versus import preview_sides, run_sides

        if dry_run:
            preview_sides(request, versus)
        else:
            sys.exit(run_sides(request, versus, only_differences, verbose))
    elif dry_run:
        _preview(request)
    elif watch:
        _watch(request, verbose)
    else:
        sys.exit(run_once(request, verbose))


@click.command()
@click.argument("shards", nargs=-1, required=True, type=click.Path(), metavar="REPORT.json...")
@flags.config
@flags.reports
@flags.gates
def merge(shards: tuple[str, ...], **options: Any) -> None:
    """Join the JSON reports of shards into one run. The gates apply to the whole."""
    from forjinn_spec.reports.console import Console
    from forjinn_spec.runs import merging

    request = flags.request_of(options)
    merged = merging.merge(shards, request, Console(request.public))
    sys.exit(merged.exit_code)
