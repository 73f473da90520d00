"""`init` and `smoke`."""

import os
from pathlib import Path

import pytest
import yaml
from support import flow, write

from forjinn_spec import load
from forjinn_spec.cli.authoring import TEMPLATES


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
    assert load("shop/specs").cases[0].info.chatflow == flow(77)
    assert Path("shop/.github/workflows/forjinn-spec.yml").exists()
    assert yaml.safe_load(Path("shop/forjinn.yaml").read_text()) == {"host": "https://agents.example.com"}


def test_smoke_leaves_no_files_and_ignores_the_callers_host(spawn, agent):
    process = spawn("smoke")
    assert "27 passed, of 27" in process.communicate()[0]
    assert (process.returncode, os.listdir(), agent.heard) == (0, [], [])
