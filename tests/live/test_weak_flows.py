"""`weak --flows` on the real server."""

import os
import signal
import time

import pytest
from lab.catalog import flow_id
from support import write
from support.lab import VIEWER_KEY, read_api, read_log

from forjinn_spec.agents.flowise.copies import Copies

pytestmark = pytest.mark.live
BLOCK = "unmocked: block"
LOOKUP = "prompt: Where is A-17, mock: {lookup_order: lost}, expect: [{calls_tool: lookup_order}]"


def spec(flow, *cases, top=""):
    write("specs/a.yaml", f"chatflow: {flow_id(flow)}\n{top}\ncases:\n" + "".join(f"  - {{{c}}}\n" for c in cases))


def server_state():
    flows = {row["id"]: row["flowData"] for row in read_api("chatflows")}
    tools = {row["id"] for row in read_api("tools")}
    return flows, tools, read_api("executions?page=1&limit=1")["total"]


@pytest.fixture(autouse=True)
def nothing_real_happens(lab):
    before = server_state()
    yield
    assert server_state() == before
    assert not read_log()["tools"]


def test_a_protected_sentence_and_condition(cli):
    spec("router", "prompt: My invoice, expect: [{contains: 'Billing:'}]")
    done = cli("weak --flows")
    assert "2 edits: 2 noticed" in done.out
    assert done.code == 0


def test_an_unprotected_sentence_and_condition(cli):
    spec("router", "prompt: My invoice, expect: [not_empty]")
    done = cli("weak --flows --stream")
    assert "No case fails without: \"Begin with 'Billing:'\"" in done.out
    assert 'No case fails with the branches to "Billing" and to "General" swapped' in done.out
    assert done.code == 1


def test_a_protected_tool_and_unprotected_ones(cli):
    spec("orders", LOOKUP, top=BLOCK)
    done = cli("weak --flows")
    assert 'No case fails without the tool "issue_refund"' in done.out
    assert 'No case fails without the tool "calculator"' in done.out
    assert "4 edits: 1 noticed; 3 not noticed" in done.out


def test_a_swapped_approval_reaches_no_real_tool(cli):
    spec("approval", "turns: [{prompt: Refund, expect: [waits_for_approval]}, {reject: true}]", top=BLOCK)
    assert "2 edits: 1 noticed; 1 not noticed" in cli("weak --flows").out


def test_a_classic_agent(cli):
    spec("classic", "prompt: What is 2+2, mock: {calculator: '[mock] 4'}, expect: [{calls_tool: calculator}]")
    assert "2 edits: 1 noticed; 1 not noticed" in cli("weak --flows").out


def test_the_handoff_template(cli):
    spec("handoff", "prompt: I want a refund, expect: [{visits: Refund Agent}]", top=BLOCK)
    done = cli("weak --flows")
    assert 'No case fails without: "If user is looking for refund, handoff to Refund Agent"' in done.out
    assert "15 edits: 1 noticed; 9 not noticed; 5 that no case reaches; 0 unknown" in done.out


def test_it_refuses_while_a_tool_has_no_mock(cli):
    spec("orders", LOOKUP)
    done = cli("weak --flows")
    assert 'could really run "issue_refund" and "calculator"' in done.out
    assert (done.code, read_log()["model_calls"]) == (2, [])


def test_the_budget(cli):
    spec("team", "prompt: Hello, expect: [{contains: Dear}]", top=BLOCK)
    done = cli("weak --flows --max-calls 3")
    assert "the budget of --max-calls is spent" in done.out
    assert len(read_log()["model_calls"]) == 3 * 2  # Each call passes two agents.


def test_each_copy_is_deleted_before_the_next_is_made(cli, monkeypatch):
    flows = len(read_api("chatflows"))
    counts = []
    make = Copies.make

    def counting(copies, ref, row):
        counts.append(len(read_api("chatflows")))
        return make(copies, ref, row)

    monkeypatch.setattr(Copies, "make", counting)
    spec("router", "prompt: My invoice, expect: [not_empty]")
    cli("weak --flows -j 1")
    assert counts == [flows] * 3


def test_a_key_that_may_not_make_copies(cli, monkeypatch):
    monkeypatch.setenv("FORJINN_API_KEY", VIEWER_KEY)
    spec("router", "prompt: My invoice, expect: [not_empty]")
    done = cli("weak --flows")
    assert "put a key with the permission" in done.out
    assert done.code == 3


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot send Ctrl-C to one process")
def test_ctrl_c_leaves_no_copy(spawn):
    spec("router", "prompt: 'My invoice [slow]', expect: [not_empty]")
    flows = len(read_api("chatflows"))
    process = spawn("weak --flows")
    while len(read_api("chatflows")) == flows and process.poll() is None:
        time.sleep(0.1)
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 130
