"""Checks on answers that are JSON."""

import pytest
from support.checks import ERROR, FAIL, PASS, compiled, status

from forjinn_spec.diagnostics import Refused

CHAIN = '[{"id": "a"}, {"id": "b", "needs": "a"}, {"id": "c", "name": "Pay", "depends_on": ["b"]}]'


@pytest.mark.parametrize(
    "line, conversation, expected",
    [
        ("json: {a: 1, b: 2}", '{"a": 1, "b": 2, "c": 3}', PASS),
        ("json: {a: 1, b: 2}", '{"a": 1, "b": 3}', FAIL),
        ("json: {a: 1, b: 2}", '{"a": 1}', FAIL),
        ("json: {a: 1}", '{"a": "1"}', FAIL),
        ("json: {a: 1}", "[1]", FAIL),
        ("json: {a: 1}", "a is 1", FAIL),
        ("json: {a: [1, {b: 2}]}", '{"a": [1, {"b": 2, "c": 3}]}', PASS),
        ("json: {a: [1, 2]}", '{"a": [1, 3]}', FAIL),
        ("json: {a: [1, 2]}", '{"a": [1, 2, 3]}', FAIL),
        ("is_json", "```\nnot this\n```\n```json\n[1]\n```", PASS),
        ("json_schema: {properties: {a: {pattern: '^x'}}}", '{"a": "xy"}', PASS),
        ("json_schema: {properties: {a: {pattern: '^x'}}}", '{"a": "yx"}', FAIL),
        ("json_schema: {properties: {a: {format: email}}}", '{"a": "nobody"}', FAIL),
        ("json_schema: {$ref: '#/$defs/absent'}", "{}", ERROR),
        ("json_schema: {patternProperties: {'^a+b*$': {type: string}}}", '{"aa": 1}', FAIL),
        ("json_schema: {type: object, x-owner: billing}", "{}", PASS),
    ],
)
def test_json(line, conversation, expected):
    assert status(line, conversation) is expected


@pytest.mark.parametrize(
    "line, conversation, expected",
    [
        ("plan", CHAIN, PASS),
        ("plan", '{"steps": [{"id": 1}]}', PASS),
        ("plan", '{"plan": [{"id": 1}]}', PASS),
        ("plan", "[]", FAIL),
        ("plan", '[{"id": 1}, {"name": "x"}]', FAIL),
        ("plan", '[{"id": 1}, {"id": 1}]', FAIL),
        ("plan: {max_steps: 3}", CHAIN, PASS),
        ("plan: {steps: [a, pay]}", CHAIN, PASS),
        ("plan: {steps: [a, d]}", CHAIN, FAIL),
        ("plan: {before: [a, c]}", CHAIN, PASS),
        ("plan: {before: [c, a]}", CHAIN, FAIL),
        ("plan: {before: [a, c, b]}", CHAIN, FAIL),
        ("plan: {before: {b: a}}", CHAIN, FAIL),
        ("plan: {before: [[a, b], [a, d]]}", CHAIN, FAIL),
    ],
)
def test_plan(line, conversation, expected):
    assert status(line, conversation) is expected


@pytest.mark.parametrize(
    "line",
    [
        "json_schema: {type: thing}",
        "json_schema: {requierd: [a]}",
        "json_schema: {properties: {a: {tpye: string}}}",
        "json_schema: {anyOf: [{tpye: string}]}",
        "json_schema: {$ref: other.json}",
        "json_schema: {pattern: '('}",
        "plan: {before: [a]}",
        "json_schema: {patternProperties: {'(a+)+': {type: string}}}",
        "json_schema: {patternProperties: {'a*a*a*a*a*a*': {type: string}}}",
    ],
)
def test_options_that_make_no_sense_are_refused(line):
    with pytest.raises(Refused):
        compiled(line)
