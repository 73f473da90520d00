"""The tools that providers run themselves, their early stops, and turns without an answer."""

import pytest
from support import ROOT
from support.traces import status_of

from forjinn_spec.traces.detect import given_in, read_trace

SAID = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]}
APPROVAL = {"type": "mcp_approval_request", "id": "a", "name": "refund"}
EARLIER = [{"role": "user", "content": "Book"}, {"role": "assistant", "content": "Confirmed."}]


def openai(*items, **fields):
    return {"object": "response", "status": "completed", "output": [*items, SAID], **fields}


def blocks(*content):
    return [{"role": "assistant", "content": [*content, {"type": "text", "text": "Done."}]}]


def anthropic(name, result):
    call = {"type": "server_tool_use", "id": "1", "name": name, "input": {}}
    return blocks(call, {"type": f"{name}_tool_result", "tool_use_id": "1", "content": result})


def gemini(*parts, **fields):
    return {"candidates": [{"content": {"role": "model", "parts": [*parts, {"text": "Done."}]}, **fields}]}


def gemini_code(outcome):
    return gemini({"executableCode": {"code": "1"}}, {"codeExecutionResult": {"outcome": outcome, "output": "wet"}})


def shell(exit_code):
    output = [{"stdout": "wet", "outcome": {"type": "exit", "exit_code": exit_code}}]
    return openai(
        {"type": "shell_call", "call_id": "1"}, {"type": "shell_call_output", "call_id": "1", "output": output}
    )


def pair(call_type, result):
    return blocks({"type": call_type, "id": "1", "name": "weather"}, result)


@pytest.mark.parametrize(
    "trace, name",
    [
        (openai({"type": "file_search_call", "status": "completed", "results": [{"text": "wet"}]}), "file_search"),
        (openai({"type": "code_interpreter_call", "outputs": [{"type": "logs", "logs": "wet"}]}), "code_interpreter"),
        (shell(0), "shell"),
        (anthropic("web_search", [{"type": "web_search_result", "title": "wet"}]), "web_search"),
        (pair("mcp_tool_use", {"type": "mcp_tool_result", "tool_use_id": "1", "content": "wet"}), "weather"),
        (pair("server_tool_call", {"type": "server_tool_result", "tool_call_id": "1", "output": "wet"}), "weather"),
        (pair("tool_use", {"toolResult": {"toolUseId": "1", "content": [{"json": {"sky": "wet"}}]}}), "weather"),
        (blocks({"type": "non_standard", "value": {"type": "mcp_call", "name": "a", "output": "wet"}}), "a"),
        (gemini_code("OUTCOME_OK"), "code_execution"),
        (gemini(groundingMetadata={"webSearchQueries": ["a"], "groundingChunks": [{"web": "wet"}]}), "google_search"),
    ],
)
def test_a_call_is_read_once_with_its_result(trace, name):
    checks = [{"tool_order": {"calls": [name], "exact": True}}, {"calls_tool": {"name": name, "returns": "wet"}}]
    assert status_of(trace, [*checks, "no_tool_errors", {"equals": "Done."}]) == "PASS"


@pytest.mark.parametrize(
    "trace",
    [
        openai({"type": "web_search_call", "id": "1", "status": "failed"}),
        openai({"type": "mcp_call", "id": "1", "name": "a", "error": "down"}),
        shell(1),
        anthropic("web_search", {"type": "web_search_tool_result_error", "error_code": "unavailable"}),
        anthropic("bash_code_execution", {"type": "bash_code_execution_result", "return_code": 1}),
        pair("mcp_tool_use", {"type": "mcp_tool_result", "tool_use_id": "1", "is_error": True}),
        pair("server_tool_call", {"type": "server_tool_result", "tool_call_id": "1", "status": "error"}),
        pair("tool_use", {"toolResult": {"toolUseId": "1", "status": "error"}}),
        pair("tool-call", {"type": "tool-result", "toolCallId": "1", "output": {"content": [], "isError": True}}),
        gemini_code("OUTCOME_FAILED"),
        gemini({"functionCall": {"name": "a"}}, {"functionResponse": {"name": "a", "response": {"error": "down"}}}),
        gemini(urlContextMetadata={"urlMetadata": [{"urlRetrievalStatus": "URL_RETRIEVAL_STATUS_ERROR"}]}),
    ],
)
def test_a_failed_call_is_a_tool_error(trace):
    assert status_of(trace, "no_tool_errors") == "FAIL"


