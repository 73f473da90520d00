"""For each check that can be accepted, the value with which it would pass on what the agent did."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import ROUND_CEILING, Context, Decimal
from typing import Any

from forjinn_spec import limits
from forjinn_spec.authoring.value_edits import NotAccepted, typed_value
from forjinn_spec.authoring.yaml_text import has_own_template
from forjinn_spec.checks.base import BoundCheck, Check
from forjinn_spec.checks.budgets import MaxCost, MaxFirstTokenSeconds, MaxSeconds, MaxTokens
from forjinn_spec.checks.differences import difference
from forjinn_spec.checks.json_answers import json_in
from forjinn_spec.checks.nodes import Path
from forjinn_spec.checks.similarity import SimilarTo
from forjinn_spec.checks.structured import Json
from forjinn_spec.checks.subject import Subject
from forjinn_spec.checks.text import Equals
from forjinn_spec.checks.tool_calls import Call
from forjinn_spec.checks.tools import CallsTool, ToolOrder
from forjinn_spec.checks.values import Number
from forjinn_spec.engine.secrets import MARK
from forjinn_spec.model import Exchange, Reply, Status, ToolCall
from forjinn_spec.results import TurnResult
from forjinn_spec.spec.tree import Map, Node, Seq, scalars
from forjinn_spec.text import figure, percent

Turns = Sequence[TurnResult]  # What one check read in one attempt.

BUDGETS = (MaxTokens, MaxCost, MaxSeconds, MaxFirstTokenSeconds)
SIMILARITIES = ("levenshtein", "bleu", "chrf", "rouge", "similar_to")
_HEADROOM = 0.2
_HEADROOM_OF_TIME = 0.5  # Time varies more than tokens do.


@dataclass(frozen=True)
class NewValue:
    """What a node of the spec should say."""

    node: Node
    value: Any
    note: str = ""  # How it was arrived at, when it is not simply what the agent did.


def can_be_accepted(check: Check) -> bool:
    kinds = (Equals, Json, Number, CallsTool, ToolOrder, Path, *BUDGETS)
    return type(check) in kinds or check.check_name in SIMILARITIES


def own_reference(check: Check) -> str | None:
    """The ideal answer that a similarity check has in place of its turn's."""
    return check.text if isinstance(check, SimilarTo) else getattr(check, "reference", None)


def new_value(check: Check, node: Node, failed: Turns, attempts: Sequence[Turns]) -> NewValue:
    """`node` is what stands after the check's name, and `failed` an attempt that it failed. Raises NotAccepted."""
    if isinstance(check, BUDGETS):
        return _new_budget(check, node, attempts)
    if isinstance(check, Json):
        return _new_json(check, node, answer_of(failed))
    if isinstance(check, Number):
        return NewValue(_option(node, "equals"), _only_number(check, answer_of(failed)))
    if isinstance(check, CallsTool):
        return _new_arguments(check, node, _calls_of(failed))
    if isinstance(check, ToolOrder):
        return _new_order(check, _option(node, "calls"), _calls_of(failed))
    if isinstance(check, Path):
        return NewValue(_option(node, "names"), _new_path(check, failed))
    key = "text" if isinstance(check, Equals | SimilarTo) else "reference"
    return NewValue(_option(node, key), answer_of(failed))


def holds(check: Check, reference: str | None, turns: Turns) -> bool:
    """Whether the check passes on stored turns. `reference` is that of the last one."""
    if isinstance(check, BUDGETS):
        return _used(check, turns) <= _limit_of(check)
    if isinstance(check, SimilarTo):  # No embedding model is at hand, and none is needed for the very same text.
        return (check.text or reference or "").split() == (turns[-1].answer or "").split()
    exchanges = []
    for turn in turns:
        reply = Reply(turn.answer or "", tools=turn.tools, hidden=turn.tools_hidden, nodes=turn.nodes)
        exchanges.append(Exchange(turn.prompt, reply, reference))
    return BoundCheck(check).run(Subject(tuple(exchanges))).status is Status.PASS


def answer_of(turns: Turns) -> str:
    """The last answer, if all of it is known."""
    answer = turns[-1].answer or ""
    if not answer.strip():
        raise NotAccepted("the answer is blank")
    if len(answer) > limits.EVIDENCE_CHARACTERS:
        raise NotAccepted("the answer was cut when it was stored")
    _require_no_key(answer)
    return answer.strip()


def _require_no_key(value: Any) -> None:
    if MARK in json.dumps(value):
        raise NotAccepted("the reply held a key, which was removed")


def _option(node: Node, key: str) -> Node:
    """The node of a check's first option, in the long form or the short."""
    return node.values.get(key, node) if isinstance(node, Map) else node


def _new_json(check: Json, node: Node, answer: str) -> NewValue:
    try:
        data = json_in(answer)
    except ValueError:
        raise NotAccepted("the answer holds no JSON") from None
    if not isinstance(data, dict):
        raise NotAccepted("the answer's JSON has no keys")
    return NewValue(node, _updated(node, check.values_wanted, data, allow_quoted=False))


def _updated(node: Node, wanted: Any, found: Any, allow_quoted: bool) -> Any:
    """What the node says, with the values that differ taken from `found`. It gains no key, and loses none."""
    if not difference(wanted, found, allow_quoted=allow_quoted):
        return typed_value(node)
    if isinstance(node, Map) and isinstance(found, dict):
        for key in node.values:
            if key not in found:
                raise NotAccepted(f'the reply has no "{key}" at all, and accept removes no key')
        return {key: _updated(item, wanted[key], found[key], allow_quoted) for key, item in node.values.items()}
    if isinstance(node, Seq) and isinstance(found, list) and len(node.items) == len(found):
        return [_updated(*parts, allow_quoted) for parts in zip(node.items, wanted, found, strict=True)]
    if found == {}:
        raise NotAccepted("the reply has {} there, and a check for {} would pass on any keys and values")
    _require_no_key(found)
    return found


