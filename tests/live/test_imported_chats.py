"""Chats on the real server become cases that run and pass."""

import json
import os
import urllib.request
import uuid
from http.cookiejar import CookieJar
from pathlib import Path

import pytest
import yaml
from lab.catalog import flow_id
from support import write
from support.lab import BUILDER_KEY, HOST, clear_log, read_log

pytestmark = pytest.mark.live
INTO = Path("specs/chats.yaml")
LOGIN = {"email": "lab@example.com", "password": os.environ.get("LAB_PASSWORD")}
APPROVE = {"humanInput": {"type": "proceed"}}
REJECT = {"humanInput": {"type": "reject"}}
FORM = {"subject": "Delivery", "body": "When will it ship?\nCall +49 151 12345678", "from": "ada@acme.org"}


def call(path, body=None, method=None, cookies=None):
    """With the key, or with `cookies` as the builder's own page does."""
    identity = {"Authorization": f"Bearer {BUILDER_KEY}"} if cookies is None else {"x-request-from": "internal"}
    headers = {"Content-Type": "application/json", **identity}
    data = None if body is None else json.dumps(body).encode()
    request = urllib.request.Request(f"{HOST}/api/v1/{path}", data, headers, method=method)
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor(cookies))
    with opener.open(request, timeout=60) as response:
        return json.load(response)


@pytest.fixture
def chat():
    """Talks as a real user does, and deletes those chats afterwards."""
    held = []

    def talk(name, *turns):
        chat_id = str(uuid.uuid4())
        held.append(f"chatmessage/{flow_id(name)}?sessionId={chat_id}")
        reply = {}
        for turn in turns:
            body = {"question": turn} if isinstance(turn, str) else turn
            if name == "sequential" and reply.get("action"):
                body = {**body, "action": reply["action"]}
            reply = call(f"prediction/{flow_id(name)}", {**body, "chatId": chat_id})
        return reply

    yield talk
    for path in held:
        call(path, method="DELETE")


def imported(cli, name, flags=""):
    clear_log()
    done = cli(f"import chats --chatflow {flow_id(name)} --since 1h --into {INTO} {flags}")
    assert done.code == 0, done.out
    assert read_log()["model_calls"] == []
    return yaml.safe_load(INTO.read_text("utf-8"))["cases"]


def actions(case):
    turns = case.get("turns", [case])
    return [key for turn in turns for key in ("prompt", "form", "approve", "reject") if key in turn]


@pytest.mark.parametrize(
    ("name", "turns", "expected"),
    [
        ("orders", ["refund A-17", "What is 6*7?"], "prompt prompt"),
        ("router", ["Where is my invoice?"], "prompt"),
        ("classic", ["What is 6*7?"], "prompt"),
        ("form", [{"form": {"city": "Oslo", "nights": 2}}], "form"),
        ("approval", ["refund A-17", APPROVE, "refund A-18"], "prompt approve prompt"),
        ("approval", ["refund A-17", {"humanInput": {"type": "reject", "feedback": "Too much"}}], "prompt reject"),
        ("approval", ["refund A-17"], "prompt"),
        ("guarded", ["refund A-17", APPROVE], "prompt approve"),
        ("guarded", ["refund A-17", REJECT], "prompt reject"),
        ("approval-loop", ["go", REJECT, REJECT, APPROVE], "prompt reject reject approve"),
        ("hitl", [{"form": FORM}, REJECT, APPROVE], "form reject approve"),
        ("sequential", ["I want a refund", "Yes"], "prompt approve"),
    ],
)
def test_an_imported_chat_runs_and_passes_and_comes_only_once(cli, chat, name, turns, expected):
    chat(name, *turns)
    [case] = imported(cli, name)
    assert actions(case) == expected.split()
    assert "skip" not in case
    assert "acme.org" not in INTO.read_text()
    assert "12345678" not in INTO.read_text()
    done = cli("run")
    assert done.code == 0, done.out
    assert imported(cli, name) == [case]


def rate_down(name, reply):
    rating = {"rating": "THUMBS_DOWN", "content": "Wrong! Write to ada@acme.org"}
    ids = {"chatflowid": flow_id(name), "chatId": reply["chatId"], "messageId": reply["chatMessageId"]}
    call(f"feedback/{flow_id(name)}", {**ids, **rating})


def test_a_thumbs_down_brings_its_whole_chat_and_its_comment(cli, chat):
    chat("chat", "All is well")
    rate_down("chat", chat("chat", "My name is Ada", "What is my name?"))
    [case] = imported(cli, "chat", "--thumbs-down")
    assert case["turns"] == [{"prompt": "My name is Ada"}, {"prompt": "What is my name?"}]
    assert "thumbs-down in turn 2" in case["skip"]
    assert "Wrong! Write to person1@example.com" in case["skip"]


def test_the_builders_export_gives_the_same_chats(cli, chat):
    chat("orders", "Where is A-17?")
    rate_down("orders", chat("orders", "Hello", "refund A-17"))
    cookies = CookieJar()
    call("auth/login", LOGIN, cookies=cookies)
    export = call("export-import/chatflow-messages", {"chatflowId": flow_id("orders")}, cookies=cookies)
    cases = imported(cli, "orders", f"--from {write('export.json', json.dumps(export))}")
    assert [("skip" in case, len(actions(case))) for case in cases] == [(True, 2), (False, 1)]
    assert "1 passed" in cli("run").out
    assert imported(cli, "orders") == cases
