"""What the tool checks share: expected calls, how they are matched, and doubts about names and hidden calls."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from forjinn_spec.checks.base import option
from forjinn_spec.checks.matching import difference
from forjinn_spec.checks.near_misses import meant_name
from forjinn_spec.checks.options import Data
from forjinn_spec.checks.subject import Missing, Subject
from forjinn_spec.model import NoVerdict, Status, ToolCall, Verdict
from forjinn_spec.text import show


@dataclass(frozen=True, kw_only=True)
class Call:
    """A call that a check looks for."""

    name: str = option("The tool's name.")
    arguments: Data | None = option("Arguments that the call must have; others are allowed.", None, key="with")

    def __str__(self) -> str:
        return f"{self.name} with {show(self.arguments)}" if self.arguments else self.name

    def mismatch(self, call: ToolCall) -> str:
        """How the call's arguments differ from those asked for, or "" when they do not."""
        if not self.arguments:
            return ""
        return difference(self.arguments, call.arguments, allow_quoted=True)

    def fits(self, call: ToolCall) -> bool:
        return call.is_named(self.name) and not self.mismatch(call)


@dataclass(frozen=True)
class Comparison:
    """How the calls that were made compare with those that were expected."""

    score: float
    missing: list[Call]  # Expected, but not made.
    extra: list[ToolCall]  # Made, but not expected.


def call_key(call: ToolCall) -> str:
    """A text that is equal for two calls when their name and arguments are."""
    return json.dumps([call.name, call.arguments], sort_keys=True, default=str)


def occur_in_order(wanted: Sequence[Call], made: Sequence[ToolCall]) -> bool:
    """Whether the wanted calls were made in this order. Other calls may come between."""
    matched = 0
    for call in made:
        if matched < len(wanted) and wanted[matched].fits(call):
            matched += 1
    return matched == len(wanted)


def compare_by_accuracy(wanted: Sequence[Call], made: Sequence[ToolCall]) -> Comparison:
    """Pair as many expected calls as possible with a call each, and score the share that is paired."""
    pairs: dict[int, Call] = {}  # By the position of the call that was made.

    def pair(expected: Call, tried: set[int]) -> bool:
        for position, call in enumerate(made):
            if position in tried or not expected.fits(call):
                continue
            tried.add(position)
            # A call that is taken comes free if the expectation that holds it fits another call too.
            if position not in pairs or pair(pairs[position], tried):
                pairs[position] = expected
                return True
        return False

    missing = []
    for expected in wanted:
        if not pair(expected, set()):
            missing.append(expected)
    extra = [call for position, call in enumerate(made) if position not in pairs]
    hits = len(pairs)
    return Comparison(hits / (hits + len(missing) + len(extra)), missing, extra)


def compare_by_f1(wanted: Sequence[Call], made: Sequence[ToolCall]) -> Comparison:
    """The F1 score of the distinct calls."""
    distinct = {show([call.name, call.arguments], 10_000): call for call in wanted}
    missing = [expected for expected in distinct.values() if not any(expected.fits(call) for call in made)]

    # Arguments tell calls apart only for the tools whose arguments the author named.
    tools_with_arguments = {call.name for call in wanted if call.arguments}
    extra: dict[str, ToolCall] = {}
    for call in made:
        if not any(expected.fits(call) for expected in wanted):
            key = call_key(call) if call.name in tools_with_arguments else call.name
            extra[key] = call

    hits = len(distinct) - len(missing)
    return Comparison(2 * hits / (2 * hits + len(missing) + len(extra)), missing, list(extra.values()))


def require_all_calls_shown(subject: Subject) -> None:
    """Skip the check if the reply may hide calls. Call it whenever one more call could overturn the verdict."""
    if subject.hidden:
        raise Missing(subject.hidden, "test the flow that makes the calls, or check the answer instead")


def reject_misspelt_tools(names: Iterable[str], subject: Subject) -> None:
    """Raise for a forbidden tool whose name looks misspelt, because the agent could never call it."""
    hint = _misspelling_hint(names, subject)
    if hint:
        raise NoVerdict(hint, "correct the name, or this check could never fail")


def flag_misspelt_tools(result: Verdict, names: Iterable[str], subject: Subject) -> Verdict:
    """Mark a failure that a misspelt name may have caused, so that `not` does not turn it into a pass."""
    if result.status is not Status.FAIL:
        return result
    hint = _misspelling_hint(names, subject)
    return replace(result, doubt=hint, remedy=hint) if hint else result


def _misspelling_hint(names: Iterable[str], subject: Subject) -> str:
    """A hint about the first name that is not a known tool but is nearly one, or ""."""
    known = _known_tools(subject)
    for name in names:
        meant = meant_name(name, known)
        if meant is not None:
            return f'the agent has no tool "{name}": did you mean "{meant}"?'
    return ""


def _known_tools(subject: Subject) -> set[str]:
    """The names of the tools that were on offer or were called."""
    known: set[str] = set()
    for reply in subject.replies:
        known.update(reply.offered_tools or ())
    for call in subject.tools:
        known.update(name for name in (call.name, call.alias) if name)
    return known
