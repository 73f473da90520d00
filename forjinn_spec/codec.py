"""Frozen dataclasses to JSON and back, and the JSON Schema of that form."""

import dataclasses
import json
import types
from collections.abc import Callable
from enum import Enum
from functools import cache
from typing import Any, TypeVar, Union, cast, get_args, get_origin, get_type_hints

T = TypeVar("T")
_Decoder = Callable[[Any], Any]
_JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", type(None): "null"}


@cache
def field_names(kind: type) -> tuple[str, ...]:
    return tuple(field.name for field in dataclasses.fields(kind))


dumps: Callable[[object], str] = json.JSONEncoder(default=vars, check_circular=False, separators=(",", ":")).encode


def encode(value: object, sparse: bool = False) -> Any:
    """Plain data. `sparse` leaves out the fields that hold their default."""
    if dataclasses.is_dataclass(value):
        fields = [f for f in dataclasses.fields(value) if not (sparse and getattr(value, f.name) == f.default)]
        return {f.name: encode(getattr(value, f.name), sparse) for f in fields}
    if isinstance(value, dict):
        return {key: encode(item, sparse) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [encode(item, sparse) for item in value]
    return value.value if isinstance(value, Enum) else value


def loads(text: str | bytes) -> Any:
    """Strict JSON: NaN and runaway nesting are a ValueError like any other fault."""
    try:
        return json.loads(text, parse_constant=_no_constant)
    except RecursionError:
        raise ValueError("the data is nested too deeply") from None


def _no_constant(name: str) -> None:
    raise ValueError(f"{name} is not JSON")


def decode(kind: type[T], data: Any) -> T:
    """Build `kind` from plain data. Unknown keys are ignored; data of the wrong shape is a ValueError."""
    try:
        return cast(T, _decoder(cast(Any, kind))(data))
    except (TypeError, AttributeError) as error:
        raise ValueError(str(error)) from None


def optional_of(hint: Any) -> Any:
    """`X` for the hint `X | None`, else None."""
    if get_origin(hint) in (Union, types.UnionType) and len(get_args(hint)) == 2 and type(None) in get_args(hint):
        return next(part for part in get_args(hint) if part is not type(None))
    return None


@cache
def _decoder(hint: Any) -> _Decoder:
    if inner := optional_of(hint):
        present = _decoder(inner)
        return lambda data: None if data is None else present(data)
    if get_origin(hint) is tuple:
        item = _decoder(get_args(hint)[0])
        return lambda data: tuple([item(each) for each in data])
    if get_origin(hint) is dict:
        value = _decoder(get_args(hint)[1])
        return lambda data: {key: value(each) for key, each in data.items()}
    if isinstance(hint, type) and dataclasses.is_dataclass(hint):
        parts = {name: _decoder(part) for name, part in get_type_hints(hint).items()}
        return lambda data: hint(**{name: parts[name](each) for name, each in data.items() if name in parts})
    if isinstance(hint, type) and issubclass(hint, Enum):
        return hint
    if hint in _JSON_TYPES:
        allowed = (int, float) if hint is float else hint
        return lambda data: data if isinstance(data, allowed) else _converted(data, hint)
    return lambda data: data


def _converted(data: object, hint: type) -> int:
    if hint is int and isinstance(data, float) and data.is_integer():  # To JSON, 12.0 is a whole number.
        return int(data)
    raise ValueError(f"{data!r:.40} is not of type {_JSON_TYPES[hint]}")


def schema_of(hint: Any, definitions: dict[str, Any]) -> dict[str, Any]:
    """The schema of `encode`'s output. Each dataclass is added to `definitions` once."""
    if inner := optional_of(hint):
        return {"anyOf": [schema_of(inner, definitions), {"type": "null"}]}
    if get_origin(hint) is tuple:
        return {"type": "array", "items": schema_of(get_args(hint)[0], definitions)}
    if get_origin(hint) is dict:
        return {"type": "object", "additionalProperties": schema_of(get_args(hint)[1], definitions)}
    if isinstance(hint, type) and dataclasses.is_dataclass(hint):
        if hint.__name__ not in definitions:
            hints, fields = get_type_hints(hint), dataclasses.fields(hint)
            definitions[hint.__name__] = {
                "description": " ".join((hint.__doc__ or "").split()),
                "type": "object",
                "required": [f.name for f in fields if f.default is f.default_factory is dataclasses.MISSING],
                "properties": {f.name: schema_of(hints[f.name], definitions) for f in fields},
            }
        return {"$ref": f"#/$defs/{hint.__name__}"}
    if isinstance(hint, type) and issubclass(hint, Enum):
        return {"enum": [member.value for member in hint]}
    return {"type": _JSON_TYPES[hint]} if hint in _JSON_TYPES else {}
