"""Following the arrows of a canvas."""

from collections import defaultdict
from collections.abc import Iterable


def reachable(starts: Iterable[str], steps: Iterable[tuple[str, str]]) -> set[str]:
    """The starts, and all that a chain of steps leads to from them. Each step goes from its first id to its second."""
    following: defaultdict[str, set[str]] = defaultdict(set)
    for source, target in steps:
        following[source].add(target)
    found = set(starts)
    waiting = list(found)
    while waiting:
        new = following[waiting.pop()] - found
        found |= new
        waiting += new
    return found
