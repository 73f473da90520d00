"""The little statistics that the reports need."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

_Z = 1.959964  # 95% of a normal distribution lies within so many standard deviations.
_ROUNDING_ERROR = 1e-9


def share(part: float, whole: int) -> float | None:
    """`part` divided by `whole`. There is no share of nothing."""
    return part / whole if whole else None


def wilson(hits: int, total: int) -> tuple[float, float] | None:
    """The 95% Wilson interval of a share."""
    if not total:
        return None
    centre = hits + _Z**2 / 2
    margin = _Z * math.sqrt(hits * (total - hits) / total + _Z**2 / 4)
    scale = total + _Z**2
    # At the ends the formula gives 0 and 1 only up to a rounding error.
    low = (centre - margin) / scale if hits else 0.0
    high = (centre + margin) / scale if hits < total else 1.0
    return low, high


def sign_test(worse: int, better: int) -> float:
    """McNemar's exact test: how likely a split this uneven is when neither direction is favoured."""
    changed = worse + better
    as_uneven = 0
    ways = 1  # To choose `fewer` of the changed cases. Each is got from the last, which is far quicker than math.comb.
    for fewer in range(min(worse, better) + 1):
        as_uneven += ways
        ways = ways * (changed - fewer) // (fewer + 1)
    all_splits: int = 2**changed
    return min(1.0, 2 * as_uneven / all_splits)


def percentile(ordered: Sequence[float], at: float) -> float:
    """The value at this share of the sorted values. It goes by nearest rank, so it is one that really occurred."""
    rank = math.ceil(at * len(ordered) - _ROUNDING_ERROR)
    return ordered[max(rank - 1, 0)]


@dataclass(frozen=True)
class Spread:
    """How a figure is distributed over the cases for which it is known. The sum is null unless that is all of them."""

    known: int = 0  # How many cases have the figure.
    unknown: int = 0  # How many do not.
    sum: float | None = None
    mean: float | None = None
    p50: float | None = None
    p95: float | None = None
    max: float | None = None


def spread(values: Sequence[float | None]) -> Spread:
    known = sorted(value for value in values if value is not None)
    unknown = len(values) - len(known)
    if not known:
        return Spread(unknown=unknown)
    total = round(sum(known), 10)
    return Spread(
        known=len(known),
        unknown=unknown,
        sum=None if unknown else total,
        mean=round(total / len(known), 10),
        p50=percentile(known, 0.5),
        p95=percentile(known, 0.95),
        max=known[-1],
    )
