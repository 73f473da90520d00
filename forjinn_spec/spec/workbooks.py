"""Reading an XLSX file's visible sheets as the text that Excel shows."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from typing import Any

import openpyxl
from openpyxl.utils import get_column_letter, range_boundaries

from forjinn_spec import limits
from forjinn_spec.diagnostics import Problems, Refused, Span, refuse
from forjinn_spec.spec.cell_formats import REGIONAL_DATES, displayed
from forjinn_spec.spec.tables import Row, filled

_MERGED = re.compile(rb"<(?:\w+:)?mergeCell ref=\"([A-Z]+\d+:[A-Z]+\d+)\"")
_FORMULA = re.compile(rb"<(?:\w+:)?f[ >/]")


def read_sheets(data: bytes, name: str, problems: Problems) -> dict[str, list[Row]]:
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        if sum(entry.file_size for entry in archive.infolist()) > limits.XLSX_EXPANDED_BYTES:
            message = f"this workbook unpacks to more than {limits.XLSX_EXPANDED_BYTES // limits.MB} MB"
            raise refuse(message, "copy the cases into a new workbook, or save them as CSV", Span(name))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # About styles and extensions, which are not read.
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            return {sheet.title: _sheet(sheet, data, archive, name, problems) for sheet in visible}
    except Refused:
        raise
    except Exception:  # A damaged archive can raise almost anything.
        raise refuse(
            "this is not a readable XLSX file", "open it in Excel, and save it again as .xlsx", Span(name)
        ) from None


def _sheet(sheet: Any, data: bytes, archive: zipfile.ZipFile, name: str, problems: Problems) -> list[Row]:
    xml = archive.read(sheet._worksheet_path)
    formulas: set[tuple[int, int]] = set()
    if _FORMULA.search(xml):
        source = openpyxl.load_workbook(io.BytesIO(data), read_only=True)[sheet.title]
        formulas = {(cell.row, cell.column) for _, row in _cells(source, name) for cell in row if cell.data_type == "f"}
    rows = ((n, [_text(cell, formulas, name, problems) for cell in row]) for n, row in _cells(sheet, name))
    kept = dict(filled(rows, name))
    # A cell merged down several rows is shown on each of them.
    for reference in _MERGED.findall(xml)[: limits.TABLE_ROWS]:
        column, top, _, bottom = (bound or 0 for bound in range_boundaries(reference.decode()))
        if column <= len(kept.get(top, ())):
            for cells in filter(None, map(kept.get, range(top + 1, min(bottom, top + 1000) + 1))):
                cells += [""] * (column - len(cells))
                cells[column - 1] = kept[top][column - 1]
    return list(kept.items())


def _cells(sheet: Any, name: str) -> Iterator[tuple[int, Any]]:
    sheet.reset_dimensions()  # Some programs write a wrong size, which would cut rows off.
    seen = 0
    for number, row in enumerate(sheet.iter_rows(), 1):
        seen += len(row) + 1
        if seen > 2 * limits.TABLE_CELLS:
            raise refuse("this sheet has too many cells", "copy the cases into a new workbook", Span(name, number))
        yield number, row


def _text(cell: Any, formulas: set[tuple[int, int]], name: str, problems: Problems) -> str:
    if not hasattr(cell, "row"):
        return ""
    span = Span(name, cell.row, cell.column, cell=get_column_letter(cell.column))
    if cell.value is None:
        if (cell.row, cell.column) in formulas and cell.data_type == "n":
            problems.add("this formula has never been worked out", "open the file in Excel, and save it", span)
        return ""
    if cell.data_type == "e":
        problems.add(f"this cell shows the error {cell.value}", "correct its formula", span)
    if cell.number_format in REGIONAL_DATES and cell.is_date:
        message = "Excel shows some dates here by each computer's region, so they are read as year-month-day"
        problems.add(message, "to choose, give the cells a date format without a *", Span(name), warning=True)
    try:
        return displayed(cell.value, cell.number_format or "General")
    except ValueError:
        problems.add(f'the number format "{cell.number_format}" cannot be reproduced', "format the cell as Text", span)
        return str(cell.value)
