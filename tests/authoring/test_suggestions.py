"""Suggested checks pass on their reply, stay the same, and notice each way of spoiling it."""

from dataclasses import replace
from datetime import date

import pytest
from parsers import reply_of
from support import ROOT, capture

from forjinn_spec.authoring import spoilings
from forjinn_spec.authoring.claims import negated
from forjinn_spec.authoring.faults import faults_of
from forjinn_spec.authoring.suggestions import passes, suggest
from forjinn_spec.checks.catalog import Catalog
from forjinn_spec.model import Exchange, NoVerdict, Reply, ToolCall

CATALOG = Catalog()
TODAY = date.today()
UUID = "3f2b8c1e-9d4a-4c7b-8e21-5a6f0d9c7b13"
SPOILINGS = {
    "empty": spoilings.emptied,
    "apology": spoilings.with_apology,
    "another": lambda reply: spoilings.with_answer(reply, "Penguins live far to the south."),
    "opposite": spoilings.with_opposite_answer,
    "numbers": spoilings.with_other_digits,
    "tools": spoilings.without_tool_calls,
}
# Each answer, and its opposite as a person would write it.
ANSWERS = {
    "No refund was made.": "A refund was made.",
    "Your order has shipped.": "Your order hasn't shipped.",
    "Order A-17 has not shipped yet.": "Order A-17 has shipped.",
    "Order A-17 has **not** been shipped.": "Order A-17 has been shipped.",
    "Status: shipped": "Status: not shipped",
    "Refunded 42.5 for A-17": "Not refunded: 42.5 for A-17",
    "The blue one is available.": "The blue one is unavailable.",
    "That size isn’t in stock.": "That size is in stock.",
    "Gift cards never expire.": "Gift cards expire.",
    "You can cancel within 14 days. Let me know if you need more!": "You cannot cancel within 14 days.",
    "Sorry, I cannot give legal advice.": "I can give legal advice.",
    "We accept Visa and Mastercard.": "We don't accept Visa and Mastercard.",
    "Delivery takes 3-5 days and costs $4.99.": "Delivery does not take 3-5 days.",
    "The shop opens at 9:30.": "The shop does not open at 9:30.",
    "1. Open the app.\n2. Your code is B7.": "1. Open the app.\n2. Your code is not B7.",
    "Yes.": "No.",
    "No.": "Yes, I know.",
    "No, it is not covered.": "Yes, it is covered.",
    "Die Bestellung wurde nicht versandt.": "Die Bestellung wurde versandt.",
    "Paris": "Rome",
    "I am sorry for the wait. Your refund was approved.": "I am sorry for the wait. Your refund was not approved.",
    "I am sorry, but it was rejected.": "I am sorry, but it was approved.",
    "That is a great question! It is in stock.": "That is a great question! It is not in stock.",
    "I have checked your order, and it was cancelled.": "I have checked your order, and it was shipped.",
    "The order has shipped. The refund was denied.": "The order has shipped. The refund was approved.",
    "Eligible": "Not eligible",
    "Valid": "Invalid",
    "In stock": "Out of stock",
    "Status: active": "Status: inactive",
    "Status: paid": "Status: unpaid",
    "The answer is B.": "The answer is Both.",
    '{"a": 1, "b": 1, "c": 1, "d": 1, "e": true, "ok": true}': '{"a":1,"b":1,"c":1,"d":1,"e":true,"ok":false}',
    "退款已完成": "退款未完成",
    '{"a": "x", "b": "y", "c": "z", "d": "v", "e": "w", "ok": true, "total": 3}': '{"ok": false}',
}


def lines(answer, prompt="Tell me about order A-17", **parts):
    return [each.check.line for each in suggest(Exchange(prompt, Reply(answer, **parts)), CATALOG)]


def passed_by(exchange, reply):
    return all(passes(each.check, replace(exchange, reply=reply), CATALOG) for each in suggest(exchange, CATALOG))


def unnoticed(exchange):
    spoiled = {name: spoil(exchange.reply) for name, spoil in SPOILINGS.items()}
    return [name for name, reply in spoiled.items() if reply != exchange.reply and passed_by(exchange, reply)]


@pytest.mark.parametrize(("answer", "opposite"), ANSWERS.items())
def test_suggestions_notice_every_spoiling(answer, opposite):
    exchange = Exchange("Tell me about order A-17", Reply(answer))
    assert passed_by(exchange, exchange.reply)
    assert unnoticed(exchange) == []
    assert not passed_by(exchange, Reply(opposite))


def captured():
    folder = ROOT / "tests" / "captures"
    for path in sorted(folder.rglob("*.stream.json")):
        name = path.relative_to(folder).as_posix().removesuffix(".json")
        for turn in capture(name):
            try:
                reply = reply_of([turn["response"]["body"].encode()])
            except NoVerdict:
                continue
            if reply.answer and not faults_of(reply):
                yield name, Exchange(turn["request"]["body"].get("question") or "", reply)


def test_suggestions_notice_every_spoiling_of_the_real_replies():
    exchanges = list(captured())
    assert len(exchanges) > 50
    assert [(name, unnoticed(exchange)) for name, exchange in exchanges if unnoticed(exchange)] == []


def test_a_pause_suggests_its_tool_and_not_its_call_id():
    paused = next(exchange for name, exchange in captured() if name == "tool-approval.stream")
    suggested = " ".join(each.check.line for each in suggest(paused, CATALOG))
    assert "name: issue_refund" in suggested
    assert "117" not in suggested


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("No refund was made.", ["contains: No refund"]),
        ("Ticket #48213 needs no further action.", ["contains: no further action"]),
        ("Attempting to use tool: issue_refund", ["contains: issue_refund"]),
        ("Status: shipped", ["contains: {text: shipped, whole_word: true}", "not_contains: not shipped"]),
        ("Your order has shipped to Oslo.", ["contains: Oslo", "contains: has shipped"]),
        (f"Ticket {UUID} was opened at 2024-03-01T10:22:31Z.", ["contains: was opened"]),
        (f"It was sent on {TODAY:%A, %B %d, %Y}.", ["contains: was sent"]),
        (f"It was sent on {TODAY:%d.%m.%Y} at 10:22:31.", ["contains: was sent"]),
        (f'{{"id": 7, "ref": "{UUID}", "day": "{TODAY}", "state": "open"}}', ["json: {state: open}"]),
    ],
)
def test_what_is_suggested(answer, expected):
    assert lines(answer) == expected


@pytest.mark.parametrize(
    "answer",
    ["", "…", UUID, f"Today is {TODAY:%A}.", f"{TODAY:%d %B %Y}", "It is now 14:05.", "Sorry, I can't help with that."],
)
def test_nothing_is_suggested_where_nothing_would_tell(answer):
    assert lines(answer, seconds=1.0) == []


def test_an_argument_is_kept_only_if_it_stays_the_same():
    call = ToolCall("book", {"room": 4, "key": UUID, "day": str(TODAY)})
    assert "calls_tool: {name: book, with: {room: 4}}" in lines("Booked.", tools=(call,))
    assert UUID in " ".join(lines("Booked.", prompt=f"Use {UUID}", tools=(call,)))


@pytest.mark.parametrize(
    ("answer", "opposite"),
    [
        ("It has shipped. Anything else?", "It has not shipped. Anything else?"),
        ("It has not shipped, and won't.", "It has shipped, and won't."),
        ("I can't do that.", "I can do that."),
        ("Here is the total: 42", "Here is the total: 42"),
    ],
)
def test_the_opposite_answer(answer, opposite):
    assert negated(answer) == opposite
