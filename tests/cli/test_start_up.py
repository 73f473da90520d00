"""A plain run starts quickly, because it leaves unloaded what it does not use."""

import subprocess
import sys

from support import spec

from forjinn_spec.files import decode

LIST_MODULES_AT_EXIT = """
import atexit, sys
atexit.register(lambda: print(*sys.modules, sep="\\n", file=sys.stderr))
from forjinn_spec.cli import main
main()
"""
LIBRARIES = (
    *("babel", "flask", "isoduration", "jinja2", "jsonpath_rfc9535", "keyring", "markdown_it", "openpyxl"),
    *("phonenumbers", "pytest", "rapidfuzz", "rfc3986_validator", "rfc3987_syntax", "rich", "stdnum"),
)
OUR_PARTS = (
    *("agents.recordings", "agents.replay"),
    *("audit", "authoring", "demo", "traces", "ui", "agents.openai", "judges.client"),
    *("agents.flowise.canvas_edits", "agents.flowise.chats", "agents.flowise.mocking", "agents.flowise.outline"),
    *("analysis.flow_edits", "analysis.likely_cause"),
    *("checks.judged", "checks.nodes", "checks.secrecy", "checks.similarity", "checks.structured"),
    *("checks.tools", "checks.values"),
    *("cli.audit", "cli.authoring", "cli.results", "runs.resume", "spec.mock_entries", "spec.schema_errors"),
    *("reports.html", "spec.columns", "spec.table_spec", "spec.tables"),
)


def test_utf8_is_read_without_the_models_that_guess_an_encoding(monkeypatch):
    monkeypatch.delattr("chardet.detect")
    assert decode("Grüße".encode(), "a.yaml") == "Grüße"


def test_a_plain_run_imports_nothing_heavy(agent):
    spec("prompt: Hi, expect: [{contains: Hi}, {matches: Hi}]")
    command = [sys.executable, "-c", LIST_MODULES_AT_EXIT, "run", "--junit", "out.xml"]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stderr.split()
    assert "jsonschema" in loaded
    heavy = {*LIBRARIES, *(f"forjinn_spec.{part}" for part in OUR_PARTS)}
    assert sorted(heavy.intersection(loaded)) == []
