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

T = TypeVar("T")
MARK = "[secret]"
_PIECE = 8  # A message may quote only part of a key, or change its case. This much of one is still removed.
_WORD = 12  # Fewer letters than this, with nothing else, are an ordinary word that a key happens to hold.
_PLACEHOLDERS = ("empty", "none", "unused", "dummy", "test", "ollama", "not-needed", "lm-studio", "sk-no-key-required")


class Secrets:
    def __init__(self, keys: Iterable[str]) -> None:
        real = {key.strip() for key in keys if len(key.strip()) >= 4 and key.strip().lower() not in _PLACEHOLDERS}
        forms = {form for key in real for form in _spellings(key)}
        self._short = sorted(form for form in forms if len(form) < _WORD)
        long = [form.lower() for form in forms if len(form) >= _PIECE]
        self._pieces = {form[i : i + _PIECE] for form in long for i in range(len(form) - _PIECE + 1)}
        ends = [
            form[i : i + _PIECE] for form in long for i in (*range(0, len(form) - _PIECE, _PIECE), len(form) - _PIECE)
        ]
        ends += (short.lower() for short in self._short)
        self._signs = {json.dumps(end)[1:-1].lower() for end in ends}

    def scrub(self, value: T) -> T:
        """A copy without secrets, of a text or of any of our data."""
        if not self._signs:
            return value
        written = codec.dumps(value).lower()
        return cast(T, self._walk(value)) if any(sign in written for sign in self._signs) else value

    def _walk(self, value: Any) -> Any:
        if isinstance(value, str):
            return value if isinstance(value, Enum) else self._text(value)
        if isinstance(value, dict):
            return {self._walk(key): self._walk(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return type(value)(map(self._walk, value))
        if dataclasses.is_dataclass(value) and not isinstance(value, type):
            fields = dataclasses.fields(value)
            return dataclasses.replace(value, **{f.name: self._walk(getattr(value, f.name)) for f in fields})
        return value

    def _text(self, text: str) -> str:
        for short in self._short:
            text = text.replace(short, MARK)
        lowered = re.sub(r"[A-Z]+", lambda found: found[0].lower(), text)  # Keeps every position, unlike lower().
        runs: list[list[int]] = []
        for at in (i for i in range(len(text) - _PIECE + 1) if lowered[i : i + _PIECE] in self._pieces):
            if not runs or at > runs[-1][1]:
                runs.append([at, at])
            runs[-1][1] = at + _PIECE
        for start, end in reversed(runs):
            if end - start >= _WORD or not text[start:end].isalpha():
                text = text[:start] + MARK + text[end:]
        return text


def _spellings(key: str) -> set[str]:
    escaped = json.dumps(key)[1:-1]
    plain = key.encode("utf-8", "replace")
    return {key, escaped, escaped.replace("/", "\\/"), quote(plain, safe=""), quote_plus(plain), html.escape(key)}
