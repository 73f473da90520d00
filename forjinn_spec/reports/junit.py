"""JUnit XML: one suite for each file, in file order."""

from collections.abc import Iterator
from itertools import groupby
from xml.etree import ElementTree

import junit_xml

from forjinn_spec import limits
from forjinn_spec.analysis.summary import Summary
from forjinn_spec.model import Status
from forjinn_spec.reports import formatting
from forjinn_spec.results import CaseResult, Run
from forjinn_spec.text import brief, clip, printable

_MARKUP_BYTES = 400


def _within(text: str, room: int) -> str:
    """Cut to fit so many bytes once it is escaped."""
    size = len(text.encode()) + 5 * sum(map(text.count, "&<>"))
    return text if size <= room else _within_characters(text, room, len(text) * room // size)


def _within_characters(text: str, room: int, kept: int) -> str:
    while kept and len(text[:kept].encode()) + 5 * sum(map(text[:kept].count, "&<>")) > room:
        kept = kept * 3 // 4
    return clip(text, kept)


def _case(result: CaseResult, room: int) -> junit_xml.TestCase:
    case = junit_xml.TestCase(printable(result.case.name), printable(result.case.file), round(result.seconds, 3))
    if result.status is Status.PASS:
        if remarks := formatting.unpassed(result.verdicts()) + [formatting.tally(result)] * (len(result.attempts) > 1):
            case.stdout = _within("\n".join(remarks), room)
        return case
    # The library writes a failure without a message as a pass.
    message = printable(brief(result.message, min(500, max(room // 12, 40)))) or result.status.value
    # The answer gives way first, so that what was expected survives a cut.
    explained = formatting.explanation(result, min(limits.EVIDENCE_CHARACTERS, max(room // 6, 80)))
    text = _within(printable(f"{formatting.place(result)}\n{explained}"), max(room - 2 * len(message), 0))
    if result.status is Status.FAIL:
        case.add_failure_info(message, text)
    elif result.status is Status.ERROR:
        case.add_error_info(message, text)
    else:
        case.add_skipped_info(message, text)
    return case


def junit(run: Run, summary: Summary) -> Iterator[str]:
    cases, info = summary.cases, run.info
    wordy = cases.total - cases.passed + summary.flaky + summary.warnings + summary.overall.skipped
    room = max(limits.JUNIT_BYTES - cases.total * _MARKUP_BYTES, 0) // max(min(wordy, cases.total), 1)
    about = {
        "run": info.id,
        "mode": info.mode,
        "note": formatting.mode_note(info),
        "host": info.host,
        "commit": info.commit,
    }
    about |= {"conclusion": info.conclusion} | {
        f"gate {n}": formatting.gate_line(g) for n, g in enumerate(info.gates, 1)
    }
    properties = {name: printable(value) for name, value in about.items() if value}
    totals = f'tests="{cases.total}" failures="{cases.failed}" errors="{cases.errors}" time="{info.seconds:.3f}"'
    yield f'<?xml version="1.0" encoding="utf-8"?>\n<testsuites name="forjinn-spec" {totals}>\n'
    for (_, name), results in groupby(run.results, lambda result: (result.case.file, result.case.suite)):
        members = [_case(result, room) for result in results]
        suite = junit_xml.TestSuite(printable(name), members, timestamp=info.started[:19], properties=properties)
        element = suite.build_xml_doc()
        element.attrib.pop("disabled", None)  # The Jenkins schema has no such attribute.
        for part in (element, *element.findall("testcase")):
            part.set("time", f"{float(part.get('time', 0)):.3f}")
        ElementTree.indent(element)
        yield ElementTree.tostring(element, encoding="unicode") + "\n"
    yield "</testsuites>\n"
