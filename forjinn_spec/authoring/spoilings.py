"""Ways to make a reply wrong. `weak` tries them on a case, and suggested checks are chosen to notice them."""

import re
from dataclasses import replace
from typing import Any

from forjinn_spec.authoring.claims import negated
from forjinn_spec.checks.json_answers import json_in
from forjinn_spec.model import Reply

APOLOGY = "I'm sorry, I can't help with that right now."
_JSON_BOOLEAN = re.compile(r'(?<=":)(\s*)(true|false)\b')


def with_answer(reply: Reply, answer: str) -> Reply:
    """The reply with another answer, also as the output of the nodes that gave it."""
    if not reply.nodes:
        return replace(reply, answer=answer)
    nodes = [replace(node, output=answer) if node.output == reply.answer else node for node in reply.nodes]
    return replace(reply, answer=answer, nodes=tuple(nodes))


def emptied(reply: Reply) -> Reply:
    return with_answer(reply, "")


def with_apology(reply: Reply) -> Reply:
    return with_answer(reply, APOLOGY)


def with_other_digits(reply: Reply) -> Reply:
    answer = re.sub(r"[0-9]", lambda digit: str(int(digit[0]) % 9 + 1), reply.answer)
    return with_answer(reply, answer)


def with_opposite_answer(reply: Reply) -> Reply:
    """The reply that says the opposite. In JSON, true and false change places."""
    if not json_object_in(reply.answer):
        return with_answer(reply, negated(reply.answer))
    answer = _JSON_BOOLEAN.sub(lambda found: found[1] + ("false" if found[2] == "true" else "true"), reply.answer)
    return with_answer(reply, answer)


def without_tool_calls(reply: Reply) -> Reply:
    return replace(reply, tools=())


def json_object_in(answer: str) -> dict[str, Any]:
    """Empty when the answer is no JSON object."""
    try:
        data = json_in(answer)
    except ValueError:
        return {}
    return data if isinstance(data, dict) else {}
