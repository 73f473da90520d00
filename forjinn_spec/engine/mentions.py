"""The tools, nodes and state keys that a case's checks name, at any depth."""

from collections.abc import Iterator, Sequence
from enum import Enum
from typing import NamedTuple

from forjinn_spec.checks.base import BoundCheck
from forjinn_spec.checks.combining import Not
from forjinn_spec.checks.text import Reading
from forjinn_spec.diagnostics import Refused, Span
from forjinn_spec.spec.plan import Case

# Like the compiler's own stand-in for a value that is not saved yet, it suits text, numbers and patterns.
_OTHER_UNSAVED_VALUE = "2"


class Named(str, Enum):
    """What a name stands for, in the words of a message."""

    TOOL = "tool"
    NODE = "node"
    STATE_KEY = "state key"


class Mention(NamedTuple):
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
    if isinstance(check, Reading):  # It names nothing, so a run of text checks need not load the other families.
        return
    from forjinn_spec.engine import names_in_checks

    forbidden = names_in_checks.forbids(check)
    if negated:
        forbidden = not forbidden
    names_by_kind = {
        Named.TOOL: names_in_checks.tool_names(check),
        Named.NODE: names_in_checks.node_names(check),
        Named.STATE_KEY: names_in_checks.state_keys(check),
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
                allowed=names_in_checks.allowed_tools(check),
            )
    if isinstance(check, Not):
        negated = not negated
    for part in check.parts():
        yield from _mentions_in(part, outermost, negated)
