"""Rows of inputs that are easy to get wrong, in tests/fixtures/faults, and a way to run one.

A row holds `why`, a `case` or the paths to `run`, and `want`: the right outcomes. It may hold the `files` that it
needs, their `encoding`, and the project's `settings`.
"""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from forjinn_spec.cli import cli
from support import ROOT, junit_cases, write

_EXIT_REFUSED = 2
_STATUSES = {"failure": "FAIL", "error": "ERROR", "skipped": "SKIP"}


def rows(name):
    """The rows of NAME.jsonl, for `pytest.mark.parametrize`."""
    lines = (ROOT / "tests/fixtures/faults" / f"{name}.jsonl").read_text("utf-8").split("\n")
    parsed = [json.loads(line) for line in lines if line.strip()]
    return [pytest.param(row, id=row["why"][:80]) for row in parsed]


def outcome(row, *flags, host=None, flow_id=None, key=None):
    """Runs a row in the current folder: "REFUSED", or its cases' statuses, as in "PASS" or "PASS+FAIL".

    A row that names a `chatflow` runs on `host`, with `key` unless it is `keyless`. `flow_id` gives the name's id.
    """
    case = dict(row.get("case", {}))
    environment = {}
    if "chatflow" in case:
        case["chatflow"] = flow_id(case["chatflow"])
        environment["FORJINN_HOST"] = host
        environment["FORJINN_API_KEY"] = None if row.get("keyless") else key
    files = {"forjinn.yaml": row.get("settings", {"host": "demo"}), "spec.yaml": {"cases": [case]}}
    for name, content in (files | row.get("files", {})).items():
        text = content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)
        write(name, text.encode(row.get("encoding", "utf-8")))

    Path("out.xml").unlink(missing_ok=True)
    arguments = ["run", *row.get("run", ["spec.yaml"]), "--junit", "out.xml", "--timeout", "20", *flags]
    result = CliRunner().invoke(cli, arguments, env=environment, catch_exceptions=False)
    if result.exit_code == _EXIT_REFUSED:
        return "REFUSED"
    return "+".join(_status(testcase) for testcase in junit_cases())


def _status(testcase):
    for element in testcase:
        if element.tag in _STATUSES:
            return _STATUSES[element.tag]
    return "PASS"
