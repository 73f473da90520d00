"""Tables as people save them: finding the separator and the header, and keeping each cell's row."""

import csv
import io
import re
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from forjinn_spec import limits
from forjinn_spec.diagnostics import Problems, Span, refuse
from forjinn_spec.files import decode, read_bytes, shown
from forjinn_spec.spec.cells import CellText, DecimalCommaText, has_decimal_comma
from forjinn_spec.spec.report_sheets import REVIEWER, are_report_headings
from forjinn_spec.spec.templates import variable_name
from forjinn_spec.text import brief, count

_OLD_EXCEL_SIGNATURE = b"\xd0\xcf\x11\xe0"
_ZIP_SIGNATURE = b"PK\x03\x04"
_EXCEL_ERROR = re.compile(r"#(N/A|NAME\?|(REF|VALUE|DIV/0|NUM|NULL|SPILL|CALC)!)")
_ROUNDED_LONG_NUMBER = re.compile(r"\d[.,]\d+E\+(1[1-9]|[2-9]\d)")
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*[\r\n]+', re.IGNORECASE)
# When several separators fit equally well, the first one is taken.
_CSV_SEPARATORS = ",;\t|"
_TSV_SEPARATORS = "\t,;|"
_HEADER_WITHIN_ROWS = 30
_HEADER_WITHIN_CHARACTERS = 200_000

# A row's number, as a spreadsheet shows it, and its cells.
Row = tuple[int, list[str]]


@dataclass(frozen=True)
class Table:
    """A CSV file or one sheet of a workbook."""

    name: str  # What messages call it.
    header_row: int  # The header's row number.
    headers: list[str]
    rows: list[Row]  # The rows below the header, each with one cell for each header.
    separator: str = ""  # Empty for a workbook.

    def cell_text(self, column: int, text: str) -> CellText:
        """A cell's text, with what the sheet says about how to read its numbers."""
        return DecimalCommaText(text) if column in self._decimal_comma_columns else CellText(text)

    @cached_property
    def _decimal_comma_columns(self) -> set[int]:
        columns = range(len(self.headers))
        if self.separator == ";":  # Excel separates with semicolons where the comma is the decimal mark.
            return set(columns)
        return {column for column in columns if any(has_decimal_comma(cells[column]) for _, cells in self.rows)}

    def span(self, row: int, column: int, text: str) -> Span:
        """The position of a cell. `column` counts from 0."""
        header = self.headers[column]
        return Span(self.name, line=row, column=column + 1, length=len(text), excerpt=text[:200], cell=header)

    def heading_span(self, column: int) -> Span:
        return self.span(self.header_row, column, self.headers[column])

    def cells_of(self, column: int) -> list[str]:
        """The cells of a column that are not empty."""
        return [cells[column] for _, cells in self.rows if cells[column]]


class _Header(NamedTuple):
    """The row that holds the columns' names."""

    position: int  # Its index among the rows that are not blank.
    wanted_names: int  # How many of the wanted columns it names.


def read_tables(path: Path, wanted: Container[str], problems: Problems, allow_reports: bool = False) -> list[Table]:
    """The file's table, or one for each sheet that has a `wanted` column. Those names also mark the header row."""
    tables = _tables_in(path, wanted, problems)
    if not allow_reports and any(are_report_headings(table.headers) for table in tables):
        remedy = f'to make cases of its rows, save a copy without the column "{REVIEWER}"'
        raise refuse("this is a report of a run, not a spec or its data", remedy, Span(shown(path)))
    return tables


def _tables_in(path: Path, wanted: Container[str], problems: Problems) -> list[Table]:
    data = read_bytes(path, limits.TABLE_BYTES)
    name = shown(path)
    if is_workbook(data, name):
        return _workbook_tables(data, name, wanted, problems)
    separator, rows = text_rows(decode(data, name, problems), name, wanted)
    return [table_of(name, rows, wanted, separator)]


def is_workbook(data: bytes, name: str) -> bool:
    if data.startswith(_OLD_EXCEL_SIGNATURE):
        remedy = "save it as .xlsx, without a password"
        raise refuse("this is an old or password-protected Excel file", remedy, Span(name))
    return data.startswith(_ZIP_SIGNATURE) or name.lower().endswith(".xlsx")


def report_excel_damage(table: Table, row: int, column: int, text: str, problems: Problems) -> None:
    """Report what Excel writes into a CSV in place of a value that it has lost."""
    if _EXCEL_ERROR.fullmatch(text):
        problems.add(f"this cell shows Excel's error {text}", "correct its formula", table.span(row, column, text))
    elif _ROUNDED_LONG_NUMBER.fullmatch(text):
        remedy = "if it was a long number, format the cell as Text and type it again"
        problems.add("Excel may have rounded this number", remedy, table.span(row, column, text), warning=True)


def trimmed_rows(rows: Iterable[Row], name: str) -> Iterator[Row]:
    """Rows without blank ones, outer spaces or trailing empty cells. Raises Refused past the limits."""
    rows_before = 0
    cell_count = 0
    for number, raw_cells in rows:
        cells = [cell.strip() for cell in raw_cells]
        while cells and not cells[-1]:
            cells.pop()
        if not cells:
            continue
        cell_count += len(cells)
        if rows_before > limits.TABLE_ROWS or len(cells) > limits.TABLE_COLUMNS or cell_count > limits.TABLE_CELLS:
            most = f"{limits.TABLE_ROWS:,} rows, {limits.TABLE_COLUMNS} columns or {limits.TABLE_CELLS:,} cells"
            raise refuse(f"this table has more than {most}", "split it into smaller files", Span(name, number))
        rows_before += 1
        yield number, cells


