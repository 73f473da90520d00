"""Trends: the least-squares slope of each check's score over the last runs, which shows a slow decline."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import linear_regression

from forjinn_spec.analysis.judge_changes import judge_changes
from forjinn_spec.analysis.summary import Summary

STEEPEST = -0.02  # A score that falls faster than this, a run, has regressed.
_ROUNDING_ERROR = 1e-9


@dataclass(frozen=True)
class Trend:
    """One check's score over several runs."""

    check: str
    scores: tuple[float, ...]  # Its mean in each run, oldest first.
    slope: float | None  # The change from one run to the next. None with fewer than two scores.
    note: str = ""  # Why earlier runs were left out.

    @property
    def regressed(self) -> bool:
        return self.slope is not None and self.slope < STEEPEST - _ROUNDING_ERROR


def trends(runs: Sequence[Summary]) -> list[Trend]:
    """The trend of each check. `runs` is oldest first."""
    checks = {check for run in runs for check in run.by_check}
    return [_trend(check, runs) for check in sorted(checks)]


def _trend(check: str, runs: Sequence[Summary]) -> Trend:
    numbers: list[int] = []  # Of the runs that have a score.
    scores: list[float] = []
    note = ""
    for number, run in enumerate(runs):
        # This score leaves errors out: an outage is no trend.
        score = run.by_check[check].judged_score if check in run.by_check else None
        if score is None:
            continue
        change = judge_changes(runs[numbers[-1]], run).get(check) if numbers else None
        if change:
            numbers.clear()
            scores.clear()
            note = f"{change}, so only the runs since then count"
        numbers.append(number)
        scores.append(score)
    slope = linear_regression(numbers, scores).slope if len(scores) > 1 else None
    return Trend(check=check, scores=tuple(scores), slope=slope, note=note)
