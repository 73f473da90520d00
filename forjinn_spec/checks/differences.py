"""How data differs from the keys and values that a check asks for."""

from typing import Any

from forjinn_spec.text import show


def difference(wanted: Any, got: Any, path: str = "", allow_quoted: bool = False) -> str:
    """How `got` fails to contain `wanted`, or "" when it does. With `allow_quoted`, 17 equals "17"."""
    if isinstance(wanted, dict) and isinstance(got, dict):
        for key, value in wanted.items():
            key_path = f"{path}.{key}" if path else key
            if key not in got:
                return f'"{key_path}" is missing (the keys are {show(list(got))})'
            found = difference(value, got[key], key_path, allow_quoted)
            if found:
                return found
        return ""

    if isinstance(wanted, list) and isinstance(got, list) and len(wanted) == len(got):
        for index, item in enumerate(wanted):
            found = difference(item, got[index], f"{path}[{index}]", allow_quoted)
            if found:
                return found
        return ""

    # To Python, True equals 1. To JSON it does not.
    if wanted == got and isinstance(wanted, bool) == isinstance(got, bool):
        return ""
    if allow_quoted and (_is_quoted_form(wanted, got) or _is_quoted_form(got, wanted)):
        return ""
    place = f'"{path}"' if path else "the value"
    return f"{place} is {show(got)}, not {show(wanted)}"


def _is_quoted_form(text: Any, value: Any) -> bool:
    """Whether `text` is a number or a boolean written as text, such as "17" for 17."""
    return isinstance(text, str) and isinstance(value, int | float) and text == show(value)
