"""Budgets: tokens, time and money."""

from collections.abc import Callable
from dataclasses import dataclass

from forjinn_spec.checks.base import Check, Example, Invalid, option, verdict
from forjinn_spec.checks.subject import Missing, Subject
from forjinn_spec.model import ModelCall, Reply, Verdict, cost_of
from forjinn_spec.text import count, figure, quoted

_NO_USAGE = "the reply does not report its tokens"
_USAGE_REMEDY = "classic chatflows and structured output report none; remove this check there"


def _tally(subject: Subject, measure: Callable[[ModelCall], float | None]) -> tuple[float, bool]:
    """The sum of what is known, and whether that is all of it."""
    parts = [measure(call) for reply in subject.replies for call in reply.model_calls or ()]
    whole = not subject.hidden and None not in parts and all(reply.model_calls is not None for reply in subject.replies)
    return sum(part or 0 for part in parts), whole


def _spent(tokens: int) -> Reply:
    call = ModelCall(tokens + 10, tokens, 10, input_price=0.00001, output_price=0.00003)
    return Reply("Done.", model_calls=(call,))


@dataclass(frozen=True, kw_only=True)
class MaxTokens(Check):
    """The agent used at most this many tokens, counting each model call once."""

    total: int | None = option("Input and output together.", None, minimum=0)
    input: int | None = option("Tokens that models read.", None, minimum=0)
    output: int | None = option("Tokens that models wrote.", None, minimum=0)
    tool_calls: int | None = option("Tokens of the model calls that asked for a tool.", None, minimum=0)
    known_as = ("TokenBudget",)
    example = Example("max_tokens: 500", _spent(100), _spent(900))

    def __post_init__(self) -> None:
        if self.total is self.input is self.output is self.tool_calls is None:
            raise Invalid("this check has no limit, so it could never fail", "write max_tokens: 500")

    def evaluate(self, subject: Subject) -> Verdict:
        budgets: list[tuple[int | None, str, Callable[[ModelCall], float | None]]] = [
            (self.total, "token", lambda call: call.total),
            (self.input, "input token", lambda call: call.input),
            (self.output, "output token", lambda call: call.output),
            (
                self.tool_calls,
                "tool-call token",
                lambda c: None if c.input is None else c.asked_for_tool * (c.total or 0),
            ),
        ]
        known = True
        for limit, noun, measure in budgets:
            if limit is not None:
                used, whole = _tally(subject, measure)
                known &= whole
                amount = f"it used {'' if whole else 'at least '}{figure(used)}"
                found = verdict(used <= limit, f"the agent to use at most {count(limit, noun)}", amount)
                if used > limit:
                    return found
        if not known:
            raise Missing(
                subject.hidden or _NO_USAGE,
                _USAGE_REMEDY if not subject.hidden else "check the flow that does the work",
            )
        return found


@dataclass(frozen=True, kw_only=True)
class MaxCost(Check):
    """The agent's tokens cost at most this much, by `prices` in forjinn.yaml or else by the server's prices."""

    amount: float = option("The most that it may cost, in the currency of the prices.", minimum=0)
    example = Example("max_cost: 0.005", _spent(100), _spent(900))

    def evaluate(self, subject: Subject) -> Verdict:
        cost, whole = _tally(subject, lambda call: cost_of(call, subject.helpers.prices))
        holds = cost <= self.amount + 1e-12
        if holds and not whole:
            if not _tally(subject, lambda call: call.input)[1]:
                raise Missing(subject.hidden or _NO_USAGE, _USAGE_REMEDY)
            calls = [call for reply in subject.replies for call in reply.model_calls or ()]
            unpriced = {call.model for call in calls if cost_of(call, subject.helpers.prices) is None}
            raise Missing(f"there is no price for {quoted(sorted(unpriced))}", "add it under `prices` in forjinn.yaml")
        return verdict(holds, f"the run to cost at most {figure(self.amount)}", f"it cost {figure(cost)}")


@dataclass(frozen=True, kw_only=True)
class _Timed(Check):
    seconds: float = option("The most seconds allowed.", minimum=0)

    def within(self, taken: float, what: str) -> Verdict:
        expected = f"{what} within {count(self.seconds, 'second')}"
        return verdict(taken <= self.seconds, expected, f"it took {count(round(taken, 3), 'second')}")


class MaxSeconds(_Timed):
    """The reply took at most this long; beside `turns`, all replies together. Waiting for a retry does not count."""

    known_as = ("LatencyBudget",)
    example = Example("max_seconds: 5", Reply("Done.", seconds=1.2), Reply("Done.", seconds=9.0))

    def evaluate(self, subject: Subject) -> Verdict:
        if any(reply.seconds is None for reply in subject.replies):
            raise Missing("no time is known for this reply", "use it on a prompt, or on an Agent or LLM node")
        return self.within(sum(reply.seconds or 0 for reply in subject.replies), "the agent to answer")


class MaxFirstTokenSeconds(_Timed):
    """Each streamed answer began within this time. Needs `streaming: true`."""

    example = Example(
        "max_first_token_seconds: 2", Reply("Hi.", first_token_seconds=0.4), Reply("Hi.", first_token_seconds=3.0)
    )

    def evaluate(self, subject: Subject) -> Verdict:
        times = [reply.first_token_seconds for reply in subject.replies]
        slowest = max(time or 0 for time in times)
        if None in times and slowest <= self.seconds:
            raise Missing("the answer was not streamed", "set `streaming: true`, on a flow that can stream")
        return self.within(slowest, "the answer to begin")
