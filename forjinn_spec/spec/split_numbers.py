"""Numbers that YAML cuts in two, because inside brackets a comma separates items: [$1,250]."""

import re

from forjinn_spec.diagnostics import Problem
from forjinn_spec.spec.tree import Node, Scalar
from forjinn_spec.text import brief

_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?")
_BEFORE_THOUSANDS = re.compile(r"(?<!\d)(?<!\d\.)\d{1,3}\Z")
_THOUSANDS = re.compile(r"\d{3}(?!\d)")
_BEFORE_DECIMALS = re.compile(r"(?:^-?|[^\w.-])\d+(?:\.\d{3})*\Z")
_DECIMALS = re.compile(r"\d\d?(?!\d|\.\d)")
_WITH_THOUSANDS_POINTS = re.compile(r"-?[1-9]\d{0,2}(\.\d{3})+")


def split_number(first: Node, second: Node, in_data: bool = False) -> Problem | None:
    """The mistake of two neighbours that may be one number. In free-form data, bare numbers are read as in JSON."""
    if not (isinstance(first, Scalar) and isinstance(second, Scalar) and first.plain and second.plain):
        return None
    if first.line != second.line or first.column + first.length + 1 != second.column:
        return None
    both_bare = _NUMBER.fullmatch(first.text) and _NUMBER.fullmatch(second.text)
    if both_bare and in_data:
        return None
    as_thousands = _BEFORE_THOUSANDS.search(first.text) and _THOUSANDS.match(second.text)
    as_decimals = _BEFORE_DECIMALS.search(first.text) and _DECIMALS.match(second.text)
    if both_bare and not _WITH_THOUSANDS_POINTS.fullmatch(first.text):
        as_decimals = None  # As in [1,2,3].
    if not as_thousands and not as_decimals:
        return None
    typed = brief(f"{first.text},{second.text}", 60)
    message = f"{typed} is ambiguous: inside brackets, YAML cuts it in two at the comma"
    return Problem(
        message, f'for one value, write "{typed}" in quotes; for two, put a space after the comma', first.span
    )
