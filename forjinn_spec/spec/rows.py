"""The rows of a data file, as variables."""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

from forjinn_spec import limits
from forjinn_spec.diagnostics import Problems, Span, refuse
from forjinn_spec.files import read_text, shown
from forjinn_spec.spec.tables import read_tables, vet_cell
from forjinn_spec.spec.templates import variable_name

Rows = list[tuple[str, Mapping[str, Any]]]


def read_rows(path: Path, wanted: Collection[str], problems: Problems) -> Rows:
    """Each row with words that say where it is. All values are text, or lists and mappings of text."""
    suffix = path.suffix.lower()
    if suffix in (".json", ".jsonl", ".ndjson"):
        return _json_rows(read_text(path, limits.TABLE_BYTES, problems), shown(path))
    if suffix not in (".csv", ".tsv", ".txt", ".xlsx"):
        raise refuse(
            "rows cannot be read from this kind of file", "use CSV, TSV, XLSX, JSON or JSONL", Span(shown(path))
        )
    rows: Rows = []
    for table in read_tables(path, wanted, problems):
        names = [variable_name(header) or header for header in table.headers]
        for column, name in enumerate(names):
            if name in names[:column]:
                span = table.span(table.header_row, column, table.headers[column])
                raise refuse(f'two columns are called "{name}"', "rename one", span)
        for column in (column for column, name in enumerate(names) if name in wanted):
            for number, cells in table.rows:
                vet_cell(table, number, column, cells[column], problems)
        rows += [(f" for row {n} of {table.name}", dict(zip(names, cells, strict=True))) for n, cells in table.rows]
    return rows


def _json_rows(text: str, name: str) -> Rows:
    values = list(_json_values(text, name))
    if len(values) == 1:
        whole = values[0][1]
        if isinstance(whole, dict) and len(whole) == 1 and name.lower().endswith(".json"):  # {"rows": […]}
            whole = next((inner for inner in whole.values() if isinstance(inner, list)), whole)
        values = list(enumerate(whole, 1)) if isinstance(whole, list) else values
    if not values or len(values) > limits.TABLE_ROWS:
        message = f"this file has more than {limits.TABLE_ROWS:,} rows" if values else "this file has no rows"
        raise refuse(message, "split it" if values else "add one object for each case", Span(name))
    for number, value in values:
        if not isinstance(value, dict):
            raise refuse(f"row {number} is not an object", 'write each row like {"question": "…"}', Span(name))
    return [(f" for row {number} of {name}", _as_text(value, name)) for number, value in values]


def _json_values(text: str, name: str) -> Iterator[tuple[int, Any]]:
    """One document, or one after another, each with its line. Numbers stay as typed."""

    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(mapping := dict(pairs)) < len(pairs):
            keys = [key for key, _ in pairs]
            twice = next(key for key in keys if keys.count(key) > 1)
            raise refuse(f'"{twice}" is written twice in one object', "remove one", Span(name, line))
        return mapping

    decoder = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str, object_pairs_hook=unique)
    start, position, line = 0, 0, 1
    while found := re.compile(r"[^\s\ufeff]").search(text, position):
        line, start = line + text.count("\n", start, found.start()), found.start()
        try:
            value, position = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            span = Span(name, error.lineno, error.colno, 1, text.split("\n")[error.lineno - 1].rstrip("\r"))
            raise refuse(f"this is not valid JSON: {error.msg}", "check its commas and double quotes", span) from None
        except RecursionError:
            raise refuse("this is nested too deeply", "flatten it", Span(name, line)) from None
        yield line, value


def _as_text(value: Any, name: str, depth: int = 0) -> Any:
    if depth > limits.NESTING:
        raise refuse(f"this is nested more than {limits.NESTING} levels deep", "flatten it", Span(name))
    if isinstance(value, dict):
        return {key: _as_text(item, name, depth + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [_as_text(item, name, depth + 1) for item in value]
    return "" if value is None else json.dumps(value) if isinstance(value, bool) else value
