"""Holding a case against its flow's canvas, before anything is sent."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any

from forjinn_spec import coerce
from forjinn_spec.diagnostics import Problem
from forjinn_spec.engine.mentions import Mention, Named, mentions_of
from forjinn_spec.engine.overrides import ignored_overrides
from forjinn_spec.engine.real_names import meant_key, meant_node, meant_tool, node_labelled, tool_names
from forjinn_spec.flow import Flow, FlowKind, NoFlow
from forjinn_spec.model import Status, Verdict
from forjinn_spec.results import Note, NoteKind
from forjinn_spec.spec.plan import Case, Turn
from forjinn_spec.text import quote, quoted

# The parameters by which `override` changes what the canvas says.
_STATE_PARAMETER_ENDINGS = ("State",)
_TOOL_PARAMETER_ENDINGS = ("Tool", "Tools", "ToolConfig")
_FORM_PARAMETER_ENDINGS = ("startInputType", "formInputTypes")


class Findings:
    """What the canvas says about a case."""

    def __init__(self) -> None:
        self.errors: list[Verdict] = []  # With any of these, the case is not sent.
        self.notes: list[Note] = []

    def add(self, problem: Problem, check: str) -> None:
        if problem.warning:
            # A note is shown in public reports too, so it does not quote the spec's line.
            span = replace(problem.span, excerpt="") if problem.span else None
            self.notes.append(Note(NoteKind.WARNING, problem.message, problem.remedy, span))
            return
        found = f"{problem.message}, so the case was not sent"
        self.errors.append(Verdict(Status.ERROR, found=found, remedy=problem.remedy, check=check, span=problem.span))


def preflight(case: Case, flow: Flow | NoFlow) -> Findings:
    """The case's slips, and the permission that would let more of it be verified."""
    mentions = mentions_of(case)
    findings = Findings()
    findings.notes += _permission_notes(case, mentions, flow)
    if isinstance(flow, NoFlow):
        return findings
    if case.target and case.target.override:
        for ignored in ignored_overrides(case.target.override, flow.override_rules):
            message = f"{title_of(flow)} {ignored.message}"
            findings.add(Problem(message, ignored.remedy, case.override_span), check="override")
    flow = _as_overridden(flow, case)
    for turn, problem in _message_problems(case.turns, flow):
        findings.add(problem, check=_action_of(turn))
    for mention in mentions:
        name_problem = _name_problem(mention, flow)
        if name_problem:
            findings.add(name_problem, mention.check)
    return findings


def title_of(flow: Flow) -> str:
    return f"the {_noun_for(flow)} {quote(flow.name or flow.id)}"


def _noun_for(flow: Flow) -> str:
    return "agent" if flow.kind is FlowKind.MODEL else "flow"


def lacks(flow: Flow, mention: Mention) -> str:
    """The sentence that says that the flow does not have this name."""
    return f"{title_of(flow)} has no {mention.kind.value} {quote(mention.name)}"


def _permission_notes(case: Case, mentions: Sequence[Mention], flow: Flow | NoFlow) -> Iterator[Note]:
    if isinstance(flow, NoFlow):
        names_something = bool(mentions) or any(turn.message.form for turn in case.turns)
        if names_something and flow.remedy:
            message = f"the names in a case were not held against its flow, since {flow.reason}"
            yield Note(NoteKind.PERMISSION, message, flow.remedy)
    elif flow.tool_names_remedy and any(mention.kind is Named.TOOL for mention in mentions):
        message = "the tools in a case were not held against its flow, since the key may not look up their names"
        yield Note(NoteKind.PERMISSION, message, flow.tool_names_remedy)


# What `override` changes


