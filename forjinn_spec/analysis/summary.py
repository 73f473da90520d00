"""Counts and rollups of a run, gathered in one pass so that no result need stay in memory."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from forjinn_spec.analysis.groups import FailureGroup, Grouping
from forjinn_spec.analysis.stats import Spread, share, spread, wilson
from forjinn_spec.analysis.usage import Usage, usage_of
from forjinn_spec.model import Cause, NodeRun, Status, Verdict
from forjinn_spec.results import NOT_RUN_CAUSES, CaseResult, Note


@dataclass(frozen=True)
class Rollup:
    """The figures of a group of cases, or of a check's verdicts. The pass rate and the score count an error, or a check
    that was never reached, as 0; `judged_score` leaves both out. Tokens, cost and seconds are those of the cases
    concerned."""

    total: int = 0
    passed: int = 0
    failed: int = 0
    errors: int = 0
    skipped: int = 0
    not_reached: int = 0  # Checks that an attempt broke off before. Always 0 for cases.
    pass_rate: float | None = None  # Of all but the skipped.
    avg_score: float | None = None  # A verdict without a score has 1 for a pass and 0 for a failure.
    judged_score: float | None = None
    tokens: Spread = Spread()
    cost: Spread = Spread()
    seconds: Spread = Spread()


@dataclass(frozen=True)
class JudgeUse:
    """The judge models and the versions of our prompts that decided a check."""

    models: tuple[str, ...] = ()
    prompt_versions: tuple[str, ...] = ()


@dataclass(frozen=True)
class Summary:
    """The figures of a run. `interval` is the pass rate's 95% Wilson interval. `incomplete` counts the cases with a
    check that had to run and could not, and `cut_short` those that --fail-fast left out."""

    cases: Rollup
    overall: Rollup  # Of all verdicts but warnings.
    interval: tuple[float, ...] | None = None
    flaky: int = 0  # Cases with both a passed and a failed attempt.
    incomplete: int = 0
    known_issues: int = 0  # Cases whose status the mark `known_issue` changed.
    not_run: int = 0  # Cases that were not run, `cut_short` included. They count among the errors.
    cut_short: int = 0
    warnings: int = 0  # Checks under `warn` that failed or ended in an error.
    judge_calls: int = 0  # Without the answers that were reused.
    judge_tokens: int | None = 0  # None when one call's are unknown.
    by_check: dict[str, Rollup] = field(default_factory=dict)
    by_tag: dict[str, Rollup] = field(default_factory=dict)
    by_chatflow: dict[str, Rollup] = field(default_factory=dict)  # By the agent's id.
    judges: dict[str, JudgeUse] = field(default_factory=dict)  # By check.
    unverified_nodes: tuple[str, ...] = ()  # Names that let a check pass, and that no node is known to have.
    notes: tuple[Note, ...] = ()  # Each distinct note of the attempts once.
    groups: tuple[FailureGroup, ...] = ()  # The cases that need attention, by cause. The largest group is first.


def summarise(results: Iterable[CaseResult]) -> Summary:
    tally = Tally()
    for result in results:
        tally.add(result)
    return tally.summary()


class Tally:
    """The running totals of a run, from which its Summary is made."""

    def __init__(self) -> None:
        self._cases = _Group()
        self._overall = _Group()
        self._by_check: defaultdict[str, _Group] = defaultdict(_Group)
        self._by_tag: defaultdict[str, _Group] = defaultdict(_Group)
        self._by_agent: defaultdict[str, _Group] = defaultdict(_Group)
        self._judges = _JudgeTally()
        self._node_names = _NodeNames()
        self._notes = _Notes()
        self._grouping = Grouping()
        self._causes: Counter[Cause | None] = Counter()
        self._flaky = 0
        self._incomplete = 0
        self._known_issues = 0
        self._warnings = 0

    def add(self, result: CaseResult) -> None:
        verdicts = list(result.verdicts())
        self._count_remarks(result, verdicts)
        self._judges.add(verdicts)
        self._node_names.add(result, verdicts)
        self._notes.add(result)
        self._grouping.add(result)

        case_groups = self._groups_of(result)
        for group in case_groups:
            group.statuses[result.status] += 1
        checks = self._add_checks(result, verdicts, case_groups)

        if result.attempts and result.cause not in NOT_RUN_CAUSES:
            usage = usage_of(result)
            check_groups = [self._by_check[check] for check in checks]
            for group in (*case_groups, self._overall, *check_groups):
                group.usages.append(usage)

    def summary(self) -> Summary:
        cases = self._cases.rollup()
        return Summary(
            cases=cases,
            overall=self._overall.rollup(),
            interval=wilson(cases.passed, cases.total - cases.skipped),
            flaky=self._flaky,
            incomplete=self._incomplete,
            known_issues=self._known_issues,
            not_run=sum(self._causes[cause] for cause in NOT_RUN_CAUSES),
            cut_short=self._causes[Cause.FAIL_FAST],
            warnings=self._warnings,
            judge_calls=self._judges.calls,
            judge_tokens=self._judges.tokens,
            by_check=_rollups(self._by_check),
            by_tag=_rollups(self._by_tag),
            by_chatflow=_rollups(self._by_agent),
            judges=self._judges.by_check(),
            unverified_nodes=self._node_names.unverified(),
            notes=self._notes.distinct(),
            groups=self._grouping.groups(),
        )

    def _count_remarks(self, result: CaseResult, verdicts: Sequence[Verdict]) -> None:
        """Count what a status alone does not show."""
        self._causes[result.cause] += 1
        if result.flaky:
            self._flaky += 1
        if result.incomplete:
            self._incomplete += 1
        if result.known_issue:
            self._known_issues += 1
        for verdict in verdicts:
            if verdict.warning and verdict.status in (Status.FAIL, Status.ERROR):
                self._warnings += 1

    def _groups_of(self, result: CaseResult) -> list["_Group"]:
        """The groups of cases that this one is in."""
        groups = [self._cases]
        groups += [self._by_tag[tag] for tag in result.case.tags]
        if result.case.agent_id:
            groups.append(self._by_agent[result.case.agent_id])
        return groups

    def _add_checks(self, result: CaseResult, verdicts: Sequence[Verdict], case_groups: Sequence["_Group"]) -> set[str]:
        """Count a case's checks, and return their names. Their scores also go to the groups that the case is in."""
        if result.known_issue and result.status is Status.SKIP:
            return set()
        counted = [verdict for verdict in verdicts if not verdict.warning]
        unreached = result.unreached()
        for verdict in counted:
            check_groups = (self._overall, self._by_check[verdict.check])
            for group in check_groups:
                group.statuses[verdict.status] += 1
            for group in (*check_groups, *case_groups):
                group.add_score(verdict)
        for check, times in unreached.items():
            check_groups = (self._overall, self._by_check[check])
            for group in check_groups:
                group.not_reached += times
            for group in (*check_groups, *case_groups):
                group.unscored += times
        return {verdict.check for verdict in counted} | set(unreached)


