"""A run keeps what was said before a case's own turns."""

from pathlib import Path

import pytest
from support import report, spec

from forjinn_spec import limits
from forjinn_spec.engine.case_history import stored_history
from forjinn_spec.engine.secrets import MARK, Secrets
from forjinn_spec.model import Exchange, Reply

KEY = "agent-key-0123456789"
HISTORY = "history: [{user: I am Annabel}, {agent: Hello Annabel}]"


def stored():
    return report()["results"][0]["attempts"][0]["history"]


@pytest.mark.parametrize(
    "case, history",
    [
        (f"{HISTORY}, prompt: Hi", [{"prompt": "I am Annabel", "answer": "Hello Annabel"}]),
        (f"{HISTORY}, prompt: Hi, given: {{answer: Hello}}", [{"prompt": "I am Annabel", "answer": "Hello Annabel"}]),
        ("prompt: Hi", []),
    ],
)
def test_the_json_report_has_the_history(cli, agent, case, history):
    spec(f"{case}, expect: [not_empty]")
    cli("run --json out.json")
    assert stored() == history


def test_a_public_report_leaves_it_out(cli, agent):
    spec(f"{HISTORY}, prompt: Hi, expect: [not_empty]")
    cli("run --public --json out.json --html out.html")
    assert stored() is None
    assert "Annabel" not in Path("out.json").read_text("utf-8")
    assert "Annabel" not in Path("out.html").read_text("utf-8")


def test_keys_are_removed(cli, agent, monkeypatch):
    monkeypatch.setenv("FORJINN_API_KEY", KEY)
    spec(f"history: [{{user: Use {KEY}}}, {{agent: I use {KEY}}}], prompt: Hi, expect: [not_empty]")
    cli("run --json out.json")
    assert stored() == [{"prompt": f"Use {MARK}", "answer": f"I use {MARK}"}]


def test_a_long_text_is_cut():
    text = "a" * 3 * limits.EVIDENCE_CHARACTERS
    (turn,) = stored_history([Exchange(text, Reply(text))], Secrets([]))
    assert len(turn.prompt) < 2 * limits.EVIDENCE_CHARACTERS
    assert len(turn.answer) < 2 * limits.EVIDENCE_CHARACTERS
