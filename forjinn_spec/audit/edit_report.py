"""What `weak --flows` prints, and its exit code. Nothing else shows the sentences of a system prompt."""

from collections import Counter
from collections.abc import Iterator, Sequence

from forjinn_spec.agents.edits import EditKind, FlowEdit
from forjinn_spec.audit.edit_plan import FlowPlan
from forjinn_spec.audit.edit_trials import Baseline, Finding, Trial
from forjinn_spec.checks.judged.shapes import Judged
from forjinn_spec.reports.terminal import indented
from forjinn_spec.text import count, quote, quoted

_LONGEST_SENTENCE = 300
_SWAP_REMEDY = "check with `visits` where a case ends up, or check the answer of each branch"
_REMEDIES = {
    EditKind.SENTENCE: "add a case that needs this sentence; if the model does as well without it, it can go",
    EditKind.TOOL: "add a case that needs this tool, with `calls_tool`, or take the tool away",
    EditKind.BRANCHES: _SWAP_REMEDY,
    EditKind.APPROVAL: _SWAP_REMEDY,
}


def cost_lines(plans: Sequence[FlowPlan], max_calls: int | None) -> Iterator[str]:
    """What is said before the first call."""
    cases = [case for plan in plans for case in plan.cases]
    edits = sum(len(plan.editable.edits) for plan in plans)
    calls = sum(plan.most_calls for plan in plans)
    yield (
        f"{count(edits, 'edit')} of {count(len(plans), 'flow')}, with {count(len(cases), 'case')}: "
        f"at most {count(calls, 'call')} to the agent, not counting retries."
    )
    checks = [check for case in cases for bound in case.bound_checks() for check in bound.walk()]
    simulates = any(turn.simulation or turn.rewording for case in cases for turn in case.turns)
    if simulates or any(isinstance(check, Judged) for check in checks):
        yield "The judge's calls come on top of that, and count towards --max-calls."
    if max_calls is not None and max_calls < calls:
        yield f"--max-calls {max_calls} may leave edits untried."
    for plan in plans:
        if plan.editable.code_nodes:
            yield f"No mock stops the code of {quoted(plan.editable.code_nodes)}, and an edit may lead a case there."


def heading(plan: FlowPlan) -> str:
    flow = plan.editable.flow
    return f"{flow.name or flow.id}: {count(len(plan.editable.edits), 'edit')}, {count(len(plan.cases), 'case')}"


def preview_lines(plan: FlowPlan) -> Iterator[str]:
    for edit in plan.editable.edits:
        yield f"  {edit.node_label}, {_in_words(edit)}"
        if plan.why_unsafe(edit):
            yield f"    would not be tried: {plan.why_unsafe(edit)}"


def left_out_lines(baselines: Sequence[Baseline]) -> Iterator[str]:
    """The cases that cannot notice anything. Those with the same problem are told together."""
    by_problem: dict[str, list[Baseline]] = {}
    for baseline in baselines:
        if baseline.problem:
            by_problem.setdefault(baseline.problem, []).append(baseline)
    for problem, alike in by_problem.items():
        info = alike[0].case.info
        others = f" (and {count(len(alike) - 1, 'other case')})" if len(alike) > 1 else ""
        yield f"  Left out: {info.file}:{info.line}  {info.name}{others}"
        yield indented(problem, 4)


def finding_lines(trials: Sequence[Trial]) -> Iterator[str]:
    """Node by node, the edits that no case noticed or that could not be tried."""
    by_node: dict[str, list[Trial]] = {}
    for trial in trials:
        if trial.finding is not Finding.NOTICED:
            by_node.setdefault(trial.edit.node_id, []).append(trial)
    for of_node in by_node.values():
        yield f"  {of_node[0].edit.node_label}"
        for line in _node_lines(of_node):
            yield indented(line, 4)


def _node_lines(trials: Sequence[Trial]) -> Iterator[str]:
    for kind, remedy in _REMEDIES.items():
        unnoticed = [trial.edit for trial in trials if trial.finding is Finding.UNNOTICED and trial.edit.kind is kind]
        for edit in unnoticed:
            yield f"No case fails {_in_words(edit)}"
        if unnoticed:
            yield f"  {remedy}"
    unreached = [trial.edit for trial in trials if trial.finding is Finding.UNREACHED]
    for edit in unreached:
        if edit.branches:
            yield f"No case takes the branches {edit.subject}"
    others = [edit for edit in unreached if not edit.branches]
    if others:
        yield f"No case reaches this node, so none would notice its {count(len(others), 'edit')}"
    if unreached:
        yield "  add a case that goes this way"
    unknown = [trial for trial in trials if trial.finding is Finding.UNKNOWN]
    for reason in dict.fromkeys(trial.reason for trial in unknown):
        for trial in unknown:
            if trial.reason == reason:
                yield f"Unknown whether a case fails {_in_words(trial.edit)}"
        yield indented(reason)


def _in_words(edit: FlowEdit) -> str:
    if edit.kind is EditKind.SENTENCE:
        return f"without: {quote(edit.subject, _LONGEST_SENTENCE)}"
    if edit.kind is EditKind.TOOL:
        return f"without the tool {edit.subject}"
    return f"with the branches {edit.subject} swapped"


def totals(trials: Sequence[Trial], calls: int) -> str:
    tally = Counter(trial.finding for trial in trials)
    return (
        f"{count(len(trials), 'edit')}: {tally[Finding.NOTICED]} noticed; {tally[Finding.UNNOTICED]} not noticed; "
        f"{tally[Finding.UNREACHED]} that no case reaches; {tally[Finding.UNKNOWN]} unknown. {count(calls, 'call')}."
    )


def exit_code(trials: Sequence[Trial]) -> int:
    """1 when an edit goes unnoticed; else 3 when one is unknown, or there is none; else 0."""
    findings = {trial.finding for trial in trials}
    if findings & {Finding.UNNOTICED, Finding.UNREACHED}:
        return 1
    return 0 if findings == {Finding.NOTICED} else 3
