"""The two shapes of a judged check, a rating and a share of items, and the base that turns them into a verdict."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Any, ClassVar

from forjinn_spec.checks.base import Check, option, scored, threshold, undecided
from forjinn_spec.checks.judged import replies
from forjinn_spec.checks.judged.inputs import numbered
from forjinn_spec.checks.judged.prompting import TEXT, Form, Prompter, object_of
from forjinn_spec.checks.subject import Missing, Subject, Unusable
from forjinn_spec.codec import encode
from forjinn_spec.model import NoVerdict, Verdict
from forjinn_spec.text import listing, quote

YES_NO: Mapping[str, float] = {"yes": 1, "no": 0}
NO_IS_GOOD: Mapping[str, float] = {"yes": 0, "no": 1}
FIVE_LABELS: Mapping[str, float] = {"very poor": 0, "poor": 0.25, "fair": 0.5, "good": 0.75, "excellent": 1}
_BATCH = 12  # More verdicts in one reply would risk the judge's output limit.


@dataclass(frozen=True)
class Finding:
    score: float
    detail: str = ""


@dataclass(frozen=True)
class Mark:
    """One item's verdict: 1 when it is as it should be."""

    item: str
    score: float
    reason: str = ""


def _choice(labels: Mapping[str, float]) -> tuple[str, dict[str, Any]]:
    return listing((f'"{label}"' for label in labels), "or"), {"type": "string", "enum": list(labels)}


@dataclass(frozen=True)
class Listing:
    """A preparing call, which lists things. Finding none is unusable, unless `may_be_empty`."""

    task: str
    shows: tuple[str, ...]
    may_be_empty: bool = False

    def of(self, prompter: Prompter) -> list[str]:
        def read(value: dict[str, Any]) -> list[str]:
            if not (items := replies.texts_in(value, "items")) and not self.may_be_empty:
                raise Unusable('its list of "items" is empty')
            return items

        form = Form('{"items": ["<first>", "<next>"]}', object_of(items={"type": "array", "items": TEXT}), read)
        return list(prompter.ask(self.task, self.shows, form))


@dataclass(frozen=True)
class Rating:
    """One verdict: one of `labels`, or without them a score from 0 to 10."""

    task: str
    shows: tuple[str, ...]
    labels: Mapping[str, float] | None = None

    def of(self, prompter: Prompter) -> Finding:
        if labels := self.labels:
            words, schema = _choice(labels)
            form = Form(
                f'{{"reason": "<why>", "verdict": "{next(iter(labels))}"}}\n'
                f"Give your reason first, in a sentence or two. The verdict is {words}.",
                object_of(reason=TEXT, verdict=schema),
                lambda value: (labels[replies.label_in(value, labels)], replies.reason_in(value)),
            )
        else:
            form = Form(
                '{"reason": "<why>", "score": 5}\nGive your reason first. The score is a whole number from 0 to 10.',
                object_of(reason=TEXT, score={"type": "integer", "enum": list(range(11))}),
                lambda value: (replies.score_in(value, 10), replies.reason_in(value)),
            )
        score, reason = prompter.ask(self.task, self.shows, form)
        return Finding(score, f"the judge says {quote(reason, 600)}" if reason else "the judge gave no reason")


