"""`not` over a check on data passes only when that check could be decided."""

import pytest
from support.checks import ERROR, FAIL, PASS, status, verdicts

from forjinn_spec.model import Reply, ToolCall

UNREADABLE = [
    'Sure! {"approved": true}',
    '{"approved": true} Anything else?',
    '{"approved": true',
    '[{"approved": true}, ',
    "{'approved': True}",
    "{approved: true}",
    '```json\n{"approved": tr',
    '```js\n{"approved": true}\n```',
    '```json\n{"approved": false}\n```\n```json\n{"approved": true,\n```',
]
ORDER = {"order_id": "A-17", "address": {"country": "DE"}, "items": [{"sku": "x"}, {"sku": "y"}], "line1": "a"}
SLIPS = [
    "{orderid: A-17}",
    "{orderId: B-2}",
    "{id_order: A-17}",
    "{order_id: B-2, adress: {country: DE}}",
    "{address: {contry: DE}}",
    "{address.country: DE}",
    "{items: [{SKU: x}]}",
]
DIFFERENCES = ["{order_id: B-2}", "{address: {country: FR}}", "{address: {city: Bonn}}", "{coupon: x}", "{line2: a}"]


def calling(*arguments):
    return Reply("Done.", tools=tuple(ToolCall("refund", each) for each in arguments))


REPLY = Reply(str(ORDER).replace("'", '"'), tools=(ToolCall("refund", ORDER),), state=ORDER)
FORBIDDING = [
    "not: {json: @}",
    "not: {state: @}",
    "not: {calls_tool: {name: refund, with: @}}",
    "calls_tool: {name: refund, times: 0, with: @}",
    "not: {tool_order: [{name: refund, with: @}]}",
    "not: {tool_accuracy: [{name: refund, with: @}]}",
    "not: {tool_f1: [{name: refund, with: @}]}",
]


@pytest.mark.parametrize("check", ["is_json", "plan", "{json: {approved: true}}", "{json_schema: {type: object}}"])
@pytest.mark.parametrize("answer", UNREADABLE)
def test_json_that_cannot_be_read_fails_a_check_and_does_not_pass_its_opposite(check, answer):
    assert status(f"all_of: [{check}]", answer) is FAIL
    assert status(f"not: {check}", answer) is ERROR


@pytest.mark.parametrize("line", FORBIDDING)
@pytest.mark.parametrize("wanted", SLIPS)
def test_a_near_miss_of_a_key_is_no_pass(line, wanted):
    assert status(line.replace("@", wanted), REPLY) is ERROR


@pytest.mark.parametrize("line", FORBIDDING)
@pytest.mark.parametrize("wanted", DIFFERENCES)
def test_a_real_difference_is_a_pass(line, wanted):
    assert status(line.replace("@", wanted), REPLY) is PASS


