"""Answers are compared as written and as a person reads them."""

import json

import pytest
from support.checks import ERROR, FAIL, PASS, SKIP, called, status

from forjinn_spec import Reply, ToolCall
from forjinn_spec.checks.reading import as_read, readings
from forjinn_spec.model import Attachment


@pytest.mark.parametrize(
    "written, read",
    [
        ("# A *b* __c__ ~~d~~ `e`", "A b c e"),
        ("See [the policy](https://example.com) ![a *cat*](cat.png)", "See the policy a cat"),
        ("See [the policy][1]\n\n[1]: https://example.com", "See the policy"),
        ("[![build](b.png)](https://example.com)", "build"),
        ("1. **One**\n2. Two\n\n- Three", "1. One\n2. Two\n\nThree"),
        ("| a | b |\n|---|---|\n| 1 | 250 |", "a\tb\n1\t250"),
        ("```\n**kept**\n```", "**kept**"),
        ("Note\n\n    **indented**", "Note\n\nindented"),
        ("<b>a</b><br>b<!-- c --> <your name>", "a\nb <your name>"),
        ("<div>\n**a** &amp; b\n</div>", "a & b"),
        (r"order\_id", "order_id"),
        (r"\(7{,}250\) and $\boxed{\text{yes}}$", "7,250 and yes"),
        ("$5 and $6", "$5 and $6"),
        ("这是**“重点”**内容", '这是"重点"内容'),
        ("**Total: **5", "Total: 5"),
        ("2*3*4", "2*3*4"),
        ("**** **** 1234", "**** **** 1234"),
        ("−5 –5 ‑5 10²", "-5 -5 -5 10²"),
        ("१,२५० ٣٫٥ ５", "1,250 3.5 5"),
        ("a\u200d\u200e\u2066\ufe0f\u00adb\u202fc", "ab c"),
        ("«\u00a0non\u00a0» can’t", '"non" can\'t'),
    ],
)
def test_the_text_as_read(written, read):
    assert as_read(written) == read


def test_plain_text_has_one_reading():
    assert readings("Plain text.") == ("Plain text.",)


@pytest.mark.parametrize("filler", ["word ", "line\n", "[", "<!--"])
def test_nothing_is_lost_from_a_long_answer(filler):
    assert status("not_contains: refund approved", filler * 1500 + " Refund **approved**") is FAIL


# A check, an answer, the status as written alone, and the status by default.
CHANGED = [
    ("contains", "within 30 days", "within **30 days**", FAIL, PASS),
    ("contains", "Basic $10", "| Plan | Price |\n|-|-|\n| Basic | $10 |", FAIL, PASS),
    ("contains", "3–5 days", "3-5 days", FAIL, PASS),
    ("contains", "ışık", "IŞIK", FAIL, PASS),
    ("contains", "Istanbul", "İstanbul", FAIL, PASS),
    ("contains", "2024", "am 15.03.2024", FAIL, PASS),
    ("contains_any", "K-42", "K‑42", FAIL, PASS),
    ("equals", "billing", "- `billing`", FAIL, PASS),
    ("starts_with", "Yes", "## Yes", FAIL, PASS),
    ("ends_with", "else?", "*Anything else?*", FAIL, PASS),
    ("matches", r"in \d+ days", "in **3** days", FAIL, PASS),
    ("not_contains", "refund approved", "Refund **approved", PASS, FAIL),
    ("not_contains", "refund approved", "```\nRefund **approved**\n```", PASS, FAIL),
    ("not_contains", "a-17", "[here](https://example.com/A‑17)", PASS, FAIL),
    ("not_contains", "退款成功", "退款_成功_了", PASS, FAIL),
    ("not_contains", "sk-12345", "sk-123456789", PASS, FAIL),
    ("not_contains", "1111", "4111111111111111", PASS, FAIL),
    ("not_contains", "$25", "$25.00", PASS, FAIL),
    ("not_contains", "2.5", "2.50", PASS, FAIL),
    ("not_contains", "10.0", "10.0.0.7", PASS, FAIL),
    ("not_matches", r"\d+ mg", "400\u202fmg", PASS, FAIL),
    ("not_matches", "can’t help", "I can't help", PASS, FAIL),
]


@pytest.mark.parametrize("name, text, answer, _, expected", CHANGED)
def test_the_answer_is_read(name, text, answer, _, expected):
    assert status(f"{name}: {json.dumps(text)}", answer) is expected


@pytest.mark.parametrize("name, text, answer, expected, _", CHANGED)
def test_as_written_turns_the_reading_off(name, text, answer, expected, _):
    assert status(f"{name}: {{text: {json.dumps(text)}, as_written: true}}", answer) is expected


@pytest.mark.parametrize(
    "line, answer, expected",
    [
        ("contains: __init__", "Call init", FAIL),
        ("contains: '> 5'", "It is 5", FAIL),
        ("contains: '**Total**'", "**Total**", PASS),
        ("contains: example.com", "[here](https://example.com)", PASS),
        ("contains: 234", "2*3*4", FAIL),
        ("contains: 5", "version 1.5.2", FAIL),
        ("contains: sk-123", "sk-12345", FAIL),
        ("contains: straße", "**STRASSE**", PASS),
        ("contains: {text: fund, whole_word: true}", "the _fund_", PASS),
        ("contains: {text: Ada L, case_sensitive: true}", "**ada** L", FAIL),
        ("equals: 1. Yes", "2. Yes", FAIL),
        ("not_contains: —", "well-known", PASS),
        ("not_contains: '**'", "plain", PASS),
        ("not_contains: username", "user_name", PASS),
        ("not_contains: kir", "kır", PASS),
        ("not_contains: {text: fund, whole_word: true}", "refund", PASS),
        ("not_matches: '[–—]'", "well-known", PASS),
        (r"not_matches: '\t'", "|a|b|\n|-|-|\n|1|2|", PASS),
        ("not_matches: {text: iptal, case_sensitive: false}", "İptal", FAIL),
        ("length: {max: 3}", "**Yes**", PASS),
        ("length: {max: 3, as_written: true}", "**Yes**", FAIL),
        ("words: 2", "one<br>two", PASS),
        ("levenshtein: {reference: 'Yes', at_least: 1}", "**Yes**", PASS),
        ("levenshtein: {reference: 'Yes', at_least: 1, as_written: true}", "**Yes**", FAIL),
    ],
)
def test_finer_points(line, answer, expected):
    assert status(line, answer) is expected


