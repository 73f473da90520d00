"""run --versus on the real server."""

from pathlib import Path

import pytest
from lab.catalog import flow_id
from support import write
from support.flow_files import edit
from support.lab import read_api, read_log

pytestmark = pytest.mark.live


def project(name, case):
    write("forjinn.yaml", f"chatflows: {{it: {flow_id(name)}}}")
    write("specs/a.yaml", f"chatflow: it\ncases:\n  - {{{case}}}\n")


def test_two_flows_are_compared_and_replayed(cli):
    project("orders", "prompt: Where is order A-17?, expect: [{matches: (?i)shipped}]")
    command = f"run --versus it={flow_id('chat')}"
    done = cli(command, "--record --clean-up")
    assert done.code == 1, done.out
    assert "1 case failed that passed on A" in done.out
    assert "1 case failed that passed on A" in cli(command, "--replay").out


def test_a_flow_file_is_compared_with_its_flow_under_mocks(cli):
    project("orders", "prompt: Where is order A-17?, mock: {lookup_order: on Mars}, expect: [{contains: Mars}]")
    assert cli("pull").code == 0
    flows_before = len(read_api("chatflows"))
    done = cli("run --versus it=flows/it.json")
    assert done.code == 0, done.out
    assert read_log()["tools"] == []
    assert len(read_api("chatflows")) == flows_before


def test_an_edited_prompt_is_named_and_not_shown(cli):
    project("chat", "prompt: Hello, expect: [{not_contains: Ahoy}]")
    assert cli("pull").code == 0
    edit("flows/it.json", "Be brief.", "Begin with 'Ahoy'")
    done = cli("run --versus it=flows/it.json --html out.html")
    assert done.code == 1, done.out
    assert "prompt was edited" in done.out
    assert "Begin with" not in Path("out.html").read_text("utf-8")
