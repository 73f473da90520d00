"""Counting the nearly identical texts among many, without comparing every pair."""

from collections import Counter
from collections.abc import Iterable

_PERCENT = 95  # Of two texts' characters, so many are common to both when they are nearly identical.
_PIECE = 6


class NearCopies:
    """Texts, indexed by the short pieces that they hold.

    Adding or removing a character spoils at most one of a text's consecutive pieces. So a near copy lacks no more of
    them than the edits that it is allowed, and only the texts that hold enough of them need to be compared.
    """

    def __init__(self, texts: Iterable[str]) -> None:
        self._times = Counter(texts)
        self._counts: dict[str, int] = {}
        self._holders: dict[str, list[str]] = {piece: [] for text in self._times for piece in _consecutive_pieces(text)}
        for text in self._times:
            pieces = {text[start : start + _PIECE] for start in range(len(text) - _PIECE + 1)}
            for piece in self._holders.keys() & pieces:
                self._holders[piece].append(text)

    def count(self, text: str) -> int:
        """How many of the texts are nearly identical to this one of them, itself included."""
        from rapidfuzz import fuzz, process

        if text not in self._counts:
            copies = process.extract(text, self.candidates(text), scorer=fuzz.ratio, score_cutoff=_PERCENT, limit=None)
            self._counts[text] = sum(self._times[copy] for copy, _, _ in copies)
        return self._counts[text]

    def candidates(self, text: str) -> list[str]:
        """The distinct texts that may be near copies of this one of them. None that is one is left out."""
        most_edits = 2 * len(text) * (100 - _PERCENT) // _PERCENT
        if most_edits == 0:
            return [text]
        holders = sorted((self._holders[piece] for piece in _consecutive_pieces(text)), key=len)
        # Any number above `most_edits` is right. The commonest pieces cost the most and tell the least.
        used = (len(holders) + most_edits + 1) // 2
        if used <= most_edits:
            return list(self._times)
        pieces_held: Counter[str] = Counter()
        for texts in holders[:used]:
            pieces_held.update(texts)
        return [other for other, held in pieces_held.items() if held >= used - most_edits]


def _consecutive_pieces(text: str) -> list[str]:
    return [text[start : start + _PIECE] for start in range(0, len(text) - _PIECE + 1, _PIECE)]
