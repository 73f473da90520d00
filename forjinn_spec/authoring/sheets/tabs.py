"""The tabs of a sheet that a person brings, whatever their headings are."""

import codecs
import re
from dataclasses import dataclass
from pathlib import PurePath

from forjinn_spec import limits
from forjinn_spec.authoring.questions import json_texts
from forjinn_spec.authoring.sheets.grids import Grid, read_grids
from forjinn_spec.diagnostics import Problem, Problems, Span, refuse
from forjinn_spec.files import decode
from forjinn_spec.spec.columns import Vocabulary
from forjinn_spec.spec.json_tables import table_of_json
from forjinn_spec.spec.suffixes import JSON_SUFFIXES, TABLE_SUFFIXES
from forjinn_spec.spec.tables import Table, trimmed_rows

SUFFIXES = (*TABLE_SUFFIXES, *JSON_SUFFIXES, ".txt")
_CODE_FENCE = re.compile(rb"```\w*(\r?\n.*\n)```", re.DOTALL)
_QUESTION_MARKS = ("?", "？", "؟")


@dataclass(frozen=True)
class Tab:
    """One tab of a workbook, or the whole of any other file."""

    title: str  # Empty unless it is part of a workbook.
    content: Grid | Table  # A JSON list is a table from the start.
    is_recognised: bool  # One of its headings is known.

    @property
    def problems(self) -> tuple[Problem, ...]:
        """What is wrong or doubtful in its cells."""
        return self.content.problems if isinstance(self.content, Grid) else ()

    @property
    def may_lack_headings(self) -> bool:
        return isinstance(self.content, Grid)

    @property
    def seems_headed(self) -> bool:
        """Unknown words in the first row are taken for headings, unless they are a question."""
        if self.is_recognised or not isinstance(self.content, Grid):
            return True
        _, first_cells = self.content.rows[0]
        is_bare_list = all(len(cells) == 1 for _, cells in self.content.rows) and len(first_cells[0].split()) > 2
        return not is_bare_list and not any(cell.endswith(_QUESTION_MARKS) for cell in first_cells[:1])

    def table(self, vocabulary: Vocabulary, has_headings: bool) -> Table:
        """Raises Refused."""
        if isinstance(self.content, Table):
            return self.content
        return self.content.table(vocabulary) if has_headings else self.content.table_without_header()


@dataclass(frozen=True)
class Sheet:
    """A file of rows."""

    name: str
    tabs: list[Tab]
    warnings: tuple[Problem, ...]


def read_sheet(data: bytes, name: str, vocabulary: Vocabulary) -> Sheet:
    """Raises Refused when the file cannot be read at all."""
    suffix = PurePath(name).suffix.lower()
    if suffix not in SUFFIXES:
        raise refuse("this kind of file cannot be read", "save it as .xlsx or .csv, and choose that", Span(name))
    if len(data) > limits.TABLE_BYTES:
        message = f"this file is larger than {limits.TABLE_BYTES // limits.MB} MB"
        raise refuse(message, "split it into smaller files", Span(name))
    data = _without_code_fence(data)
    problems = Problems()
    if suffix in JSON_SUFFIXES:
        tabs = [Tab("", _json_table(decode(data, name, problems), name), is_recognised=True)]
    else:
        is_list = suffix == ".txt" and b"\t" not in data  # Excel saves its "Unicode Text" with tabs.
        if is_list:
            grids = [_lines(decode(data, name, problems), name)]
        else:
            grids = read_grids(data, name, vocabulary, problems)
        tabs = [Tab(grid.title, grid, grid.names_a_column(vocabulary)) for grid in grids]
    return Sheet(name, tabs, problems.settle())


def _without_code_fence(data: bytes) -> bytes:
    """Rows that were copied from an AI's answer stand between lines of backticks. Each row keeps its number."""
    fenced = _CODE_FENCE.fullmatch(data.removeprefix(codecs.BOM_UTF8).rstrip())
    return fenced[1] if fenced else data


def _json_table(text: str, name: str) -> Table:
    questions = json_texts(text)
    if not questions:
        return table_of_json(text, name)
    rows = list(trimmed_rows(((number, [question]) for number, question in enumerate(questions, start=1)), name))
    return Table(name=name, header_row=1, headers=["Question"], rows=rows)


def _lines(text: str, name: str) -> Grid:
    """A text with a question on each line, in which a comma separates nothing."""
    lines = enumerate(re.split(r"\r\n?|\n", text), start=1)
    rows = list(trimmed_rows(((number, [line]) for number, line in lines), name))
    if not rows:
        raise refuse("this file holds no question", "write one on each line", Span(name))
    return Grid(name, "", rows)
