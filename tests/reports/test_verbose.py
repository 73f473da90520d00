"""`-v` prints each node, and tools are shown with their real names."""

from pathlib import Path

import pytest
from support import spec

from forjinn_spec.model import NodeRun, Reply, ToolCall

REPLY = Reply(
    "Sent.",
    tools=(ToolCall("Tool 0", real_name="send_email"),),
    nodes=(NodeRun("Route", id="a", decision="an invoice"), NodeRun("Tool 0", id="b", output="mail 17 is out")),
)


@pytest.fixture(autouse=True)
def mailer(agent, monkeypatch):
    monkeypatch.setattr("forjinn_spec.agents.flowise.conversation.Conversation.send", lambda *_: REPLY)
    spec("prompt: a, expect: [not_empty]")


@pytest.mark.parametrize("command", ["run", "report"])
@pytest.mark.parametrize("line", ["chose:  an invoice", "output: mail 17 is out"])
@pytest.mark.parametrize("flags, shown", [("-v", True), ("", False), ("-v --public", False)])
def test_outputs_and_decisions(cli, command, line, flags, shown):
    cli("run")
    assert (line in cli(f"{command} {flags}").out) is shown


def test_a_public_report_has_the_real_name_and_no_decision(cli):
    cli("run --public --json out.json --html out.html")
    assert "an invoice" not in Path("out.json").read_text("utf-8")
    assert "Tool 0 (send_email)" in Path("out.html").read_text("utf-8")


def test_a_failure_shows_the_real_name(cli):
    spec("prompt: a, expect: [{contains: never}]")
    assert "tools:  Tool 0 (send_email)" in cli("run").out
