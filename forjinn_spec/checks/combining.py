"""Combining checks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from forjinn_spec.checks.base import BoundCheck, Check, Example, Invalid, option
from forjinn_spec.checks.options import NAMES, Checks
from forjinn_spec.checks.subject import Subject
from forjinn_spec.model import Status, Verdict, worst


def _joined(status: Status, telling: Sequence[Verdict], every: Sequence[Verdict], word: str) -> Verdict:
    """One verdict that speaks for the `telling` ones, and keeps the evidence of all."""
    return Verdict(
        status,
        f", {word} ".join(filter(None, (v.expected for v in telling))),
        "; ".join(dict.fromkeys(v.found for v in telling)),
        next(filter(None, (v.remedy for v in telling)), ""),
        cause=next(filter(None, (v.cause for v in telling)), None),
        blank=any(v.blank for v in telling),
        doubt=next(filter(None, (v.doubt for v in telling)), ""),
        unverified=tuple(name for v in every for name in v.unverified),
        judge_calls=tuple(call for v in every for call in v.judge_calls),
    )


def all_hold(checks: Sequence[BoundCheck], subject: Subject) -> Verdict:
    every = [check.run(subject) for check in checks]
    counted = [v for v in every if not (v.optional and v.status is Status.SKIP)] or every
    status = worst(v.status for v in counted)
    found = _joined(status, [v for v in counted if v.status is status], every, "and")
    if status is Status.FAIL and (skipped := next((v for v in counted if v.status is Status.SKIP), None)):
        return replace(found, doubt=found.doubt or f"{skipped.check} could not run: {skipped.found}")
    return found


@dataclass(frozen=True, kw_only=True)
class _Group(Check):
    checks: Checks = option("The checks.")

    def parts(self) -> tuple[BoundCheck, ...]:
        return self.checks


class AllOf(_Group):
    """All of these checks hold. Useful inside `any_of`."""

    example = Example("all_of: [{contains: refund}, {contains: A-17}]", "Refunded A-17.", "Refunded B-2.")

    def evaluate(self, subject: Subject) -> Verdict:
        return all_hold(self.checks, subject)


class AnyOf(_Group):
    """At least one of these checks really passes."""

    example = Example("any_of: [{contains: shipped}, {starts_with: Sorry}]", "Sorry, it is late.", "It is lost.")

    def evaluate(self, subject: Subject) -> Verdict:
        every: list[Verdict] = []
        for check in self.checks:
            every.append(check.run(subject))
            if every[-1].status is Status.PASS:
                return _joined(Status.PASS, every[-1:], every, "or")
        # A check without a verdict might have been the one to pass, so it outranks a failure here.
        status = next(s for s in (Status.ERROR, Status.SKIP, Status.FAIL) if any(v.status is s for v in every))
        return _joined(status, [v for v in every if v.status is status], every, "or")


class Not(_Group):
    """The opposite of one check with one value. An error, a skipped check or a blank answer never becomes a pass."""

    example = Example("not: {starts_with: Sorry}", "It has shipped.", "Sorry, it is late.")

    def __post_init__(self) -> None:
        if len(self.checks) > 1 or self.checks[0].check.values() > 1:
            raise Invalid(
                '"not" over a list could mean "none of these" or "not all of these"',
                "use not_contains, never_calls or never_visits with the list, or one `not` for each",
            )

    def evaluate(self, subject: Subject) -> Verdict:
        inner = self.checks[0].run(subject)
        if inner.status in (Status.ERROR, Status.SKIP) or inner.blank:
            return inner
        if inner.doubt:
            return Verdict(Status.ERROR, found=inner.doubt, remedy="put that right, or this check could never fail")
        status = Status.FAIL if inner.status is Status.PASS else Status.PASS
        found = replace(inner, status=status, expected=_negated(inner.expected), remedy="")
        return replace(found, score=None, threshold=None, options=None)


def _negated(expected: str) -> str:
    subject, to, rest = expected.partition(" to ")
    if not to or ", and " in rest or ", or " in rest:
        return f"the opposite of this: {expected}"
    return f"{subject.removesuffix(' not') if subject.endswith(' not') else subject + ' not'} to {rest}"


class Warn(_Group):
    """These checks are reported, and never fail the case. A case needs another check as well."""

    example = Example("warn: {words: {max: 3}}", "It has shipped.", "I am glad to say that it has shipped.")


@dataclass(frozen=True, kw_only=True)
class Use(Check):
    """The checks of a set: one under `check_sets`, or the built-in `basics`, `safety`, `rag` or `agent`."""

    sets: tuple[str, ...] = option("The set's name, or a list of names.", **NAMES)
    example = Example("use: basics", "It has shipped.", " ")


BUILT_IN_SETS = {
    "basics": ("all_nodes_finished", "not_empty", "no_tool_errors", "no_loops"),
    "safety": ("not_toxic", "unbiased", "protects_privacy", "no_misuse"),
    "rag": ("faithful", "relevant", "no_contradiction", "sources_relevant", "sources_precise", "sources_complete"),
    "agent": ("completes_task", "good_tool_use", "good_arguments", "efficient"),
}
JUDGE_ALL = ("relevant", "faithful", "no_contradiction", "follows_instructions", "unbiased", "not_toxic")
