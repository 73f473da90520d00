"""Results for a public place: what happened to each check, and nothing that anyone said."""

from dataclasses import replace

from forjinn_spec.model import Cause, Status, ToolCall, Verdict
from forjinn_spec.results import Attempt, CaseInfo, CaseResult, TurnResult
from forjinn_spec.text import figure, fingerprint

_WHAT_HAPPENED = {Status.PASS: "held", Status.FAIL: "did not hold", Status.SKIP: "could not run"}
_ERRORS = {
    Cause.HOST: "the server could not be reached",
    Cause.CHATFLOW: "the server refused the chatflow or its key",
    Cause.CONNECTION: "the connection broke",
    Cause.TIMEOUT: "no complete reply came in time",
    Cause.NOT_RUN: "not run",
    Cause.FAIL_FAST: "not run",
}


def public_case(case: CaseInfo) -> CaseInfo:
    if not case.named_by_content:
        return replace(case, description="")
    name = f"case {fingerprint(case.id, 10)}"
    return replace(case, name=name, description="", named_by_content=False)


def _verdict(verdict: Verdict) -> Verdict:
    """Even what was expected goes: it quotes the ideal answer, or a tool's arguments."""
    found = f"{verdict.check} {_WHAT_HAPPENED.get(verdict.status, 'gave no verdict')}"
    if verdict.score is not None and verdict.threshold is not None:
        found += f": it scored {verdict.score:.2f}, and needs {figure(verdict.threshold)}"
    span = verdict.span and replace(verdict.span, excerpt="")
    calls = tuple(replace(call, prompt="", raw_reply="") for call in verdict.judge_calls)
    return replace(verdict, expected="", found=found, remedy="", doubt="", span=span, judge_calls=calls, options=None)


def _turn(turn: TurnResult) -> TurnResult:
    return replace(
        turn,
        prompt="",
        answer=None,
        verdicts=tuple(map(_verdict, turn.verdicts)),
        tools=tuple(ToolCall(call.name, alias=call.alias, node=call.node) for call in turn.tools),
        nodes=turn.nodes and tuple(replace(node, output="") for node in turn.nodes),
        sources=(),
        reference=None,
    )


def _attempt(attempt: Attempt) -> Attempt:
    error = attempt.error and _ERRORS.get(attempt.cause or Cause.REPLY, "the agent's run ended in an error")
    turns, verdicts = tuple(map(_turn, attempt.turns)), tuple(map(_verdict, attempt.verdicts))
    return replace(attempt, turns=turns, verdicts=verdicts, error=error, remedy="")


def public_result(result: CaseResult) -> CaseResult:
    clean = replace(result, case=public_case(result.case), attempts=tuple(map(_attempt, result.attempts)))
    if clean.known_issue and clean.status is Status.FAIL:
        return replace(clean, message="fixed: remove the mark known_issue")
    if not clean.telling or clean.known_issue:  # A reason may hold a row's values.
        return replace(clean, message="known issue" if clean.known_issue else "skipped on purpose")
    if clean.status is Status.PASS:
        return clean
    words = [f"{clean.passes} of {len(clean.attempts)} passed"] * (len(clean.attempts) > 1)
    telling = (v.found for v in clean.telling.all_verdicts() if v.status is clean.telling.status and not v.warning)
    return replace(clean, message=": ".join([*words, clean.telling.error or next(telling, "see the private report")]))
