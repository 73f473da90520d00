"""Choosing cases, and dry runs."""

from pathlib import Path

from support import spec, statuses, write
from support.numbered import FAIL, PASS, numbered


def test_choosing_cases(cli, agent):
    numbered(f"tags: x, {PASS}", PASS, FAIL, PASS)
    assert "left out 2 cases" in cli("run --max-cases 2").out
    assert "of 1" in cli("run --tag x").out
    assert "of 1" in cli("run -k N3").out
    done = cli("run --fail-fast -j1 --json out.json")
    assert (done.code, statuses()) == (1, ["PASS", "PASS", "FAIL", "ERROR"])
    assert cli("list --tag x").out.startswith("specs/a.yaml:4  n0")


def test_a_dry_run_sends_and_writes_nothing(cli, agent):
    spec("turns: [{prompt: one}, {prompt: two}], repeat: 3, expect: [{judge: x}]")
    old = write("out.xml", "old")
    done = cli("run --dry-run --junit out.xml")
    assert (done.code, agent.heard, old.read_text(), Path(".forjinn").exists()) == (0, [], "old", False)
    assert "6 calls" in done.out
    assert '"two"' in done.out
    assert "3 checks" in done.out
