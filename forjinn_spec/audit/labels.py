"""People's verdicts on answers: reading them from a file, and adding one from a stored run."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from forjinn_spec import codec, coerce, limits
from forjinn_spec.checks.base import BoundCheck
from forjinn_spec.diagnostics import Problems, Refused, Span, refuse
from forjinn_spec.files import read_text, shown, write_whole
from forjinn_spec.model import Exchange, Reply, Status, ToolCall, Verdict
from forjinn_spec.results import Attempt, TurnResult
from forjinn_spec.runs.project import Project
from forjinn_spec.spec.expectations import checks_from
from forjinn_spec.spec.rows import read_rows
from forjinn_spec.spec.templates import variable_name
from forjinn_spec.text import quote

FILE_NAME = "labels.jsonl"
_COLUMNS = {
    "prompt": ("prompt", "question", "input"),
    "sources": ("sources", "context", "contexts"),
    "reference": ("reference", "expected", "expected_output"),
    "verdict": ("verdict", "label", "human", "human_verdict", "person"),
    "score": ("score", "human_score"),
}
_VERDICTS = dict.fromkeys(("pass", "passed", "yes", "true", "1", "y", "good"), True)
_VERDICTS |= dict.fromkeys(("fail", "failed", "no", "false", "0", "n", "bad"), False)


@dataclass(frozen=True)
class Label:
    """`judged` is how many of the last turns the check is about. `score` is the person's, when they gave one."""

    place: str
    turns: tuple[Exchange, ...]
    judged: int
    check: BoundCheck
    passes: bool
    score: float | None
    row: Mapping[str, Any]


def _cell(row: Mapping[str, Any], name: str) -> Any:
    return next((row[key] for key in _COLUMNS[name] if row.get(key) not in (None, "")), "")


def _exchange(row: Mapping[str, Any]) -> Exchange:
    sources = listed if isinstance(listed := coerce.parsed(_cell(row, "sources")), list) else [_cell(row, "sources")]
    tools = tuple(
        ToolCall(
            coerce.text(call.get("name")),
            call.get("arguments"),
            coerce.text(call.get("output")),
            coerce.text(call.get("error")),
        )
        for call in coerce.mappings(coerce.parsed(row.get("tools")))
    )
    reply = Reply(coerce.text(row.get("answer")), tools, sources=tuple(filter(None, map(coerce.text, sources))) or None)
    reply = replace(reply, hidden="" if "tools" in row else "this row does not list its tool calls")
    return Exchange(coerce.text(_cell(row, "prompt")), reply, coerce.text(_cell(row, "reference")) or None)


def _opinion(row: Mapping[str, Any], check: BoundCheck) -> tuple[bool, float | None]:
    said = coerce.text(_cell(row, "verdict") or row.get(check.check.check_name)).strip().lower()
    if said and said not in _VERDICTS:
        raise refuse(f"the verdict {quote(said)} is neither pass nor fail", "write pass or fail")
    text, score = coerce.text(_cell(row, "score")).strip().replace(",", "."), None
    if text and not (re.fullmatch(r"[0-9]*\.?[0-9]+", text) and (score := float(text)) <= 1):
        raise refuse(f"the score {quote(text)} is not from 0 to 1", "write 8 out of 10 as 0.8")
    if not said and score is None:
        raise refuse("there is no person's verdict", "add a column `verdict` with pass or fail, or `score` from 0 to 1")
    return _VERDICTS[said] if said else (score or 0) >= getattr(check.check, "at_least", 1), score


def read_labels(path: Path, project: Project, check: str | None, problems: Problems) -> list[Label]:
    if not path.exists():
        remedy = "name a file of labels, or press Agree or Disagree under a judge's verdict in forjinn-spec ui"
        raise refuse(f"there are no labels in {shown(path)}", remedy)
    labels, built = [], dict[str, tuple[BoundCheck, ...]]()
    for where, row in read_rows(
        path, ("answer", "check", *(n for names in _COLUMNS.values() for n in names)), problems
    ):
        row, place = {variable_name(key): value for key, value in row.items()}, where.removeprefix(" for ")
        try:
            if "answer" not in row or not (named := row.get("check") or check):
                raise refuse("there is no `answer`, or no `check`", "add both; --check names one check for all rows")
            if (key := repr(named)) not in built:
                built[key] = checks_from(named, project.catalog, project.settings, "its check")
            if len(built[key]) != 1:
                raise refuse("there is more than one check", "give each check a row of its own")
            turns = (*map(_exchange, coerce.mappings(coerce.parsed(row.get("earlier")))), _exchange(row))
            judged = len(turns) if row.get("whole_conversation") == "true" else 1
            labels.append(Label(place, turns, judged, built[key][0], *_opinion(row, built[key][0]), row))
        except Refused as refusal:
            for problem in refusal.problems if problems.errors < 20 else ():
                problems.add(f"{place}: {problem.message}", problem.remedy)
    return labels


def _row_of(turn: TurnResult) -> dict[str, Any]:
    row = {"prompt": turn.prompt, "answer": turn.answer or "", "sources": turn.sources, "reference": turn.reference}
    return row | ({} if turn.tools_hidden else {"tools": codec.encode(turn.tools, sparse=True)})


def stored_labels(path: Path) -> dict[str, dict[str, Any]]:
    """By their id; a row that has none is known by its line."""
    lines = read_text(path, limits.TABLE_BYTES).split("\n") if path.exists() else []
    rows = {number: coerce.parsed(line) for number, line in enumerate(lines, 1) if line.strip()}
    if broken := next((number for number, row in rows.items() if not isinstance(row, dict)), None):
        raise refuse("this line is not a label", "correct it, or remove it", Span(shown(path), broken))
    return {coerce.text(row.get("label_id") or number): row for number, row in rows.items()}


def add_label(path: Path, identity: str, attempt: Attempt, turn: int | None, verdict: Verdict, agrees: bool) -> None:
    """`turn` is None for a verdict on the whole conversation. A second label on one verdict replaces the first."""
    *earlier, last = map(_row_of, attempt.turns[: None if turn is None else turn + 1])
    row: dict[str, Any] = {
        "label_id": identity,
        "check": {verdict.check: verdict.options} if verdict.options else verdict.check,
    }
    row |= last | {"earlier": earlier, "whole_conversation": turn is None, "agrees": agrees}
    row["verdict"] = "pass" if (verdict.status is Status.PASS) == agrees else "fail"
    rows = stored_labels(path) | {identity: row}
    write_whole(path, [json.dumps(each, ensure_ascii=False) + "\n" for each in rows.values()])
