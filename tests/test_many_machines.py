"""The pytest plugin, xdist, shards and the Python API."""

import subprocess
import sys
from pathlib import Path

import pytest
from support import Raw, junit_cases, report, spec, write

import forjinn_spec


def run_pytest(arguments):
    done = subprocess.run(
        [sys.executable, "-m", "pytest", *arguments.split()], capture_output=True, encoding="utf-8", errors="replace"
    )
    return done.returncode, done.stdout + done.stderr


def essence(name):
    def verdicts(result):
        return [
            (t["answer"], [(v["check"], v["status"]) for v in t["verdicts"]])
            for a in result["attempts"]
            for t in a["turns"]
        ]

    return [(result["case"], result["status"], verdicts(result)) for result in report(name)["results"]]


def test_shards_xdist_and_a_plain_run_give_the_same_results(cli, repository):
    assert cli("run --json plain.json").code == 0
    assert [cli(f"run --shard {n}/3 --json shards/{n}.json").code for n in (1, 2, 3)] == [0] * 3
    assert cli("merge shards/*.json --min-pass-rate 1 --json merged.json").code == 0
    before = len(cli("history").out.splitlines())
    code, out = run_pytest("--forjinn-specs specs -n 2 --forjinn-json xdist.json --forjinn-min-pass-rate 1")
    assert (code, out.count("Gate met"), len(cli("history").out.splitlines())) == (0, 1, before + 1)
    assert essence("plain.json") == essence("merged.json") == essence("xdist.json") and len(essence("plain.json")) > 15
    assert len({report(f"{name}.json")["run"]["calls"] for name in ("plain", "merged", "xdist")}) == 1


def test_merge_refuses_what_is_not_one_whole_run(cli, agent):
    spec("prompt: a, expect: [{contains: z}]", "prompt: b, expect: [not_empty]")
    for n in range(1, 5):
        cli(f"run --shard {n}/4 --json {n}.json")
    assert [cli("merge 1.json 2.json 3.json 4.json", gate).code for gate in ("", "--min-pass-rate 0.5")] == [1, 0]
    cli("run --shard 4/4 -k a.yaml::b --json other.json"), cli("run --json whole.json")
    for last, words in (
        ("", "4/4 is missing"),
        ("3.json", "given twice"),
        ("other.json", "other cases"),
        ("whole.json", "not the report of a shard"),
    ):
        done = cli("merge 1.json 2.json 3.json", last)
        assert done.code == 2 and words in done.out


@pytest.fixture
def mixed(agent):
    agent.answer = lambda heard: Raw(b"{}", 500) if heard.question == "broken" else heard.question
    spec(
        "name: good, tags: [core, skip], prompt: a, expect: [{contains: a}]",
        "name: bad, prompt: a, expect: [{contains: z}]",
        "name: broken, prompt: broken, expect: [not_empty]",
        "name: unjudged, prompt: a, expect: [refuses]",
    )
    write("test_own.py", "def test_own(): pass")


def test_cases_are_items(mixed, agent):
    code, out = run_pytest("--forjinn-specs specs --junitxml out.xml -o junit_family=xunit1 --strict-markers")
    assert code == 1 and "specs/a.yaml:5:" in out
    assert [[part.tag for part in case] for case in junit_cases()] == [[], ["failure"], ["error"], ["skipped"]]
    assert [case.get("line") for case in junit_cases()] == ["3", "4", "5", "6"]
    run_pytest("specs --forjinn-specs --lf")
    assert len(agent.posts) == 6
    for choice in ("-k good", "-m core", "specs/a.yaml::good"):
        code, out = run_pytest(f"--forjinn-specs=specs {choice}")
        assert code == 0 and "1 passed, of 1" in out


def test_the_runs_verdict_is_pytests(mixed):
    assert run_pytest("--forjinn-specs specs -k unjudged")[0] == 1
    write("pytest.ini", "[pytest]\nforjinn_specs = specs\naddopts = -k 'good or bad or own'")
    assert run_pytest("--forjinn-min-pass-rate 0.5 --forjinn-name main")[0] == 0
    assert [run_pytest(gate)[0] for gate in ("--forjinn-min-pass-rate 0.6", "--forjinn-baseline main -n 2")] == [1, 0]
    write("test_own.py", "def test_own(): assert False")
    assert run_pytest("--forjinn-min-pass-rate 0.5")[0] == 1
    spec("prompt: a, expect: [{contians: a}]")
    code, out = run_pytest("")
    assert code == 4 and 'did you mean "contains"?' in out


def test_without_the_option_nothing_is_collected_or_imported(mixed):
    heavy = "{'yaml', 'requests', 'jinja2', 'click', 'forjinn_spec.model'}"
    write("test_own.py", f"import sys\ndef test_own():\n    assert not {heavy} & set(sys.modules)")
    code, out = run_pytest("--disable-plugin-autoload -p forjinn_spec.pytest_plugin")
    assert code == 0 and "1 passed" in out


def test_the_fixture(forjinn_expect, repository):
    assert run_pytest("examples/pytest")[0] == 0
    with pytest.raises(AssertionError, match='expected the answer to contain "z"'):
        forjinn_expect(str.upper, {"contains": "z"}, prompt="a")
    with pytest.raises(forjinn_spec.Refused):
        forjinn_expect("a", [])


def test_the_api(repository):
    assert len(forjinn_spec.load("specs/routing.yaml").cases) == 3
    outcome = forjinn_spec.run(Path("specs"), tags="routing", junit=Path("out.xml"))
    assert outcome.passed and [result.status for result in outcome.results] == [forjinn_spec.Status.PASS] * len(
        junit_cases()
    )
    assert not forjinn_spec.run("examples/failing")
    assert all(getattr(forjinn_spec, name) for name in forjinn_spec.__all__)


def test_results_are_frozen_values():
    reply = forjinn_spec.Reply("a")
    assert reply == forjinn_spec.Reply(answer="a") != forjinn_spec.Reply("b") and repr(reply).startswith(
        "Reply(answer='a', "
    )
    with pytest.raises(AttributeError):
        reply.answer = "b"
    for wrong in (
        lambda: forjinn_spec.Reply(anwser="a"),
        forjinn_spec.ToolCall,
        lambda: forjinn_spec.Reply("a", answer="b"),
    ):
        with pytest.raises(TypeError):
            wrong()


def test_pytest_drops_no_spec_hides_what_is_private_and_keeps_other_plugins_verdicts(agent):
    spec("prompt: a, expect: [not_empty]")
    spec("prompt: PRIVATE, expect: [{contains: z}]", name="specs/build/b.yaml")
    code, out = run_pytest("--forjinn-specs specs --forjinn-public --junitxml out.xml")
    assert code == 1 and "PRIVATE" not in out + Path("out.xml").read_text("utf-8")
    write("conftest.py", "def pytest_collection_finish(session):\n    session.testsfailed += 1")
    assert run_pytest("--forjinn-specs specs --forjinn-min-pass-rate 0.5 --continue-on-collection-errors")[0] == 1
    assert run_pytest("--forjinn-specs specs --forjinn-min-pass-rate=")[0] == 4


def test_a_shard_of_skipped_cases_passes_and_is_no_baseline(cli, agent):
    spec("prompt: a, expect: [not_empty]", "prompt: b, skip: later, expect: [not_empty]")
    assert {cli(f"run --shard {n}/5 --json {n}.json").code for n in range(1, 6)} == {0}
    assert cli("run --baseline 1.json").code == 2
