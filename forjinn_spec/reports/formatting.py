"""The sentences that all reports share."""

from collections.abc import Iterator

from forjinn_spec.analysis.stats import Spread
from forjinn_spec.analysis.summary import Rollup, Summary
from forjinn_spec.diagnostics import render
from forjinn_spec.model import Status, Verdict
from forjinn_spec.results import Attempt, CaseResult, Gate, RunInfo, TurnResult
from forjinn_spec.text import clip, count, figure, percent, printable, quoted, show

_MODES = {
    "demo": "This run used the built-in demo agent, not a real server.",
    "replay": "This run was replayed from recordings. No agent was called.",
}


def mode_note(info: RunInfo) -> str:
    return _MODES.get(info.mode, "")


def counts(cases: Rollup) -> str:
    others = ((cases.failed, f"{cases.failed:,} failed"), (cases.errors, count(cases.errors, "error")))
    parts = [words for number, words in (*others, (cases.skipped, f"{cases.skipped:,} skipped")) if number]
    return ", ".join([f"{cases.passed:,} passed", *parts, f"of {cases.total:,}"])


def pass_rate(summary: Summary) -> str:
    if not summary.interval:
        return "No pass rate: no case was judged"
    low, high = map(percent, summary.interval)
    return f"Pass rate {percent(summary.cases.pass_rate)} (95% interval {low} to {high})"


def gate_line(gate: Gate) -> str:
    line = f"Gate {'met' if gate.met else 'MISSED'}: {gate.name} is {percent(gate.figure)}, wanted {gate.wanted}"
    return f"{line} ({gate.note})" if gate.note else line


def amount(value: float | None, digits: int = 6) -> str:
    return "unknown" if value is None else figure(round(value, digits))


def total(spread: Spread, digits: int = 6) -> str:
    if spread.known and spread.unknown:
        return f"at least {amount((spread.mean or 0) * spread.known, digits)}"
    return amount(spread.sum, digits)


def notes(info: RunInfo, summary: Summary) -> Iterator[str]:
    """What a reader of the counts alone would miss."""
    if summary.not_run:
        yield f"{count(summary.not_run, 'case')} not run, counted among the errors."
    if info.left_out:
        yield f"--max-cases left out {count(info.left_out, 'case')}."
    if info.shard:
        yield f"This is shard {info.shard}; `forjinn-spec merge` joins the shards' JSON reports."
    for number, noun, rest in (
        (summary.overall.skipped, "check", "could not run"),
        (summary.flaky, "case", "flaky"),
        (summary.warnings, "warning", "from checks under `warn`"),
    ):
        if number:
            yield f"{count(number, noun)} {rest}."
    if summary.unverified_nodes:
        names = quoted(summary.unverified_nodes)
        yield f"Not verified: no case visited {names}, and the key may not read the flow. Check the spelling."
    if summary.judge_calls:
        yield f"Judge: {count(summary.judge_calls, 'call')}; its own tokens: {amount(summary.judge_tokens)}."


def closing(info: RunInfo, summary: Summary) -> list[str]:
    lines = [counts(summary.cases), pass_rate(summary), *notes(info, summary), *map(gate_line, info.gates)]
    return list(filter(None, [*lines, mode_note(info), info.conclusion]))


def worst_first(rollups: dict[str, Rollup]) -> list[tuple[str, Rollup]]:
    return sorted(rollups.items(), key=lambda item: item[1].pass_rate or 0)


def place(result: CaseResult) -> str:
    return f"{result.case.file}:{result.case.line}"


def tally(result: CaseResult) -> str:
    return f"{result.passes} of {len(result.attempts)}{', flaky' * result.flaky}" if len(result.attempts) > 1 else ""


def path_of(turn: TurnResult) -> str:
    return "not listed in the reply" if turn.nodes is None else " → ".join(node.label for node in turn.nodes)


def _labelled(label: str, text: str, limit: int) -> str:
    return f"{label + ':':<8}" + printable(clip(text, limit)).replace("\n", "\n      | ")


def _tools_of(turn: TurnResult) -> str:
    calls = [call.name + ("" if call.arguments is None else f" {show(call.arguments)}") for call in turn.tools]
    return "; ".join(calls + [f"unknown: {turn.tools_hidden}"] * bool(turn.tools_hidden)) or "none"


def remedy_for(verdict: Verdict) -> str:
    return verdict.remedy or "fix the flow, or change this check if the agent is right" * (
        verdict.status is Status.FAIL
    )


def verdict_text(verdict: Verdict) -> str:
    lead = {Status.SKIP: f"{verdict.check} could not run: ", Status.ERROR: f"{verdict.check} has no verdict: "}
    message = "warning: " * verdict.warning + lead.get(verdict.status, "") + verdict.message
    return render(verdict.span, message, remedy_for(verdict))


def unpassed(verdicts: Iterator[Verdict] | tuple[Verdict, ...]) -> list[str]:
    return list(dict.fromkeys(verdict_text(v) for v in verdicts if v.status is not Status.PASS))


def _attempt_lines(attempt: Attempt, limit: int) -> Iterator[str]:
    """The turns that went wrong. A verdict on the whole conversation needs them all."""
    overall = unpassed(attempt.verdicts)
    for number, turn in enumerate(attempt.turns, 1):
        own = unpassed(turn.verdicts)
        if own or overall or turn.simulated or (attempt.error and number == len(attempt.turns)):
            if len(attempt.turns) > 1:
                yield f"turn {number}{' (simulated user)' * turn.simulated}"
            yield from [_labelled("prompt", turn.prompt, limit)] * bool(turn.prompt)
            if turn.answer is not None:
                yield _labelled("answer", turn.answer if turn.answer.strip() else "(blank)", limit)
                yield _labelled("tools", _tools_of(turn), limit)
                yield _labelled("path", path_of(turn), limit)
            yield from own
    yield from overall
    if attempt.error:
        yield render(None, attempt.error, attempt.remedy)


def explanation(result: CaseResult, limit: int = 1500) -> str:
    """Where, what was expected, what happened and what to do: the same on the console and in JUnit."""
    lines = [printable(result.message)] if len(result.attempts) != 1 or result.known_issue else []
    lines += _attempt_lines(result.telling, limit) if result.telling else ()
    return "\n".join(filter(None, [*lines, result.hint and f"hint: {result.hint}"]))
