"""The failures and errors of a run, grouped by cause."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

_FEWEST_CASES = 3  # One or two failures are read more quickly than a list of their causes.


class GroupKind(str, Enum):
    """What the cases of a group share."""

    LIKELY_CAUSE = "likely_cause"  # What differs from the run in which they last passed.
    ERROR = "error"
    NOT_RUN = "not_run"
    UNMOCKED_CALL = "unmocked_call"  # A call that no mock answers.
    CHECK = "check"  # A check that failed.
    MISSING_INPUT = "missing_input"  # A check that had to run and could not.
    OTHER = "other"  # Nothing: each of its cases has a cause of its own.


@dataclass(frozen=True)
class FailureGroup:
    """Cases that went wrong for the same reason. Each case that needs attention is in exactly one group. `positions`
    has the `position` of each case, and `examples` the names of the first few."""

    kind: GroupKind
    title: str  # What happened, as a sentence without the count and without a full stop.
    remedy: str = ""
    count: int = 0
    positions: tuple[int, ...] = ()  # In rising order.
    examples: tuple[str, ...] = ()


def worth_showing(groups: Sequence[FailureGroup]) -> Sequence[FailureGroup]:
    """The groups, or none when they say no more than the list of cases does."""
    cases = sum(group.count for group in groups)
    if cases < _FEWEST_CASES or all(group.kind is GroupKind.OTHER for group in groups):
        return ()
    return groups
