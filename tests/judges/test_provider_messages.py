"""A provider's failure is told with a remedy that fits it."""

import json
import socket

import pytest
from support import Raw, chat_reply, write
from support.judged import judged
from support.judges import YES

from forjinn_spec.http import failures
from forjinn_spec.http.transport import Network, Server
from forjinn_spec.judges.openai import OpenAIJudge
from forjinn_spec.spec.settings import Service

CUT_OFF = Raw([b"{"], headers=(("Content-Length", 100),))


def failure(status, **error):
    body = json.dumps({"error": {"message": "Sorry", **error}}).encode()
    return Raw(body, status, headers=(("retry-after-ms", 1),))


def backend(address):
    return OpenAIJudge(Service("openai", "m", address), Network(retries=0), timeout=5, most_tokens=100)


@pytest.mark.parametrize("reply", [CUT_OFF, failure(200, code=429), failure(200, code=502)])
def test_a_broken_connection_and_a_gateways_late_error_are_retried(cli, judge, reply):
    replies = [reply, chat_reply(YES)]
    judge.answer = lambda _: replies.pop(0)
    assert cli("run").code == 0


@pytest.mark.parametrize(
    ("reply", "remedy"),
    [
        (CUT_OFF, "raise --retries"),
        (failure(200, code=402), "add credit"),
        (failure(400, code="content_filter"), "loosen the filter"),
        (failure(400, code="context_length_exceeded"), "too long for this model"),
        (failure(400, message="prompt is too long: 9 tokens > 8 maximum"), "too long for this model"),
        (failure(413), "too long for this model"),
        (failure(400, message="Missing or invalid Authorization header."), "put a valid key"),
    ],
)
def test_the_remedy_fits_the_fault(judge, reply, remedy):
    judge.answer = lambda _: reply
    assert remedy in judged("judge: x", backend(judge.url)).remedy


def test_a_slow_judge_is_not_taken_for_a_slow_agent(monkeypatch):
    def time_out(*_):
        raise failures.while_reading(TimeoutError(), 5)

    monkeypatch.setattr(Server, "send", time_out)
    assert "if the model needs longer" in judged("judge: x", backend("http://127.0.0.1")).remedy


def test_azures_404_points_to_its_own_settings(cli, judge):
    judge.answer = lambda _: failure(404)
    write("forjinn.yaml", f"judge: {{openai: {{base_url: '{judge.url}', model: m, api_version: v}}}}")
    assert "`api_version`" in cli("run").out


@pytest.mark.parametrize("status", [400, 401, 404, 503])
def test_a_prompt_with_a_system_prompt_still_gets_the_status(judge, status):
    judge.answer = lambda _: failure(status, message="Cannot read SYSTEM")
    found = judged("follows_instructions", backend(judge.url)).found
    assert f"answered HTTP {status}" in found
    assert "SYSTEM" not in found


def test_a_prompt_with_a_system_prompt_still_names_a_dead_judge():
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{not_listening.getsockname()[1]}"
        assert f"cannot reach {address}" in judged("follows_instructions", backend(address)).found
