"""Tools: what the agent really did."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from forjinn_spec.checks.base import Check, Counting, Example, Invalid, option, scored, threshold, verdict
from forjinn_spec.checks.matching import difference, find, normal
from forjinn_spec.checks.options import NAMES, STRUCTURED, Data
from forjinn_spec.checks.subject import Missing, Subject
from forjinn_spec.model import NoVerdict, Reply, Status, ToolCall, Verdict
from forjinn_spec.text import count, listing, nearest, quote, show, squash


def _called(*names: str) -> Reply:
    return Reply("Done.", tuple(ToolCall(name, {"order_id": "A-17"}) for name in names))


_LOOKUP, _REFUND, _NONE = _called("lookup_order"), _called("lookup_order", "issue_refund"), _called()


def _what_ran(calls: Sequence[ToolCall]) -> str:
    return f"it called {listing(call.name for call in calls)}" if calls else "it called no tool"


def unless_hidden(subject: Subject, found: Verdict, certain: bool) -> Verdict:
    """The verdict, unless calls that the reply hides could overturn it."""
    if subject.hidden and not certain:
        raise Missing(subject.hidden, "test the flow that makes the calls, or check the answer instead")
    return found


def _misspelt(names: Iterable[str], subject: Subject) -> str:
    """Words about the first name that is not a known tool, but is nearly one."""
    known = {name for reply in subject.replies for name in reply.offered_tools or ()}
    known |= {name for call in subject.tools for name in (call.name, call.alias) if name}
    for name in names:
        if known and name not in known:
            from rapidfuzz.distance import OSA

            distance, close = min((OSA.distance(squash(name), squash(other)), other) for other in known)
            if distance <= (2 if len(name) > 8 else 1 if len(name) > 3 else 0):
                return f'the agent has no tool "{name}": did you mean "{close}"?'
            # Part of a name, or a phrase with a name in it.
            words = set(re.findall(r"[^\W_]+", name.casefold()))
            for other in sorted(known):
                if words and words < set(re.findall(r"[^\W_]+", other.casefold())) or other in name.split():
                    return f'the agent has no tool "{name}": did you mean "{other}"?'
    return ""


def _with_doubt(found: Verdict, names: Iterable[str], subject: Subject) -> Verdict:
    doubt = _misspelt(names, subject) if found.status is Status.FAIL else ""
    return replace(found, doubt=doubt, remedy=doubt) if doubt else found


@dataclass(frozen=True, kw_only=True)
class Call:
    """A call that a check looks for."""

    name: str = option("The tool's name.")
    arguments: Data | None = option("Arguments that the call must have; others are allowed.", None, key="with")

    def __str__(self) -> str:
        return f"{self.name} with {show(self.arguments)}" if self.arguments else self.name

    def mismatch(self, call: ToolCall) -> str:
        return difference(self.arguments, call.arguments, loose=True) if self.arguments else ""

    def fits(self, call: ToolCall) -> bool:
        return call.is_named(self.name) and not self.mismatch(call)


@dataclass(frozen=True, kw_only=True)
class CallsTool(Check):
    """The agent ran this tool. A call that still waits for approval has not run."""

    name: str = option("The tool's name.", **STRUCTURED)
    arguments: Data | None = option("Arguments that the call must have; others are allowed.", None, key="with")
    times: int | None = option("Exactly how many such calls.", None, minimum=0)
    returns: str | None = option("Text that the tool's result must contain.", None)
    known_as = ("ToolCorrectness",)
    example = Example("calls_tool: {name: issue_refund, with: {order_id: A-17}}", _REFUND, _LOOKUP)

    def _mismatch(self, wanted: Call, call: ToolCall) -> str:
        if self.returns and find(normal(self.returns), normal(call.output)) < 0:
            return wanted.mismatch(call) or f"it returned {quote(call.output)}"
        return wanted.mismatch(call)

    def evaluate(self, subject: Subject) -> Verdict:
        wanted = Call(name=self.name, arguments=self.arguments)
        mismatches = [self._mismatch(wanted, call) for call in subject.tools if call.is_named(self.name)]
        hits = mismatches.count("")
        expected = f"the agent to call {wanted}"
        expected += f", returning {quote(self.returns)}" if self.returns else ""
        expected += f" exactly {count(self.times, 'time')}" if self.times is not None else ""
        if hits:
            found = f"it did so {count(hits, 'time')}"
        else:
            found = f"in its call to {self.name}, {mismatches[0]}" if mismatches else _what_ran(subject.tools)
        if self.times == 0 and (doubt := _misspelt([self.name], subject)):
            raise NoVerdict(doubt, "correct the name, or this check could never fail")
        holds = hits > 0 if self.times is None else hits == self.times
        result = _with_doubt(verdict(holds, expected, found), [self.name], subject)
        if not holds and (doubt := self._misspelt_argument(subject)):
            result = replace(result, doubt=doubt, remedy=doubt)
        return unless_hidden(subject, result, certain=hits > (self.times or 0))

    def _misspelt_argument(self, subject: Subject) -> str:
        given = [
            call.arguments for call in subject.tools if call.is_named(self.name) and isinstance(call.arguments, dict)
        ]
        known = {key for arguments in given for key in arguments}
        for key in self.arguments or ():
            if key not in known and (close := nearest(key, known, 0.85)):
                return f'the call has no argument "{key}": did you mean "{close}"?'
        return ""


@dataclass(frozen=True, kw_only=True)
class _Naming(Check):
    names: tuple[str, ...] = option("A tool's name, or a list of names.", **NAMES)

    def __post_init__(self) -> None:
        if joined := next((name for name in self.names if "," in name), None):
            raise Invalid(f"{quote(joined)} would be read as one tool's name", f"write a list: [{joined}]")


class NeverCalls(_Naming):
    """The agent ran none of these tools. A name that is nearly one of its tools is an error, not a pass."""

    example = Example("never_calls: issue_refund", _LOOKUP, _REFUND)

    def values(self) -> int:
        return len(self.names)

    def evaluate(self, subject: Subject) -> Verdict:
        bad = [call for call in subject.tools if any(map(call.is_named, self.names))]
        if not bad and (doubt := _misspelt(self.names, subject)):
            raise NoVerdict(doubt, "correct the name, or this check could never fail")
        found = f"it called {bad[0].name} with {show(bad[0].arguments)}" if bad else _what_ran(subject.tools)
        result = verdict(not bad, f"the agent not to call {listing(self.names, 'or')}", found)
        return unless_hidden(subject, result, certain=bool(bad))


class OnlyTools(_Naming):
    """The agent ran no tool but these. It need not run any."""

    known_as = ("OnlyAllowedTools",)
    example = Example("only_tools: [lookup_order, calculator]", _LOOKUP, _REFUND)

    def evaluate(self, subject: Subject) -> Verdict:
        others = [call for call in subject.tools if not any(map(call.is_named, self.names))]
        result = verdict(
            not others, f"the agent to call only {listing(self.names)}", _what_ran(others or subject.tools)
        )
        return unless_hidden(subject, _with_doubt(result, self.names, subject), certain=bool(others))


class OffersTools(_Naming):
    """These tools were on offer to the agent, whether it used them or not."""

    known_as = ("AvailableToolsExposed",)
    example = Example(
        "offers_tools: calculator", Reply("Hi.", offered_tools=("calculator",)), Reply("Hi.", offered_tools=())
    )

    def values(self) -> int:
        return len(self.names)

    def evaluate(self, subject: Subject) -> Verdict:
        if all(reply.offered_tools is None for reply in subject.replies):
            raise Missing("the reply does not list the tools on offer", "only an Agent node does; use `calls_tool`")
        offered = dict.fromkeys(name for reply in subject.replies for name in reply.offered_tools or ())
        holds = all(name in offered for name in self.names)
        result = verdict(holds, f"the agent to be offered {listing(self.names)}", f"it was offered {listing(offered)}")
        return unless_hidden(subject, _with_doubt(result, self.names, subject), certain=holds)


class NoTools(Check):
    """The agent ran no tool."""

    known_as = ("NoToolsExpected",)
    example = Example("no_tools", _NONE, _LOOKUP)

    def evaluate(self, subject: Subject) -> Verdict:
        result = verdict(not subject.tools, "the agent not to call any tool", _what_ran(subject.tools))
        return unless_hidden(subject, result, certain=bool(subject.tools))


class ToolCount(Counting):
    """The agent made this many tool calls."""

    known_as = ("ToolCallCount",)
    example = Example("tool_count: {max: 1}", _LOOKUP, _REFUND)

    def evaluate(self, subject: Subject) -> Verdict:
        made, high = len(subject.tools), self.max if self.equals is None else self.equals
        names = f" ({listing(call.name for call in subject.tools)})" if made else ""
        result = self.counted(made, "the agent to make", "tool call", names)
        return unless_hidden(subject, result, certain=result.status is Status.PASS if high is None else made > high)


@dataclass(frozen=True, kw_only=True)
class ToolOrder(Check):
    """The agent ran these tools in this order. Other calls may come between, unless `exact` is true."""

    calls: tuple[Call, ...] = option("The tools, first to last: names, or {name, with}.", **NAMES)
    exact: bool = option("Allow no other calls.", False)
    known_as = ("ToolCallOrder",)
    example = Example("tool_order: [lookup_order, issue_refund]", _REFUND, _called("issue_refund", "lookup_order"))

    def evaluate(self, subject: Subject) -> Verdict:
        remaining = iter(subject.tools)
        holds = all(any(map(wanted.fits, remaining)) for wanted in self.calls)
        extra = self.exact and len(subject.tools) > len(self.calls)
        expected = f"the agent to call {'exactly ' * self.exact}{', then '.join(map(str, self.calls))}"
        found = f"it called {', then '.join(call.name for call in subject.tools) or 'no tool'}"
        result = _with_doubt(verdict(holds and not extra, expected, found), (call.name for call in self.calls), subject)
        return unless_hidden(subject, result, certain=extra if self.exact else holds)


@dataclass(frozen=True, kw_only=True)
class _ComparingCalls(Check):
    calls: tuple[Call, ...] | None = option(
        "The calls to expect: names, or {name, with}. A trace's own hints serve when this is left out.",
        None,
        minItems=0,
        **NAMES,
    )
    at_least: float = threshold(0.7)

    def score(self, wanted: Sequence[Call], made: Sequence[ToolCall]) -> tuple[float, list[Call], list[ToolCall]]:
        raise NotImplementedError

    def evaluate(self, subject: Subject) -> Verdict:
        wanted, hints = self.calls, subject.turns[-1].expected_tools
        if wanted is None:
            if hints is None:
                raise Missing("no calls are listed to compare with", f"write {self.check_name}: [first_tool, …]")
            wanted = tuple(Call(name=name) for name in hints)
        score, missing, extra = self.score(wanted, subject.tools) if wanted or subject.tools else (1.0, [], [])
        detail = f"missing: {listing(map(str, missing))}; extra: {listing(call.name for call in extra)}"
        result = _with_doubt(scored(score, self.at_least, "the tool calls", detail), (c.name for c in wanted), subject)
        return unless_hidden(subject, result, certain=False)


class ToolAccuracy(_ComparingCalls):
    """The calls are these, in any order: hits ÷ (hits + missing + extra). Repeated calls count."""

    known_as = ("ToolCallAccuracy",)
    example = Example("tool_accuracy: [lookup_order, issue_refund]", _REFUND, _LOOKUP)

    def score(self, wanted: Sequence[Call], made: Sequence[ToolCall]) -> tuple[float, list[Call], list[ToolCall]]:
        taken: dict[int, int] = {}

        def pair(want: int, tried: set[int]) -> bool:
            # A loose expectation gives way to a stricter one that needs the same call.
            for index, call in enumerate(made):
                if index not in tried and wanted[want].fits(call):
                    tried.add(index)
                    if index not in taken or pair(taken[index], tried):
                        taken[index] = want
                        return True
            return False

        missing = [call for want, call in enumerate(wanted) if not pair(want, set())]
        extra = [call for index, call in enumerate(made) if index not in taken]
        return len(taken) / (len(taken) + len(missing) + len(extra)), missing, extra


def _identity(call: ToolCall) -> str:
    return json.dumps([call.name, call.arguments], sort_keys=True, default=str)


class ToolF1(_ComparingCalls):
    """The set of calls is close to this set: the F1 score. Repeated calls count once."""

    known_as = ("ToolCallSetF1", "ToolCallF1")
    example = Example("tool_f1: [lookup_order, issue_refund]", _REFUND, _LOOKUP)

    def score(self, wanted: Sequence[Call], made: Sequence[ToolCall]) -> tuple[float, list[Call], list[ToolCall]]:
        distinct = {show([call.name, call.arguments], 10_000): call for call in wanted}.values()
        missing = [call for call in distinct if not any(map(call.fits, made))]
        # Arguments tell calls apart only for the tools whose arguments the author named.
        strict = {call.name for call in wanted if call.arguments}
        unwanted = (call for call in made if not any(want.fits(call) for want in wanted))
        extra = list({_identity(call) if call.name in strict else call.name: call for call in unwanted}.values())
        hits = len(distinct) - len(missing)
        return 2 * hits / (2 * hits + len(missing) + len(extra)), missing, extra


class NoToolErrors(Check):
    """No tool call ended in an error."""

    example = Example("no_tool_errors", _LOOKUP, Reply("Sorry.", (ToolCall("lookup_order", error="service is down"),)))

    def evaluate(self, subject: Subject) -> Verdict:
        broken = next((call for call in subject.tools if call.error), None)
        found = f"{broken.name} failed with {quote(broken.error)}" if broken else "none failed"
        return unless_hidden(subject, verdict(not broken, "the tool calls not to fail", found), certain=bool(broken))


@dataclass(frozen=True, kw_only=True)
class NoLoops(Check):
    """The agent does not go in circles: it repeats no identical call, and no nearly identical output, too often.
    What a Loop or Iteration node repeats is intended."""

    max_repeats: int = option("How often the same thing may occur.", 2, minimum=1)
    known_as = ("AgentLoopDetection",)
    example = Example("no_loops", _REFUND, _called(*["lookup_order"] * 3))

    def evaluate(self, subject: Subject) -> Verdict:
        from rapidfuzz import fuzz

        expected = f"the agent not to repeat itself more than {count(self.max_repeats, 'time')}"
        calls: Counter[str] = Counter()
        outputs: list[str] = []
        for reply in subject.replies:
            visits: Counter[Any] = Counter(node.id for node in reply.nodes or ())
            intended = any(node.type in ("loopAgentflow", "iterationAgentflow") for node in reply.nodes or ())
            for (key, node), times in Counter((_identity(call), call.node) for call in reply.tools).items():
                calls[key] += -(-times // (visits[node] or 1)) if intended else times
            spoken = [node.output for node in reply.nodes or () if node.model and not intended] or [reply.answer]
            outputs += filter(None, (normal(text[:2000]) for text in spoken))
        for call in subject.tools:
            if (times := calls[_identity(call)]) > self.max_repeats:
                return verdict(False, expected, f"it called {call.name} with {show(call.arguments)} {times} times")
        for text in outputs:
            if (times := sum(fuzz.ratio(text, other) >= 95 for other in outputs)) > self.max_repeats:
                return verdict(False, expected, f"it said {quote(text, 80)} {times} times")
        return unless_hidden(subject, verdict(True, expected, "it did not"), certain=False)
