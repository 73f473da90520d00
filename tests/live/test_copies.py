"""Copies and --clean-up on the real server: who may call a copy, and that nothing is left."""

import json
import os
import signal
import subprocess
import sys
import time
import uuid
from contextlib import closing
from pathlib import Path

import pytest
import requests
from lab.catalog import flow_id
from support import report, write
from support.lab import BUILDER_KEY, HOST, VIEWER_KEY, read_api

from forjinn_spec import Client, Message
from forjinn_spec.agents.flowise.conversation import Conversation
from forjinn_spec.agents.flowise.copies import Copies
from forjinn_spec.model import NoVerdict
from forjinn_spec.spec.plan import AgentRef, Target

pytestmark = pytest.mark.live
LOGIN_TOKEN = os.environ.get("LAB_LOGIN_TOKEN")
MOCKED = "mock: {lookup_order: lost}"


def call(method, path, body=None, key=BUILDER_KEY):
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    with requests.Session() as session:
        session.trust_env = False
        return session.request(method, f"{HOST}/api/v1/{path}", json=body, headers=headers, timeout=30)


def on_the_server(*flow_ids):
    """Every flow, tool and execution, and the messages of these flows."""
    return {
        "flows": {row["id"]: row["updatedDate"] for row in read_api("chatflows")},
        "tools": {row["id"] for row in read_api("tools")},
        "executions": read_api("executions?limit=1")["total"],
        "messages": {row["id"] for each in flow_ids for row in read_api(f"chatmessage/{each}")},
    }


def spec_for(name, *cases, file="specs/a.yaml"):
    chatflow = name if "-4" in name else flow_id(name)
    write(file, f"chatflow: {chatflow}\ncases:\n" + "".join(f"  - {{{case}, expect: [not_empty]}}\n" for case in cases))


def wait_for_executions(number):
    deadline = time.monotonic() + 30
    while read_api("executions?limit=1")["total"] < number:
        assert time.monotonic() < deadline
        time.sleep(0.05)


def chat_on_a_copy(copies, name, streaming=False, **changes):
    client = Client(HOST)
    ref = AgentRef(flow_id(name))
    destination = copies.make(ref, client.row(ref) | changes)
    return destination, Conversation(client, Target(ref, streaming, 20), destination)


@pytest.fixture
def copies():
    before = on_the_server()
    with closing(Copies(Client(HOST))) as made:
        yield made
    assert on_the_server() == before


@pytest.mark.parametrize("name", ["chat", "secured"])
def test_a_copy_refuses_a_call_with_no_key_and_with_another_key(copies, name):
    destination, chat = chat_on_a_copy(copies, name)
    for key in (None, VIEWER_KEY):
        assert "Unauthorized" in call("POST", f"prediction/{destination.flow.id}", {"question": "Hi"}, key).text
    assert call("POST", f"internal-prediction/{destination.flow.id}", {"question": "Hi"}, None).status_code == 401
    assert call("GET", f"public-chatflows/{destination.flow.id}", key=None).status_code != 200
    assert chat.send("Hello").answer


@pytest.mark.parametrize("streaming", [False, True])
def test_a_copy_pauses_for_approval_and_goes_on(copies, streaming):
    _, chat = chat_on_a_copy(copies, "approval", streaming)
    assert chat.send("Please refund order A-17").paused_at
    assert not chat.send(Message(decision="proceed")).paused_at


def test_a_copy_reads_an_attachment(copies):
    message = Message("What does the file say?", attach=(write("note.txt", "The code is tulip."),))
    _, chat = chat_on_a_copy(copies, "files")
    assert chat.send(message).attachments[0].name == "note.txt"


def test_a_login_token_beside_the_key_does_no_harm(monkeypatch, copies):
    monkeypatch.setenv("FORJINN_TOKEN", LOGIN_TOKEN)
    assert chat_on_a_copy(copies, "chat", streaming=True)[1].send("Hello").first_token_seconds


