"""Counts and rollups of a run, gathered in one pass so that no result need stay in memory."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from forjinn_spec.analysis.stats import Spread, share, spread, wilson
from forjinn_spec.model import Cause, NodeRun, Status
from forjinn_spec.results import CaseResult

_Usage = tuple[float | None, float | None, float | None]


@dataclass(frozen=True)
class Rollup:
    """Of cases, or for a check of its verdicts. The pass rate and the score count an error, or a check that was never
    reached, as 0; `judged_score` leaves both out. Tokens, cost and seconds are those of the cases concerned."""

    total: int = 0
    passed: int = 0
    failed: int = 0
    errors: int = 0
    skipped: int = 0
    not_reached: int = 0
    pass_rate: float | None = None
    avg_score: float | None = None
    judged_score: float | None = None
    tokens: Spread = Spread()
    cost: Spread = Spread()
    seconds: Spread = Spread()


@dataclass(frozen=True)
class JudgeUse:
    """Which judge models and which versions of our prompts decided a check."""

    models: tuple[str, ...] = ()
    prompt_versions: tuple[str, ...] = ()


@dataclass(frozen=True)
class Summary:
    """`interval` is the pass rate's 95% Wilson interval. `incomplete` counts the cases with a check that had to run
    and could not, and `cut_short` those that --fail-fast left out."""

    cases: Rollup
    overall: Rollup
    interval: tuple[float, ...] | None = None
    flaky: int = 0
    incomplete: int = 0
    known_issues: int = 0
    not_run: int = 0
    cut_short: int = 0
    warnings: int = 0
    judge_calls: int = 0
    judge_tokens: int | None = 0
    by_check: dict[str, Rollup] = field(default_factory=dict)
    by_tag: dict[str, Rollup] = field(default_factory=dict)
    by_chatflow: dict[str, Rollup] = field(default_factory=dict)
    judges: dict[str, JudgeUse] = field(default_factory=dict)
    unverified_nodes: tuple[str, ...] = ()


class _Group:
    def __init__(self) -> None:
        self.statuses: Counter[Status | None] = Counter()
        self.usage: list[_Usage] = []
        self.score, self.scored, self.unscored = 0.0, 0, 0

    def rollup(self) -> Rollup:
        tally, total = self.statuses, self.statuses.total()
        counts = tally[Status.PASS], tally[Status.FAIL], tally[Status.ERROR], tally[Status.SKIP], tally[None]
        rate = share(tally[Status.PASS], total - tally[Status.SKIP])
        scores = share(self.score, self.scored + self.unscored), share(self.score, self.scored)
        tokens, cost, seconds = (spread([usage[i] for usage in self.usage]) for i in range(3))
        return Rollup(total, *counts, rate, *scores, tokens, cost, seconds)


def usage_of(result: CaseResult) -> _Usage:
    """A case's tokens and cost in all, and the agent's time for one attempt."""
    turns = [turn for attempt in result.attempts for turn in attempt.turns]

    def total(values: list[float | None], over: int = 1) -> float | None:
        return None if not values or None in values else round(sum(filter(None, values)) / over, 10)

    tokens = total([turn.tokens for turn in turns])
    seconds = total([turn.seconds for turn in turns], len(result.attempts))
    return None if tokens is None else int(tokens), total([turn.cost for turn in turns]), seconds


class Tally:
    def __init__(self, results: Iterable[CaseResult] = ()) -> None:
        self._cases, self._overall = _Group(), _Group()
        self._checks, self._tags, self._chatflows = (defaultdict[str, _Group](_Group) for _ in range(3))
        self._counts: Counter[str] = Counter()
        self._models, self._versions = defaultdict[str, set[str]](set), defaultdict[str, set[str]](set)
        self._unverified: set[tuple[str, str]] = set()
        self._visited: dict[tuple[str, str], NodeRun] = {}
        for result in results:
            self.add(result)

    def add(self, result: CaseResult) -> None:
        case, cause = result.case, result.cause
        groups = [self._cases, *(self._tags[tag] for tag in case.tags)]
        groups += [self._chatflows[case.chatflow]] if case.chatflow else []
        for group in groups:
            group.statuses[result.status] += 1
        for name, holds in (("flaky", result.flaky), ("incomplete", result.incomplete), ("known", result.known_issue)):
            self._counts[name] += holds
        self._counts[cause.value if cause else ""] += 1
        checks = self._add_verdicts(result, groups)
        if result.attempts and cause not in (Cause.NOT_RUN, Cause.FAIL_FAST):
            usage = usage_of(result)
            for group in (*groups, self._overall, *(self._checks[name] for name in checks)):
                group.usage.append(usage)
        for turn in (turn for attempt in result.attempts for turn in attempt.turns):
            for node in turn.nodes or ():
                if (case.chatflow, node.id) not in self._visited:
                    self._visited[case.chatflow, node.id] = NodeRun(node.label, node.id, node.type)

    def _add_verdicts(self, result: CaseResult, of_cases: list[_Group]) -> set[str]:
        found: list[tuple[str, Status | None, float | None]] = []
        for verdict in result.verdicts():
            for call in verdict.judge_calls:
                self._models[verdict.check].add(f"{call.method} {call.model}")
                self._versions[verdict.check].add(call.prompt_version)
                self._counts.update(calls=not call.reused, tokens=call.tokens or 0, unknown=call.tokens is None)
            if verdict.unverified and verdict.status is Status.PASS:
                self._unverified |= {(result.case.chatflow, name) for name in verdict.unverified}
            if verdict.warning:
                self._counts["warnings"] += verdict.status in (Status.FAIL, Status.ERROR)
            else:
                found.append((verdict.check, verdict.status, verdict.score))
        if result.known_issue and result.status is Status.SKIP:
            return set()
        found += ((name, None, None) for name in result.unreached().elements())
        for name, status, score in found:
            own = (self._overall, self._checks[name])
            for group in own:
                group.statuses[status] += 1
            for group in (*own, *of_cases):
                if status in (Status.PASS, Status.FAIL):
                    group.score += (status is Status.PASS) if score is None else score
                    group.scored += 1
                else:
                    group.unscored += status is not Status.SKIP
        return {name for name, _, _ in found}

    def summary(self) -> Summary:
        cases, counts = self._cases.rollup(), self._counts
        unverified = {
            name
            for flow, name in self._unverified
            if not any(its == flow and node.is_named(name) for (its, _), node in self._visited.items())
        }
        return Summary(
            cases,
            self._overall.rollup(),
            wilson(cases.passed, cases.total - cases.skipped),
            counts["flaky"],
            counts["incomplete"],
            counts["known"],
            counts[Cause.NOT_RUN.value] + counts[Cause.FAIL_FAST.value],
            counts[Cause.FAIL_FAST.value],
            counts["warnings"],
            counts["calls"],
            None if counts["unknown"] else counts["tokens"],
            _rollups(self._checks),
            _rollups(self._tags),
            _rollups(self._chatflows),
            {
                c: JudgeUse(tuple(sorted(models)), tuple(sorted(self._versions[c])))
                for c, models in self._models.items()
            },
            tuple(sorted(unverified)),
        )


def _rollups(groups: dict[str, _Group]) -> dict[str, Rollup]:
    return {name: groups[name].rollup() for name in sorted(groups)}


def summarise(results: Iterable[CaseResult]) -> Summary:
    return Tally(results).summary()


def judge_changes(before: Summary, after: Summary) -> dict[str, str]:
    """For each check that was judged differently in the two runs, what changed."""
    changes = {}
    for check in sorted(before.judges.keys() & after.judges.keys()):
        old, new = before.judges[check], after.judges[check]
        versions = set(old.prompt_versions), set(new.prompt_versions)
        if old.models != new.models:
            changes[check] = f"the judge changed from {', '.join(old.models)} to {', '.join(new.models)}"
        elif versions[0] - versions[1] and versions[1] - versions[0]:  # A run need not use all of a check's prompts.
            changes[check] = "the judge's prompt changed"
    return changes


def judge_note(before: Summary, after: Summary) -> str:
    changes = judge_changes(before, after)
    by_change = {words: [check for check in changes if changes[check] == words] for words in changes.values()}
    said = "; ".join(f"{words} (for {', '.join(checks)})" for words, checks in by_change.items())
    return said and f"{said}, so a difference there may not be the agent's"
