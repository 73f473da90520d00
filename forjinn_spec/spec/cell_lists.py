"""Reading cells as lists, in the places that take a list."""

import json
import re
from typing import Any, get_args

from forjinn_spec.checks.base import Invalid
from forjinn_spec.checks.options import Schema, options_of, types_of
from forjinn_spec.checks.patterns import Pattern
from forjinn_spec.diagnostics import Problems
from forjinn_spec.spec.cells import BareValue, CellText, list_in, refuse_broken_list
from forjinn_spec.spec.templates import Scope
from forjinn_spec.spec.tree import Map, Node, Place, Scalar, Seq, from_value

_CITATION = re.compile(r"\[\d\d?\]")
_DATA: Schema = {"x-read": "data"}


def texts_of(node: Node, scope: Scope) -> list[str]:
    """The texts of a value that may be one text, a list, or a variable or cell that holds a list."""
    filled = scope.fill(node)
    if isinstance(filled, Seq):
        return [scope.text(item) for item in filled.items]
    items = _items_of(filled, scope.problems, scope.row)
    if items is None:
        return [scope.text(filled)]
    present = [item for item in items if item is not None]
    return [str(item) if isinstance(item, str) else json.dumps(item, ensure_ascii=False) for item in present]


def with_lists(node: Node, kind: type, schema: Schema, problems: Problems) -> Node:
    """A check's value, in which each cell that holds a list has become one, if the check takes a list there."""
    takes_patterns = any(Pattern in (option.hint, *get_args(option.hint)) for option in options_of(kind))
    return _with_lists(node, schema, takes_patterns, problems)


def _with_lists(node: Node, schema: Schema, takes_patterns: bool, problems: Problems) -> Node:
    if "$ref" in schema or not _has_cell(node):
        return node
    is_data = schema.get("x-read") == "data"
    if isinstance(node, Map):
        mapping = Map(node.place)
        for key, value in node.values.items():
            value_schema = _DATA if is_data else schema.get("properties", {}).get(key, {})
            mapping.put(node.keys[key], _with_lists(value, value_schema, takes_patterns, problems))
        return mapping
    if isinstance(node, Seq):
        if is_data:
            return Seq([_with_lists(item, _DATA, takes_patterns, problems) for item in node.items], node.place)
        items: list[Node] = []
        for item in node.items:
            is_text = isinstance(item, Scalar)
            read = _with_lists(item, schema if is_text else schema.get("items", {}), takes_patterns, problems)
            items += read.items if is_text and isinstance(read, Seq) else [read]
        return Seq(items, node.place)
    assert isinstance(node, Scalar)
    if is_data:
        data = list_in(node.text)
        return node if data is None else _as_node(data, node.place)
    if "array" in types_of(schema):
        return _as_list_of_texts(node, takes_patterns, problems)
    return node


def _as_list_of_texts(node: Scalar, takes_patterns: bool, problems: Problems) -> Node:
    """Brackets that mean something else stay text: a citation, a pattern's set of digits, or nested JSON."""
    items = list_in(node.text) if takes_patterns else _items_of(node, problems)
    if not items or _CITATION.fullmatch(node.text) or any(isinstance(item, list | dict) for item in items):
        return node
    if takes_patterns and all(isinstance(item, BareValue) for item in items):
        return node
    return _as_node([item for item in items if item is not None], node.place)


def _items_of(node: Node, problems: Problems, row: str = "") -> list[Any] | None:
    if not isinstance(node, Scalar) or not isinstance(node.text, CellText):
        return None
    items = list_in(node.text)
    if items is None:
        try:
            refuse_broken_list(node.text)
        except Invalid as error:
            problems.add(error.message + row, error.remedy, node.span)
    return items


def _has_cell(node: Node) -> bool:
    if isinstance(node, Map):
        return any(_has_cell(value) for value in node.values.values())
    if isinstance(node, Seq):
        return any(_has_cell(item) for item in node.items)
    return isinstance(node, Scalar) and isinstance(node.text, CellText)


def _as_node(value: Any, place: Place) -> Node:
    """As `from_value`, but a text that had quotes is never read as a number."""
    if isinstance(value, list):
        return Seq([_as_node(item, place) for item in value], place)
    if isinstance(value, str):
        return Scalar(str(value), plain=isinstance(value, BareValue), place=place, data=True)
    return from_value(value, place)
