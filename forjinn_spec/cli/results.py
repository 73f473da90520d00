"""The commands that look back at runs."""

import sys
from itertools import islice
from pathlib import Path
from typing import Any

import click

from forjinn_spec.cli import flags
from forjinn_spec.diagnostics import Refused, refuse
from forjinn_spec.reports.terminal import say, table
from forjinn_spec.text import count, percent

_VERDICTS = {0: "passed", 1: "failed", 3: "no verdict", None: "unfinished"}
_on_regression = flags.switch("--exit-on-regression", help="Exit with 1 when something regressed.")


def _root(config: str | None) -> Path:
    from forjinn_spec.spec.settings import find_file

    if config and not Path(config).is_file():
        raise refuse(f'--config: there is no file "{config}"', "name a forjinn.yaml")
    file = Path(config) if config else find_file(())
    return file.resolve().parent if file else Path.cwd()


@click.command()
@flags.config
@flags.number("--limit", help="Show so many runs. Default: 20.")
@flags.number("--prune", "--keep", "keep", least=0, help="Delete all but the newest N runs.")
def history(config: str | None, limit: int | None, keep: int | None) -> None:
    """List the stored runs, newest first, or prune them."""
    from forjinn_spec.history.archive import Archive
    from forjinn_spec.reports.formatting import counts

    archive = Archive(_root(config))
    if keep is not None:
        archive.remove(old := [info.id for info in archive.infos()][keep:])
        say(f"Deleted {count(len(old), 'run')}.")
        return
    rows = [
        (info.id, info.name, info.mode, _VERDICTS.get(info.exit_code, "interrupted"), percent(summary.cases.pass_rate))
        + (counts(summary.cases), f"{info.branch} {info.commit[:8]}")
        for info, summary in islice(archive.entries(), limit or 20)
    ]
    say(table(["Run", "Name", "Mode", "Result", "Rate", "Cases", "Commit"], rows) if rows else "No run is stored yet.")


@click.command()
@click.argument("first", metavar="[A]", default="previous")
@click.argument("second", metavar="[B]", default="last")
@flags.config
@_on_regression
def compare(first: str, second: str, config: str | None, exit_on_regression: bool) -> None:
    """Show what changed from run A to run B. Each is a name, an id or a JSON report; by default, the last two."""
    from forjinn_spec.analysis import compare as comparing
    from forjinn_spec.reports.changes import comparison_lines
    from forjinn_spec.runs.lookup import find_run

    found = comparing.compare(find_run(first, _root(config)), find_run(second, _root(config)))
    say("\n".join(comparison_lines(found)))
    if exit_on_regression:
        sys.exit(
            3 if found.of_kind("errored") or found.summaries[1].incomplete else int(bool(found.of_kind("regressed")))
        )


@click.command()
@click.argument("folder", required=False, type=click.Path(path_type=Path))
@flags.config
@flags.number("--window", least=2, help="Look at the last so many runs. Default: 10.")
@click.option("--name", help="Only runs with this name.")
@_on_regression
def trend(
    folder: Path | None, config: str | None, window: int | None, name: str | None, exit_on_regression: bool
) -> None:
    """Show each check's slope over the history, or over a FOLDER of JSON reports."""
    from forjinn_spec.analysis.trend import trends
    from forjinn_spec.reports.changes import trend_lines
    from forjinn_spec.runs.lookup import recent_runs

    runs = recent_runs(folder, _root(config), name, window or 10)
    found = trends([summary for _, summary in runs])
    say("\n".join(trend_lines(found, [info for info, _ in runs])))
    sys.exit(int(exit_on_regression and any(each.regressed for each in found)))


@click.command()
@click.argument("run", default="last")
@flags.config
@flags.reports
def report(run: str, **options: Any) -> None:
    """Write a stored RUN's reports again; without a report flag, show it here."""
    from forjinn_spec.analysis.summary import summarise
    from forjinn_spec.reports.console import Console
    from forjinn_spec.reports.writing import clear_reports, write_reports
    from forjinn_spec.runs.lookup import find_run

    request = flags.request_of(options)
    clear_reports(request.reports, spare=run)
    found = find_run(run, _root(request.config))
    summary = summarise(found.results)
    if problems := write_reports(found, summary, request.reports, request.public):
        raise Refused(problems)
    for path in request.reports.values():
        say(f"Wrote {path}", error=True)
    if not request.reports:
        console = Console(request.public)
        for result in found.results:
            console.finished([result])
        console.ended(found.info, summary)
