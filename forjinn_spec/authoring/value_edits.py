"""Changing single values in a spec's text. Every other character, comments included, is kept."""

import difflib
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from forjinn_spec.authoring.spec_text import SpecText, line_end_of
from forjinn_spec.authoring.yaml_places import HEADER_COMMENT, Places, Shape, Written
from forjinn_spec.authoring.yaml_text import has_own_template, inline, unescape_templates
from forjinn_spec.spec.tree import Map, Node, Scalar, Seq, as_data, scalars
from forjinn_spec.spec.yaml_tree import LINE_END

_COMMENT = re.compile(r"(?:^|\s)#")
_SHAPES: dict[type, Shape] = {Scalar: Shape.VALUE, Seq: Shape.LIST, Map: Shape.MAPPING}


class NotAccepted(Exception):
    """A value has to stay as it is. The message says why."""


@dataclass(frozen=True)
class Splice:
    """A stretch of a text, and what takes its place."""

    start: int
    end: int
    text: str


@dataclass(frozen=True)
class ValueEdit:
    """A new value for one node."""

    node: Node
    splices: tuple[Splice, ...]


class ValueEditor:
    """Works out edits to one spec, and the text that they give."""

    def __init__(self, text: str, file_name: str) -> None:
        tree = SpecText(text, file_name).tree
        assert tree
        self.tree = tree
        self._text = text
        self._file_name = file_name
        self._uses = Counter(id(node) for node in _walk(tree))
        places = Places(text)
        self._line_starts = places.line_starts
        self._written = {(written.start, written.shape): written for written in places.root.walk()}

    def edit(self, node: Node, value: Any) -> ValueEdit:
        """The least change that gives the node this value. Raises NotAccepted."""
        return ValueEdit(node, tuple(self._splices(node, value)))

    def text_with(self, edits: Iterable[ValueEdit]) -> str:
        """The edited text, once it is certain that all else means the same. Raises NotAccepted or Refused."""
        edits = list(edits)
        splices = {splice for edit in edits for splice in edit.splices}
        pieces = []
        position = 0
        for splice in sorted(splices, key=lambda splice: (splice.start, splice.end)):
            pieces += [self._text[position : splice.start], splice.text]
            position = splice.end
        text = "".join(pieces) + self._text[position:]
        edited_tree = SpecText(text, self._file_name).tree
        if not _same_but_for({id(edit.node) for edit in edits}, self.tree, edited_tree):
            raise NotAccepted("the edit would change other parts of the file too")
        return text

    def _splices(self, node: Node, value: Any) -> Iterator[Splice]:
        if _is_written_as(node, value):
            return
        if self._uses[id(node)] > 1:
            raise NotAccepted("other places share its value, through a YAML anchor")
        if isinstance(node, Map) and isinstance(value, dict) and set(node.values) == set(value):
            for key, item in node.values.items():
                yield from self._splices(item, value[key])
        elif isinstance(node, Seq) and _is_reordered(node, value) and self._has_an_item_a_line(node):
            yield from self._reordering_splices(node, value)
        elif isinstance(node, Seq) and isinstance(value, list) and len(node.items) == len(value):
            for item, new_item in zip(node.items, value, strict=True):
                yield from self._splices(item, new_item)
        elif isinstance(node, Seq) and isinstance(value, list) and value and self._has_an_item_a_line(node):
            yield from self._line_splices(node, value)
        else:
            yield self._replacement(node, value)

    def _replacement(self, node: Node, value: Any) -> Splice:
        self._require_plain_value(node)
        written = self._extent(node)
        old = self._text[written.start : written.end]
        new = inline(value, nested=written.in_brackets)
        if isinstance(node, Scalar):
            header = HEADER_COMMENT.match(old)
            if header:
                new += header[1]
            if node.empty:
                new = f" {new}"
        elif self._has_comment(node):
            raise NotAccepted("a comment inside its value would be lost")
        elif written.is_block_list:
            new = f"  {new}"  # Dashes may stand right under their key, and brackets may not.
        return Splice(written.start, written.end, new)

    def _require_plain_value(self, node: Node) -> None:
        if any(has_own_template(scalar.text) for scalar in scalars(node)):
            raise NotAccepted("its value comes from a template")
        if any(part.has_anchor_or_tag or part.has_alias for part in self._extent(node).walk()):
            raise NotAccepted("its value has a YAML anchor, alias or tag")

    def _has_an_item_a_line(self, node: Seq) -> bool:
        if not self._extent(node).is_block_list:
            return False
        for item in node.items:
            written = self._extent(item)
            before = self._text[self._line_starts[item.line - 1] : written.start]
            spans_lines = LINE_END.search(self._text, written.start, written.end)
            if not isinstance(item, Scalar) or before.strip() != "-" or spans_lines:
                return False
        return True

    def _reordering_splices(self, node: Seq, values: list[Any]) -> Iterator[Splice]:
        """Each item moves with the comment beside it."""
        self._require_plain_value(node)
        unused = list(node.items)
        for place, value in zip(node.items, values, strict=True):
            position = [_is_written_as(item, value) for item in unused].index(True)
            start, end = self._rest_of_line(unused.pop(position))
            yield Splice(*self._rest_of_line(place), self._text[start:end])

    def _rest_of_line(self, item: Node) -> tuple[int, int]:
        """Where an item starts, and where its line ends."""
        start = self._extent(item).start
        line_end = LINE_END.search(self._text, start)
        return start, line_end.start() if line_end else len(self._text)

    def _line_splices(self, node: Seq, values: list[Any]) -> Iterator[Splice]:
        """Lines are added and removed, so that each item which stays keeps its comment."""
        self._require_plain_value(node)
        line_end = line_end_of(self._text)
        margin = " " * (node.column - 1)
        old = [json.dumps(typed_value(item)) for item in node.items]
        matcher = difflib.SequenceMatcher(a=old, b=[json.dumps(value) for value in values], autojunk=False)
        for operation, old_start, old_end, new_start, new_end in matcher.get_opcodes():
            if operation == "equal":
                continue
            lines = "".join(f"{margin}- {inline(value)}{line_end}" for value in values[new_start:new_end])
            if old_start < len(node.items):
                position = self._line_starts[node.items[old_start].line - 1]
            else:
                position = self._start_of_next_line(node.items[-1])
                if not LINE_END.match(self._text[position - 1]):  # The file's last line has no end.
                    lines = line_end + lines.removesuffix(line_end)
            yield Splice(position, position, lines)
            for item in node.items[old_start:old_end]:
                yield self._without_item(item, margin)

    def _without_item(self, item: Node, margin: str) -> Splice:
        end = self._start_of_next_line(item)
        comment = self._text[self._extent(item).end : end].lstrip()
        return Splice(self._line_starts[item.line - 1], end, margin + comment if comment else "")

    def _start_of_next_line(self, node: Node) -> int:
        return self._line_starts[node.line] if node.line < len(self._line_starts) else len(self._text)

    def _has_comment(self, node: Node) -> bool:
        written = self._extent(node)
        position = written.start
        between_values = []
        for scalar in scalars(node):
            between_values.append(self._text[position : self._extent(scalar).start])
            position = self._extent(scalar).end
        between_values.append(self._text[position : written.end])
        return any(_COMMENT.search(text) for text in between_values)

    def _extent(self, node: Node) -> Written:
        """The tree knows only where a value starts."""
        return self._written[self._line_starts[node.line - 1] + node.column - 1, _SHAPES[type(node)]]


