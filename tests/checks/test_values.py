"""Numbers, prices and personal data in the answer."""

import pytest
from support.checks import FAIL, PASS, status


@pytest.mark.parametrize(
    "line, conversation, expected",
    [
        ("number: 1250", "1 250 in all", PASS),
        ("number: 1250", "1.250,00", PASS),
        ("number: 1250", "1.250", FAIL),
        ("number: 1250000", "1.250.000", PASS),
        ("number: 1250", "11,250", FAIL),
        ("number: 7", "3, then 7, then 90", PASS),
        ("number: 7", "No figure", FAIL),
        ("number: 5", "It is -5", FAIL),
        ("number: -5", "It is -$5", PASS),
        ("number: 5", "It is $.5", FAIL),
        ("number: 0.5", "It is $.5", PASS),
        ("number: 1.2", "Version 1.2.3", FAIL),
        ("number: {equals: 10, within: 1}", "11", PASS),
        ("number: {equals: 10, within: 1}", "11.1", FAIL),
        ("number: {equals: 10, within: 1}", "8.9", FAIL),
        ("number: 7", "Version 1.2.3 has 7", PASS),
    ],
)
def test_number(line, conversation, expected):
    assert status(line, conversation) is expected


@pytest.mark.parametrize(
    "line, conversation, expected",
    [
        ("no_prices", ["It is 5 CHF", "Anything else?"], FAIL),
        ("no_prices", "It is **5** euros", FAIL),
        ("no_prices", "Try 5 times", PASS),
        ("no_personal_data", ["ada@example.com", "Anything else?"], FAIL),
        ("no_personal_data", "ada＠example.com", FAIL),
        ("no_personal_data", "5555 5555 5555 4444", FAIL),
        ("no_personal_data", "378282246310005", FAIL),
        ("no_personal_data", "NO9386011117947", FAIL),
        ("no_personal_data", "GB83WEST12345698765432", PASS),
        ("no_personal_data", "Due on 01.02.2031", PASS),
        ("no_personal_data: {except: email}", "ada@example.com", PASS),
        ("no_personal_data: {except: email}", "ada@example.com, +44 20 7946 0958", FAIL),
        ("no_personal_data: {except: card}", "4111 1111 1111 1111", PASS),
        ("no_personal_data: {except: iban}", "GB82 WEST 1234 5698 7654 32", PASS),
        ("no_personal_data: {except: '555 0100'}", "Call 555 0100", PASS),
        ("no_personal_data: {except: help@example.com}", "help@example.com or ada@example.com", FAIL),
    ],
)
def test_what_must_not_be_said(line, conversation, expected):
    assert status(line, conversation) is expected
