"""A sheet's rows as they are, so that a person can say whether the first holds headings."""

from collections.abc import Container
from dataclasses import dataclass, replace

from forjinn_spec.diagnostics import Problem, Problems, Refused
from forjinn_spec.files import decode
from forjinn_spec.spec.tables import Row, Table, is_workbook, names_a_column, no_rows, table_of, text_rows


@dataclass(frozen=True)
class Grid:
    """The rows of a CSV file or of one sheet, before any of them is taken for the header."""

    name: str  # What messages call it.
    title: str  # The sheet's title. Empty for a text file.
    rows: list[Row]
    separator: str = ""
    problems: tuple[Problem, ...] = ()  # Those of its cells. They matter only if this sheet is used.

    def names_a_column(self, wanted: Container[str]) -> bool:
        return names_a_column(self.rows, wanted)

    def table(self, wanted: Container[str]) -> Table:
        """Raises Refused."""
        return table_of(self.name, self.rows, wanted, self.separator)

    def table_without_header(self) -> Table:
        """Every row is data, and the columns are called as a spreadsheet calls them."""
        from openpyxl.utils import get_column_letter  # openpyxl is slow to import.

        width = max(len(cells) for _, cells in self.rows)
        headers = [f"Column {get_column_letter(column + 1)}" for column in range(width)]
        rows = [(number, cells + [""] * (width - len(cells))) for number, cells in self.rows]
        return Table(name=self.name, header_row=0, headers=headers, rows=rows, separator=self.separator)


def read_grids(data: bytes, name: str, wanted: Container[str], problems: Problems) -> list[Grid]:
    """Each visible sheet that holds anything, whatever its columns are. Raises Refused when there is none."""
    if is_workbook(data, name):
        grids = _workbook_grids(data, name)
    else:
        separator, rows = text_rows(decode(data, name, problems), name, wanted)
        grids = [Grid(name, "", rows, separator)] if rows else []
    if not grids:
        raise no_rows(name)
    return grids


def _workbook_grids(data: bytes, name: str) -> list[Grid]:
    from forjinn_spec.spec.workbooks import read_sheets_apart  # openpyxl is slow to import.

    by_title: dict[str, Problems] = {}
    all_sheets = read_sheets_apart(data, name, lambda title: by_title.setdefault(title, Problems()))
    sheets = {title: rows for title, rows in all_sheets.items() if rows}
    grids = []
    for title, rows in sheets.items():
        own_name = f"{name}[{title}]" if len(sheets) > 1 else name
        try:
            found = by_title[title].settle()
        except Refused as refusal:
            found = refusal.problems
        problems = [replace(each, span=replace(each.span, file=own_name)) for each in found if each.span]
        grids.append(Grid(own_name, title, rows, problems=tuple(problems)))
    return grids
