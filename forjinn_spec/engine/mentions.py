"""The tools, nodes and state keys that a case's checks name, at any depth."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum

from forjinn_spec.checks import nodes, tools
from forjinn_spec.checks.base import BoundCheck, Check
from forjinn_spec.checks.combining import Not
from forjinn_spec.diagnostics import Refused, Span
from forjinn_spec.spec.plan import Case

# Like the compiler's own stand-in for a value that is not saved yet, it suits text, numbers and patterns.
_OTHER_UNSAVED_VALUE = "2"


class Named(str, Enum):
    """What a name stands for, in the words of a message."""

    TOOL = "tool"
    NODE = "node"
    STATE_KEY = "state key"


@dataclass(frozen=True)
class Mention:
    """One name in a check."""

    kind: Named
    name: str
    span: Span | None  # Of the check that holds the name.
    check: str  # The name of the outermost check around it.
    forbidden: bool  # The check holds when the flow has nothing of this name.
    warning: bool  # It stands under `warn`.
    allowed: tuple[str, ...] = ()  # For `only_tools`, its whole list.


def mentions_of(case: Case) -> list[Mention]:
    """Each name once. One that holds a value which is not saved yet is left out."""
    mentions = _all_mentions(case)
    if not mentions or not case.with_saved:
        return mentions
    other_values = {save.name: _OTHER_UNSAVED_VALUE for turn in case.turns for save in turn.saves}
    try:
        with_other_values = set(_all_mentions(case.with_saved(other_values)))
    except Refused:
        first_turn = case.turns[0]
        return _mentions_in_all(first_turn.always + first_turn.checks)
    return [mention for mention in mentions if mention in with_other_values]


def _all_mentions(case: Case) -> list[Mention]:
    return _mentions_in_all(list(case.bound_checks()))


def _mentions_in_all(checks: Sequence[BoundCheck]) -> list[Mention]:
    mentions = [mention for bound in checks for mention in _mentions_in(bound, outermost=bound, negated=False)]
    return list(dict.fromkeys(mentions))


def _mentions_in(bound: BoundCheck, outermost: BoundCheck, negated: bool) -> Iterator[Mention]:
    check = bound.check
    forbidden = _forbids(check)
    if negated:
        forbidden = not forbidden
    names_by_kind = {
        Named.TOOL: _tool_names(check),
        Named.NODE: _node_names(check),
        Named.STATE_KEY: _state_keys(check),
    }
    for kind, names in names_by_kind.items():
        for name in names:
            yield Mention(
                kind=kind,
                name=name,
                span=bound.span,
                check=outermost.check.check_name,
                forbidden=forbidden,
                warning=outermost.warning,
                allowed=check.names if isinstance(check, tools.OnlyTools) else (),
            )
    if isinstance(check, Not):
        negated = not negated
    for part in check.parts():
        yield from _mentions_in(part, outermost, negated)


def _forbids(check: Check) -> bool:
    if isinstance(check, tools.CallsTool):
        return check.times == 0
    return isinstance(check, tools.NeverCalls | nodes.NeverVisits)


def _tool_names(check: Check) -> Sequence[str]:
    if isinstance(check, tools.ToolOrder | tools.ToolAccuracy | tools.ToolF1):
        return [call.name for call in check.calls or ()]
    if isinstance(check, tools.NeverCalls | tools.OnlyTools | tools.OffersTools):
        return check.names
    if isinstance(check, tools.CallsTool):
        return [check.name]
    return ()


def _node_names(check: Check) -> Sequence[str]:
    if isinstance(check, nodes.NamingNodes):
        return check.names
    if isinstance(check, nodes.Node):
        return [check.name]
    return ()


def _state_keys(check: Check) -> Sequence[str]:
    if isinstance(check, nodes.State):
        return list(check.wanted)
    return ()