def test_a_built_in_tool_is_mocked_with_a_login_token_beside_the_key(monkeypatch, cli):
    monkeypatch.setenv("FORJINN_TOKEN", LOGIN_TOKEN)
    spec_for("orders", "prompt: What is 2+2?, mock: {calculator: four}")
    done = cli("run")
    assert done.code == 0, done.out


@pytest.mark.parametrize(("key", "is_let_in"), [(VIEWER_KEY, True), (BUILDER_KEY, False)], ids=["its own", "another"])
def test_it_is_known_whether_a_flow_asks_for_our_key(monkeypatch, key, is_let_in):
    monkeypatch.setenv("FORJINN_API_KEY", key)
    assert Client(HOST).lets_key_in(AgentRef(flow_id("secured"))) is is_let_in


def test_a_copy_of_a_scheduled_flow_has_no_schedule(copies):
    canvas = json.loads(read_api(f"chatflows/{flow_id('chat')}")["flowData"])
    schedule = {"scheduleInputMode": "text", "scheduleDefaultInput": "Hi", "scheduleCronExpression": "0 0 1 1 *"}
    canvas["nodes"][0]["data"]["inputs"] |= {"startInputType": "scheduleInput", **schedule}
    destination, chat = chat_on_a_copy(copies, "chat", flowData=json.dumps(canvas))
    assert not read_api(f"chatflows/{destination.flow.id}/schedule/status").get("record")
    assert chat.send("Hello").answer


def test_a_key_that_may_only_view_is_told_what_it_lacks(monkeypatch, copies):
    monkeypatch.setenv("FORJINN_API_KEY", VIEWER_KEY)
    with pytest.raises(NoVerdict) as caught:
        chat_on_a_copy(copies, "chat")
    assert "`agentflows:delete`" in caught.value.remedy


def test_clean_up_deletes_our_chats_and_spares_a_customers(cli):
    names = ["chat", "approval", "delegate", "clerk", "iteration-crash", "classic", "orders"]
    call("POST", f"prediction/{flow_id('chat')}", {"question": "I am a customer", "chatId": str(uuid.uuid4())})
    before = on_the_server(*map(flow_id, names))
    for name in set(names) - {"clerk"}:  # That one is the sub-flow of "delegate".
        spec_for(name, "prompt: Please refund order A-17", file=f"specs/{name}.yaml")
    spec_for("orders", f"prompt: Where is order A-17?, {MOCKED}", file="specs/mocked.yaml")
    done = cli("run --clean-up --json out.json")
    assert "warning" not in done.out
    assert all(result["attempts"][0]["chat_ids"] for result in report()["results"])
    assert on_the_server(*map(flow_id, names)) == before


def test_clean_up_deletes_a_chat_that_timed_out(cli):
    before = on_the_server(flow_id("chat"))
    spec_for("chat", "prompt: '[slow] Hello'")
    assert cli("run --clean-up --timeout 1").code == 3
    time.sleep(2.5)  # The model has answered by now.
    assert on_the_server(flow_id("chat")) == before


def test_clean_up_spares_the_session_that_a_memory_node_names(cli):
    row = read_api(f"chatflows/{flow_id('classic')}")
    canvas = json.loads(row["flowData"])
    (memory,) = [node["data"] for node in canvas["nodes"] if node["data"].get("category") == "Memory"]
    memory["inputs"]["sessionId"] = "everyone"
    shared = call("POST", "chatflows", {"name": "shared", "type": row["type"], "flowData": json.dumps(canvas)}).json()
    try:
        call("POST", f"internal-prediction/{shared['id']}", {"question": "I am a customer"})
        before = read_api(f"chatmessage/{shared['id']}")
        assert {message["sessionId"] for message in before} == {"everyone"}
        spec_for(shared["id"], "prompt: Hello")
        assert cli("run --clean-up").code == 0
        assert read_api(f"chatmessage/{shared['id']}") == before
    finally:
        call("DELETE", f"chatflows/{shared['id']}")


