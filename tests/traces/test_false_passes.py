"""Traces that look like a good run, and are not known to be one."""

import json

import pytest
from support.traces import ANSWERED, FUNCTION, span, status_of

from forjinn_spec import Refused
from forjinn_spec.traces.detect import given_in

USER = {"role": "user", "content": "Rain?"}
EARLY = {"role": "assistant", "content": "Yes."}
CALLING = EARLY | {"tool_calls": [{"id": "1", "type": "function", "function": FUNCTION}]}
EARLY_TEXT = {"type": "text", "text": "Yes."}
TOOL_USE = {"type": "tool_use", "id": "1", "name": "weather", "input": {}}
MCP_ERROR = json.dumps({"content": [{"type": "text", "text": "denied"}], "isError": True})


def result(content):
    return {"role": "tool", "tool_call_id": "1", "content": content}


def observation(number, kind, name, **fields):
    time = f"2031-04-05T10:00:0{number}Z"
    return {"id": str(number), "type": kind, "name": name, "startTime": time, "endTime": time, **fields}


def langfuse(*observations):
    answering = observation(9, "GENERATION", "llm", input=[USER], output=EARLY)
    return {"id": "t", "name": "chat", "output": "Yes.", "observations": [*observations, answering]}


def execution(day, label):
    data = {"id": label, "name": "llmAgentflow", "output": {"content": f"From {label}."}}
    nodes = [{"nodeId": label, "nodeLabel": label, "status": "FINISHED", "data": data}]
    return {"id": str(day), "sessionId": "s", "createdDate": f"2031-04-0{day}", "executionData": json.dumps(nodes)}


@pytest.mark.parametrize(
    "trace",
    [
        [USER, CALLING, result("no"), {"role": "assistant", "content": ""}],
        [USER, CALLING],
        [USER, EARLY, CALLING | {"content": None}],
        [USER, EARLY, {"type": "function_call", "call_id": "1", **FUNCTION}],
        {"role": "assistant", "stop_reason": "tool_use", "content": [EARLY_TEXT, TOOL_USE]},
        {"role": "assistant", "content": [TOOL_USE, EARLY_TEXT]},
        {"role": "assistant", "content": [EARLY_TEXT, TOOL_USE | {"type": "server_tool_use"}]},
        {"steps": [{"finishReason": "tool-calls", "text": "Yes.", "toolCalls": [{"toolName": "weather"}]}]},
    ],
)
def test_text_before_a_tools_result_is_not_the_answer(trace):
    assert given_in(trace, "t").exchange.reply.answer == ""
    assert status_of(trace, "calls_tool: weather") == "PASS"


@pytest.mark.parametrize(
    "trace, status",
    [
        ([USER, CALLING, result(MCP_ERROR), EARLY], "FAIL"),
        ([USER, CALLING, result([{"type": "text", "text": MCP_ERROR}]), EARLY], "FAIL"),
        ([USER, CALLING, result("Error: boom\n Please fix your mistakes."), EARLY], "FAIL"),
        ([USER, CALLING, result("Error: weather is not a valid tool, try one of [a]."), EARLY], "FAIL"),
        ([USER, CALLING, result('{"content": [], "isError": false}'), EARLY], "PASS"),
        ([USER, EARLY | {"invalid_tool_calls": [{"name": "weather", "args": "{"}]}], "SKIP"),
        ([USER, EARLY | {"content": [{"type": "invalid_tool_call"}, EARLY_TEXT]}], "SKIP"),
        (langfuse(observation(1, "TOOL", "weather", endTime=None)), "SKIP"),
        (langfuse(observation(1, "TOOL", "weather")), "PASS"),
    ],
)
def test_no_tool_errors_passes_only_when_every_call_ended_well(trace, status):
    assert status_of(trace, "no_tool_errors") == status


@pytest.mark.parametrize(
    "checks, status",
    [
        ("never_visits: Billing", "FAIL"),
        ("path: [Billing, General]", "PASS"),
        ("node: {name: Billing, expect: [{contains: From Billing}]}", "PASS"),
    ],
)
def test_node_checks_see_every_turn_of_a_session(checks, status):
    assert status_of({"data": [execution(2, "General"), execution(1, "Billing")], "total": 2}, checks) == status


@pytest.mark.parametrize(
    "page",
    [
        {"data": [execution(1, "General")], "total": 30},
        {"data": [observation(1, "TOOL", "weather")], "meta": {"totalItems": 30}},
        {"data": [ANSWERED], "next_cursor": "abc"},
    ],
)
def test_one_page_of_several_is_refused(page):
    with pytest.raises(Refused, match="one page"):
        given_in(page, "t")


@pytest.mark.parametrize(
    "answer", ["Agent stopped due to max iterations.", "Sorry, need more steps to process this request."]
)
def test_giving_up_fails_no_loops(answer):
    assert status_of([USER, EARLY | {"content": answer}], "no_loops") == "FAIL"


@pytest.mark.parametrize(
    "trace, status",
    [
        ({"message": EARLY, "done": False}, "ERROR"),
        ({"message": EARLY, "done": True}, "PASS"),
        ({"messages": [USER, EARLY], "done": False}, "PASS"),  # A graph's own state.
    ],
)
def test_an_ollama_reply_must_be_done(trace, status):
    assert status_of(trace, "contains: 'Yes'") == status


INNER_MODEL = observation(2, "GENERATION", "inner", parentObservationId="1", output=EARLY)


@pytest.mark.parametrize(
    "trace, status",
    [
        (langfuse(observation(1, "SPAN", "issue_refund"), INNER_MODEL), "SKIP"),
        (langfuse(observation(1, "CHAIN", "issue_refund")), "SKIP"),
        (langfuse(observation(1, "CHAIN", "summarise")), "PASS"),
        ([span(1, gen_ai__operation__name="invoke_agent"), ANSWERED], "SKIP"),
    ],
)
def test_a_step_that_may_be_or_hide_a_call_is_not_taken_for_none(trace, status):
    assert status_of(trace, "never_calls: issue_refund") == status
