"""A format in the registry is complete: it has its writer, its field in a Request and its flag."""

from pathlib import Path

import pytest

from forjinn_spec.analysis.summary import summarise
from forjinn_spec.cli import cli
from forjinn_spec.reports.formats import FORMATS
from forjinn_spec.reports.json_report import read_report
from forjinn_spec.reports.writing import report_text
from forjinn_spec.runs.request import Request

REPORT = Path(__file__).parents[1] / "fixtures" / "format-1" / "report.json"


@pytest.mark.parametrize("name", FORMATS)
def test_a_request_can_ask_for_it(name):
    assert Request(**{name: "out"}).reports == {name: Path("out")}


@pytest.mark.parametrize("command", ["run", "merge", "report"])
@pytest.mark.parametrize("name", FORMATS)
def test_its_flag_sets_its_field(name, command):
    fields = {flag: option.name for option in cli.get_command(None, command).params for flag in option.opts}
    assert fields[f"--{name}"] == name


@pytest.mark.parametrize("name", [name for name, report in FORMATS.items() if not report.sheet_suffix])
def test_its_writer_gives_the_conclusion(name):
    run = read_report(REPORT)
    assert run.info.conclusion in "".join(report_text(name, run, summarise(run.results)))
