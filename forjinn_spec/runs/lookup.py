"""Finding a run that was made earlier: by its id or name in the history, or as a JSON report."""

import os
from collections.abc import Sequence
from pathlib import Path

from forjinn_spec.analysis.gates import FAILED, NO_VERDICT, PASSED
from forjinn_spec.analysis.summary import summarise
from forjinn_spec.diagnostics import refuse
from forjinn_spec.history.archive import Archive, Entry
from forjinn_spec.reports.json_report import read_report
from forjinn_spec.results import Run, RunInfo
from forjinn_spec.text import did_you_mean

RUNS_BACK = {"last": 0, "latest": 0, "previous": 1}
_MOST_RUNS_COMPARED = 200  # In looking for a similar name.


def is_file(reference: str) -> bool:
    """Whether a run is named by the path of its JSON report."""
    return reference.lower().endswith(".json") or os.path.isfile(reference)


def find_run(reference: str, root: Path) -> Run:
    """The run in this JSON report, or the newest in the history of `root` that `reference` stands for."""
    if is_file(reference):
        return read_report(Path(reference))
    archive = Archive(root)
    newest = matching_runs(reference, archive)[0]
    return archive.run(newest.id)


def matching_runs(reference: str, archive: Archive) -> list[RunInfo]:
    """The runs, newest first, that an id, a name, a word such as "last" or the start of an id stands for."""
    infos = list(archive.infos())
    if not infos:
        raise refuse("there is no run in the history yet", "make one with forjinn-spec run, or name a JSON report")

    # Another side of a --versus is found only by its id.
    usual = [info for info in infos if not info.is_other_side]
    named = [info for info in infos if info.id == reference] or [info for info in usual if info.name == reference]
    if named:
        return named
    if reference in RUNS_BACK and RUNS_BACK[reference] < len(usual):
        return [usual[RUNS_BACK[reference]]]
    starting = [info for info in infos if info.id.startswith(reference)]
    if len(starting) == 1:
        return starting

    known = [name for info in infos[:_MOST_RUNS_COMPARED] for name in (info.name, info.id) if name]
    remedy = did_you_mean(reference, known, "forjinn-spec history lists them")
    if starting:
        raise refuse(f'more than one run starts with "{reference}"', remedy)
    raise refuse(f'there is no run called "{reference}"', remedy)


def recent_runs(folder: Path | None, root: Path, name: str | None, window: int) -> list[Entry]:
    """The last `window` finished runs, oldest first, from a folder of JSON reports or else from the history.

    They are all of one mode: live, if a live run is among the last ones; else that of the newest.
    """
    entries = _reports_in(folder) if folder else list(Archive(root).entries())
    entries = [entry for entry in entries if not entry.info.is_other_side]
    if name is not None:
        entries = _with_name(entries, name)
    finished = [entry for entry in entries if entry.info.exit_code in (PASSED, FAILED, NO_VERDICT)]
    if not finished:
        remedy = "make some with forjinn-spec run, or name a folder of reports"
        raise refuse("there is no finished run to look at", remedy)

    modes = [entry.info.mode for entry in finished[:window]]
    mode = "live" if "live" in modes else modes[0]
    newest_first = [entry for entry in finished if entry.info.mode == mode]
    return list(reversed(newest_first[:window]))


def _reports_in(folder: Path) -> list[Entry]:
    """The runs in a folder's JSON reports, newest first."""
    if not folder.is_dir():
        raise refuse(f'there is no folder "{folder}"', "name a folder of JSON reports")
    entries = []
    for path in sorted(folder.glob("*.json")):
        run = read_report(path)
        entries.append(Entry(run.info, summarise(run.results)))
    return sorted(entries, key=lambda entry: entry.info.started, reverse=True)


def _with_name(entries: Sequence[Entry], name: str) -> list[Entry]:
    """The runs called so. An empty name stands for those that have none."""
    names = {entry.info.name for entry in entries}
    if name and name not in names:
        raise refuse(f'there is no run called "{name}"', did_you_mean(name, names, "forjinn-spec history lists them"))
    return [entry for entry in entries if entry.info.name == name]
