"""A form for any check, derived from its options' schema, and the line of YAML that a filled one stands for."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from forjinn_spec.authoring.yaml_text import inline
from forjinn_spec.checks.base import Check
from forjinn_spec.checks.options import Option, options_of, takes_mapping, types_of


@dataclass(frozen=True)
class Field:
    """`widget` is flag, choice, number, text, lines (a list, one item on each) or yaml."""

    option: Option
    widget: str


def _widget(schema: dict[str, Any]) -> str:
    read, kinds = schema.get("x-read"), types_of(schema)
    if read == "text":
        return "choice" if "enum" in schema else "lines" if "array" in kinds else "text"
    return {"flag": "flag", "number": "number", "integer": "number"}.get(str(read), "yaml")


def fields_of(kind: type[Check]) -> list[Field]:
    return [Field(option, _widget(option.schema)) for option in options_of(kind)]


def _written(field: Field, typed: str, nested: bool) -> str:
    if field.widget == "lines":
        lines = [line.strip() for line in typed.splitlines() if line.strip()]
        return inline(lines if lines[1:] else lines[0], nested)
    if field.widget == "yaml":
        return typed if typed[0] in "[{" or ": " not in typed else f"{{{typed}}}"
    return "true" if field.widget == "flag" else typed if field.widget == "number" else inline(typed, nested)


def line_of(kind: type[Check], form: Mapping[str, str]) -> str:
    fields = fields_of(kind)
    filled = [(field, typed) for field in fields if (typed := form.get(f"option.{field.option.key}", "").strip())]
    if not filled:
        return kind.check_name
    if takes_mapping(kind) or (len(filled) == 1 and filled[0][0] is fields[0]):
        return f"{kind.check_name}: {_written(*filled[0], nested=False)}"
    pairs = (f"{field.option.key}: {_written(field, typed, nested=True)}" for field, typed in filled)
    return f"{kind.check_name}: {{{', '.join(pairs)}}}"
