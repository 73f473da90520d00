"""Pulling flows from the real server, and running their files."""

import json
from pathlib import Path

import pytest
from lab.catalog import flow_id
from support import write
from support.flow_files import edit
from support.lab import read_api, read_log

pytestmark = pytest.mark.live
FILE = Path("flows/it.json")
REDIRECT = f"--chatflow it={FILE}"


def pulled(cli, name, case):
    write("forjinn.yaml", f"chatflows: {{it: {flow_id(name)}}}")
    write("specs/a.yaml", f"chatflow: it\ncases:\n  - {{{case}}}\n")
    done = cli("pull")
    assert done.code == 0, done.out


def test_an_edited_prompt_takes_effect_and_the_original_stays(cli):
    pulled(cli, "chat", "prompt: Hello, expect: [{contains: Ahoy}]")
    before = read_api(f"chatflows/{flow_id('chat')}")
    edit(FILE, "Be brief.", "Begin with 'Ahoy'")
    done = cli("run", REDIRECT)
    assert done.code == 0, done.out
    assert cli("run").code == 1
    assert read_api(f"chatflows/{flow_id('chat')}") == before


@pytest.mark.parametrize("name", ["handoff", "simplerag", "translator", "sql", "qa", "toolagent", "seqbranch"])
def test_a_template_runs_from_its_file_as_it_does_on_the_server(cli, name):
    pulled(cli, name, "prompt: I want a refund, expect: [not_empty]")
    assert cli("pull").out.startswith("same")
    assert cli("run").code == 0
    calls = len(read_log()["model_calls"])
    done = cli("run", REDIRECT)
    assert done.code == 0, done.out
    assert len(read_log()["model_calls"]) == 2 * calls


def test_a_file_runs_with_mocks(cli):
    pulled(cli, "orders", "prompt: Where is order A-17?, mock: {lookup_order: on Mars}, expect: [{contains: Mars}]")
    done = cli("run", REDIRECT)
    assert done.code == 0, done.out
    assert read_log()["tools"] == []


def test_an_export_takes_its_credential_from_the_aliased_flow(cli):
    pulled(cli, "qa", "prompt: How many days for a refund?, expect: [not_empty]")
    data = json.loads(FILE.read_text("utf-8"))
    for node in data["nodes"]:
        node["data"].pop("credential", None)
    write(FILE, json.dumps({"nodes": data["nodes"], "edges": data["edges"]}))
    done = cli("run", REDIRECT)
    assert done.code == 0, done.out
    assert "holds no credential for" in cli("run --chatflow", str(FILE)).out
