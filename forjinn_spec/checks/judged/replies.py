"""Reading a judge's reply. Whatever is in doubt is unusable: it is never guessed at."""

import json
import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from forjinn_spec.checks.subject import Unusable
from forjinn_spec.text import count, listing, show, squash

_THOUGHT = re.compile(r"<(think|thinking|reasoning)>.*?(?:</\1>|\Z)", re.S | re.I)
_PLACEHOLDER = re.compile(r'"<(?:why|first|next|words)>"')
_OBJECT_START = re.compile(r'\{\s*["}]')
_JSON_AFTER_THOUGHT = re.compile(r"</think>\s*[{`]")
_CODE_FENCE_OR_NOTHING = re.compile(r"(?i)(```\s*(json)?)?\s*")
_VERDICT_IN_WORDS = re.compile(r"(?i)\bverdict\W{1,5}(?:is\W{1,5})?(yes|no)\b")
_MOST_OBJECTS = 50


class CutShort(Unusable):
    """A judge's reply ends too early, so a higher output limit may help."""


@dataclass(frozen=True)
class _JsonObject:
    """A JSON object, and where it starts and ends in a text."""

    value: dict[str, Any]
    start: int
    end: int


def _without_repeated_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        raise Unusable("it gives one key twice")
    return mapping


_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeated_keys)


def _objects_in(text: str) -> list[_JsonObject]:
    objects = []
    position = 0
    while opening := _OBJECT_START.search(text, position):
        try:
            value, position = _DECODER.raw_decode(text, opening.start())
        except Unusable:  # It is a ValueError too, and has the better message.
            raise
        except (ValueError, RecursionError):
            # Reading on could take an inner part of a cut reply for the whole.
            raise CutShort("its JSON is broken or cut short") from None
        objects.append(_JsonObject(value, opening.start(), position))
        if len(objects) > _MOST_OBJECTS:
            raise Unusable("it holds more than one JSON object")
    return objects


def _without_thoughts(text: str) -> str:
    """A reply without the reasoning before it. Tags that the JSON itself quotes are left alone."""
    starts_as_json = text.startswith(("{", "`"))
    after_last_brace = text.rpartition("}")[2]
    ends_a_thought = "</think>" in after_last_brace or _JSON_AFTER_THOUGHT.search(text) is not None
    if starts_as_json and not ends_a_thought:
        return text
    # Some servers leave out the opening tag, so all before a lone closing tag goes too.
    return _THOUGHT.sub("", text).rpartition("</think>")[2].strip()


def final_object(raw: str, shown: str) -> dict[str, Any]:
    """The JSON object that is the judge's own verdict. `shown` is what it was given to read, and so might quote."""
    text = _without_thoughts(raw.strip())
    objects = _objects_in(text)
    if not objects:
        raise Unusable("it holds no JSON object")
    last = objects[-1]
    # Small models copy the form, and with it the example's verdict.
    if _PLACEHOLDER.search(text, last.start, last.end):
        raise Unusable("it only repeats the form")
    if text[last.end :].strip(" \t\r\n`"):
        raise Unusable("it goes on after its JSON")
    preamble = text[: last.start]
    if _CODE_FENCE_OR_NOTHING.fullmatch(preamble):
        return last.value

    material = squash(shown)
    own_values = [each.value for each in objects if not _is_quoted(each.value, material)]
    if _is_quoted(last.value, material) or any(value != last.value for value in own_values):
        raise Unusable("it is not clear which JSON object is its own verdict")
    verdict = last.value.get("verdict")
    if len(objects) == 1 and verdict and _contradicts(preamble, str(verdict)):
        raise Unusable("its words and its JSON disagree")
    return last.value


def _is_quoted(value: dict[str, Any], squashed_material: str) -> bool:
    """Whether every key of an object stands in the material, with its value."""
    pairs = (json.dumps([key, item], ensure_ascii=False) for key, item in value.items())
    return all(squash(pair) in squashed_material for pair in pairs)


def _contradicts(words: str, verdict: str) -> bool:
    return any(said.lower() != verdict.lower() for said in _VERDICT_IN_WORDS.findall(words))


def reason_in(value: dict[str, Any]) -> str:
    """The judge's reason, on one line."""
    reason = value.get("reason", "")
    return " ".join(reason.split()) if isinstance(reason, str) else show(reason)


def label_in(value: Any, labels: Collection[str]) -> str:
    """The verdict, which must be exactly one of the labels: "not good" is not "good"."""
    verdict = value.get("verdict") if isinstance(value, dict) else None
    if verdict is None:
        raise Unusable('it has no "verdict"')
    if isinstance(verdict, bool) and "yes" in labels:
        verdict = "yes" if verdict else "no"
    if isinstance(verdict, str):
        label = verdict.strip(" .").lower()
        if label in labels:
            return label
    raise Unusable(f"its verdict {show(verdict, 40)} is not {listing(labels, 'or')}")


def score_in(value: dict[str, Any], top: int) -> float:
    """A score from 0 to `top`, scaled to lie between 0 and 1."""
    score = value.get("score")
    if score is None:
        raise Unusable('it has no "score"')
    if isinstance(score, bool) or not isinstance(score, int | float) or not 0 <= score <= top:
        raise Unusable(f"its score {show(score, 40)} is not a number from 0 to {top}")
    return score / top


def texts_in(value: dict[str, Any], key: str) -> list[str]:
    """The list of texts under a key, without repeats."""
    items = value.get(key)
    if not isinstance(items, list) or not all(isinstance(item, str) and item.strip() for item in items):
        raise Unusable(f'its "{key}" is not a list of texts')
    return list(dict.fromkeys(item.strip() for item in items))


def verdicts_in(value: dict[str, Any], item_count: int, labels: Collection[str]) -> list[tuple[str, str]]:
    """A label and a reason for each item, in the items' order."""
    entries = value.get("verdicts")
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise Unusable('it has no list of "verdicts"')
    if len(entries) != item_count:
        raise Unusable(f"it gives {count(len(entries), 'verdict')} for {count(item_count, 'item')}")
    by_number = {str(entry.get("item", position)): entry for position, entry in enumerate(entries, 1)}
    numbers = [str(number) for number in range(1, item_count + 1)]
    if set(by_number) != set(numbers):
        raise Unusable(f"its items are not numbered from 1 to {item_count}")
    in_order = [by_number[number] for number in numbers]
    return [(label_in(entry, labels), reason_in(entry)) for entry in in_order]
