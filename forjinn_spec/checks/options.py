"""From a check's typed fields to its JSON Schema, and from a spec's values back to the check."""

import dataclasses
from collections.abc import Mapping
from functools import cache
from typing import Annotated, Any, Literal, NamedTuple, get_args, get_origin, get_type_hints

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


class Shaped:
    """In `Annotated`, the schema of an option whose type does not imply one."""

    def __init__(self, schema: Schema) -> None:
        self.schema = schema


Data = Annotated[dict[str, Any], Shaped({**DATA, "minProperties": 1})]
Checks = Annotated[tuple[BoundCheck, ...], Shaped(CHECKS)]
_SCHEMA_BY_TYPE = {str: TEXT, Pattern: TEXT, int: INTEGER, float: NUMBER, bool: FLAG, dict: DATA}


class Option(NamedTuple):
    """One option of a check."""

    field: str  # Its name in Python.
    key: str  # Its name in a spec.
    hint: Any  # Its type, without `| None`.
    default: Any  # `dataclasses.MISSING` when it has none.
    description: str
    schema: Schema

    @property
    def required(self) -> bool:
        return self.default is dataclasses.MISSING


def options_of(kind: type) -> tuple[Option, ...]:
    """A check's options. Its own come before those that it inherits, so that its first field is the short form."""
    return _cached_options_of(kind)


@cache  # Apart from `options_of`, because mypy does not take every class for hashable.
def _cached_options_of(kind: type) -> tuple[Option, ...]:
    hints = get_type_hints(kind, include_extras=True)
    fields = {field.name: field for field in dataclasses.fields(kind)}
    names = []
    for base in kind.__mro__:
        for name in getattr(base, "__annotations__", ()):
            if name in fields and name not in names:
                names.append(name)
    return tuple(_option_for(fields[name], hints[name]) for name in names)


def _option_for(field: dataclasses.Field[Any], hint: Any) -> Option:
    hint = optional_of(hint) or hint
    default = field.default
    if field.default_factory is not dataclasses.MISSING:
        default = field.default_factory()
    return Option(
        field=field.name,
        key=field.metadata.get("key") or field.name,
        hint=hint,
        default=default,
        description=field.metadata.get("description", ""),
        schema=_schema_for(hint) | field.metadata.get("schema", {}),
    )


def types_of(schema: Schema) -> list[str]:
    """The JSON types that a schema allows, always as a list."""
    types = schema.get("type", [])
    return [types] if isinstance(types, str) else list(types)


def one_or_many(item: Schema) -> Schema:
    """The schema of one item or a list of them.

    Keywords apply only to their own type, so one schema serves both forms, with plainer errors than `anyOf` gives.
    """
    many = {"items": item, "minItems": 1}
    if "array" in types_of(item):
        return {"type": "array", **many}
    return {**item, **many, "type": [*types_of(item), "array"]}


def _schema_for(hint: Any) -> Schema:
    origin = get_origin(hint)
    arguments = get_args(hint)
    if origin is Annotated:
        shaped = arguments[1]
        return dict(shaped.schema)
    if origin is Literal:
        return {"type": "string", "x-read": "text", "enum": list(arguments)}
    if origin in (tuple, list):
        return one_or_many(_schema_for(arguments[0]))
    if isinstance(hint, type) and dataclasses.is_dataclass(hint):
        return value_schema(hint)
    plain_type = origin or hint
    if plain_type not in _SCHEMA_BY_TYPE:
        raise TypeError(f"an option cannot have the type {hint}; use str, int, float, bool, dict or a tuple of these")
    return _SCHEMA_BY_TYPE[plain_type]


def is_bare(kind: type) -> bool:
    """Whether the name alone is a whole check."""
    return not any(option.required for option in options_of(kind))


def takes_mapping(kind: type) -> bool:
    """Whether a mapping under this check is its one value, and not a mapping of options."""
    options = options_of(kind)
    if len(options) != 1:
        return False
    schema = options[0].schema
    return "$ref" in schema or schema.get("x-read") == "data"


def value_schema(kind: type) -> Schema:
    """The schema of what may follow the check's name: its first option, or a mapping of all of them."""
    options = options_of(kind)
    if takes_mapping(kind):
        return options[0].schema

    short_form = _short_form_schema(options)
    types = [*types_of(short_form), "object"]
    if is_bare(kind):
        types += ["null", "boolean"]
    schema = short_form | _long_form_schema(options)
    schema["type"] = list(dict.fromkeys(types))
    if is_bare(kind):
        schema["x-bare"] = True
    return schema


def _short_form_schema(options: tuple[Option, ...]) -> Schema:
    """The schema of the first option by itself. Empty when the check has no short form."""
    if not options or any(option.required for option in options[1:]):
        return {}
    schema = dict(options[0].schema)
    if "enum" in schema:
        # Unlike most keywords, `enum` applies to every type, so it would refuse the long form.
        choices = schema.pop("enum")
        schema["if"] = {"type": "string"}
        schema["then"] = {"enum": choices}
    return schema


def _long_form_schema(options: tuple[Option, ...]) -> Schema:
    properties = {}
    for option in options:
        properties[option.key] = dict(option.schema)
        if option.description:
            properties[option.key]["description"] = option.description
    return {
        "properties": properties,
        "required": [option.key for option in options if option.required],
        "additionalProperties": False,
    }


def as_options(kind: type, value: Any) -> dict[str, Any]:
    """A validated value in its long form."""
    if isinstance(value, dict) and not takes_mapping(kind):
        return value
    if value is False:
        raise Invalid("a check cannot be turned off with false", "remove it, or put it under `not:` for the opposite")
    if value is None or value is True:
        return {}
    first_option = options_of(kind)[0]
    return {first_option.key: value}


def build(kind: type, value: Any, defaults: Mapping[str, Any] | None = None) -> Any:
    """The check that a validated value describes. Raises Invalid when its options make no sense together.

    `defaults` are the project's values for options that the spec leaves out.
    """
    given = {**(defaults or {}), **as_options(kind, value)}
    arguments = {}
    for option in options_of(kind):
        if option.key in given:
            arguments[option.field] = _convert(option.hint, given[option.key])
    return kind(**arguments)


def _convert(hint: Any, value: Any) -> Any:
    """A spec's value as the type of the field that takes it."""
    container = get_origin(hint)
    if container in (tuple, list):
        item_hint = get_args(hint)[0]
        items = value if isinstance(value, list) else [value]
        return container(_convert(item_hint, item) for item in items)
    if isinstance(hint, type) and dataclasses.is_dataclass(hint):
        return build(hint, value)
    if hint is Pattern:
        return Pattern(value)
    return value
