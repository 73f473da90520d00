"""Budgets of tokens, money and time."""

import pytest
from support.checks import FAIL, PASS, SKIP, compiled, status

from forjinn_spec import Reply
from forjinn_spec.checks.subject import Helpers
from forjinn_spec.diagnostics import Refused
from forjinn_spec.model import ModelCall, Price


def used(*calls, **fields):
    return Reply("Done.", model_calls=calls, **fields)


ANSWERING = ModelCall(30, 20, 10, model="m", input_price=0.01, output_price=0.03)
ASKING = ModelCall(12, 8, 4, asked_for_tool=True, model="unpriced")
UNKNOWN = ModelCall()


@pytest.mark.parametrize(
    "line, conversation, expected",
    [
        ("max_tokens: 42", used(ASKING, ANSWERING), PASS),
        ("max_tokens: 41", used(ASKING, ANSWERING), FAIL),
        ("max_tokens: 41", [used(ASKING), used(ANSWERING)], FAIL),
        ("max_tokens: 0", used(), PASS),
        ("max_tokens: 0", used(ASKING), FAIL),
        ("max_tokens: {input: 28}", used(ASKING, ANSWERING), PASS),
        ("max_tokens: {input: 27}", used(ASKING, ANSWERING), FAIL),
        ("max_tokens: {output: 14}", used(ASKING, ANSWERING), PASS),
        ("max_tokens: {output: 13}", used(ASKING, ANSWERING), FAIL),
        ("max_tokens: {tool_calls: 12}", used(ASKING, ANSWERING), PASS),
        ("max_tokens: {tool_calls: 11}", used(ASKING, ANSWERING), FAIL),
        ("max_tokens: {total: 99, output: 9}", used(ANSWERING), FAIL),
        ("max_tokens: {total: 29, output: 99}", used(ANSWERING), FAIL),
    ],
)
def test_tokens(line, conversation, expected):
    assert status(line, conversation) is expected


@pytest.mark.parametrize(
    "line, conversation, expected",
    [
        ("max_tokens: 99", used(ANSWERING, UNKNOWN), SKIP),
        ("max_tokens: 30", used(ANSWERING, UNKNOWN), SKIP),
        ("max_tokens: 29", used(ANSWERING, UNKNOWN), FAIL),
        ("max_tokens: 99", used(ANSWERING, hidden="a sub-flow"), SKIP),
        ("max_tokens: 99", [Reply("Hi"), used(ANSWERING)], SKIP),
        ("max_tokens: {tool_calls: 99}", used(ModelCall(total=30)), SKIP),
        ("max_tokens: {input: 99, output: 99}", used(ModelCall(output=1)), SKIP),
        ("max_cost: 9", used(ANSWERING, ASKING), SKIP),
        ("max_cost: 0.1", used(ANSWERING, ASKING), FAIL),
        ("max_cost: 9", used(ANSWERING, hidden="a sub-flow"), SKIP),
        ("max_cost: 9", Reply("Hi"), SKIP),
    ],
)
def test_unknown_usage_can_fail_a_budget_but_not_meet_it(line, conversation, expected):
    assert status(line, conversation) is expected


@pytest.mark.parametrize(
    "line, conversation, expected",
    [
        ("max_cost: 0.5", used(ANSWERING), PASS),
        ("max_cost: 0.499", used(ANSWERING), FAIL),
        ("max_seconds: 3", [used(seconds=1), used(seconds=2)], PASS),
        ("max_seconds: 2.9", [used(seconds=1), used(seconds=2)], FAIL),
        ("max_seconds: 3", [used(), used(seconds=2)], SKIP),
        ("max_first_token_seconds: 2", [used(first_token_seconds=2), used(first_token_seconds=1)], PASS),
        ("max_first_token_seconds: 1", [used(first_token_seconds=2), used(first_token_seconds=1)], FAIL),
        ("max_first_token_seconds: 2", [used(first_token_seconds=2), used()], SKIP),
        ("max_first_token_seconds: 1", [used(first_token_seconds=2), used()], FAIL),
    ],
)
def test_cost_and_time(line, conversation, expected):
    assert status(line, conversation) is expected


@pytest.mark.parametrize(
    "line, conversation, expected",
    [
        ("max_cost: 40", used(ANSWERING), PASS),
        ("max_cost: 39", used(ANSWERING), FAIL),
    ],
)
def test_the_projects_prices_beat_the_servers(line, conversation, expected):
    assert status(line, conversation, Helpers(prices={"m": Price(1_000_000, 2_000_000)})) is expected


@pytest.mark.parametrize("line", ["max_tokens", "max_tokens: {}"])
def test_options_that_make_no_sense_are_refused(line):
    with pytest.raises(Refused):
        compiled(line)
