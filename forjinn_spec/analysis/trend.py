"""Slow slips: the least-squares slope of each check's score over the last runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import linear_regression

from forjinn_spec.analysis.summary import Summary, judge_changes

STEEPEST = -0.02


@dataclass(frozen=True)
class Trend:
    check: str
    scores: tuple[float, ...]
    slope: float | None
    note: str = ""

    @property
    def regressed(self) -> bool:
        return self.slope is not None and self.slope < STEEPEST - 1e-9


def trends(runs: Sequence[Summary]) -> list[Trend]:
    """`runs` is oldest first. Errors are left out of a score: an outage is no trend."""
    found = []
    for check in sorted({name for run in runs for name in run.by_check}):
        points: list[tuple[int, float]] = []
        note = ""
        for number, run in enumerate(runs):
            if check in run.by_check and (score := run.by_check[check].judged_score) is not None:
                if points and (change := judge_changes(runs[points[-1][0]], run).get(check)):
                    points, note = [], f"{change}, so only the runs since then count"
                points.append((number, score))
        numbers, scores = [number for number, _ in points], [score for _, score in points]
        found.append(
            Trend(check, tuple(scores), linear_regression(numbers, scores).slope if points[1:] else None, note)
        )
    return found
