"""Regular expressions from specs, which may neither hang a run nor fill its memory."""

import re
from functools import cached_property

import regex

from forjinn_spec import limits
from forjinn_spec.checks.base import Invalid
from forjinn_spec.checks.pattern_size import is_too_large
from forjinn_spec.checks.reading import plain_typography
from forjinn_spec.model import NoVerdict
from forjinn_spec.text import quote

# A class such as [–—] and an escaped character are matched whole, to be left as they are.
_TYPOGRAPHY_IN_PATTERN = re.compile(r"\[(?:\\.|[^\[\]\\])*\]|\\.|([‘’“”‐‑–—−\u00a0\u202f])")


class Pattern:
    """A regular expression whose size and search time are limited. Building a bad one raises Invalid."""

    def __init__(self, source: str) -> None:
        self.source = source
        if "\b" in source:
            raise Invalid('in double quotes "\\b" is a backspace, not a word boundary', "use single quotes: '\\b'")
        if is_too_large(source):
            raise Invalid(f"this pattern repeats more than {limits.PATTERN_REPEATS:,} times", "use + or * instead")
        try:
            self._compiled = regex.compile(source)
        except Exception as error:  # The library raises many kinds, from KeyError to RecursionError.
            remedy = "put \\ before ( ) [ ] * + ? to mean the character itself, or use `contains`"
            raise Invalid(f"this is not a valid pattern: {error}", remedy) from None

    def __repr__(self) -> str:
        return f"Pattern({self.source!r})"

    def with_plain_twin(self) -> tuple["Pattern", ...]:
        """This pattern, and the same with plain quotes, dashes and spaces if its words hold others."""
        return (self, self._plain_twin) if self._plain_twin else (self,)

    @cached_property
    def _plain_twin(self) -> "Pattern | None":
        plain = _TYPOGRAPHY_IN_PATTERN.sub(_plain_sign, self.source)
        # A pattern without a word, such as a long dash alone, is about that very sign.
        has_word = re.search(r"(?<![\\\w?])\w", self.source)
        if plain == self.source or not has_word:
            return None
        return Pattern(plain)

    def search(self, text: str) -> "regex.Match[str] | None":
        """The first match, if any. Raises NoVerdict when the search takes too long."""
        let_other_threads_run = len(text) > 10_000
        try:
            return self._compiled.search(text, timeout=limits.PATTERN_SECONDS, concurrent=let_other_threads_run)
        except (TimeoutError, MemoryError):
            message = f"the pattern {quote(self.source)} took more than {limits.PATTERN_SECONDS} seconds"
            remedy = "simplify it: a repeat inside a repeat, such as (a+)+, is the usual cause"
            raise NoVerdict(message, remedy) from None


def _plain_sign(match: re.Match[str]) -> str:
    return re.escape(plain_typography(match[1])) if match[1] else match[0]
