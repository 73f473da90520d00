"""What is retried, what stops the judge, and how Azure is reached."""

import json
from pathlib import Path

import pytest
from support import Raw, chat_reply, spec, statuses, write
from support.judges import YES, asked

NEVER = ("x-should-retry", "false")
AGAIN = ("x-should-retry", "true")
GEMINI_KEY = {"message": "No.", "details": [{"reason": "API_KEY_INVALID"}]}


def failure(status, *headers, **error):
    body = json.dumps({"error": {"message": "Sorry", **error}}).encode()
    return Raw(body, status, headers=(("retry-after-ms", 1), *headers))


def three_cases():
    spec(*(f"prompt: case-{number}, expect: [{{judge: x}}]" for number in (1, 2, 3)))


@pytest.mark.parametrize("reply", [*map(failure, (408, 409, 429, 500, 502, 504, 529)), failure(400, AGAIN)])
def test_a_passing_fault_is_retried(cli, judge, reply):
    replies = [reply, chat_reply(YES)]
    judge.answer = lambda _: replies.pop(0)
    assert cli("run").code == 0


def test_retries_end(cli, judge):
    judge.answer = lambda _: failure(502)
    assert "after 2 attempts" in cli("run --retries 1").out
    assert len(judge.posts) == 2


def test_a_prompt_to_the_agent_is_not_resent(cli, judge, agent):
    agent.answer = lambda _: failure(500, AGAIN)
    assert cli("run").code == 3
    assert len(agent.posts) == 1


@pytest.mark.parametrize(
    ("reply", "remedy"),
    [
        (failure(429, code="insufficient_quota"), "add credit"),
        (failure(400, message="Your credit balance is too low to access the API."), "add credit"),
        (failure(503, NEVER), "not to try again"),
        (failure(401), "put a valid key"),
        (failure(400, message="API key not valid. Please pass a valid API key."), "put a valid key"),
        (Raw(json.dumps([{"error": GEMINI_KEY}]).encode(), 400), "put a valid key"),
    ],
)
def test_a_lasting_fault_is_met_once_and_shown_once(cli, judge, reply, remedy):
    judge.answer = lambda _: reply
    three_cases()
    done = cli("run -j1 --json out.json")
    assert statuses() == ["ERROR"] * 3
    assert len(judge.posts) == 1
    assert done.out.count(remedy) == 1


@pytest.mark.parametrize(
    "reply",
    [
        failure(422),
        failure(422, NEVER),
        failure(422, AGAIN),
        failure(400, NEVER),
        failure(400, message="Cannot read: API key not valid, insufficient_quota"),
    ],
)
def test_a_refused_question_costs_one_case_and_one_call(cli, judge, reply):
    judge.answer = lambda heard: reply if "case-1" in asked(heard) else chat_reply(YES)
    three_cases()
    cli("run -j1 --json out.json")
    assert statuses() == ["ERROR", "PASS", "PASS"]
    assert len(judge.posts) == 3


@pytest.mark.parametrize("message", ["See the docs for more information.", "Invalid request format."])
def test_an_unrelated_error_keeps_anthropics_schema(cli, judge, message):
    judge.answer = lambda _: failure(400, message=message)
    write("forjinn.yaml", f"judge: {{anthropic: {{base_url: '{judge.url}', model: m}}}}")
    three_cases()
    cli("run -j1")
    assert ["output_config" in heard.body for heard in judge.posts] == [True] * 3


@pytest.mark.parametrize(
    "settings",
    [
        "model: mini, base_url: 'URL', api_version: 2024-10-21",
        "model: mini, base_url: 'URL/openai/deployments/mini?api-version=2024-10-21'",
        "model: other, base_url: 'URL/openai/deployments/mini/chat/completions?api-version=2024-10-21'",
    ],
)
def test_azure(cli, judge, monkeypatch, settings):
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", "azure-key-0001")
    monkeypatch.setenv("OPENAI_API_KEY", "openai-key-0002")
    judge.answer = lambda _: chat_reply('{"reason": "azure-key-0001", "verdict": "yes"}')
    write("forjinn.yaml", f"judge: {{openai: {{{settings.replace('URL', judge.url)}}}}}")
    assert cli("run --json out.json").code == 0
    (heard,) = judge.posts
    assert heard.path == "/openai/deployments/mini/chat/completions?api-version=2024-10-21"
    assert heard.headers["api-key"] == "azure-key-0001"
    assert "authorization" not in heard.headers
    assert "azure-key-0001" not in Path("out.json").read_text("utf-8")


def test_an_api_version_without_an_address_is_refused(cli, judge, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", judge.url)
    write("forjinn.yaml", "judge: {openai: {model: mini, api_version: preview}}")
    assert cli("run").code == 2
