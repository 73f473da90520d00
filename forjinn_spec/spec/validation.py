"""Holding a value against a JSON Schema.

Importing jsonschema and walking a large spec with it would add a third to a short run. So a value that plainly fits
is let through here, and jsonschema has the last word on every other. A property test holds the two together.
"""

import operator
import re
from collections.abc import Callable
from functools import cache
from typing import Any

from forjinn_spec.checks.options import Schema, types_of

_TYPES = {str: {"string"}, int: {"integer", "number"}, float: {"number"}, bool: {"boolean"}, type(None): {"null"}}
_TYPES |= {list: {"array"}, dict: {"object"}}
_LIMITS: dict[str, tuple[tuple[type, ...], Callable[[Any, Any], Any]]] = {
    "pattern": ((str,), lambda text, pattern: re.search(pattern, text)),
    "minimum": ((int, float), operator.ge),
    "maximum": ((int, float), operator.le),
    "exclusiveMinimum": ((int, float), operator.gt),
    "minItems": ((list,), lambda items, least: len(items) >= least),
    "minProperties": ((dict,), lambda keys, least: len(keys) >= least),
    "maxProperties": ((dict,), lambda keys, most: len(keys) <= most),
    "required": ((dict,), lambda keys, needed: all(key in keys for key in needed)),
}
# The only reference is to a list of checks. Those are validated one by one, once their variables are filled in.
_NO_LIMITS = ("description", "$ref", "type", "items", "properties", "additionalProperties")


def plainly_fits(value: Any, schema: Schema | bool) -> bool:
    """False whenever there is any doubt, such as a keyword that is not known here."""
    if isinstance(schema, bool):
        return schema
    kind = type(value)
    if "type" in schema and _TYPES.get(kind, set()).isdisjoint(types_of(schema)):
        return False
    for keyword, rule in schema.items():
        if keyword in _LIMITS:
            if kind in _LIMITS[keyword][0] and not _LIMITS[keyword][1](value, rule):
                return False
        elif keyword not in _NO_LIMITS and not keyword.startswith("x-"):
            return False
    if kind is dict:
        known, others = schema.get("properties", {}), schema.get("additionalProperties", True)
        return all(plainly_fits(item, known.get(key, others)) for key, item in value.items())
    return kind is not list or all(plainly_fits(item, schema.get("items", True)) for item in value)


@cache
def validator() -> Any:
    import jsonschema

    return jsonschema.validators.extend(jsonschema.Draft202012Validator, {"$ref": lambda *_: ()})  # type: ignore[no-untyped-call]


def errors_in(value: Any, schema: Schema) -> list[Any]:
    return [] if plainly_fits(value, schema) else list(validator()(schema).iter_errors(value))
