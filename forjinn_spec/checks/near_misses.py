"""Names that are nearly, but not quite, a real one."""

import re
from collections.abc import Collection

from forjinn_spec.text import squash


def meant_name(name: str, known: Collection[str]) -> str | None:
    """The known name that this one is a slip for: a typo of it, a part of it, or a phrase that holds it."""
    if not known or name in known:
        return None
    return misspelt_name(name, known) or _with_shared_words(name, known)


def misspelt_name(name: str, known: Collection[str]) -> str | None:
    """The known name that differs from this one only by a typo, by case or by separators."""
    from rapidfuzz.distance import OSA

    # "Agent 1" is no typo of "Agent 2".
    candidates = [other for other in known if not _differ_in_number(name, other)]
    if not candidates or name in known:
        return None
    distance, closest = min((OSA.distance(squash(name), squash(other)), other) for other in candidates)
    return closest if distance <= _typos_allowed(name) else None


def _differ_in_number(first: str, second: str) -> bool:
    first_numbers = re.findall(r"\d+", first)
    second_numbers = re.findall(r"\d+", second)
    return bool(first_numbers) and bool(second_numbers) and first_numbers != second_numbers


def _typos_allowed(name: str) -> int:
    """How many edits still count as a typo. In a short name, one edit makes another word."""
    if len(name) > 8:
        return 2
    if len(name) > 3:
        return 1
    return 0


def _with_shared_words(name: str, known: Collection[str]) -> str | None:
    words = _words_in_name(name)
    for other in sorted(known):
        is_part_of_other = bool(words) and words < _words_in_name(other)
        is_phrase_with_other = other in name.split()
        if is_part_of_other or is_phrase_with_other:
            return other
    return None


def _words_in_name(name: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", name.casefold()))
