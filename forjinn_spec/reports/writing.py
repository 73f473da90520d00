"""Writing a run's report files."""

import errno
import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from forjinn_spec.analysis.privacy import public_result, public_summary
from forjinn_spec.analysis.summary import Summary
from forjinn_spec.diagnostics import Problem, Refused, Span, refuse
from forjinn_spec.files import shown, write_whole
from forjinn_spec.reports.formats import FORMATS
from forjinn_spec.reports.junit_styles import DEFAULT
from forjinn_spec.results import OnDemandResults, Run
from forjinn_spec.spec.report_sheets import is_untouched_report

# `run --junit specs/*.yaml`, with the report's own path forgotten, must not delete a spec.
_SPEC_SUFFIXES = (".yaml", ".yml", ".csv", ".tsv", ".xlsx", ".py")


def clear_reports(paths: Mapping[str, Path], spare: str | None = None) -> None:
    """Delete the old reports at these paths, and refuse a path that cannot take a new one.

    This comes before anything else, so that an old green report cannot outlive a run that was refused or killed.
    `spare` is not deleted: it is the baseline, which may be the very file that this run writes.
    """
    for format_name, path in paths.items():
        _require_report_path(format_name, path)
    if len({os.path.abspath(path) for path in paths.values()}) < len(paths):
        raise refuse("two reports would be written to one file", "give each its own path")
    for path in paths.values():
        try:
            _clear(path, spare)
        except OSError as error:
            message = f"this report cannot be written: {error.strerror}"
            raise refuse(message, "choose another path", Span(shown(path))) from None


def _require_report_path(format_name: str, path: Path) -> None:
    if path.is_dir():
        what = "a folder"
    elif path.suffix.lower() in _SPEC_SUFFIXES and path.suffix.lower() != FORMATS[format_name].sheet_suffix:
        what = "the name of a spec or its data"
    else:
        _protect_sheet(format_name, path)
        return
    message = f"--{format_name} needs the path of the report to write, but {shown(path)} is {what}"
    raise refuse(message, "add a file's name")


def _protect_sheet(format_name: str, path: Path) -> None:
    """Refuse to put a spreadsheet report in the place of anything but an earlier one that nobody has worked in."""
    suffix = FORMATS[format_name].sheet_suffix
    if not suffix or str(path).startswith("/dev/") or not path.is_file() or path.stat().st_size == 0:
        return
    if not is_untouched_report(path, is_workbook=suffix == ".xlsx"):
        message = f"--{format_name} would replace this file, which is not a report, or is one that someone has edited"
        raise refuse(message, "give the report another name, or move this file away", Span(shown(path)))


def _clear(path: Path, spare: str | None) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    is_device = str(path).startswith("/dev/")  # /dev/stdout may lead to a file, which is not ours to delete.
    if path.is_file() and not is_device:
        if spare is None or path.resolve() != Path(spare).resolve():
            path.resolve().unlink()
    if not path.exists() and not os.access(path.parent, os.W_OK):
        raise PermissionError(errno.EACCES, "Permission denied")


def made_public(run: Run) -> Run:
    """The run without anything that was said in it."""
    results = OnDemandResults(len(run.results), lambda index: public_result(run.results[index]))
    return Run(replace(run.info, public=True), results)


def report_text(format_name: str, run: Run, summary: Summary, junit_style: str = DEFAULT) -> Iterable[str] | bytes:
    """The text of one report in pieces, or the bytes of a binary one."""
    writer = FORMATS[format_name].load_writer()
    if run.info.public:
        summary = public_summary(summary, run.results)
    if format_name == "junit":
        return writer(run, summary, junit_style)
    return writer(run, summary)


def write_reports(
    run: Run, summary: Summary, paths: Mapping[str, Path], public: bool, junit_style: str = DEFAULT
) -> list[Problem]:
    """Write each report, and return what went wrong. One that cannot be written does not cost the others."""
    if public:
        run = made_public(run)
    problems: list[Problem] = []
    for format_name, path in paths.items():
        try:
            _protect_sheet(format_name, path)  # A reviewer may have saved it during the run.
            write_whole(path, report_text(format_name, run, summary, junit_style))
        except Refused as refusal:
            problems.extend(refusal.problems)
        except Exception as error:
            reason = getattr(error, "strerror", None) or f"{type(error).__name__}: {error}"
            remedy = f"write it elsewhere with: forjinn-spec report {run.info.id} --{format_name} PATH"
            problems.append(Problem(f"this report could not be written: {reason}", remedy, Span(shown(path))))
    return problems