def _workbook_tables(data: bytes, name: str, wanted: Container[str], problems: Problems) -> list[Table]:
    from forjinn_spec.spec.workbooks import read_sheets  # openpyxl is slow to import.

    sheets = {title: rows for title, rows in read_sheets(data, name, problems).items() if rows}
    if not sheets:
        raise no_rows(name)
    chosen = [title for title, rows in sheets.items() if names_a_column(rows, wanted)]
    if not chosen:
        chosen = list(sheets)[:1]
    for title in sheets:
        if title not in chosen:
            message = f'the sheet "{title}" has none of the columns that are needed, so it is not read'
            problems.add(message, "hide the sheet to silence this", Span(name), warning=True)
    if len(chosen) == 1:
        return [table_of(name, sheets[chosen[0]], wanted)]
    return [table_of(f"{name}[{title}]", sheets[title], wanted) for title in chosen]


def text_rows(text: str, name: str, wanted: Container[str]) -> tuple[str, list[Row]]:
    """The separator and the rows."""
    separator_line = _SEPARATOR_LINE.match(text)
    if separator_line:
        separator = separator_line[1]
        text = text[separator_line.end() :]
        if separator in '"\r ':
            raise refuse("the sep= line names no usable separator", "remove the line", Span(name, 1))
    else:
        separator = _find_separator(text, name, wanted)
    text = _without_spaces_after_quotes(text, separator)
    return separator, list(trimmed_rows(_split(text, separator, name, strict=True), name))


def _find_separator(text: str, name: str, wanted: Container[str]) -> str:
    """The separator that gives a header with the most wanted names, and among those the most columns."""

    def fit(separator: str) -> tuple[int, int]:
        all_rows = _split(text[:_HEADER_WITHIN_CHARACTERS], separator, name, strict=False)
        rows = list(islice(trimmed_rows(all_rows, name), _HEADER_WITHIN_ROWS))
        if not rows:
            return 0, 0
        header = _find_header(rows, wanted)
        _, cells = rows[header.position]
        return header.wanted_names, len(cells)

    separators = _TSV_SEPARATORS if name.lower().endswith(".tsv") else _CSV_SEPARATORS
    return max(separators, key=fit)


def _without_spaces_after_quotes(text: str, separator: str) -> str:
    """Spaces after a closing quote are padding, which the strict reader would refuse."""
    if '" ' not in text:
        return text
    padded_cell = rf'("[^"]*") +(?={re.escape(separator)}|\r|\n|$)'
    other_quoted_text = r'("[^"]*")'  # Matched too, so that a closing quote is never taken for an opening one.
    return re.sub(f"{padded_cell}|{other_quoted_text}", r"\1\2", text)


def _split(text: str, separator: str, name: str, strict: bool) -> Iterator[Row]:
    csv.field_size_limit(limits.TABLE_BYTES)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, strict=strict, skipinitialspace=True)
    number = 1
    try:
        for cells in reader:
            yield number, cells
            number += 1
    except csv.Error:
        remedy = 'put the whole cell in double quotes, and write each " inside it as ""'
        raise refuse(f"the quotes in row {number} do not pair up", remedy, Span(name, number)) from None


def _find_header(rows: list[Row], wanted: Container[str]) -> _Header:
    """The first row that names a wanted column, or else the first with several cells. Rows above it are a title."""
    candidates = []
    widths = []
    for position, (_, cells) in enumerate(rows[:_HEADER_WITHIN_ROWS]):
        names = {variable_name(cell[:100]) for cell in cells}
        candidates.append(_Header(position, wanted_names=len([name for name in names if name in wanted])))
        widths.append(len([cell for cell in cells if cell]))
    wide = [candidate for candidate in candidates if widths[candidate.position] > 1]
    matching = [candidate for candidate in candidates if candidate.wanted_names]
    if not matching:
        return wide[0] if wide else _Header(position=0, wanted_names=0)
    first = matching[0]
    if widths[first.position] == 1:  # A one-word title may happen to be a column's name.
        for candidate in wide:
            if candidate.wanted_names >= first.wanted_names:
                return candidate
    return first


def names_a_column(rows: list[Row], wanted: Container[str]) -> bool:
    return _find_header(rows, wanted).wanted_names > 0


def table_of(name: str, rows: list[Row], wanted: Container[str], separator: str = "") -> Table:
    """The rows below the header. Raises Refused."""
    header_position = _find_header(rows, wanted).position
    rows_below = rows[header_position + 1 :]
    if not rows_below:
        raise no_rows(name)
    header_row, headers = rows[header_position]
    if not headers[0] and all(cells[0].isdigit() for _, cells in rows_below):
        headers = ["#", *headers[1:]]  # pandas numbers the rows in a first column without a heading.
    named_columns = [column for column, header in enumerate(headers) if header]
    body = []
    for number, cells in rows_below:
        if cells == headers:
            continue  # Two exports pasted together.
        _refuse_cells_without_header(cells, headers, Span(name, number))
        padded = cells + [""] * (len(headers) - len(cells))
        body.append((number, [padded[column] for column in named_columns]))
    if not body:
        raise refuse("this table has no rows", "add a row for each case below the header", Span(name))
    named = [headers[column] for column in named_columns]
    return Table(name=name, header_row=header_row, headers=named, rows=body, separator=separator)


def _refuse_cells_without_header(cells: list[str], headers: list[str], row: Span) -> None:
    for column, cell in enumerate(cells):
        has_header = column < len(headers) and headers[column] != ""
        if cell and not has_header:
            columns = count(len([header for header in headers if header]), "column")
            message = f'row {row.line} has "{brief(cell, 40)}" under no header; the header has {columns}'
            raise refuse(message, "name that column; or, if a cell holds the separator, put it in double quotes", row)


def no_rows(name: str) -> Exception:
    return refuse("this table has no rows", "add a header row, and a row for each case below it", Span(name))
