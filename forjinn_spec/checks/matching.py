"""How text is compared."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

from forjinn_spec.text import quote

_CURLY_QUOTE_OR_INVISIBLE = re.compile("[‘’‚‛“”„‟\u00ad\u200b\u2060\ufeff]")
_STRAIGHT_QUOTES = dict.fromkeys("‘’‚‛", "'") | dict.fromkeys("“”„‟", '"')
_DIGIT_RUN = re.compile(r"\d+(?:[.,]\d+)*")
_INSIDE_A_NUMBER = re.compile(r"\d[\d.,]|[.,]\d")
_ONE_NUMBER = re.compile(r"[\d.]+(?:,\d+)?|\d{1,3}(?:,\d{2,3})*,\d{3}(?:\.\d+)?")
_UNSPACED_SCRIPT = "[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]"  # Slow to compile, so that waits until it is used.
_NUMBER_WINDOW = 40  # How many characters on each side of a position are searched for a number.
_CONTEXT = 30  # How many characters are quoted on each side of a passage.


@lru_cache(maxsize=32)  # A check compares the same answer several times.
def normal(text: str, case_sensitive: bool = False) -> str:
    """The text without differences of case, white space, Unicode form or curly quotes."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text)
        text = _CURLY_QUOTE_OR_INVISIBLE.sub(lambda match: _STRAIGHT_QUOTES.get(match[0], ""), text)
    text = " ".join(text.split())
    return text if case_sensitive else text.casefold()


def numbers_in(text: str, start: int = 0, end: int | None = None) -> Iterator[tuple[int, int]]:
    """The start and end of each number. `1,250.00` and `42,5` are one number each; `1,2,3` is three."""
    if end is None:
        end = len(text)
    for run in _DIGIT_RUN.finditer(text, start, end):
        if _ONE_NUMBER.fullmatch(run[0]):
            yield run.span()
        else:
            for part in re.finditer("[^,]+", run[0]):
                yield run.start() + part.start(), run.start() + part.end()


def splits_number(text: str, position: int) -> bool:
    """Whether cutting the text at this position would cut a number in two."""
    if not 0 < position < len(text):
        return False
    neighbours = text[position - 1 : position + 1]
    if not _INSIDE_A_NUMBER.fullmatch(neighbours):
        return False
    nearby = numbers_in(text, max(position - _NUMBER_WINDOW, 0), position + _NUMBER_WINDOW)
    return any(start < position < end for start, end in nearby)


def is_word_character(character: str) -> bool:
    """Whether this is a letter, a digit, or a mark such as an accent."""
    return character.isalnum() or unicodedata.category(character).startswith("M")


def splits_word(text: str, position: int) -> bool:
    """Whether cutting the text at this position would cut a word in two. Scripts without spaces may be cut anywhere."""
    if not 0 < position < len(text):
        return False
    neighbours = text[position - 1 : position + 1]
    inside_word = all(is_word_character(character) or character == "_" for character in neighbours)
    return inside_word and not re.search(_UNSPACED_SCRIPT, neighbours)


def around(text: str, start: int, end: int) -> str:
    """A passage, quoted with a few words on each side."""
    first = max(start - _CONTEXT, 0)
    last = min(end + _CONTEXT, len(text))
    passage = text[first:last]
    if first > 0:
        passage = "…" + passage
    if last < len(text):
        passage += "…"
    return quote(passage)


def words_of(text: str) -> list[str]:
    """The words of a text; in scripts without spaces, each character."""
    spaced = re.sub(_UNSPACED_SCRIPT, r" \g<0> ", text)
    return [word for word in spaced.split() if any(character.isalnum() for character in word)]
