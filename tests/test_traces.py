"""Runs made elsewhere."""

import json
from types import SimpleNamespace

import jsonschema
import pytest
from support import PUBLIC_DATA, ROOT, capture, needs_public_data, statuses, write

from forjinn_spec import Refused, adapters, expect
from forjinn_spec.traces.detect import given_in, read_trace

FRAMEWORKS = ROOT / "tests/fixtures/frameworks"


@needs_public_data
def test_every_public_trace():
    expected = json.loads((PUBLIC_DATA / "traces/expected.json").read_text("utf-8"))
    assert len(expected) == len(list((PUBLIC_DATA / "traces").glob("*.json"))) - 1
    for name, truth in expected.items():
        exchange = read_trace(PUBLIC_DATA / "traces" / name).exchange
        assert exchange.reply.answer.startswith(truth["final_answer_starts"]) and exchange.prompt, name
        assert [call.name for call in exchange.reply.tools] == truth["tool_calls"], name
    assert len(read_trace(PUBLIC_DATA / "traces/otel-openinference-rag-earnings.json").exchange.reply.sources) == 3


@pytest.mark.parametrize("form", ["json", "stream"])
@pytest.mark.parametrize("saved", [str.encode, lambda text: text.strip().replace("\n", "\r\n").encode("utf-16")])
def test_a_saved_reply_or_stream_also_as_powershell_saves_it(cli, form, saved):
    for name in ("tools", "tool-error"):
        write(f"specs/saved/{name}.txt", saved(capture(f"{name}.{form}")[0]["response"]["body"]))
    write("specs/a.yaml", "cases:\n- trace: saved/*.txt\n  expect: [{calls_tool: issue_refund}, {max_tokens: 330}]")
    cli("run --json out.json")
    assert statuses() == ["ERROR", "PASS"]


def span(number, parent=None, **attributes):
    listed = [{"key": key.replace("__", "."), "value": {"stringValue": value}} for key, value in attributes.items()]
    times = {"startTimeUnixNano": f"175000000{number}000000000", "endTimeUnixNano": f"175000000{number}500000000"}
    return {"spanId": str(number), "parentSpanId": parent, "name": f"s{number}", "attributes": listed, **times}


def said(role, *parts):
    return json.dumps([{"role": role, "parts": list(parts)}])


