"""Specs and stalled runs for the tests of the history and of resuming."""

import sys

import pytest

from support import spec

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and permissions")


def hundred(count=100):
    spec(*(f"name: n{n}, prompt: {n}, expect: [{{contains: ok}}]" for n in range(count)))


def passing(agent, number):
    agent.answer = lambda heard: "ok" if int(heard.question) < number else "no"