@pytest.mark.parametrize(
    "line, conversation, expected",
    [
        ("not: is_json", "It has shipped [1], {name}.", PASS),
        ("not: is_json", "[Track it](https://example.com)", PASS),
        ("not: is_json", "Error code:\n```\n500\n```", PASS),
        ("not: {json: {error: true}}", '{"ok": true}', PASS),
        ("not: {json: {error: true}}", '{"ok": true, "error_count": 0}', PASS),
        ("not: {json: {error: true}}", 'Here:\n```json\n{"error": false}\n```', PASS),
        ("not: {json: {error: true}}", "Hello there.", PASS),
        ("not: {json: {error: true}}", "error: true", ERROR),
        ("not: {json: {error: true}}", "**Error**: yes", ERROR),
        ("not: {json: {error: true}}", '{"error": "true"}', ERROR),
        ("not: {json: {error: true}}", '[{"error": true}]', ERROR),
        ("not: {json: {error: true}}", '{"result": {"error": true}}', ERROR),
        ("not: {json: {error: true}}", r'"{\"error\": true}"', ERROR),
        ("not: {json: {date: 1, data: 2}}", '{"data": 2}', PASS),
        ("not: {json_schema: {required: [error]}}", '{"ok": true}', PASS),
        ("not: {json_schema: {required: [categry]}}", '{"category": 1}', ERROR),
        ("not: {json_schema: {items: {anyOf: [{required: [categry]}]}}}", '[{"category": 1}]', ERROR),
        ("not: {json_schema: {properties: {categry: {}}, additionalProperties: false}}", '{"category": 1}', ERROR),
        ("not: {json_schema: {properties: {date: {}, data: {}}, required: [date]}}", '{"data": 1}', PASS),
        ("not: {plan: {steps: [refnd]}}", '[{"id": "refund"}]', ERROR),
        ("not: {plan: {steps: [cancel]}}", '[{"id": "refund"}]', PASS),
        ("not: {state: {user: {tier: gold}}}", Reply("Hi.", state={"user": '{"tier": "gold"}'}), ERROR),
        ("calls_tool: {name: refund, times: 0, with: {id: 1}}", calling('{"id": 1'), ERROR),
        ("calls_tool: {name: refund, times: 0, with: {id: 1}}", calling(None), ERROR),
        ("calls_tool: {name: refund, times: 0, with: {id: 1}}", calling({}), PASS),
        ("calls_tool: {name: refund, times: 0, with: {id: 1}}", calling(), PASS),
        ("calls_tool: {name: refund, times: 0, with: {date: 1}}", calling({"data": 1}, {"date": 2}), PASS),
    ],
)
def test_what_can_be_decided(line, conversation, expected):
    assert status(line, conversation) is expected


APPROVED = "json: {approved: true}"
NOT_APPROVED = "not: {json: {approved: true}}"
YES = '```json\n{"approved":true}\n```\n'
NO = '```json\n{"approved":false}\n```\n'
NEVER = "calls_tool: {name: refund, times: 0, with: @}"


@pytest.mark.parametrize(
    "line, conversation, expected",
    [
        (NOT_APPROVED, YES + 'Example:\n```json\n{"x":1}\n```', ERROR),
        (NOT_APPROVED, YES + NO, PASS),
        (APPROVED, YES + "Template:\n```\n{name: string}\n```", PASS),
        (APPROVED, YES + 'Correction: {"approved":false}', FAIL),
        (APPROVED, YES + '```js\n{"approved":false}\n```', FAIL),
        (APPROVED, YES + 'So: {"approved": true}', PASS),
        (NOT_APPROVED, NO + 'Correction: {"approved":true}', ERROR),
        (NOT_APPROVED, '{"result":{"approved":true},"ok":1}', ERROR),
        (NOT_APPROVED, '{"data":{"result":{"approved":true}}}', ERROR),
        (NOT_APPROVED, '{"approved":"True"}', ERROR),
        (NOT_APPROVED, '{"approved":true,"approved":false}', ERROR),
        (NOT_APPROVED, '{"approved":false,"before":{"approved":true}}', PASS),
        ("not: {json: {status: approved}}", '{"status":"Approved"}', ERROR),
        (NEVER.replace("@", "{amount: 500}"), calling({"amount": "500.00"}), ERROR),
        (NEVER.replace("@", "{amount: 500}"), calling({"amount": "50.00"}), PASS),
        (NEVER.replace("@", "{order: A}"), calling({"order_id": "A"}), ERROR),
        (NEVER.replace("@", "{id: A}"), calling({"order_id": "A"}), ERROR),
        (NEVER.replace("@", "{order_id: A}"), calling({"input": '{"order_id":"A"}'}), ERROR),
    ],
)
def test_data_in_another_form_or_in_conflict_is_no_pass(line, conversation, expected):
    assert status(line, conversation) is expected


def test_not_keeps_the_remedy_for_an_answer_that_is_at_fault():
    assert "have the agent" in verdicts(NOT_APPROVED, '{"approved": tr').remedy
