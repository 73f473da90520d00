"""Compiling a list of checks."""

import textwrap
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from forjinn_spec import limits
from forjinn_spec.checks.base import BoundCheck, Check, Invalid
from forjinn_spec.checks.catalog import Catalog
from forjinn_spec.checks.combining import BUILT_IN_SETS, AllOf, AnyOf, Use, Warn
from forjinn_spec.checks.options import build, is_bare, options_of, value_schema
from forjinn_spec.checks.voting import Voted
from forjinn_spec.diagnostics import Problems, Refused, Span, refuse
from forjinn_spec.files import read_text, shown
from forjinn_spec.spec.cell_lists import with_lists
from forjinn_spec.spec.check_hints import hint_for_unknown_check
from forjinn_spec.spec.file_access import Folder
from forjinn_spec.spec.misread_yaml import list_in_one_text
from forjinn_spec.spec.settings import Settings
from forjinn_spec.spec.templates import Scope
from forjinn_spec.spec.tree import Map, Node, Scalar, Seq, as_data, from_value, has_damaged_scalar, mark_as_data
from forjinn_spec.spec.validation import Validator
from forjinn_spec.spec.yaml_tree import YamlSource, parse_yaml
from forjinn_spec.text import did_you_mean, listing

_MOST_NESTING = 20
_VALIDATORS: dict[type, Validator] = {}


class _Context(NamedTuple):
    """Where a list of checks stands."""

    scope: Scope
    folder: Folder  # Where its paths start.
    open_sets: tuple[str, ...] = ()  # The sets that it is inside of.
    depth: int = 0  # How many sets and checks it is inside of.


def not_acceptable(checks: Iterable[BoundCheck]) -> tuple[BoundCheck, ...]:
    """The checks, marked so that their remedies do not offer `accept`."""
    return tuple(replace(bound, acceptable=False) for bound in checks)


