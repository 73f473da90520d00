"""The checks that a project knows: the built-in ones and its plugins'."""

import inspect
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from importlib import import_module
from types import ModuleType

from forjinn_spec.checks.base import Check
from forjinn_spec.text import nearest, squash

_FAMILIES = (
    *("text", "tools", "nodes", "budgets", "combining", "values", "structured", "sources", "similarity"),
    *("judged.general", "judged.grounding", "judged.safety", "judged.conduct"),
)
_GUESSES = {"regex": "matches", "includes": "contains", "icontains": "contains", "excludes": "not_contains"}
_GUESSES |= {"doesnotcontain": "not_contains", "latency": "max_seconds", "llmrubric": "judge", "cost": "max_cost"}


def checks_in(module: ModuleType) -> list[type[Check]]:
    """The public classes of a module that no other class there builds on."""
    own = [
        kind
        for kind in vars(module).values()
        if isinstance(kind, type) and issubclass(kind, Check) and kind.__module__ == module.__name__
    ]
    bases = {base for kind in own for base in kind.__mro__[1:] if issubclass(base, Check) and not base.example}
    return [kind for kind in own if kind not in bases and not kind.__name__.startswith("_")]


def describe(kind: type[Check]) -> str:
    return " ".join((kind.__doc__ or "").split())


@cache
def _family(name: str) -> tuple[str, dict[str, type[Check]]]:
    module = import_module(f"forjinn_spec.checks.{name}")
    return (inspect.getdoc(module) or name).rstrip("."), {kind.check_name: kind for kind in checks_in(module)}


class Catalog(Mapping[str, type[Check]]):
    """Checks by name. A family is imported when the search first comes to it, so that a plain spec starts quickly."""

    def __init__(self, plugins: Iterable[type[Check]] = ()) -> None:
        self._plugins = {kind.check_name: kind for kind in plugins}

    def families(self) -> Iterator[tuple[str, dict[str, type[Check]]]]:
        yield from map(_family, _FAMILIES)
        if self._plugins:
            yield "This project's own checks", self._plugins

    def __getitem__(self, name: str) -> type[Check]:
        for _, family in self.families():
            if name in family:
                return family[name]
        raise KeyError(name)

    def __iter__(self) -> Iterator[str]:
        return (name for _, family in self.families() for name in family)

    def __len__(self) -> int:
        return sum(len(family) for _, family in self.families())

    def lookup(self, name: str) -> type[Check] | None:
        """The check with this name here or in another tool, whatever the case."""
        key = _GUESSES.get(squash(name), name)
        by_name = (k for k in self.values() if squash(key) in map(squash, (k.check_name, *k.known_as)))
        return self.get(key) or next(by_name, None)

    def suggest(self, name: str) -> str | None:
        if kind := self.lookup(name):
            return kind.check_name
        close = nearest(name, self) or nearest(name, (other for kind in self.values() for other in kind.known_as), 0.8)
        return self.suggest(close) if close else None
