"""What changed between two runs, case by case."""

from collections.abc import Collection
from dataclasses import dataclass
from enum import Enum

from forjinn_spec.analysis.judge_changes import judge_changes, judge_note
from forjinn_spec.analysis.privacy import public_case
from forjinn_spec.analysis.stats import sign_test
from forjinn_spec.analysis.summary import Summary, Tally
from forjinn_spec.model import Status
from forjinn_spec.results import CaseInfo, CaseResult, Run, RunInfo

_SMALLEST_DRIFT = 0.005  # Less does not show in two decimals.
_SIGNIFICANCE = 0.05


class ChangeKind(str, Enum):
    """How a case differs in the second run."""

    REGRESSED = "regressed"  # From a pass to a failure.
    ERRORED = "errored"  # To an error.
    IMPROVED = "improved"  # From a failure to a pass.
    RECOVERED = "recovered"  # From an error or a skip to a pass or a failure.
    SKIPPED = "skipped"  # To a skip.
    NEW = "new"
    REMOVED = "removed"


KINDS = tuple(ChangeKind)  # In the order in which they are shown.


@dataclass(frozen=True)
class BriefResult:
    """As much of a case's result as a comparison needs."""

    case: CaseInfo
    status: Status
    message: str
    scores: dict[str, float]  # The mean score of each check that has one.
    checks: frozenset[str]  # The checks that gave a verdict.


@dataclass(frozen=True)
class Change:
    """A case with another status in the second run, or that only one of the runs has."""

    kind: ChangeKind
    case: CaseInfo
    before: BriefResult | None
    after: BriefResult | None
    rejudged: bool = False  # Whether one of its checks had another judge, or another prompt.


@dataclass(frozen=True)
class Drift:
    """A check of one case whose mean score moved."""

    case: CaseInfo
    check: str
    before: float
    after: float


@dataclass(frozen=True)
class Comparison:
    """The differences between two runs."""

    runs: tuple[RunInfo, RunInfo]
    summaries: tuple[Summary, Summary]
    changes: tuple[Change, ...]
    drifts: tuple[Drift, ...]  # The largest drop first.
    unchanged: int  # How many cases kept their status.
    notes: tuple[str, ...]  # Why the two runs may not be comparable.

    def of_kind(self, kind: ChangeKind) -> list[Change]:
        return [change for change in self.changes if change.kind is kind]

    @property
    def first_lacks_most(self) -> bool:
        """Whether most cases of the second run are new, so that finding no regression says little."""
        _, second_summary = self.summaries
        return len(self.of_kind(ChangeKind.NEW)) > second_summary.cases.total / 2

    @property
    def chance(self) -> str:
        """A sentence on whether the cases that regressed and improved could have done so by chance."""
        worse = len(self.of_kind(ChangeKind.REGRESSED))
        better = len(self.of_kind(ChangeKind.IMPROVED))
        if worse == 0 and better == 0:
            return "No case went from pass to fail, or back."
        p_value = sign_test(worse, better)
        judgement = "could be chance" if p_value >= _SIGNIFICANCE else "is unlikely to be chance"
        return f"{worse} regressed and {better} improved: this {judgement} (exact paired test, p = {p_value:.3g})."


def compare(first: Run, second: Run) -> Comparison:
    public = first.info.public or second.info.public  # A public report knows some cases only by a fingerprint.
    old_cases, old_summary = _read(first, public)
    new_cases, new_summary = _read(second, public)
    rejudged_checks = judge_changes(old_summary, new_summary).keys()

    changes = []
    drifts = []
    unchanged = 0
    for case_id, after in new_cases.items():
        before = old_cases.get(case_id)
        if before is None:
            changes.append(Change(ChangeKind.NEW, after.case, before=None, after=after))
            continue
        if before.status is after.status:
            unchanged += 1
        else:
            changes.append(_status_change(before, after, rejudged_checks))
        drifts += _drifts(before, after)
    for case_id, before in old_cases.items():
        if case_id not in new_cases:
            changes.append(Change(ChangeKind.REMOVED, before.case, before=before, after=None))
    drifts.sort(key=lambda drift: drift.after - drift.before)

    notes = []
    about_judges = judge_note(old_summary, new_summary)
    if about_judges:
        notes.append(about_judges)
    if first.info.mode != second.info.mode:
        notes.append(f"the first run is {first.info.mode} and the second {second.info.mode}")

    return Comparison(
        runs=(first.info, second.info),
        summaries=(old_summary, new_summary),
        changes=tuple(changes),
        drifts=tuple(drifts),
        unchanged=unchanged,
        notes=tuple(notes),
    )


def _read(run: Run, public: bool) -> tuple[dict[str, BriefResult], Summary]:
    """A run's cases by their id, and its summary, in one pass over its results."""
    cases = {}
    tally = Tally()
    for result in run.results:
        case = public_case(result.case) if public else result.case
        cases[case.id] = _brief(result)
        tally.add(result)
    return cases, tally.summary()


def _brief(result: CaseResult) -> BriefResult:
    scores: dict[str, list[float]] = {}
    for verdict in result.verdicts():
        if verdict.score is not None:
            scores.setdefault(verdict.check, []).append(verdict.score)
    return BriefResult(
        case=result.case,
        status=result.status,
        message=result.message,
        scores={check: sum(values) / len(values) for check, values in scores.items()},
        checks=frozenset(verdict.check for verdict in result.verdicts()),
    )


def _status_change(before: BriefResult, after: BriefResult, rejudged_checks: Collection[str]) -> Change:
    return Change(
        kind=_kind(before.status, after.status),
        case=after.case,
        before=before,
        after=after,
        rejudged=any(check in rejudged_checks for check in after.checks),
    )


def _kind(before: Status, after: Status) -> ChangeKind:
    if before is Status.PASS and after is Status.FAIL:
        return ChangeKind.REGRESSED
    if before is Status.FAIL and after is Status.PASS:
        return ChangeKind.IMPROVED
    if after is Status.ERROR:
        return ChangeKind.ERRORED
    if after is Status.SKIP:
        return ChangeKind.SKIPPED
    return ChangeKind.RECOVERED


def _drifts(before: BriefResult, after: BriefResult) -> list[Drift]:
    drifts = []
    for check, score in after.scores.items():
        if check in before.scores and abs(score - before.scores[check]) >= _SMALLEST_DRIFT:
            drifts.append(Drift(after.case, check, before=before.scores[check], after=score))
    return drifts
