"""Taking a value from an answer, for later turns."""

import json
from typing import Any

from forjinn_spec.checks.json_answers import json_in
from forjinn_spec.checks.json_paths import value_at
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
    value = value_at(path, json_in(answer))
    return value if isinstance(value, str | dict | list) else json.dumps(value)
