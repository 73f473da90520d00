"""Names that are nearly, but not quite, a real one."""

import re
from collections.abc import Collection, Iterable

from forjinn_spec.text import squash

_GENERIC_WORDS = {"tool", "function", "node", "agent", "the"}


def meant_name(name: str, known: Collection[str]) -> str | None:
    """The known name that this one is a slip for: a typo of it, a part of it, or a phrase that holds it."""
    if not known or name in known:
        return None
    return misspelt_name(name, known) or _with_shared_words(name, without_other_numbers(name, known))


def misspelt_name(name: str, known: Collection[str]) -> str | None:
    """The known name that differs from this one only by a typo, case, separators, word order or a generic word."""
    from rapidfuzz.distance import OSA

    candidates = without_other_numbers(name, known)
    if not candidates or name in known:
        return None
    distance, closest = min((OSA.distance(squash(name), squash(other)), other) for other in candidates)
    if distance <= _typos_allowed(name):
        return closest
    for other in sorted(candidates):
        if _telling_words(name) and _telling_words(name) == _telling_words(other):
            return other
    return None


def _telling_words(name: str) -> set[str]:
    """`issueRefundTool` and `refund_issue` have the same."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return words_in_name(spaced) - _GENERIC_WORDS


def without_other_numbers(name: str, known: Iterable[str]) -> list[str]:
    """The known names that this one could be a slip for. "Agent 2" is no typo of "Agent 1", nor of "Agent"."""
    return [other for other in known if not _differs_only_by_number(name, other)]


def _differs_only_by_number(name: str, other: str) -> bool:
    numbers = re.findall(r"\d+", name)
    if not numbers or numbers == re.findall(r"\d+", other):
        return False
    return re.sub(r"\d+", "", squash(name)) == re.sub(r"\d+", "", squash(other))


def _typos_allowed(name: str) -> int:
    """How many edits still count as a typo. In a short name, one edit makes another word."""
    if len(name) > 8:
        return 2
    if len(name) > 3:
        return 1
    return 0


def _with_shared_words(name: str, known: Collection[str]) -> str | None:
    words = words_in_name(name)
    for other in sorted(known):
        is_part_of_other = bool(words) and words < words_in_name(other)
        is_phrase_with_other = other in name.split()
        if is_part_of_other or is_phrase_with_other:
            return other
    return None


def words_in_name(name: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", name.casefold()))
