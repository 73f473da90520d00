"""Cases across runs, as lines of text."""

from collections.abc import Iterator

from forjinn_spec.analysis.timeline import Appearance, Timeline
from forjinn_spec.analysis.transitions import Standing
from forjinn_spec.reports.terminal import indented, table
from forjinn_spec.results import RunInfo
from forjinn_spec.text import count

_COLUMNS = ("Run", "Name", "Target", "Status", "Why")


def timeline_lines(timeline: Timeline, most_runs: int) -> Iterator[str]:
    yield timeline.case_id
    if not timeline.appearances:
        yield "  No stored run came to it."
        return
    yield f"  {_headline(timeline)}"
    usual = timeline.on_usual_target()
    edited_in = {newer.run.id for newer, older in zip(usual, usual[1:], strict=False) if newer.digest != older.digest}
    rows = [_row(each, edited=each.run.id in edited_in) for each in timeline.appearances[:most_runs]]
    yield indented(table(_COLUMNS, rows))
    older = len(timeline.appearances) - most_runs
    if older > 0:
        yield f"  … and {count(older, 'older run')}; --limit {len(timeline.appearances)} shows them all."


def _headline(timeline: Timeline) -> str:
    usual = timeline.on_usual_target()
    newest = usual[0]
    streak = timeline.streak()
    sentences = []
    if not newest.standing.held and not newest.standing.failed:
        sentences.append(f"No verdict in its last run ({newest.standing.value}).")
    if streak:
        sentences.append(f"Fails since {run_title(streak.since)}: {count(streak.failures, 'run')} with no pass.")
        if streak.last_pass:
            sentences.append(f"It last passed in {run_title(streak.last_pass)}.")
        else:
            sentences.append("No stored run has it passing.")
    else:
        passes = len([each for each in usual if each.standing.held])
        start = "Passes. It" if newest.standing.held else "It"
        sentences.append(f"{start} passed in {passes} of {count(len(usual), 'run')}.")
    if len(usual) < len(timeline.appearances):
        sentences.append(f"That counts only the runs on {target_of(newest.run)}.")
    return " ".join(sentences)


def _row(appearance: Appearance, edited: bool) -> list[str]:
    run = appearance.run
    why = "" if appearance.standing is Standing.PASS else appearance.message
    if edited:
        why = f"(case edited) {why}"
    return [run.id, run.name, target_of(run), appearance.standing.value, why]


def run_title(info: RunInfo) -> str:
    return f"{info.id} ({info.name})" if info.name else info.id


def target_of(info: RunInfo) -> str:
    """What a run was sent to, in a word or two."""
    if info.side and info.is_other_side:
        return f"versus {info.side.label}"
    if info.mode != "live":
        return f"{info.mode} {info.environment}".strip()
    return info.environment or info.host or info.mode
