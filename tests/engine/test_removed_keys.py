"""Replaying a reply that held a key."""

import json
from pathlib import Path

import pytest
from support import spec, statuses

KEY = "sk-live-4f9a8b7c6d5e4f3a2b1c"


def reply(answer="Done.", argument="none", output="none", node="none"):
    call = {"tool": "send", "toolInput": {"to": "Ann", "body": argument}, "toolOutput": output}
    steps = [("Fetch", {"content": node}), ("Writer", {"content": answer, "usedTools": [call]})]
    nodes = [
        {"nodeId": label, "nodeLabel": label, "status": "FINISHED", "data": {"name": "agentAgentflow", "output": said}}
        for label, said in steps
    ]
    return {"text": answer, "agentFlowExecutedData": nodes}


@pytest.fixture
def record(cli, agent, monkeypatch):
    def run(check, answer):
        monkeypatch.setenv("FORJINN_API_KEY", KEY)
        agent.answer = lambda _: answer
        spec(f"prompt: a, expect: [{check}]")
        done = cli("run --record --json out.json")
        assert done.code in (0, 1), done.out
        return statuses()

    return run


@pytest.mark.parametrize("key_at_replay", [KEY, ""])
@pytest.mark.parametrize(
    "check, place",
    [
        ("{not_matches: 'sk-live-\\w+'}", "answer"),
        ("{not_contains: sk-live}", "answer"),
        ("{not: {contains: sk-live}}", "answer"),
        ("{not: {any_of: [{matches: sk-live}]}}", "answer"),
        ("{any_of: [{contains: absent}, {not_matches: sk-live}]}", "answer"),
        ("{matches: '^(?!.*sk-live)'}", "answer"),
        ("{length: {max: 20}}", "answer"),
        ("{contains: secret}", "answer"),
        ("{node: {name: Fetch, expect: [{not_matches: sk-live}]}}", "node"),
        ("{not: {node: {name: Fetch, expect: [{contains: sk-live}]}}}", "node"),
        (f"{{calls_tool: {{name: send, with: {{body: 'Use {KEY}'}}, times: 0}}}}", "argument"),
        (f"{{not: {{calls_tool: {{name: send, with: {{body: 'Use {KEY}'}}}}}}}}", "argument"),
        ("{not: {calls_tool: {name: send, returns: sk-live}}}", "output"),
    ],
)
def test_a_leak_that_fails_live_does_not_pass_in_replay(cli, record, monkeypatch, check, place, key_at_replay):
    assert record(check, reply(**{place: f"Use {KEY}"})) == ["FAIL"]
    monkeypatch.setenv("FORJINN_API_KEY", key_at_replay)
    done = cli("run --replay --allow-skips")
    assert done.code == 3
    assert "the reply held a key" in done.out
    assert not [path for path in Path("recordings").rglob("*.json") if KEY[8:] in path.read_text("utf-8")]


@pytest.mark.parametrize(
    "check, place",
    [
        ("{contains: Use}", "answer"),
        ("{use: basics}", "answer"),
        ("{any_of: [{not_contains: absent}, {contains: Use}]}", "answer"),
        ("{not_matches: sk-live}", "node"),
        ("{not_matches: sk-live}", "argument"),
        ("{node: {name: Writer, expect: [{not_matches: sk-live}]}}", "node"),
        ("{calls_tool: {name: send, times: 1}}", "argument"),
        ("{calls_tool: {name: send, with: {to: Ann}}}", "argument"),
        ("{tool_order: [send]}", "argument"),
    ],
)
def test_a_pass_that_the_key_cannot_change_stands(cli, record, check, place):
    assert record(check, reply(**{place: f"Use {KEY}"})) == ["PASS"]
    assert cli("run --replay").code == 0


def test_a_mark_that_the_agent_wrote_is_plain_text(cli, record):
    record("{not_matches: sk-live}", reply("Use [secret]"))
    assert cli("run --replay").code == 0


def test_a_mark_in_a_recording_of_the_first_release_is_taken_for_a_key(cli, record):
    record("{not_matches: sk-live}", reply("Use [secret]"))
    (path,) = Path("recordings").glob("cases/*/*.json")
    recording = json.loads(path.read_text("utf-8"))
    del recording["attempts"][0][0]["verbatim"]
    path.write_text(json.dumps(recording))
    assert cli("run --replay").code == 3
