"""From a check's typed fields to its JSON Schema, and from a spec's values back to the check."""

import dataclasses
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, Literal, get_args, get_origin, get_type_hints

from forjinn_spec.checks.base import BoundCheck, Invalid
from forjinn_spec.checks.patterns import Pattern
from forjinn_spec.codec import optional_of

Schema = dict[str, Any]

# `x-read` tells the compiler how to read a YAML scalar. The types are wide because editors read `007` as a number.
TEXT: Schema = {"type": ["string", "number", "boolean"], "x-read": "text", "pattern": r"\S"}
NUMBER: Schema = {"type": ["number", "string"], "x-read": "number", "pattern": r"\{\{"}
INTEGER: Schema = {**NUMBER, "type": ["integer", "string"], "x-read": "integer"}
FLAG: Schema = {"type": "boolean", "x-read": "flag"}
DATA: Schema = {"type": "object", "x-read": "data"}
CHECKS: Schema = {"$ref": "#/$defs/checks"}

# How a table's cell is read: commas separate names, and a cell that starts with { holds options.
NAMES: dict[str, Any] = {"x-names": True}
STRUCTURED: dict[str, Any] = {"x-structured": True}


@dataclasses.dataclass(eq=False)
class Shaped:
    """In `Annotated`, the schema of an option whose type does not imply one."""

    schema: Schema


Data = Annotated[dict[str, Any], Shaped({**DATA, "minProperties": 1})]
Checks = Annotated[tuple[BoundCheck, ...], Shaped(CHECKS)]
_SIMPLE = {str: TEXT, Pattern: TEXT, int: INTEGER, float: NUMBER, bool: FLAG, dict: DATA}


@dataclass(frozen=True)
class Option:
    field: str
    key: str
    hint: Any
    default: Any
    description: str
    schema: Schema

    @property
    def required(self) -> bool:
        return self.default is dataclasses.MISSING


def options_of(kind: type) -> tuple[Option, ...]:
    return _options_of(kind)


@cache
def _options_of(kind: type) -> tuple[Option, ...]:
    """A class's own options come before those that it inherits, so that its first field is the short form."""
    hints, fields = get_type_hints(kind, include_extras=True), {f.name: f for f in dataclasses.fields(kind)}
    own_first = (name for base in kind.__mro__ for name in getattr(base, "__annotations__", ()) if name in fields)
    found = []
    for name in dict.fromkeys(own_first):
        field, hint = fields[name], optional_of(hints[name]) or hints[name]
        default = field.default if field.default_factory is dataclasses.MISSING else field.default_factory()
        description = field.metadata.get("description", "")
        schema = _schema(hint) | field.metadata.get("schema", {})
        found.append(Option(name, field.metadata.get("key") or name, hint, default, description, schema))
    return tuple(found)


def types_of(schema: Schema) -> list[str]:
    kinds = schema.get("type", [])
    return [kinds] if isinstance(kinds, str) else list(kinds)


def one_or_many(item: Schema) -> Schema:
    """Keywords apply only to their own type, so one schema serves both forms with plain errors."""
    many = {"items": item, "minItems": 1}
    if "array" in types_of(item):
        return {"type": "array", **many}
    return {**item, **many, "type": [*types_of(item), "array"]}


def _schema(hint: Any) -> Schema:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return dict(arguments[1].schema)
    if origin is Literal:
        return {"type": "string", "x-read": "text", "enum": list(arguments)}
    if origin in (tuple, list):
        return one_or_many(_schema(arguments[0]))
    if isinstance(hint, type) and dataclasses.is_dataclass(hint):
        return value_schema(hint)
    if (origin or hint) not in _SIMPLE:
        raise TypeError(f"an option cannot have the type {hint}; use str, int, float, bool, dict or a tuple of these")
    return _SIMPLE[origin or hint]


def is_bare(kind: type) -> bool:
    """Whether the name alone is a whole check."""
    return not any(option.required for option in options_of(kind))


def takes_mapping(kind: type) -> bool:
    """Whether a mapping under this check is its one value, and not a mapping of options."""
    options = options_of(kind)
    return len(options) == 1 and ("$ref" in options[0].schema or options[0].schema.get("x-read") == "data")


def value_schema(kind: type) -> Schema:
    """What may follow the check's name: its first option, or a mapping of all of them."""
    options = options_of(kind)
    if takes_mapping(kind):
        return options[0].schema
    long: Schema = {
        "properties": {o.key: o.schema | ({"description": o.description} if o.description else {}) for o in options},
        "required": [option.key for option in options if option.required],
        "additionalProperties": False,
    }
    short = options[0].schema if options and not any(option.required for option in options[1:]) else {}
    if "enum" in short:  # It would bind the other forms too.
        short = {key: rule for key, rule in short.items() if key != "enum"}
        short |= {"if": {"type": "string"}, "then": {"enum": options[0].schema["enum"]}}
    kinds = [*types_of(short), "object", *(["null", "boolean"] if is_bare(kind) else [])]
    return {**short, **long, "type": list(dict.fromkeys(kinds))} | ({"x-bare": True} if is_bare(kind) else {})


def as_options(kind: type, value: Any) -> dict[str, Any]:
    """A validated value in its long form."""
    if isinstance(value, dict) and not takes_mapping(kind):
        return value
    if value is False:
        raise Invalid("a check cannot be turned off with false", "remove it, or put it under `not:` for the opposite")
    return {} if value is None or value is True else {options_of(kind)[0].key: value}


def build(kind: type, value: Any) -> Any:
    given = as_options(kind, value)
    return kind(**{o.field: _convert(o.hint, given[o.key]) for o in options_of(kind) if o.key in given})


def _convert(hint: Any, value: Any) -> Any:
    if get_origin(hint) in (tuple, list):
        items = value if isinstance(value, list) else [value]
        return get_origin(hint)(_convert(get_args(hint)[0], item) for item in items)
    if isinstance(hint, type) and dataclasses.is_dataclass(hint):
        return build(hint, value)
    return Pattern(value) if hint is Pattern else value
