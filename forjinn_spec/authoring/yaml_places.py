"""Where each value of a YAML text starts and ends, for the editors. Aliases are not followed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

import yaml

from forjinn_spec.spec.yaml_tree import LINE_END, Loader

Path = tuple[str | int, ...]  # The keys and list positions that lead to a value.
HEADER_COMMENT = re.compile(r"[|>][-+0-9]*([ \t]+#[^\r\n]*)")  # The comment beside the | or > of a long text.
_UP_TO_DASH = re.compile(r"(?:\s|#[^\r\n]*|&\S+)*-")
_VALUE_EVENTS = (yaml.NodeEvent, yaml.CollectionEndEvent)


class Shape(Enum):
    VALUE = "value"  # A single value, or an alias.
    LIST = "list"
    MAPPING = "mapping"


@dataclass
class Written:
    """How a value stands in the text."""

    shape: Shape
    start: int
    end: int  # After its last character, and so before any comment that follows.
    in_brackets: bool = False
    has_brackets: bool = False
    has_alias: bool = False  # It is one, or one of its keys is.
    has_anchor_or_tag: bool = False
    entries: list["Entry"] = field(default_factory=list)

    @property
    def is_block_list(self) -> bool:
        return self.shape is Shape.LIST and not self.has_brackets

    def entry(self, key: str | int) -> "Entry | None":
        return next((entry for entry in self.entries if entry.key == key), None)

    def walk(self) -> Iterator["Written"]:
        """This value and all below it."""
        yield self
        for entry in self.entries:
            yield from entry.value.walk()


@dataclass
class Entry:
    """A key with its value, or an item of a list."""

    key: str | int
    start: int  # Where its key or its dash is.
    value: Written


class Places:
    """The values and lines of one text. Raises YAMLError."""

    def __init__(self, text: str) -> None:
        self._text = text
        self.line_starts = [0, *(found.end() for found in LINE_END.finditer(text))]
        events = [event for event in yaml.parse(text, Loader) if isinstance(event, _VALUE_EVENTS)]
        events.reverse()
        self.root = self._read(events, in_brackets=False) if events else Written(Shape.VALUE, len(text), len(text))

    def find(self, path: Path) -> Written | None:
        written = self.root
        for step in path:
            entry = written.entry(step)
            if entry is None:
                return None
            written = entry.value
        return written

    def line_start(self, offset: int) -> int:
        return max(start for start in self.line_starts if start <= offset)

    def next_line(self, offset: int) -> int:
        return min((start for start in self.line_starts if start > offset), default=len(self._text))

    def margin(self, entry: Entry) -> str:
        """The spaces that put another line's text right under this entry."""
        return " " * (entry.start - self.line_start(entry.start))

    def _read(self, events: list[Any], in_brackets: bool) -> Written:
        """The value that starts with the last of these events, which are used up."""
        event = events.pop()
        start = self._offset(event.start_mark)
        written = Written(Shape.VALUE, start, start, in_brackets, has_alias=isinstance(event, yaml.AliasEvent))
        written.has_anchor_or_tag = not written.has_alias and bool(event.anchor or event.tag)
        if isinstance(event, yaml.CollectionStartEvent):
            written.shape = Shape.LIST if isinstance(event, yaml.SequenceStartEvent) else Shape.MAPPING
            written.has_brackets = bool(event.flow_style)
            self._read_entries(events, written)
        else:
            written.end += _length(event, self._text[start : self._offset(event.end_mark)])
        return written

    def _read_entries(self, events: list[Any], written: Written) -> None:
        while not isinstance(events[-1], yaml.CollectionEndEvent):
            if written.shape is Shape.MAPPING:
                name = getattr(events[-1], "value", "")
                key = self._read(events, written.has_brackets)
                written.has_alias |= key.has_alias
                entry = Entry(name, key.start, self._read(events, written.has_brackets))
            else:
                value = self._read(events, written.has_brackets)
                dash = None if written.has_brackets else _UP_TO_DASH.match(self._text, written.end)
                entry = Entry(len(written.entries), dash.end() - 1 if dash else value.start, value)
            written.entries.append(entry)
            written.end = entry.value.end
        last = events.pop()
        if self._offset(last.end_mark) > self._offset(last.start_mark):  # A closing bracket.
            written.end = self._offset(last.end_mark)

    def _offset(self, mark: Any) -> int:
        """Where one of PyYAML's marks is in the text."""
        if mark.line >= len(self.line_starts):
            return len(self._text)
        return int(self.line_starts[mark.line] + mark.column)


def _length(event: Any, typed: str) -> int:
    """The parser ends a `|` text after the blank lines below it, but they are part of it only with `|+`."""
    if isinstance(event, yaml.ScalarEvent) and event.style in ("|", ">") and event.value.endswith("\n\n"):
        return len(typed.rstrip(" ").removesuffix("\n").removesuffix("\r"))
    return len(typed.rstrip())
