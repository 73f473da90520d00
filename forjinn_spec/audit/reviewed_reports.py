"""A reviewer's verdicts, from the last column of a spreadsheet report."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from forjinn_spec.diagnostics import Problems, Refused, Span, refuse
from forjinn_spec.files import shown
from forjinn_spec.spec.report_sheets import REVIEWER, are_report_headings, evidence_in, is_report
from forjinn_spec.spec.rows import DataRow
from forjinn_spec.spec.tables import read_tables
from forjinn_spec.spec.templates import variable_name
from forjinn_spec.text import count, listing


def holds_report(path: Path) -> bool:
    """Whether the file is a spreadsheet report, also with a title or notes above its headings."""
    if is_report(path):
        return True
    if path.suffix.lower() not in (".csv", ".tsv", ".xlsx"):
        return False
    try:
        tables = read_tables(path, [variable_name(REVIEWER)], Problems(), allow_reports=True)
    except Refused:  # Reading it as labels will say what is wrong.
        return False
    return any(are_report_headings(table.headers) for table in tables)


def reviewed_rows(path: Path, chosen_check: str | None, problems: Problems) -> list[DataRow]:
    """The reviewed rows as rows of labels. Under `checks` each has what the reviewer's verdict is about."""
    rows = []
    without_evidence = []
    without_check = []
    for number, cells in _filled_in(path):
        evidence = evidence_in(cells)
        if evidence is None:
            without_evidence.append(str(number))
            continue
        checks = _checks_reviewed(evidence.get("checks") or [], chosen_check)
        if not checks:
            without_check.append(str(number))
            continue
        label = {**cells, **evidence, "checks": checks, "verdict": cells[REVIEWER]}
        for heading in evidence:  # The exact text takes the place of what its column shows.
            label.pop(heading.title(), None)
        rows.append(DataRow(f" for row {number} of {shown(path)}", label))

    span = Span(shown(path))
    if without_evidence:
        message = f"{_left_out(without_evidence)}: there is no answer for a judge to read"
        remedy = 'review rows that have an answer, in a report without --public, and keep the columns "For calibrate"'
        problems.add(message, remedy, span, warning=bool(rows))
    if without_check:
        message = f"{_left_out(without_check)}: no judged check was run there"
        problems.add(message, "name what the reviewer looked for, as in --check faithful", span, warning=bool(rows))
    if not (rows or without_evidence or without_check):
        raise refuse("nobody has reviewed this report yet", f'write pass or fail in the column "{REVIEWER}"', span)
    return rows


def _filled_in(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    # Warnings would be about the summary sheet, or about cells that are not read.
    for table in read_tables(path, [variable_name(REVIEWER)], Problems(), allow_reports=True):
        for number, cells in table.rows:
            by_heading = dict(zip(table.headers, cells, strict=True))
            if by_heading.get(REVIEWER):
                yield number, by_heading


def _checks_reviewed(own_checks: list[Any], chosen_check: str | None) -> list[Any]:
    """The turn's judged checks, unless --check names one. That keeps the options which it has in this turn."""
    if not chosen_check:
        return own_checks
    with_options = [check for check in own_checks if isinstance(check, dict) and chosen_check in check]
    return with_options or [chosen_check]


def _left_out(row_numbers: list[str]) -> str:
    return f"{count(len(row_numbers), 'reviewed row')} left out ({listing(row_numbers)})"
