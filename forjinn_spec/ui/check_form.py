"""A form for any check, derived from its options' schema, and the check that a filled form stands for."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from forjinn_spec.authoring.case_draft import CheckDraft
from forjinn_spec.authoring.yaml_text import RawYaml
from forjinn_spec.checks.base import Check
from forjinn_spec.checks.options import Option, options_of, takes_mapping, types_of

Widget = Literal["flag", "choice", "number", "text", "lines", "yaml"]


@dataclass(frozen=True)
class Field:
    """The form's field for one option."""

    option: Option
    widget: Widget
    """How it is entered. `lines` is a list with one item on each line, and `yaml` is typed as in a spec."""


def fields_of(kind: type[Check]) -> list[Field]:
    return [Field(option, _widget_for(option.schema)) for option in options_of(kind)]


def check_from_form(kind: type[Check], form: Mapping[str, str]) -> CheckDraft:
    """The check in its shortest form: a bare name, a name with a value, or a name with options."""
    fields = fields_of(kind)
    values = {}
    for field in fields:
        typed = form.get(f"option.{field.option.key}", "").strip()
        if typed:
            values[field.option.key] = _value_of(field.widget, typed)
    if not values:
        return CheckDraft(kind.check_name)
    filled_keys = list(values)
    if takes_mapping(kind) or filled_keys == [fields[0].option.key]:
        return CheckDraft(kind.check_name, values[filled_keys[0]])
    return CheckDraft(kind.check_name, values)


def _widget_for(schema: dict[str, Any]) -> Widget:
    read_as = schema.get("x-read")
    if read_as == "flag":
        return "flag"
    if read_as in ("number", "integer"):
        return "number"
    if read_as != "text":
        return "yaml"
    if "enum" in schema:
        return "choice"
    return "lines" if "array" in types_of(schema) else "text"


def _value_of(widget: Widget, typed: str) -> Any:
    if widget == "flag":
        return True
    if widget == "number":
        return RawYaml(typed)
    if widget == "lines":
        lines = [line.strip() for line in typed.splitlines() if line.strip()]
        return lines[0] if len(lines) == 1 else lines
    if widget == "yaml":
        is_mapping_without_braces = ": " in typed and not typed.startswith(("[", "{"))
        return RawYaml("{" + typed + "}" if is_mapping_without_braces else typed)
    return typed
