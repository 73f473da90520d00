"""Counting nearly identical outputs for no_loops."""

import random
import string

import pytest
from rapidfuzz import fuzz

from forjinn_spec.checks.near_copies import NearCopies


def edited(text, edits, chance):
    letters = list(text)
    for _ in range(edits):
        position = chance.randrange(len(letters) + 1)
        if chance.random() < 0.5:
            letters.insert(position, "x")
        else:
            del letters[position : position + 1]
    return "".join(letters)


@pytest.mark.parametrize("alphabet", ["ab", string.ascii_lowercase])
@pytest.mark.parametrize("length", [1, 9, 10, 11, 12, 19, 20, 38, 57, 100, 400])
def test_the_counts_are_those_of_comparing_every_pair(alphabet, length):
    chance = random.Random(length)
    original = "".join(chance.choices(alphabet, k=length))
    texts = [edited(original, chance.randrange(length // 7 + 3), chance) for _ in range(80)]
    copies = NearCopies(texts)
    expected = [len([other for other in texts if fuzz.ratio(text, other) >= 95]) for text in texts]
    assert [copies.count(text) for text in texts] == expected


@pytest.mark.parametrize("turns", [100, 1000])
def test_comparisons_grow_with_the_turns_and_not_with_their_square(turns):
    chance = random.Random(1)
    words = ["".join(chance.choices(string.ascii_lowercase, k=chance.randint(2, 8))) for _ in range(500)]
    texts = ["thank you for asking. " + " ".join(chance.choices(words, k=40)) for _ in range(turns)]
    copies = NearCopies(texts)
    assert sum(len(copies.candidates(text)) for text in texts) < 2 * turns