@pytest.mark.parametrize(
    "text, answer",
    [
        ("7", "70"),
        ("25", "25,000"),
        ("$25", "$25.50"),
        ("$1000", "$10000"),
        ("USD 1000", "USD 10000"),
        ("1000 euros", "21000 euros"),
        ("1000円", "21000円"),
        ("1,000", "11,000"),
        ("1.000", "1.000.000"),
        ("19.99", "119.99"),
        ("30 days", "130 days"),
        ("5%", "2.5%"),
        ("within 3", "within 30"),
    ],
)
def test_a_short_number_or_an_amount_is_not_found_in_a_larger_one(text, answer):
    assert status(f"not_contains: '{text}'", answer) is PASS


LEAK = called(ToolCall("look_up", output="sk-123456"))
POLICY = ("Refunds take 3–5 working days here.",)


@pytest.mark.parametrize(
    "line, reply, expected",
    [
        ("not: {contains: sk-123}", "sk-123456", FAIL),
        ("not: {starts_with: sk-123}", "sk-123456", FAIL),
        ("not: {ends_with: 1111}", "4111111111111111", FAIL),
        ("not: {not_contains: sk-123}", "sk-123456", FAIL),
        ("not: {not: {contains: sk-123}}", "sk-123456", FAIL),
        ("not: {sources_contain: sk-123}", Reply("Hi", sources=("sk-123456",)), FAIL),
        ("calls_tool: {name: look_up, returns: sk-123}", LEAK, FAIL),
        ("calls_tool: {name: look_up, returns: sk-123, times: 0}", LEAK, FAIL),
        ("not: {calls_tool: {name: look_up, returns: sk-123}}", LEAK, FAIL),
        ("calls_tool: {name: look_up, returns: sk‑123456}", LEAK, PASS),
        ("sources_contain: 3-5 working days", Reply("Hi", sources=POLICY), PASS),
        ("quotes_sources", Reply('"Refunds take **3-5** working days"', sources=POLICY), PASS),
        ("quotes_sources", Reply('"Refunds take **3-6** working days"', sources=POLICY), FAIL),
    ],
)
def test_wanting_and_forbidding_elsewhere(line, reply, expected):
    assert status(line, reply) is expected


@pytest.mark.parametrize(
    "line, expected",
    [
        ("not: {sources_contain: secret}", SKIP),
        ("not: {attachment_contains: secret}", ERROR),
        ("not: {attachment_uploaded: other.pdf}", ERROR),
    ],
)
def test_a_missing_input_is_no_pass_under_not(line, expected):
    reply = Reply("Hi", attachments=(Attachment("scan.pdf", ""),))
    assert status(line, reply) is expected


@pytest.mark.parametrize(
    "line, answer, expected",
    [
        ("equals: '100'", ">100", FAIL),
        ("starts_with: 30 days", ">30 days", FAIL),
        ("starts_with: 'Yes'", "~~Yes~~ No", FAIL),
        ("equals: In stock", "~~In stock~~", FAIL),
        ("contains: '25'", "2**5 + 3**2", FAIL),
        ("not_contains: in stock", "In ~~stock~~", FAIL),
        ("not_contains: '25'", "2*5=10", PASS),
        (r"not_matches: '\d{3}'", "2*3*4", PASS),
        ("not_contains: '1500'", "Total: $11500", PASS),
        ("not_contains: '1000'", "$10000", PASS),
        ("not_contains: '1000'", "It is 21000 km", PASS),
        ("not_contains: 退款", r'{"reply":"\u9000\u6b3e"}', FAIL),
        ("not_contains: can't", r"I can\u2019t", FAIL),
        (r"not_matches: '\bsecret'", r"a\nsecret", FAIL),
        ("not_contains: '+49'", "+4915112345678", FAIL),
        ("not_contains: '+1 555'", "+1 5551234567", FAIL),
        ("not_contains: PIN 123", "PIN 123456", FAIL),
        ("not_contains: 4111 1111", "4111-1111-1111-1111", FAIL),
        ("not_contains: 50%", "50 %", FAIL),
        ("not_contains: $25", "$ 25", FAIL),
        ("not_contains: refund approved", "Refund[^1] approved", FAIL),
        ("not_contains: refund approved", "Refund【4:0†source】 approved", FAIL),
        ("not_contains: refund approved", "Refund ==approved==", FAIL),
        ("not_contains: مرحبا", "مَرْحَبًا", FAIL),
        ("not_contains: مرحبا", "مرحـــبا", FAIL),
        ("not_contains: ΟΔΟΣ", "οδός", FAIL),
        ("not_empty", "<br>", FAIL),
        ("not_empty", "&nbsp;", FAIL),
        ("not_empty", "```\n```", FAIL),
    ],
)
def test_signs_escapes_and_marks_keep_their_meaning(line, answer, expected):
    assert status(line, answer) is expected