def typed_value(node: Node) -> Any:
    """The data that a node stands for. A template in it stays as it was typed."""
    if isinstance(node, Map):
        return {key: typed_value(value) for key, value in node.values.items()}
    if isinstance(node, Seq):
        return [typed_value(item) for item in node.items]
    value = as_data(node)
    return unescape_templates(value) if isinstance(value, str) else value


def _is_written_as(node: Node, value: Any) -> bool:
    return json.dumps(typed_value(node), sort_keys=True) == json.dumps(value, sort_keys=True)


def _is_reordered(node: Seq, value: Any) -> bool:
    if not isinstance(value, list):
        return False
    return Counter(json.dumps(typed_value(item)) for item in node.items) == Counter(map(json.dumps, value))


def _walk(node: Node) -> Iterator[Node]:
    """The node and all below it. One that an alias repeats comes each time."""
    yield node
    if isinstance(node, Map):
        for value in node.values.values():
            yield from _walk(value)
    elif isinstance(node, Seq):
        for item in node.items:
            yield from _walk(item)


def _same_but_for(edited: set[int], old: Node, new: Node | None) -> bool:
    if id(old) in edited:
        return True
    if isinstance(old, Map) and isinstance(new, Map) and list(old.values) == list(new.values):
        return all(_same_but_for(edited, value, new.values[key]) for key, value in old.values.items())
    if isinstance(old, Seq) and isinstance(new, Seq) and len(old.items) == len(new.items):
        return all(_same_but_for(edited, *pair) for pair in zip(old.items, new.items, strict=True))
    return isinstance(old, Scalar) and isinstance(new, Scalar) and old.text == new.text
