"""One HTML file that needs nothing else. Its parts also make the local page."""

import base64
import hashlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from forjinn_spec import limits, text
from forjinn_spec.analysis.coverage import coverage_of
from forjinn_spec.analysis.summary import Summary, usage_of
from forjinn_spec.model import Status
from forjinn_spec.reports import canvas, formatting
from forjinn_spec.results import Run

TEMPLATES = Path(__file__).with_name("templates")
_ORDER = (Status.FAIL, Status.ERROR, Status.SKIP, Status.PASS)
_BARS = 12


def _as_text(value: Any) -> Any:
    return text.printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def environment(*folders: Path) -> jinja2.Environment:
    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader([*folders, TEMPLATES]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_as_text,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {name: getattr(text, name) for name in ("percent", "clip", "brief", "show", "count", "listing")}
    pages.globals |= {"formatting": formatting, "canvas": canvas}
    return pages


def _histogram(seconds: list[float]) -> list[tuple[float, float, int]]:
    if not seconds or not (step := max(seconds) / _BARS):
        return []
    bars = Counter(min(int(value / step), _BARS - 1) for value in seconds)
    return [(step * bar, step * (bar + 1), bars[bar]) for bar in range(_BARS)]


def view(run: Run, summary: Summary) -> dict[str, Any]:
    """What the templates show of a run. Its results are read one at a time, failures first."""
    ranks, seconds = [], []
    for result in run.results:
        ranks.append((_ORDER.index(result.status), not result.flaky))
        seconds.append(usage_of(result)[2])
    return {
        "info": run.info,
        "summary": summary,
        "results": ((index, run.results[index]) for index in sorted(range(len(ranks)), key=ranks.__getitem__)),
        "room": max(300, min(limits.EVIDENCE_CHARACTERS, 10 * limits.MB // (len(ranks) or 1))),
        "histogram": _histogram([value for value in seconds if value is not None]),
        "flows": coverage_of(run.info.graphs, run.results),
    }


def html(run: Run, summary: Summary) -> Iterator[str]:
    style, script = ((TEMPLATES / name).read_text("utf-8") for name in ("style.css", "filter.js"))
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    page = environment().get_template("report.html")
    return page.generate(view(run, summary), style=Markup(style), script=Markup(script), digest=digest)
