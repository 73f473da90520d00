"""On the real server. Start it with: eval "$(tests/lab/lab up)"."""

import json
from pathlib import Path

import pytest
from support import flow, report, spec, statuses, write
from support.lab import HOST, VIEWER_KEY

pytestmark = pytest.mark.live
STREAMING = pytest.mark.parametrize("form", ["--stream", "--no-stream"])


@pytest.fixture(autouse=True)
def viewer(lab, monkeypatch):
    """The key of the secured flow. It may read flows, but not tools."""
    monkeypatch.setenv("FORJINN_API_KEY", VIEWER_KEY)


@STREAMING
def test_the_specs_pass_unchanged_with_the_demos_figures(cli, repository, form):
    assert cli("run specs --json out.json", form).code == 0
    assert report()["run"]["mode"] == "live"
    cli("run specs --host demo --json demo.json")
    assert report()["summary"]["cases"]["tokens"] == report("demo.json")["summary"]["cases"]["tokens"]


@STREAMING
def test_nothing_that_went_wrong_passes(cli, form, monkeypatch):
    monkeypatch.setenv("FORJINN_API_KEY", "wrong-key")
    write("specs/note.txt", "a")
    checks = "[{not_contains: z}, {never_calls: issue_refund}]"
    asked = [
        (1, "'[crash]'"),
        (2, "Where is X-0"),
        (20, "a"),
        (12, "a"),
        (999, "a"),
        (1, "a, attach: note.txt"),
        (21, "a"),
        (19, "refund A-1"),
    ]
    spec(
        *(f"name: n{i}, chatflow: {flow(n)}, prompt: {prompt}, expect: {checks}" for i, (n, prompt) in enumerate(asked))
    )
    done = cli("run --timeout 30 --json out.json", form)
    assert statuses() == ["ERROR"] * 6 + ["FAIL", "SKIP"]
    assert "File Upload" in done.out


@STREAMING
def test_keys_rate_limits_images_and_rejected_tools(cli, form):
    write("specs/a.png", b"\x89PNG")
    spec(
        f"chatflow: {flow(12)}, prompt: a, expect: [not_empty]",
        f"chatflow: {flow(13)}, prompt: b, repeat: 4, expect: [{{max_seconds: 4}}]",
        "prompt: c, attach: a.png, expect: [{contains: one image}]",
        f"chatflow: {flow(15)}, turns: [{{prompt: refund A-1}}, {{reject: true}}], expect: [{{tool_count: 1}}]",
    )
    assert cli("run --retries 4", form).code == 0


def test_draft_doctor_and_coverage(cli):
    assert (
        cli("draft", ["Where is my invoice?"], f"--chatflow {HOST}/v2/agentcanvas/{flow(5)} --into specs/a.yaml").code
        == 0
    )
    assert cli("run").code == 0
    assert "path: [Start, Route, Billing]" in Path("specs/a.yaml").read_text()
    done = cli("coverage --min 1")
    assert done.code == 1
    assert "nodes not reached: General" in done.out
    done = cli("doctor --probe --chatflow", flow(2))
    assert (done.code, done.out.count(": works")) == (0, 5)


def test_an_ignored_override_and_a_wrong_key(cli, monkeypatch):
    spec("prompt: Hi, override: {startState: [{key: greeting, value: Ahoy}]}, expect: [{starts_with: Ahoy}]")
    assert "would ignore the override" in cli("run").out
    assert "would ignore the override" in cli("doctor").out
    assert cli("run --chatflow", flow(16)).code == 0
    assert "would ignore" not in cli("doctor --chatflow", flow(16)).out
    monkeypatch.setenv("FORJINN_API_KEY", "wrong-key")
    assert [cli("doctor --chatflow", flow(number)).code for number in (12, 999)] == [1, 1]


@pytest.mark.parametrize("streaming", ["true", "false"])
def test_the_shipped_judge_flow(cli, streaming):
    """The scripted model repeats what stands between [say] and [/say], so this tests the way there and back."""
    write("forjinn.yaml", f"judge: {{chatflow: {flow(24)}, streaming: {streaming}}}")
    replies = [json.dumps({"reason": "r", "verdict": verdict}) for verdict in ("yes", "no")] + ["?"]
    spec(*(f"prompt: a, expect: [{{judge: '[say]{reply}[/say]'}}]" for reply in replies))
    cli("run --json out.json")
    assert (statuses(), report()["summary"]["judge_tokens"]) == (["PASS", "FAIL", "ERROR"], 440)