def _only_number(check: Number, answer: str) -> int | float:
    numbers = check.numbers_in(answer)
    if len(numbers) != 1:
        raise NotAccepted("the answer does not hold exactly one clear number")
    return _plain_number(numbers[0])


def _plain_number(number: Decimal) -> int | float:
    return int(number) if number == number.to_integral_value() else float(number)


def _calls_of(turns: Turns) -> list[ToolCall]:
    if any(turn.tools_hidden for turn in turns):
        raise NotAccepted("the reply may not show every call")
    return [call for turn in turns for call in turn.tools]


def _new_arguments(check: CallsTool, node: Node, made: list[ToolCall]) -> NewValue:
    wanted = Call(name=check.name, arguments=check.arguments)
    calls = [call for call in made if call.is_named(check.name)]
    if not calls:
        raise NotAccepted(f"{check.name} was not called at all")
    if not isinstance(node, Map) or "with" not in node.values or any(wanted.fits(call) for call in calls):
        raise NotAccepted("more than its arguments differs")
    choices = [_arguments_for(node.values["with"], wanted, call) for call in calls]
    if any(choice != choices[0] for choice in choices):
        raise NotAccepted(f"{check.name} was called several times, with different arguments")
    return NewValue(node.values["with"], choices[0])


def _arguments_for(node: Node, wanted: Call, call: ToolCall) -> Any:
    if not isinstance(call.arguments, dict):
        raise NotAccepted("the call's arguments were cut, or have no names")
    return _updated(node, wanted.arguments, call.arguments, allow_quoted=True)


def _new_order(check: ToolOrder, node: Node, made: list[ToolCall]) -> NewValue:
    """The same calls in the order in which they were made. None is added or dropped."""
    items = node.items if isinstance(node, Seq) else [node]
    if len(items) != len(check.calls):
        raise NotAccepted("its value comes from a template")
    if check.exact and len(made) > len(items):
        raise NotAccepted("`exact` forbids the other calls that were made")
    matches: dict[int, int] = {}  # For a call that was made, the position of the item that stands for it.
    for needs_arguments in (True, False):  # Calls that fit as they are get the first choice.
        for position, wanted in enumerate(check.calls):
            free = [index for index, call in enumerate(made) if index not in matches and call.is_named(wanted.name)]
            if needs_arguments:
                free = [index for index in free if wanted.fits(made[index])]
            if free and position not in matches.values():
                matches[free[0]] = position
    for position, wanted in enumerate(check.calls):
        if position not in matches.values():
            raise NotAccepted(f"a call to {wanted.name} is missing, which is more than a change of order")

    values: list[Any] = []
    for index, position in sorted(matches.items()):
        item = items[position]
        if position != len(values) and any(has_own_template(scalar.text) for scalar in scalars(item)):
            raise NotAccepted("its value comes from a template")
        value = typed_value(item)
        if isinstance(item, Map) and "with" in item.values:
            value["with"] = _arguments_for(item.values["with"], check.calls[position], made[index])
        values.append(value)
    return NewValue(node, values if isinstance(node, Seq) else values[0])


def _new_path(check: Path, turns: Turns) -> list[str]:
    """A node that is still in its place keeps its name, which may be its id or its type."""
    names: list[str] = []
    for node in (node for turn in turns for node in turn.nodes or ()):
        position = len(names)
        is_in_place = position < len(check.names) and node.is_named(check.names[position])
        names.append(check.names[position] if is_in_place else node.label)
    if not names:
        raise NotAccepted("the reply lists no nodes")
    _require_no_key(names)
    return names


def _new_budget(check: Check, node: Node, attempts: Sequence[Turns]) -> NewValue:
    used = max(_used(check, turns) for turns in attempts)
    if used <= _limit_of(check):
        raise NotAccepted("a run stores only the total of the tokens, and that is within its limit")
    headroom = _HEADROOM_OF_TIME if isinstance(check, MaxSeconds) else _HEADROOM
    two_digits_upwards = Context(prec=2, rounding=ROUND_CEILING)
    limit = two_digits_upwards.multiply(Decimal(str(used)), Decimal(str(1 + headroom)))
    key = {MaxTokens: "total", MaxCost: "amount", MaxSeconds: "seconds"}[type(check)]
    if isinstance(check, MaxTokens):
        limit = limit.to_integral_value(ROUND_CEILING)
    note = f"the {figure(used)} that it came to, plus {percent(headroom)}, rounded up"
    return NewValue(_option(node, key), _plain_number(limit), note)


def _limit_of(check: Check) -> float:
    if isinstance(check, MaxCost):
        return check.amount
    if isinstance(check, MaxSeconds):
        return check.seconds
    if isinstance(check, MaxTokens) and check.total is not None:
        return check.total
    raise NotAccepted("a run stores only the total of the tokens")


def _used(check: Check, turns: Turns) -> float:
    figures: list[float | None]
    if isinstance(check, MaxTokens):
        figures = [turn.tokens for turn in turns]
    elif isinstance(check, MaxCost):
        figures = [turn.cost for turn in turns]
    elif isinstance(check, MaxSeconds):
        figures = [turn.seconds for turn in turns]
    else:
        raise NotAccepted("a run does not store the time to the first token")
    if None in figures:
        raise NotAccepted("the reply does not show all that was used")
    return sum(each or 0 for each in figures)
