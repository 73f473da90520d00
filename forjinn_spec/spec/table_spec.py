"""A CSV or XLSX file as a spec by itself: it becomes the same tree as a YAML spec."""

import re
from dataclasses import dataclass
from pathlib import Path

from forjinn_spec.checks.catalog import Catalog
from forjinn_spec.checks.options import is_bare, options_of
from forjinn_spec.diagnostics import Problems, Span
from forjinn_spec.files import shown
from forjinn_spec.spec.tables import Table, read_tables, vet_cell
from forjinn_spec.spec.templates import variable_name
from forjinn_spec.spec.tree import Map, Node, Scalar, Seq, from_value, scalars
from forjinn_spec.spec.yaml_tree import parse_yaml
from forjinn_spec.text import nearest

_SAME_AS = {"question": "prompt", "input": "prompt", "expected": "reference", "expected_output": "reference"}
_PROMPTS = ("prompt", "question", "input")
_TURN_KEYS = ("prompt", "reference", "attach", "approve", "reject")
_CASE_KEYS = ("name", "description", "tags", "chatflow", "skip", "known_issue", "repeat", "must_pass")
_COLUMNS = (*_TURN_KEYS, *_CASE_KEYS, "conversation")
# Only names that nobody would mean as a check: any other unknown column might be one, and is refused.
_IGNORED: tuple[str, ...] = (
    "id",
    "no",
    "nr",
    "note",
    "notes",
    "comment",
    "comments",
    "remark",
    "remarks",
    "owner",
    "author",
)
_IGNORED += ("reviewer", "ticket", "date", "created", "updated", "priority", "category", "topic")


@dataclass(frozen=True)
class _Cell:
    table: Table
    row: int
    column: int
    text: str

    def span(self, node: Node) -> Span:
        return self.table.span(self.row, self.column, self.text)

    def node(self, value: object) -> Node:
        return from_value(value, (self, self.row, self.column + 1, 1))

    def key(self, name: str) -> Scalar:
        return Scalar(name, True, (self, self.row, self.column + 1, 1), data=True)


class _WholeFile:
    def __init__(self, name: str) -> None:
        self.name = name

    def span(self, node: Node) -> Span:
        return Span(self.name)


def looks_like_spec(path: Path, catalog: Catalog) -> bool:
    """Also when its column `prompt` is misspelt or missing: such a table must be refused, not passed over."""
    telling = (*_PROMPTS, *(name for name in catalog if "_" in name), "contains", "equals", "matches", "judge")
    names = [variable_name(header) for table in read_tables(path, telling, Problems()) for header in table.headers]
    return any(name in telling or nearest(name, ["prompt"], 0.8) for name in names)


def spec_of_table(path: Path, catalog: Catalog, problems: Problems) -> Map | None:
    place, cases = (_WholeFile(shown(path)), 1, 1, 1), list[Node]()
    for table in read_tables(path, (*_PROMPTS, *_COLUMNS, *catalog), problems):
        if columns := _columns(table, catalog, problems):
            cases += _cases(table, columns, catalog, problems)
    if not cases:
        return None
    spec = Map(place)
    spec.put(Scalar("cases", True, place), Seq(cases, place))
    return spec


def _columns(table: Table, catalog: Catalog, problems: Problems) -> list[str] | None:
    """Each column's meaning; "" for one that only holds notes."""
    columns, errors = list[str](), problems.errors
    for index, header in enumerate(table.headers):
        name, span = variable_name(header), table.span(table.header_row, index, header)
        name = "" if header.startswith("#") or name in _IGNORED else _SAME_AS.get(name, name) or header
        if name in _COLUMNS and name in columns:
            problems.add(f"two columns hold the {name}", "remove one", span)
        elif name and name not in _COLUMNS and name not in catalog:
            close = "reference" if name in ("answer", "output") else catalog.suggest(name) or nearest(name, _COLUMNS)
            remedy = (
                f'did you mean "{close}"?'
                if close
                else "if it only holds notes, start its name with #; else name a check, such as contains"
            )
            problems.add(f'there is no column or check called "{header}"', remedy, span)
        columns.append(name)
    if "prompt" not in columns and problems.errors == errors:
        problems.add(
            'this table has no column "prompt"', "add it, with what the user says", Span(table.name, table.header_row)
        )
    return columns if problems.errors == errors else None


