"""Runs made elsewhere."""

import json

import pytest
from support import PUBLIC_DATA, capture, needs_public_data, statuses, write
from support.traces import ANSWERED, ARGUMENTS, FORMATS

from forjinn_spec import Refused, expect
from forjinn_spec.traces.detect import given_in, read_trace


@needs_public_data
def test_every_public_trace():
    expected = json.loads((PUBLIC_DATA / "traces/expected.json").read_text("utf-8"))
    assert len(expected) == len(list((PUBLIC_DATA / "traces").glob("*.json"))) - 1
    # After the user's last message, this agent hands over without a word. The listed answer is an earlier turn's.
    expected["openai-tau-airline-38.json"]["final_answer_starts"] = ""
    for name, truth in expected.items():
        exchange = read_trace(PUBLIC_DATA / "traces" / name).exchange
        assert bool(exchange.reply.answer) == bool(truth["final_answer_starts"]), name
        assert exchange.reply.answer.startswith(truth["final_answer_starts"]), name
        assert exchange.prompt, name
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
        ('{"name": "a"}\n{"name": ', "not valid JSON"),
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


@pytest.mark.parametrize(
    "last, status",
    [
        ({"content": "Done", "toolInvocations": [{"toolName": "refund"}]}, "SKIP"),
        ({"content": [{"toolUse": {"name": "refund"}}, {"text": "Done"}]}, "FAIL"),
        ({"content": [{"type": "a_new_block"}, {"type": "text", "text": "Done"}]}, "SKIP"),
        ({"content": [{"aNewBlock": {}}, {"text": "Done"}]}, "SKIP"),
        ({"content": "Done", "tool_calls": [{"id": "1", "type": "function"}]}, "SKIP"),
        ({"content": "Done", "usage": {"server_tool_use": {"web_search_requests": 2}}}, "SKIP"),
        ({"content": "Done", "annotations": [{"type": "url_citation"}]}, "SKIP"),
        ({"content": "Done", "additional_kwargs": {"executed_tools": [{"type": "search"}]}}, "SKIP"),
        ({"parts": [{"type": "tool-refund"}, {"type": "text", "text": "Done"}]}, "SKIP"),
        ({"content": "The", "stop_reason": "max_tokens"}, "ERROR"),
        ({"content": "The", "response_metadata": {"finish_reason": "length"}}, "ERROR"),
    ],
)
def test_calls_in_an_unknown_form_and_cut_answers_never_pass(last, status):
    with pytest.raises(AssertionError, match=f"^{status}"):
        expect([{"role": "user", "content": "Hi"}, {"role": "assistant", **last}], "never_calls: refund")


def test_a_missing_key_is_named_in_plain_words():
    with pytest.raises(Refused, match='Trace needs "answer"'):
        read_trace(write("t.json", '{"forjinn_trace": 1}'))
