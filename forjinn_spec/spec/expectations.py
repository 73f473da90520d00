"""Compiling a list of checks."""

import textwrap
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from forjinn_spec import limits
from forjinn_spec.checks.base import BoundCheck, Check, Invalid
from forjinn_spec.checks.catalog import Catalog
from forjinn_spec.checks.combining import BUILT_IN_SETS, AllOf, AnyOf, Use, Warn
from forjinn_spec.checks.options import Schema, build, is_bare, options_of, value_schema
from forjinn_spec.diagnostics import Problems, Refused, Span, refuse
from forjinn_spec.files import read_text, shown
from forjinn_spec.spec.conform import Reader
from forjinn_spec.spec.file_access import Folder
from forjinn_spec.spec.schema import KNOWN_KEYS
from forjinn_spec.spec.settings import Settings
from forjinn_spec.spec.templates import Scope
from forjinn_spec.spec.tree import Map, Node, Scalar, Seq, as_data, from_value, scalars
from forjinn_spec.spec.yaml_errors import list_in_one_text
from forjinn_spec.spec.yaml_tree import YamlSource, parse_yaml
from forjinn_spec.text import did_you_mean, listing

_schema_of: Callable[[type], Schema] = cache(value_schema)


@dataclass
class Expectations:
    """Compiles the checks of one file. `sets` maps a name to its list and the folder that its paths start at."""

    catalog: Catalog
    folder: Folder
    sets: Mapping[str, tuple[Node, Folder]] = field(default_factory=dict)
    _built: dict[tuple[str, str, bool, bool], Check] = field(default_factory=dict)
    _work: int = 0

    def compile(self, node: Node | None, scope: Scope) -> tuple[BoundCheck, ...]:
        self._work = 0
        return () if node is None else tuple(self._list(node, scope, self.folder, ()))

    def optional(self, name: str, span: Span, **options: Any) -> BoundCheck:
        return BoundCheck(self.catalog[name](**options), span, optional=True)

    def _list(self, node: Node, scope: Scope, folder: Folder, using: tuple[str, ...]) -> Iterator[BoundCheck]:
        items = node.items if isinstance(node, Seq) else [node]
        if not items:
            scope.problems.add("this list of checks is empty", "add a check, such as `- contains: …`", node.span)
        for item in items:
            if item.damaged:
                scope.problems.errors += 1
            elif isinstance(item, Map) and item.values:
                for name, value in item.values.items():
                    yield from self._one(item.keys[name], value, item, scope, folder, using)
            elif isinstance(item, Scalar) and item.text.strip():
                yield from self._one(item, Scalar("", True, item.place), None, scope, folder, using)
            else:
                what = "a list inside a list" if isinstance(item, Seq) else "empty"
                scope.problems.add(
                    f"a check should stand here, but it is {what}", "write one, such as `- contains: …`", item.span
                )

    def _alternatives(self, node: Node, scope: Scope, folder: Folder, using: tuple[str, ...]) -> Iterator[BoundCheck]:
        """An item that stands for several checks, such as a set, is one alternative: all of them must hold."""
        items = [node]
        if isinstance(node, Seq) and node.items:
            items = node.items
        elif isinstance(node, Map) and node.values and not node.damaged:
            items = [node.only(key) for key in node.values]
        for item in items:
            checks = tuple(self._list(item, scope, folder, using))
            whole = len(checks) > 1 and not any(check.warning for check in checks)
            yield from [BoundCheck(AllOf(checks=checks), item.span)] if whole else checks

    def _one(
        self, key: Scalar, value: Node, siblings: Map | None, scope: Scope, folder: Folder, using: tuple[str, ...]
    ) -> Iterator[BoundCheck]:
        self._work += 1
        if self._work > limits.CHECKS_PER_LIST or len(using) > 20:
            raise refuse(
                f"this expands to more than {limits.CHECKS_PER_LIST:,} checks, or nests too deeply",
                "use fewer sets inside sets",
                key.span,
            )
        kind = self.catalog.get(key.text)
        if kind is None:
            scope.problems.add(f'there is no check called "{key.text}"', self._hint(key.text, siblings), key.span)
            return
        if key.text == "not_contains" and (slip := list_in_one_text(value)):
            scope.problems.extend([slip])
        check = self._build(kind, key, value, scope, folder, using)
        if isinstance(check, Use):
            for name in check.sets:
                yield from self._set(name, key, value, scope, using)
        elif isinstance(check, Warn):
            yield from (replace(bound, warning=True) for bound in check.checks)
        elif check is not None:
            if warning := next((part for part in check.parts() if part.warning), None):
                scope.problems.add(
                    f'"warn" cannot stand inside "{key.text}"', f'put "{key.text}" inside "warn"', warning.span
                )
            yield BoundCheck(check, key.span)

    def _build(
        self, kind: type[Check], key: Scalar, value: Node, scope: Scope, folder: Folder, using: tuple[str, ...]
    ) -> Check | None:
        schema, problems = _schema_of(kind), Problems()
        nested = "$ref" in schema or any("$ref" in option.schema for option in options_of(kind))
        filled = scope.fill(value)
        if filled.damaged or (not nested and any(scalar.damaged for scalar in scalars(filled))):
            scope.problems.errors += 1
            return None
        simple = isinstance(filled, Scalar) and not nested and "x-file" not in schema
        memo = (key.text, filled.text, filled.plain, filled.data) if simple and isinstance(filled, Scalar) else None
        if memo in self._built:
            return self._built[memo]
        if isinstance(filled, Scalar) and not filled.text.strip() and not is_bare(kind):
            example = f", as in `{kind.example.yaml}`" if kind.example else ""
            problems.add(f'"{key.text}" is empty', f"give it a value{example}", key.span)
        else:
            inner, read = replace(scope, problems=problems), self._alternatives if kind is AnyOf else self._list
            reader = Reader(problems, lambda node: tuple(read(node, inner, folder, (*using, ""))), self.catalog)
            options = reader.conform(filled, schema, key.text)
        check = None
        try:
            if not problems.errors:
                if "x-file" in schema and isinstance(options, str):
                    options = _read_data(folder, options, value.span)
                check = build(kind, options)
        except Invalid as error:
            problems.add(error.message, error.remedy, (key if nested or not value.length else value).span)
        except Refused as refusal:
            problems.extend(refusal.problems)
        except Exception as error:  # A plugin's own validation.
            problems.add(f'"{key.text}" cannot take this: {error}', f"see forjinn-spec checks {key.text}", key.span)
        scope.problems.absorb(problems, scope.row if filled is not value else "")
        if memo and check:
            self._built[memo] = check
        return check

    def _set(self, name: str, key: Scalar, value: Node, scope: Scope, using: tuple[str, ...]) -> Iterator[BoundCheck]:
        if name in using:
            scope.problems.add(f'the set "{name}" uses itself', "remove this line", value.span)
        elif name in self.sets:
            node, folder = self.sets[name]
            yield from self._list(node, scope, folder, (*using, name))
        elif name in BUILT_IN_SETS:
            yield from (self.optional(check, key.span) for check in BUILT_IN_SETS[name])
        else:
            known = [*self.sets, *BUILT_IN_SETS]
            remedy = did_you_mean(name, known, f"the sets are {listing(known)}; define others under `check_sets`")
            scope.problems.add(f'there is no set of checks called "{name}"', remedy, value.span)

    def _hint(self, name: str, siblings: Map | None) -> str:
        for other in siblings.values if siblings else ():
            kind = self.catalog.get(other)
            if kind and name in (keys := [option.key for option in options_of(kind)]):
                return f'it is an option of "{other}": write {other}: {{{keys[0]}: …, {name}: …}}'
        if name in KNOWN_KEYS["in a case"]:
            return f'"{name}" belongs beside "expect", not under it: reduce its indent'
        if name in self.sets or name in BUILT_IN_SETS:
            return f"it is a set: write use: {name}"
        if name[:1] in "–—•" or "\u00a0" in name:
            return "retype this line: it holds a long dash, a bullet or a no-break space, where YAML needs - or a space"
        first, _, rest = name.replace(":", " ", 1).partition(" ")
        if first in self.catalog and rest and not self.catalog.lookup(name):
            return f"write {first}: {rest.strip()}, with a colon and a space"
        if close := self.catalog.suggest(name):
            return f'did you mean "{close}"?'
        return f"to look for these words, write contains: {name[:40]}" if " " in name else "see forjinn-spec checks"


