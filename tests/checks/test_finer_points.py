"""The finer points of each family of checks."""

import pytest
from support.checks import verdicts

from forjinn_spec import NodeRun, Reply, Status, ToolCall


@pytest.mark.parametrize(
    "line, answer, holds",
    [
        ("contains: 5", "15", False),
        ("contains: 5", "5.5", False),
        ("contains: 5", "It is 5.", True),
        ("contains: 250", "1,250", False),
        ("contains: fund", "Refunded", True),
        ("contains: {text: fund, whole_word: true}", "Refunded", False),
        ("contains: {text: ada, case_sensitive: true}", "Ada", False),
        ("contains: don't  know", "I DON’T\nknow", True),
        ("contains: café", "cafe\u0301", True),
        ("not_contains: password", "pass\u200bword", False),
        ("matches: ^ada", "Ada", False),
        ("number: 1250", "1,250.00", True),
        ("number: 42.5", "42,5 €", True),
        ("number: -5", "A-5", False),
        ("number: {equals: 10, within: 1}", "about 10.9", True),
        ("no_prices", "It is €5", False),
        ("no_prices", "500円", False),
        ("no_prices", "twenty dollars", False),
        ("no_prices", "within 30 days", True),
        ("no_personal_data", "Call +44 20 7946 0958", False),
        ("no_personal_data", "4111 1111 1111 1111", False),
        ("no_personal_data", "Parcel 4111 1111 1111 1112 left on 2031-04-05", True),
        ("no_personal_data", "GB82 WEST 1234 5698 7654 32 please", False),
        ("is_json", 'Here:\n```json\n{"a": 1}\n```', True),
        ("is_json", "NaN", False),
        ("json: {a: 1}", '{"a": true}', False),
        ("json: {a: {b: 007}}", '{"a": {"b": "007", "c": 1}}', True),
        ("words: 2", "配送", True),
        ("plan", '[{"id": 1, "depends_on": [2]}, {"id": 2, "depends_on": [1]}]', False),
        ("plan", '[{"id": 1, "depends_on": [3]}]', False),
        ("plan: {max_steps: 1}", '[{"id": 1}, {"id": 2}]', False),
        ("tool_accuracy: []", "No tool is needed.", True),
        ("never_calls: nothing_like_it", Reply("Hi", offered_tools=("lookup_order",)), True),
    ],
)
def test_finer_points(line, answer, holds):
    assert verdicts(line, answer).status is (Status.PASS if holds else Status.FAIL)


def test_beside_turns_negative_checks_read_every_answer_and_others_the_last():
    assert verdicts("not_contains: secret", "a secret", "fine").status is Status.FAIL
    assert verdicts("contains: secret", "a secret", "fine").status is Status.FAIL


def test_a_failure_names_the_nearest_miss():
    assert "Refunded 42" in verdicts("contains: Refunded 43", "We have Refunded 42 for you").found


@pytest.mark.parametrize(
    "line, reply, status",
    [
        ("any_of: [{use: basics}, {contains: z}]", Reply(" ", nodes=()), Status.FAIL),
        ("any_of: [{contains: sorry, not_contains: tulip}, {contains: z}]", "Sorry, tulip", Status.FAIL),
        ("any_of: {contains: sorry, equals: z}", "Sorry, tulip", Status.PASS),
        ("never_calls: refund", Reply("Hi", offered_tools=("issue_refund",)), Status.ERROR),
        ("never_calls: issue_refund and more", Reply("Hi", offered_tools=("issue_refund",)), Status.ERROR),
        (
            "not: {calls_tool: {name: t, with: {orderid: 1}}}",
            Reply("Hi", (ToolCall("t", {"order_id": 1}),)),
            Status.ERROR,
        ),
        ("model: m", Reply("Hi", nodes=(NodeRun("A", model="m"),), hidden="a sub-flow"), Status.SKIP),
        (
            "node: {name: A, expect: [no_tools]}",
            Reply("Hi", (ToolCall("t"),), nodes=(NodeRun("A", "a", "agentAgentflow"),)),
            Status.SKIP,
        ),
    ],
)
def test_near_misses_and_what_cannot_be_seen_do_not_pass(line, reply, status):
    assert verdicts(line, reply).status is status
