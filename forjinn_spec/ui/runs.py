"""The pages that start runs and look back at them."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from flask import Blueprint, abort, redirect, request

from forjinn_spec.analysis.compare import KINDS, compare
from forjinn_spec.analysis.summary import summarise
from forjinn_spec.audit.labels import FILE_NAME, add_label, stored_labels
from forjinn_spec.diagnostics import refuse
from forjinn_spec.history.archive import Archive
from forjinn_spec.reports.console import Listener
from forjinn_spec.reports.html import view
from forjinn_spec.results import CaseResult, Run, RunInfo
from forjinn_spec.runs.running import Prepared, execute, prepare
from forjinn_spec.ui.workspace import page, workspace

routes = Blueprint("runs", __name__)
_LISTED = 50


class _Job(Listener):
    def __init__(self, prepared: Prepared) -> None:
        self.total, self.run_id, self.trouble = len(prepared.selection.cases), "", ""
        self.done: list[tuple[str, str]] = []
        self.thread = threading.Thread(target=self._work, args=(prepared,), daemon=True)
        self.thread.start()

    def _work(self, prepared: Prepared) -> None:
        try:
            execute(prepared, self)
        except Exception as error:  # Shown on the page, since this thread has no other way to speak.
            self.trouble = str(error)

    def warned(self, problem: object) -> None:
        self.trouble = str(problem)

    def began(self, info: RunInfo, cases: int, kept: int) -> None:
        self.run_id = info.id

    def finished(self, results: Sequence[CaseResult]) -> None:
        self.done += [(result.status.value, result.case.name) for result in results]


def start_run(file: str = "", case: str = "") -> Any:
    space = workspace()
    with space.writing:
        if not (space.job and space.job.thread.is_alive()):
            asked = space.project(paths=(str(space.inside(file or "specs")),)).request
            space.job = _Job(prepare(asked, Listener(), {case} if case else None))
    return redirect("/running")


@routes.post("/run")
def run() -> Any:
    return start_run(request.form.get("file", ""), request.form.get("case", ""))


@routes.get("/running")
def running() -> Any:
    if not (job := workspace().job):
        return redirect("/history")
    if job.thread.is_alive():
        return page("progress.html" if "part" in request.args else "running.html", job=job)
    if "part" in request.args:
        return "", 204
    if job.trouble:
        raise refuse(job.trouble)
    return redirect(f"/runs/{job.run_id}")


def _stored(run_id: str) -> Run:
    archive = Archive(workspace().root)
    if not any(info.id == run_id for info in archive.infos()):
        raise refuse("there is no such run", "see the history")
    return archive.run(run_id)


@routes.get("/history")
def history() -> str:
    return page("history.html", entries=list(islice(Archive(workspace().root).entries(), _LISTED)))


@routes.get("/runs/<run_id>")
def detail(run_id: str) -> str:
    found, labels = _stored(run_id), stored_labels(workspace().inside(FILE_NAME))
    ids = [info.id for info in Archive(workspace().root).infos()]
    before = next(iter(ids[ids.index(run_id) + 1 :]), None)
    return page("detail.html", **view(found, summarise(found.results)), labels=labels, before=before)


@routes.post("/runs/<run_id>/label")
def label(run_id: str) -> Any:
    """`where` numbers the case, the attempt, the turn (or "all") and the verdict."""
    where = request.form["where"]
    with suppress(ValueError, IndexError), workspace().writing:
        case, number, turn, index = where.split(".")
        attempt, at = _stored(run_id).results[int(case)].attempts[int(number)], None if turn == "all" else int(turn)
        verdict = (attempt.verdicts if at is None else attempt.turns[at].verdicts)[int(index)]
        if verdict.options is not None:
            add_label(workspace().inside(FILE_NAME), f"{run_id}/{where}", attempt, at, verdict, "agree" in request.form)
            return redirect(f"/runs/{run_id}#label-{where}")
    return abort(404, "This run has no such verdict of a judge.")


@routes.get("/compare")
def comparison() -> str:
    first, second = _stored(request.args["a"]), _stored(request.args["b"])
    found = compare(first, second)
    changed = {change.case.id for change in found.changes[:_LISTED]}
    sides = [{result.case.id: result for result in run.results if result.case.id in changed} for run in (first, second)]
    return page("compare.html", found=found, kinds=KINDS, sides=sides)
