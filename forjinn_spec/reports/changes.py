"""Comparisons and trends as lines of text."""

from collections.abc import Iterator, Sequence

from forjinn_spec.analysis.compare import KINDS, Comparison
from forjinn_spec.analysis.trend import STEEPEST, Trend
from forjinn_spec.model import Status
from forjinn_spec.reports import formatting
from forjinn_spec.reports.terminal import table
from forjinn_spec.results import RunInfo
from forjinn_spec.text import brief, count, listing, percent

_MOST_DRIFTS = 30


def comparison_lines(found: Comparison) -> Iterator[str]:
    for letter, info, summary in zip("AB", found.runs, found.summaries, strict=True):
        title = f"{info.id}{f' ({info.name})' * bool(info.name)}, {info.mode}"
        yield f"{letter}  {title}: {formatting.counts(summary.cases)}; pass rate {percent(summary.cases.pass_rate)}"
    yield from (f"Note: {note}." for note in found.notes)
    for kind in KINDS:
        if changes := found.of_kind(kind):
            yield f"\n{kind.capitalize()} ({len(changes)})"
        for change in changes:
            statuses = " → ".join(side.status.value for side in (change.before, change.after) if side)
            yield f"  {change.case.id}  {statuses}{' (judged differently)' * change.rejudged}"
            if change.after and change.after.status is not Status.PASS:
                yield f"    {brief(change.after.message, 200)}"
    if found.drifts:
        yield f"\nScore drift ({len(found.drifts)})"
    for drift in found.drifts[:_MOST_DRIFTS]:
        yield f"  {drift.case.id}  {drift.check} {drift.before:.2f} → {drift.after:.2f}"
    yield f"\n{count(found.unchanged, 'case')} kept the same status. {found.chance}"


def _row(trend: Trend) -> tuple[str, ...]:
    state = "too few runs" if trend.slope is None else "REGRESSION" if trend.regressed else "ok"
    slope = "" if trend.slope is None else f"{trend.slope:+.3f}"
    return trend.check, slope, state, " ".join(f"{score:.2f}" for score in trend.scores), trend.note


def trend_lines(trends: Sequence[Trend], runs: Sequence[RunInfo]) -> Iterator[str]:
    yield f"{count(len(runs), f'{runs[-1].mode} run')}, from {runs[0].id} to {runs[-1].id}\n"
    yield table(["Check", "Slope", "", "Mean score, oldest first", ""], map(_row, trends))
    slipping = [trend.check for trend in trends if trend.regressed]
    yield f"\nFalling by more than {-STEEPEST} a run: {listing(slipping)}."