def _as_overridden(flow: Flow, case: Case) -> Flow:
    """The canvas with the state keys that the case adds, and with whatever else it overrides as unknown."""
    if not case.target or not case.target.override:
        return flow
    for parameter, value in case.target.override.items():
        if parameter.endswith(_STATE_PARAMETER_ENDINGS) and flow.state_keys is not None:
            flow = replace(flow, state_keys=(*flow.state_keys, *_state_keys_in(coerce.parsed(value))))
        elif parameter.endswith(_TOOL_PARAMETER_ENDINGS):
            flow = replace(flow, all_tools_named=False)
        elif parameter.endswith(_FORM_PARAMETER_ENDINGS):
            flow = replace(flow, form_fields=None)
    return flow


def _state_keys_in(value: Any) -> Iterator[str]:
    """The keys in a list of {key, value}, or in a mapping of such lists by node."""
    if isinstance(value, dict):
        for entries in value.values():
            yield from _state_keys_in(entries)
    for entry in coerce.mappings(value):
        if "key" in entry:
            yield str(entry["key"])


# Prompts and forms


def _action_of(turn: Turn) -> str:
    if turn.simulation:
        return "simulate"
    return "prompt" if turn.message.form is None else "form"


def _message_problems(turns: Sequence[Turn], flow: Flow) -> Iterator[tuple[Turn, Problem]]:
    fields = flow.form_fields
    if fields is None:
        return
    form_was_sent = False
    for turn in turns:
        if turn.message.form is not None:
            form_was_sent = True
            for problem in form_problems(turn.message.form, fields, flow):
                yield turn, replace(problem, span=turn.span)
        elif fields and not form_was_sent and not turn.message.decision:
            message = f"{title_of(flow)} starts with a form, not with a prompt"
            yield turn, Problem(message, f"begin with `form:` and its fields: {quoted(fields)}", turn.span)


def form_problems(form: Collection[str], fields: Sequence[str], flow: Flow) -> Iterator[Problem]:
    if not fields:
        yield Problem(f"{title_of(flow)} starts with a prompt, not with a form", "write `prompt:` in place of `form:`")
        return
    unknown = [name for name in form if name not in fields]
    left_out = [name for name in fields if name not in form]
    for name in unknown:
        message = f"{title_of(flow)} has no form field {quote(name)}"
        meant = meant_key(name, left_out)
        if meant:
            yield Problem(message, f"did you mean {quote(meant)}?")
        elif left_out:
            yield Problem(message, f"the form leaves out {quoted(left_out)}")
        else:
            yield Problem(message, f"its fields are {quoted(fields)}", warning=True)
    if left_out and not unknown:
        message = f"the form for {title_of(flow)} leaves out {quoted(left_out)}"
        yield Problem(message, "the flow runs with that unfilled; add it, unless that is what you test", warning=True)


# Names in checks


def _name_problem(mention: Mention, flow: Flow) -> Problem | None:
    if mention.kind is Named.TOOL:
        return _tool_problem(mention, flow)
    if mention.kind is Named.NODE:
        if not flow.nodes or flow.has_node(mention.name):
            return None
        return _unknown_name(mention, flow, meant_node(mention.name, flow))
    if flow.state_keys is None or mention.name in flow.state_keys:
        return None
    return _unknown_name(mention, flow, meant_key(mention.name, flow.state_keys))


def _tool_problem(mention: Mention, flow: Flow) -> Problem | None:
    known = tool_names(flow)
    if not flow.all_tools_named or mention.name in known:
        return None
    meant = meant_tool(mention, known)
    label = node_labelled(mention.name, flow)
    if label and mention.forbidden and not meant:
        message = f"in {title_of(flow)}, {quote(label)} is a node and not a tool"
        return Problem(message, f"write `never_visits: {label}`", mention.span, mention.warning)
    return _unknown_name(mention, flow, meant)


def _unknown_name(mention: Mention, flow: Flow, meant: str | None) -> Problem | None:
    """A slip is an error. A forbidden name that is near none only warns, since one rule may serve many flows."""
    if meant:
        return Problem(lacks(flow, mention), f"did you mean {quote(meant)}?", mention.span, mention.warning)
    if mention.forbidden:
        remedy = f"forbidding it tests nothing in this {_noun_for(flow)}"
        return Problem(lacks(flow, mention), remedy, mention.span, warning=True)
    return None
