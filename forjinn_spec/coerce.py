"""Reading JSON whose shape nobody guarantees."""

import json
import math
import re
from contextlib import suppress
from typing import Any

from forjinn_spec import codec, limits

_LARGEST_AMOUNT = 1e15


def mapping(value: Any) -> dict[str, Any]:
    """The value if it is a mapping, else an empty one."""
    return value if isinstance(value, dict) else {}


def mappings(value: Any) -> list[dict[str, Any]]:
    """The mappings in a list. Anything but a list has none."""
    if not isinstance(value, list):
        return []
    return [item for item in value if isinstance(item, dict)]


def text(value: Any) -> str:
    """A text as it is, null as "", and anything else as JSON."""
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    return json.dumps(storable(value), ensure_ascii=False)


def amount(value: Any) -> float | None:
    """A number that can be a time, a price or a count. None for anything else."""
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return value if 0 <= value < _LARGEST_AMOUNT else None


def tokens(value: Any) -> int | None:
    """A count, written as a number or as a text of digits. None for anything else."""
    if isinstance(value, str) and re.fullmatch(r"[0-9]{1,12}", value):
        return int(value)
    number = amount(value)
    return None if number is None else int(number)


def first(values: dict[str, Any], *keys: str) -> Any:
    """The value of the first of these keys that is there and not null, else None."""
    for key in keys:
        if values.get(key) is not None:
            return values[key]
    return None


def first_text(values: dict[str, Any], *keys: str) -> str:
    """The same as `first`, as text."""
    return text(first(values, *keys))


def parsed(value: Any) -> Any:
    """The data in a text that holds JSON; anything else as it is."""
    if isinstance(value, str):
        with suppress(ValueError):
            return codec.loads(value)
    return value


def storable(value: Any, depth: int = 0) -> Any:
    """Data that can be stored as JSON: no infinity, and no runaway nesting."""
    if depth > limits.NESTING:
        return "…"
    if isinstance(value, dict):
        return {str(key): storable(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [storable(item, depth + 1) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if value is None or isinstance(value, str | int):
        return value
    return str(value)
