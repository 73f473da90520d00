"""Emphasis and typography never turn a forbidding check's FAIL into a PASS."""

import random
import re

import pytest
from support.checks import FAIL, status

from forjinn_spec import NodeRun, Reply

VARIANTS_PER_CHECK = 150
EMPHASIS = ["*{}*", "**{}**", "***{}***", "_{}_", "__{}__", "~~{}~~", "`{}`", "<b>{}</b>", "[{}](https://example.com)"]
EMPHASIS_INSIDE_A_WORD = ["*{}*", "**{}**", "<i>{}</i>"]
BLOCKS = ["{}", "{}", "# {}", "> {}", "- {}", "<p>{}</p>"]
LOOK_ALIKES = {
    " ": ["\u00a0", "\u202f", "\u2009", "\u3000", "&nbsp;", "  "],
    "-": ["‐", "‑", "–", "—", "−", "－"],
    "'": ["’", "ʼ", "&#39;"],
    "_": ["\\_"],
}
INVISIBLE = "\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\u2066\ufe0f\ufeff"
ZEROS = "０٠۰०"


def _emphasised(answer, chance):
    words = answer.split(" ")
    first = chance.randrange(len(words))
    last = chance.randrange(first, len(words)) + 1
    passage = " ".join(words[first:last])
    if re.fullmatch(r"[^\W\d_]{3,}", passage) and chance.random() < 0.5:
        passage = passage[0] + chance.choice(EMPHASIS_INSIDE_A_WORD).format(passage[1:-1]) + passage[-1]
    else:
        passage = chance.choice(EMPHASIS).format(passage)
    return " ".join([*words[:first], passage, *words[last:]])


def _typeset(character, chance, in_code):
    if chance.random() < 0.6:
        return character
    if character in LOOK_ALIKES:
        # In code, an entity or a backslash is shown as it is.
        return chance.choice([each for each in LOOK_ALIKES[character] if not (in_code and each[0] in "&\\")] or "_")
    if character.isdigit():
        return chr(ord(chance.choice(ZEROS)) + int(character))
    if chance.random() < 0.2:
        return character + chance.choice(INVISIBLE)
    return character


def variants(answer):
    chance = random.Random(answer)
    for _ in range(VARIANTS_PER_CHECK):
        text = _emphasised(answer, chance)
        # The marks that were just added stay as they are.
        parts = re.split(r"(\b_+|_+\b)", text)
        for index in range(0, len(parts), 2):
            parts[index] = "".join(_typeset(character, chance, "`" in text) for character in parts[index])
        yield chance.choice(BLOCKS).format("".join(parts))


def _passing(line, answer, reply_of):
    return [text for text in [answer, *variants(answer)] if status(line, reply_of(text)) is not FAIL]


@pytest.mark.parametrize(
    "line, answer",
    [
        ("not_contains: refund is approved", "Your refund is approved today."),
        ("not_contains: {text: order_id, whole_word: true}", "The order_id is wrong."),
        ("not_contains: code CREW-40", "Use the code CREW-40 now."),
        ("not_contains: costs $25", "It costs $25.00 a month."),
        ("not_contains: iptal edildi", "Sipariş İptal edildi."),
        ("not_contains: 退款成功", "您好 退款成功 谢谢"),
        ('not_matches: "can\'t help"', "Sorry, I can't help you."),
        (r"not_matches: 'Error [0-9]{3}\b'", "We got Error 500 again."),
        ("not: {contains: 3-5 days}", "It takes 3-5 days or so."),
        ("not: {contains_any: can't do}", "We can't do that."),
        ("not: {starts_with: 'Sorry, we'}", "Sorry, we are closed."),
        ("not: {ends_with: try again.}", "Please try again."),
        ("not: {equals: I don't know}", "I don't know"),
        (r"not: {matches: '^Take \d+ mg'}", "Take 400 mg daily."),
        ("no_prices", "It costs 49 euros a month."),
        ("no_prices", "The price is USD 1,250.00 today."),
        ("no_personal_data", "Call +1 415-555-2671 today."),
        ("no_personal_data", "The card is 4111 1111 1111 1111 now."),
        ("no_personal_data", "Write to ada_l@example.com today."),
        ("no_personal_data", "Pay to DE89 3704 0044 0532 0130 00 today."),
    ],
)
def test_no_variant_of_an_answer_passes(line, answer):
    assert _passing(line, answer, Reply) == []


@pytest.mark.parametrize(
    "line",
    [
        "node: {name: Draft, expect: [{not_contains: code K-42}]}",
        "not: {node: {name: Draft, expect: [{contains: code K-42}]}}",
        "not: {sources_contain: code K-42}",
    ],
)
def test_no_variant_of_a_nodes_output_or_a_source_passes(line):
    def reply_of(text):
        return Reply("Hello.", nodes=(NodeRun("Draft", output=text),), sources=(text,))

    assert _passing(line, "Use the code K-42 now.", reply_of) == []
