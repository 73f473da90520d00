"""Running out of file handles or threads."""

import errno
import os
import socket
import subprocess
import sys
import threading

import pytest
from support import Raw, flow, spec, statuses, write
from support.runs import hundred, posix
from support.threads import limit_threads

DEMO_FLOW = "chat"
FEWER = "goes on with fewer"
LIMITED = """
import resource
resource.setrlimit(resource.RLIMIT_NOFILE, (40, 40))
{}
from forjinn_spec.cli import main
main()
"""
LIMIT_UNKNOWN = "from forjinn_spec.http import handles; handles.free_handles = lambda: None"


def once_no_more_arrive(agent):
    """Holds the first replies until the run opens no more connections, however busy the machine is."""
    paused = threading.Event()

    def answer(heard):
        while not paused.is_set():
            arrived = len(agent.heard)
            paused.wait(0.5)
            if len(agent.heard) == arrived:
                paused.set()
        return "ok"

    return answer


def run_limited(flags="", setup=""):
    command = [sys.executable, "-c", LIMITED.format(setup), *f"run --jobs 100 --json out.json {flags}".split()]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


def asked(agent):
    return sorted(int(heard.question) for heard in agent.posts)


@posix
@pytest.mark.parametrize("flags, setup", [("", ""), ("--record", ""), ("--retries 0 --max-calls 100", LIMIT_UNKNOWN)])
def test_with_few_file_handles_every_prompt_is_sent_once(agent, flags, setup):
    agent.answer = once_no_more_arrive(agent)
    hundred()
    done = run_limited(flags, setup)
    assert statuses() == ["PASS"] * 100
    assert done.returncode == 0
    assert done.stderr.count(FEWER) == 1
    assert asked(agent) == list(range(100))


@posix
def test_the_demo_agent_is_left_handles_of_its_own(demo):
    cases = "".join(f"  - {{name: n{n}, prompt: Hello, expect: [not_empty]}}\n" for n in range(100))
    write("specs/a.yaml", f"chatflow: {DEMO_FLOW}\ncases:\n{cases}")
    done = run_limited()
    assert done.returncode == 0
    assert done.stderr.count(FEWER) == 1


def test_the_first_override_of_a_run_needs_no_handle_for_an_import(cli, demo, monkeypatch):
    spec("prompt: Hi, expect: [not_empty]")
    assert cli("run --chatflow", flow(16)).code == 0
    monkeypatch.setitem(sys.modules, "forjinn_spec.engine.overrides", None)  # Importing it now would fail.
    spec("prompt: Hi, override: {startState: [{key: greeting, value: Ahoy}]}, expect: [{starts_with: Ahoy}]")
    assert cli("run --chatflow", flow(16)).code == 0


@pytest.mark.parametrize("status", [429, 503, 500])
def test_the_first_error_of_a_run_needs_no_handle_for_an_import(cli, agent, monkeypatch, status):
    for module in ("http.provider_errors", "analysis.error_patterns"):
        monkeypatch.setitem(sys.modules, f"forjinn_spec.{module}", None)
    agent.answer = lambda _: Raw(b"full", status=status)
    spec("prompt: Hi, expect: [not_empty]")
    done = cli("run --jobs auto --retries 0")
    assert done.code == 3
    assert f"HTTP {status}" in done.out


def test_a_server_is_not_blamed_when_no_handle_comes_free(cli, agent, monkeypatch):
    def no_handle(*arguments, **options):
        raise OSError(errno.EMFILE, os.strerror(errno.EMFILE))

    hundred(1)
    monkeypatch.setattr(socket, "getaddrinfo", no_handle)
    done = cli("run --timeout 1")
    assert done.code == 3
    assert "no file handle free" in done.out
    assert "cannot reach" not in done.out


@pytest.mark.parametrize("available", [0, 1, 5])
def test_with_few_threads_every_prompt_is_sent_once(cli, agent, monkeypatch, available):
    agent.answer = lambda _: "ok"
    hundred(20)
    limit_threads(monkeypatch, available)
    done = cli("run --jobs 20")
    assert done.code == 0
    assert done.out.count(FEWER) == 1
    assert asked(agent) == list(range(20))
