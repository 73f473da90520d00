"""Checks that follow from what an agent did."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from forjinn_spec.authoring.yaml_text import check_line
from forjinn_spec.checks.base import BoundCheck, Invalid
from forjinn_spec.checks.catalog import Catalog
from forjinn_spec.checks.matching import json_in
from forjinn_spec.checks.options import build
from forjinn_spec.checks.subject import Subject
from forjinn_spec.judges.windows import stems
from forjinn_spec.model import Exchange, Reply, Status

_MOST_FACTS = 3
_CODE = r"\b[A-Z]{1,5}-?\d[\dA-Z-]*\b"
_AMOUNT = r"(?<![\w.,-])\d+(?:[.,]\d+)*(?: (?:days?|hours?|weeks?|months?|years?|minutes?|nights?)\b)?(?![\w-])"
_NAME = r"(?<=[a-z,:] )[A-Z][a-z]{2,}\b"
_FILLER = {"found", "said", "says", "please", "sorry", "thank", "thanks", "hello", "help", "would", "could"}


@dataclass(frozen=True)
class Suggestion:
    """`about` is text, numbers, tools, path or budget."""

    line: str
    why: str
    about: str


def _facts(exchange: Exchange) -> list[str]:
    """Codes, amounts and names come first; what merely echoes the prompt comes last."""
    answer, prompt = exchange.reply.answer[:5000], exchange.prompt.casefold()
    facts = list(dict.fromkeys(fact for kind in (_CODE, _AMOUNT, _NAME) for fact in re.findall(kind, answer)))
    words = [
        w for w in dict.fromkeys(re.findall(r"[^\W\d_]{4,30}", answer)) if stems(w) and w.casefold() not in _FILLER
    ]
    results = " ".join(call.output for call in exchange.reply.tools).casefold()
    # A key of a tool's JSON says nothing; one of its values does.
    words = [word for word in words if not re.search(rf'"\w*{word}\w*":', answer) and word not in facts]
    words.sort(key=lambda word: (word.casefold() in prompt, word.casefold() not in results, -len(word)))
    facts.sort(key=lambda fact: fact.casefold() in prompt)
    return [*facts[: _MOST_FACTS - bool(words)], *words[: 1 if facts else 2]] or [answer.strip()[:40]]


def _of_answer(exchange: Exchange) -> Iterator[tuple[str, Any, str, str]]:
    with suppress(ValueError):
        if isinstance(data := json_in(exchange.reply.answer), dict):
            if simple := {
                k: v for k, v in list(data.items())[:5] if len(str(v)) < 40 and not isinstance(v, dict | list)
            }:
                yield "json", simple, "JSON values", "numbers"
                return
    for fact in _facts(exchange):
        yield "contains", fact, "A key fact", "numbers" if re.search(r"\d", fact) else "text"


def _of_work(reply: Reply) -> Iterator[tuple[str, Any, str, str]]:
    for call in reply.tools[:10]:
        given = call.arguments if isinstance(call.arguments, dict) else {}
        # A model words a free-text argument differently each time.
        steady = {
            k: v for k, v in given.items() if isinstance(v, int | float) or (isinstance(v, str) and v.count(" ") < 3)
        }
        yield "calls_tool", {"name": call.name, "with": steady} if steady else call.name, "It used this tool", "tools"
    if len(order := list(dict.fromkeys(call.name for call in reply.tools))) > 1:
        yield "tool_order", order, "In this order", "tools"
    if not reply.tools and reply.offered_tools:
        yield "no_tools", None, "It needed no tool", "tools"
    if reply.paused_at:
        yield "waits_for_approval", None, "It paused", "path"
    if reply.nodes:
        yield "path", [node.label for node in reply.nodes], "Its path", "path"
    if reply.tokens:
        yield "max_tokens", math.ceil(reply.tokens * 2 / 100) * 100, f"It used {reply.tokens:,} tokens", "budget"
    if reply.seconds is not None:
        yield (
            "max_seconds",
            max(15, math.ceil(reply.seconds * 3 / 5) * 5),
            f"It took {reply.seconds:.2f} s",
            "budget",
        )


def suggest(exchange: Exchange, catalog: Catalog) -> list[Suggestion]:
    """Only checks that this very reply passes."""
    found = []
    for name, value, why, about in (*_of_answer(exchange), *_of_work(exchange.reply)):
        with suppress(Invalid):
            if BoundCheck(build(catalog[name], value)).run(Subject((exchange,))).status is Status.PASS:
                found.append(Suggestion(check_line(name, value), why, about))
    return list(dict.fromkeys(found))