ARGUMENTS, FUNCTION = {"city": "Oslo"}, {"name": "weather", "arguments": '{"city": "Oslo"}'}
ASKED = said("user", {"type": "text", "content": "Rain?"})
ANSWERED = span(
    3, gen_ai__operation__name="chat", gen_ai__output__messages=said("assistant", {"type": "text", "content": "Yes."})
)
CALLING = said("assistant", {"type": "tool_call", "id": "1", "name": "weather", "arguments": ARGUMENTS})
FORMATS = {
    "an OpenAI request with its response": {
        "messages": [
            {"role": "user", "content": [{"type": "text", "text": "Rain?"}]},
            {"role": "assistant", "content": None, "function_call": FUNCTION},
            {"role": "function", "name": "weather", "content": "wet"},
        ],
        "choices": [{"message": {"role": "assistant", "content": "Yes."}}],
    },
    "OpenAI's Responses API": [
        {"role": "user", "content": "Rain?"},
        {"type": "function_call", "call_id": "1", **FUNCTION},
        {"type": "function_call_output", "call_id": "1", "output": "wet"},
        {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Yes."}]},
    ],
    "Anthropic": [
        {"role": "user", "content": "Rain?"},
        {
            "role": "assistant",
            "content": [
                {"type": "text", "text": "Hm."},
                {"type": "tool_use", "id": "1", "name": "weather", "input": ARGUMENTS},
            ],
        },
        {
            "role": "user",
            "content": [{"type": "tool_result", "tool_use_id": "1", "content": [{"type": "text", "text": "wet"}]}],
        },
        {"role": "assistant", "content": [{"type": "thinking", "thinking": "No"}, {"type": "text", "text": "Yes."}]},
    ],
    "serialised LangChain": [
        {"lc": 1, "id": ["langchain_core", "HumanMessage"], "kwargs": {"content": "Rain?"}},
        {"type": "ai", "data": {"content": "", "tool_calls": [{"id": "1", "name": "weather", "args": ARGUMENTS}]}},
        {"lc": 1, "id": ["langchain_core", "ToolMessage"], "kwargs": {"content": "wet", "tool_call_id": "1"}},
        {"lc": 1, "id": ["langchain_core", "AIMessageChunk"], "kwargs": {"content": "Yes."}},
    ],
    "OpenTelemetry GenAI": {
        "resourceSpans": [
            {
                "scopeSpans": [
                    {
                        "spans": [
                            ANSWERED,
                            span(
                                2,
                                gen_ai__operation__name="execute_tool",
                                gen_ai__tool__name="weather",
                                gen_ai__tool__call__arguments=FUNCTION["arguments"],
                                gen_ai__tool__call__result="wet",
                            ),
                            span(
                                1,
                                gen_ai__operation__name="chat",
                                gen_ai__input__messages=ASKED,
                                gen_ai__output__messages=CALLING,
                            ),
                        ]
                    }
                ]
            }
        ]
    },
    "GenAI without tool spans": [
        span(1, gen_ai__operation__name="chat", gen_ai__input__messages=ASKED, gen_ai__output__messages=CALLING),
        ANSWERED
        | {
            "attributes": [
                *ANSWERED["attributes"],
                *span(
                    0,
                    gen_ai__input__messages=said("tool", {"type": "tool_call_response", "id": "1", "response": "wet"}),
                )["attributes"],
            ]
        },
    ],
    "Phoenix's nested OpenInference": [
        {
            "name": "a",
            "context": {"span_id": "1"},
            "start_time": "2031-04-05T10:00:00Z",
            "attributes": {
                "openinference": {"span": {"kind": "AGENT"}},
                "input": {"value": "Rain?"},
                "output": {"value": "Yes."},
            },
        },
        {
            "name": "weather",
            "context": {"span_id": "2"},
            "parent_id": "1",
            "start_time": "2031-04-05T10:00:01Z",
            "attributes": {
                "openinference.span.kind": "TOOL",
                "input.value": FUNCTION["arguments"],
                "output.value": "wet",
            },
        },
    ],
}


@pytest.mark.parametrize("name", FORMATS)
def test_each_format_by_its_own_rules(name):
    exchange = given_in(FORMATS[name], name).exchange
    assert (exchange.prompt, exchange.reply.answer) == ("Rain?", "Yes.")
    assert [(call.name, call.arguments, call.output) for call in exchange.reply.tools] == [
        ("weather", ARGUMENTS, "wet")
    ]


def test_evalforges_hints_supply_the_reference_sources_and_tools():
    hints = {"expected_tools": ["a"], "expected_answer": "Yes.", "context_documents": ["wet"]}
    trace = {
        "evalforge_version": "0.1",
        "steps": [{"type": "tool_call", "tool": "a"}],
        "output": {"answer": "Yes."},
        "eval_hints": hints,
    }
    assert expect(trace, ["tool_accuracy", "rouge", {"sources_contain": "wet"}]).passes == 1


@pytest.mark.parametrize(
    "text, words",
    [
        ('{"hello": 1}', "OpenTelemetry"),
        ("[]", "not known"),
        ("Hello", "not valid JSON"),
        ('{"forjinn_trace": 1, "answer": "a", "tool": []}', 'did you mean "tools"?'),
        ('{"text": "a", "chatId": "1", "agentFlowExecutedData": [{"data": "@{id=1; output=}"}]}', "-Depth 100"),
    ],
)
def test_what_cannot_be_read_is_refused(text, words):
    with pytest.raises(Refused) as raised:
        read_trace(write("t.json", text))
    assert words in str(raised.value)


@pytest.mark.parametrize(
    "trace, status",
    [
        ({"forjinn_trace": 1, "answer": "a"}, "SKIP"),
        ([{"role": "user", "content": "Hi"}], "ERROR"),
        ([ANSWERED | {"status": {"code": 2, "message": "boom"}}], "ERROR"),
    ],
)
def test_unknown_tools_and_failed_runs_never_pass(trace, status):
    with pytest.raises(AssertionError, match=f"^{status}"):
        expect(trace, "no_tools")


@pytest.mark.parametrize("name", ["langchain", "openai_agents", "autogen", "crewai", "mastra", "vercel_ai"])
def test_adapters_on_the_real_libraries_results(name):
    fixture = json.loads((FRAMEWORKS / f"{name}.json").read_text("utf-8"))
    trace = getattr(adapters, f"from_{name}")(fixture["result"], "Please refund order A-17")
    assert trace == fixture.get("trace_of_live_result", trace)
    jsonschema.validate(trace, json.loads((ROOT / "schemas/trace.schema.json").read_text("utf-8")))
    checks = """
        - starts_with: Here is what I found
        - tool_order: {calls: [lookup_order, issue_refund], exact: true}
        - calls_tool: {name: lookup_order, with: {order_id: A-17}, returns: shipped}
        - calls_tool: {name: issue_refund, with: {amount: 42.5}, returns: Refunded}
        - max_tokens: 330
        - not: {max_tokens: 329}
    """
    assert expect(trace, checks).passes == 1
    with pytest.raises(TypeError, match="this is not"):
        getattr(adapters, f"from_{name}")({})


def test_an_agent_executor_without_its_steps_has_unknown_tools():
    steps = [(SimpleNamespace(tool="weather", tool_input=ARGUMENTS), "wet")]
    assert adapters.from_langchain({"output": "Yes.", "intermediate_steps": steps})["tools"][0]["output"] == "wet"
    assert "tools" not in adapters.from_langchain({"input": "Rain?", "output": "Yes."})


@pytest.mark.parametrize(
    "last, status",
    [
        ({"content": "Done", "toolInvocations": [{"toolName": "refund"}]}, "SKIP"),
        ({"content": [{"toolUse": {"name": "refund"}}, {"text": "Done"}]}, "SKIP"),
        ({"parts": [{"type": "tool-refund"}, {"type": "text", "text": "Done"}]}, "SKIP"),
        ({"content": "The", "stop_reason": "max_tokens"}, "ERROR"),
        ({"content": "The", "response_metadata": {"finish_reason": "length"}}, "ERROR"),
    ],
)
def test_calls_in_an_unknown_form_and_cut_answers_never_pass(last, status):
    with pytest.raises(AssertionError, match=f"^{status}"):
        expect([{"role": "user", "content": "Hi"}, {"role": "assistant", **last}], "never_calls: refund")