def test_a_call_without_a_result_may_have_failed():
    trace = openai({"type": "function_call", "call_id": "1", "name": "a", "status": "completed"})
    assert status_of(trace, "no_tool_errors") == "SKIP"


def test_a_known_call_still_fails_beside_an_unknown_item():
    trace = openai({"type": "a_new_item"}, {"type": "mcp_call", "name": "refund", "output": "ok"})
    assert status_of(trace, "never_calls: refund") == "FAIL"
    assert status_of(trace, "never_calls: delete_account") == "SKIP"


def test_a_result_without_its_call_makes_the_calls_unknown():
    trace = openai(input=[{"type": "function_call_output", "call_id": "1", "output": "ok"}])
    assert status_of(trace, "no_tools") == "SKIP"


@pytest.mark.parametrize(
    "trace",
    [
        openai(status="in_progress"),
        openai(APPROVAL),
        gemini(finishReason="RECITATION"),
        {"promptFeedback": {"blockReason": "SAFETY"}},
        {"output": {"message": blocks()[0]}, "stopReason": "guardrail_intervened"},
        {"message": {"role": "assistant", "content": "Done."}, "done_reason": "length"},
        blocks()[0] | {"stop_reason": "pause_turn"},
        [SAID | {"status": "incomplete"}],
        {"steps": [{"text": "Done.", "finishReason": "content-filter"}]},
    ],
)
def test_an_early_stop_is_an_error(trace):
    assert status_of(trace, "contains: Done") == "ERROR"


def test_a_refused_approval_is_neither_a_call_nor_a_stop():
    refused = {"type": "mcp_approval_response", "approval_request_id": "a", "approve": False}
    assert status_of([APPROVAL, refused, SAID], "no_tools") == "PASS"


@pytest.mark.parametrize(
    "action",
    [
        {"role": "assistant", "content": ""},
        {"role": "assistant", "content": "<think>Hm.</think>"},
        {"type": "function_call", "call_id": "1", "name": "move"},
        {"type": "reasoning"},
        {"role": "a_new_role", "content": "No."},
    ],
)
@pytest.mark.parametrize("question", ["Move it", [{"type": "image_url"}]])
def test_an_earlier_answer_does_not_stand_in_for_a_missing_one(question, action):
    assert given_in([*EARLIER, {"role": "user", "content": question}, action], "t").exchange.reply.answer == ""


def test_a_users_last_word_is_no_part_of_the_run():
    assert given_in([*EARLIER, {"role": "user", "content": "Bye"}], "t").exchange.reply.answer == "Confirmed."


def test_an_answer_that_is_logged_apart_is_the_answer():
    log = {"input": [*EARLIER, {"role": "user", "content": "Move it"}], "output": "No."}
    assert given_in(log, "t").exchange.reply.answer == "No."


@pytest.mark.parametrize(
    "items, offered",
    [([], None), ([{"type": "mcp_list_tools", "server_label": "s", "tools": [{"name": "a"}]}], ("web_search", "a"))],
)
def test_an_mcp_servers_tools_are_known_only_from_its_list(items, offered):
    trace = openai(*items, tools=[{"type": "web_search"}, {"type": "mcp", "server_label": "s"}])
    assert given_in(trace, "t").exchange.reply.offered_tools == offered


def test_a_response_as_geminis_library_saves_it():
    exchange = read_trace(ROOT / "tests/fixtures/traces/gemini-library.json").exchange
    assert (exchange.prompt, exchange.reply.answer) == ("Rain?", "Yes.")
    assert [(call.name, call.output) for call in exchange.reply.tools] == [("weather", '{"result": "wet"}')]
    assert not exchange.reply.blind_spots
