"""Reading a judge's reply. Whatever is in doubt is unusable: it is never guessed at."""

import json
import re
from collections.abc import Collection
from typing import Any

from forjinn_spec.checks.subject import Unusable
from forjinn_spec.text import count, listing, show, squash

_THOUGHT = re.compile(r"<(think|thinking|reasoning)>.*?(?:</\1>|\Z)", re.S | re.I)
_PLACEHOLDER = re.compile(r'"<(?:why|first|next|words)>"')
_MOST_OBJECTS = 50


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(mapping := dict(pairs)) < len(pairs):
        raise Unusable("it gives one key twice")
    return mapping


_DECODER = json.JSONDecoder(object_pairs_hook=_unique)


def _objects(text: str) -> list[tuple[dict[str, Any], int, int]]:
    found: list[tuple[dict[str, Any], int, int]] = []
    position = 0
    while opening := re.compile(r'\{\s*["}]').search(text, position):
        try:
            value, position = _DECODER.raw_decode(text, opening.start())
        except Unusable:
            raise
        except (ValueError, RecursionError):
            # Reading on could take an inner part of a cut reply for the whole.
            raise Unusable("its JSON is broken or cut short") from None
        found.append((value, opening.start(), position))
        if len(found) > _MOST_OBJECTS:
            raise Unusable("it holds more than one JSON object")
    return found


def final_object(raw: str, shown: str) -> dict[str, Any]:
    """The judge's own last word. `shown` is what it was given to read, and so might quote."""
    text = raw.strip()
    if not text.startswith(("{", "`")) or "</think>" in text.rpartition("}")[2] or re.search(r"</think>\s*[{`]", text):
        text = _THOUGHT.sub("", text).rpartition("</think>")[2].strip()
    found = _objects(text)
    if not found:
        raise Unusable("it holds no JSON object")
    last, start, end = found[-1]
    if _PLACEHOLDER.search(text, start, end):  # Small models copy the form, and with it the example's verdict.
        raise Unusable("it only repeats the form")
    if text[end:].strip(" \t\r\n`"):
        raise Unusable("it goes on after its JSON")
    if re.fullmatch(r"(?i)(```\s*(json)?)?\s*", text[:start]):
        return last
    material = squash(shown)

    def quoted(value: dict[str, Any]) -> bool:
        return all(squash(json.dumps([key, item], ensure_ascii=False)) in material for key, item in value.items())

    if quoted(last) or any(value != last and not quoted(value) for value, *_ in found):
        raise Unusable("it is not clear which JSON object is its own verdict")
    if len(found) == 1 and (verdict := last.get("verdict")) and _contradicts(text[:start], str(verdict)):
        raise Unusable("its words and its JSON disagree")
    return last


def _contradicts(words: str, verdict: str) -> bool:
    said = re.findall(r"(?i)\bverdict\W{1,5}(?:is\W{1,5})?(yes|no)\b", words)
    return any(each.lower() != verdict.lower() for each in said)


def reason_in(value: dict[str, Any]) -> str:
    reason = value.get("reason", "")
    return " ".join(reason.split()) if isinstance(reason, str) else show(reason)


def label_in(value: Any, labels: Collection[str]) -> str:
    """Exactly one of the labels: "not good" is not "good"."""
    given = value.get("verdict") if isinstance(value, dict) else None
    if isinstance(given, bool) and "yes" in labels:
        given = "yes" if given else "no"
    if given is None:
        raise Unusable('it has no "verdict"')
    if not isinstance(given, str) or (label := given.strip(" .").lower()) not in labels:
        raise Unusable(f"its verdict {show(given, 40)} is not {listing(labels, 'or')}")
    return label


def score_in(value: dict[str, Any], top: int) -> float:
    given = value.get("score")
    if given is None:
        raise Unusable('it has no "score"')
    if isinstance(given, bool) or not isinstance(given, int | float) or not 0 <= given <= top:
        raise Unusable(f"its score {show(given, 40)} is not a number from 0 to {top}")
    return given / top


def texts_in(value: dict[str, Any], key: str) -> list[str]:
    items = value.get(key)
    if not isinstance(items, list) or not all(isinstance(item, str) and item.strip() for item in items):
        raise Unusable(f'its "{key}" is not a list of texts')
    return list(dict.fromkeys(item.strip() for item in items))


def verdicts_in(value: dict[str, Any], wanted: int, labels: Collection[str]) -> list[tuple[str, str]]:
    """A label and a reason for each item, in the items' order."""
    given = value.get("verdicts")
    if not isinstance(given, list) or not all(isinstance(each, dict) for each in given):
        raise Unusable('it has no list of "verdicts"')
    if len(given) != wanted:
        raise Unusable(f"it gives {count(len(given), 'verdict')} for {count(wanted, 'item')}")
    by_number = {str(each.get("item", number)): each for number, each in enumerate(given, 1)}
    if by_number.keys() != {str(number) for number in range(1, wanted + 1)}:
        raise Unusable(f"its items are not numbered from 1 to {wanted}")
    return [(label_in(each := by_number[str(n)], labels), reason_in(each)) for n in range(1, wanted + 1)]
