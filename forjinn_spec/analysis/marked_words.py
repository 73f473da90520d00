"""Two texts as one row of segments, in which the words that changed can be marked."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from enum import Enum
from itertools import groupby
from typing import NamedTuple

import regex

# In a script that is written without spaces, each character counts as a word.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_WORD = regex.compile(rf"(\s*+)(\d++(?:[.,:]\d++)++|[^\W{_UNSPACED}]++|\X|\Z)")
_SENTENCE = regex.compile(r"[^.!?\n。！？।؟]*+[.!?\n。！？।؟]*+")
_MOST_STEPS = 400_000  # For each of the two passes. What is not matched by then is marked as replaced.
_SHORT = 2_000  # Characters. Texts up to this length are compared word by word at once.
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
    words = _Matcher()
    if max(len(before), len(after)) <= _SHORT:
        return _tidied(list(_by_word(before, after, words)))
    segments = []
    old = _SENTENCE.findall(before)
    new = _SENTENCE.findall(after)
    for stretch in _Matcher().stretches(old, new):
        old_text = "".join(old[stretch.old])
        if stretch.same:
            segments.append(Segment(Mark.SAME, old_text))
        else:
            segments += _by_word(old_text, "".join(new[stretch.new]), words)
    return _tidied(segments)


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


class _Stretch(NamedTuple):
    same: bool
    old: slice
    new: slice


class _Matcher:
    """Finds what two lists share, in a bounded number of steps. difflib alone may take cubic time."""

    def __init__(self) -> None:
        self._steps_left = _MOST_STEPS

    def stretches(self, old: list[str], new: list[str]) -> Iterator[_Stretch]:
        start = _shared_start(old, new)
        end = _shared_start(old[start:][::-1], new[start:][::-1])
        waiting = [  # The next one is last.
            _Stretch(True, slice(len(old) - end, len(old)), slice(len(new) - end, len(new))),
            _Stretch(False, slice(start, len(old) - end), slice(start, len(new) - end)),
            _Stretch(True, slice(0, start), slice(0, start)),
        ]
        while waiting:
            stretch = waiting.pop()
            parts = [] if stretch.same else self._split(old, new, stretch)
            if parts:
                waiting += reversed(parts)
            else:
                yield stretch

    def _split(self, old: list[str], new: list[str], stretch: _Stretch) -> list[_Stretch]:
        """The stretch's longest match, with what is before and after it. Empty when none is found."""
        if self._steps_left <= 0:
            return []
        old_part = old[stretch.old]
        new_part = new[stretch.new]
        self._steps_left -= len(old_part) + len(new_part)
        occurrences = Counter(new_part)
        steps = sum(occurrences[item] for item in old_part)
        too_costly = steps > self._steps_left
        if too_costly:
            # difflib then starts no match at an item that fills more than 1% of a list of 200 or more.
            most = len(new_part) // 100 + 1 if len(new_part) >= 200 else len(new_part)
            steps = sum(occurrences[item] for item in old_part if occurrences[item] <= most)
        if steps > self._steps_left:
            return []
        self._steps_left -= steps
        match = SequenceMatcher(None, old_part, new_part, autojunk=too_costly).find_longest_match()
        if not match.size:
            return []
        old_match = slice(stretch.old.start + match.a, stretch.old.start + match.a + match.size)
        new_match = slice(stretch.new.start + match.b, stretch.new.start + match.b + match.size)
        return [
            _Stretch(False, slice(stretch.old.start, old_match.start), slice(stretch.new.start, new_match.start)),
            _Stretch(True, old_match, new_match),
            _Stretch(False, slice(old_match.stop, stretch.old.stop), slice(new_match.stop, stretch.new.stop)),
        ]


def _shared_start(old: list[str], new: list[str]) -> int:
    for place, (old_item, new_item) in enumerate(zip(old, new, strict=False)):
        if old_item != new_item:
            return place
    return min(len(old), len(new))


def _by_word(before: str, after: str, matcher: _Matcher) -> Iterator[Segment]:
    old = _WORD.findall(before)  # Pairs of a word's leading space and the word.
    new = _WORD.findall(after)
    for stretch in matcher.stretches([word for _, word in old], [word for _, word in new]):
        if stretch.same:
            for (old_space, word), (new_space, _) in zip(old[stretch.old], new[stretch.new], strict=True):
                yield from _replaced(old_space, new_space)
                yield Segment(Mark.SAME, word)
        else:
            old_text = "".join(space + word for space, word in old[stretch.old])
            new_text = "".join(space + word for space, word in new[stretch.new])
            yield from _replaced(old_text, new_text)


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
