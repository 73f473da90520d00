"""Changing single entries in the text of forjinn.yaml. Every comment and every other byte stays."""

import re
from copy import deepcopy
from typing import Any

import yaml

from forjinn_spec.authoring.yaml_places import HEADER_COMMENT, Entry, Places, Shape, Written
from forjinn_spec.authoring.yaml_text import inline, key_text
from forjinn_spec.diagnostics import Refused, refuse

_EDITABLE = ("host", "chatflows", "judge")  # Never `plugins`, which names code.
Path = tuple[str, ...]  # A key of the settings, or one and a key below it.


def with_entry(text: str, path: Path, value: Any) -> str:
    """The text with this value at the path, or without the entry for None. Raises Refused unless only that changes."""
    if path[0] not in _EDITABLE:
        raise ValueError(f"{path[0]} may not be edited")
    try:
        written = _data(text)
        if not _has_room_for(path, written):
            raise _unusual_layout(path)
        wanted = _changed(written, path, value)
        if wanted == written:
            return text
        if len(path) > 1 and path[0] not in wanted:
            path = path[:1]
        edited = _edited(text, path, value)
        if _data(edited) == wanted:
            return edited
    except yaml.YAMLError:
        pass
    raise _unusual_layout(path)


def _unusual_layout(path: Path) -> Refused:
    message = f'"{path[0]}" is written in forjinn.yaml in a way that cannot be changed safely from here'
    return refuse(message, "ask whoever wrote that file to make the change")


def _data(text: str) -> Any:
    """The settings as lists and mappings of text."""
    return yaml.load(text, yaml.BaseLoader) or {}


def _has_room_for(path: Path, data: Any) -> bool:
    """Whether each thing that the path goes through is a mapping, or is still to be written."""
    if not isinstance(data, dict):
        return False
    return len(path) == 1 or _has_room_for(path[1:], data.get(path[0]) or {})


def _changed(data: dict[str, Any], path: Path, value: Any) -> dict[str, Any]:
    data = deepcopy(data)
    if len(path) > 1:
        value = _changed(data.get(path[0]) or {}, path[1:], value) or None
    if value is None:
        data.pop(path[0], None)
    else:
        data[path[0]] = value
    return data


def _edited(text: str, path: Path, value: Any) -> str:
    places = Places(text)
    mapping = places.root
    if len(path) > 1:
        inner = places.find(path[:1])
        if inner and inner.shape is Shape.MAPPING:
            mapping, path = inner, path[1:]
        elif inner or mapping.has_brackets:
            value = {path[1]: value}
        else:
            return _appended(text, places, mapping, [f"{path[0]}:", f"  {_written(path[1], value)}"])

    entry = mapping.entry(path[0])
    new = "" if value is None else _written(path[0], value, mapping.has_brackets)
    if entry:
        return _replaced(text, places, entry, new)
    if mapping.has_brackets:
        inside = mapping.start + 1
        return text[:inside] + new + (", " if mapping.entries else "") + text[inside:]
    return _appended(text, places, mapping, [new])


def _written(name: str, value: Any, nested: bool = False) -> str:
    return f"{key_text(name)}: {inline(value, nested=nested, rendered=False)}"


def _replaced(text: str, places: Places, entry: Entry, new: str) -> str:
    """The text with `new`, which may be empty, in place of the entry. The comments inside the entry go above it."""
    comments = _comments_between(text, entry.start, entry.value.end)
    before = text[: entry.start] + "".join(comment + _line_end(text) + places.margin(entry) for comment in comments)
    after = text[entry.value.end :]
    if new:
        return before + new + after
    if entry.value.in_brackets:
        return before + re.sub(r"^[ \t]*,[ \t]*", "", after)
    after = after.lstrip(" \t")
    if after.startswith("#"):
        return before + after
    return before.rstrip(" ") + re.sub(r"^\r?\n", "", after)


def _appended(text: str, places: Places, mapping: Written, lines: list[str]) -> str:
    """The text with these lines below the mapping's last entry, or at the end of a text that has none."""
    line_end = _line_end(text)
    position = places.next_line(mapping.end) if mapping.entries else len(text)
    margin = places.margin(mapping.entries[0]) if mapping.entries else ""
    before = text[:position]
    if before and not before.endswith("\n"):
        before += line_end
    return before + "".join(margin + line + line_end for line in lines) + text[position:]


def _line_end(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def _comments_between(text: str, start: int, end: int) -> list[str]:
    """Comments are what lies between the scanner's tokens, or beside the | of a long text."""
    comments: list[str] = []
    position = start
    for token in yaml.scan(text, yaml.BaseLoader):
        if start <= token.start_mark.index < end:
            comments += re.findall(r"#[^\r\n]*", text[position : token.start_mark.index])
            header = HEADER_COMMENT.match(text, token.start_mark.index)
            if header:
                comments.append(header[1].lstrip())
            position = max(position, token.end_mark.index)
    return comments
