"""One case across runs, and since when it fails."""

from dataclasses import dataclass, field

from forjinn_spec.analysis.transitions import Standing
from forjinn_spec.results import RunInfo


@dataclass(frozen=True, slots=True)
class Appearance:
    """A case's result in one run."""

    run: RunInfo
    standing: Standing
    message: str
    digest: str  # Of the case as it was written then.


@dataclass(frozen=True)
class Streak:
    """The runs in a row, up to the newest, in which a case has failed."""

    since: RunInfo  # The first of them.
    failures: int
    last_pass: RunInfo | None  # None when no stored run has a pass.


@dataclass
class Timeline:
    """One case across runs."""

    case_id: str
    appearances: list[Appearance] = field(default_factory=list)  # Newest first.

    def on_usual_target(self) -> list[Appearance]:
        """Those with the mode, host and environment of the newest that is no other side of a --versus."""
        usual = [each for each in self.appearances if not each.run.is_other_side]
        newest = (usual or self.appearances)[0]
        return [each for each in self.appearances if _target(each.run) == _target(newest.run)]

    def streak(self) -> Streak | None:
        """None unless its last verdict is a failure. An error or a skip is no verdict, so it ends no streak."""
        failures = []
        last_pass = None
        for appearance in self.on_usual_target():
            if appearance.standing.held:
                last_pass = appearance.run
                break
            if appearance.standing.failed:
                failures.append(appearance.run)
        return Streak(failures[-1], len(failures), last_pass) if failures else None


def _target(run: RunInfo) -> tuple[str, ...]:
    side = run.side.label if run.side and run.is_other_side else ""
    return (run.mode, run.host, run.environment, side)
