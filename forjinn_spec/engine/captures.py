"""Taking a value from an answer, for later turns."""

import json
import re
from typing import Any

from forjinn_spec.checks.json_answers import json_in
from forjinn_spec.checks.json_paths import value_at
from forjinn_spec.checks.patterns import Pattern
from forjinn_spec.checks.reading import as_read, plain_typography
from forjinn_spec.spec.plan import Save
from forjinn_spec.text import quote


def saved_value(save: Save, answer: str) -> Any:
    """Raises ValueError, with words that follow "but", when there is nothing to save."""
    if save.pattern:
        return _by_pattern(save.pattern, answer, save.as_written)
    return _by_path(save.path, answer)


def _by_pattern(pattern: Pattern, answer: str, as_written: bool) -> str:
    """The value as written, unless markup or typography hid it, cut it short, stuck to it or struck it out."""
    value = _matched(pattern, answer)
    if not as_written:
        read = _matched(pattern, as_read(answer))
        bare = plain_typography(value).replace("**", "").replace("`", "")
        is_struck_out = any(value in struck for struck in re.findall(r"~~([^~\n]+)~~", answer))
        if is_struck_out or (read and read.startswith(bare) and "\n" not in value):
            value = read
    if not value:
        raise ValueError(f"nothing in the answer matches {quote(pattern.source)}")
    return value


def _matched(pattern: Pattern, text: str) -> str:
    """The first group that took part, or the whole match; "" if that is blank or there is none."""
    match = pattern.search(text)
    if not match:
        return ""
    groups = [group for group in match.groups() if group is not None]
    value: str = groups[0] if groups else match[0]
    return value if value.strip() else ""


def _by_path(path: str, answer: str) -> Any:
    value = value_at(path, json_in(answer))
    return value if isinstance(value, str | dict | list) else json.dumps(value)
