"""Checks that follow from what an agent did: those that stay the same, and tell a right reply from a wrong one."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from forjinn_spec.authoring import spoilings
from forjinn_spec.authoring.case_draft import CheckDraft
from forjinn_spec.authoring.claims import Claim
from forjinn_spec.authoring.key_facts import KeyFacts, is_short_and_stable, stable_json
from forjinn_spec.checks.base import BoundCheck, Invalid
from forjinn_spec.checks.catalog import Catalog
from forjinn_spec.checks.options import build
from forjinn_spec.checks.subject import Subject
from forjinn_spec.model import Exchange, Reply, Status, ToolCall

_MOST_VALUES = 2
_MOST_WORDS = 2
_MOST_CLAIMS = 3
_MOST_CANDIDATES = 10
_MOST_TOOL_CALLS = 10


class Topic(Enum):
    """The part of a reply that a suggested check looks at."""

    TEXT = auto()
    NUMBERS = auto()
    TOOLS = auto()
    PATH = auto()
    BUDGET = auto()


@dataclass(frozen=True)
class Suggestion:
    """A check that is offered to an author."""

    check: CheckDraft
    why: str
    """A few words that are shown beside it."""
    topic: Topic


def suggest(exchange: Exchange, catalog: Catalog) -> list[Suggestion]:
    """Checks that this very reply passes, each of them once.

    There are none when nothing in its answer, its tool calls or its pause would tell it from a wrong reply.
    """
    reply = exchange.reply
    trial = _Trial(exchange, catalog)
    about_answer = _about_answer(exchange, trial)
    if not about_answer and not reply.tools and not reply.paused_at:
        return []
    if not about_answer:
        about_answer = [Suggestion(CheckDraft("not_empty"), "It answered", Topic.TEXT)]
    by_line: dict[str, Suggestion] = {}
    for candidate in [*about_answer, *_about_tools(exchange), *_about_path_and_budget(reply)]:
        if passes(candidate.check, exchange, catalog):
            by_line.setdefault(candidate.check.line, candidate)
    return list(by_line.values())


def suggest_about_steps(exchange: Exchange, catalog: Catalog) -> list[CheckDraft]:
    """Checks on the tools, the pause and the path that this very reply passes, whatever its answer says."""
    candidates = [*_about_tools(exchange), *_about_path_and_budget(exchange.reply)]
    by_line = {each.check.line: each.check for each in candidates if each.topic is not Topic.BUDGET}
    return [check for check in by_line.values() if passes(check, exchange, catalog)]


def passes(draft: CheckDraft, exchange: Exchange, catalog: Catalog) -> bool:
    try:
        check = BoundCheck(build(catalog[draft.name], draft.value))
        return check.run(Subject((exchange,))).status is Status.PASS
    except Invalid:
        return False


@dataclass(frozen=True)
class _Trial:
    """Tries checks on a reply, and on that reply when it is spoiled."""

    exchange: Exchange
    catalog: Catalog

    def notices(self, suggestions: Sequence[Suggestion], spoil: Callable[[Reply], Reply]) -> bool:
        spoiled = replace(self.exchange, reply=spoil(self.exchange.reply))
        return not all(passes(each.check, spoiled, self.catalog) for each in suggestions)

    def is_sound(self, suggestion: Suggestion) -> bool:
        """Whether the reply passes it, and an apology would not."""
        if not passes(suggestion.check, self.exchange, self.catalog):
            return False
        return self.notices([suggestion], spoilings.with_apology)

    def sound_facts(self, texts: Sequence[str]) -> list[Suggestion]:
        facts = [_fact(text) for text in texts[:_MOST_CANDIDATES]]
        return [fact for fact in facts if self.is_sound(fact)]


def _about_answer(exchange: Exchange, trial: _Trial) -> list[Suggestion]:
    data = spoilings.json_object_in(exchange.reply.answer)
    if not data:
        return _about_prose(KeyFacts(exchange), trial)
    values = stable_json(data, exchange.prompt)
    suggestion = Suggestion(CheckDraft("json", values), "JSON values", Topic.NUMBERS)
    return [suggestion] if values and trial.is_sound(suggestion) else []


def _about_prose(facts: KeyFacts, trial: _Trial) -> list[Suggestion]:
    claims = facts.claims()
    about_claim = _about_claims(claims, trial)
    if not about_claim and any(claim.denies for claim in claims):
        return []  # Without its denial, any part of it would pass on the opposite answer.
    about_label = _about_label(facts.label(), trial)
    if about_label and not about_claim:
        return about_label

    values = facts.values()
    said = " ".join(str(each.check.value) for each in about_claim).split()
    new_values = [value for value in values if not facts.echoes(value) and value not in said]
    chosen = [*trial.sound_facts(new_values)[:_MOST_VALUES], *about_claim]
    if not chosen and not facts.has_changing_values:
        chosen = trial.sound_facts([word for word in facts.words() if not facts.echoes(word)])[:_MOST_WORDS]
    if not trial.notices(chosen, spoilings.with_other_digits):
        numbers = trial.sound_facts([value for value in values if re.search(r"\d", value)])
        chosen += [number for number in numbers if trial.notices([number], spoilings.with_other_digits)][:1]
    if not chosen and facts.opening():
        chosen = trial.sound_facts([*values, *facts.words(), facts.opening()])[:1]
    return chosen


def _about_claims(claims: Sequence[Claim], trial: _Trial) -> list[Suggestion]:
    """Checks on the first few claims by which the opposite answer is noticed."""
    by_phrase = {}
    for claim in claims[:_MOST_CANDIDATES]:
        suggestions = [_fact(claim.phrase)]
        if _could_be_part_of_a_word(claim.phrase):
            suggestions = [_whole_words(claim.phrase)]
        if claim.denial:
            suggestions.append(Suggestion(CheckDraft("not_contains", claim.denial), "Not the opposite", Topic.TEXT))
        if trial.is_sound(suggestions[0]) and trial.notices(suggestions, spoilings.with_opposite_answer):
            by_phrase[claim.phrase] = suggestions
    return [suggestion for suggestions in list(by_phrase.values())[:_MOST_CLAIMS] for suggestion in suggestions]


def _could_be_part_of_a_word(phrase: str) -> bool:
    """So "paid" is of "unpaid", and "is B" of "is Both"."""
    return re.fullmatch(r"[A-Za-z]+|.* [A-Za-z]", phrase) is not None


def _about_label(label: str, trial: _Trial) -> list[Suggestion]:
    """Checks by which "Valid" is told from "Invalid" and from "Not valid"."""
    if not label or not trial.is_sound(_whole_words(label)):
        return []
    no_denial = CheckDraft("not_contains", {"text": "not", "whole_word": True})
    return [_whole_words(label), Suggestion(no_denial, "Not the opposite", Topic.TEXT)]


def _whole_words(text: str) -> Suggestion:
    return Suggestion(CheckDraft("contains", {"text": text, "whole_word": True}), "A key fact", Topic.TEXT)


def _fact(text: str) -> Suggestion:
    topic = Topic.NUMBERS if re.search(r"\d", text) else Topic.TEXT
    return Suggestion(CheckDraft("contains", text), "A key fact", topic)


def _about_tools(exchange: Exchange) -> Iterator[Suggestion]:
    reply = exchange.reply
    for call in reply.tools[:_MOST_TOOL_CALLS]:
        arguments = _stable_arguments(call, exchange.prompt)
        name = _lasting_name(call)
        value = {"name": name, "with": arguments} if arguments else name
        yield Suggestion(CheckDraft("calls_tool", value), "It used this tool", Topic.TOOLS)
    order = list(dict.fromkeys(_lasting_name(call) for call in reply.tools))
    if len(order) > 1:
        yield Suggestion(CheckDraft("tool_order", order), "In this order", Topic.TOOLS)
    if not reply.tools and reply.offered_tools:
        yield Suggestion(CheckDraft("no_tools"), "It needed no tool", Topic.TOOLS)


def _lasting_name(call: ToolCall) -> str:
    """A Tool node is known by its tool's own name where possible, since its label says little and may change."""
    return call.real_name or call.name


def _stable_arguments(call: ToolCall, prompt: str) -> dict[str, object]:
    if not isinstance(call.arguments, dict):
        return {}
    return {name: value for name, value in call.arguments.items() if is_short_and_stable(name, value, prompt)}


def _about_path_and_budget(reply: Reply) -> Iterator[Suggestion]:
    if reply.paused_at:
        yield Suggestion(CheckDraft("waits_for_approval"), "It paused", Topic.PATH)
    if reply.nodes:
        yield Suggestion(CheckDraft("path", [node.label for node in reply.nodes]), "Its path", Topic.PATH)
    if reply.tokens:
        tokens = _round_up(reply.tokens * 2, step=100)
        yield Suggestion(CheckDraft("max_tokens", tokens), f"It used {reply.tokens:,} tokens", Topic.BUDGET)
    if reply.seconds is not None:
        seconds = max(15, _round_up(reply.seconds * 3, step=5))
        yield Suggestion(CheckDraft("max_seconds", seconds), f"It took {reply.seconds:.2f} s", Topic.BUDGET)


def _round_up(number: float, step: int) -> int:
    return math.ceil(number / step) * step
