"""The CSV report, written so that Excel shows each text as text."""

import calendar
import csv
import io
import re
from collections.abc import Iterator, Sequence

from forjinn_spec.analysis.summary import Summary
from forjinn_spec.reports.sheet_rows import Cell, fitted, table_of
from forjinn_spec.results import Run
from forjinn_spec.spec.report_sheets import CHECKSUM, REVIEWER, checksum_of
from forjinn_spec.text import printable

_BYTE_ORDER_MARK = "\ufeff"  # Without it, Excel does not read the file as UTF-8.
# An apostrophe is among them so that a reader can always take one off.
_FORMULA_OR_CONSTANT = re.compile(r"\s*(?:[-=+@'＝＋－＠]|#[A-Z]|(?i:true|false)\s*$)")
_LONGEST_VALUE = 400  # Excel reads a number of up to 308 digits.
_MONTHS = [name.lower() for name in (*calendar.month_name, *calendar.month_abbr)]
_WORDS_IN_VALUES = {*_MONTHS, "sept", "am", "pm", "a", "p", "e", "t", "z"}


def csv_report(run: Run, summary: Summary) -> Iterator[str]:
    headings, rows = table_of(run)
    yield _BYTE_ORDER_MARK + _line([*headings[:-1], CHECKSUM, REVIEWER])
    for row in rows:
        cells = [_written(cell) for cell in row[:-1]]
        yield _line([*cells, checksum_of(cells), ""])


def _written(cell: Cell) -> str:
    if isinstance(cell, str):
        return fitted(cell, as_text)
    return "" if cell is None else str(cell)


def _line(cells: Sequence[str]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(cells)
    return line.getvalue()


def as_text(text: str) -> str:
    """The text, after an apostrophe if Excel would otherwise work it out or convert it."""
    text = printable(text)
    if _FORMULA_OR_CONSTANT.match(text) or _looks_like_number_or_date(text):
        return f"'{text}"
    return text


def _looks_like_number_or_date(text: str) -> bool:
    if len(text) > _LONGEST_VALUE or not re.search(r"\d", text):
        return False
    return _WORDS_IN_VALUES.issuperset(re.findall(r"[^\W\d]+", text.lower()))
