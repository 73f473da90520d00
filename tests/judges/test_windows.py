"""Preparing text for the local judge's model."""

import pytest

from forjinn_spec.checks.judged.inputs import sentences
from forjinn_spec.judges.local import LocalJudge
from forjinn_spec.judges.prose import plain_sentences
from forjinn_spec.judges.windows import Passages


def word_count(text):
    return len(text.split())


def test_sentences_keep_abbreviations_and_citations():
    assert sentences("Dr. Ada paid 3.5 euros. [1] Good!\n- next") == ["Dr. Ada paid 3.5 euros. [1]", "Good!", "- next"]


def test_long_sentences_are_cut_up_and_lose_nothing():
    words = [f"w{n}" for n in range(500)]
    parts = Passages([" ".join(words[:300]) + ". " + ". ".join(words[300:])], word_count, 40).sentences
    assert max(word_count(part) for part in parts) <= 40
    assert {word.strip(".") for part in parts for word in part.split()} == set(words)


def test_the_model_reads_the_sentences_that_bear_on_the_claim():
    passages = Passages(["Vans are green. Shops open early. Dogs bark loudly.", "Bikes are red."], word_count, 6)
    assert passages.gathered("Green vans and bikes") == "Vans are green. Bikes are red."
    assert passages.surrounding("Green vans and bikes") == "Vans are green. Shops open early."


@pytest.mark.parametrize(
    ("claim", "copied"), [("it is false that vans are green", True), ("Vans are green.", False), ("Bikes fly.", False)]
)
def test_only_a_whole_statement_counts_as_copied(claim, copied):
    assert Passages(["It is false that vans are green. Bikes fly?"], word_count, 40).has_sentence(claim) is copied


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("| Plan | Price |\n|---|--:|\n| **Pro** | $29 |", ["The plan is Pro, the price is $29."]),
        ("Not sold:\n- vans\n- Bikes are.", ["Not sold:", "Not sold: vans.", "Bikes are."]),
        (
            '{"orderId": "B-2", "total": 84.50, "paid": false}',
            ["The order id is B-2, the total is 84.50, the paid is false."],
        ),
        (
            '{"cars": [{"id": 1}, {"id": 2}], "vans": []}',
            ["The vans is empty.", "The cars id is 1.", "The cars id is 2."],
        ),
        ("It is due 2031-03-14.", ["It is due 14 March 2031."]),
        ("{not JSON", ["{not JSON"]),
        ("a | b", ["a | b"]),
        ("---", []),
    ],
)
def test_markdown_and_json_are_read_as_sentences(text, expected):
    assert plain_sentences(text) == expected


@pytest.mark.parametrize("courtesy", ["Happy to help.", "Feel free to ask!", "Anything else?", "Let me know if so."])
def test_courtesy_is_no_claim(courtesy):
    assert LocalJudge().claims(f"Vans are green. {courtesy}") == ["Vans are green."]


@pytest.mark.parametrize("claim", ["It is free.", "Help is free.", "Sorry, it costs $90.", "You need a permit."])
def test_a_short_fact_is_a_claim(claim):
    assert LocalJudge().claims(f"Vans are green. {claim}") == ["Vans are green.", claim]
