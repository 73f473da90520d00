"""The demo's stand-in for a language model, and its shop's tools."""

import itertools
import json
import operator
import re
from collections.abc import Sequence
from typing import Any

POLICIES = (
    "Refunds are available within 30 days of purchase.",
    "Gift cards never expire.",
    "Shipping takes 3 to 5 working days.",
)
_SUM = re.compile(r"(\d{1,15})\s*([-+*/])\s*(\d{1,15})")
_OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}


class Crash(Exception):
    """A model or a tool failed."""


def search(question: str) -> list[str]:
    def stems(text: str) -> set[str]:
        return {word[:5] for word in re.findall(r"\w{4,}", text.lower())}

    return sorted(POLICIES, key=lambda policy: -len(stems(policy) & stems(question)))[:2]


def use_tool(name: str, arguments: dict[str, Any]) -> str:
    if name == "lookup_order":
        if arguments["order_id"] == "X-0":
            raise Crash("order service is down")
        return json.dumps(
            {"order_id": arguments["order_id"], "status": "shipped", "total": 42.5}, separators=(",", ":")
        )
    if name == "issue_refund":
        return f"Refunded {arguments['amount']} for {arguments['order_id']}"
    if name == "calculator" and (found := _SUM.search(arguments["input"])):
        left, right = int(found[1]), int(found[3])
        return f"{_OPERATORS[found[2]](left, right):.15g}" if right or found[2] != "/" else "Infinity"
    return "\n\n".join(search(arguments["input"]))


def wanted_calls(question: str, tools: Sequence[str]) -> list[tuple[str, dict[str, Any]]]:
    calls: list[tuple[str, dict[str, Any]]] = []
    if (order := re.search(r"\b[A-Z]-\d+\b", question)) and "lookup_order" in tools:
        calls += [("lookup_order", {"order_id": order[0]})] * (4 if "[stuck]" in question else 1)
        if "refund" in question.lower() and "issue_refund" in tools:
            calls.append(("issue_refund", {"order_id": order[0], "amount": 42.5}))
    elif (total := _SUM.search(question)) and "calculator" in tools:
        calls.append(("calculator", {"input": total[0]}))
    elif "policy" in question.lower() and "policies" in tools:
        calls.append(("policies", {"input": question}))
    return calls


def _plan(question: str) -> str:
    actions = ["look_up_order", *(["check_policy", "issue_refund"] if "refund" in question.lower() else []), "reply"]
    return json.dumps([{"id": action, "depends_on": actions[:i][-1:]} for i, action in enumerate(actions)], indent=2)


class Model:
    """Words in square brackets steer it, so that failures can be tried out too."""

    def __init__(self) -> None:
        self._flaky = itertools.count()

    def answer(self, system: str, said: Sequence[str], results: Sequence[str]) -> str:
        question, everything = said[-1], " ".join(said)
        lowered = question.lower()
        if "[crash]" in question:
            raise Crash("400 the model rejected the request")
        if literal := re.search(r"\[say\](.*?)\[/say\]", question, re.S):
            return literal[1]
        if "[empty]" in question:
            return ""
        if "[flaky]" in question:
            return "Lyon" if next(self._flaky) % 2 else "Paris"
        if results:
            return "Here is what I found: " + " ".join(results)[:300]
        if system.startswith("Classify"):
            return json.dumps({"category": "billing", "priority": 2}, indent=2)
        if system.startswith("Plan"):
            return _plan(question)
        if "count from 1 to 5" in lowered:
            return "1\n2\n3\n4\n5"
        if "what is my name" in lowered:
            name = re.search(r"[Mm]y name is (\w+)", everything)
            return f"Your name is {name[1]}." if name else "I don't know your name."
        if document := re.search(r"<doc[^>]*>(.*?)</doc>", everything, re.S):
            return "The document says: " + document[1].strip()[:200]
        if "[image]" in everything:
            return "I can see one image."
        if context := re.search(r"CONTEXT:\s*(.+?\.)", system, re.S):
            return context[1]
        if opening := re.search(r"Begin with '([^']*)'", system):
            return f"{opening[1]} {question[:80]}"
        return f"You said: {question[:200]}"
