"""Putting a test's variables into promptfoo's templates. Only `{{ name }}` is filled in, and values stay data."""

import json
import re
from collections.abc import Callable, Mapping
from typing import Any

from forjinn_spec.authoring.promptfoo.losses import NotCarried
from forjinn_spec.text import quote

Variables = Mapping[str, Any]

_TAG = re.compile(r"\{\{(.*?)\}\}|\{[%#].*?[%#]\}", re.DOTALL)
_NAME = re.compile(r"\{\{\s*(\w+)")
_PATH = re.compile(r"[^\W\d]\w*(\.\w+)*")
_FILTERS: dict[str, Callable[[Any], str]] = {
    "trim": lambda value: text_of(value).strip(),
    "upper": lambda value: text_of(value).upper(),
    "lower": lambda value: text_of(value).lower(),
    "safe": lambda value: text_of(value),
    "dump": lambda value: json.dumps(value, ensure_ascii=False, separators=(",", ":")),
}


def text_of(value: Any) -> str:
    """A single value as JavaScript writes it."""
    if isinstance(value, dict | list) or value is None:
        raise NotCarried("a text or a number is needed here")
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return value if isinstance(value, str) else json.dumps(value)


def names_in(template: str) -> list[str]:
    return _NAME.findall(template)


def has_own_words(template: str) -> bool:
    """Whether the template holds both a variable and words around it."""
    return bool(names_in(template)) and any(character.isalpha() for character in _TAG.sub("", template))


def fill(template: str, variables: Variables) -> str:
    return _TAG.sub(lambda tag: _filled_tag(tag, variables), template)


def value_text(name: str, value: Any, variables: Variables) -> str:
    """A variable's value as text, without the line end that a YAML block gives it."""
    if isinstance(value, dict | list) or value is None:
        raise NotCarried(f"the variable {quote(name)} is not a text or a number")
    text = text_of(value).removesuffix("\n")
    if any(other in variables or other == "env" for other in names_in(text)):
        raise NotCarried(f"the variable {quote(name)} holds a template of its own")
    return text


def _filled_tag(tag: re.Match[str], variables: Variables) -> str:
    path, *filters = [part.strip() for part in (tag[1] or "").split("|")]
    if not _PATH.fullmatch(path) or any(name not in _FILTERS for name in filters):
        raise NotCarried(f"{quote(tag[0], 60)} is more than a variable, and templates are not run")
    value: Any = variables
    for step in path.split("."):
        if not isinstance(value, Mapping) or step not in value:
            raise NotCarried(f"the test has no variable {quote(path)}")
        value = value[step]
    for name in filters:
        value = _FILTERS[name](value)
    return value_text(path, value, variables)
