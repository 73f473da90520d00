"""Checks that a project or an installed package adds."""

import json
import sys
from pathlib import Path

import pytest
from support import spec, write


def test_a_plugins_check_is_like_a_built_in_one(cli, repository, monkeypatch):
    monkeypatch.chdir("examples/custom-check")
    assert cli("run orders.yaml").code == 0
    assert "order number" in cli("checks names_order").out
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
    assert done.code == 3
    assert "the check itself broke" in done.out
