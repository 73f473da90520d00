"""The checks that a project knows: the built-in ones and its plugins'."""

import inspect
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from importlib import import_module
from types import ModuleType

from forjinn_spec.checks.base import Check
from forjinn_spec.text import nearest, squash

# The modules that hold checks, in the order of the reference. A module's docstring is its family's title.
_FAMILIES = (
    "text",
    "tools",
    "nodes",
    "budgets",
    "combining",
    "values",
    "structured",
    "sources",
    "similarity",
    "secrecy",
    "judged.general",
    "judged.grounding",
    "judged.safety",
    "judged.conduct",
)
# Names that authors often try, without case or separators, and the check that each one means.
_COMMON_GUESSES = {
    "regex": "matches",
    "includes": "contains",
    "icontains": "contains",
    "excludes": "not_contains",
    "doesnotcontain": "not_contains",
    "latency": "max_seconds",
    "llmrubric": "judge",
    "cost": "max_cost",
}


def checks_in(module: ModuleType) -> list[type[Check]]:
    """The public checks that a module defines. A class that others there build on counts only if it has an example."""
    defined = []
    for value in vars(module).values():
        if isinstance(value, type) and issubclass(value, Check) and value.__module__ == module.__name__:
            defined.append(value)

    checks = []
    for kind in defined:
        has_subclass = any(other is not kind and issubclass(other, kind) for other in defined)
        is_only_a_base = has_subclass and not kind.example
        if not is_only_a_base and not kind.__name__.startswith("_"):
            checks.append(kind)
    return checks


def describe(kind: type[Check]) -> str:
    """A check's help text: its docstring, on one line."""
    return " ".join((kind.__doc__ or "").split())


@cache
def _load_family(name: str) -> tuple[str, dict[str, type[Check]]]:
    module = import_module(f"forjinn_spec.checks.{name}")
    title = inspect.getdoc(module) or name
    checks = {kind.check_name: kind for kind in checks_in(module)}
    return title.rstrip("."), checks


class Catalog(Mapping[str, type[Check]]):
    """Checks by name. A family is imported when the search first comes to it, so that a plain spec starts quickly."""

    def __init__(self, plugins: Iterable[type[Check]] = ()) -> None:
        self._plugins = {kind.check_name: kind for kind in plugins}

    def families(self) -> Iterator[tuple[str, dict[str, type[Check]]]]:
        """Each family's title, with its checks by name."""
        for name in _FAMILIES:
            yield _load_family(name)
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
        name = _COMMON_GUESSES.get(squash(name), name)
        if name in self:
            return self[name]
        for kind in self.values():
            spellings = [squash(each) for each in (kind.check_name, *kind.known_as)]
            if squash(name) in spellings:
                return kind
        return None

    def suggest(self, name: str) -> str | None:
        """The name of the check that the author probably meant."""
        kind = self.lookup(name)
        if kind:
            return kind.check_name
        closest = nearest(name, self)
        if not closest:
            names_in_other_tools = [other for each in self.values() for other in each.known_as]
            closest = nearest(name, names_in_other_tools, cutoff=0.8)
        return self.suggest(closest) if closest else None
