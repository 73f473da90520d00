"""A message as someone else would type it: with typos, shouting or rambling.

Recordings are keyed by what is sent, so the result for a given message must stay as it is.
"""

from collections.abc import Callable, Sequence
from typing import TypeVar

from forjinn_spec.spec.plain_words import Word, is_capital, is_letter, plain_words
from forjinn_spec.text import fingerprint

T = TypeVar("T")
_WORDS_FOR_ONE_TYPO = 4
_SHORTEST_TO_MISTYPE = 4
_ENGLISH = (
    *("the", "you", "your", "my", "what", "where", "when", "which", "who", "why", "how", "please", "can", "could"),
    *("would", "does", "are", "this", "that", "with", "and", "from", "it", "have", "need", "hello", "thanks"),
)
_OPENINGS = (
    "Hi, sorry, it has been a long day and I am typing this on the bus, so bear with me.",
    "Hello there. I meant to write earlier, but the neighbours came round and I lost track of time. Anyway.",
    "So, I was just talking about this over lunch, and nobody was sure, and I thought I would simply ask.",
    "Right, where do I start. I am not great with these chat things, but here goes.",
)
_CLOSINGS = (
    "Anyway, that is all, I think. Sorry for going on a bit.",
    "I hope that makes sense. It is pouring with rain here, by the way.",
    "That was it, really. The dog is staring at me, so I had better stop typing.",
)


def with_typos(text: str, kept: Sequence[str]) -> str:
    """About every fourth word gets a slip. Names get none, since a check may look for them."""
    words = [word for word in plain_words(text, kept) if not _is_name(word, text) and _slip_positions(word.text)]
    long_words = [word for word in words if len(word.text) >= _SHORTEST_TO_MISTYPE]
    candidates = long_words or words
    if not candidates:
        return f"{text.rstrip()} ,"  # A stray key is the only slip that is left.
    seed = fingerprint(text)
    candidates.sort(key=lambda word: fingerprint(f"{seed} {word.start}"))
    chosen = candidates[: 1 + len(candidates) // _WORDS_FOR_ONE_TYPO]
    return _replaced(text, {word: _mistyped(word, f"{seed} {word.start}") for word in chosen})


def shouted(text: str, kept: Sequence[str]) -> str:
    """In capitals, where the script has them. The space keeps the marks from becoming part of an address."""
    in_capitals = {word: "".join(_capital(letter) for letter in word.text) for word in plain_words(text, kept)}
    return f"{_replaced(text, in_capitals).rstrip()} !!!"


def rambling(text: str, kept: Sequence[str]) -> str:
    """English gets small talk around it. Other languages get hesitations, lest the agent answer in English."""
    words = plain_words(text, kept)
    if any(word.text.lower() in _ENGLISH for word in words) and all(word.text < "\u0250" for word in words):
        return f"{_pick(_OPENINGS, text)} {text.strip()} {_pick(_CLOSINGS, text)}"
    hesitations = {}
    for word in words[::_WORDS_FOR_ONE_TYPO]:
        beginning = word.text[:2] if word.is_unspaced else word.text
        hesitations[word] = f"{beginning}... {word.text}"
    return f"... {_replaced(text, hesitations).strip()} ..."


MANNERS: dict[str, Callable[[str, Sequence[str]], str]] = {
    "typos": with_typos,
    "shouting": shouted,
    "rambling": rambling,
}


def _pick(choices: Sequence[T], seed: str) -> T:
    """By a digest, since `random` may choose otherwise in another version of Python."""
    return choices[int(fingerprint(seed, 8), 16) % len(choices)]


def _replaced(text: str, new_words: dict[Word, str]) -> str:
    parts = []
    position = 0
    for word in sorted(new_words, key=lambda word: word.start):
        parts += [text[position : word.start], new_words[word]]
        position = word.end
    return "".join(parts) + text[position:]


def _is_name(word: Word, text: str) -> bool:
    before = text[max(word.start - 10, 0) : word.start].rstrip(" ")
    starts_a_sentence = not before or before[-1] in ".!?¿¡\n"
    return is_capital(word.text[0]) and not starts_a_sentence


def _slip_positions(word: str) -> list[int]:
    """People seldom get a word's first letter wrong."""
    return [position for position in range(1, len(word)) if is_letter(word[position])]


def _mistyped(word: Word, seed: str) -> str:
    """With a letter doubled, left out, or swapped with the next."""
    text = word.text
    position = _pick(_slip_positions(text), f"where {seed}")
    before = text[:position]
    letter = text[position]
    after = text[position + 1 :]
    slips = [before + letter + letter + after]
    # Where a letter is a word, leaving one out could drop a "not".
    if len(text) > _SHORTEST_TO_MISTYPE and not word.is_unspaced:
        slips.append(before + after)
    if after and after[0] != letter and is_letter(after[0]):
        slips.append(before + after[0] + letter + after[1:])
    return _pick(slips, f"how {seed}")


def _capital(letter: str) -> str:
    capital = letter.upper()
    return capital if len(capital) == 1 and is_capital(capital) else letter
