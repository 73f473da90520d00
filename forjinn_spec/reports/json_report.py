"""The JSON report: everything about a run, in a form that every later version reads."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from forjinn_spec import codec, limits
from forjinn_spec.analysis.summary import Summary
from forjinn_spec.diagnostics import Span, refuse
from forjinn_spec.files import read_text, shown
from forjinn_spec.results import FORMAT, CaseResult, Run, RunInfo


@dataclass(frozen=True)
class Report:
    """One run. Null always means unknown. Later versions may add keys without changing `format`."""

    format: int
    run: RunInfo
    summary: Summary
    results: tuple[CaseResult, ...]


def json_report(run: Run, summary: Summary) -> Iterator[str]:
    """A Report as JSON. It is put together by hand, a result a line, so that only one need be in memory."""
    yield f'{{"format":{FORMAT},\n'
    yield f'"run":{codec.dumps(run.info)},\n'
    yield f'"summary":{codec.dumps(summary)},\n'
    yield '"results":['
    separator = "\n"
    for result in run.results:
        yield separator + codec.dumps(result)
        separator = ",\n"
    yield "\n]}\n"


def read_report(path: Path) -> Run:
    """The run in a JSON report of this or an earlier version."""
    span = Span(shown(path))
    try:
        data = codec.loads(read_text(path, limits.REPORT_BYTES))
        if not isinstance(data, dict) or not isinstance(data.get("format"), int):
            raise ValueError('it has no "format"')
        if data["format"] > FORMAT:
            raise refuse("this report was written by a newer forjinn-spec", "upgrade to open it", span)
        report = codec.decode(Report, data)
        if len(report.results) != report.summary.cases.total:
            raise ValueError("some of its results are missing")
    except ValueError as error:
        raise refuse(f"this is not a whole JSON report of a run: {error}", "write one with run --json", span) from None
    return Run(report.run, report.results)
