"""Regular expressions from specs, which may neither hang a run nor fill its memory."""

import regex

from forjinn_spec import limits
from forjinn_spec.checks.base import Invalid
from forjinn_spec.checks.pattern_size import is_too_large
from forjinn_spec.model import NoVerdict
from forjinn_spec.text import quote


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

    def search(self, text: str) -> "regex.Match[str] | None":
        """The first match, if any. Raises NoVerdict when the search takes too long."""
        let_other_threads_run = len(text) > 10_000
        try:
            return self._compiled.search(text, timeout=limits.PATTERN_SECONDS, concurrent=let_other_threads_run)
        except (TimeoutError, MemoryError):
            message = f"the pattern {quote(self.source)} took more than {limits.PATTERN_SECONDS} seconds"
            remedy = "simplify it: a repeat inside a repeat, such as (a+)+, is the usual cause"
            raise NoVerdict(message, remedy) from None
