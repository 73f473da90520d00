"""Going back to the last run: --resume and --failed."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace

from forjinn_spec import codec
from forjinn_spec.diagnostics import refuse
from forjinn_spec.model import Cause, Status
from forjinn_spec.results import CaseInfo, CaseResult, Run
from forjinn_spec.runs.lookup import find_run
from forjinn_spec.runs.project import Project
from forjinn_spec.runs.request import Request

# The agent never had its say in these, so asking again does not shop for a better answer.
_UNFINISHED = (Cause.NOT_RUN, Cause.FAIL_FAST, Cause.HOST, Cause.CHATFLOW, Cause.CONNECTION)
_PATHS = ("config", "recordings", "junit", "json", "markdown", "html")
_NOT_RESUMED = ("resume", "failed", "max_calls", "fail_fast")
_WHERE_AND_WHAT: tuple[str, ...] = (
    "paths",
    "config",
    "env",
    "host",
    "chatflow",
    "variables",
    "insecure",
    "streaming",
    "timeout",
)
_WHERE_AND_WHAT += ("judge_all", "repeat", "allow_skips", "replay", "recordings", "public")


def last_run(request: Request) -> tuple[Run, Request]:
    """The last run, and the request with that run's choices filled in where none is given now."""
    if request.resume and request.failed:
        raise refuse("--resume finishes the last run, and --failed starts a new one", "use one of them")
    run = find_run("last", Project(request).settings.root)
    return run, as_before(request, run)


def as_before(request: Request, run: Run) -> Request:
    stored, folder = dict(run.request), run.request.get("folder", "")
    if os.path.isdir(folder) and folder != os.getcwd():
        stored |= {key: os.path.join(folder, stored[key]) for key in _PATHS if key in stored}
        stored["paths"] = [os.path.join(folder, path) for path in stored.get("paths", ())]
    carried = {k: v for k, v in stored.items() if (k not in _NOT_RESUMED if request.resume else k in _WHERE_AND_WHAT)}
    return codec.decode(Request, carried | codec.encode(request, sparse=True))


def unpassed(run: Run, cases: Sequence[CaseInfo]) -> set[str]:
    """Where a case that did not pass is gone, it may have been reworded, so its file's new cases are taken too."""
    before = {r.case.id: (r.case.file, r.status in (Status.FAIL, Status.ERROR) or r.incomplete) for r in run.results}
    today, wanted = {case.id for case in cases}, {name for name, (_, failed) in before.items() if failed}
    if not wanted:
        raise refuse("no case matched: in the last run, none failed or ended in an error", "run without --failed")
    files = {before[name][0] for name in wanted - today}
    return wanted | {case.id for case in cases if case.file in files and case.id not in before}


def refuse_narrowing(run: Run, request: Request, cases: Sequence[CaseInfo]) -> None:
    """A resumed run replaces its earlier self, so it may not leave results behind."""
    stored = as_before(Request(resume=True), run)
    if any(
        getattr(request, name) != getattr(stored, name) for name in ("paths", "keyword", "tags", "shard", "max_cases")
    ):
        if {result.case.id for result in run.results} - {case.id for case in cases}:
            raise refuse(
                "--resume finishes the whole last run, and these are only some of its cases", "choose no cases"
            )


def still_good(run: Run, cases: Sequence[CaseInfo]) -> Iterator[CaseResult]:
    """The run's finished results whose cases have not changed since."""
    today = {(case.id, case.digest, case.chatflow): case for case in cases}
    for result in run.results:
        case = today.get((result.case.id, result.case.digest, result.case.chatflow))
        if case and result.cause not in _UNFINISHED and not result.incomplete:
            yield replace(result, case=case)
