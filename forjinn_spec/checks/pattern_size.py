"""How much the regex library unrolls when it compiles counted repeats, such as a{1000}."""

import re
from dataclasses import dataclass

from forjinn_spec import limits

_TOKEN = re.compile(
    r"\\.|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]\\])*\]"  # An escape or a set, in which brackets mean nothing.
    r"|(?P<flags>\(\?[\w-]+\))|\{0*(?P<times>\d{1,12})\d*(?:,\d*)?\}|.",
    re.DOTALL,
)
# Comments and nested sets can hide brackets from the tokens above.
_HIDES_BRACKETS = re.compile(r"\(\?#|\(\?[\w-]*(?:x|V1)|\[:(?!\^?\w+:\])")
_MOST_PARTS_AT_THE_LIMIT = 10


@dataclass
class _Size:
    """What a part of a pattern unrolls to."""

    repeats: int = 1  # How often its most repeated piece is written out.
    total: int = 1  # How many pieces are written out in all.


def is_too_large(source: str) -> bool:
    """Whether a piece is repeated more often than the limit, or many pieces nearly as often."""
    if _HIDES_BRACKETS.search(source):
        return _as_if_all_groups_nest(source) > limits.PATTERN_REPEATS
    size = _size_of(source)
    unrolled = size.total - len(source)
    return size.repeats > limits.PATTERN_REPEATS or unrolled > _MOST_PARTS_AT_THE_LIMIT * limits.PATTERN_REPEATS


def _size_of(source: str) -> _Size:
    """A repeat multiplies those inside it, and not those beside it."""
    open_groups: list[list[_Size]] = [[]]
    for token in _TOKEN.finditer(source):
        parts = open_groups[-1]
        if token["times"] and parts:
            times = max(int(token["times"]), 1)
            parts[-1].repeats *= times
            parts[-1].total *= times
            if parts[-1].repeats > limits.PATTERN_REPEATS:
                return parts[-1]
        elif token[0] == "(":
            open_groups.append([])
        elif token[0] == ")" and len(open_groups) > 1:
            closed = open_groups.pop()
            open_groups[-1].append(_side_by_side(closed))
        elif not token["flags"]:
            parts.append(_Size())
    return _side_by_side([part for parts in open_groups for part in parts])


def _side_by_side(parts: list[_Size]) -> _Size:
    repeats = max((part.repeats for part in parts), default=1)
    return _Size(repeats, total=max(sum(part.total for part in parts), 1))


def _as_if_all_groups_nest(source: str) -> int:
    """An upper bound on the repeats, which does not depend on pairing brackets."""
    group_repeats = 1
    largest_other_repeat = 1
    for closing_bracket, digits in re.findall(r"(\)?)\s*\{\s*0*(\d{1,12})", source):
        times = max(int(digits), 1)
        if closing_bracket:
            group_repeats *= times
        else:
            largest_other_repeat = max(largest_other_repeat, times)
    return group_repeats * largest_other_repeat
