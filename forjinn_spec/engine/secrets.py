"""Removing keys from whatever leaves the engine."""

import dataclasses
import html
import json
import re
from collections.abc import Iterable
from enum import Enum
from typing import Any, TypeVar, cast
from urllib.parse import quote, quote_plus

from forjinn_spec import codec
from forjinn_spec.diagnostics import refuse
from forjinn_spec.model import SECRET_MARK

T = TypeVar("T")
MARK = SECRET_MARK
_SHORTEST_KEY = 4
_PIECE = 8  # A message may quote only part of a key, or change its case. This much of one is still removed.
_WORD = 12  # Fewer letters than this, with nothing else, are an ordinary word that a key happens to hold.
_PLACEHOLDERS = ("empty", "none", "unused", "dummy", "test", "ollama", "not-needed", "lm-studio", "sk-no-key-required")


class Secrets:
    """The keys of a run, in every spelling that a server might send back."""

    def __init__(self, keys: Iterable[str]) -> None:
        spellings = {spelling for key in keys if _is_real(key.strip()) for spelling in _spellings(key.strip())}
        self._long_keys = {spelling for spelling in spellings if len(spelling) >= _WORD}
        self._short_keys = sorted(spelling for spelling in spellings if len(spelling) < _WORD)
        self._pieces: set[str] = set()
        samples = {key.lower() for key in self._short_keys}
        for spelling in spellings:
            pieces = _pieces_of(spelling.lower())
            self._pieces.update(pieces)
            samples.update(pieces[::_PIECE], pieces[-1:])
        # A few pieces that together cover each key, as JSON writes them. Data without any needs no scrubbing.
        self._samples = {json.dumps(sample)[1:-1].lower() for sample in samples}

    def scrub(self, value: T) -> T:
        """A copy without secrets, of a text or of any of our data."""
        if not self._samples:
            return value
        written = codec.dumps(value).lower()
        if not any(sample in written for sample in self._samples):
            return value
        return cast(T, self._scrub_value(value))

    def refuse_if_added(self, before: str, after: str) -> None:
        """Raises Refused when a file's new text would gain a whole key. A short key may be an ordinary word."""
        if any(after.count(key) > before.count(key) for key in self._long_keys):
            raise refuse("this holds one of your keys, and a key is never saved in the project", "take the key out")

    def _scrub_value(self, value: Any) -> Any:
        if isinstance(value, Enum):
            return value
        if isinstance(value, str):
            return self._scrub_text(value)
        if isinstance(value, dict):
            return {self._scrub_value(key): self._scrub_value(item) for key, item in value.items()}
        if isinstance(value, tuple) and hasattr(value, "_fields"):  # A NamedTuple.
            return type(value)(*(self._scrub_value(item) for item in value))
        if isinstance(value, list | tuple):
            return type(value)(self._scrub_value(item) for item in value)
        if dataclasses.is_dataclass(value) and not isinstance(value, type):
            fields = {field.name: self._scrub_value(getattr(value, field.name)) for field in dataclasses.fields(value)}
            return dataclasses.replace(value, **fields)
        return value

    def _scrub_text(self, text: str) -> str:
        for key in self._short_keys:
            text = text.replace(key, MARK)
        for start, end in reversed(self._stretches_of_keys(text)):
            if end - start >= _WORD or not text[start:end].isalpha():
                text = text[:start] + MARK + text[end:]
        return text

    def _stretches_of_keys(self, text: str) -> list[tuple[int, int]]:
        """The start and end of each stretch of text that is made of pieces of keys."""
        lowered = re.sub(r"[A-Z]+", lambda found: found[0].lower(), text)  # Keeps every position, unlike lower().
        stretches: list[tuple[int, int]] = []
        for position in range(len(text) - _PIECE + 1):
            if lowered[position : position + _PIECE] in self._pieces:
                start = position
                if stretches and position <= stretches[-1][1]:
                    start, _ = stretches.pop()
                stretches.append((start, position + _PIECE))
        return stretches


def _is_real(key: str) -> bool:
    return len(key) >= _SHORTEST_KEY and key.lower() not in _PLACEHOLDERS


def _pieces_of(key: str) -> list[str]:
    return [key[start : start + _PIECE] for start in range(len(key) - _PIECE + 1)]


def _spellings(key: str) -> set[str]:
    in_json = json.dumps(key)[1:-1]
    as_bytes = key.encode("utf-8", "replace")
    return {key, in_json, in_json.replace("/", "\\/"), quote(as_bytes, safe=""), quote_plus(as_bytes), html.escape(key)}
