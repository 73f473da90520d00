"""Preparing text for an entailment model, which reads only a few hundred words at a time."""

import re
from collections.abc import Callable, Iterator, Sequence

from forjinn_spec.checks.judged.inputs import sentences

_STOP_WORDS = frozenset(
    "a about after again all also am an and any are as at be because been before being both but by can could did do "  # noqa: SIM905
    "does for from had has have he her here him his how i if in into is it its just me more most much my of oh ok okay "
    "on one only or other our out over really s she so some such t than that the their them then there these they "
    "this those to too up us very was we well were what when where which while who why will with would yeah yes yep "
    "you your sure actually indeed know right".split()
)
_MARKDOWN_MARKS = re.compile(r"[*`#]+|^\s*(?:[-•]|\d+[.)])\s+")
_SPACED_CONTRACTION = re.compile(r"(?<=\w) ?' ?(s|t|m|d|re|ve|ll)\b")
_SPACED_PUNCTUATION = re.compile(r" ([.,!?;:%)])")
_CONTRACTION = re.compile(r"'(?:s|t|m|d|re|ve|ll)\b")
_NUMBER_OR_WORD = re.compile(r"\d+|[^\W\d_]+")
_STEM_LETTERS = 5


def tidy(text: str) -> str:
    """A text without Markdown's marks, and without the spaces that tokenising tools leave around punctuation."""
    text = text.replace("’", "'")
    text = _MARKDOWN_MARKS.sub("", text)
    text = " ".join(text.split())
    text = _SPACED_CONTRACTION.sub(r"'\1", text)
    text = text.replace(" n't", "n't")
    return _SPACED_PUNCTUATION.sub(r"\1", text)


def stems(text: str) -> set[str]:
    """The words that carry meaning, cut short so that their endings do not matter. Numbers stay whole."""
    found = set()
    for word in _NUMBER_OR_WORD.findall(_CONTRACTION.sub("", text.casefold())):
        if word.isdigit():
            found.add(word)
        elif word not in _STOP_WORDS:
            found.add(word.removesuffix("s")[:_STEM_LETTERS])
    return found


def _split_to_fit(text: str, size: Callable[[str], int], limit: int) -> Iterator[str]:
    """The text in pieces within the limit, halved at a space where there is one."""
    if size(text) <= limit or len(text) < 2:
        yield text
        return
    middle = text.rfind(" ", len(text) // 4, len(text) // 2 + 1)
    if middle <= 0:
        middle = len(text) // 2
    yield from _split_to_fit(text[:middle], size, limit)
    yield from _split_to_fit(text[middle:], size, limit)


def _windows_of_passage(passage: str, size: Callable[[str], int], limit: int) -> Iterator[str]:
    window: list[str] = []
    sizes: list[int] = []
    for sentence in sentences(passage):
        # Half the limit, so that a piece always fits beside the one that is repeated.
        for piece in _split_to_fit(tidy(sentence), size, limit // 2):
            piece_size = size(piece)
            if sum(sizes) + piece_size > limit:
                yield " ".join(window)
                window = window[-1:]
                sizes = sizes[-1:]
            window.append(piece)
            sizes.append(piece_size)
    yield " ".join(window)


def windows(passages: Sequence[str], size: Callable[[str], int], limit: int) -> list[str]:
    """Runs of whole sentences that together hold every passage. Each repeats the last sentence of the one before."""
    found: list[str] = []
    for passage in passages:
        found.extend(_windows_of_passage(passage, size, limit))
    return list(dict.fromkeys(found))
