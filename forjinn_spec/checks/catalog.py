"""The checks that a project knows: the built-in ones and its plugins'."""

import inspect
from collections.abc import Iterable
from importlib import import_module
from types import ModuleType

from forjinn_spec.checks.base import Check
from forjinn_spec.text import nearest, squash

_FAMILIES = (
    *("text", "values", "structured", "similarity", "tools", "nodes", "budgets", "sources", "combining"),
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


class Catalog:
    def __init__(self, plugins: Iterable[type[Check]] = ()) -> None:
        self.families: dict[str, list[type[Check]]] = {}
        for name in _FAMILIES:
            module = import_module(f"forjinn_spec.checks.{name}")
            self.families[(inspect.getdoc(module) or name).rstrip(".")] = checks_in(module)
        if extra := list(plugins):
            self.families["This project's own checks"] = extra
        self.checks = {kind.check_name: kind for family in self.families.values() for kind in family}

    def lookup(self, name: str) -> type[Check] | None:
        """The check with this name here or in another tool, whatever the case."""
        key = _GUESSES.get(squash(name), name)
        by_name = (k for k in self.checks.values() if squash(key) in map(squash, (k.check_name, *k.known_as)))
        return self.checks.get(key) or next(by_name, None)

    def suggest(self, name: str) -> str | None:
        if kind := self.lookup(name):
            return kind.check_name
        close = nearest(name, self.checks) or nearest(name, (n for k in self.checks.values() for n in k.known_as), 0.8)
        return self.suggest(close) if close else None
