"""Trends as lines of text."""

from collections.abc import Iterator, Sequence

from forjinn_spec.analysis.trend import STEEPEST, Trend
from forjinn_spec.reports.terminal import table
from forjinn_spec.results import RunInfo
from forjinn_spec.text import count, listing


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
