"""The little statistics that the reports need."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

_Z = 1.959964


def share(part: float, whole: int) -> float | None:
    return part / whole if whole else None


def wilson(hits: int, total: int) -> tuple[float, float] | None:
    """The 95% interval of a share."""
    if not total:
        return None
    centre, scale = hits + _Z**2 / 2, total + _Z**2
    margin = _Z * math.sqrt(hits * (total - hits) / total + _Z**2 / 4)
    return (centre - margin) / scale if hits else 0.0, (centre + margin) / scale if hits < total else 1.0


def sign_test(worse: int, better: int) -> float:
    """McNemar's exact test: how likely a split this uneven is when neither direction is favoured."""
    changed, tail, term = worse + better, 0, 1
    for k in range(min(worse, better) + 1):
        tail, term = tail + term, term * (changed - k) // (k + 1)
    return min(1.0, 2 * tail / (1 << changed))


def percentile(ordered: Sequence[float], at: float) -> float:
    """By nearest rank, so that it is a value which really occurred."""
    return ordered[max(math.ceil(at * len(ordered) - 1e-9) - 1, 0)]


@dataclass(frozen=True)
class Spread:
    """Over the cases whose figure is known. The sum is null unless all of them are."""

    known: int = 0
    unknown: int = 0
    sum: float | None = None
    mean: float | None = None
    p50: float | None = None
    p95: float | None = None
    max: float | None = None


def spread(values: Sequence[float | None]) -> Spread:
    known = sorted(value for value in values if value is not None)
    if not known:
        return Spread(0, len(values))
    total, unknown = round(sum(known), 10), len(values) - len(known)
    middle, high = percentile(known, 0.5), percentile(known, 0.95)
    return Spread(
        len(known), unknown, None if unknown else total, round(total / len(known), 10), middle, high, known[-1]
    )
