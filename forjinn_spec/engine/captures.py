"""Taking a value from an answer, for later turns."""

import json
import re
from typing import Any

from forjinn_spec.checks.json_answers import json_in
from forjinn_spec.checks.patterns import Pattern
from forjinn_spec.spec.plan import Save
from forjinn_spec.text import quote


def saved_value(save: Save, answer: str) -> Any:
    """Raises ValueError, with words that follow "but", when there is nothing to save."""
    if save.pattern:
        return _by_pattern(save.pattern, answer)
    return _by_path(save.path, answer)


def _by_pattern(pattern: Pattern, answer: str) -> str:
    """The first group that took part, or the whole match."""
    match = pattern.search(answer)
    if match:
        groups = [group for group in match.groups() if group is not None]
        text: str = groups[0] if groups else match[0]
        if text.strip():
            return text
    raise ValueError(f"nothing in the answer matches {quote(pattern.source)}")


def _by_path(path: str, answer: str) -> Any:
    value = json_in(answer)
    for step in re.findall(r"[^.\[\]'\"]+", path.removeprefix("$")):
        value = _child(value, step)
    if value is None or value == "":
        raise ValueError(f"the answer's JSON has nothing at {quote(path)}")
    return value if isinstance(value, str | dict | list) else json.dumps(value)


def _child(value: Any, step: str) -> Any:
    if isinstance(value, dict):
        return value.get(step)
    if isinstance(value, list) and re.fullmatch(r"-?[0-9]{1,9}", step) and -len(value) <= int(step) < len(value):
        return value[int(step)]
    return None
