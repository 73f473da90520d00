"""What a case's result amounts to, and what each change from one result to another is called."""

from enum import Enum

from forjinn_spec.model import Status
from forjinn_spec.results import NOT_RUN_CAUSES, CaseResult


class Standing(str, Enum):
    """A case's status, with the kinds of skip, failure and error that mean something else set apart."""

    PASS = "PASS"
    FAIL = "FAIL"
    ERROR = "ERROR"
    SKIP = "SKIP"
    KNOWN_ISSUE = "SKIP (known issue)"  # It fails, under the mark `known_issue`.
    FIXED = "FAIL (passes, but is marked known_issue)"
    NOT_RUN = "not run"  # The run was stopped before it came to the case.

    @property
    def held(self) -> bool:
        """Whether the case's checks held."""
        return self in (Standing.PASS, Standing.FIXED)

    @property
    def failed(self) -> bool:
        """Whether one of the case's checks did not hold."""
        return self in (Standing.FAIL, Standing.KNOWN_ISSUE)


def standing_of(result: CaseResult) -> Standing:
    if result.cause in NOT_RUN_CAUSES:
        return Standing.NOT_RUN
    if result.known_issue:
        return Standing.FIXED if result.status is Status.FAIL else Standing.KNOWN_ISSUE
    return Standing(result.status.value)


class ChangeKind(str, Enum):
    """How a case differs in the second run. They are in the order in which they are shown."""

    REGRESSED = "regressed"  # From a pass to a failure.
    ERRORED = "errored"  # To an error.
    FAILING = "failing, with no verdict before"  # From an error or a skip to a failure.
    KNOWN_ISSUE = "failing as a known issue"  # To a failure under the mark `known_issue`.
    UNMARKED = "still failing, without the mark known_issue"
    SKIPPED = "skipped"  # To a skip.
    IMPROVED = "improved"  # From a failure to a pass.
    RECOVERED = "recovered"  # From an error to a pass.
    UNSKIPPED = "passing, skipped before"
    REMARKED = "still passing, with known_issue added or removed"
    NEW = "new"
    REMOVED = "removed"


def kind_of(before: Standing, after: Standing) -> ChangeKind | None:
    """What the change is called, for a case that was run both times. None means that there is none."""
    if before is after:
        return None
    if after is Standing.ERROR:
        return ChangeKind.ERRORED
    if after is Standing.SKIP:
        return ChangeKind.SKIPPED
    if after is Standing.KNOWN_ISSUE:
        return ChangeKind.KNOWN_ISSUE
    if after is Standing.FAIL:
        if before.held:
            return ChangeKind.REGRESSED
        return ChangeKind.UNMARKED if before.failed else ChangeKind.FAILING
    if before.failed:
        return ChangeKind.IMPROVED
    if before.held:
        return ChangeKind.REMARKED
    return ChangeKind.RECOVERED if before is Standing.ERROR else ChangeKind.UNSKIPPED