def slow_run(start):
    """A run that is waiting for a copy and for an original, and the server as it was before."""
    before = on_the_server(flow_id("orders"))
    spec_for("orders", f"prompt: '[slow] Where is order A-17?', {MOCKED}", "prompt: '[slow] Hello'")
    process = start()
    wait_for_executions(before["executions"] + 2)
    return process, before


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_leaves_nothing(spawn, name):
    process, before = slow_run(lambda: spawn("run --clean-up"))
    process.send_signal(getattr(signal, name))
    assert process.wait(30) == 128 + getattr(signal, name)
    assert on_the_server(flow_id("orders")) == before


def test_sigterm_leaves_nothing_under_pytest():
    before = on_the_server()
    spec_for("orders", f"prompt: '[slow] Where is order A-17?', {MOCKED}")
    with subprocess.Popen([sys.executable, "-m", "pytest", "--forjinn-specs"], stdout=subprocess.DEVNULL) as process:
        wait_for_executions(before["executions"] + 1)
        process.terminate()
    assert process.returncode == -signal.SIGTERM
    assert on_the_server() == before


@pytest.mark.parametrize("command", ["clean", "run --clean-up"])
def test_what_a_killed_run_left_is_deleted_later(spawn, cli, command):
    process, before = slow_run(lambda: spawn("run --clean-up"))
    assert "Nothing to delete" in cli("clean").out  # The run is still going.
    process.kill()
    process.wait()
    assert 'Would delete the copy "forjinn-spec copy ' in cli("clean --dry-run").out
    assert on_the_server()["flows"] != before["flows"]
    spec_for("orders", "prompt: Hello")
    assert cli(command).code == 0
    assert on_the_server(flow_id("orders")) == before
    assert list(Path(".forjinn").glob("leftovers-*")) == []


def test_doctor_tries_the_copies(cli, monkeypatch):
    before = on_the_server()
    spec_for("orders", f"prompt: Where is order A-17?, {MOCKED}")
    assert "copies: the key can make" in cli("doctor").out
    monkeypatch.setenv("FORJINN_API_KEY", VIEWER_KEY)
    assert "problem  copies: " in cli("doctor").out
    assert on_the_server() == before


def test_a_removed_secret_is_sent_again_and_only_to_its_own_address(cli):
    secret = "Zq7hunter22Zq7hunter22Zq7"
    row = read_api(f"chatflows/{flow_id('httpend')}")
    canvas = json.loads(row["flowData"])
    # The lab's service fails when the address holds X-0, which shows that the secret arrived.
    canvas["nodes"][1]["data"]["inputs"]["queryParams"] = [{"key": "api_key", "value": f"X-0{secret}"}]
    keyed = call("POST", "chatflows", {"name": "keyed", "type": row["type"], "flowData": json.dumps(canvas)}).json()
    try:
        write("forjinn.yaml", f"chatflows: {{it: {{id: {keyed['id']}, file: it.json}}}}")
        write("specs/a.yaml", "chatflow: it\ncases: [{prompt: Hello, expect: [not_empty]}]")
        cli("pull")
        pulled = Path("it.json").read_text("utf-8")
        assert secret not in pulled
        cli("run --json out.json")
        assert "the service is down" in json.dumps(report())
        assert secret not in json.dumps(report())
        write("it.json", pulled.replace("/mock/crm", "/mock/other"))
        assert "cannot be filled in" in cli("run").out
    finally:
        call("DELETE", f"chatflows/{keyed['id']}")


def test_a_chat_that_timed_out_on_a_copy_does_not_stay_on_record(cli):
    spec_for("orders", f"prompt: '[slow] Where is order A-17?', {MOCKED}")
    assert cli("run --clean-up --timeout 1").code == 3
    done = cli("clean")
    assert done.code == 0, done.out
    assert list(Path(".forjinn").glob("leftovers-*")) == []
