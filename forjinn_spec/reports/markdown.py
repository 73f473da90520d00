"""A Markdown report that fits a pull-request comment."""

import re
from collections.abc import Iterable, Iterator, Sequence

from forjinn_spec import limits
from forjinn_spec.analysis.stats import Spread
from forjinn_spec.analysis.summary import Rollup, Summary
from forjinn_spec.model import Status
from forjinn_spec.reports import formatting
from forjinn_spec.results import CaseResult, Run
from forjinn_spec.text import brief, clip, count, percent, printable

_MOST_ROWS = 30


def _plain(text: str) -> str:
    """One line that makes no markup, link or mention."""
    line = printable(brief(text, 400))
    line = re.sub(r"[\\`*\[\]|~$#!]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", line.replace("&", "&amp;"))
    line = line.replace("<", "&lt;").replace(">", "&gt;")
    return re.sub(r"@|:(?=//)|(?<=www)\.", "\\g<0>&#8203;", line)


def _fenced(text: str) -> str:
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}text\n{text}\n{fence}"


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---", *["---:"] * (len(header) - 1)], *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def _spread(spread: Spread, digits: int) -> list[str]:
    return [
        formatting.total(spread, digits),
        *(formatting.amount(v, digits) for v in (spread.mean, spread.p50, spread.p95, spread.max)),
    ]


def _rollups(title: str, rollups: dict[str, Rollup]) -> str:
    def row(name: str, each: Rollup) -> list[object]:
        usage = (_spread(each.tokens, 0), _spread(each.cost, 6), _spread(each.seconds, 2))
        figures = [" / ".join(spread) if spread[0] != "unknown" else "unknown" for spread in usage]
        tallies = each.passed, each.failed, each.errors + each.not_reached, each.skipped
        return [
            _plain(brief(name, 60)),
            *tallies,
            percent(each.pass_rate),
            formatting.amount(each.avg_score, 2),
            *figures,
        ]

    header = [
        title.capitalize(),
        "Passed",
        "Failed",
        "No verdict",
        "Skipped",
        "Pass rate",
        "Score",
        "Tokens",
        "Cost",
        "Seconds",
    ]
    rest = f"\n\n{len(rollups) - _MOST_ROWS} more are in the JSON and HTML reports." * (len(rollups) > _MOST_ROWS)
    body = _table(header, (row(*item) for item in formatting.worst_first(rollups)[:_MOST_ROWS]))
    legend = "Tokens, cost and seconds: sum / mean / p50 / p95 / max."
    return f"<details><summary>By {title}</summary>\n\n{body}\n\n{legend}{rest}\n\n</details>"


def _failure(result: CaseResult) -> str:
    title = f"**{result.status.value}** {_plain(result.case.name)} ({_plain(formatting.place(result))})"
    return f"{title}\n\n{_fenced(clip(formatting.explanation(result, 400), 2500))}"


def markdown(run: Run, summary: Summary) -> Iterator[str]:
    cases, (first, *lines) = summary.cases, formatting.closing(run.info, summary)
    usage = (("Tokens", cases.tokens, 0), ("Cost", cases.cost, 6), ("Seconds", cases.seconds, 2))
    head = [f"## forjinn-spec: {first}", "\n".join(f"- {_plain(line)}" for line in lines)]
    tail = [_table(["Per case", "Sum", "Mean", "p50", "p95", "Max"], ([n, *_spread(s, d)] for n, s, d in usage))]
    groups = {"check": summary.by_check, "tag": summary.by_tag, "chatflow": summary.by_chatflow}
    tail += [_rollups(title, rollups) for title, rollups in groups.items() if rollups]
    room, left_out = limits.MARKDOWN_CHARACTERS - sum(map(len, head + tail)) - 200, 0
    wrong, others = list[str](), list[str]()
    for result in run.results:
        if result.status is not Status.PASS or result.flaky:
            # Skipped cases may not crowd out the failures that come after them.
            serious = result.status in (Status.FAIL, Status.ERROR)
            if room > 0 and (serious or len(others) < 10) and (room := room - len(text := _failure(result)) - 2) > 0:
                (wrong if serious else others).append(text)
            else:
                left_out += 1
    more = [f"{count(left_out, 'more case')} cut to fit a comment: see the HTML or JUnit report."] * bool(left_out)
    yield "\n\n".join([*head, *wrong, *others, *more, *tail]) + "\n"
