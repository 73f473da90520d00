"""The passage of an answer that comes closest to a text which a check did not find."""

from collections.abc import Sequence
from typing import NamedTuple

from forjinn_spec.checks.matching import around

_LOWEST_SCORE = 70
_MOST_TEXTS = 10
_WANTED_CHARACTERS = 300
_SEARCHED_CHARACTERS = 100_000


class NearestText(NamedTuple):
    """A passage that is like a wanted text."""

    quotation: str  # With a few words on each side.
    score: float  # From 0 to 100.
    at_start: bool  # Whether it opens the searched text.
    at_end: bool


def nearest_text(wanted: Sequence[str], text: str) -> NearestText | None:
    """The passage that is most like any of the wanted texts, or None when none comes close.

    Only the start of a huge text is searched, and only for the first few wanted texts.
    """
    one_line = " ".join(text[:_SEARCHED_CHARACTERS].split())
    small = _in_small_letters(one_line)
    best = None
    for each in wanted[:_MOST_TEXTS]:
        sought = _in_small_letters(" ".join(each[:_WANTED_CHARACTERS].split()))
        score, start, end = _best_alignment(sought, small)
        if score >= _LOWEST_SCORE and (best is None or score > best.score):
            at_end = end == len(one_line) and len(text) <= _SEARCHED_CHARACTERS
            best = NearestText(around(one_line, start, end), score, at_start=start == 0, at_end=at_end)
    return best


def _best_alignment(sought: str, text: str) -> tuple[float, int, int]:
    """The score, start and end of the part of the text that is most like `sought`."""
    from rapidfuzz import fuzz

    if len(text) <= len(sought):  # Otherwise "No" would be a perfect match for "No refund was made".
        return fuzz.ratio(sought, text), 0, len(text)
    match = fuzz.partial_ratio_alignment(sought, text, score_cutoff=_LOWEST_SCORE)
    if match is None:
        return 0, 0, 0
    return match.score, match.dest_start, match.dest_end


def _in_small_letters(text: str) -> str:
    """The text in small letters, each at its old position. İ alone would become two characters."""
    return text.replace("İ", "i").lower()
