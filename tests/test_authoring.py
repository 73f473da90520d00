"""init, smoke, draft, doctor, coverage, weak, watching and completion."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from support import Raw, chat_reply, flow, spec, write

from forjinn_spec import load
from forjinn_spec.cli.authoring import TEMPLATES
from forjinn_spec.demo.flows import FLOWS, listed


@pytest.mark.parametrize("template", TEMPLATES)
def test_each_template_passes_at_once(cli, template):
    assert (cli("init --template", template).code, cli("run").code) == (0, 0)
    for path in (Path("forjinn.yaml"), Path(f"specs/{template}.yaml")):
        assert (path.parent / path.read_text().splitlines()[0].partition("$schema=")[2]).is_file()


def test_init_overwrites_nothing(cli):
    mine = [write(name, "# mine") for name in ("forjinn.yaml", "specs/chat.yaml", ".gitlab-ci.yml")]
    assert cli("init --ci gitlab").code == 0
    assert {path.read_text() for path in mine} == {"# mine"}
    assert yaml.safe_load(Path("forjinn-spec.gitlab-ci.yml").read_text())["agent-tests"]["artifacts"]["reports"][
        "junit"
    ]


def test_init_for_a_real_server(cli):
    cli(f"init shop --host https://agents.example.com/v2/agentcanvas/x --chatflow {flow(77)} --ci github")
    assert (
        load("shop/specs").cases[0].info.chatflow == flow(77)
        and Path("shop/.github/workflows/forjinn-spec.yml").exists()
    )
    assert yaml.safe_load(Path("shop/forjinn.yaml").read_text()) == {"host": "https://agents.example.com"}


def test_smoke_leaves_no_files_and_ignores_the_callers_host(spawn, agent):
    process = spawn("smoke")
    assert "14 passed, of 14" in process.communicate()[0]
    assert (process.returncode, os.listdir(), agent.heard) == (0, [], [])


def test_draft_makes_a_case_that_passes_and_notices_things(cli, demo):
    assert cli("draft", ["Please refund order A-17"], f"--chatflow {flow(2)} --into new/deep/a.yaml").code == 0
    text = Path("new/deep/a.yaml").read_text()
    for line in (
        'contains: "42.5"',
        "with: {order_id: A-17, amount: 42.5}",
        "path: [Start, Order Agent]",
        "max_tokens: 700",
    ):
        assert line in text
    assert cli("run new --record").code == 0 and "would not notice" not in cli("weak new").out


CASE = "- prompt: Hi  # why\n  expect: [not_empty]\n"
LAYOUTS = [
    f"# top\nchatflow: {flow(1)}\ncases:\n{CASE}",
    f"chatflow: {flow(2)}\r\ncases:\r\n    - prompt: Hi\r\n      expect: [not_empty]",
    f"---\ncases:\n{CASE}\n# the flow\nchatflow: {flow(1)}\n...\n",
    f"chatflow: {flow(1)}\ncases:  # none yet\n",
    "# only a comment\n",
]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("before", LAYOUTS)
def test_draft_keeps_every_line_that_was_there(cli, demo, before, encoding):
    path, prompts = write("specs/a.yaml", before.encode(encoding)), ["My name is Zoë: {{ x }} #1 {% y", "no"]
    for _ in range(2):
        assert cli("draft", prompts, f"--chatflow {flow(1)} --into specs/a.yaml").code == 0
    after = path.read_bytes().decode(encoding)
    remaining = iter(after.splitlines())
    assert all(line in remaining for line in before.splitlines()) and after.count("\r\n") in (0, after.count("\n"))
    assert [turn.message.prompt for turn in load().cases[-1].turns] == prompts and cli("run").code == 0


def test_draft_writes_nothing_without_a_reply_or_into_a_broken_file(cli, demo):
    assert (cli(f"draft [crash] --chatflow {flow(1)} --into a.yaml").code, os.listdir()) == (3, [])
    broken = write("a.yaml", "cases:\n  - promt: a\n")
    assert (cli(f"draft Hi --chatflow {flow(1)} --into a.yaml").code, broken.read_text()) == (
        2,
        "cases:\n  - promt: a\n",
    )


def test_doctor_on_a_healthy_project(cli, repository):
    done = cli("doctor --probe --chatflow orders")
    assert (done.code, done.out.count(": works")) == (0, 5) and "compatibility, not quality" in done.out


def test_doctor_names_each_problem_with_its_remedy(cli, agent, serve):
    agent.answer = lambda _: Raw(b'{"message": "Unauthorized"}', 500)
    lenient = serve(chat_reply('{"verdict": "yes"}'))
    write("forjinn.yaml", f"judge: {{openai: {{base_url: '{lenient.url}', model: m}}}}")
    spec("prompt: a, expect: [not_empty]")
    done = cli("doctor")
    assert (
        done.code == 1
        and "2 problems" in done.out
        and "FORJINN_API_KEY" in done.out
        and "a PASS on an easy" in done.out
    )
    with socket.create_server(("127.0.0.1", 0)) as closed:
        port = closed.getsockname()[1]
    assert "cannot reach" in cli(f"doctor --retries 0 --host http://127.0.0.1:{port}").out


def test_coverage(cli, demo):
    spec("prompt: My invoice, expect: [{visits: Billing}]", chatflow=5)
    done = cli("coverage specs --min 0.7")
    assert done.code == 1 and "nodes not reached: General" in done.out and "Route → General" in done.out
    assert cli("coverage --min 0.66").code == 0
    spec("prompt: Where is A-1, expect: [{never_visits: Clrk}, {any_of: [{never_calls: wire_money}]}]", chatflow=2)
    done = cli("coverage specs")
    assert done.code == 1 and 'no node "Clrk"' in done.out and 'no tool "wire_money"' in done.out
    assert "tools not called: calculator and issue_refund" in done.out


def test_coverage_from_an_exported_flow(cli, agent):
    nodes = [{"nodeId": "startAgentflow_0", "nodeLabel": "Start", "status": "FINISHED"}]
    agent.answer = lambda _: {"text": "a", "agentFlowExecutedData": nodes}
    spec("prompt: a, expect: [not_empty]")
    assert (cli("coverage specs --min 0").code, "--flow" in cli("coverage").out) == (3, True)
    write("router.json", listed(FLOWS[flow(5)])["flowData"])
    assert "Route, Billing and General" in cli("coverage --flow router.json").out


def test_weak(cli, demo, monkeypatch):
    spec(
        "name: blind, prompt: Where is A-17, expect: [{max_seconds: 30}]",
        "name: lax, prompt: Where is B-2, expect: [not_empty]",
        chatflow=2,
    )
    assert (cli("weak").code, "--record" in cli("weak").out) == (3, True)
    cli("run --record")
    monkeypatch.delenv("FORJINN_HOST")
    done = cli("weak")
    assert done.code == 1 and "blind: notices 0 of 5" in done.out and "lax: notices 1 of 5" in done.out
    assert "dropped tool calls; add  - calls_tool: {name: lookup_order" in done.out
    assert cli("weak -k lax").code == 0


def test_watch_runs_again_when_a_spec_changes(spawn, agent):
    def until(words):
        assert any(words in line for line in iter(process.stdout.readline, ""))

    spec("prompt: a, expect: [{contians: a}]")
    process = spawn("run --watch --junit out.xml")
    until("Watching")
    spec("prompt: a, expect: [{contains: a}]")
    until("1 passed")
    spec("prompt: a, expect: [{contains: zz}]")
    until("1 failed")
    assert len(agent.posts) == 2


def test_shell_completion(cli):
    assert "_FORJINN_SPEC_COMPLETE" in cli("completion zsh").out
    typed = {"_FORJINN_SPEC_COMPLETE": "bash_complete", "COMP_WORDS": "forjinn-spec checks never_", "COMP_CWORD": "2"}
    out = subprocess.check_output([sys.executable, "-m", "forjinn_spec"], env=os.environ | typed, text=True)
    assert out.split() == ["plain,never_calls", "plain,never_visits"]


def test_a_plugins_check_is_like_a_built_in_one(cli, repository, monkeypatch):
    monkeypatch.chdir("examples/custom-check")
    assert cli("run orders.yaml").code == 0 and "order number" in cli("checks names_order").out
    assert "names_order" in json.loads(cli("schema").out)["$defs"]["check"]["properties"]
    spec("prompt: a, expect: [names_ordr]")
    assert 'did you mean "names_order"?' in cli("validate").out


@pytest.mark.parametrize("body", ["raise KeyError(1)", "return True", "raise SystemExit(0)"])
def test_a_broken_check_from_an_installed_package_is_an_error(cli, agent, monkeypatch, body):
    write(
        "site/ours.py",
        f"from forjinn_spec import Check\nclass Ours(Check):\n    def evaluate(self, seen):\n        {body}\n",
    )
    write("site/ours-1.dist-info/METADATA", "Name: ours\nVersion: 1\n")
    write("site/ours-1.dist-info/entry_points.txt", "[forjinn_spec.checks]\nours = ours\n")
    monkeypatch.syspath_prepend(Path("site").resolve())
    spec("prompt: a, expect: [{not: ours}]")
    done = cli("run")
    del sys.modules["ours"]
    assert done.code == 3 and "the check itself broke" in done.out
