"""The three kinds of question that a judge is asked: for a list, for a rating, and for a verdict on each item.

In each, `task` is the instruction to the judge, and `shows` names the material that goes with it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

from forjinn_spec.checks.judged import replies
from forjinn_spec.checks.judged.edition import Edition
from forjinn_spec.checks.judged.findings import Finding
from forjinn_spec.checks.judged.inputs import numbered
from forjinn_spec.checks.judged.prompting import TEXT, Prompter, ReplyForm, object_of
from forjinn_spec.checks.subject import Unusable
from forjinn_spec.text import listing, quote

# The labels that a judge may answer with, and the score of each.
Labels = Mapping[str, float]
YES_IS_GOOD: Labels = {"yes": 1, "no": 0}
NO_IS_GOOD: Labels = {"yes": 0, "no": 1}
FIVE_LABELS: Labels = {"very poor": 0, "poor": 0.25, "fair": 0.5, "good": 0.75, "excellent": 1}

_ITEMS_PER_CALL = 12  # More verdicts in one reply would risk the judge's output limit.
_FAULTS_SHOWN = 3


def _labels_in_words(labels: Labels) -> str:
    return listing((f'"{label}"' for label in labels), "or")


def _labels_schema(labels: Labels) -> dict[str, Any]:
    return {"type": "string", "enum": list(labels)}


@dataclass(frozen=True)
class Listing:
    """A question for a list of things, such as claims, that a later question goes through."""

    task: str
    shows: tuple[str, ...]
    may_be_empty: bool = False  # Otherwise an empty list is an unusable reply.
    name: str = ""  # By which an earlier edition gives its own wording.

    def ask(self, prompter: Prompter) -> list[str]:
        form = ReplyForm(
            description=prompter.edition.list_form.format(),
            schema=object_of(items={"type": "array", "items": TEXT}),
            read=self._read,
        )
        wording = prompter.edition.wording(self.name, self.task, self.shows)
        return list(prompter.ask(wording.task, wording.shows, form))

    def _read(self, reply: dict[str, Any]) -> list[str]:
        items = replies.texts_in(reply, "items")
        if not items and not self.may_be_empty:
            raise Unusable('its list of "items" is empty')
        return items


@dataclass(frozen=True)
class Rating:
    """A question for one verdict."""

    task: str
    shows: tuple[str, ...]
    labels: Labels | None = None  # Without labels, the judge gives a score from 0 to 10.
    name: str = ""  # By which an earlier edition gives its own wording.

    def ask(self, prompter: Prompter) -> Finding:
        form = _label_form(prompter.edition, self.labels) if self.labels else _score_form(prompter.edition)
        wording = prompter.edition.wording(self.name, self.task, self.shows)
        score, reason = prompter.ask(wording.task, wording.shows, form)
        if not reason:
            return Finding(score, "the judge gave no reason")
        return Finding(score, f"the judge says {quote(reason, 600)}")


def _label_form(edition: Edition, labels: Labels) -> ReplyForm:
    def read(reply: dict[str, Any]) -> tuple[float, str]:
        label = replies.label_in(reply, labels)
        return labels[label], replies.reason_in(reply)

    first_label = next(iter(labels))
    description = edition.label_form.format(labels=_labels_in_words(labels), first_label=first_label)
    return ReplyForm(description, object_of(reason=TEXT, verdict=_labels_schema(labels)), read)


def _score_form(edition: Edition) -> ReplyForm:
    def read(reply: dict[str, Any]) -> tuple[float, str]:
        return replies.score_in(reply, 10), replies.reason_in(reply)

    description = edition.score_form.format()
    return ReplyForm(description, object_of(reason=TEXT, score={"type": "integer", "enum": list(range(11))}), read)


@dataclass(frozen=True)
class ItemVerdict:
    """The verdict on one item, such as a claim, a sentence or a source."""

    item: str
    passed: bool
    reason: str = ""


@dataclass(frozen=True)
class PerItem:
    """A question for a yes or a no on each of several items."""

    task: str
    shows: tuple[str, ...]
    fault: str  # What to say of an item that fails, such as "is biased".
    labels: Labels = field(default_factory=lambda: YES_IS_GOOD)
    name: str = ""  # By which an earlier edition gives its own wording.

    def ask(self, prompter: Prompter, items: Sequence[str]) -> Finding:
        """The share of the items that pass."""
        return share_passed(self.verdicts(prompter, items), self.fault)

    def verdicts(self, prompter: Prompter, items: Sequence[str]) -> list[ItemVerdict]:
        """The verdict on each item, in the items' order."""
        verdicts = []
        for start in range(0, len(items), _ITEMS_PER_CALL):
            verdicts.extend(self._ask_once(prompter, items[start : start + _ITEMS_PER_CALL]))
        return verdicts

    def _ask_once(self, prompter: Prompter, items: Sequence[str]) -> list[ItemVerdict]:
        entry_schema = object_of(item={"type": "integer"}, reason=TEXT, verdict=_labels_schema(self.labels))
        failing_label = min(self.labels, key=lambda label: self.labels[label])
        description = prompter.edition.per_item_form.format(
            labels=_labels_in_words(self.labels), failing_label=failing_label
        )
        form = ReplyForm(
            description=description,
            schema=object_of(verdicts={"type": "array", "items": entry_schema}),
            read=lambda reply: replies.verdicts_in(reply, len(items), self.labels),
        )
        prompter = prompter.with_material("items", numbered(items))
        wording = prompter.edition.wording(self.name, self.task, self.shows)
        answers = prompter.ask(wording.task, (*wording.shows, "items"), form)
        return [
            ItemVerdict(item, passed=self.labels[label] == 1, reason=reason)
            for item, (label, reason) in zip(items, answers, strict=True)
        ]


def share_passed(verdicts: Sequence[ItemVerdict], fault: str) -> Finding:
    """The share of items that passed, with `fault` said of the first few that did not."""
    failed = [verdict for verdict in verdicts if not verdict.passed]
    details = []
    for verdict in failed[:_FAULTS_SHOWN]:
        reason = f" ({verdict.reason})" if verdict.reason else ""
        details.append(f"{quote(verdict.item)} {fault}{reason}")
    if len(failed) > _FAULTS_SHOWN:
        details.append(f"and {len(failed) - _FAULTS_SHOWN} more")
    score = fmean(1 if verdict.passed else 0 for verdict in verdicts)
    return Finding(score, "; ".join(details))
