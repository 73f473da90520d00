"""OpenTelemetry's spans and Langfuse's observations."""

import json

import pytest
from support import ROOT
from support.traces import ANSWERED, ARGUMENTS, CALLING, FUNCTION, said, span, status_of

from forjinn_spec import Refused
from forjinn_spec.model import Aspect
from forjinn_spec.traces.detect import given_in, read_trace

ASKING = {"role": "assistant", "tool_calls": [{"id": "c", "type": "function", "function": FUNCTION}]}


def chat(number, reason=None, **attributes):
    if reason:
        attributes["gen_ai__response__finish_reasons"] = json.dumps([reason])
    return span(number, gen_ai__operation__name="chat", **attributes)


def tool(number, name, **attributes):
    return span(number, gen_ai__operation__name="execute_tool", gen_ai__tool__name=name, **attributes)


def observation(number, kind, name="step", **fields):
    start = f"2031-04-05T10:00:0{number}Z"
    return {"id": str(number), "traceId": "t", "type": kind, "name": name, "startTime": start, **fields}


def langfuse(*observations, **fields):
    return {"id": "t", "timestamp": "2031-04-05T10:00:00Z", "observations": list(observations), **fields}


def test_what_the_console_exporter_prints():
    exchange = read_trace(ROOT / "tests/fixtures/traces/console-exporter.txt").exchange
    reply = exchange.reply
    assert (exchange.prompt, reply.answer, reply.system_prompt) == ("Rain?", "Yes.", "Be brief.")
    assert [(call.name, call.arguments, call.output) for call in reply.tools] == [("weather", ARGUMENTS, "wet")]
    assert reply.offered_tools == ("weather",)
    assert reply.sources == ("Oslo is wet.",)
    assert reply.tokens == 220


@pytest.mark.parametrize(
    "spans, status",
    [
        ([chat(1, "stop")], "PASS"),
        ([chat(1, "tool_calls"), tool(2, "lookup"), chat(3, "stop")], "PASS"),
        ([chat(1, "tool_calls"), tool(2, "weather"), chat(3, "stop")], "FAIL"),
        ([chat(1, "tool_calls"), chat(3, "stop")], "SKIP"),
        ([tool(1, "lookup"), chat(2, "tool_calls")], "SKIP"),
        ([chat(1)], "SKIP"),
        ([span(1, gen_ai__operation__name="invoke_agent")], "SKIP"),
        ([span(1, gen_ai__operation__name="a_new_operation"), ANSWERED], "SKIP"),
        ([chat(1, gen_ai__output__messages=CALLING), tool(2, "lookup"), ANSWERED], "SKIP"),
        ([chat(1, "stop", gen_ai__input__messages=CALLING)], "FAIL"),
        ([chat(1, "length")], "ERROR"),
        ([chat(1, "length"), ANSWERED], "PASS"),
        ([chat(1, error__type="timeout")], "ERROR"),
    ],
)
def test_a_forbidden_tool_passes_only_when_the_spans_rule_it_out(spans, status):
    assert status_of(spans, "never_calls: weather") == status


def test_without_content_the_answer_is_unknown():
    assert given_in([chat(1, "stop")], "t").exchange.reply.blind_spots_of(Aspect.OUTPUT)
    assert status_of([chat(1, "stop")], "not_contains: password") == "SKIP"


def test_a_providers_own_tool_counts_beside_the_tools_spans():
    call = {"type": "server_tool_call", "id": "1", "name": "web_search", "server_tool_call": {"query": "rain"}}
    result = {"type": "server_tool_call_response", "id": "1", "server_tool_call_response": {"sky": "wet"}}
    spans = [tool(1, "lookup"), chat(2, gen_ai__output__messages=said("assistant", call, result))]
    assert status_of(spans, "calls_tool: {name: web_search, with: {query: rain}, returns: wet}") == "PASS"


def test_an_mcp_error_in_a_tools_result_is_a_tool_error():
    spans = [tool(1, "lookup", gen_ai__tool__call__result='{"isError": true, "content": []}'), ANSWERED]
    assert status_of(spans, "no_tool_errors") == "FAIL"


def test_a_silent_last_turn_has_a_blank_answer():
    asked = said("user", {"type": "text", "content": "And tomorrow?"})
    spans = [ANSWERED, chat(4, gen_ai__input__messages=asked, gen_ai__output__messages=CALLING)]
    assert given_in(spans, "t").exchange.reply.answer == ""


def test_content_in_log_records():
    record = {"span_id": "1", "event_name": "gen_ai.choice", "body": {"message": {"content": "Yes."}}}
    assert given_in([record, chat(1, "stop")], "t").exchange.reply.answer == "Yes."


ANSWER = observation(3, "GENERATION", output={"role": "assistant", "content": "Yes."})
STEPS = [
    observation(1, "GENERATION", input='[{"role": "user", "content": "Rain?"}]', output=json.dumps(ASKING)),
    observation(2, "SPAN", "weather", output="wet"),
    ANSWER,
]


@pytest.mark.parametrize(
    "export",
    [langfuse(*STEPS), {"trace": langfuse(), "observations": STEPS}, STEPS[::-1], {"data": STEPS, "meta": {}}],
)
def test_each_form_of_a_langfuse_export(export):
    exchange = given_in(export, "t").exchange
    assert (exchange.prompt, exchange.reply.answer) == ("Rain?", "Yes.")
    assert [(call.name, call.arguments, call.output) for call in exchange.reply.tools] == [
        ("weather", ARGUMENTS, "wet")
    ]


@pytest.mark.parametrize(
    "export, checks, status",
    [
        (langfuse(ANSWER), "no_tools", "PASS"),
        (langfuse(ANSWER, output="No."), "equals: No.", "PASS"),
        ([observation(1, "SPAN", output="No."), ANSWER | {"parentObservationId": "1"}], "equals: No.", "PASS"),
        (langfuse(ANSWER, observation(1, "SPAN")), "no_tools", "SKIP"),
        (langfuse("an id", output="Yes."), "no_tools", "SKIP"),
        (langfuse(ANSWER, observation(1, "TOOL", level="ERROR")), "no_tool_errors", "FAIL"),
        (langfuse(ANSWER | {"level": "ERROR"}), "not_empty", "ERROR"),
        (langfuse(ANSWER | {"usageDetails": {"input": 5, "input_cached": 90, "output": 6}}), "max_tokens: 100", "FAIL"),
        (langfuse(ANSWER | {"usage": {"input": 0, "output": 0, "total": 0}}), "max_tokens: 100", "SKIP"),
    ],
)
def test_what_a_langfuse_trace_shows_and_hides(export, checks, status):
    assert status_of(export, checks) == status


def test_several_langfuse_conversations_are_refused():
    with pytest.raises(Refused, match="2 conversations"):
        given_in([ANSWER, ANSWER | {"traceId": "other"}], "t")
