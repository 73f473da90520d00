"""Paths into JSON: JSONPath (RFC 9535), and plain steps such as `items.0.order-id`."""

import json
import re
from functools import cache
from typing import Any

from forjinn_spec.text import count, quote, show

_STEP = re.compile(r"""\['(?P<single>[^']+)'\]|\["(?P<double>[^"]+)"\]|(?P<bare>[^.\[\]'"]+)""")
_INDEX = re.compile(r"-?[0-9]{1,9}")
_QUERY_SYNTAX = re.compile(r"\[\s*[?(*]")


def value_at(path: str, data: Any) -> Any:
    """The one value at this path. Raises ValueError, with words that follow "but", for none or several."""
    values = _select(path, data)
    if len(values) > 1:
        raise ValueError(f"{quote(path)} selects {count(len(values), 'value')}, not one: {show(values)}")
    if not values or values[0] is None or values[0] == "":
        raise ValueError(f"the answer's JSON has nothing at {quote(path)}")
    return values[0]


def _select(path: str, data: Any) -> list[Any]:
    from jsonpath_rfc9535 import JSONPathError

    values: list[Any] = []
    fault = ""
    try:
        values = _environment().find(_with_root(path), data).values()
    except JSONPathError as error:
        fault = str(error)
    except RecursionError:
        raise ValueError(f"{quote(path)} or the answer's JSON is nested too deeply") from None
    if not values:
        values = _select_by_steps(path, data)
    if not values and fault and (_QUERY_SYNTAX.search(path) or ".." in path):
        raise ValueError(f"{quote(path)} cannot be followed as a JSONPath ({fault})")
    return values


def _with_root(path: str) -> str:
    if path.startswith("$"):
        return path
    if path.startswith(("[", ".")):
        return f"${path}"
    return f"$.{path}"


def _select_by_steps(path: str, data: Any) -> list[Any]:
    """Each step is a key of an object or, if it is a number, a position in a list."""
    values = [data]
    for match in _STEP.finditer(path.removeprefix("$")):
        step = match["single"] or match["double"] or match["bare"]
        if values and isinstance(values[0], list) and _INDEX.fullmatch(step):
            selector = str(int(step))
        else:
            selector = json.dumps(step, ensure_ascii=False)
        values = [child for value in values for child in _environment().find(f"$[{selector}]", value).values()]
    return values


@cache
def _environment() -> Any:
    from jsonpath_rfc9535 import JSONPathEnvironment

    environment = JSONPathEnvironment()
    # These two run a pattern with no time limit.
    del environment.function_extensions["match"]
    del environment.function_extensions["search"]
    return environment
