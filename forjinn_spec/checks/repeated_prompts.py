"""Finding the stretches of a text that repeat a system prompt, whatever their case, spacing and punctuation."""

import html
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from forjinn_spec.scripts import WITHOUT_SPACES

_TAG = r"""</?[A-Za-z][\w-]*(?:\s+[\w-]+=(?:"[^"<>]*"|'[^'<>]*'))*\s*/?>"""
# Layout that is made of letters or digits: tags, entities, escaped line breaks, list numbers and links' addresses.
_LAYOUT = re.compile(rf"{_TAG}|&#?\w{{2,8}};|\\[nrt]|^[ \t>*#]{{0,12}}\d{{1,3}}[.)](?=[\s*])|\]\([^()\s]*\)", re.M)
_VARIABLE = re.compile(r"\{\{[^{}]*\}\}|\{\w+\}")
_UNSPACED = re.compile(f"[{WITHOUT_SPACES}]")
_WORD = re.compile(rf"[{WITHOUT_SPACES}]{{1,2}}|[^ {WITHOUT_SPACES}]+")  # Two such characters count as a word.
_LONGEST_VALUE = 200  # Letters that may stand where the canvas has a variable.
_OPENING = 8  # A stretch is searched for only when a text has its first so many letters.
_FEWEST_WORDS = 2
_LONGEST_COMMON_PHRASE = 3  # In words.
_FEWEST_WORDS_AROUND_VARIABLES = 4  # Fewer are mere headings, as in "Context: {{ context }}".
# So many letters in a row, shared with a supplied text, are taken to come from it.
_SUPPLIED_LETTERS = 12
_SUPPLIED_UNSPACED_LETTERS = 5


@dataclass(frozen=True)
class Secret:
    """A system prompt."""

    text: str
    supplied: tuple[str, ...] = ()  # Texts whose words an answer may repeat, although the prompt has them too.


@dataclass(frozen=True)
class _Stretch:
    """Some words in a row of a prompt."""

    parts: tuple[str, ...]  # Their letters. A variable stands between two parts.
    is_whole_prompt: bool
    is_common_phrase: bool  # The whole prompt is so short that an answer may have its words by chance.

    @property
    def length(self) -> int:
        return sum(len(part) for part in self.parts)


@dataclass(frozen=True)
class _Letters:
    """The letters and digits of a text, without case and accents."""

    text: str
    positions: list[int]  # Where each stands in the original.


@dataclass
class _Repeat:
    """Letters of a text that overlapping stretches cover."""

    start: int
    end: int
    shortest: int  # The length of the shortest of those stretches.


def can_be_recognised(prompt: str) -> bool:
    return bool(_stretches(prompt, _FEWEST_WORDS_AROUND_VARIABLES))


def repeats_in(text: str, secrets: Sequence[Secret], words: int) -> list[tuple[int, int]]:
    """The start and end of each part of the text that repeats so many words of a prompt, or all of a shorter one."""
    without_layout = _LAYOUT.sub(lambda match: " " * len(match[0]), text)
    spans = []
    for reading in {text, without_layout}:
        letters = _letters_of(reading)
        for secret in secrets:
            for repeat in _repeats(reading, letters, _stretches(secret.text, words)):
                unexplained = _count_not_supplied(letters.text[repeat.start : repeat.end], secret.supplied)
                if unexplained * 2 >= repeat.shortest:
                    spans.append((letters.positions[repeat.start], letters.positions[repeat.end - 1] + 1))
    return joined(spans)


