"""What changed between two runs, case by case."""

from dataclasses import dataclass

from forjinn_spec.analysis.privacy import public_case
from forjinn_spec.analysis.stats import sign_test
from forjinn_spec.analysis.summary import Summary, Tally, judge_changes, judge_note
from forjinn_spec.model import Status
from forjinn_spec.results import CaseInfo, Run, RunInfo

KINDS = ("regressed", "errored", "improved", "recovered", "skipped", "new", "removed")
_DRIFT = 0.005


@dataclass(frozen=True)
class Side:
    """A case in one run. `scores` holds each scored check's mean."""

    case: CaseInfo
    status: Status
    message: str
    scores: dict[str, float]
    checks: frozenset[str]


@dataclass(frozen=True)
class Change:
    """`rejudged` is set when one of the case's checks had another judge, or another prompt."""

    kind: str
    case: CaseInfo
    before: Side | None
    after: Side | None
    rejudged: bool = False


@dataclass(frozen=True)
class Drift:
    case: CaseInfo
    check: str
    before: float
    after: float


@dataclass(frozen=True)
class Comparison:
    runs: tuple[RunInfo, RunInfo]
    summaries: tuple[Summary, Summary]
    changes: tuple[Change, ...]
    drifts: tuple[Drift, ...]
    unchanged: int
    notes: tuple[str, ...]

    def of_kind(self, kind: str) -> list[Change]:
        return [change for change in self.changes if change.kind == kind]

    @property
    def chance(self) -> str:
        worse, better = len(self.of_kind("regressed")), len(self.of_kind("improved"))
        if not worse + better:
            return "No case went from pass to fail, or back."
        p = sign_test(worse, better)
        judgement = "could be chance" if p >= 0.05 else "is unlikely to be chance"
        return f"{worse} regressed and {better} improved: this {judgement} (exact paired test, p = {p:.3g})."


def _sides(run: Run, public: bool) -> tuple[dict[str, Side], Summary]:
    sides, tally = {}, Tally()
    for result in run.results:
        tally.add(result)
        scores: dict[str, list[float]] = {}
        for verdict in result.verdicts():
            if verdict.score is not None:
                scores.setdefault(verdict.check, []).append(verdict.score)
        means = {check: sum(values) / len(values) for check, values in scores.items()}
        key = (public_case(result.case) if public else result.case).id
        checks = frozenset(verdict.check for verdict in result.verdicts())
        sides[key] = Side(result.case, result.status, result.message, means, checks)
    return sides, tally.summary()


def _kind(before: Status, after: Status) -> str:
    if after is Status.FAIL:
        return "regressed" if before is Status.PASS else "recovered"
    if after is Status.PASS:
        return "improved" if before is Status.FAIL else "recovered"
    return "errored" if after is Status.ERROR else "skipped"


def compare(first: Run, second: Run) -> Comparison:
    public = first.info.public or second.info.public  # A public report knows some cases only by a digest.
    (old, before), (new, after) = _sides(first, public), _sides(second, public)
    rejudged, changes, drifts = judge_changes(before, after).keys(), list[Change](), list[Drift]()
    for key, side in new.items():
        if (was := old.get(key)) is None:
            changes.append(Change("new", side.case, None, side))
            continue
        if was.status is not side.status:
            changes.append(Change(_kind(was.status, side.status), side.case, was, side, bool(side.checks & rejudged)))
        moved = (c for c in side.scores if c in was.scores and abs(side.scores[c] - was.scores[c]) >= _DRIFT)
        drifts += (Drift(side.case, check, was.scores[check], side.scores[check]) for check in moved)
    unchanged = len(new) - len(changes)
    changes += (Change("removed", side.case, side, None) for key, side in old.items() if key not in new)
    modes = first.info.mode, second.info.mode
    notes = judge_note(before, after), f"the first run is {modes[0]} and the second {modes[1]}" * (modes[0] != modes[1])
    drifts.sort(key=lambda drift: drift.after - drift.before)
    infos = first.info, second.info
    return Comparison(infos, (before, after), tuple(changes), tuple(drifts), unchanged, tuple(filter(None, notes)))
