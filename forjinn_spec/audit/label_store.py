"""The file of labels that the page keeps: one row for each check and answer."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from forjinn_spec import coerce, limits
from forjinn_spec.analysis.label_rows import conversation_row, written_check
from forjinn_spec.audit.labels import Row, label_id_of
from forjinn_spec.diagnostics import Span, refuse
from forjinn_spec.files import read_text, shown, write_whole
from forjinn_spec.model import Verdict
from forjinn_spec.results import Attempt, HistoryTurn


def stored_labels(path: Path) -> dict[str, dict[str, Any]]:
    """The rows of the file, by what they are about. A row that was written by hand is known by its line."""
    if not path.exists():
        return {}
    rows = {}
    for number, line in enumerate(read_text(path, limits.TABLE_BYTES).split("\n"), start=1):
        if not line.strip():
            continue
        row = coerce.parsed(line)
        if not isinstance(row, dict):
            raise refuse("this line is not a label", "correct it, or remove it", Span(shown(path), number))
        # The id in a row of 0.1.0 names a run, so each is worked out from the row.
        key = label_id_of(row) if row.get("label_id") else str(number)
        rows[key] = row
    return rows


def unlabelled_row(history: Sequence[HistoryTurn], attempt: Attempt, turn: int | None, verdict: Verdict) -> Row:
    """The check and the answer that a verdict is about. `turn` is None for the whole conversation."""
    return {"check": written_check(verdict), **conversation_row(history, attempt, turn)}


def add_label(path: Path, row: Row, judge_passes: bool, agrees: bool) -> None:
    """Store whether a person agrees with the judge. It replaces any label on the same check and answer."""
    person_passes = judge_passes if agrees else not judge_passes
    label_id = label_id_of(row)
    rows = stored_labels(path)
    rows[label_id] = {"label_id": label_id, **row, "agrees": agrees, "verdict": "pass" if person_passes else "fail"}
    write_whole(path, [json.dumps(stored, ensure_ascii=False) + "\n" for stored in rows.values()])
