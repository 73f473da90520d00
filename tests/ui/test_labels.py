"""Labels belong to a check and an answer."""

import json
import re
import shutil
from pathlib import Path

import pytest
from support import chat_reply, report, spec, write
from support.judges import NO

from forjinn_spec.runs.request import Request
from forjinn_spec.ui.app import make_app
from forjinn_spec.ui.workspace import Workspace

RELEASED = Path(__file__).parents[1] / "fixtures/format-1/labels.jsonl"
HISTORY = "history: [{user: I am Ann}, {agent: Hello Ann}]"


@pytest.fixture
def browser(judge):
    app = make_app(Workspace(Request(), Path.cwd().resolve()), "token")
    app.config["SERVER_NAME"] = "localhost:8000"  # The page wants a port in its address. Nothing listens there.
    client = app.test_client()
    client.get("/?token=token")
    return client


def run(cli, flags=""):
    cli(f"run --json out.json {flags}")
    return f"/runs/{report()['run']['id']}"


def label(browser, address, button, where="0.0.0.0"):
    return browser.post(f"{address}/label", data={"where": where, button: "1"})


def rows():
    return [json.loads(line) for line in Path("labels.jsonl").read_text("utf-8").splitlines()]


def test_a_label_from_a_later_run_replaces_the_first(cli, browser):
    label(browser, run(cli), "agree")
    label(browser, run(cli), "disagree")
    assert [row["verdict"] for row in rows()] == ["fail"]


def test_a_label_shows_in_another_run_against_that_runs_verdict(cli, browser, judge):
    label(browser, run(cli), "agree")
    judge.answer = lambda _: chat_reply(NO)
    assert re.findall(r'aria-pressed="true">(\w+)', browser.get(run(cli)).text) == ["Disagree"]


@pytest.mark.parametrize(
    ("case", "where"),
    [
        ("prompt: Who am I, expect: [{judge: x}]", "0.0.0.0"),
        ("turns: [{prompt: Hi}, {prompt: Who am I}], expect: [{judge: x}]", "0.0.all.0"),
    ],
)
def test_calibrate_asks_what_the_run_asked(cli, browser, judge, case, where):
    spec(f"{HISTORY}, {case}")
    label(browser, run(cli, "--repeat 2"), "agree", where)
    assert cli("calibrate").code == 0
    asked_in_run, asked_again = judge.posts
    assert "I am Ann" in json.dumps(asked_in_run.body)
    assert asked_again.body == asked_in_run.body


def test_a_history_that_has_changed_is_not_stored(cli, browser):
    spec(f"name: Recall, {HISTORY}, prompt: Who am I, expect: [{{judge: x}}]")
    address = run(cli)
    spec(f"name: Recall, {HISTORY.replace('Ann', 'Bob')}, prompt: Who am I, expect: [{{judge: x}}]")
    assert "has changed since the run" in label(browser, address, "agree").text
    assert not Path("labels.jsonl").exists()


def test_a_label_of_the_release_is_replaced(cli, browser, agent):
    shutil.copy(RELEASED, "labels.jsonl")
    (released,) = rows()
    agent.answer = lambda _: {"text": released["answer"]}
    spec(f"prompt: Hello, expect: [{json.dumps(released['check'])}]")
    label(browser, run(cli), "agree")
    assert [row["verdict"] for row in rows()] == ["pass"]


def test_of_two_labels_of_the_release_on_one_answer_the_last_counts(cli, judge):
    first = json.loads(RELEASED.read_text("utf-8"))
    second = {**first, "label_id": "later-run/3.0.0.0", "verdict": "pass"}
    write("labels.jsonl", f"{json.dumps(first)}\n{json.dumps(second)}\n")
    assert cli("calibrate --min-agreement 1").code == 0
