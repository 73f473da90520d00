"""The cases that a run shares with an earlier one. Only over those can two pass rates be compared."""

from collections.abc import Iterable, Mapping

from forjinn_spec.analysis.privacy import public_case
from forjinn_spec.model import Status
from forjinn_spec.results import CaseResult


class Overlap:
    """A run's cases, without the skipped ones, held against an earlier run."""

    def __init__(self) -> None:
        self.shared = 0  # Cases that passed or failed in the earlier run.
        self.passed_before = 0  # Of the shared.
        self.passed_now = 0  # Of the shared.
        self.lacking = 0  # Cases that the earlier run does not have, or has no verdict on.
        self.lacking_unpassed = 0  # Those of the lacking that did not pass.

    @property
    def total(self) -> int:
        return self.shared + self.lacking

    @property
    def lacks_most(self) -> bool:
        return self.lacking > self.shared


def judged_cases(results: Iterable[CaseResult]) -> dict[str, Status]:
    """The status of each case that passed or failed."""
    return {_key(result): result.status for result in results if result.status in (Status.PASS, Status.FAIL)}


def overlap_of(results: Iterable[CaseResult], earlier: Mapping[str, Status]) -> Overlap:
    """`earlier` is the `judged_cases` of the earlier run."""
    overlap = Overlap()
    for result in results:
        if result.status is Status.SKIP:
            continue
        before = earlier.get(_key(result))
        if before is None:
            overlap.lacking += 1
            if result.status is not Status.PASS:
                overlap.lacking_unpassed += 1
            continue
        overlap.shared += 1
        if before is Status.PASS:
            overlap.passed_before += 1
        if result.status is Status.PASS:
            overlap.passed_now += 1
    return overlap


def _key(result: CaseResult) -> str:
    """The id that the case has in a public report, since either run may be one."""
    return public_case(result.case).id
