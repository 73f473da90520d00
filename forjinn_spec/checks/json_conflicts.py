"""Answers that say two things about one key."""

import json
import re
from typing import Any

from forjinn_spec import codec
from forjinn_spec.checks.differences import difference
from forjinn_spec.checks.json_answers import json_texts, text_after_json
from forjinn_spec.text import show


def conflict(wanted: dict[str, Any], data: Any, answer: str) -> str:
    """How the answer contradicts its own JSON, `data`, about a wanted key, or ""."""
    return _repeated_key(wanted, json_texts(answer)[-1]) or _later_value(wanted, data, text_after_json(answer))


def earlier_match(wanted: dict[str, Any], data: Any, answer: str) -> str:
    """A doubt for an earlier block that holds what is wanted, when the last one lacks a wanted key."""
    if isinstance(data, dict) and all(key in data for key in wanted):
        return ""
    for text in json_texts(answer)[:-1]:
        try:
            earlier = codec.loads(text)
        except ValueError:
            continue
        if not difference(wanted, earlier, allow_quoted=True):
            return f"an earlier JSON block holds {show(wanted)}, and the last block is about something else"
    return ""


def _repeated_key(wanted: dict[str, Any], text: str) -> str:
    # Objects are read as tuples of pairs, which keep a key that is given twice.
    key = _first_repeated_key(wanted, json.loads(text, object_pairs_hook=tuple, strict=False))
    return f'the answer\'s JSON gives "{key}" two different values' if key else ""


def _first_repeated_key(wanted: Any, pairs: Any) -> str:
    if not isinstance(wanted, dict) or not isinstance(pairs, tuple):
        return ""
    for key, wanted_value in wanted.items():
        values = [value for name, value in pairs if name == key]
        if not values:
            continue
        if any(value != values[0] for value in values[1:]):
            return str(key)
        inner_key = _first_repeated_key(wanted_value, values[0])
        if inner_key:
            return f"{key}.{inner_key}"
    return ""


def _later_value(wanted: dict[str, Any], data: Any, later_text: str) -> str:
    for key, wanted_value in wanted.items():
        block_matches = not difference({key: wanted_value}, data)
        for match in re.finditer(rf"""[{{,]\s*["']?{re.escape(str(key))}["']?\s*:\s*""", later_text):
            try:
                value, _ = json.JSONDecoder().raw_decode(later_text, match.end())
            except (ValueError, RecursionError):
                continue
            later_matches = not difference(wanted_value, value)
            if later_matches != block_matches:
                return f'after its JSON block, the answer gives "{key}" another value: {show(value)}'
    return ""
