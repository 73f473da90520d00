"""Cutting long texts to a model's size."""

from forjinn_spec.checks.judged.inputs import sentences
from forjinn_spec.judges.windows import windows


def test_sentences_and_windows_lose_nothing():
    assert sentences("Dr. Ada paid 3.5 euros. [1] Good!\n- next") == ["Dr. Ada paid 3.5 euros. [1]", "Good!", "- next"]
    words = [f"w{n}" for n in range(500)]
    parts = windows([" ".join(words[:300]) + ". " + ". ".join(words[300:])], lambda text: len(text.split()), 40)
    assert max(len(part.split()) for part in parts) <= 40
    assert {word.strip(".") for part in parts for word in part.split()} == set(words)
