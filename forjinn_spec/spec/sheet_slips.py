"""What a sheet may hold that would be misread without a word: a row of totals, or a column that does nothing."""

import re
from dataclasses import replace

from forjinn_spec.diagnostics import Problems, Span
from forjinn_spec.spec.cells import list_in
from forjinn_spec.spec.columns import Column, Vocabulary, columns_line
from forjinn_spec.spec.headings import EXPECTED_TOOLS, GIVEN, IGNORE, PROMPT, REFERENCE, SOURCES
from forjinn_spec.spec.tables import Table
from forjinn_spec.spec.variants import VARIANT_KEYS
from forjinn_spec.text import quote

_TOTALS_LABEL = re.compile(
    r"((grand |sub-? ?)?totals?( (questions|cases|tests|rows))?|sum|summe|gesamt|count|average)"
    r"[\s:=\d()]*(questions|cases|tests|rows)?",
    re.IGNORECASE,
)
_FIGURE = re.compile(
    r"[-\d\s.,%/]*|\d+ (questions|cases|tests|rows|passed|failed)|=(SUM|COUNT|AVERAGE|SUBTOTAL).*", re.IGNORECASE
)
_NEVER_READ_THE_REFERENCE = (
    "contains", "contains_any", "not_contains", "not_empty", "calls_tool", "never_calls", "visits", "never_visits",
    "path", "max_seconds", "max_tokens", EXPECTED_TOOLS,
)  # fmt: skip
_MAY_READ_SOURCES = ("faithful", "no_contradiction", "quotes_sources", "use", "all_of", "any_of", "not", "warn", "node")
_FEWEST_NUMBERED_ROWS = 3
_PLACEHOLDERS = ("-", "--", "–", "—", "n/a", "n.a.", "na", "nan", "none", "null", "tbd", "todo")


def without_totals(table: Table, columns: list[Column], problems: Problems) -> Table:
    """The table without the rows that hold only a label such as "Total" and figures. Each gets a warning."""
    rows = []
    for number, cells in table.rows:
        label = _totals_label(cells, columns)
        if label:
            remedy = "delete the row; if it is a case, word its question in full"
            message = f"row {number} looks like a row of totals ({quote(label)}), so it is not run"
            problems.add(message, remedy, Span(table.name, number), warning=True)
        else:
            rows.append((number, cells))
    return replace(table, rows=rows)


def _totals_label(cells: list[str], columns: list[Column]) -> str:
    filled = [(column, cell) for column, cell in zip(columns, cells, strict=True) if cell]
    words = [(column, cell) for column, cell in filled if not _FIGURE.fullmatch(cell)]
    if len(words) != 1 or not _TOTALS_LABEL.fullmatch(words[0][1]):
        return ""
    column, label = words[0]
    fills_a_form = any(other.field for other, _ in filled if other is not column)
    if fills_a_form or (column.meaning != PROMPT and words[0] != filled[0]):
        return ""
    return label


def without_placeholders(table: Table, columns: list[Column], vocabulary: Vocabulary, problems: Problems) -> Table:
    """The table with empty cells for "n/a" and the like under everyday headings of checks, and of variants.

    Under "Must not contain" they would make a check that always holds, and keep `correct` from being added.
    """
    rows = [(number, list(cells)) for number, cells in table.rows]
    for index, column in enumerate(columns):
        is_everyday_check = column.is_everyday and vocabulary.is_check(column.meaning)
        if not is_everyday_check and column.meaning not in VARIANT_KEYS:
            continue
        found = [(number, cells) for number, cells in rows if cells[index].lower() in _PLACEHOLDERS]
        if found:
            number, cells = found[0]
            message = f"{quote(cells[index])} is read as an empty cell, here and further down this column"
            remedy = f'empty these cells; if the text itself is meant, write ["{cells[index]}"]'
            problems.add(message, remedy, table.span(number, index, cells[index]), warning=True)
        for _, cells in found:
            cells[index] = ""
    return replace(table, rows=rows)


def warn_of_doubtful_columns(table: Table, columns: list[Column], vocabulary: Vocabulary, problems: Problems) -> None:
    """One warning for each column that does less than it seems to, or something else."""
    filled = [column for index, column in enumerate(columns) if table.cells_of(index)]
    checks = [column.meaning for column in filled if vocabulary.is_check(column.meaning)]
    is_given = any(column.meaning == GIVEN for column in columns)
    for index, column in enumerate(columns):
        cells = table.cells_of(index)
        heading = quote(column.heading)
        ignoring = f"put in forjinn.yaml:\n{columns_line({column.heading: IGNORE})}"
        if not cells:
            continue
        if column.meaning == SOURCES and not is_given and not any(check in _MAY_READ_SOURCES for check in checks):
            message = f"no check reads the passages under {heading}, and they are not sent to the agent"
            remedy = f"add a column `faithful` with yes to hold the answers against them; or {ignoring}"
        elif column.meaning == REFERENCE and _has_unread_reference(table, columns, index, vocabulary):
            message = f"in a row that has another check, the answer is not compared with {heading}"
            remedy = "to compare it there too, add a column `correct` with yes"
        elif column.meaning == "number" and _counts_the_rows(cells):
            message = f"{heading} seems to count the rows, but it is the check that the answer holds this number"
            remedy = 'if it only counts them, call it "No."'
        elif column.meaning == "not_contains" and column.is_everyday and any(map(_seems_a_list, cells)):
            message = f"a cell under {heading} is one text, so only all of it together is forbidden"
            remedy = 'for several texts, put each on its own line in the cell, or write ["one", "two"]'
        else:
            continue
        problems.add(message, remedy, table.heading_span(index), warning=True)


def _has_unread_reference(table: Table, columns: list[Column], index: int, vocabulary: Vocabulary) -> bool:
    if any(column.meaning == "correct" for column in columns):  # The author chooses row by row.
        return False
    for _, cells in table.rows:
        meanings = [column.meaning for column, cell in zip(columns, cells, strict=True) if cell]
        checks = [meaning for meaning in meanings if vocabulary.is_check(meaning)]
        if cells[index] and checks and all(check in _NEVER_READ_THE_REFERENCE for check in checks):
            return True
    return False


def _counts_the_rows(cells: list[str]) -> bool:
    return len(cells) >= _FEWEST_NUMBERED_ROWS and cells == [str(number + 1) for number in range(len(cells))]


def _seems_a_list(cell: str) -> bool:
    return list_in(cell) is None and re.search(r"[;|]| / |,(?!\d)", cell) is not None
