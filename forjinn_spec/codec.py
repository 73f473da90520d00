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


_COMPACT_ENCODER = json.JSONEncoder(default=vars, check_circular=False, separators=(",", ":"))


def dumps(value: object) -> str:
    """Compact JSON, with every field of each dataclass. Stored runs hold this form, so it may never change."""
    return _COMPACT_ENCODER.encode(value)


def encode(value: object, sparse: bool = False) -> Any:
    """The value as plain data. `sparse` leaves out the fields that hold their default."""
    if dataclasses.is_dataclass(value):
        data = {}
        for field in dataclasses.fields(value):
            item = getattr(value, field.name)
            if sparse and item == field.default:
                continue
            data[field.name] = encode(item, sparse)
        return data
    if isinstance(value, dict):
        return {key: encode(item, sparse) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [encode(item, sparse) for item in value]
    if isinstance(value, Enum):
        return value.value
    return value


def loads(text: str | bytes) -> Any:
    """Strict JSON: NaN and runaway nesting are a ValueError like any other fault."""
    try:
        return json.loads(text, parse_constant=_reject_constant)
    except RecursionError:
        raise ValueError("the data is nested too deeply") from None


def _reject_constant(name: str) -> None:
    raise ValueError(f"{name} is not JSON")


def decode(kind: type[T], data: Any) -> T:
    """Build `kind` from plain data. Unknown keys are ignored; data of the wrong shape is a ValueError."""
    try:
        decoder = _decoder(cast(Any, kind))
        return cast(T, decoder(data))
    except (TypeError, AttributeError) as error:
        raise ValueError(str(error)) from None


def optional_of(hint: Any) -> Any:
    """`X` for the hint `X | None`, else None."""
    if get_origin(hint) not in (Union, types.UnionType):
        return None
    others = [member for member in get_args(hint) if member is not types.NoneType]
    return others[0] if len(others) == 1 else None


@cache
def _decoder(hint: Any) -> _Decoder:
    """The function that turns plain data into this type. Reading type hints is slow, so each is built once."""
    inner_hint = optional_of(hint)
    if inner_hint:
        decode_inner = _decoder(inner_hint)
        return lambda data: None if data is None else decode_inner(data)
    if get_origin(hint) is tuple:
        decode_item = _decoder(get_args(hint)[0])
        return lambda data: tuple([decode_item(item) for item in data])
    if get_origin(hint) is dict:
        decode_value = _decoder(get_args(hint)[1])
        return lambda data: {key: decode_value(value) for key, value in data.items()}
    if isinstance(hint, type) and dataclasses.is_dataclass(hint):
        return _dataclass_decoder(hint)
    if isinstance(hint, type) and issubclass(hint, Enum):
        return hint
    if hint in _JSON_TYPES:
        return _scalar_decoder(hint)
    return lambda data: data


def _dataclass_decoder(kind: type) -> _Decoder:
    decoders = {name: _decoder(hint) for name, hint in get_type_hints(kind).items()}
    required = [field.name for field in dataclasses.fields(kind) if not _has_default(field)]

    def decode_dataclass(data: Any) -> Any:
        arguments = {name: decoders[name](value) for name, value in data.items() if name in decoders}
        for name in required:
            if name not in arguments:
                raise ValueError(f'{kind.__name__} needs "{name}"')
        return kind(**arguments)

    return decode_dataclass


def _scalar_decoder(kind: type) -> _Decoder:
    accepted = (int, float) if kind is float else kind

    def decode_scalar(data: Any) -> Any:
        if isinstance(data, accepted):
            return data
        if kind is int and isinstance(data, float) and data.is_integer():  # To JSON, 12.0 is a whole number.
            return int(data)
        raise ValueError(f"{data!r:.40} is not of type {_JSON_TYPES[kind]}")

    return decode_scalar


def schema_of(hint: Any, definitions: dict[str, Any]) -> dict[str, Any]:
    """The schema of `encode`'s output. Each dataclass is added to `definitions` once."""
    inner_hint = optional_of(hint)
    if inner_hint:
        return {"anyOf": [schema_of(inner_hint, definitions), {"type": "null"}]}
    if get_origin(hint) is tuple:
        return {"type": "array", "items": schema_of(get_args(hint)[0], definitions)}
    if get_origin(hint) is dict:
        return {"type": "object", "additionalProperties": schema_of(get_args(hint)[1], definitions)}
    if isinstance(hint, type) and dataclasses.is_dataclass(hint):
        if hint.__name__ not in definitions:
            definitions[hint.__name__] = _dataclass_schema(hint, definitions)
        return {"$ref": f"#/$defs/{hint.__name__}"}
    if isinstance(hint, type) and issubclass(hint, Enum):
        return {"enum": [member.value for member in hint]}
    if hint in _JSON_TYPES:
        return {"type": _JSON_TYPES[hint]}
    return {}


def _dataclass_schema(kind: type, definitions: dict[str, Any]) -> dict[str, Any]:
    hints = get_type_hints(kind)
    fields = dataclasses.fields(kind)
    return {
        "description": " ".join((kind.__doc__ or "").split()),
        "type": "object",
        "required": [field.name for field in fields if not _has_default(field)],
        "properties": {field.name: schema_of(hints[field.name], definitions) for field in fields},
    }


def _has_default(field: dataclasses.Field[Any]) -> bool:
    return field.default is not dataclasses.MISSING or field.default_factory is not dataclasses.MISSING
