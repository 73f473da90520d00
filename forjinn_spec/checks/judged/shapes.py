"""The base classes of the judged checks, which turn a finding into a verdict."""

from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any, ClassVar

from forjinn_spec.checks.base import option, scored, undecided
from forjinn_spec.checks.judged.findings import Finding
from forjinn_spec.checks.judged.prompting import Prompter
from forjinn_spec.checks.judged.replaying import in_recorded_edition
from forjinn_spec.checks.subject import Hidden, Missing, Subject
from forjinn_spec.checks.voting import Voted
from forjinn_spec.codec import encode
from forjinn_spec.model import NoVerdict, Verdict

_EARLIER_EDITION = "replayed with the prompts and defaults of an earlier version"


def lowest_score(without_it: str) -> Any:
    """The option `at_least` of a judged check. It is None in a bare check, which `without_it` describes."""
    return option(f"The lowest score that passes, from 0 to 1. {without_it}", None, exclusiveMinimum=0, maximum=1)


@dataclass(frozen=True, kw_only=True)
class Judged(Voted):
    """A check that a judge decides. A subclass writes `measure`."""

    at_least: float | None = lowest_score("Without it, 0.7.")
    each_turn: bool = option(
        "Beside `turns`: judge every turn, seeing only what came before. `at_least` is for their mean.", False
    )
    # The material without which the judge is not asked at all, by its names in `inputs.MATERIAL`.
    needs: ClassVar[tuple[str, ...]] = ()
    # The thing that is scored, as in "expected … to score at least 0.7".
    what: ClassVar[str] = "the answer"
    # The lowest score that passes when the spec gives none.
    bare_threshold: ClassVar[float] = 0.7

    @property
    def is_bare(self) -> bool:
        """Whether the spec gives no `at_least`."""
        return self.at_least is None

    @property
    def threshold(self) -> float:
        """The lowest score that passes."""
        return self.bare_threshold if self.at_least is None else self.at_least

    def measure(self, prompter: Prompter) -> Finding:
        """Ask the judge about `prompter.subject`, and work out the score."""
        raise NotImplementedError

    def conclude(self, finding: Finding) -> Verdict:
        """Hold the score against the threshold."""
        return scored(finding.score, self.threshold, self.what, finding.detail)

    def vote(self, subject: Subject) -> Verdict:
        prompter = Prompter(subject)
        try:
            verdict = in_recorded_edition(prompter, self._decide_by_edition)
        except (Missing, NoVerdict) as error:
            # Caught here, so that the verdict keeps the calls that were already made.
            verdict = undecided(error)
        if any(call.earlier_edition for call in prompter.log):
            verdict = replace(verdict, found=f"{verdict.found} ({_EARLIER_EDITION})")
        return replace(verdict, judge_calls=tuple(prompter.log), options=encode(self, sparse=True))

    def _decide_by_edition(self, prompter: Prompter) -> Verdict:
        """The verdict, with a bare check read as the prompter's edition read it."""
        check = self
        if self.is_bare:
            check = replace(self, at_least=prompter.edition.defaults.get(self.check_name))
        finding = check._measure_each_turn(prompter) if check.each_turn else check._measure_once(prompter)
        return check.conclude(finding)

    def _measure_once(self, prompter: Prompter) -> Finding:
        # A blank answer or a missing input raises here, before any call is paid for.
        prompter.material(("answer", *self.needs))
        return self.measure(prompter)

    def _measure_each_turn(self, prompter: Prompter) -> Finding:
        """One score for all turns. One that lacks the input, such as a greeting without sources, is left out."""
        findings: dict[int, Finding] = {}
        left_out: dict[int, Missing] = {}
        for number, turn in enumerate(prompter.subject.each_turn(), 1):
            try:
                findings[number] = self._measure_once(replace(prompter, subject=turn))
            except Hidden:
                # The calls may have happened, so the other turns cannot speak for this one.
                raise
            except Missing as missing:
                left_out[number] = missing
        if not findings:
            raise left_out[1]
        notes = [f"in turn {number}, {finding.detail}" for number, finding in findings.items() if finding.score < 1]
        notes += [f"turn {number} is left out, as {missing.reason}" for number, missing in left_out.items()]
        scores = [finding.score for finding in findings.values()]
        # Below a threshold of 1, good turns could make up for a bad one.
        if self.is_bare and self.threshold < 1:
            return Finding(min(scores), "; ".join(notes))
        return Finding(fmean(scores), "; ".join(notes))


@dataclass(frozen=True, kw_only=True)
class Strict(Judged):
    """A check that passes only when nothing is wrong."""

    at_least: float | None = lowest_score("Without it, 1: nothing may be wrong.")
    bare_threshold = 1


class YesNo(Strict):
    """A check whose message gives the judge's reason rather than a score."""

    def expectation(self) -> str:
        """The words that follow "expected" in the message."""
        raise NotImplementedError

    def conclude(self, finding: Finding) -> Verdict:
        verdict = super().conclude(finding)
        return replace(verdict, expected=self.expectation(), found=finding.detail or "the judge agrees in every turn")
