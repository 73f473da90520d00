"""Adding, removing and moving the entries of a YAML text. What an edit does not touch is kept, comments included.

A place is named by its path of keys and list positions. Aliases are not followed, so the text may be a part of a file.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import yaml

from forjinn_spec.authoring.spec_text import line_end_of
from forjinn_spec.authoring.yaml_places import HEADER_COMMENT, Entry, Path, Places, Shape, Written
from forjinn_spec.authoring.yaml_text import RawYaml, inline, key_text
from forjinn_spec.spec.yaml_tree import LINE_END

_COMMENT_LINES_AT_END = re.compile(r"(?:^[ \t]*#.*\n)*\Z", re.MULTILINE)


class NotWrittenHere(Exception):
    """The place is written in a way that cannot be edited, such as through an alias."""


@dataclass(frozen=True)
class Kept:
    """An item that a list has already."""

    position: int


class YamlEdits:
    """A text, which each method changes. A value is given as data, or as `RawYaml`."""

    def __init__(self, text: str) -> None:
        self._line_end = line_end_of(text)
        self._lacks_last_line_end = not LINE_END.match(text[-1:])
        self._set_text(text + self._line_end if self._lacks_last_line_end else text)

    @property
    def text(self) -> str:
        return self._text.removesuffix(self._line_end) if self._lacks_last_line_end else self._text

    def shape(self, path: Path) -> Shape | None:
        """How the value is written. None when it is not written at that place."""
        written = self._places.find(path)
        return written.shape if written else None

    def put(self, path: Path, key: str, value: Any, order: Sequence[str] = ()) -> None:
        """Give a key its value. A new key goes before those that follow it in `order`, or else last."""
        mapping = self._collection(path, Shape.MAPPING)
        if self._places.find((*path, key)):
            self.replace((*path, key), value)
        elif mapping.has_brackets:
            self._insert(mapping, key, [f"{key_text(key)}: {inline(value, nested=True)}"], order)
        else:
            self._insert(mapping, key, _entry_lines(key, value), order)

    def replace(self, path: Path, value: Any) -> None:
        """Write a value on one line in place of another. A comment beside it stays."""
        parent = self._places.find(path[:-1])
        assert parent
        [entry] = [entry for entry in parent.entries if entry.key == path[-1]]
        old = entry.value
        if isinstance(value, dict) and len(value) == 1 and parent.is_block_list:
            [(key, inner)] = value.items()
            new = f"{key_text(key)}: {inline(inner)}"
        else:
            new = inline(value, nested=parent.has_brackets)
        header = HEADER_COMMENT.match(self._text, old.start)
        if header:
            new += header[1]
        if old.start == old.end:
            new = f" {new}"
        elif old.is_block_list:
            new = f"  {new}"  # Dashes may stand right under their key, and brackets may not.
        self._splice(old.start, old.end, new)

    def rename(self, path: Path, key: str, new_key: str) -> None:
        """Give a key another name. Its value, and a comment beside that, stay."""
        entry = self._collection(path, Shape.MAPPING).entry(key)
        start = self._text.find(key, entry.start, entry.value.start) if entry else -1
        if start < 0:
            raise NotWrittenHere
        self._splice(start, start + len(key), new_key)

    def remove(self, path: Path, key: str) -> None:
        """Remove a key, if it is written there."""
        mapping = self._collection(path, Shape.MAPPING)
        keys = [entry.key for entry in mapping.entries]
        if key not in keys:
            return
        position = keys.index(key)
        entry = mapping.entries[position]
        if len(keys) == 1:
            self._splice(mapping.start, mapping.end, "{}")
        elif mapping.has_brackets and position == 0:
            self._splice(entry.start, mapping.entries[1].start, "")
        elif mapping.has_brackets:
            self._splice(mapping.entries[position - 1].value.end, entry.value.end, "")
        elif self._starts_its_line(entry):
            self._splice(self._places.line_start(entry.start), self._places.next_line(entry.value.end), "")
        else:  # What follows moves up beside the dash.
            rest = self._text[self._places.next_line(entry.value.end) :].lstrip()
            self._splice(entry.start, len(self._text) - len(rest), "")

    def arrange(self, path: Path, items: Sequence[Any]) -> None:
        """Give a list these items. One that is `Kept` moves with the comments above and beside it."""
        listed = self._collection(path, Shape.LIST)
        if list(items) == [Kept(position) for position in range(len(listed.entries))]:
            return
        if not listed.entries:
            self.replace(path, list(items))
        elif listed.has_brackets:
            self._arrange_in_brackets(listed, items)
        else:
            margin = self._margin(listed)
            extents = self._line_extents(listed)
            pieces = []
            for item in items:
                if isinstance(item, Kept):
                    start, end = extents[item.position]
                    pieces.append(self._text[start:end])
                else:
                    pieces += [margin + line + self._line_end for line in _item_lines(item)]
            self._splice(extents[0][0], extents[-1][1], "".join(pieces))

    def gather(self, path: Path, keys: Sequence[str], under: str) -> None:
        """Move these keys into the one item of a new list, which is the mapping's last entry."""
        mapping = self._collection(path, Shape.MAPPING)
        moving = [entry for entry in mapping.entries if entry.key in keys]
        if mapping.has_brackets or not moving:
            texts = [self._text[entry.start : entry.value.end] for entry in moving]
            self.put(path, under, RawYaml("[{" + ", ".join(texts) + "}]"))
            for key in keys:
                self.remove(path, key)
            return

        margin = self._margin(mapping)
        first = mapping.entries[0]
        staying: list[str] = []
        moved: list[str] = []
        for entry, (start, end) in zip(mapping.entries, self._line_extents(mapping), strict=True):
            text = margin + self._text[first.start : end] if entry is first else self._text[start:end]
            lines = moved if entry.key in keys else staying
            lines += LINE_END.split(text)[:-1]
        moved = [f"    {line}" if line else "" for line in moved]
        first_key = [line.strip()[:1] in ("", "#") for line in moved].index(False)
        moved[first_key] = f"{margin}  - {moved[first_key].lstrip()}"
        text = self._line_end.join([*staying, f"{margin}{under}:", *moved]).lstrip()
        self._splice(first.start, self._places.next_line(mapping.end), text + self._line_end)

    def _arrange_in_brackets(self, listed: Written, items: Sequence[Any]) -> None:
        entries = listed.entries
        text = ""
        for place, item in enumerate(items):
            if 0 < place < len(entries):
                text += self._text[entries[place - 1].value.end : entries[place].start]
            elif place > 0:
                text += ", "
            if isinstance(item, Kept):
                text += self._text[entries[item.position].start : entries[item.position].value.end]
            else:
                text += inline(item, nested=True)
        self._splice(entries[0].start, entries[-1].value.end, text)

    def _insert(self, mapping: Written, key: str, lines: list[str], order: Sequence[str]) -> None:
        if not mapping.entries:
            self._splice(mapping.end - 1, mapping.end - 1, lines[0])
            return
        later_keys = order[order.index(key) + 1 :] if key in order else ()
        previous = None
        for entry in mapping.entries:
            if entry.key in later_keys:
                break
            previous = entry

        margin = self._margin(mapping)
        if previous is None:
            separator = ", " if mapping.has_brackets else self._line_end + margin
            start = mapping.entries[0].start
            self._splice(start, start, "".join(line + separator for line in lines))
        elif mapping.has_brackets:
            self._splice(previous.value.end, previous.value.end, f", {lines[0]}")
        else:
            start = self._places.next_line(previous.value.end)
            self._splice(start, start, "".join(margin + line + self._line_end for line in lines))

    def _line_extents(self, collection: Written) -> list[tuple[int, int]]:
        """For each entry, where the comments above it start, and where the line after it starts."""
        comments = _COMMENT_LINES_AT_END.search(self._text[: self._places.line_start(collection.entries[0].start)])
        assert comments
        start = comments.start()
        extents = []
        for entry in collection.entries:
            end = self._places.next_line(entry.value.end)
            extents.append((start, end))
            start = end
        return extents

    def _margin(self, collection: Written) -> str:
        return self._places.margin(collection.entries[0])

    def _starts_its_line(self, entry: Entry) -> bool:
        return not self._text[self._places.line_start(entry.start) : entry.start].strip()

    def _collection(self, path: Path, shape: Shape) -> Written:
        written = self._places.find(path)
        if written is None or written.shape is not shape:
            raise NotWrittenHere
        return written

    def _splice(self, start: int, end: int, new: str) -> None:
        self._set_text(self._text[:start] + new + self._text[end:])

    def _set_text(self, text: str) -> None:
        self._text = text
        try:
            self._places = Places(text)
        except yaml.YAMLError:
            raise NotWrittenHere from None


def _entry_lines(key: str, value: Any) -> list[str]:
    """A list of checks has a line for each. All else stands on the key's line."""
    if key == "expect" and isinstance(value, list) and value:
        return [f"{key}:", *(f"  {line}" for item in value for line in _item_lines(item))]
    return [f"{key_text(key)}: {inline(value)}"]


def _item_lines(item: Any) -> list[str]:
    if not isinstance(item, dict) or not item:
        return [f"- {inline(item)}"]
    lines = [line for key, value in item.items() for line in _entry_lines(key, value)]
    return [f"- {lines[0]}", *(f"  {line}" for line in lines[1:])]
