"""Writing a run's report files. One that cannot be written does not cost the others."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from forjinn_spec.analysis.privacy import public_result
from forjinn_spec.analysis.summary import Summary
from forjinn_spec.diagnostics import Problem, Span, refuse
from forjinn_spec.files import shown, write_whole
from forjinn_spec.results import Lazy, Run

# The module and function of each; it is imported only when it is asked for.
_WRITERS = {"junit": "junit", "json": "json_report", "markdown": "markdown", "html": "html"}
_NOT_REPORTS = (".yaml", ".yml", ".csv", ".tsv", ".xlsx", ".py")


def clear_reports(paths: Mapping[str, Path], spare: str | None = None) -> None:
    """Before anything else, so that an old green report cannot outlive a run that was refused or killed.

    `spare` is the baseline, which may be the very file that this run writes.
    """
    for kind, path in paths.items():
        if path.is_dir() or path.suffix.lower() in _NOT_REPORTS:
            what = "a folder" if path.is_dir() else "the name of a spec or its data"
            raise refuse(
                f"--{kind} needs the path of the report to write, but {shown(path)} is {what}", "add a file's name"
            )
    if len({os.path.abspath(path) for path in paths.values()}) < len(paths):
        raise refuse("two reports would be written to one file", "give each its own path")
    for path in paths.values():
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            if path.is_file() and not str(path).startswith("/dev/") and path.resolve() != Path(spare or "").resolve():
                path.resolve().unlink()
            if not path.exists() and not os.access(path.parent, os.W_OK):
                raise PermissionError(13, "Permission denied")
        except OSError as error:
            raise refuse(
                f"this report cannot be written: {error.strerror}", "choose another path", Span(shown(path))
            ) from None


def made_public(run: Run) -> Run:
    return Run(replace(run.info, public=True), Lazy(len(run.results), lambda index: public_result(run.results[index])))


def report_text(kind: str, run: Run, summary: Summary) -> Iterable[str]:
    writer = getattr(import_module(f"forjinn_spec.reports.{_WRITERS[kind]}"), _WRITERS[kind])
    return writer(run, summary)  # type: ignore[no-any-return]


def write_reports(run: Run, summary: Summary, paths: Mapping[str, Path], public: bool) -> list[Problem]:
    problems = []
    for kind, path in paths.items():
        try:
            write_whole(path, report_text(kind, made_public(run) if public else run, summary))
        except Exception as error:
            why = getattr(error, "strerror", None) or f"{type(error).__name__}: {error}"
            remedy = f"write it elsewhere with: forjinn-spec report {run.info.id} --{kind} PATH"
            problems.append(Problem(f"this report could not be written: {why}", remedy, Span(shown(path))))
    return problems
