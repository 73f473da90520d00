"""Running cases on edited copies of their flow, to learn which edits they notice."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from functools import partial

from forjinn_spec.agents.base import Agent, AttemptId, Conversation
from forjinn_spec.agents.edits import EditableAgent, EditKind, FlowEdit
from forjinn_spec.analysis.coverage import can_cover
from forjinn_spec.audit.edit_plan import UNEDITED_RUNS, FlowPlan, calls_for_edit
from forjinn_spec.audit.tasks import run_tasks
from forjinn_spec.diagnostics import Problem
from forjinn_spec.engine.cases import run_case
from forjinn_spec.engine.real_names import tool_names
from forjinn_spec.flow import Flow, NoFlow
from forjinn_spec.mocks import Mocks
from forjinn_spec.model import Status
from forjinn_spec.results import NOT_RUN_CAUSES, CaseResult
from forjinn_spec.runs.wiring import Services
from forjinn_spec.spec.plan import AgentRef, Case, Target
from forjinn_spec.text import count, quote

_OUT_OF_CALLS = "the budget of --max-calls is spent; raise it, or choose fewer cases"


class Finding(str, Enum):
    """What came of one edit."""

    NOTICED = "noticed"  # A case that passes without the edit failed twice with it.
    UNNOTICED = "unnoticed"
    UNREACHED = "unreached"  # No case comes to the edited part, so none was run.
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Trial:
    """One edit, and what the cases made of it."""

    edit: FlowEdit
    finding: Finding
    reason: str = ""  # Why it is unknown.


@dataclass(frozen=True)
class Baseline:
    """How one case does on a copy without an edit."""

    case: Case
    problem: str  # Why it cannot notice an edit. Empty when it passes steadily.
    fails: bool  # It fails whatever the edit, as opposed to being flaky or having no verdict.
    nodes: frozenset[str] | None  # The ids of the nodes that it passes through. Null when unknown.
    branches: frozenset[tuple[str, int]]  # Each branch that it takes: its node's id, and its number.

    def may_reach(self, edit: FlowEdit) -> bool:
        if self.nodes is None:
            return True
        taken = {branch for node_id, branch in self.branches if node_id == edit.node_id}
        if edit.branches and taken:
            return not taken.isdisjoint(edit.branches)
        return edit.node_id in self.nodes


@dataclass(frozen=True)
class _CopiedAgent:
    """Sends a case to an edited copy, while its checks are held against the original.

    So a check that names a removed tool fails by running, and is not taken for a misspelling.
    """

    original: Agent
    copy: Agent
    target: Target

    def start(self, target: Target, attempt: AttemptId | None = None) -> Conversation:
        return self.copy.start(self.target, attempt)

    def describe(self) -> Flow | NoFlow:
        return self.original.describe()


class Trials:
    """Tries the edits of flows. It writes to neither the history nor the recordings."""

    def __init__(self, services: Services, cases: Sequence[Case], warn: Callable[[Problem], None]) -> None:
        self._services = services
        self._context = services.context(cases)._replace(record_into=None)
        self._jobs = services.project.fixed_jobs
        self._warn = warn

    def baselines(self, plan: FlowPlan) -> list[Baseline]:
        ref = plan.editable.unedited
        targets = [self._target_on(ref, case) for case in plan.cases]
        self._services.host(ref.kind).expect(targets)
        baselines: dict[int, Baseline] = {}

        def measure(index: int) -> None:
            baselines[index] = self._baseline(plan.cases[index], targets[index], plan.editable.flow)

        self._side_by_side(measure, len(targets))
        self._discard(ref)
        return [baselines[index] for index in range(len(targets))]

    def try_edits(self, plan: FlowPlan, baselines: Sequence[Baseline]) -> list[Trial]:
        edits = plan.editable.edits
        trials: dict[int, Trial] = {}

        def try_one(index: int) -> None:
            trials[index] = self._trial(edits[index], plan, baselines)

        self._side_by_side(try_one, len(edits))
        return [trials[index] for index in range(len(edits))]

    def _side_by_side(self, task: Callable[[int], None], tasks: int) -> None:
        run_tasks([partial(task, index) for index in range(tasks)], self._jobs, self._context, self._warn)
        if self._context.calls.stopped.is_set():
            raise KeyboardInterrupt

    def _baseline(self, case: Case, target: Target, flow: Flow) -> Baseline:
        if self._is_out_of_calls():
            return Baseline(case, problem=_OUT_OF_CALLS, fails=False, nodes=None, branches=frozenset())
        results = [self._run(case, target)]
        while len(results) < UNEDITED_RUNS and results[-1].status in (Status.PASS, Status.FAIL):
            results.append(self._run(case, target))
        attempts = [attempt for result in results for attempt in result.attempts]
        turns = [turn for attempt in attempts for turn in attempt.turns]
        visits = [node for turn in turns for node in turn.nodes or ()]
        went_to_the_end = all(not attempt.error and len(attempt.turns) >= len(case.turns) for attempt in attempts)
        path_is_known = can_cover(flow) and went_to_the_end and all(turn.nodes for turn in turns)
        return Baseline(
            case=case,
            problem=_why_unsteady(results),
            fails=all(result.status is Status.FAIL for result in results),
            nodes=frozenset(node.id for node in visits) if path_is_known else None,
            branches=frozenset((node.id, branch) for node in visits for branch in node.branches),
        )

    def _trial(self, edit: FlowEdit, plan: FlowPlan, baselines: Sequence[Baseline]) -> Trial:
        reaching = [baseline for baseline in baselines if baseline.may_reach(edit)]
        if not reaching:
            return Trial(edit, Finding.UNREACHED)
        if plan.why_unsafe(edit):
            return Trial(edit, Finding.UNKNOWN, plan.why_unsafe(edit))
        cases = _cases_for(edit, baselines)
        if self._is_out_of_calls():
            return Trial(edit, Finding.UNKNOWN, _OUT_OF_CALLS)
        if not cases:
            return Trial(edit, Finding.UNKNOWN, "no case that comes here passes steadily; see those left out")
        ref = edit.apply()
        trial = self._run_until_noticed(edit, ref, cases)
        self._discard(ref)
        in_doubt = [baseline for baseline in reaching if baseline.problem and not baseline.fails]
        if trial.finding is Finding.UNNOTICED and in_doubt:
            return Trial(edit, Finding.UNKNOWN, f"{quote(in_doubt[0].case.info.name)} was left out, and might notice")
        return trial

    def _run_until_noticed(self, edit: FlowEdit, ref: AgentRef, cases: Sequence[Case]) -> Trial:
        targets = [self._target_on(ref, case, edit) for case in cases]
        self._services.host(ref.kind).expect(targets)
        doubt = ""
        for case, target in zip(cases, targets, strict=True):
            result = self._run(case, target)
            if result.status is Status.FAIL:
                return _confirmed(edit, self._run(case, target))
            if result.status is not Status.PASS and not doubt:
                doubt = _without_verdict(result)
        if doubt:
            return Trial(edit, Finding.UNKNOWN, doubt)
        return Trial(edit, Finding.UNNOTICED)

    def _target_on(self, ref: AgentRef, case: Case, edit: FlowEdit | None = None) -> Target:
        assert case.target
        mocks = case.target.mocks
        if edit and edit.kind is EditKind.TOOL:
            mocks = _after_removal(mocks, edit.tools, self._services.live_agent(ref).describe())
        return replace(case.target, agent=ref, mocks=mocks)

    def _run(self, case: Case, target: Target) -> CaseResult:
        copy = self._services.live_agent(target.agent)

        def agent(ref: AgentRef) -> Agent:
            return _CopiedAgent(original=self._context.agent(ref), copy=copy, target=target)

        return run_case(case, self._context._replace(agent=agent))

    def _discard(self, ref: AgentRef) -> None:
        agent = self._services.live_agent(ref)
        assert isinstance(agent, EditableAgent)
        agent.discard_copies()

    def _is_out_of_calls(self) -> bool:
        calls = self._context.calls
        return calls.most is not None and calls.made >= calls.most


def most_calls_left(plan: FlowPlan, baselines: Sequence[Baseline]) -> int:
    """The most calls to the agent that the edits take, once the paths are known."""
    edits = [edit for edit in plan.editable.edits if not plan.why_unsafe(edit)]
    return sum(calls_for_edit(_cases_for(edit, baselines)) for edit in edits)


def _cases_for(edit: FlowEdit, baselines: Sequence[Baseline]) -> list[Case]:
    return [baseline.case for baseline in baselines if not baseline.problem and baseline.may_reach(edit)]


def _after_removal(mocks: Mocks, removed: tuple[str, ...], edited: Flow | NoFlow) -> Mocks:
    """The mocks for a flow that lacks a tool. It keeps its mock while another node or a sub-flow may have it too.

    A toolkit or a sub-flow takes tools with it that the canvas does not name, so any mock may be passed over.
    """
    gone: set[str] = set()
    if isinstance(edited, Flow) and edited.all_tools_named:
        gone = set(removed) - tool_names(edited)
    kept = tuple(replace(mock, shared=True) for mock in mocks.tools if mock.name not in gone)
    return replace(mocks, tools=kept)


def _confirmed(edit: FlowEdit, second: CaseResult) -> Trial:
    """What a failure is worth, given the same case's second run."""
    if second.status is Status.FAIL:
        return Trial(edit, Finding.NOTICED)
    if second.status is Status.PASS:
        return Trial(
            edit, Finding.UNKNOWN, f"{quote(second.case.name)} failed once and then passed, so it may be flaky"
        )
    return Trial(edit, Finding.UNKNOWN, _without_verdict(second))


def _without_verdict(result: CaseResult) -> str:
    if result.cause in NOT_RUN_CAUSES:
        return _OUT_OF_CALLS
    return f"{quote(result.case.name)} ended in {result.status.value}: {result.message}"


def _why_unsteady(results: Sequence[CaseResult]) -> str:
    last = results[-1]
    if last.cause in NOT_RUN_CAUSES:
        return _OUT_OF_CALLS
    if last.status in (Status.ERROR, Status.SKIP):
        remedy = last.main_attempt.remedy if last.main_attempt else ""
        return f"it ends in {last.status.value} without any edit: {last.message}\n{remedy}".strip()
    if all(result.status is Status.FAIL for result in results):
        return f"it fails without any edit: {last.message}"
    if any(result.status is Status.FAIL or result.flaky for result in results):
        return f"it is flaky: it both passed and failed in {count(len(results), 'run')} without any edit"
    return ""
