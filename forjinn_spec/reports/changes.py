"""Comparisons and trends as lines of text."""

from collections.abc import Iterator, Sequence

from forjinn_spec.analysis.compare import Change, ChangeKind, Comparison
from forjinn_spec.analysis.summary import Summary
from forjinn_spec.analysis.trend import STEEPEST, Trend
from forjinn_spec.model import Status
from forjinn_spec.reports import formatting
from forjinn_spec.reports.terminal import table
from forjinn_spec.results import RunInfo
from forjinn_spec.text import brief, count, listing, percent

_MOST_DRIFTS = 30


def comparison_lines(comparison: Comparison) -> Iterator[str]:
    for letter, info, summary in zip("AB", comparison.runs, comparison.summaries, strict=True):
        yield f"{letter}  {_run_line(info, summary)}"
    for note in comparison.notes:
        yield f"Note: {note}."
    for kind in ChangeKind:
        changes = comparison.of_kind(kind)
        if changes:
            yield f"\n{kind.value.capitalize()} ({len(changes)})"
        for change in changes:
            yield from _change_lines(change)
    if comparison.drifts:
        yield f"\nScore drift ({len(comparison.drifts)})"
    for drift in comparison.drifts[:_MOST_DRIFTS]:
        yield f"  {drift.case.id}  {drift.check} {drift.before:.2f} → {drift.after:.2f}"
    yield f"\n{count(comparison.unchanged, 'case')} kept the same status. {comparison.chance}"


def _run_line(info: RunInfo, summary: Summary) -> str:
    title = f"{info.id} ({info.name})" if info.name else info.id
    return f"{title}, {info.mode}: {formatting.counts(summary.cases)}; pass rate {percent(summary.cases.pass_rate)}"


def _change_lines(change: Change) -> Iterator[str]:
    statuses = " → ".join(result.status.value for result in (change.before, change.after) if result)
    remark = " (judged differently)" if change.rejudged else ""
    yield f"  {change.case.id}  {statuses}{remark}"
    if change.after and change.after.status is not Status.PASS:
        yield f"    {brief(change.after.message, 200)}"


def trend_lines(trends: Sequence[Trend], runs: Sequence[RunInfo]) -> Iterator[str]:
    """The table of trends. `runs` is oldest first, and all of one mode."""
    oldest = runs[0]
    newest = runs[-1]
    how_many = count(len(runs), f"{newest.mode} run")
    yield f"{how_many}, from {oldest.id} to {newest.id}\n"
    yield table(["Check", "Slope", "", "Mean score, oldest first", ""], [_trend_row(trend) for trend in trends])
    falling = [trend.check for trend in trends if trend.regressed]
    yield f"\nFalling by more than {-STEEPEST} a run: {listing(falling)}."


def _trend_row(trend: Trend) -> list[str]:
    if trend.slope is None:
        slope = ""
        state = "too few runs"
    else:
        slope = f"{trend.slope:+.3f}"
        state = "REGRESSION" if trend.regressed else "ok"
    scores = " ".join(f"{score:.2f}" for score in trend.scores)
    return [trend.check, slope, state, scores, trend.note]
