"""A CSV or XLSX file as a spec by itself: it becomes the same tree as a YAML spec."""

import re
from dataclasses import dataclass
from pathlib import Path

from forjinn_spec.checks.catalog import Catalog
from forjinn_spec.checks.options import is_bare, options_of
from forjinn_spec.diagnostics import Problems, Span
from forjinn_spec.files import shown
from forjinn_spec.spec.cells import CellText, list_in
from forjinn_spec.spec.schema import MOCK_KEYS
from forjinn_spec.spec.tables import Table, read_tables, report_excel_damage
from forjinn_spec.spec.templates import variable_name
from forjinn_spec.spec.tree import Map, Node, Place, Scalar, Seq, from_value, mark_as_data, scalars
from forjinn_spec.spec.yaml_tree import parse_yaml
from forjinn_spec.text import nearest

_SAME_AS = {"question": "prompt", "input": "prompt", "expected": "reference", "expected_output": "reference"}
_PROMPT_COLUMNS = ("prompt", "question", "input")
_TURN_KEYS = ("prompt", "reference", "attach", "approve", "reject")
_CASE_KEYS = ("name", "description", "tags", "chatflow", "skip", "known_issue", "repeat", "must_pass", *MOCK_KEYS)
_COLUMNS = (*_TURN_KEYS, *_CASE_KEYS, "conversation")
# Only names that nobody would mean as a check: any other unknown column might be one, and is refused.
_NOTE_COLUMNS = (
    "id", "no", "nr", "note", "notes", "comment", "comments", "remark", "remarks", "owner", "author", "reviewer",
    "ticket", "date", "created", "updated", "priority", "category", "topic",
)  # fmt: skip
_TICKS = ("x", "✓", "y")


@dataclass(frozen=True)
class _Cell:
    """A cell of a table. It is the origin of the nodes that are made from it."""

    table: Table
    row: int
    column: int  # Counts from 0.
    meaning: str  # The key or check that its column stands for; empty for a column of notes.
    text: str

    def span(self, node: Node) -> Span:
        return self.table.span(self.row, self.column, self.text)

    @property
    def place(self) -> Place:
        return self, self.row, self.column + 1, 1

    def node(self, value: object) -> Node:
        return from_value(value, self.place)

    def key(self, name: str) -> Scalar:
        return Scalar(name, plain=True, place=self.place, data=True)


class _WholeFile:
    """The origin of the nodes that belong to no cell."""

    def __init__(self, name: str) -> None:
        self.name = name

    def span(self, node: Node) -> Span:
        return Span(self.name)


def looks_like_spec(path: Path, catalog: Catalog) -> bool:
    """Whether a table is meant as a spec. If its column `prompt` is misspelt, it must be refused, not passed over."""
    # A check whose name is one ordinary word could as well be a column of data.
    checks = [name for name in catalog if "_" in name] + ["contains", "equals", "matches", "judge"]
    spec_columns = (*_PROMPT_COLUMNS, *checks)
    for table in read_tables(path, spec_columns, Problems()):
        for header in table.headers:
            name = variable_name(header)
            if name in spec_columns or nearest(name, ["prompt"], 0.8):
                return True
    return False


def spec_of_table(path: Path, catalog: Catalog, problems: Problems) -> Map | None:
    """The tree of a spec with a case for each row or conversation, or None when there is no case."""
    cases: list[Node] = []
    for table in read_tables(path, (*_PROMPT_COLUMNS, *_COLUMNS, *catalog), problems):
        meanings = _column_meanings(table, catalog, problems)
        if meanings:
            cases += _cases(table, meanings, catalog, problems)
    if not cases:
        return None
    place = Node(_WholeFile(shown(path)), line=1, column=1).place
    spec = Map(place)
    spec.put(Scalar("cases", plain=True, place=place), Seq(cases, place))
    return spec


def count_cases(path: Path, catalog: Catalog) -> int:
    """How many cases `spec_of_table` would give."""
    total = 0
    for table in read_tables(path, (*_PROMPT_COLUMNS, *_COLUMNS, *catalog), Problems()):
        meanings = _column_meanings(table, catalog, Problems())
        if not meanings:
            continue
        conversations = set()
        for _, texts in table.rows:
            filled = {meaning: text for meaning, text in zip(meanings, texts, strict=True) if meaning and text}
            if "conversation" in filled:
                conversations.add(filled["conversation"])
            elif filled:
                total += 1
        total += len(conversations)
    return total


def _column_meanings(table: Table, catalog: Catalog, problems: Problems) -> list[str] | None:
    """The key or check that each column stands for, or None when the header has a mistake."""
    errors_before = problems.errors
    meanings: list[str] = []
    for column, header in enumerate(table.headers):
        meaning = _meaning_of(header)
        span = table.span(table.header_row, column, header)
        if meaning in _COLUMNS and meaning in meanings:
            problems.add(f"two columns hold the {meaning}", "remove one", span)
        elif meaning and meaning not in _COLUMNS and meaning not in catalog:
            remedy = _unknown_column_remedy(meaning, catalog)
            problems.add(f'there is no column or check called "{header}"', remedy, span)
        meanings.append(meaning)
    if problems.errors > errors_before:
        return None
    if "prompt" not in meanings:
        span = Span(table.name, table.header_row)
        problems.add('this table has no column "prompt"', "add it, with what the user says", span)
        return None
    return meanings


def _meaning_of(header: str) -> str:
    name = variable_name(header)
    if header.startswith("#") or name in _NOTE_COLUMNS:
        return ""
    return _SAME_AS.get(name, name) or header


