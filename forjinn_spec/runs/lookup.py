"""Finding a run that was made earlier: by its id or name in the history, or as a JSON report."""

import os
from collections.abc import Iterable
from pathlib import Path

from forjinn_spec.analysis.gates import FAILED, NO_VERDICT, PASSED
from forjinn_spec.analysis.summary import summarise
from forjinn_spec.diagnostics import refuse
from forjinn_spec.history.archive import Archive, Entry
from forjinn_spec.reports.json_report import read_report
from forjinn_spec.results import Run, RunInfo
from forjinn_spec.text import did_you_mean

_PLACES = {"last": 0, "latest": 0, "previous": 1}


def is_file(reference: str) -> bool:
    return reference.lower().endswith(".json") or os.path.isfile(reference)


def _matching(reference: str, archive: Archive) -> list[RunInfo]:
    infos = list(archive.infos())
    if not infos:
        raise refuse("there is no run in the history yet", "make one with forjinn-spec run, or name a JSON report")
    found = [info for info in infos if reference in (info.id, info.name)]
    found = found or (infos[_PLACES[reference] :][:1] if reference in _PLACES else [])
    if not found and len(found := [info for info in infos if info.id.startswith(reference)]) != 1:
        known = [name for info in infos[:200] for name in (info.name, info.id) if name]
        remedy = did_you_mean(reference, known, "forjinn-spec history lists them")
        raise refuse(f'{"more than one run starts with" if found else "there is no run called"} "{reference}"', remedy)
    return found


def find_run(reference: str, root: Path) -> Run:
    if is_file(reference):
        return read_report(Path(reference))
    archive = Archive(root)
    return archive.run(_matching(reference, archive)[0].id)


def _unfit(info: RunInfo, mode: str) -> str:
    if mode == "live" and info.mode != "live":
        return f"it is a {info.mode} run, and this one is live"
    if info.exit_code not in (PASSED, FAILED):
        return "it has no verdict of its own"
    return ""


def _best(infos: Iterable[RunInfo], mode: str) -> RunInfo | None:
    """The latest that passed; without one, the latest that missed no gate."""
    fit = [info for info in infos if not _unfit(info, mode) and all(gate.met for gate in info.gates)]
    return min(fit, key=lambda info: info.exit_code != PASSED, default=None)


def find_baseline(reference: str, root: Path, mode: str) -> Run:
    if is_file(reference):
        run = read_report(Path(reference))
    else:
        infos = _matching(reference, archive := Archive(root))
        best = _best(infos, mode) if infos[0].name == reference else infos[0]
        if best is None:
            why = _unfit(infos[0], mode) or "it missed its own gates"
            raise refuse(f'no run called "{reference}" can be a baseline; of the latest, {why}', "name another run")
        run = archive.run(best.id)
    if why := _unfit(run.info, mode):
        raise refuse(f'"{reference}" cannot be a baseline: {why}', "name another run")
    return run


def recent_runs(folder: Path | None, root: Path, name: str | None, window: int) -> list[Entry]:
    """The last finished runs, oldest first. Live runs are never mixed with others, and come first."""
    entries: Iterable[Entry] = Archive(root).entries()
    if folder:
        if not folder.is_dir():
            raise refuse(f'there is no folder "{folder}"', "name a folder of JSON reports")
        reports = (Entry(run.info, summarise(run.results)) for run in map(read_report, sorted(folder.glob("*.json"))))
        entries = sorted(reports, key=lambda entry: entry.info.started, reverse=True)
    entries = list(entries)
    if name and name not in (names := {entry.info.name for entry in entries}):
        raise refuse(f'there is no run called "{name}"', did_you_mean(name, names, "forjinn-spec history lists them"))
    whole = [e for e in entries if e.info.exit_code in (PASSED, FAILED, NO_VERDICT) and name in (None, e.info.name)]
    if not whole:
        raise refuse(
            "there is no finished run to look at", "make some with forjinn-spec run, or name a folder of reports"
        )
    mode = "live" if any(entry.info.mode == "live" for entry in whole[:window]) else whole[0].info.mode
    return [entry for entry in whole if entry.info.mode == mode][:window][::-1]
