"""Tables as people save them: finding the separator and the header, and keeping each cell's row."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from forjinn_spec import limits
from forjinn_spec.diagnostics import Problems, Span, refuse
from forjinn_spec.files import decode, read_bytes, shown
from forjinn_spec.spec.templates import variable_name
from forjinn_spec.text import brief, count

Row = tuple[int, list[str]]
_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 30


@dataclass(frozen=True)
class Table:
    """`rows` holds each row's number, as a spreadsheet shows it, and one cell for each header."""

    name: str
    header_row: int
    headers: list[str]
    rows: list[Row]

    def span(self, row: int, column: int, text: str) -> Span:
        return Span(self.name, row, column + 1, len(text), text[:200], self.headers[column])


def read_tables(path: Path, wanted: Collection[str], problems: Problems) -> list[Table]:
    """The file's table, or one for each sheet that has a `wanted` column. Those names also mark the header row."""
    data, name = read_bytes(path, limits.TABLE_BYTES), shown(path)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise refuse(
            "this is an old or password-protected Excel file", "save it as .xlsx, without a password", Span(name)
        )
    if not data.startswith(b"PK\x03\x04") and path.suffix.lower() != ".xlsx":
        return [_table(name, _text_rows(decode(data, name, problems), name, wanted), wanted)]
    from forjinn_spec.spec.workbooks import read_sheets

    sheets = {title: rows for title, rows in read_sheets(data, name, problems).items() if rows}
    chosen = [title for title, rows in sheets.items() if _header(rows, wanted)[0]] or list(sheets)[:1]
    for title in (title for title in sheets if title not in chosen):
        message = f'the sheet "{title}" has none of the columns that are needed, so it is not read'
        problems.add(message, "hide the sheet to silence this", Span(name), warning=True)
    tables = [_table(f"{name}[{title}]" if len(chosen) > 1 else name, sheets[title], wanted) for title in chosen]
    return tables or [_table(name, [], wanted)]


def vet_cell(table: Table, row: int, column: int, text: str, problems: Problems) -> None:
    """What Excel writes into a CSV in place of a value that it has lost."""
    if re.fullmatch(r"#(N/A|NAME\?|(REF|VALUE|DIV/0|NUM|NULL|SPILL|CALC)!)", text):
        problems.add(f"this cell shows Excel's error {text}", "correct its formula", table.span(row, column, text))
    elif re.fullmatch(r"\d[.,]\d+E\+(1[1-9]|[2-9]\d)", text):
        remedy = "if it was a long number, format the cell as Text and type it again"
        problems.add("Excel may have rounded this number", remedy, table.span(row, column, text), warning=True)


def filled(rows: Iterable[Row], name: str) -> Iterator[Row]:
    """Rows without blank ones, outer spaces or trailing empty cells, within the limits."""
    cells_seen = 0
    for kept, (number, cells) in enumerate(row for row in rows if any(cell.strip() for cell in row[1])):
        cells = [cell.strip() for cell in cells]
        while not cells[-1]:
            cells.pop()
        cells_seen += len(cells)
        if kept > limits.TABLE_ROWS or len(cells) > limits.TABLE_COLUMNS or cells_seen > limits.TABLE_CELLS:
            most = f"{limits.TABLE_ROWS:,} rows, {limits.TABLE_COLUMNS} columns or {limits.TABLE_CELLS:,} cells"
            raise refuse(f"this table has more than {most}", "split it into smaller files", Span(name, number))
        yield number, cells


def _split(text: str, separator: str, name: str, strict: bool, first: int) -> Iterator[Row]:
    csv.field_size_limit(limits.TABLE_BYTES)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, strict=strict, skipinitialspace=True)
    number = first - 1
    try:
        for number, cells in enumerate(reader, first):
            yield number, cells
    except csv.Error:
        remedy = 'put the whole cell in double quotes, and write each " inside it as ""'
        raise refuse(f"the quotes in row {number + 1} do not pair up", remedy, Span(name, number + 1)) from None


def _text_rows(text: str, name: str, wanted: Collection[str]) -> list[Row]:
    if declared := re.match(r'"?sep=(.)"?[,;\t]*[\r\n]+', text, re.I):
        text, separator = text[declared.end() :], declared[1]
        if separator in '"\r ':
            raise refuse("the sep= line names no usable separator", "remove the line", Span(name, 1))
    else:

        def fit(separator: str) -> tuple[int, int]:
            rows = list(islice(filled(_split(text[:200_000], separator, name, False, 1), name), _HEADER_WITHIN))
            matches, index = _header(rows, wanted)
            return matches, len(rows[index][1]) if rows else 0

        separator = max("\t,;|" if name.lower().endswith(".tsv") else _SEPARATORS, key=fit)
    # Spaces after a closing quote are padding, which the strict reader would refuse.
    text = re.sub(rf'("[^"]*") +(?={re.escape(separator)}|\r|\n|$)|("[^"]*")', r"\1\2", text) if '" ' in text else text
    return list(filled(_split(text, separator, name, True, 1), name))


def _header(rows: list[Row], wanted: Collection[str]) -> tuple[int, int]:
    """How many wanted names the header holds, and its index. Rows above it are a title."""
    top = [cells for _, cells in rows[:_HEADER_WITHIN]]
    matches = [len({variable_name(cell[:100]) for cell in cells} & set(wanted)) for cells in top]
    widths = [sum(map(bool, cells)) for cells in top]
    if any(matches):
        first = next(index for index, found in enumerate(matches) if found)
        # A one-word title may happen to be a column's name.
        better = (
            i for i in range(first + 1, len(top)) if widths[first] == 1 < widths[i] and matches[i] >= matches[first]
        )
        index = next(better, first)
        return matches[index], index
    return 0, next((index for index, width in enumerate(widths) if width > 1), 0)


def _table(name: str, rows: list[Row], wanted: Collection[str]) -> Table:
    index = _header(rows, wanted)[1]
    if len(rows) <= index + 1:
        raise refuse("this table has no rows", "add a header row, and a row for each case below it", Span(name))
    header_row, headers = rows[index]
    kept, body = [column for column, header in enumerate(headers) if header], []
    for number, cells in rows[index + 1 :]:
        if cells == headers:
            continue  # Two exports pasted together.
        if stray := [cell for i, cell in enumerate(cells) if cell and (i >= len(headers) or not headers[i])]:
            message = (
                f'row {number} has "{brief(stray[0], 40)}" under no header; the header has {count(len(kept), "column")}'
            )
            raise refuse(
                message,
                "name that column; or, if a cell holds the separator, put it in double quotes",
                Span(name, number),
            )
        body.append((number, [cells[column] if column < len(cells) else "" for column in kept]))
    if not body:
        raise refuse("this table has no rows", "add a row for each case below the header", Span(name))
    return Table(name, header_row, [headers[column] for column in kept], body)
