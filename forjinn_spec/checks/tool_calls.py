"""What the tool checks share: expected calls, how they are matched, and doubts about names and hidden calls."""

import json
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from forjinn_spec.checks.base import option
from forjinn_spec.checks.data_doubts import doubt_about, doubt_about_form, with_doubt
from forjinn_spec.checks.differences import difference
from forjinn_spec.checks.near_misses import meant_name
from forjinn_spec.checks.options import Data
from forjinn_spec.checks.subject import Hidden, Subject
from forjinn_spec.model import Aspect, NoVerdict, Status, ToolCall, Verdict
from forjinn_spec.text import show

_HIDDEN_REMEDY = "test the flow that makes the calls, or check the answer instead"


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

    def doubt(self, made: Sequence[ToolCall]) -> str:
        """Why its arguments could not really be compared with those of the calls to its tool, or ""."""
        if not self.arguments:
            return ""
        found = [call.arguments for call in made if call.is_named(self.name)]
        for arguments in found:
            if not isinstance(arguments, dict):
                return f"the call to {self.name} shows no arguments by name, only {show(arguments)}"
        doubt = doubt_about(self.arguments, found, "the call", "argument")
        for arguments in found:
            if not doubt and difference(self.arguments, arguments, allow_quoted=True):
                doubt = doubt_about_form(self.arguments, arguments)
        return doubt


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
    subject.require_known(Aspect.TOOLS, _HIDDEN_REMEDY)


def require_calls_shown_of(names: Collection[str], subject: Subject) -> None:
    """Skip the check if one of these tools may have run without the reply saying so."""
    for spot in subject.blind_spots(Aspect.TOOLS):
        if not spot.only_tools or any(name in spot.only_tools or meant_name(name, spot.only_tools) for name in names):
            raise Hidden(spot.reason, spot.remedy or _HIDDEN_REMEDY)


def require_tool_names(names: Collection[str], subject: Subject) -> None:
    """Skip the check if a Tool node may have run one of these tools, and the reply does not say which it ran."""
    labels = {call.name for call in unnamed_calls(subject)}
    if any(name not in labels for name in names):
        subject.require_known(Aspect.TOOL_NAMES)


def unnamed_calls(subject: Subject) -> list[ToolCall]:
    """The calls of Tool nodes whose tool's own name is unknown."""
    calls = []
    for reply in subject.replies:
        visits = {spot.visit for spot in reply.blind_spots_of(Aspect.TOOL_NAMES)}
        calls += [call for call in reply.tools if call.visit in visits]
    return calls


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


def flag_doubtful_calls(result: Verdict, wanted: Sequence[Call], subject: Subject) -> Verdict:
    """Mark a failure that a slip in a call's name or arguments may have caused."""
    for call in wanted:
        if not any(call.fits(made) for made in subject.tools):
            doubt = call.doubt(subject.tools)
            if doubt:
                return with_doubt(result, doubt)
    return flag_misspelt_tools(result, [call.name for call in wanted], subject)


def _misspelling_hint(names: Iterable[str], subject: Subject) -> str:
    """A hint about the first name that is not a known tool but is nearly one, or ""."""
    known = _known_tools(subject)
    for name in names:
        meant = meant_name(name, known)
        if meant is not None:
            return f'the agent has no tool "{name}": did you mean "{meant}"?'
    return ""


def _known_tools(subject: Subject) -> set[str]:
    """The names of the tools that are on the canvas, were on offer or were called."""
    flow = subject.helpers.graph()
    known = set(flow.tools if flow else ())
    for node in flow.nodes if flow else ():
        known.update(node.tools)
    for reply in subject.replies:
        known.update(reply.offered_tools or ())
    for call in subject.tools:
        known.update(name for name in (call.name, call.alias, call.real_name) if name)
    return known
