"""Writing a case as YAML that a person would have typed, and that reads back as the same text."""

import json
import re
from collections.abc import Iterator
from typing import Any

_PLAIN = re.compile(r"[^\W\d_][\w .!'()/-]*(?<! )")
_PLAIN_IN_BLOCK = re.compile(r"[^\W\d_][\w .,!?'()/-]*(?<! )|[0-9a-f]{8}(-[0-9a-f]+){4}")
_WORDS = ("true", "false", "null", "yes", "no", "on", "off")
_UNPRINTABLE = re.compile("[\x7f-\xa0\u2028\u2029\ufeff\ufffe\uffff]")


def untemplated(text: str) -> str:
    """Braces that would start a template, as a template that gives those braces."""
    return re.sub(r"\{[{%]+", lambda found: f"{{{{ '{found[0]}' }}}}", text)


def _text(text: str, plain: re.Pattern[str], key: bool = False) -> str:
    if plain.fullmatch(text) and text.lower() not in _WORDS:
        return text
    text = text.encode("utf-8", "replace").decode()
    literal = text if key else untemplated(text)
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(literal, ensure_ascii=False))


def inline(value: Any, nested: bool = False) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_text(key, _PLAIN, True)}: {inline(item, True)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(inline(item, True) for item in value) + "]"
    return _text(value, _PLAIN if nested else _PLAIN_IN_BLOCK) if isinstance(value, str) else json.dumps(value)


def _lines(mapping: dict[str, Any]) -> Iterator[str]:
    for key, value in mapping.items():
        if key == "expect":
            yield from ("expect:", *(f"  - {check}" for check in value))
        elif key == "turns":
            yield from ("turns:", *(f"  {line}" for turn in value for line in item_lines(turn)))
        else:
            yield f"{key}: {inline(value)}"


def item_lines(case: dict[str, Any]) -> list[str]:
    """A case or a turn as an item of a list. Its `expect` holds checks that are already lines of YAML."""
    return [("  " if number else "- ") + line for number, line in enumerate(_lines(case))]


def check_line(name: str, value: Any = None) -> str:
    return name if value is None else f"{name}: {inline(value)}"
