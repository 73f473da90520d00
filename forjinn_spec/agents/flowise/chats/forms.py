"""A form's values, from the lines of `name: value` in which the server stores them."""

import re
from typing import Any

from forjinn_spec import coerce
from forjinn_spec.flow import Flow

_FIELD_LINE = re.compile(r"\w+: .*")


def field_types(trace: list[dict[str, Any]], flow: Flow | None) -> dict[str, str] | None:
    """The type of each field by its name. Empty for a flow that starts with a prompt, and None when unknown."""
    if trace:
        start = coerce.mapping(coerce.mapping(trace[0].get("data")).get("input"))
        fields = coerce.mappings(coerce.mapping(start.get("form")).get("inputs"))
        return {coerce.text(field.get("name")): coerce.text(field.get("type")) for field in fields}
    if flow and flow.form_fields is not None:
        return dict.fromkeys(flow.form_fields, "string")
    return None


def looks_like_a_form(content: str) -> bool:
    return all(_FIELD_LINE.fullmatch(line) for line in content.split("\n"))


def form_in(content: str, types: dict[str, str]) -> dict[str, Any] | None:
    """None unless the text starts with one of the fields. A value may have several lines."""
    texts: dict[str, str] = {}
    current = ""
    for line in content.split("\n"):
        name, separator, value = line.partition(": ")
        if separator and name in types and name not in texts:
            current = name
            texts[name] = value
        elif current:
            texts[current] += f"\n{line}"
        else:
            return None
    return {name: _typed(text, types[name]) for name, text in texts.items()}


def _typed(text: str, field_type: str) -> Any:
    if field_type == "boolean" and text in ("true", "false"):
        return text == "true"
    if field_type == "number":
        number = coerce.parsed(text)
        if type(number) in (int, float) and str(number) == text:
            return number
    return text