class _Group:
    """The running totals of one Rollup."""

    def __init__(self) -> None:
        self.statuses: Counter[Status] = Counter()
        self.not_reached = 0
        self.score_sum = 0.0
        self.scored = 0  # Checks that passed or failed.
        self.unscored = 0  # Checks that ended in an error, or were never reached.
        self.usages: list[Usage] = []

    def add_score(self, verdict: Verdict) -> None:
        if verdict.status is Status.SKIP:
            return
        if verdict.status is Status.ERROR:
            self.unscored += 1
            return
        self.scored += 1
        if verdict.score is not None:
            self.score_sum += verdict.score
        elif verdict.status is Status.PASS:
            self.score_sum += 1

    def rollup(self) -> Rollup:
        total = self.statuses.total() + self.not_reached
        passed = self.statuses[Status.PASS]
        skipped = self.statuses[Status.SKIP]
        return Rollup(
            total=total,
            passed=passed,
            failed=self.statuses[Status.FAIL],
            errors=self.statuses[Status.ERROR],
            skipped=skipped,
            not_reached=self.not_reached,
            pass_rate=share(passed, total - skipped),
            avg_score=share(self.score_sum, self.scored + self.unscored),
            judged_score=share(self.score_sum, self.scored),
            tokens=spread([usage.tokens for usage in self.usages]),
            cost=spread([usage.cost for usage in self.usages]),
            seconds=spread([usage.seconds for usage in self.usages]),
        )