@dataclass
class Expectations:
    """The compiler for the checks of one file."""

    catalog: Catalog
    folder: Folder
    # For each set's name, its list of checks and the folder that its paths start at.
    sets: Mapping[str, tuple[Node, Folder]] = field(default_factory=dict)
    as_written: bool = False  # The default for the option of that name.
    judge_names: tuple[str, ...] = ()  # What `by` may name.
    # The checks built so far, by what was written, so that equal ones are validated only once.
    _built: dict[Hashable, Check] = field(default_factory=dict)
    _checks_in_list: int = 0

    def compile(self, node: Node | None, scope: Scope) -> tuple[BoundCheck, ...]:
        if node is None:
            return ()
        self._checks_in_list = 0
        return tuple(self._compile_list(node, _Context(scope, self.folder)))

    def optional(self, name: str, span: Span, **options: Any) -> BoundCheck:
        """A check that the author did not name, and that may therefore lack its input."""
        return BoundCheck(self.catalog[name](**options), span, optional=True)

    def _compile_list(self, node: Node, context: _Context) -> Iterator[BoundCheck]:
        problems = context.scope.problems
        items = node.items if isinstance(node, Seq) else [node]
        if not items:
            problems.add("this list of checks is empty", "add a check, such as `- contains: …`", node.span)
        for item in items:
            if item.damaged:
                _count_reported_error(problems)
            elif isinstance(item, Map) and item.values:
                for name, value in item.values.items():
                    yield from self._compile_check(item.keys[name], value, context, siblings=item)
            elif isinstance(item, Scalar) and item.text.strip():
                no_value = Scalar("", plain=True, place=item.place)
                yield from self._compile_check(item, no_value, context, siblings=None)
            else:
                found = "a list inside a list" if isinstance(item, Seq) else "empty"
                message = f"a check should stand here, but it is {found}"
                problems.add(message, "write one, such as `- contains: …`", item.span)

    def _compile_alternatives(self, node: Node, context: _Context) -> Iterator[BoundCheck]:
        """The items of `any_of`. One that stands for several checks, such as a set, holds when all of them do."""
        items = [node]
        if isinstance(node, Seq) and node.items:
            items = node.items
        elif isinstance(node, Map) and node.values and not node.damaged:
            items = [node.only(key) for key in node.values]
        for item in items:
            checks = tuple(self._compile_list(item, context))
            if len(checks) > 1 and not any(check.warning for check in checks):
                yield BoundCheck(AllOf(checks=checks), item.span)
            else:
                yield from checks

    def _compile_check(self, key: Scalar, value: Node, context: _Context, siblings: Map | None) -> Iterator[BoundCheck]:
        """What one `name: value` stands for: one check, or several for `use` and `warn`."""
        problems = context.scope.problems
        self._checks_in_list += 1
        if self._checks_in_list > limits.CHECKS_PER_LIST or context.depth > _MOST_NESTING:
            message = f"this expands to more than {limits.CHECKS_PER_LIST:,} checks, or nests too deeply"
            raise refuse(message, "use fewer sets inside sets", key.span)
        kind = self.catalog.get(key.text)
        if kind is None:
            hint = hint_for_unknown_check(key.text, siblings, self.catalog, set_names=[*self.sets, *BUILT_IN_SETS])
            problems.add(f'there is no check called "{key.text}"', hint, key.span)
            return
        if key.text == "not_contains" and (problem := list_in_one_text(value)):
            problems.extend([problem])

        check = self._check_for(kind, key, value, context)
        if isinstance(check, Use):
            for name in check.sets:
                yield from self._compile_set(name, key, value, context)
        elif isinstance(check, Warn):
            for bound in check.checks:
                yield replace(bound, warning=True)
        elif check is not None:
            warnings = [part for part in check.parts() if part.warning]
            if warnings:
                message = f'"warn" cannot stand inside "{key.text}"'
                problems.add(message, f'put "{key.text}" inside "warn"', warnings[0].span)
            yield BoundCheck(check, key.span)

    def _compile_set(self, name: str, key: Scalar, value: Node, context: _Context) -> Iterator[BoundCheck]:
        problems = context.scope.problems
        if name in context.open_sets:
            problems.add(f'the set "{name}" uses itself', "remove this line", value.span)
        elif name in self.sets:
            node, folder = self.sets[name]
            inside = context._replace(folder=folder, open_sets=(*context.open_sets, name), depth=context.depth + 1)
            yield from not_acceptable(self._compile_list(node, inside))
        elif name in BUILT_IN_SETS:
            for check_name in BUILT_IN_SETS[name]:
                yield self.optional(check_name, key.span)
        else:
            known = [*self.sets, *BUILT_IN_SETS]
            remedy = did_you_mean(name, known, f"the sets are {listing(known)}; define others under `check_sets`")
            problems.add(f'there is no set of checks called "{name}"', remedy, value.span)

    def _check_for(self, kind: type[Check], key: Scalar, value: Node, context: _Context) -> Check | None:
        """The check with its variables filled in, or None when a mistake was reported."""
        scope = context.scope
        filled = scope.fill(value)
        holds_checks = _holds_checks(kind)
        if filled.damaged or (not holds_checks and has_damaged_scalar(filled)):
            _count_reported_error(scope.problems)
            return None

        # Inner checks keep their own positions, and a file's name depends on the folder.
        reusable = not holds_checks and "x-file" not in _validator_for(kind).schema
        content = (key.text, _content_of(filled)) if reusable else None
        if content in self._built:
            return self._built[content]

        own_problems = Problems()
        inside = context._replace(scope=replace(scope, problems=own_problems), depth=context.depth + 1)
        options = self._validate_options(kind, key, filled, inside)
        check = None
        if not own_problems.errors:
            check = _build_check(kind, options, key, value, inside, defaults={"as_written": self.as_written})
        if isinstance(check, Voted) and check.by is not None and check.by not in self.judge_names:
            place = value.values.get("by", value) if isinstance(value, Map) else value
            own_problems.add(f'there is no judge called "{check.by}"', self._judge_remedy(check.by), place.span)
            check = None
        used_variables = filled is not value
        scope.problems.absorb(own_problems, scope.row if used_variables else "")
        if reusable and check is not None:
            self._built[content] = check
        return check

    def _judge_remedy(self, name: str) -> str:
        remedy = "define it under `judges` in forjinn.yaml"
        if self.judge_names:
            remedy += f", or use {listing(self.judge_names, 'or')}"
        return did_you_mean(name, self.judge_names, remedy)

    def _validate_options(self, kind: type[Check], key: Scalar, value: Node, context: _Context) -> Any:
        problems = context.scope.problems
        if isinstance(value, Scalar) and not value.text.strip() and not is_bare(kind):
            example = f", as in `{kind.example.yaml}`" if kind.example else ""
            problems.add(f'"{key.text}" is empty', f"give it a value{example}", key.span)
            return None

        def compile_checks(node: Node) -> tuple[BoundCheck, ...]:
            if kind is AnyOf:
                return tuple(self._compile_alternatives(node, context))
            return tuple(self._compile_list(node, context))

        validator = _validator_for(kind)
        value = with_lists(value, kind, validator.schema, problems)
        return validator.validate(value, key.text, problems, check_names=self.catalog, compile_checks=compile_checks)


