"""Preparing text for an entailment model, which reads only a few hundred words at a time."""

import re
from collections.abc import Callable, Iterator, Sequence

from forjinn_spec.checks.judged.inputs import sentences

_COMMON = frozenset(
    "a about after again all also am an and any are as at be because been before being both but by can could did do "  # noqa: SIM905
    "does for from had has have he her here him his how i if in into is it its just me more most much my of oh ok okay "
    "on one only or other our out over really s she so some such t than that the their them then there these they "
    "this those to too up us very was we well were what when where which while who why will with would yeah yes yep "
    "you your sure actually indeed know right".split()
)


def tidy(text: str) -> str:
    """Without Markdown's marks, and without the spaces that tokenising tools leave around punctuation."""
    text = re.sub(r"[*`#]+|^\s*(?:[-•]|\d+[.)])\s+", "", text.replace("’", "'"))
    text = re.sub(r"(?<=\w) ?' ?(s|t|m|d|re|ve|ll)\b", r"'\1", " ".join(text.split())).replace(" n't", "n't")
    return re.sub(r" ([.,!?;:%)])", r"\1", text)


def stems(text: str) -> set[str]:
    """The words that carry meaning, cut short so that their endings do not matter."""
    words = re.findall(r"\d+|[^\W\d_]+", re.sub(r"'(?:s|t|m|d|re|ve|ll)\b", "", text.casefold()))
    return {word if word.isdigit() else word.removesuffix("s")[:5] for word in words if word not in _COMMON}


def _pieces(text: str, size: Callable[[str], int], limit: int) -> Iterator[str]:
    if size(text) <= limit or len(text) < 2:
        yield text
    else:
        middle = text.rfind(" ", len(text) // 4, len(text) // 2 + 1)
        middle = middle if middle > 0 else len(text) // 2
        yield from _pieces(text[:middle], size, limit)
        yield from _pieces(text[middle:], size, limit)


def windows(passages: Sequence[str], size: Callable[[str], int], limit: int) -> list[str]:
    """Runs of whole sentences that together hold every passage. Each repeats the last sentence of the one before."""
    found: list[str] = []
    for passage in passages:
        run: list[tuple[str, int]] = []
        for piece in (part for each in sentences(passage) for part in _pieces(tidy(each), size, limit // 2)):
            if sum(length for _, length in run) + (length := size(piece)) > limit:
                found.append(" ".join(text for text, _ in run))
                run = run[-1:]
            run.append((piece, length))
        found.append(" ".join(text for text, _ in run))
    return list(dict.fromkeys(found))
