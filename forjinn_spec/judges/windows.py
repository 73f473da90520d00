"""Preparing text for an entailment model, which reads only a few hundred words at a time."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from forjinn_spec.judges.prose import plain_sentences

_STOP_WORDS = frozenset(
    "a about after again all also am an and any are as at be because been before being both but by can could did do "  # noqa: SIM905
    "does for from had has have he her here him his how i if in into is it its just me more most much my of oh ok okay "
    "on one only or other our out over really s she so some such t than that the their them then there these they "
    "this those to too up us very was we well were what when where which while who why will with would yeah yes yep "
    "you your sure actually indeed know right".split()
)
_CONTRACTION = re.compile(r"'(?:s|t|m|d|re|ve|ll)\b")
_NUMBER_OR_WORD = re.compile(r"\d+|[^\W\d_]+")
_STEM_LETTERS = 5


def stems(text: str) -> set[str]:
    """The words that carry meaning, cut short so that their endings do not matter. Numbers stay whole."""
    found = set()
    for word in _NUMBER_OR_WORD.findall(_CONTRACTION.sub("", text.casefold())):
        if word.isdigit():
            found.add(word)
        elif word not in _STOP_WORDS:
            found.add(word.removesuffix("s")[:_STEM_LETTERS])
    return found


def split_to_fit(text: str, size: Callable[[str], int], limit: int) -> Iterator[str]:
    """The text in pieces within the limit, halved at a space where there is one."""
    if size(text) <= limit or len(text) < 2:
        yield text
        return
    middle = text.rfind(" ", len(text) // 4, len(text) // 2 + 1)
    if middle <= 0:
        middle = len(text) // 2
    yield from split_to_fit(text[:middle], size, limit)
    yield from split_to_fit(text[middle:], size, limit)


class Passages:
    """The passages that claims are held against, from which it picks what the model reads for each claim."""

    def __init__(self, texts: Sequence[str], size: Callable[[str], int], limit: int) -> None:
        self.sentences: list[str] = []
        for text in texts:
            for sentence in plain_sentences(text):
                self.sentences.extend(split_to_fit(sentence, size, limit))
        self._limit = limit
        self._sizes = [size(sentence) for sentence in self.sentences]
        self._stems = [stems(sentence) for sentence in self.sentences]
        self._sentences_with_stem: Counter[str] = Counter()
        for sentence_stems in self._stems:
            self._sentences_with_stem.update(sentence_stems)

    def has_sentence(self, claim: str) -> bool:
        """Whether the claim is a whole sentence of the passages, whatever its capitals and its full stop."""
        wanted = claim.casefold().rstrip(".!")
        return any(sentence.casefold().rstrip(".!") == wanted for sentence in self.sentences)

    def gathered(self, claim: str) -> str:
        """As many as fit of the sentences that share most with the claim, from anywhere in the passages."""
        return self._joined(self._as_many_as_fit(self._ranked(claim)))

    def surrounding(self, claim: str) -> str:
        """The sentence that shares most with the claim, with as many as fit of its neighbours."""
        ranked = self._ranked(claim)
        by_distance = sorted(range(len(ranked)), key=lambda index: abs(index - ranked[0]))
        return self._joined(self._as_many_as_fit(by_distance))

    def _ranked(self, claim: str) -> list[int]:
        """The sentences' positions, by the words that they share with the claim. A rare word counts for more."""
        claim_stems = stems(claim)

        def shared(index: int) -> float:
            counts = [self._sentences_with_stem[stem] for stem in self._stems[index] & claim_stems]
            return math.fsum(math.log(1 + len(self.sentences) / count) for count in counts)

        return sorted(range(len(self.sentences)), key=shared, reverse=True)

    def _as_many_as_fit(self, positions: list[int]) -> list[int]:
        chosen = []
        total = 0
        for index in positions:
            total += self._sizes[index]
            if total > self._limit:
                break
            chosen.append(index)
        return chosen

    def _joined(self, positions: list[int]) -> str:
        return " ".join(self.sentences[index] for index in sorted(positions))
