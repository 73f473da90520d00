"""A failure outlives --resume."""

import sqlite3
import threading
import time
from contextlib import closing

import pytest
from support import report, spec, statuses, write
from support.runs import posix


def answers_in_turn(agent, *answers):
    left = list(answers)
    agent.answer = lambda _: left.pop(0)


def attempts():
    return [attempt["status"] for attempt in report()["results"][0]["attempts"]]


@pytest.mark.parametrize("flag, code", [("", 3), ("--allow-skips", 1)])
def test_a_failure_beside_a_skipped_check_stands(cli, agent, flag, code):
    spec("prompt: a, expect: [{contains: ok}, {max_cost: 1}]")
    answers_in_turn(agent, "no", "ok")
    cli("run")
    assert cli("run --resume --json out.json", flag).code == code
    assert statuses() == ["FAIL"]
    assert len(agent.posts) == 1


@pytest.mark.parametrize(
    "later, expected, code",
    [(("ok", "ok", "ok"), ["FAIL", "PASS", "PASS"], 0), (("ok", "ok", "no"), ["FAIL", "PASS", "FAIL"], 1)],
)
def test_a_failed_attempt_beside_a_lost_one_stands(cli, agent, later, expected, code):
    spec("prompt: a, repeat: 3, must_pass: 2, expect: [{contains: ok}]")
    answers_in_turn(agent, "no", "ok", *later)
    assert cli("run -j1 --max-calls 2").code == 3
    assert cli("run --resume --json out.json").code == code
    assert attempts() == expected


def test_a_failed_turn_before_a_lost_one_stands(cli, agent):
    spec("turns: [{prompt: a, expect: [{contains: ok}]}, {prompt: b, expect: [not_empty]}]")
    answers_in_turn(agent, "no", "ok", "ok")
    cli("run --max-calls 1")
    assert cli("run --resume").code == 1
    assert len(agent.posts) == 1


def test_a_failure_beside_a_judge_that_was_not_asked_stands(cli, agent, judge):
    spec("prompt: a, expect: [{contains: ok}, {judge: It is polite}]")
    answers_in_turn(agent, "no", "ok")
    assert cli("run --max-calls 1").code == 3
    assert cli("run --resume").code == 1


@posix
def test_a_failed_attempt_outlives_a_resumed_run_that_is_killed(cli, spawn, agent):
    spec("prompt: a, repeat: 3, must_pass: 2, expect: [{contains: ok}]")
    answers_in_turn(agent, "no")
    cli("run -j1 --max-calls 1")
    release = threading.Event()
    agent.answer = lambda _: "ok" if release.wait(60) else "late"
    process = spawn("run --resume")
    while len(agent.posts) < 2 and process.poll() is None:
        time.sleep(0.02)
    process.kill()
    process.wait()
    release.set()
    cli("run --resume --json out.json")
    assert attempts() == ["FAIL", "PASS", "PASS"]


@pytest.mark.parametrize("flag", ["--repeat 2", "--var a=b", "--judge-all"])
def test_a_flag_that_changes_every_case_does_not_wipe_out_a_failure(cli, agent, judge, flag):
    spec("prompt: a, expect: [{contains: ok}]")
    agent.answer = lambda _: "no"
    cli("run")
    agent.answer = lambda _: "ok"
    done = cli("run --resume", flag)
    assert done.code == 2
    assert flag.split()[0] in done.out


def store_in_request(expression):
    with closing(sqlite3.connect(".forjinn/history.sqlite")) as database, database:
        database.execute(f"update runs set request = {expression}")


def test_with_nothing_to_resume_the_run_and_its_end_are_named(cli, agent):
    spec("prompt: a, expect: [not_empty]")
    cli("run --name nightly --json out.json")
    store_in_request("json_set(request, '$.finished', '2020-02-03T04:05:06+00:00')")
    expected = f"the last run, {report()['run']['id']} (nightly), had finished on 2020-02-03 at 04:05 UTC"
    for _ in range(2):
        assert expected in cli("run --resume").out


def test_a_run_that_stored_no_end_is_dated_by_its_start(cli):
    write("specs/a.yaml", "cases: [{trace: t.json, expect: [{contains: a}]}]")
    write("specs/t.json", '{"forjinn_trace": 1, "answer": "a"}')
    cli("run --json out.json")
    store_in_request("json_remove(request, '$.finished')")
    assert f"had finished on {report()['run']['started'][:4]}-" in cli("run --resume").out
