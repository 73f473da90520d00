"""Comparing stored runs and JSON reports by the names that a user gives them."""

from pathlib import Path

from forjinn_spec.analysis.compare import OlderRuns, compare
from forjinn_spec.analysis.comparison import Comparison, EditedFlow
from forjinn_spec.analysis.marked_words import marked_words
from forjinn_spec.analysis.scope import narrowed_by
from forjinn_spec.diagnostics import refuse
from forjinn_spec.history.archive import Archive
from forjinn_spec.history.earlier import EarlierResults, runs_before, same_target
from forjinn_spec.reports.changes import EditedPrompt
from forjinn_spec.results import Run
from forjinn_spec.runs.lookup import find_run, is_file

PREVIOUS = "previous"


def compare_named(first: str, second: str, root: Path) -> Comparison:
    """As A, "previous" stands for the last run before B that had each case, unless a run has that name."""
    if first == PREVIOUS and not is_file(first):
        archive = Archive(root)
        if all(info.name != PREVIOUS for info in archive.infos()):
            return compare_with_previous(find_run(second, root), archive)
    return compare(find_run(first, root), find_run(second, root))


def compare_with_previous(run: Run, archive: Archive) -> Comparison:
    """Runs with the same mode, host and environment are looked through before any other."""
    earlier = list(runs_before(archive, run.info))
    if not earlier:
        remedy = "make another with forjinn-spec run, or name two runs; forjinn-spec history lists them"
        raise refuse(f"there is no run before {run.info.id} to compare it with", remedy)
    alike = [info for info in earlier if same_target(info, run.info)]
    others = [info for info in earlier if not same_target(info, run.info)]
    first, *older = alike + others

    last_whole = None
    for info in alike or others:
        if not narrowed_by(info, archive.request(info.id)):
            last_whole = None if info is first else archive.run(info.id)
            break
    return compare(archive.run(first.id), run, OlderRuns(EarlierResults(archive, older).find, last_whole))


def edited_prompts(archive: Archive, flow: EditedFlow) -> list[EditedPrompt]:
    """The flow's edited prompts whose words the history holds."""
    prompts = []
    for change in archive.changed_prompts(flow.before, flow.after):
        if change.before is not None and change.after is not None:
            title = f"{change.label}'s prompt ({change.setting})"
            prompts.append(EditedPrompt(title, marked_words(change.before, change.after)))
    return prompts