def _cases(table: Table, columns: list[str], catalog: Catalog, problems: Problems) -> list[Map]:
    cases: dict[object, Map] = {}
    for number, texts in table.rows:
        cells = [
            (name, _Cell(table, number, i, text)) for i, (name, text) in enumerate(zip(columns, texts, strict=True))
        ]
        prompt = cells[columns.index("prompt")][1]
        cells = [(name, cell) for name, cell in cells if name and cell.text]
        for _, cell in cells:
            vet_cell(table, number, cell.column, cell.text, problems)
        if not cells:
            continue
        place, conversation = prompt.key("").place, next((c.text for name, c in cells if name == "conversation"), "")
        case = cases.setdefault(conversation or number, Map(place))
        turn = Map(place) if conversation else case
        if conversation:
            case.put(prompt.key("turns"), Seq([*case.each("turns"), turn], place))
        for name, cell in cells:
            if name in _TURN_KEYS:
                turn.put(cell.key(name), cell.node(cell.text))
            elif name in _CASE_KEYS:
                _put_in_case(case, name, cell, problems)
        if checks := [_check(name, cell, catalog, problems) for name, cell in cells if name in catalog]:
            turn.put(prompt.key("expect"), Seq(checks, place))
        if "chatflow" in columns and "chatflow" not in case.values:
            case.keys["chatflow"] = _Cell(table, number, columns.index("chatflow"), "").key("chatflow")
        if not turn.values.keys() & {"prompt", "approve", "reject"}:
            problems.add("this row has no prompt", "fill it in, or delete the row", turn.span)
            turn.damaged = case.damaged = True
    for conversation_name, case in cases.items():
        if isinstance(conversation_name, str) and "name" not in case.values and not conversation_name.isdigit():
            case.put(Scalar("name", True, case.place), from_value(conversation_name, case.place))
    return list(cases.values())


def _put_in_case(case: Map, name: str, cell: _Cell, problems: Problems) -> None:
    if name == "tags":
        tags = [cell.node(tag) for tag in _names(cell.text)]
        case.put(cell.key(name), Seq(case.each(name) + tags, cell.key(name).place))
    elif name not in case.values:
        case.put(cell.key(name), cell.node(cell.text))
    elif case.text(name) != cell.text and name not in ("name", "description"):
        problems.add(
            f"the rows of one conversation differ in their {name}",
            "fill it in on the first row only",
            cell.key(name).span,
        )


def _names(text: str) -> list[str]:
    return [name.strip() for name in re.split(r"[,;\n→]|->", text) if name.strip()]


def _check(name: str, cell: _Cell, catalog: Catalog, problems: Problems) -> Node:
    """A cell is one text. Only where a check takes no free text may it hold names or options."""
    kind, value = catalog[name], cell.node(cell.text)
    first = options_of(kind)[0].schema if options_of(kind) else {}
    free_text = first.get("x-read") == "text" and not is_bare(kind) and not first.keys() & {"x-names", "x-structured"}
    if not free_text and (cell.text[0] in "{[" or "$ref" in first):
        value = parse_yaml(cell.text, cell.table.name, problems, cell) or value
        for scalar in scalars(value):
            scalar.data = True
    elif is_bare(kind) and cell.text.lower() in ("x", "✓", "y"):
        value = cell.node("true")
    elif "x-names" in first:
        value = cell.node(_names(cell.text))
    elif name == "contains_any" or (name == "not_contains" and "\n" in cell.text):
        value = cell.node([line for line in cell.text.splitlines() if line.strip()])
    check = Map(value.place)
    check.put(cell.key(name), value)
    return check
