"""Whatever a server does wrong ends as an error in plain words."""

import itertools
import re
import time

import pytest
from support import Raw, flow, frames, report, spec, statuses, streamed, write
from support.faults import ONE

END = ("end", "[DONE]")


def beating():
    for _ in range(600):
        yield b":heartbeat\n\n"
        time.sleep(0.05)


@pytest.mark.parametrize(
    "answer, words",
    [
        (lambda: Raw(b'{"message": "boom"}', 500), "boom"),
        (lambda: Raw(b"<html><title>504 Gateway Time-out</title></html>", 504, "text/html"), "504 Gateway Time-out"),
        (lambda: Raw(b"<!DOCTYPE html><title>Flowise</title>", 200, "text/html"), "not with the agent's API"),
        (lambda: Raw(b'{"text": "Hel'), "not whole JSON"),
        (lambda: Raw([b'{"text": "Hi"}'], headers=(("Content-Length", 99), ("Connection", "close"))), "broke"),
        (lambda: {"message": "queued"}, "holds no answer"),
        (lambda: {"text": "Hi", "error": "quota"}, "quota"),
        (lambda: streamed(frames(("metadata", {}), END)), "without an answer"),
        (lambda: streamed([frames(("token", "Hi"))]), "cut off"),
        (lambda: streamed(frames(("token", "Hi"), ("error", "boom"), END)), "boom"),
        (lambda: streamed(frames(("token", "Hi"), ("abort", ""), END)), "aborted"),
        (lambda: streamed(b""), "cut off"),
        (lambda: streamed(beating()), "within 2 seconds"),
        (lambda: Raw(beating()), "within 2 seconds"),
    ],
)
def test_a_fault_is_an_error_and_the_turn_is_not_resent(cli, agent, answer, words):
    agent.answer = lambda _: answer()
    spec(ONE)
    done = cli("run --stream --timeout 2 --json out.json")
    assert (done.code, statuses(), len(agent.posts)) == (3, ["ERROR"], 1)
    assert words in done.out
    assert report()["results"][0]["attempts"][0]["turns"][0]["verdicts"] == []


def test_a_stream_that_arrives_byte_by_byte_with_crlf(cli, agent):
    data = frames(("thinking", "hm"), ("token", "café\u2028ok"), END).replace(b"\n", b"\r\n")
    agent.answer = lambda _: streamed(bytes([byte]) for byte in data)
    spec('prompt: a, expect: [{matches: "^café\\u2028ok$"}, {max_first_token_seconds: 60}]')
    assert cli("run --stream").code == 0


def test_a_stream_that_stays_open_after_its_end_is_whole(cli, agent):
    agent.answer = lambda _: streamed(itertools.chain([frames(("token", "Hi"), END)], beating()))
    spec(ONE)
    assert cli("run --stream --timeout 10").code == 0


def test_another_chat_id_on_the_third_turn(cli, agent):
    agent.answer = lambda heard: {"text": "ok", "chatId": "other"} if heard.question == "3" else "ok"
    spec("turns: [{prompt: 1}, {prompt: 2}, {prompt: 3}, {prompt: 4}], expect: [not_empty]")
    done = cli("run")
    assert (done.code, len(agent.posts)) == (3, 3)
    assert "another conversation" in done.out


def test_every_attempt_has_its_own_chat_and_cookies(cli, agent):
    said = {}

    def remember(heard):
        chat = heard.body["chatId"]
        assert heard.headers.get("cookie") == (f"route={chat}" if chat in said else None)
        body = f'{{"text": "{said.setdefault(chat, heard.question)}"}}'
        return Raw(body.encode(), headers=(("Set-Cookie", f"route={chat}; Path=/"),))

    agent.answer = remember
    rows = ", ".join(f"{{code: c{n}x}}" for n in range(20))
    turns = "[{prompt: 'My code is {{ code }}'}, {prompt: 'What is my code?', expect: [{contains: '{{ code }}'}]}]"
    spec(f"each: [{rows}], turns: {turns}")
    assert (cli("run --repeat 3 --jobs 8").code, len(said)) == (0, 60)


@pytest.mark.parametrize(
    "refusal", [Raw(b'{"message": "Unauthorized"}', 500), Raw(b'{"message": "Chatflow x not found"}', 404)]
)
def test_a_wrong_key_or_flow_is_said_once_and_stops_only_that_flow(cli, agent, refusal):
    agent.answer = lambda heard: refusal if flow(1) in heard.path else "ok"
    spec(*(f"prompt: {n}, expect: [not_empty]" for n in range(30)), f"chatflow: {flow(2)}, {ONE}")
    done = cli("run --json out.json")
    assert statuses() == ["ERROR"] * 30 + ["PASS"]
    assert done.out.count(flow(1)) == 1
    assert len(agent.posts) <= 5


def test_a_models_own_401_is_not_our_wrong_key(cli, agent):
    agent.answer = lambda _: Raw(b'{"message": "Error in Agent node: 401 Unauthorized"}', 500)
    spec(ONE)
    assert "FORJINN_API_KEY" not in cli("run").out


def test_keys_and_the_login_cookie(cli, agent, monkeypatch):
    write("forjinn.yaml", f"chatflows: {{vip: {{id: {flow(2)}, api_key_env: VIP_KEY}}}}")
    spec(ONE, "chatflow: vip, prompt: b, expect: [not_empty]")
    assert "VIP_KEY is not set" in cli("run").out
    for name, value in {"FORJINN_API_KEY": "key-one\n", "VIP_KEY": "key-two", "FORJINN_TOKEN": "login"}.items():
        monkeypatch.setenv(name, value)
    assert cli("run -j1").code == 0
    sent = [[heard.headers[name] for name in ("authorization", "cookie", "x-request-from")] for heard in agent.posts]
    assert sent == [["Bearer key-one", "token=login", "internal"], ["Bearer key-two", "token=login", "internal"]]


def test_an_ignored_override_is_an_error_and_doctor_warns_of_it(cli, demo):
    spec("prompt: Hi, override: {startState: [{key: greeting, value: Ahoy}]}, expect: [{starts_with: Ahoy}]")
    assert re.search("ERROR(?s:.*)would ignore the override", cli("run").out)
    assert re.search('warning .*would ignore the override of "startState"', cli("doctor").out)
    assert "would ignore" not in cli("doctor --chatflow", flow(16)).out


def test_a_403_about_one_prompt_costs_one_case(cli, agent):
    agent.answer = lambda heard: Raw(b'{"message": "blocked by policy"}', 403) if heard.question == "1" else "ok"
    spec(*(f"prompt: {n}, expect: [not_empty]" for n in range(3)))
    cli("run -j1 --json out.json")
    assert statuses() == ["PASS", "ERROR", "PASS"]