def checks_from(given: Any, catalog: Catalog, settings: Settings, name: str) -> tuple[BoundCheck, ...]:
    """Checks that stand in no spec: a text of YAML, or the same as data. They hold no templates. Raises Refused."""
    problems = Problems()
    if isinstance(given, str):
        tree = parse_yaml(textwrap.dedent(given), name, problems)
    else:
        tree = from_value(given, Node(YamlSource(name, ""), line=0, column=0).place)
    if tree is not None:
        mark_as_data(tree)
    folder = Folder(settings.root, settings.root)
    expectations = Expectations(
        catalog, folder, settings.check_sets, as_written=settings.as_written, judge_names=tuple(settings.judges)
    )
    checks = expectations.compile(tree, Scope(problems))
    if not problems.errors and all(check.warning for check in checks):
        problems.add("there is no check here that could fail", "write one, such as `contains: …`")
    problems.settle()
    return checks


def _validator_for(kind: type) -> Validator:
    if kind not in _VALIDATORS:
        _VALIDATORS[kind] = Validator(value_schema(kind))
    return _VALIDATORS[kind]


def _holds_checks(kind: type) -> bool:
    """Whether other checks stand inside this one, as they do in `not` and `any_of`."""
    return any("$ref" in option.schema for option in options_of(kind))


def _count_reported_error(problems: Problems) -> None:
    """A mistake here was reported earlier. Counting it again keeps the case from being called free of checks."""
    problems.errors += 1


def _content_of(node: Node) -> Hashable:
    """Everything about a node that decides its value, without its position."""
    if isinstance(node, Map):
        return "mapping", tuple((key, _content_of(value)) for key, value in node.values.items())
    if isinstance(node, Seq):
        return "list", tuple(_content_of(item) for item in node.items)
    assert isinstance(node, Scalar)
    return node.text, type(node.text), node.plain, node.data


def _build_check(
    kind: type[Check], options: Any, key: Scalar, value: Node, context: _Context, defaults: Mapping[str, Any]
) -> Check | None:
    """The check for options that fit its schema, or None when the check itself refuses them."""
    problems = context.scope.problems
    try:
        if "x-file" in _validator_for(kind).schema and isinstance(options, str):
            options = _read_schema_file(context.folder, options, value.span)
        check: Check = build(kind, options, defaults)
        if isinstance(check, Voted):
            check.require_odd_votes()  # Not in __post_init__, which subclasses replace.
        return check
    except Invalid as error:
        shown_node = key if _holds_checks(kind) or not value.length else value
        problems.add(error.message, error.remedy, shown_node.span)
    except Refused as refusal:
        problems.extend(refusal.problems)
    except Exception as error:  # A plugin's own validation.
        problems.add(f'"{key.text}" cannot take this: {error}', f"see forjinn-spec checks {key.text}", key.span)
    return None


def _read_schema_file(folder: Folder, name: str, span: Span) -> Any:
    path = folder.file(name, span)
    text = read_text(path, limits.SPEC_BYTES)
    if path.suffix.lower() == ".json":
        text = text.expandtabs(2)  # JSON is YAML, except that YAML cannot be indented with tabs.
    problems = Problems()
    tree = parse_yaml(text, shown(path), problems)
    problems.settle()
    if not isinstance(tree, Map) or not tree.values:
        raise refuse(f"{name} does not hold a schema", 'it should start like {"type": "object"}', span)
    return as_data(tree)
