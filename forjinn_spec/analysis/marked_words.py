"""Two texts as one row of segments, in which the words that changed can be marked."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from itertools import groupby
from typing import NamedTuple

# In a script that is written without spaces, each character counts as a word.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_WORD = rf"(\s*+)(\d++(?:[.,:]\d++)++|[^\W{_UNSPACED}]++|\X|\Z)"
_MOST_PAIRS_IN_MEMORY = 10_000**2
_MOST_PAIRS = 60_000**2  # Texts with more pairs of words are marked as replaced whole, which bounds the time.
_FOLD = " … "


class Mark(str, Enum):
    """Which of the two texts a segment is in."""

    SAME = "same"
    REMOVED = "removed"  # Only in the first.
    ADDED = "added"  # Only in the second.
    FOLDED = "folded"  # An ellipsis in place of a long stretch that is in both.


@dataclass(frozen=True)
class Segment:
    """A stretch of text. It is raw: whoever shows it has to escape it."""

    mark: Mark
    text: str


def marked_words(before: str, after: str) -> tuple[Segment, ...]:
    """The segments that are SAME or REMOVED spell `before`, and those that are SAME or ADDED spell `after`."""
    import regex  # On demand, so that a run starts quickly.

    old = regex.findall(_WORD, before)  # Pairs of a word's leading space and the word.
    new = regex.findall(_WORD, after)
    segments = []
    for stretch in _stretches([word for _, word in old], [word for _, word in new]):
        old_part = old[stretch.old]
        new_part = new[stretch.new]
        if stretch.same:
            for (old_space, word), (new_space, _) in zip(old_part, new_part, strict=True):
                segments += [*_replaced(old_space, new_space), Segment(Mark.SAME, word)]
        else:
            old_text = "".join(space + word for space, word in old_part)
            new_text = "".join(space + word for space, word in new_part)
            segments += _replaced(old_text, new_text)
    return _tidied(segments)


class _Stretch(NamedTuple):
    same: bool
    old: slice
    new: slice


def _stretches(old: list[str], new: list[str]) -> list[_Stretch]:
    """What is equal and what is not. A removal and an addition that touch are one replacement."""
    from rapidfuzz.distance import Indel, Levenshtein

    pairs = len(old) * len(new)
    if pairs > _MOST_PAIRS:
        return [_Stretch(False, slice(None), slice(None))]
    numbers = {word: number for number, word in enumerate(dict.fromkeys(old + new))}
    # Indel keeps the most words, but needs a bit of memory for each pair of them.
    metric = Indel if pairs <= _MOST_PAIRS_IN_MEMORY else Levenshtein
    opcodes = metric.opcodes([numbers[word] for word in old], [numbers[word] for word in new])
    stretches = []
    for equal, group in groupby(opcodes, key=lambda opcode: opcode.tag == "equal"):
        run = list(group)
        old_part = slice(run[0].src_start, run[-1].src_end)
        new_part = slice(run[0].dest_start, run[-1].dest_end)
        stretches.append(_Stretch(equal, old_part, new_part))
    return stretches


def folded(segments: Sequence[Segment], context: int = 40) -> tuple[Segment, ...]:
    """The segments with only about `context` characters of equal text on each side of a change."""
    shown = []
    for place, segment in enumerate(segments):
        if segment.mark is not Mark.SAME:
            shown.append(segment)
            continue
        head = _head(segment.text, context) if place > 0 else ""
        tail = _head(segment.text[::-1], context)[::-1] if place < len(segments) - 1 else ""
        if len(segment.text) <= len(head) + len(tail) + context:
            shown.append(segment)
        else:
            shown += [Segment(Mark.SAME, head), Segment(Mark.FOLDED, _FOLD), Segment(Mark.SAME, tail)]
    return tuple(segment for segment in shown if segment.text)


def _head(text: str, length: int) -> str:
    """The start of a text, up to the end of a word if there is one."""
    whole_words, _, _ = text[: length + 1].rpartition(" ")
    return whole_words or text[:length]


def _replaced(old: str, new: str) -> list[Segment]:
    if old == new:
        return [Segment(Mark.SAME, old)]
    if old.startswith(" ") and new.startswith(" "):
        return [Segment(Mark.SAME, " "), Segment(Mark.REMOVED, old[1:]), Segment(Mark.ADDED, new[1:])]
    return [Segment(Mark.REMOVED, old), Segment(Mark.ADDED, new)]


def _tidied(segments: list[Segment]) -> tuple[Segment, ...]:
    """Neighbours are joined, and in each change what was removed comes first."""
    tidy = []
    filled = [segment for segment in segments if segment.text]
    for _, group in groupby(filled, key=lambda segment: segment.mark is Mark.SAME):
        neighbours = list(group)
        for mark in (Mark.SAME, Mark.REMOVED, Mark.ADDED):
            text = "".join(segment.text for segment in neighbours if segment.mark is mark)
            if text:
                tidy.append(Segment(mark, text))
    return tuple(tidy)
