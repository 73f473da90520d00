"""A case that stops passing gets its likely cause while the run goes on."""

import json
import sys
from pathlib import Path

from support import write

from forjinn_spec.analysis.likely_cause import CauseFinder


def run_with(cli, expected):
    write("specs/a.yaml", f"cases:\n  - {{name: a, given: {{answer: Hello}}, expect: [{{contains: {expected}}}]}}\n")
    done = cli("run --json out.json")
    return done, json.loads(Path("out.json").read_text())["results"][0].get("likely_cause")


def test_only_the_first_failure_after_a_pass_has_a_cause(cli):
    run_with(cli, "Hello")
    _, cause = run_with(cli, "Goodbye")
    assert cause["sentence"] == "This case now fails a check that is new or was edited. The spec was edited."
    _, cause = run_with(cli, "Goodbye")
    assert cause is None


def test_a_fault_in_the_analysis_does_not_break_the_run(cli, monkeypatch):
    run_with(cli, "Hello")
    monkeypatch.setattr(CauseFinder, "find", None)
    done, cause = run_with(cli, "Goodbye")
    assert done.code == 1
    assert cause is None


def test_an_analysis_that_cannot_be_imported_does_not_break_the_run(cli, monkeypatch):
    run_with(cli, "Hello")
    monkeypatch.setitem(sys.modules, CauseFinder.__module__, None)  # As when no file handle is free.
    done, cause = run_with(cli, "Goodbye")
    assert (done.code, cause) == (1, None)
    assert "likely causes are left out" in done.out
