"""What `weak --flows` would try: the edits of each flow, the cases for them, and what that could cost or touch."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from forjinn_spec.agents.edits import EditableAgent, EditableFlow, EditKind, FlowEdit
from forjinn_spec.diagnostics import Problem, Refused, refuse
from forjinn_spec.engine.preflight import title_of
from forjinn_spec.mocks import Mocks
from forjinn_spec.runs.preview import agent_calls
from forjinn_spec.runs.project import Project
from forjinn_spec.runs.wiring import Services, agents_of
from forjinn_spec.spec.plan import Case
from forjinn_spec.spec.settings import DEMO
from forjinn_spec.text import count, listing, quote, quoted

UNEDITED_RUNS = 2  # One pass does not show that a case is steady.

_NEEDS_A_SERVER = "pass --host with a server whose key may create and delete flows, or leave out --flows"


@dataclass(frozen=True)
class FlowPlan:
    """One flow, and the cases that talk to it."""

    editable: EditableFlow
    cases: tuple[Case, ...]

    @property
    def most_calls(self) -> int:
        """Before any path is known, every case may pass through every node."""
        edits = [edit for edit in self.editable.edits if not self.why_unsafe(edit)]
        return UNEDITED_RUNS * sum(calls_of(case) for case in self.cases) + len(edits) * calls_for_edit(self.cases)

    def may_really_run(self, case: Case) -> list[str]:
        """What this case neither mocks nor blocks, anywhere in the flow: an edit can lead it off its usual path."""
        mocks = case.target.mocks if case.target else Mocks()
        if mocks.block_others:
            return []
        flow = self.editable.flow
        mocked = {mock.name for mock in mocks.tools}
        names = [tool for tool in flow.tools if tool not in mocked and not self._mocked_by_label(tool, mocked)]
        names += [label for label in self.editable.http_nodes if label not in mocked]
        real = [quote(name) for name in names]
        if not flow.all_tools_named:
            real.append("tools whose names are unknown")
        return real

    def _mocked_by_label(self, tool: str, mocked: set[str]) -> bool:
        """Whether only Tool nodes run it, each of which has a mock."""
        users = [node for node in self.editable.flow.nodes if tool in node.tools]
        return bool(users) and all(node.real_tool == tool and node.label in mocked for node in users)

    def why_unsafe(self, edit: FlowEdit) -> str:
        """A swapped approval does what a person rejected, so no flag lets it reach anything real."""
        if edit.kind is not EditKind.APPROVAL:
            return ""
        if any(self.may_really_run(case) for case in self.cases):
            return "a rejection would run real tools; write `unmocked: block` to have it tried"
        if self.editable.code_nodes:
            return f"a rejection might run the code of {quoted(self.editable.code_nodes)}; test it by hand"
        if self.editable.runs_other_flows:
            return "a rejection might run another flow, whose code no mock stops; test it by hand"
        return ""


def calls_of(case: Case) -> int:
    """The most calls to the agent that one run of the case makes."""
    return agent_calls(case) * case.info.repeat


def calls_for_edit(cases: Iterable[Case]) -> int:
    """At worst, all cases run, and the last fails and runs again."""
    calls = [calls_of(case) for case in cases]
    return sum(calls) + max(calls, default=0)


def refuse_without_server(project: Project) -> None:
    if project.replaying:
        message = "--flows runs edited copies on a server, which --replay and FORJINN_OFFLINE forbid"
        raise refuse(message, f"go online and {_NEEDS_A_SERVER}")
    if project.settings.host == DEMO:
        raise refuse("--flows runs edited copies on a server, and the demo agent cannot be edited", _NEEDS_A_SERVER)


def plan_edits(services: Services, cases: Sequence[Case]) -> list[FlowPlan]:
    """Reads each flow of the cases that should pass. It makes no call."""
    cases = [case for case in cases if not case.skip and not case.known_issue]
    plans = []
    for ref in agents_of(cases):
        agent = services.live_agent(ref)
        if not isinstance(agent, EditableAgent):
            raise refuse(f"the agent {quote(ref.id)} has no flow to edit", "choose other cases with a PATH or -k")
        own_cases = tuple(case for case in cases if case.target and case.target.agent == ref)
        plans.append(FlowPlan(agent.editable(), own_cases))
    return plans


def refuse_real_tools(plans: Iterable[FlowPlan]) -> None:
    problems = []
    for plan in plans:
        exposed = [case for case in plan.cases if plan.may_really_run(case)]
        if exposed:
            real = dict.fromkeys(name for case in exposed for name in plan.may_really_run(case))
            message = (
                f"edited copies of {title_of(plan.editable.flow)} could really run {listing(real)}, "
                f"in {count(len(exposed), 'case')}, such as {exposed[0].info.id}"
            )
            remedy = "write `unmocked: block` and mock what the cases call; if they may really run, pass --real-tools"
            problems.append(Problem(message, remedy))
    if problems:
        raise Refused(problems)
