"""The changed words of two texts."""

import random

import pytest

from forjinn_spec.analysis.marked_words import Mark, folded, marked_words

FORMS = {Mark.SAME: "{}", Mark.FOLDED: "{}", Mark.REMOVED: "[-{}-]", Mark.ADDED: "[+{}+]"}


def written(segments):
    return "".join(FORMS[segment.mark].format(segment.text) for segment in segments)


def spelled(segments, without):
    return "".join(segment.text for segment in segments if segment.mark is not without)


@pytest.mark.parametrize(
    ("before", "after", "marked"),
    [
        ("Refunds take 14 days.", "Refunds take 30 days.", "Refunds take [-14-][+30+] days."),
        ("It costs 42.50 now", "It costs 42.75 now", "It costs [-42.50-][+42.75+] now"),
        ("Yes", "Yes, gladly", "Yes[+, gladly+]"),
        ("gladly", "Yes gladly", "[+Yes +]gladly"),
        ("退款需要三天", "退款需要五天", "退款需要[-三-][+五+]天"),
        ("मुझे पानी चाहिए", "मुझे खाना चाहिए", "मुझे [-पानी-][+खाना+] चाहिए"),
        ("ok 👩‍👧", "ok 👩‍👦", "ok [-👩‍👧-][+👩‍👦+]"),
        ("a b", "a\nb", "a[- -][+\n+]b"),
        ("", "new", "[+new+]"),
        ("same", "same", "same"),
    ],
)
def test_the_words_that_changed_are_marked(before, after, marked):
    assert written(marked_words(before, after)) == marked


@pytest.mark.parametrize("length", [0, 3, 30, 1500, 40_000])
def test_the_segments_spell_both_texts(length):
    chance = random.Random(length)
    pieces = ["a", "bb ", " ", "\r\n", ". ", "好", "é", "\u0301", "1.5", "\ud800"]
    before = "".join(chance.choices(pieces, k=length))
    after = "".join(chance.choices(pieces, k=length))
    segments = marked_words(before, after)
    assert spelled(segments, without=Mark.ADDED) == before
    assert spelled(segments, without=Mark.REMOVED) == after


def test_a_long_answer_folds_to_its_changes():
    before = " ".join(f"Step {number} is the next one." for number in range(4000))
    after = before.replace("Step 700 is", "Step 700 was").replace("Step 3000 is", "Step 3000 was")
    assert written(folded(marked_words(before, after), context=10)) == (
        " … Step 700 [-is-][+was+] the next … Step 3000 [-is-][+was+] the next … "
    )
