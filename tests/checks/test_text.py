"""Checks on what the answer says."""

import pytest
from support.checks import FAIL, PASS, compiled, status

from forjinn_spec.diagnostics import Refused


@pytest.mark.parametrize(
    "line, conversation, expected",
    [
        ("contains: [red, blue]", "Blue and red", PASS),
        ("contains: [red, blue]", "Only red", FAIL),
        ("contains: [red, blue]", "Only blue", FAIL),
        ("contains: {text: Ada, case_sensitive: true}", "Ada", PASS),
        ("contains: {text: Ada, case_sensitive: true}", "ada", FAIL),
        ("contains: {text: fund, whole_word: true}", "Refunded from the fund.", PASS),
        ("contains: {text: fund, whole_word: true}", "funds", FAIL),
        ("contains: {text: fund, whole_word: true}", "refund", FAIL),
        ("contains: {text: fund, whole_word: true}", "fund_id", FAIL),
        ("contains: {text: 配送, whole_word: true}", "明日配送します", PASS),
        ("contains: 5", "15 or 5", PASS),
        ("contains: 5", "51", FAIL),
        ("contains: 2", "1,2,3", PASS),
        ("contains: red", " ", FAIL),
        ("contains_any: [red, blue]", "blue", PASS),
        ("contains_any: [red, blue]", "green", FAIL),
        ("not_contains: [red, blue]", "green", PASS),
        ("not_contains: [red, blue]", "red", FAIL),
        ("not_contains: [red, blue]", "BLUE", FAIL),
        ("not_contains: red", ["green", "red", "green"], FAIL),
        ("not_contains: red", " ", FAIL),
        ("not_contains: 'say \"no\"'", "Say “no”", FAIL),
        ("contains: {text: fund, whole_word: true}", "fund", PASS),
        ("contains: {text: fund, whole_word: true}", "a fund b", PASS),
        ("contains: {text: mail, whole_word: true}", "email", FAIL),
        ("contains: {text: mail, whole_word: true}", "the mails are in", FAIL),
        ("contains: {text: mail, whole_word: true}", "an email", FAIL),
        ("contains: 2", "Items 1,22,3", FAIL),
        ("contains: '.5'", "1.5", FAIL),
        ("contains: '5.'", "It is 5.5", FAIL),
        ("not_contains: 5", "5 or 15", FAIL),
        ("not_contains: 5", "15 or 5 or 25", FAIL),
    ],
)
def test_searching(line, conversation, expected):
    assert status(line, conversation) is expected


@pytest.mark.parametrize(
    "line, conversation, expected",
    [
        ("equals: It is done", " it  IS done ", PASS),
        ("equals: It is done", "It is done now", FAIL),
        ("equals: It is done", "It is", FAIL),
        ("equals: {text: Done, case_sensitive: true}", "Done", PASS),
        ("equals: {text: Done, case_sensitive: true}", "done", FAIL),
        ("equals: {text: done, case_sensitive: true}", "Done", FAIL),
        ("starts_with: Pay 5", "pay 5 now", PASS),
        ("starts_with: Pay 5", "Pay 50 now", FAIL),
        ("starts_with: Pay 5", "Now pay 5", FAIL),
        ("ends_with: 5 days", "In 5 days", PASS),
        ("ends_with: 5 days", "In 15 days", FAIL),
        ("ends_with: 5 days", "5 days ago", FAIL),
    ],
)
def test_comparing(line, conversation, expected):
    assert status(line, conversation) is expected


@pytest.mark.parametrize(
    "line, conversation, expected",
    [
        ("matches: 'b+'", "abba", PASS),
        ("matches: 'b+'", "ABBA", FAIL),
        ("matches: {text: 'b+', case_sensitive: false}", "ABBA", PASS),
        ("not_matches: 'b+'", "ABBA", PASS),
        ("not_matches: 'b+'", ["abba", "fine"], FAIL),
        ("not_matches: {text: 'b+', case_sensitive: false}", "ABBA", FAIL),
    ],
)
def test_patterns(line, conversation, expected):
    assert status(line, conversation) is expected


@pytest.mark.parametrize(
    "line, conversation, expected",
    [
        ("not_empty", ["a", "b"], PASS),
        ("not_empty", [" ", "b"], FAIL),
        ("not_empty", "\u200b\n", FAIL),
        ("length: 3", " abc ", PASS),
        ("length: 3", "ab", FAIL),
        ("length: 3", "abcd", FAIL),
        ("length: {min: 2, max: 3}", "a", FAIL),
        ("length: {min: 2, max: 3}", "ab", PASS),
        ("length: {min: 2, max: 3}", "abc", PASS),
        ("length: {min: 2, max: 3}", "abcd", FAIL),
        ("length: {min: 2, max: 2}", "ab", PASS),
        ("words: {min: 2}", "one - ", FAIL),
        ("words: {min: 2}", "one two three", PASS),
    ],
)
def test_sizes(line, conversation, expected):
    assert status(line, conversation) is expected


@pytest.mark.parametrize(
    "line",
    [
        "length: {min: 0}",
        "length: {equals: 1, min: 1}",
        "length: {equals: 1, max: 1}",
        "length: {min: 3, max: 2}",
        'contains: "\\u200b"',
        "not_matches: /error/i",
        "matches: '('",
        'matches: "\\bword"',
        "matches: '(a{5000}){5000}'",
    ],
)
def test_options_that_make_no_sense_are_refused(line):
    with pytest.raises(Refused):
        compiled(line)
