"""Reading JSON whose shape nobody guarantees."""

import json
import math
import re
from contextlib import suppress
from typing import Any

from forjinn_spec import codec, limits


def mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def mappings(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def text(value: Any) -> str:
    return value if isinstance(value, str) else "" if value is None else json.dumps(storable(value), ensure_ascii=False)


def amount(value: Any) -> float | None:
    usable = isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value < 1e15
    return value if usable else None


def tokens(value: Any) -> int | None:
    number = amount(int(value) if isinstance(value, str) and re.fullmatch(r"[0-9]{1,12}", value) else value)
    return None if number is None else int(number)


def first(values: dict[str, Any], *keys: str) -> Any:
    return next((values[key] for key in keys if values.get(key) is not None), None)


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
    return value if value is None or isinstance(value, str | int) else str(value)
