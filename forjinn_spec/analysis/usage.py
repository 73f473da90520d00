"""What a case used: tokens, money and time."""

from collections.abc import Sequence
from typing import NamedTuple

from forjinn_spec.results import CaseResult


class Usage(NamedTuple):
    """The agent's usage in one case. A figure is None unless every turn has it."""

    tokens: int | None  # Of all attempts together.
    cost: float | None  # Of all attempts together.
    seconds: float | None  # Of one attempt, on average.


def usage_of(result: CaseResult) -> Usage:
    turns = [turn for attempt in result.attempts for turn in attempt.turns]
    tokens = _sum_if_known([turn.tokens for turn in turns])
    cost = _sum_if_known([turn.cost for turn in turns])
    seconds = _sum_if_known([turn.seconds for turn in turns])
    return Usage(
        tokens=None if tokens is None else int(tokens),
        cost=None if cost is None else round(cost, 10),
        seconds=None if seconds is None else round(seconds / len(result.attempts), 10),
    )


def _sum_if_known(values: Sequence[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    if not known or len(known) < len(values):
        return None
    return float(sum(known))
