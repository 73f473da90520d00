"""`run --changed` on the demo agent."""

import json
from pathlib import Path

import pytest
from support import write

pytestmark = pytest.mark.usefixtures("demo")
GOOD = "{name: good, prompt: Hello, expect: [not_empty]}"
BAD = "{name: bad, prompt: Hello, expect: [{contains: zebra}]}"


def spec(*cases):
    write("specs/a.yaml", f"chatflow: 00000000-0000-4000-8000-000000000001\ncases: [{', '.join(cases)}]\n")


def test_what_failed_or_is_new_runs_and_the_rest_is_left_out(cli):
    spec(GOOD, BAD)
    cli("run")
    spec(GOOD, BAD, GOOD.replace("good", "new"))
    done = cli("run --changed")
    assert "1 case: the last result was not a pass" in done.out
    assert "1 case: new" in done.out
    assert "--changed left out 1 unchanged case" in done.out
    assert done.code == 1


def test_with_nothing_to_run_the_reports_are_new_and_empty(cli):
    spec(GOOD)
    cli("run --json out.json")
    done = cli("run --changed --json out.json --junit out.xml --html out.html --markdown out.md --name part")
    assert "Nothing to run" in done.out
    assert done.code == 0
    assert json.loads(Path("out.json").read_text("utf-8"))["results"] == []
    assert cli("run --resume").code == 0
    assert "only the cases that --changed chose" in cli("run --baseline part").out


def test_a_dry_run_says_what_a_flag_would_run_again(cli):
    spec(GOOD)
    cli("run")
    assert "a setting, a flag or a plugin has changed" in cli("run --changed --dry-run --allow-skips").out


def test_merged_shards_count_what_each_left_out(cli):
    spec(GOOD, GOOD.replace("good", "other"))
    cli("run")
    for number in (1, 2):
        cli(f"run --changed --shard {number}/2 --json {number}.json")
    done = cli("merge 1.json 2.json")
    assert "left out 2 unchanged cases" in done.out
    assert done.code == 0
