"""Schemas in the small part of Zod that a custom tool's settings may hold.

The server does not run that text. Its parser splits on dots, drops comments and counts brackets, even inside quotes.
"""

import json
import re
from typing import Any

Schema = dict[str, Any]

# Letters that look like those which the parser would misread.
_DOT = "\N{ONE DOT LEADER}"
_SLASH = "\N{DIVISION SLASH}"
_QUOTE = "\N{RIGHT DOUBLE QUOTATION MARK}"
_BACKSLASH = "\N{SET MINUS}"
_WIDE_PARENTHESES = str.maketrans("()", "\uff08\uff09")
_WIDE_BRACES = str.maketrans("{}", "\uff5b\uff5d")
_HARMLESS_QUOTATION = re.compile(r'"[^"\'()\[\]{}\\]*"')
_LIMITS = {"minLength": "min", "maxLength": "max", "minItems": "min", "maxItems": "max"}


def writable(text: str, keep_dots: bool = False) -> str:
    """The nearest text that the parser keeps, and in which the server finds no variable."""
    text = " ".join(text.replace("\ufeff", " ").split())
    if not keep_dots:
        text = text.removesuffix(".").replace(".", _DOT)
    text = re.sub(r"/(?=[/*])", _SLASH, text)
    text = re.sub(r'\\(?="|$)', _BACKSLASH, text)
    if '"' in _HARMLESS_QUOTATION.sub("", text):
        text = text.replace('"', _QUOTE)
    if not _is_balanced(text, "(", ")"):
        text = text.translate(_WIDE_PARENTHESES)
    if "{{" in text or not _is_balanced(text, "{", "}"):
        text = text.translate(_WIDE_BRACES)
    return text


def _is_balanced(text: str, opening: str, closing: str) -> bool:
    depth = 0
    for letter in text:
        if letter == opening:
            depth += 1
        elif letter == closing:
            depth -= 1
        if depth < 0:
            return False
    return depth == 0


def is_exact(value: Any) -> bool:
    """Whether this text can be written as it is, as a default or as one of an enum's values."""
    return isinstance(value, str) and '"' not in value and writable(value) == value


def is_name(name: str) -> bool:
    """Whether an argument may be called so."""
    return re.fullmatch(r"[\w$@][\w$@.\[\]-]*", name) is not None and name != "__proto__"


def is_count(value: Any) -> bool:
    """The parser reads no sign and no fraction."""
    return isinstance(value, int) and not isinstance(value, bool) and value >= 0


def text_of(schema: Schema) -> str:
    """A schema of `tool_schemas`, which holds only what can be written, as Zod."""
    text = _type_of(schema)
    for keyword, method in _LIMITS.items():
        if keyword in schema:
            text += f".{method}({schema[keyword]})"
    if "default" in schema:
        text += f".default({_literal(schema['default'])})"
    if "description" in schema:
        text += f".describe({_literal(schema['description'])})"
    return text


def _type_of(schema: Schema) -> str:
    if "enum" in schema:
        values = ", ".join(_literal(value) for value in schema["enum"])
        return f"z.enum([{values}])"
    if schema["type"] == "array":
        # `z.array(…)` would lose the description of its items.
        return text_of(schema["items"]) + ".array()"
    if schema["type"] == "object":
        fields = ", ".join(_field(name, schema) for name in schema["properties"])
        return f"z.object({{ {fields} }})"
    if schema["type"] == "integer":
        return "z.number().int()"
    return f"z.{schema['type']}()"


def _field(name: str, parent: Schema) -> str:
    schema = parent["properties"][name]
    if name in parent.get("required", ()) or "default" in schema:
        return f'"{name}": {text_of(schema)}'
    return f'"{name}": {text_of(schema)}.optional()'


def _literal(value: Any) -> str:
    """The parser knows no escapes."""
    return f'"{value}"' if isinstance(value, str) else json.dumps(value)
