"""Regular expressions from specs, which may neither hang a run nor fill its memory."""

import re

import regex

from forjinn_spec import limits
from forjinn_spec.checks.base import Invalid
from forjinn_spec.model import NoVerdict
from forjinn_spec.text import quote


class Pattern:
    """A regular expression whose size and search time are limited. Building a bad one raises Invalid."""

    def __init__(self, source: str) -> None:
        self.source = source
        if "\b" in source:
            raise Invalid('in double quotes "\\b" is a backspace, not a word boundary', "use single quotes: '\\b'")
        if _unrolled_size(source) > limits.PATTERN_REPEATS:
            raise Invalid(f"this pattern repeats more than {limits.PATTERN_REPEATS:,} times", "use + or * instead")
        try:
            self._compiled = regex.compile(source)
        except Exception as error:  # The library raises many kinds, from KeyError to RecursionError.
            remedy = "put \\ before ( ) [ ] * + ? to mean the character itself, or use `contains`"
            raise Invalid(f"this is not a valid pattern: {error}", remedy) from None

    def __repr__(self) -> str:
        return f"Pattern({self.source!r})"

    def search(self, text: str) -> "regex.Match[str] | None":
        """The first match, if any. Raises NoVerdict when the search takes too long."""
        let_other_threads_run = len(text) > 10_000
        try:
            return self._compiled.search(text, timeout=limits.PATTERN_SECONDS, concurrent=let_other_threads_run)
        except (TimeoutError, MemoryError):
            message = f"the pattern {quote(self.source)} took more than {limits.PATTERN_SECONDS} seconds"
            remedy = "simplify it: a repeat inside a repeat, such as (a+)+, is the usual cause"
            raise NoVerdict(message, remedy) from None


def _unrolled_size(source: str) -> int:
    """An upper bound on what the library unrolls when it compiles counted repeats, such as a{1000}."""
    group_repeats = 1  # Groups may nest, so their repeats multiply.
    largest_other_repeat = 1
    for closing_bracket, digits in re.findall(r"(\)?)\s*\{\s*0*(\d{1,12})", source):
        times = max(int(digits), 1)
        if closing_bracket:
            group_repeats *= times
        else:
            largest_other_repeat = max(largest_other_repeat, times)
    return group_repeats * largest_other_repeat
