"""A file as a tree that keeps every value's text and position."""

import json
import math
import re
from collections.abc import Iterator
from typing import Any, Protocol

from forjinn_spec.diagnostics import Span

_JSON_SCALAR = re.compile(r"-?(?:0|[1-9][0-9]{0,30})(?:\.[0-9]+)?(?:[eE][-+]?[0-9]{1,3})?|true|false|null")
_FLAGS = dict.fromkeys(("true", "yes", "on"), True) | dict.fromkeys(("false", "no", "off"), False)


class Origin(Protocol):
    def span(self, node: "Node") -> Span: ...


class Node:
    """`damaged` is set when a mistake was reported at or below this node, so that nothing more is said about it."""

    __slots__ = ("origin", "line", "column", "length", "damaged")

    def __init__(self, origin: Origin, line: int, column: int, length: int = 1) -> None:
        self.origin, self.line, self.column, self.length, self.damaged = origin, line, column, length, False

    @property
    def span(self) -> Span:
        return self.origin.span(self)

    @property
    def place(self) -> tuple[Origin, int, int, int]:
        return self.origin, self.line, self.column, self.length


class Scalar(Node):
    """`plain` means unquoted. `data` came from a cell or a variable, and is never rendered as a template."""

    __slots__ = ("text", "plain", "data")

    def __init__(self, text: str, plain: bool, place: tuple[Origin, int, int, int], data: bool = False) -> None:
        self.origin, self.line, self.column, self.length = place  # Not through Node: a large spec has very many.
        self.text, self.plain, self.data, self.damaged = text, plain, data, False

    @property
    def empty(self) -> bool:
        return self.plain and not self.text

    @property
    def templated(self) -> bool:
        return not self.data and ("{{" in self.text or "{%" in self.text)

    @property
    def flag(self) -> bool | None:
        return _FLAGS.get(self.text.lower())


class Seq(Node):
    __slots__ = ("items",)

    def __init__(self, items: list[Node], place: tuple[Origin, int, int, int]) -> None:
        super().__init__(*place)
        self.items = items


class Map(Node):
    __slots__ = ("values", "keys")

    def __init__(self, place: tuple[Origin, int, int, int]) -> None:
        super().__init__(*place)
        self.values: dict[str, Node] = {}
        self.keys: dict[str, Scalar] = {}

    def put(self, key: Scalar, value: Node) -> None:
        self.keys[key.text], self.values[key.text] = key, value

    def only(self, key: str) -> "Map":
        single = Map(self.keys[key].place)
        single.put(self.keys[key], self.values[key])
        return single

    def text(self, key: str, default: str = "") -> str:
        value = self.values.get(key)
        return value.text if isinstance(value, Scalar) else default

    def mapping(self, key: str) -> dict[str, Node]:
        value = self.values.get(key)
        return value.values if isinstance(value, Map) else {}

    def each(self, key: str) -> list[Node]:
        """A value that may be written as one item or as a list."""
        value = self.values.get(key)
        return [] if value is None else value.items if isinstance(value, Seq) else [value]


def scalars(node: Node) -> Iterator[Scalar]:
    if isinstance(node, Scalar):
        yield node
    elif isinstance(node, Seq | Map):
        for child in node.items if isinstance(node, Seq) else node.values.values():
            yield from scalars(child)


def as_text(node: Node) -> Any:
    """Lists and mappings of text exactly as typed."""
    if isinstance(node, Map):
        return {key: as_text(value) for key, value in node.values.items()}
    return [as_text(item) for item in node.items] if isinstance(node, Seq) else getattr(node, "text", "")


def as_data(node: Node) -> Any:
    """Free-form data: an unquoted value is a number, boolean or null only when JSON would read it so."""
    if isinstance(node, Map):
        return {key: as_data(value) for key, value in node.values.items()}
    if isinstance(node, Seq):
        return [as_data(item) for item in node.items]
    assert isinstance(node, Scalar)
    if node.plain and _JSON_SCALAR.fullmatch(node.text):
        value = json.loads(node.text)
        return node.text if isinstance(value, float) and not math.isfinite(value) else value
    return None if node.empty and not node.data else node.text


def from_value(value: Any, place: tuple[Origin, int, int, int]) -> Node:
    """A tree of data, all of it at one place."""
    if isinstance(value, dict):
        mapping = Map(place)
        for key, item in value.items():
            mapping.put(Scalar(str(key), True, place, True), from_value(item, place))
        return mapping
    if isinstance(value, list | tuple):
        return Seq([from_value(item, place) for item in value], place)
    return Scalar(value if isinstance(value, str) else json.dumps(value), True, place, data=True)
