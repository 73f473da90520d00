"""The grid as Markdown, which fits a pull-request comment."""

from collections.abc import Iterator

from forjinn_spec import limits
from forjinn_spec.analysis.versus import Grid, Row
from forjinn_spec.model import Status
from forjinn_spec.reports import formatting
from forjinn_spec.reports.markdown import code_block, escaped, table
from forjinn_spec.reports.versus import wording
from forjinn_spec.results import NOT_RUN_CAUSES
from forjinn_spec.text import brief, clip, count

_SPARE_CHARACTERS = 1000  # For the headings, and the lines that count what was cut.


def markdown(grid: Grid, only_differences: bool) -> Iterator[str]:
    sides = [[escaped(text) for text in wording.side_row(column)] for column in grid.columns]
    sections = ["## forjinn-spec: side by side", f"**{escaped(grid.conclusion)}**", table(wording.SIDE_HEADER, sides)]
    sections += [escaped(note) for note in wording.mode_notes(grid)]
    for column in grid.columns:
        findings = [f"- {escaped(line)}" for line in wording.findings(column)]
        if findings:
            sections += [f"**{escaped(column.title)}**", "\n".join(findings)]
    sections += _cases(grid, only_differences, _room(sections) // 2)
    sections += _explanations(grid, only_differences, _room(sections))
    yield clip("\n\n".join(sections), limits.MARKDOWN_CHARACTERS - 100) + "\n"


def _room(sections: list[str]) -> int:
    return limits.MARKDOWN_CHARACTERS - _SPARE_CHARACTERS - sum(len(section) + 2 for section in sections)


def _cases(grid: Grid, only_differences: bool, room: int) -> list[str]:
    rows = sorted(grid.shown_rows(only_differences), key=_importance)
    lines = []
    for row in rows:
        line = [escaped(brief(row.name, 80)), *(escaped(wording.cell_text(cell)) for cell in row.cells)]
        room -= sum(len(text) + 3 for text in line) + 2
        if room < 0:
            break
        lines.append(line)
    sections = []
    if lines:
        sections.append(table(["Case", *(column.letter for column in grid.columns)], lines))
    if any(row.behaves_differently for row in rows):
        sections.append(escaped(wording.LEGEND))
    if len(lines) < len(rows):
        sections.append(f"The HTML report has {count(len(rows) - len(lines), 'more case')}.")
    if only_differences and wording.hidden_rows(grid):
        sections.append(wording.hidden_rows(grid))
    return sections


def _importance(row: Row) -> tuple[bool, bool]:
    """Differing cases come first, and then those that pass nowhere, so that a cut spares them."""
    return not row.differs, row.cells[0].status is Status.PASS


def _explanations(grid: Grid, only_differences: bool, room: int) -> list[str]:
    sections: list[str] = []
    for column, result in wording.to_explain(grid, only_differences):
        if result.cause in NOT_RUN_CAUSES:  # They are counted above.
            continue
        title = escaped(f"{result.status.value} {brief(result.case.name, 80)}, on {column.title}")
        section = f"### {title}\n\n{code_block(clip(formatting.explanation(result, 500), 3000))}"
        room -= len(section) + 2
        if room < 0:
            return [*sections, "The HTML report explains the rest."]
        sections.append(section)
    return sections
