"""The history, change over time, and runs that are stopped: with real signals and real processes."""

import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing
from pathlib import Path

import pytest
from support import ROOT, Raw, junit_cases, report, spec, statuses, write

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and permissions")


def hundred(count=100):
    spec(*(f"name: n{n}, prompt: {n}, expect: [{{contains: ok}}]" for n in range(count)))


def passing(agent, number):
    agent.answer = lambda heard: "ok" if int(heard.question) < number else "no"


def stalled_after_ten(spawn, agent, flags=""):
    hundred(50)
    release = threading.Event()
    agent.answer = lambda heard: "ok" if int(heard.question) < 10 or release.wait(60) else "late"
    process = spawn(f"run -j2 --junit out.xml --json out.json {flags}")
    while len(agent.posts) < 12 and process.poll() is None:
        time.sleep(0.02)
    return process, release


@posix
@pytest.mark.parametrize("number, code", [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_an_interrupted_run_leaves_true_reports_and_resumes(cli, spawn, agent, number, code):
    write("out.xml", "<old-green/>")
    process, release = stalled_after_ten(spawn, agent)
    process.send_signal(number)
    assert process.wait(30) == code  # The agent is still stalled, so the run did not wait for it.
    assert statuses() == ["PASS"] * 10 + ["ERROR"] * 40
    assert sum("not run" in error.get("message") for case in junit_cases() for error in case.findall("error")) == 40
    release.set()
    assert (cli("run --resume").code, len(agent.posts), statuses()) == (0, 12 + 40, ["PASS"] * 50)


@posix
def test_a_killed_run_loses_no_finished_result(cli, spawn, agent):
    write("out.xml", "<old-green/>")
    process, release = stalled_after_ten(spawn, agent)
    process.kill(), process.wait(), release.set()
    assert not Path("out.xml").exists() and "unfinished" in cli("history").out
    assert cli("report last --json dead.json").code == 0 and statuses("dead.json").count("PASS") == 10
    assert (cli("run --resume").code, len(agent.posts), len(junit_cases())) == (0, 52, 50)
    assert len(cli("history").out.splitlines()) == 2


def test_a_refused_spec_leaves_no_old_report(cli, agent):
    old = write("out.xml", "<old-green/>")
    spec("prompt: a, expect: [{contians: a}]")
    assert (cli("run --junit out.xml").code, old.exists()) == (2, False)


def test_resume_keeps_failures_and_reruns_what_changed(cli, agent):
    hundred(4), passing(agent, 1)
    cli("run --max-calls 3 -j1")
    write(
        "specs/a.yaml",
        Path("specs/a.yaml").read_text().replace("0, expect: [{contains: ok}]", "0, expect: [{contains: zz}]"),
    )
    passing(agent, 4)
    cli("run --resume --json out.json")
    assert statuses() == ["FAIL", "FAIL", "FAIL", "PASS"]
    assert "would not" in cli("run --resume --host demo").out


def test_failed_reruns_what_did_not_pass(cli, agent):
    hundred(5), passing(agent, 3)
    cli("run")
    passing(agent, 5)
    assert (cli("run --failed").code, sorted(heard.question for heard in agent.posts[5:])) == (0, ["3", "4"])


def test_two_runs_at_once_both_survive(cli, spawn, agent):
    hundred(), passing(agent, 100)
    for process in [spawn(f"run --name r{n}") for n in range(3)]:
        assert "warning" not in process.communicate()[0] and process.returncode == 0
    assert cli("history").out.count("100 passed, of 100") == 3
    assert "Deleted 2 runs" in cli("history --prune 1").out
    with closing(sqlite3.connect(".forjinn/history.sqlite")) as database:
        assert database.execute("select count(*) from results").fetchone() == (100,)


@posix
def test_the_history_is_private_ignored_by_git_and_knows_the_commit(cli, agent):
    git = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com"]
    hundred(1)
    for command in ("init -qb trunk", "add .", "commit -qm a"):
        subprocess.run([*git, *command.split()], check=True)
    cli("run")
    assert subprocess.check_output([*git, "status", "--porcelain"]) == b""
    assert all(path.stat().st_mode & 0o077 == 0 for path in (Path(".forjinn"), *Path(".forjinn").iterdir()))
    assert f"trunk {subprocess.check_output([*git, 'rev-parse', 'HEAD'], text=True)[:8]}" in cli("history").out


@pytest.mark.parametrize("obstacle", [".forjinn", ".forjinn/history.sqlite"])
def test_a_history_that_cannot_be_written_costs_a_warning(cli, agent, obstacle):
    write(obstacle, "in the way of a database " * 20)
    hundred(2), passing(agent, 2)
    done = cli("run --junit out.xml")
    assert (done.code, len(junit_cases()), done.out.count("history cannot be written")) == (0, 2, 1)


@posix
def test_a_disk_that_fills_up_midway_costs_a_warning(spawn, agent):
    import resource

    hundred(), passing(agent, 100)
    process = spawn("run --junit out.xml", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (300_000,) * 2))
    out = process.communicate()[0]
    assert (process.returncode, len(junit_cases()), out.count("history cannot be written")) == (0, 100, 1)


def test_baselines(cli, agent):
    hundred(10), passing(agent, 9)
    cli("run --name main --min-pass-rate 0.9 --json base.json")
    passing(agent, 7)
    assert cli("run --name main --min-pass-rate 0.9").code == 1
    for baseline in ("main", "base.json", report("base.json")["run"]["id"]):
        assert [cli("run --baseline", baseline, more).code for more in ("", "--tolerance 0.1", "--tolerance 0.2")] == [
            1,
            1,
            0,
        ]
    assert [cli("run --baseline base.json --json base.json").code for _ in range(2)] == [1, 1]
    agent.answer = lambda _: Raw(b"{}", 500)
    cli("run --name outage")
    assert cli("run --baseline outage").code == 2


def test_compare(cli, agent):
    def run(name, answers):
        agent.answer = lambda heard: answers[heard.question]
        spec(*(f"prompt: {case}, expect: [{{levenshtein: ok ok}}]" for case in answers))
        cli("run --name", name)

    many = [f"w{n}" for n in range(8)]
    run("a", {"up": "no", "broken": "ok ok", "gone": "ok ok", "drifting": "ok ok"} | dict.fromkeys(many, "ok ok"))
    run(
        "b",
        {"up": "ok ok", "broken": Raw(b"{}", 500), "fresh": "ok ok", "drifting": "ok ox"} | dict.fromkeys(many, "no"),
    )
    out = cli("compare a b").out
    for words in ("Regressed (8)", "Improved (1)", "Errored (1)", "New (1)", "Removed (1)", "levenshtein 1.00 → 0.80"):
        assert words in out
    assert "unlikely to be chance" in out and "p = 0.0391" in out


def test_a_slow_slip_is_caught_above_its_threshold(cli, agent):
    spec(f"prompt: a, expect: [not_empty, {{levenshtein: {{reference: {'x' * 100}, at_least: 0.7}}}}]")
    for number, score in enumerate((91, 85, 79, 73)):
        agent.answer = lambda _, score=score: "x" * score
        assert cli(f"run --json reports/{9 - number}.json").code == 0
    for source in ("", "reports"):
        done = cli("trend --window 10 --exit-on-regression", source)
        assert done.code == 1 and "-0.060  REGRESSION  0.91 0.85 0.79 0.73" in done.out
    assert cli("trend").code == 0
    cli("run")
    assert cli("trend --window 2 --exit-on-regression").code == 0


@pytest.fixture
def format_1():
    shutil.copytree(ROOT / "tests/fixtures/format-1", ".", dirs_exist_ok=True)
    os.mkdir(".forjinn")
    os.rename("history.sqlite", ".forjinn/history.sqlite")


def holds(new, old):
    """Whether everything that was stored is still there."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    return len(new) == len(old) and all(map(holds, new, old)) if isinstance(old, list) else new == old


@pytest.mark.parametrize("stored", ["sample", "report.json"])
def test_a_history_and_a_report_of_format_1_open_whole(cli, format_1, stored):
    assert cli("report", stored, "--json out.json --html out.html").code == 0
    assert holds(report(), report("report.json"))


def test_recordings_and_labels_of_format_1_open_whole(cli, format_1):
    cli("run --replay --json out.json")
    assert statuses() == statuses("report.json") == ["PASS", "PASS", "FAIL", "PASS", "ERROR", "SKIP"]
    assert "too generous       1" in cli("calibrate --replay").out


def test_a_newer_format_is_refused_and_left_alone(cli, format_1):
    with closing(sqlite3.connect(".forjinn/history.sqlite")) as database:
        database.execute("pragma user_version = 99")
    write("report.json", Path("report.json").read_text().replace('"format":1', '"format":99'))
    assert "newer" in cli("history").out and "newer" in cli("report report.json").out


def test_going_back_never_turns_a_red_run_green(cli, agent):
    hundred(2), passing(agent, 2)
    cli("run")
    passing(agent, 1)
    assert [cli(f"run {flags}").code for flags in ("--baseline last", "--resume", "--resume -k n0")] == [1, 1, 2]
    spec("prompt: 0, expect: [{contains: z}]", "prompt: 1, expect: [{contains: z}]")
    cli("run --record"), cli("run --replay")
    sent = len(agent.posts)
    assert (cli("run --failed").code, len(agent.posts)) == (1, sent)
    cli("run")
    spec("prompt: 0, expect: [not_empty]", "prompt: 2, expect: [{contains: z}]")
    assert cli("run --failed").code == 1


def test_resume_sees_a_changed_input_file_and_a_new_allow_skips(cli):
    write("specs/a.yaml", "cases: [{trace: t.json, expect: [{contains: a}]}]")
    write("specs/t.json", '{"forjinn_trace": 1, "answer": "a"}')
    cli("run")
    write("specs/t.json", '{"forjinn_trace": 1, "answer": "z"}')
    assert cli("run --resume").code == 1
    write("specs/a.yaml", "cases: [{trace: t.json, expect: [not_empty, no_tools]}]")
    assert (cli("run").code, cli("compare --exit-on-regression").code, cli("run --resume --allow-skips").code) == (
        3,
        3,
        0,
    )