def _unknown_column_remedy(name: str, catalog: Catalog) -> str:
    if name in ("answer", "output"):
        return 'did you mean "reference"?'
    suggestion = catalog.suggest(name) or nearest(name, _COLUMNS)
    if suggestion:
        return f'did you mean "{suggestion}"?'
    return "if it only holds notes, start its name with #; else name a check, such as contains"


def _cases(table: Table, meanings: list[str], catalog: Catalog, problems: Problems) -> list[Map]:
    """A case for each row, except that rows with the same `conversation` are the turns of one case."""
    cases = []
    conversations: dict[str, Map] = {}
    for number, texts in table.rows:
        cells = [
            _Cell(table=table, row=number, column=column, meaning=meanings[column], text=table.cell_text(column, text))
            for column, text in enumerate(texts)
        ]
        filled_cells = [cell for cell in cells if cell.meaning and cell.text]
        if not filled_cells:
            continue
        for cell in filled_cells:
            report_excel_damage(table, number, cell.column, cell.text, problems)

        cells_by_meaning = {cell.meaning: cell for cell in cells}
        prompt_cell = cells_by_meaning["prompt"]
        conversation = cells_by_meaning["conversation"].text if "conversation" in meanings else ""
        turn = Map(prompt_cell.place)
        if conversation:
            if conversation not in conversations:
                conversations[conversation] = Map(prompt_cell.place)
                cases.append(conversations[conversation])
            case = conversations[conversation]
            case.put(prompt_cell.key("turns"), Seq([*case.each("turns"), turn], prompt_cell.place))
        else:
            case = turn
            cases.append(case)
        _put_row(filled_cells, prompt_cell, case, turn, catalog, problems)

        if "chatflow" in meanings and "chatflow" not in case.values:
            # A key without a value lets a message point at the empty cell.
            case.keys["chatflow"] = cells_by_meaning["chatflow"].key("chatflow")
    for conversation, case in conversations.items():
        if "name" not in case.values and not conversation.isdigit():
            case.put(Scalar("name", plain=True, place=case.place), from_value(conversation, case.place))
            case.named_by_content = True
    return cases


def _put_row(
    cells: list[_Cell], prompt_cell: _Cell, case: Map, turn: Map, catalog: Catalog, problems: Problems
) -> None:
    """Put a row's cells into its case and its turn, which are one node outside a conversation."""
    for cell in cells:
        if cell.meaning in _TURN_KEYS:
            turn.put(cell.key(cell.meaning), cell.node(cell.text))
        elif cell.meaning in _CASE_KEYS:
            _put_in_case(case, cell, problems)
    checks = [_check(cell, catalog, problems) for cell in cells if cell.meaning in catalog]
    if checks:
        turn.put(prompt_cell.key("expect"), Seq(checks, prompt_cell.place))
    if not any(key in turn.values for key in ("prompt", "approve", "reject")):
        problems.add("this row has no prompt", "fill it in, or delete the row", turn.span)
        turn.damaged = True
        case.damaged = True


def _put_in_case(case: Map, cell: _Cell, problems: Problems) -> None:
    key = cell.key(cell.meaning)
    if key.text in ("tags", "use_mocks"):
        names = [cell.node(name) for name in _split_names(cell.text)]
        case.put(key, Seq(case.each(key.text) + names, cell.place))
    elif key.text not in case.values:
        case.put(key, _as_yaml(cell, problems) if key.text == "mock" else cell.node(cell.text))
    elif _cell_text_of(case.values[key.text]) != cell.text and key.text not in ("name", "description"):
        message = f"the rows of one conversation differ in their {key.text}"
        problems.add(message, "fill it in on the first row only", key.span)


def _cell_text_of(node: Node) -> str:
    assert isinstance(node.origin, _Cell)
    return node.origin.text


def _as_yaml(cell: _Cell, problems: Problems) -> Node:
    text = str(cell.text)  # The YAML parser takes no subclass of str.
    value = parse_yaml(text, cell.table.name, problems, origin=cell) or cell.node(cell.text)
    mark_as_data(value)
    return value


def _split_names(text: str) -> list[str]:
    items = list_in(text)
    if items is not None:
        return [str(item) for item in items if item is not None]
    return [name.strip() for name in re.split(r"[,;\n→]|->", text) if name.strip()]


def _check(cell: _Cell, catalog: Catalog, problems: Problems) -> Node:
    value = _check_value(cell, catalog, problems)
    check = Map(value.place)
    check.put(cell.key(cell.meaning), value)
    return check


def _check_value(cell: _Cell, catalog: Catalog, problems: Problems) -> Node:
    """A cell is one text. Only where a check takes no free text may it hold names or options."""
    kind = catalog[cell.meaning]
    options = options_of(kind)
    first_option = options[0].schema if options else {}
    has_structure = "x-names" in first_option or "x-structured" in first_option
    takes_free_text = first_option.get("x-read") == "text" and not is_bare(kind) and not has_structure
    items = list_in(cell.text)
    if items and "x-names" in first_option and all(isinstance(item, str) for item in items):
        return cell.node(items)
    if items and takes_free_text:
        return cell.node(cell.text)  # It becomes a list if the check takes one.
    looks_like_yaml = cell.text.startswith(("{", "[")) or "$ref" in first_option
    if looks_like_yaml and not takes_free_text:
        value = _as_yaml(cell, problems)
        for scalar in scalars(value):
            if scalar.plain:
                scalar.text = cell.table.cell_text(cell.column, scalar.text)
        return value
    if is_bare(kind) and cell.text.lower() in _TICKS:
        return cell.node("true")
    if "x-names" in first_option:
        return cell.node(_split_names(cell.text))
    if cell.meaning == "contains_any" or (cell.meaning == "not_contains" and "\n" in cell.text):
        return cell.node([CellText(line) for line in cell.text.splitlines() if line.strip()])
    return cell.node(cell.text)