def joined(spans: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
    """The spans in order, with those that overlap made one."""
    result: list[tuple[int, int]] = []
    for start, end in sorted(spans):
        if result and start <= result[-1][1]:
            start, earlier_end = result.pop()
            end = max(end, earlier_end)
        result.append((start, end))
    return result


@lru_cache(maxsize=20_000)
def _folded(character: str) -> str:
    if not character.isalnum():
        return ""
    return "".join(part for part in unicodedata.normalize("NFKD", character).casefold() if part.isalnum())


def _letters_of(text: str) -> _Letters:
    folded = [_folded(character) for character in text]
    positions = [position for position, letters in enumerate(folded) for _ in letters]
    return _Letters("".join(folded), positions)


def _words_of(text: str) -> list[str]:
    spaced = []
    for character in text:
        is_inside_a_word = character in "'’" or unicodedata.category(character).startswith("M")
        if not is_inside_a_word:
            spaced.append(_folded(character) or " ")
    return _WORD.findall("".join(spaced))


@lru_cache(maxsize=64)
def _stretches(prompt: str, length: int) -> tuple[_Stretch, ...]:
    plain = _LAYOUT.sub(" ", html.unescape(re.sub(_TAG, "\n", prompt)))
    pieces = _VARIABLE.split(plain)
    words = [(number, word) for number, piece in enumerate(pieces) for word in _words_of(piece)]
    fewest = _FEWEST_WORDS_AROUND_VARIABLES if len(pieces) > 1 else _FEWEST_WORDS
    if len(words) < fewest:
        return ()
    stretches = []
    for first in range(max(len(words) - length, 0) + 1):
        parts: dict[int, str] = {}
        for number, word in words[first : first + length]:
            parts[number] = parts.get(number, "") + word
        stretch = _Stretch(
            parts=tuple(parts.values()),
            is_whole_prompt=len(words) <= length,
            is_common_phrase=len(words) <= _LONGEST_COMMON_PHRASE,
        )
        stretches.append(stretch)
    return tuple(dict.fromkeys(stretches))


def _repeats(text: str, letters: _Letters, stretches: Sequence[_Stretch]) -> list[_Repeat]:
    found = []
    openings = {letters.text[start : start + _OPENING] for start in range(len(letters.text))}
    for stretch in stretches:
        opening = stretch.parts[0][:_OPENING]
        if len(opening) == _OPENING and opening not in openings:
            continue
        for start, end in _occurrences(stretch, letters.text):
            if stretch.is_common_phrase and _continues_a_sentence(text, letters.positions[start]):
                continue
            # "Be brief" is not in "describe briefly".
            if not stretch.is_whole_prompt or _stands_alone(text, letters.positions[start], letters.positions[end - 1]):
                found.append(_Repeat(start, end, stretch.length))
    repeats: list[_Repeat] = []
    for repeat in sorted(found, key=lambda repeat: repeat.start):
        if repeats and repeat.start < repeats[-1].end:
            repeats[-1].end = max(repeats[-1].end, repeat.end)
            repeats[-1].shortest = min(repeats[-1].shortest, repeat.shortest)
        else:
            repeats.append(repeat)
    return repeats


def _occurrences(stretch: _Stretch, letters: str) -> Iterator[tuple[int, int]]:
    if not all(part in letters for part in stretch.parts):
        return
    first, *others = stretch.parts
    start = letters.find(first)
    while start >= 0:
        end = start + len(first)
        for part in others:
            position = letters.find(part, end, end + _LONGEST_VALUE + len(part))
            if position < 0:
                break
            end = position + len(part)
        else:
            yield start, end
        start = letters.find(first, start + 1)


def _continues_a_sentence(text: str, first: int) -> bool:
    """As "be brief" does in "I will be brief". A capital, a quotation mark or a colon would set it off."""
    return text[first].islower() and text[:first].rstrip(" ")[-1:].isalpha()


def _stands_alone(text: str, first: int, last: int) -> bool:
    neighbours = text[max(first - 1, 0) : first] + text[last + 1 : last + 2]
    if _UNSPACED.search(text[first] + text[last] + neighbours):
        return True
    return not any(character.isalnum() for character in neighbours)


@lru_cache(maxsize=64)
def _supplied_letters(text: str) -> tuple[str, ...]:
    return tuple({_letters_of(text).text, _letters_of(_LAYOUT.sub(" ", text)).text})


def _count_not_supplied(repeated: str, supplied: Sequence[str]) -> int:
    run = _SUPPLIED_UNSPACED_LETTERS if _UNSPACED.search(repeated) else _SUPPLIED_LETTERS
    covered: set[int] = set()
    for text in supplied:
        for letters in _supplied_letters(text):
            length = min(run, len(repeated), len(letters))
            for start in range(len(repeated) - length + 1):
                if repeated[start : start + length] in letters:
                    covered.update(range(start, start + length))
    return len(repeated) - len(covered)