def _rollups(groups: dict[str, _Group]) -> dict[str, Rollup]:
    return {name: groups[name].rollup() for name in sorted(groups)}


class _JudgeTally:
    """The running totals of the calls to judges."""

    def __init__(self) -> None:
        self.calls = 0
        self.tokens: int | None = 0
        self._models: defaultdict[str, set[str]] = defaultdict(set)
        self._prompt_versions: defaultdict[str, set[str]] = defaultdict(set)

    def add(self, verdicts: Iterable[Verdict]) -> None:
        for verdict in verdicts:
            for call in verdict.judge_calls:
                self._models[verdict.check].add(f"{call.method} {call.model}")
                self._prompt_versions[verdict.check].add(call.prompt_version)
                if not call.reused:
                    self.calls += 1
                if self.tokens is None or call.tokens is None:
                    self.tokens = None
                else:
                    self.tokens += call.tokens

    def by_check(self) -> dict[str, JudgeUse]:
        return {
            check: JudgeUse(tuple(sorted(models)), tuple(sorted(self._prompt_versions[check])))
            for check, models in self._models.items()
        }


class _Notes:
    """The distinct notes of a run, whatever the order in which its cases finish.

    A warning is kept with its first place. A permission is named once, however many flows need it.
    """

    def __init__(self) -> None:
        self._by_message: dict[str, Note] = {}

    def add(self, result: CaseResult) -> None:
        for attempt in result.attempts:
            for note in attempt.notes:
                kept = self._by_message.get(note.message, note)
                self._by_message[note.message] = min(kept, note, key=_note_order)

    def distinct(self) -> tuple[Note, ...]:
        return tuple(sorted(self._by_message.values(), key=_note_order))


def _note_order(note: Note) -> tuple[str, int, str, str]:
    """By place. A note without one comes first."""
    if note.span is None:
        return "", 0, note.message, note.remedy
    return note.span.file, note.span.line, note.message, note.remedy


class _NodeNames:
    """The names of nodes that could not be looked up in their flow, and the nodes that were seen to run.

    `never_visits` passes on a misspelt name. A name is verified once any case of the same agent visits such a node.
    """

    def __init__(self) -> None:
        self._in_doubt: defaultdict[str, set[str]] = defaultdict(set)  # By the agent's id.
        self._visited: defaultdict[str, dict[str, NodeRun]] = defaultdict(dict)  # By the agent's id, then the node's.

    def add(self, result: CaseResult, verdicts: Iterable[Verdict]) -> None:
        agent_id = result.case.agent_id
        for verdict in verdicts:
            if verdict.unverified and verdict.status is Status.PASS:
                self._in_doubt[agent_id].update(verdict.unverified)
        visited = self._visited[agent_id]
        for attempt in result.attempts:
            for turn in attempt.turns:
                for node in turn.nodes or ():
                    if node.id not in visited:
                        visited[node.id] = NodeRun(node.label, node.id, node.type)  # Without its output.

    def unverified(self) -> tuple[str, ...]:
        names = set()
        for agent_id, in_doubt in self._in_doubt.items():
            nodes = self._visited[agent_id].values()
            names |= {name for name in in_doubt if not any(node.is_named(name) for node in nodes)}
        return tuple(sorted(names))