@dataclass(frozen=True)
class Items:
    """One verdict for each item. `fault` is what to say of an item that fails."""

    task: str
    shows: tuple[str, ...]
    fault: str
    labels: Mapping[str, float] = field(default_factory=lambda: YES_NO)

    def marks(self, prompter: Prompter, items: Sequence[str]) -> list[Mark]:
        batches = (items[start : start + _BATCH] for start in range(0, len(items), _BATCH))
        return [mark for batch in batches for mark in self._batch(prompter, batch)]

    def _batch(self, prompter: Prompter, items: Sequence[str]) -> list[Mark]:
        words, schema = _choice(self.labels)
        one = object_of(item={"type": "integer"}, reason=TEXT, verdict=schema)
        form = Form(
            '{"verdicts": [{"item": 1, "reason": "<why>", "verdict": "yes"}]}\n'
            f"Give one entry for each numbered item, in order, with a short reason. Each verdict is {words}.",
            object_of(verdicts={"type": "array", "items": one}),
            lambda value: replies.verdicts_in(value, len(items), self.labels),
        )
        found = prompter.adding("items", numbered(items)).ask(self.task, (*self.shows, "items"), form)
        return [Mark(item, self.labels[label], reason) for item, (label, reason) in zip(items, found, strict=True)]

    def share(self, marks: Sequence[Mark]) -> Finding:
        bad = [f"{quote(m.item)} {self.fault}" + f" ({m.reason})" * bool(m.reason) for m in marks if m.score < 1]
        more = f"; and {len(bad) - 3} more" if len(bad) > 3 else ""
        return Finding(fmean(mark.score for mark in marks), "; ".join(bad[:3]) + more)

    def of(self, prompter: Prompter, items: Sequence[str]) -> Finding:
        return self.share(self.marks(prompter, items))


def lowest(*findings: Finding) -> Finding:
    return min(findings, key=lambda finding: finding.score)


def weighted(*parts: tuple[float, Finding]) -> Finding:
    details = dict.fromkeys(finding.detail for _, finding in parts if finding.detail)
    return Finding(min(1.0, sum(weight * finding.score for weight, finding in parts)), "; ".join(details))


def f1(precision: Finding, recall: Finding) -> Finding:
    both = precision.score + recall.score
    return replace(
        weighted((0, precision), (0, recall)), score=2 * precision.score * recall.score / both if both else 0
    )


@dataclass(frozen=True, kw_only=True)
class Judged(Check):
    """`needs` names the material without which the judge is not asked at all; `what` is the thing that is scored."""

    at_least: float = threshold(0.7)
    each_turn: bool = option("Beside `turns`: judge every turn, seeing only what came before, and average.", False)
    needs: ClassVar[tuple[str, ...]] = ()
    what: ClassVar[str] = "the answer"

    def measure(self, prompter: Prompter) -> Finding:
        raise NotImplementedError

    def conclude(self, finding: Finding) -> Verdict:
        return scored(finding.score, self.at_least, self.what, finding.detail)

    def evaluate(self, subject: Subject) -> Verdict:
        prompter = Prompter(subject)
        try:
            found = self.conclude(self._by_turn(prompter) if self.each_turn else self._once(prompter))
        except (Missing, NoVerdict) as error:
            found = undecided(error)
        return replace(found, judge_calls=tuple(prompter.log), options=encode(self, sparse=True))

    def _once(self, prompter: Prompter) -> Finding:
        prompter.material(("answer", *self.needs))
        return self.measure(prompter)

    def _by_turn(self, prompter: Prompter) -> Finding:
        """A turn that lacks the input, such as a greeting without sources, is left out and said to be."""
        found: dict[int, Finding] = {}
        lacking: dict[int, Missing] = {}
        for number, turn in enumerate(prompter.subject.each_turn(), 1):
            try:
                found[number] = self._once(replace(prompter, subject=turn))
            except Missing as missing:
                if missing.reason == turn.hidden:  # It happened, but cannot be seen.
                    raise
                lacking[number] = missing
        if not found:
            raise next(iter(lacking.values()))
        notes = [f"in turn {number}, {finding.detail}" for number, finding in found.items() if finding.score < 1]
        notes += [f"turn {number} is left out, as {missing.reason}" for number, missing in lacking.items()]
        return Finding(fmean(finding.score for finding in found.values()), "; ".join(notes))


@dataclass(frozen=True, kw_only=True)
class Strict(Judged):
    """A check that passes only when nothing is wrong."""

    at_least: float = threshold(1)


class YesNo(Strict):
    def wanted(self) -> str:
        raise NotImplementedError

    def conclude(self, finding: Finding) -> Verdict:
        found = super().conclude(finding)
        return replace(found, expected=self.wanted(), found=finding.detail or "the judge agrees in every turn")
