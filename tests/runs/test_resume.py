"""Runs that are stopped and taken up again, with real signals and real processes."""

import signal
import threading
import time
from pathlib import Path

import pytest
from support import junit_cases, spec, statuses, write
from support.runs import hundred, passing, posix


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
    process.kill()
    process.wait()
    release.set()
    assert not Path("out.xml").exists()
    assert "unfinished" in cli("history").out
    assert cli("report last --json dead.json").code == 0
    assert statuses("dead.json").count("PASS") == 10
    assert (cli("run --resume").code, len(agent.posts), len(junit_cases())) == (0, 52, 50)
    assert len(cli("history").out.splitlines()) == 2


def test_a_refused_spec_leaves_no_old_report(cli, agent):
    old = write("out.xml", "<old-green/>")
    spec("prompt: a, expect: [{contians: a}]")
    assert (cli("run --junit out.xml").code, old.exists()) == (2, False)


def test_resume_keeps_failures_and_reruns_what_changed(cli, agent):
    hundred(4)
    passing(agent, 1)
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
    hundred(5)
    passing(agent, 3)
    cli("run")
    passing(agent, 5)
    assert (cli("run --failed").code, sorted(heard.question for heard in agent.posts[5:])) == (0, ["3", "4"])


def test_going_back_never_turns_a_red_run_green(cli, agent):
    hundred(2)
    passing(agent, 2)
    cli("run")
    passing(agent, 1)
    assert [cli(f"run {flags}").code for flags in ("--baseline last", "--resume", "--resume -k n0")] == [1, 1, 2]
    spec("prompt: 0, expect: [{contains: z}]", "prompt: 1, expect: [{contains: z}]")
    cli("run --record")
    cli("run --replay")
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


def test_a_run_that_is_still_going_is_not_resumed(cli, spawn, agent):
    process, release = stalled_after_ten(spawn, agent)
    done = cli("run --resume")
    release.set()
    assert done.code == 2
    assert "is still going" in done.out
    assert process.wait(30) == 0
    assert len(agent.posts) == 50
    assert list(Path(".forjinn").glob("*.lock")) == []
