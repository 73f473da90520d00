"""Where two attempts at a case differ, visit by visit."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum

from forjinn_spec import limits
from forjinn_spec.analysis.behaviour import call_key, is_cut, tool_changes
from forjinn_spec.model import NodeRun, ToolCall
from forjinn_spec.results import TurnResult

_ERROR = "ERROR"  # The statuses of a visit.
_WAITING = "STOPPED"
_ITERATION = "iterationAgentflow"


class DifferenceKind(str, Enum):
    """How a visit differs from the earlier attempt's."""

    BRANCH = "branch"  # It left by another output.
    ARRIVED = "arrived"  # The earlier attempt had no such visit.
    MISSED = "missed"  # Only the earlier attempt had this visit.
    FAILED = "failed"
    WAITS = "waits"  # It stopped for approval.
    GOES_ON = "goes_on"  # It did not stop for approval.
    CALLS = "calls"  # It called other tools, or with other arguments.
    TOOL_ANSWER = "tool_answer"  # The same call got another answer.
    OUTPUT = "output"
    UNSEEN = "unseen"  # Its output was cut or left out, so it may differ.


# These are strong evidence. Other words are weak evidence, since a real model words every answer anew.
PATH_KINDS = (
    DifferenceKind.BRANCH,
    DifferenceKind.ARRIVED,
    DifferenceKind.MISSED,
    DifferenceKind.FAILED,
    DifferenceKind.WAITS,
    DifferenceKind.GOES_ON,
)


@dataclass(frozen=True)
class Difference:
    """A visit that differs."""

    kind: DifferenceKind
    turn: int  # From 0.
    place: int  # How many visits of the later attempt's turn came before it.
    node: NodeRun
    tool: str = ""  # For TOOL_ANSWER, the tool's name.


def differences(old: Sequence[TurnResult], new: Sequence[TurnResult]) -> list[Difference]:
    """In the order of the later attempt, and up to the turn in which the paths part: what follows is its effect."""
    found: list[Difference] = []
    for number, (old_turn, new_turn) in enumerate(zip(old, new, strict=False)):
        if old_turn.nodes is not None and new_turn.nodes is not None:
            found += _in_turn(number, old_turn, new_turn)
        if any(difference.kind in PATH_KINDS for difference in found):
            break
    return found


def answered_differently(old: Sequence[ToolCall], new: Sequence[ToolCall]) -> ToolCall | None:
    """The first call that was made before too, and never got this answer."""
    answers: dict[tuple[str, str], set[tuple[str, str]]] = {}
    for call in old:
        answers.setdefault(call_key(call, with_arguments=True), set()).add((call.output, call.error))
    for call in new:
        earlier = answers.get(call_key(call, with_arguments=True))
        if earlier and (call.output, call.error) not in earlier:
            return call
    return None


def _visits(nodes: Sequence[NodeRun]) -> dict[tuple[str, int], NodeRun]:
    """A visit is known by its node and its round, which the order of parallel branches does not change."""
    rounds: Counter[str] = Counter()
    visits = {}
    for node in nodes:
        name = node.id or node.label
        visits[name, rounds[name]] = node
        rounds[name] += 1
    return visits


def _in_turn(number: int, old: TurnResult, new: TurnResult) -> Iterator[Difference]:
    old_visits = _visits(old.nodes or ())
    new_visits = _visits(new.nodes or ())
    texts_kept = old.answer is not None and new.answer is not None
    for place, (key, node) in enumerate(new_visits.items()):
        earlier = old_visits.get(key)
        if earlier is None:
            yield Difference(DifferenceKind.ARRIVED, number, place, node)
            continue
        kind = _other_way(earlier, node)
        if kind:
            yield Difference(kind, number, place, node)
            continue

        old_calls = _calls_of(old, earlier)
        new_calls = _calls_of(new, node)
        call = answered_differently(old_calls.tools, new_calls.tools) if texts_kept else None
        if call:
            yield Difference(DifferenceKind.TOOL_ANSWER, number, place, node, tool=call.title)
        elif tool_changes(old_calls, new_calls):
            yield Difference(DifferenceKind.CALLS, number, place, node)
        elif node.branches or node.type == _ITERATION:  # What counts is its branch, or its children's outputs.
            continue
        elif not texts_kept:
            yield Difference(DifferenceKind.UNSEEN, number, place, node)
        elif earlier.output != node.output:
            yield Difference(DifferenceKind.OUTPUT, number, place, node)
        elif is_cut(node.output, limits.NODE_CHARACTERS):
            yield Difference(DifferenceKind.UNSEEN, number, place, node)
    for key, node in old_visits.items():
        if key not in new_visits:
            yield Difference(DifferenceKind.MISSED, number, len(new_visits), node)


def _other_way(old: NodeRun, new: NodeRun) -> DifferenceKind | None:
    if old.status != new.status:
        if new.status == _ERROR:
            return DifferenceKind.FAILED
        if new.status == _WAITING:
            return DifferenceKind.WAITS
        if old.status == _WAITING:
            return DifferenceKind.GOES_ON
    # A run of an earlier version may not have kept the branches.
    if old.branches and new.branches and old.branches != new.branches:
        return DifferenceKind.BRANCH
    return None


def _calls_of(turn: TurnResult, node: NodeRun) -> TurnResult:
    """The turn with only the calls that this visit made."""
    nodes = turn.nodes or ()
    calls = []
    for call in turn.tools:
        if call.visit is not None and 0 <= call.visit < len(nodes):
            if nodes[call.visit] is node:
                calls.append(call)
        elif call.node and call.node == node.id:
            calls.append(call)
    return TurnResult(turn.prompt, turn.answer, tools=tuple(calls), tools_hidden=turn.tools_hidden)
