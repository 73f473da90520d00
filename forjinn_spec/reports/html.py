"""The HTML report: one file that needs nothing else. Its templates also make the local page."""

import base64
import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
from markupsafe import Markup

from forjinn_spec import limits, text
from forjinn_spec.analysis.coverage import coverage_of
from forjinn_spec.analysis.summary import Summary
from forjinn_spec.analysis.usage import usage_of
from forjinn_spec.model import Status
from forjinn_spec.reports import canvas, formatting
from forjinn_spec.results import CaseResult, Run

TEMPLATES = Path(__file__).with_name("templates")
_STATUS_ORDER = (Status.FAIL, Status.ERROR, Status.SKIP, Status.PASS)
_BARS = 12

# The cases share so many characters of evidence, so that a large run's report still opens.
_ALL_EVIDENCE = 10 * limits.MB
_LEAST_EVIDENCE = 300


class Bar(NamedTuple):
    """One bar of the histogram: how many cases took from `low` to `high` seconds."""

    low: float
    high: float
    cases: int


def html(run: Run, summary: Summary) -> Iterator[str]:
    style = (TEMPLATES / "style.css").read_text("utf-8")
    script = (TEMPLATES / "filter.js").read_text("utf-8")
    # The page's security policy lets only the script with this digest run.
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    page = environment().get_template("report.html")
    return page.generate(view(run, summary), style=Markup(style), script=Markup(script), digest=digest)


def environment(*folders: Path) -> jinja2.Environment:
    """The Jinja environment for the report's templates, and for those in these folders. It escapes every value."""
    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader([*folders, TEMPLATES]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_made_printable,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters.update(
        percent=text.percent,
        clip=text.clip,
        brief=text.brief,
        show=text.show,
        count=text.count,
        listing=text.listing,
    )
    pages.globals.update(formatting=formatting, canvas=canvas)
    return pages


def _made_printable(value: Any) -> Any:
    if isinstance(value, str) and not isinstance(value, Markup):
        return text.printable(value)
    return value


def view(run: Run, summary: Summary) -> dict[str, Any]:
    """The variables of run.html. The results, each with its index in the run, are read one at a time."""
    ranks = []
    durations = []
    for result in run.results:
        ranks.append(_rank(result))
        seconds = usage_of(result).seconds
        if seconds is not None:
            durations.append(seconds)
    indexes = sorted(range(len(ranks)), key=lambda index: ranks[index])
    return {
        "info": run.info,
        "summary": summary,
        "results": ((index, run.results[index]) for index in indexes),
        "limit": _evidence_limit(len(ranks)),
        "histogram": _histogram(durations),
        "flow_names": {flow.id: flow.name for flow in run.info.graphs},
        "flows": coverage_of(run.info.graphs, run.results),
    }


def _rank(result: CaseResult) -> tuple[int, int]:
    """The key that sorts failures first, and flaky cases first within a status."""
    return _STATUS_ORDER.index(result.status), 0 if result.flaky else 1


def _evidence_limit(cases: int) -> int:
    """How many characters of one prompt, answer or tool result are shown."""
    for_each_case = _ALL_EVIDENCE // max(cases, 1)
    return max(_LEAST_EVIDENCE, min(limits.EVIDENCE_CHARACTERS, for_each_case))


def _histogram(durations: Sequence[float]) -> list[Bar]:
    width = max(durations, default=0) / _BARS
    if not width:
        return []
    last = _BARS - 1  # The longest duration is on this bar's upper edge.
    cases = Counter(min(int(seconds / width), last) for seconds in durations)
    return [Bar(low=width * bar, high=width * (bar + 1), cases=cases[bar]) for bar in range(_BARS)]
