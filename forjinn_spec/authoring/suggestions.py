"""Checks that follow from what an agent did."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from forjinn_spec.authoring.case_draft import CheckDraft
from forjinn_spec.checks.base import BoundCheck, Invalid
from forjinn_spec.checks.catalog import Catalog
from forjinn_spec.checks.json_answers import json_in
from forjinn_spec.checks.options import build
from forjinn_spec.checks.subject import Subject
from forjinn_spec.judges.windows import stems
from forjinn_spec.model import Exchange, Reply, Status, ToolCall

_MOST_FACTS = 3
_MOST_JSON_VALUES = 5
_MOST_TOOL_CALLS = 10
_LONGEST_VALUE = 40
_CHARACTERS_READ = 5000
_CODE = r"\b[A-Z]{1,5}-?\d[\dA-Z-]*\b"
_AMOUNT = r"(?<![\w.,-])\d+(?:[.,]\d+)*(?: (?:days?|hours?|weeks?|months?|years?|minutes?|nights?)\b)?(?![\w-])"
_NAME = r"(?<=[a-z,:] )[A-Z][a-z]{2,}\b"
_WORD = r"[^\W\d_]{4,30}"
_FILLER = {"found", "said", "says", "please", "sorry", "thank", "thanks", "hello", "help", "would", "could"}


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
    """Checks that this very reply passes, each of them once."""
    candidates = [*_about_answer(exchange), *_about_tools(exchange.reply), *_about_path_and_budget(exchange.reply)]
    by_line: dict[str, Suggestion] = {}
    for candidate in candidates:
        if _passes(candidate.check, exchange, catalog):
            by_line.setdefault(candidate.check.line, candidate)
    return list(by_line.values())


def _passes(draft: CheckDraft, exchange: Exchange, catalog: Catalog) -> bool:
    try:
        check = BoundCheck(build(catalog[draft.name], draft.value))
        return check.run(Subject((exchange,))).status is Status.PASS
    except Invalid:
        return False


def _about_answer(exchange: Exchange) -> Iterator[Suggestion]:
    values = _short_json_values(exchange.reply.answer)
    if values:
        yield Suggestion(CheckDraft("json", values), "JSON values", Topic.NUMBERS)
        return
    for fact in _key_facts(exchange):
        topic = Topic.NUMBERS if re.search(r"\d", fact) else Topic.TEXT
        yield Suggestion(CheckDraft("contains", fact), "A key fact", topic)


def _short_json_values(answer: str) -> dict[str, Any]:
    try:
        data = json_in(answer)
    except ValueError:
        return {}
    if not isinstance(data, dict):
        return {}
    values = {}
    for key, value in list(data.items())[:_MOST_JSON_VALUES]:
        if not isinstance(value, dict | list) and len(str(value)) < _LONGEST_VALUE:
            values[key] = value
    return values


def _key_facts(exchange: Exchange) -> list[str]:
    """Parts of the answer that are worth checking: codes, amounts and names first, and then words."""
    answer = exchange.reply.answer[:_CHARACTERS_READ]
    prompt = exchange.prompt.casefold()
    tool_outputs = " ".join(call.output for call in exchange.reply.tools).casefold()

    found = re.findall(_CODE, answer) + re.findall(_AMOUNT, answer) + re.findall(_NAME, answer)
    facts = list(dict.fromkeys(found))
    words = [word for word in _content_words(answer) if word not in facts]
    # What merely repeats the prompt comes last, and what a tool gave comes first.
    facts.sort(key=lambda fact: fact.casefold() in prompt)
    words.sort(key=lambda word: (word.casefold() in prompt, word.casefold() not in tool_outputs, -len(word)))

    if facts and words:
        return [*facts[: _MOST_FACTS - 1], words[0]]
    if facts:
        return facts[:_MOST_FACTS]
    if words:
        return words[:2]
    return [answer.strip()[:_LONGEST_VALUE]]


def _content_words(answer: str) -> list[str]:
    words = []
    for word in dict.fromkeys(re.findall(_WORD, answer)):
        if not stems(word) or word.casefold() in _FILLER:
            continue
        # A key of a tool's JSON says nothing; one of its values does.
        if not re.search(rf'"\w*{word}\w*":', answer):
            words.append(word)
    return words


def _about_tools(reply: Reply) -> Iterator[Suggestion]:
    for call in reply.tools[:_MOST_TOOL_CALLS]:
        arguments = _stable_arguments(call)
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


def _stable_arguments(call: ToolCall) -> dict[str, Any]:
    """Numbers and short texts. A model words a longer text differently each time."""
    if not isinstance(call.arguments, dict):
        return {}
    stable = {}
    for name, value in call.arguments.items():
        is_short_text = isinstance(value, str) and value.count(" ") < 3
        if is_short_text or isinstance(value, int | float):
            stable[name] = value
    return stable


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