def checks_from(given: Any, catalog: Catalog, settings: Settings, name: str) -> tuple[BoundCheck, ...]:
    """Checks that stand in no spec: a text of YAML, or the same as data. They hold no templates. Raises Refused."""
    problems = Problems()
    place = (YamlSource(name, ""), 0, 0, 1)
    tree = parse_yaml(textwrap.dedent(given), name, problems) if isinstance(given, str) else from_value(given, place)
    for scalar in scalars(tree) if tree else ():
        scalar.data = True
    expectations = Expectations(catalog, Folder(settings.root, settings.root), settings.check_sets)
    checks = expectations.compile(tree, Scope(problems))
    if not problems.errors and all(check.warning for check in checks):
        problems.add("there is no check here that could fail", "write one, such as `contains: …`")
    problems.settle()
    return checks


def _read_data(folder: Folder, name: str, span: Span) -> Any:
    path, problems = folder.file(name, span), Problems()
    text = read_text(path, limits.SPEC_BYTES)
    tree = parse_yaml(text.expandtabs(2) if path.suffix.lower() == ".json" else text, shown(path), problems)
    problems.settle()
    if not isinstance(tree, Map) or not tree.values:
        raise refuse(f"{name} does not hold a schema", 'it should start like {"type": "object"}', span)
    return as_data(tree)
