"""Taking a value from an answer, for later turns."""

import json
import re
from typing import Any

from forjinn_spec.checks.matching import json_in
from forjinn_spec.spec.plan import Save
from forjinn_spec.text import quote


def saved_value(save: Save, answer: str) -> Any:
    """Raises ValueError, with words that follow "but", when there is nothing to save."""
    if save.pattern:
        match = save.pattern.search(answer)
        if not match or not (text := next((group for group in match.groups() if group is not None), match[0])).strip():
            raise ValueError(f"nothing in the answer matches {quote(save.pattern.source)}")
        return text
    value = json_in(answer)
    for step in re.findall(r"[^.\[\]'\"]+", save.path.removeprefix("$")):
        if isinstance(value, list) and re.fullmatch(r"-?[0-9]{1,9}", step) and -len(value) <= int(step) < len(value):
            value = value[int(step)]
        else:
            value = value.get(step) if isinstance(value, dict) else None
    if value is None or value == "":
        raise ValueError(f"the answer's JSON has nothing at {quote(save.path)}")
    return value if isinstance(value, str | dict | list) else json.dumps(value)
