"""`headers` in forjinn.yaml: what may be a header, and the server that each is meant for."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from forjinn_spec.checks.base import Invalid
from forjinn_spec.checks.options import TEXT, Schema
from forjinn_spec.diagnostics import Problems
from forjinn_spec.spec.reporting import reporting
from forjinn_spec.spec.tree import Map
from forjinn_spec.text import quote

_VARIABLE: Schema = {
    **TEXT,
    "description": "The name of the environment variable that holds the value.",
    "pattern": "^[A-Za-z_][A-Za-z0-9_]*$",
    "x-remedy": "write the variable's name, not its value",
}
HEADERS: Schema = {
    "type": "object",
    "description": "Headers for every request to `host`: a text, or {env: VARIABLE} for a secret.",
    "additionalProperties": {
        "type": ["string", "object"],
        "x-read": "text",
        "properties": {"env": _VARIABLE},
        "required": ["env"],
        "additionalProperties": False,
    },
}
_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+")  # A token of RFC 9110.
_OF_THE_CONNECTION = re.compile(
    r"host|connection|keep-alive|upgrade|expect|te|trailer|transfer-encoding|accept-encoding"
    r"|content-(?:length|type|encoding)|proxy-(?:authorization|connection)"
)
_HOLDS_A_SECRET = re.compile(r"authorization|cookie|secret|password|token|api-?key|subscription-key")
_PLACEHOLDER = re.compile(r"\$\{|\{\{|(?:^| )\$[A-Za-z_]\w*$")


class Header(NamedTuple):
    """A header as the settings give it. A secret's value is never held here."""

    name: str
    value: str = ""
    variable: str = ""  # The environment variable that holds its value instead.


class HeaderSet(NamedTuple):
    """The `headers` of the file's top, or of one environment."""

    host: str  # The server that they are for. Empty when the file names none.
    headers: tuple[Header, ...]


def check_name(name: str, earlier: Sequence[str] = ()) -> None:
    """Raises Invalid unless a header of this name may be sent after those."""
    if not _NAME.fullmatch(name):
        raise Invalid(f"{quote(name)} cannot be a header's name", "use letters, digits and -, as in X-Team")
    if _OF_THE_CONNECTION.fullmatch(name.lower()):
        raise Invalid(f"the header {name} belongs to the connection, and cannot be set", "remove it")
    if name.lower() in (other.lower() for other in earlier):
        raise Invalid(f"the header {name} is given twice", "keep one; capitals make no difference")


def check_value(value: str, what: str) -> None:
    """Raises Invalid, which never quotes the value."""
    if not value.strip():
        raise Invalid(f"{what} is empty", "give it a value, or remove the header")
    if not (value.isascii() and value.isprintable()):
        remedy = "keep to ASCII letters, digits and punctuation, on one line"
        raise Invalid(f"{what} holds characters that no header may have", remedy)


def with_layer(sets: Sequence[HeaderSet], layer: Map, host: str, problems: Problems) -> tuple[HeaderSet, ...]:
    """The sets after one more layer of the file. `host` is the file's host once that layer is laid."""
    bound = [each._replace(host=each.host or host) for each in sets]
    if "headers" not in layer.values:
        return tuple(bound)
    headers: list[Header] = []
    for name, value in layer.validated("headers").items():
        with reporting(problems, layer.mapping("headers")[name]):
            check_name(name, [header.name for header in headers])
            headers.append(_header(name, value))
    return (*bound, HeaderSet(host, tuple(headers)))


def _header(name: str, value: str | dict[str, str]) -> Header:
    if isinstance(value, dict):
        return Header(name, variable=value["env"])
    check_value(value, f"the header {name}")
    remedy = f"put its whole value in an environment variable, and write {name}: {{env: VARIABLE}}"
    if _PLACEHOLDER.search(value):
        raise Invalid(f"variables are not filled in inside the header {name}", remedy)
    if _HOLDS_A_SECRET.search(name.lower()):
        raise Invalid(f"the header {name} holds a secret, which does not belong in the project", remedy)
    return Header(name, value.strip())
