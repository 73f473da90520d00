"""The pages that start runs and look back at them."""

from collections.abc import Iterable
from functools import partial
from itertools import islice

from flask import Blueprint, abort, redirect, request
from flask.typing import ResponseReturnValue

from forjinn_spec.analysis.compare import compare
from forjinn_spec.analysis.comparison import Change
from forjinn_spec.analysis.marked_words import folded
from forjinn_spec.analysis.scope import matches, narrowed_by
from forjinn_spec.analysis.summary import summarise
from forjinn_spec.analysis.transitions import ChangeKind
from forjinn_spec.diagnostics import refuse
from forjinn_spec.history.archive import Archive
from forjinn_spec.history.earlier import runs_before
from forjinn_spec.reports import change_sentences
from forjinn_spec.reports.changes import NEVER_CUT
from forjinn_spec.reports.console import Listener
from forjinn_spec.reports.html import view
from forjinn_spec.results import Run
from forjinn_spec.runs.comparing import PREVIOUS, compare_with_previous, edited_prompts
from forjinn_spec.runs.running import prepare
from forjinn_spec.ui.background_run import BackgroundRun
from forjinn_spec.ui.labelling import Labelling
from forjinn_spec.ui.workspace import current_workspace, render_page

routes = Blueprint("runs", __name__)
_MOST_LISTED = 50
_MOST_DETAILED = 20  # Of each list of a comparison.


def start_run(file: str = "", case_id: str = "") -> ResponseReturnValue:
    """Run a case, a file or all specs, unless a run is in progress. Then go to the page that shows progress."""
    workspace = current_workspace()
    with workspace.lock:
        if workspace.run is None or not workspace.run.in_progress:
            path = workspace.safe_path(file or "specs")
            project = workspace.project(paths=(str(path),))
            only = {case_id} if case_id else None
            workspace.run = BackgroundRun(prepare(project.request, Listener(), only))
    return redirect("/running")


@routes.post("/run")
def run_specs() -> ResponseReturnValue:
    return start_run(request.form.get("file", ""), request.form.get("case", ""))


@routes.get("/running")
def show_progress() -> ResponseReturnValue:
    run = current_workspace().run
    if run is None:
        return redirect("/history")
    is_poll = "part" in request.args  # The page's script asks for the progress alone.
    if run.in_progress:
        return render_page("progress.html" if is_poll else "running.html", run=run)
    if is_poll:
        return "", 204
    if run.error:
        raise refuse(run.error)
    return redirect(f"/runs/{run.run_id}")


@routes.get("/history")
def show_history() -> str:
    archive = _archive()
    entries = list(islice(archive.entries(), _MOST_LISTED))
    partial_runs = {
        info.id for info, summary in entries if summary.not_run or narrowed_by(info, archive.request(info.id))
    }
    return render_page("history.html", entries=entries, partial_runs=partial_runs)


@routes.get("/runs/<run_id>")
def show_run(run_id: str) -> str:
    run = _stored_run(run_id)
    labelling = Labelling(current_workspace(), run)
    before = PREVIOUS if any(runs_before(_archive(), run.info)) else None
    return render_page("detail.html", **view(run, summarise(run.results)), labelling=labelling, before=before)


@routes.post("/runs/<run_id>/label")
def label_verdict(run_id: str) -> ResponseReturnValue:
    workspace = current_workspace()
    where = request.form["where"]
    with workspace.lock:
        labelling = Labelling(workspace, _stored_run(run_id))
        found = labelling.find(where)
        if found is None:
            abort(404, "This run has no such verdict of a judge.")
        labelling.add(found, agrees="agree" in request.form)
    return redirect(f"/runs/{run_id}#label-{where}")


@routes.get("/compare")
def show_comparison() -> str:
    second = _stored_run(request.args["b"])
    if request.args["a"] == PREVIOUS:
        comparison = compare_with_previous(second, _archive())
    else:
        comparison = compare(_stored_run(request.args["a"]), second)
    keyword = request.args.get("k", "")

    def chosen(changes: Iterable[Change]) -> list[Change]:
        return [change for change in changes if matches(change.case.id, [keyword])]

    return render_page(
        "compare.html",
        found=comparison,
        asked=request.args["a"],
        keyword=keyword,
        by_kind={kind: chosen(comparison.of_kind(kind)) for kind in ChangeKind},
        behaved_differently=change_sentences.by_importance(chosen(comparison.behaved_differently)),
        never_cut=NEVER_CUT,
        most_listed=_MOST_LISTED,
        most_detailed=_MOST_DETAILED,
        sentences=change_sentences,
        folded=folded,
        edited_prompts=partial(edited_prompts, _archive()),
    )


def _archive() -> Archive:
    return Archive(current_workspace().root)


def _stored_run(run_id: str) -> Run:
    archive = _archive()
    if not any(info.id == run_id for info in archive.infos()):
        raise refuse("there is no such run", "see the history")
    return archive.run(run_id)
