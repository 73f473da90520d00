"""Why data that differs from what a check asks for may still be what its author meant."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from decimal import Decimal, InvalidOperation
from typing import Any

from forjinn_spec import codec
from forjinn_spec.checks.differences import difference
from forjinn_spec.checks.json_answers import starts_like_json
from forjinn_spec.checks.near_misses import misspelt_name, without_other_numbers, words_in_name
from forjinn_spec.model import Status, Verdict
from forjinn_spec.text import nearest, show


def with_doubt(result: Verdict, doubt: str) -> Verdict:
    """Mark a failure with the doubt, if there is one, so that `not` does not turn it into a pass."""
    if result.status is not Status.FAIL or not doubt:
        return result
    return replace(result, doubt=doubt, remedy=doubt)


def meant_key(key: str, known: Collection[str]) -> str | None:
    """The known key that this one is a near miss of."""
    return misspelt_name(key, known) or nearest(key, without_other_numbers(key, known), cutoff=0.85)


def doubt_about(wanted: Any, found: Sequence[Any], owner: str, noun: str = "key", path: str = "") -> str:
    """Why `wanted` could not really be compared with the values found, or "" when it could.

    `found` holds every value seen at this place, such as the arguments of several calls: a key that one of them has is
    real. `owner` and `noun` word the doubt: "the call" has no "argument".
    """
    if not isinstance(wanted, dict | list):
        return ""
    place = f'"{path}" in {owner}' if path else owner
    for value in found:
        if isinstance(value, str) and starts_like_json(value):
            return f"{place} holds JSON as text, so its parts cannot be compared: {show(value)}"

    if isinstance(wanted, list):
        items = [item for value in found if isinstance(value, list) for item in value]
        for index, wanted_item in enumerate(wanted):
            doubt = doubt_about(wanted_item, items, owner, noun, f"{path}[{index}]")
            if doubt:
                return doubt
        return ""

    mappings = [value for value in found if isinstance(value, dict)]
    for key, wanted_value in wanted.items():
        key_path = f"{path}.{key}" if path else str(key)
        values = [mapping[key] for mapping in mappings if key in mapping]
        if values:
            doubt = doubt_about(wanted_value, values, owner, noun, key_path)
        else:
            advice = _advice_on_absent_key(str(key), wanted, mappings)
            doubt = f'{owner} has no {noun} "{key_path}": {advice}' if advice else ""
        if doubt:
            return doubt

    if any(_is_wrapped_in(wanted, value) for value in found):
        return f"{place} holds {show(wanted)} one level further in: write the list or the key around it too"
    return ""


def doubt_about_quotes(wanted: Any, got: Any) -> str:
    """A doubt for data that differs from `wanted` only in quotes, as "true" does from true."""
    if difference(wanted, got, allow_quoted=True):
        return ""
    return f"only quotes make the difference: {difference(wanted, got)}"


def doubt_about_form(wanted: dict[str, Any], got: Any) -> str:
    """A doubt for data that holds `wanted` in another form: another spelling, a longer key, or further in."""
    pending = [got]
    while pending:
        value = pending.pop()
        if _is_alike(wanted, value):
            return f"{show(value)} may mean {show(wanted)}: write the keys and values as they stand there"
        if isinstance(value, list):
            pending.extend(value)
        elif isinstance(value, dict) and not all(key in value for key in wanted):
            pending.extend(value.values())
        elif isinstance(value, str) and starts_like_json(value):
            try:
                pending.append(codec.loads(value))
            except ValueError:
                continue
    return ""


def _is_alike(wanted: Any, got: Any) -> bool:
    """Whether `got` contains `wanted`, apart from case, the way a number is written, and more words in a key."""
    if isinstance(wanted, dict) and isinstance(got, dict):
        for key, value in wanted.items():
            if key in got:
                names = [key]
            else:
                names = [name for name in got if name not in wanted and _is_part_of_key(str(key), str(name))]
            if not any(_is_alike(value, got[name]) for name in names):
                return False
        return True
    if isinstance(wanted, list) and isinstance(got, list):
        return len(wanted) == len(got) and all(map(_is_alike, wanted, got))
    if isinstance(wanted, dict | list) or isinstance(got, dict | list):
        return False
    if str(wanted).strip().casefold() == str(got).strip().casefold():
        return True
    try:
        return Decimal(str(wanted)) == Decimal(str(got))
    except InvalidOperation:
        return False


def _is_part_of_key(key: str, other: str) -> bool:
    """`order` and `id` are parts of `order_id` and of `orderId`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", other)
    return words_in_name(key) <= words_in_name(spaced)


def _advice_on_absent_key(key: str, wanted: dict[str, Any], mappings: Sequence[dict[str, Any]]) -> str:
    # A key that the check names as well is one that its author tells apart from this one.
    others = {str(other) for mapping in mappings for other in mapping if other not in wanted}
    meant = meant_key(key, others)
    if meant:
        return f'did you mean "{meant}"?'

    outer, dot, _ = key.removeprefix("$.").replace("[", ".").partition(".")
    if dot and any(isinstance(mapping.get(outer), dict | list) for mapping in mappings):
        return f'a key is not a path, so nest the rest under "{outer}"'
    if key.startswith("$.") and outer in others:
        return f'did you mean "{outer}"?'
    return ""


def _is_wrapped_in(wanted: dict[str, Any], value: Any) -> bool:
    """Whether the value is a list, or a mapping with one key, around what is wanted."""
    if isinstance(value, list):
        inner_values = value
    elif isinstance(value, dict) and len(value) == 1 and value.keys().isdisjoint(wanted):
        inner_values = list(value.values())
    else:
        return False
    return any(not difference(wanted, inner, allow_quoted=True) for inner in inner_values)
