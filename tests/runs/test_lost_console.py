"""A run whose terminal hangs up, or whose output nobody reads."""

import os
import signal
import subprocess
import sys
import threading

import pytest
from support import statuses
from support.runs import hundred, passing, posix

pytestmark = posix
RUN = "run --jobs 1 --json out.json"


@pytest.fixture
def stall(agent):
    """The agent stalls at the third of five prompts: the first event says that it has, and the second ends it."""
    reached = threading.Event()
    release = threading.Event()

    def answer(heard):
        if heard.question == "2":
            reached.set()
            release.wait(60)
        return "ok"

    agent.answer = answer
    hundred(5)
    yield reached, release
    release.set()


@pytest.mark.parametrize("passes, code", [(3, 0), (2, 1)])
@pytest.mark.parametrize("redirection", [">&-", "2>&-", "<&- >&- 2>&-"])
def test_closed_streams_cost_only_the_output(agent, redirection, passes, code):
    hundred(3)
    passing(agent, passes)
    done = subprocess.run(["sh", "-c", f'"$0" -m forjinn_spec {RUN} {redirection}', sys.executable], timeout=60)
    assert done.returncode == code
    assert statuses().count("PASS") == passes


def test_a_pipe_that_closes_costs_only_the_output(spawn, stall):
    reached, release = stall
    process = spawn(RUN)
    assert reached.wait(60)
    process.stdout.close()
    release.set()
    assert process.wait(60) == 0
    assert statuses() == ["PASS"] * 5


@pytest.mark.parametrize("signalled, code, passes", [(True, 129, 2), (False, 0, 5)])
def test_a_terminal_that_hangs_up_leaves_true_reports(spawn, stall, monkeypatch, signalled, code, passes):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("CI", raising=False)
    reached, release = stall
    window, terminal = os.openpty()
    process = spawn(RUN, stdout=terminal, preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL))
    os.close(terminal)
    assert reached.wait(60)
    os.close(window)
    if signalled:
        process.send_signal(signal.SIGHUP)
    else:
        release.set()
    assert process.wait(60) == code
    assert statuses() == ["PASS"] * passes + ["ERROR"] * (5 - passes)


def test_under_nohup_a_run_goes_on(spawn, stall):
    reached, release = stall
    process = spawn(RUN, preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN))
    assert reached.wait(60)
    process.send_signal(signal.SIGHUP)
    release.set()
    assert process.wait(60) == 0
