"""Patterns for `matches` that find just what JavaScript finds."""

import re

from forjinn_spec.authoring.promptfoo.losses import NotCarried

_SPECIAL = re.compile(r"[\\.^$*+?()\[\]{}|\x08]|^/|\A\s|\s\Z")
_TOKEN = re.compile(
    r"\\k<\w+>|\\c[A-Za-z]|\\x[0-9a-fA-F]{2}|\\u[0-9a-fA-F]{4}|\\.|\(\?<?[:=!]|\(\?<\w+>|\(\?|\{\d+(?:,\d*)?\}"
    r"|\[(?:\\.|[^\]\\])*\]|.",
    re.DOTALL,
)
_CLASS_TOKEN = re.compile(r"\\c[A-Za-z]|\\x[0-9a-fA-F]{2}|\\u[0-9a-fA-F]{4}|\\.|.", re.DOTALL)
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
# JavaScript's digits and word characters are those of ASCII, and its `$` does not match before a last line end.
_OUTSIDE_A_CLASS = {
    r"\d": "[0-9]",
    r"\D": "[^0-9]",
    r"\w": "[A-Za-z0-9_]",
    r"\W": "[^A-Za-z0-9_]",
    r"\b": r"(?a:\b)",
    r"\B": r"(?a:\B)",
    ".": r"[^\n\r\u2028\u2029]",
    "$": r"\Z",
    "{": r"\{",
    "[^]": r"[\s\S]",
    "[]": "(?!)",
}
_INSIDE_A_CLASS = {
    r"\d": "0-9",
    r"\D": r"\x00-/:-\U0010ffff",
    r"\w": "A-Za-z0-9_",
    r"\W": r"\x00-/:-@\[-\^`\{-\U0010ffff",
    r"\b": r"\x08",
    "[": r"\[",
}
_SAME_ESCAPES = "fnrstvS"


def literal(text: str) -> str:
    """A pattern for this very text, which stays as readable as it can."""
    return _SPECIAL.sub(lambda special: _escaped(special[0]), text)


def _escaped(character: str) -> str:
    if character == "\b":
        return r"\x08"
    return f"[{character}]" if character.isspace() else "\\" + character


def from_javascript(source: str) -> str:
    """The counterpart of `new RegExp(source)`, which has no flags."""
    pattern = "".join(_translated(token) for token in _TOKEN.findall(source))
    return "\\" + pattern if pattern.startswith("/") else pattern


def _translated(token: str) -> str:
    if token == "(?":
        raise NotCarried("flags inside a pattern are not converted")
    if token in _OUTSIDE_A_CLASS:
        return _OUTSIDE_A_CLASS[token]
    if token.startswith(r"\k<"):
        return f"(?P={token[3:-1]})"
    if token.startswith("[") and len(token) > 1:
        return f"[{_class_content(token[1:-1])}]"
    return _escape(token)


def _class_content(content: str) -> str:
    tokens = _CLASS_TOKEN.findall(content)
    sets = (r"\d", r"\D", r"\w", r"\W", r"\s", r"\S")
    parts = []
    for position, token in enumerate(tokens):
        neighbours = tokens[max(position - 1, 0) : position + 2]
        if token == "-" and any(neighbour in sets for neighbour in neighbours):
            parts.append(r"\-")  # Beside a set it makes no range.
        else:
            parts.append(_INSIDE_A_CLASS.get(token) or _escape(token))
    return "".join(parts)


def _escape(token: str) -> str:
    if _SURROGATE.match(token):
        raise NotCarried(f"{token} is half of a character here; write the character itself")
    if token.startswith(r"\c") and len(token) == 3:
        return f"\\x{ord(token[2]) % 32:02x}"
    is_letter_escape = len(token) == 2 and token[0] == "\\" and token[1].isalpha()
    if is_letter_escape and token[1] not in _SAME_ESCAPES:
        raise NotCarried(f"JavaScript reads {token} as a plain letter, which is hardly what was meant")
    return token
