"""JSON: answers that are data."""

import graphlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any

import jsonschema
from referencing import Registry
from referencing.exceptions import Unresolvable

from forjinn_spec.checks.base import Check, Example, Invalid, option, verdict
from forjinn_spec.checks.matching import difference, json_in, normal
from forjinn_spec.checks.options import DATA, TEXT, Data, Shaped
from forjinn_spec.checks.patterns import Pattern
from forjinn_spec.checks.subject import Subject
from forjinn_spec.model import NoVerdict, Verdict
from forjinn_spec.text import brief, listing, nearest, quote, show


class _OnJson(Check):
    def wanted(self) -> str:
        raise NotImplementedError

    def fault(self, data: Any) -> str:
        raise NotImplementedError

    def evaluate(self, subject: Subject) -> Verdict:
        try:
            data = json_in(subject.answer)
        except ValueError as error:
            return verdict(False, self.wanted(), str(error))
        fault = self.fault(data)
        return verdict(not fault, self.wanted(), fault or f"it is {show(data)}")


class IsJson(_OnJson):
    """The answer is JSON, by itself or inside a code fence."""

    known_as = ("OutputJsonValid",)
    example = Example("is_json", '{"category": "billing"}', "category: billing")

    def wanted(self) -> str:
        return "the answer to be JSON"

    def fault(self, data: Any) -> str:
        return ""


@dataclass(frozen=True, kw_only=True)
class Json(_OnJson):
    """The answer's JSON holds these keys with these values. Other keys are allowed; a list must match item by item."""

    values_wanted: Data = option("The keys and values to find.", key="values")
    example = Example("json: {priority: 2}", '{"category": "billing", "priority": 2}', '{"priority": 3}')

    def wanted(self) -> str:
        return f"the answer's JSON to contain {show(self.values_wanted)}"

    def fault(self, data: Any) -> str:
        return difference(self.values_wanted, data)


def _timed_pattern(validator: Any, pattern: str, instance: Any, schema: Any) -> Iterator[jsonschema.ValidationError]:
    if isinstance(instance, str) and not Pattern(pattern).search(instance):
        yield jsonschema.ValidationError(f"{instance!r} does not match {pattern!r}")


def _subschemas(schema: Any) -> Iterator[dict[str, Any]]:
    if isinstance(schema, list):
        for item in schema:
            yield from _subschemas(item)
    elif isinstance(schema, dict):
        yield schema
        for key, value in schema.items():
            if key in _NAMED_SCHEMAS and isinstance(value, dict):
                yield from _subschemas(list(value.values()))
            elif key in _INNER_SCHEMAS:
                yield from _subschemas(value)


_NAMED_SCHEMAS = {"properties", "patternProperties", "$defs", "definitions", "dependentSchemas", "dependencies"}
_INNER_SCHEMAS = {"items", "prefixItems", "contains", "propertyNames", "allOf", "anyOf", "oneOf", "not", "if", "then"}
_INNER_SCHEMAS |= {"else", "additionalProperties", "additionalItems", "unevaluatedItems", "unevaluatedProperties"}
_ANNOTATIONS = {"title", "description", "default", "examples", "example", "deprecated", "readOnly", "writeOnly", "id"}
_ANNOTATIONS |= {"minContains", "maxContains", "contentMediaType", "contentEncoding", "exclusiveMinimum"}
_ANNOTATIONS |= {"exclusiveMaximum"}
_SCHEMA = Shaped({**DATA, "type": ["object", "string"], "minProperties": 1, "x-file": True})


@dataclass(frozen=True, kw_only=True)
class JsonSchema(_OnJson):
    """The answer's JSON fits a JSON Schema, written here or in a file beside the spec."""

    schema: Annotated[dict[str, Any], _SCHEMA] = option("The schema, or the path of a JSON or YAML file that holds it.")
    example = Example("json_schema: {type: object, required: [category]}", '{"category": "billing"}', '{"kind": 1}')

    def __post_init__(self) -> None:
        kind = self._kind()
        try:
            kind.check_schema(self.schema, format_checker=None)
        except jsonschema.SchemaError as error:
            raise Invalid(f"this is not a valid JSON Schema: {brief(error.message, 200)}", "correct it") from None
        known = {*kind.VALIDATORS, *_NAMED_SCHEMAS, *_INNER_SCHEMAS, *_ANNOTATIONS}
        for part in _subschemas(self.schema):
            if not str(part.get("$ref", "#")).startswith("#"):
                raise Invalid(f"the schema refers to {quote(str(part['$ref']))}", "copy that part in, under $defs")
            if isinstance(part.get("pattern"), str):
                Pattern(part["pattern"])
            # The library matches these itself, with no time limit.
            for pattern in part.get("patternProperties", ()):
                if re.search(r"\)[*+{]", pattern) or len(re.findall(r"[*+{?]", pattern)) > 4:
                    raise Invalid(f"the key pattern {quote(pattern)} could take too long", "use fewer repeats in it")
                Pattern(pattern)
            # JSON Schema ignores what it does not know, so a misspelt keyword would pass for ever.
            for key in part.keys() - known:
                if not key.startswith(("$", "x-")):
                    close = nearest(key, known)
                    remedy = f'did you mean "{close}"?' if close else "list the answer's own keys under `properties`"
                    raise Invalid(f'JSON Schema has no keyword "{key}"', remedy)

    def _kind(self) -> Any:
        if not isinstance(self.schema.get("$schema", ""), str):
            raise Invalid('"$schema" should be an address', "remove it")
        return jsonschema.validators.validator_for(self.schema, jsonschema.Draft202012Validator)

    def wanted(self) -> str:
        return "the answer's JSON to fit the schema"

    def fault(self, data: Any) -> str:
        kind = jsonschema.validators.extend(self._kind(), {"pattern": _timed_pattern})  # type: ignore[no-untyped-call]
        # Without "$schema", a reference to the root keeps the validator that has the time limit.
        schema = {key: value for key, value in self.schema.items() if key != "$schema"}
        validator = kind(schema, registry=Registry(), format_checker=kind.FORMAT_CHECKER)
        try:
            errors = list(validator.iter_errors(data))
        except Unresolvable as error:
            raise NoVerdict(f"the schema refers to a part that it lacks: {error.ref}", "add it under $defs") from None
        return (
            listing((f"at {error.json_path}, {brief(error.message, 150)}" for error in errors), limit=3)[:900]
            if errors
            else ""
        )


_PAIR = {**TEXT, "type": ["array", "string"], "items": TEXT, "minItems": 2}
_PAIRS = Shaped({"type": ["array", "object"], "items": _PAIR, "additionalProperties": TEXT})
_DEPENDS = ("depends_on", "dependsOn", "dependencies", "depends", "after", "needs", "requires")
_NAMES = ("id", "name", "action", "tool", "title", "step")


@dataclass(frozen=True, kw_only=True)
class Plan(_OnJson):
    """The answer is a sound plan: a JSON list of steps, each with an `id` and its `depends_on`, with no circle and no
    unknown step. A step answers to its id, name, action, tool or title. Nothing is executed."""

    steps: tuple[str, ...] = option("Steps that must be in the plan.", ())
    before: Annotated[Any, _PAIRS] = option(
        "Pairs such as [look_up, refund]: the second must depend on the first, directly or not.", ()
    )
    max_steps: int | None = option("The most steps allowed.", None, minimum=1)
    example = Example(
        "plan: {steps: [look_up, refund], before: [[look_up, refund]]}",
        '[{"id": "look_up"}, {"id": "refund", "depends_on": ["look_up"]}]',
        '[{"id": "look_up"}, {"id": "refund"}]',
    )

    def __post_init__(self) -> None:
        if not all(isinstance(chain, list) and len(chain) > 1 for chain in self._chains()):
            raise Invalid('"before" needs pairs of steps', "write before: [[look_up, refund]]")

    def _chains(self) -> list[Any]:
        if isinstance(self.before, dict):
            return [list(pair) for pair in self.before.items()]
        flat = self.before and all(isinstance(item, str) for item in self.before)
        return [self.before] if flat else list(self.before)

    def wanted(self) -> str:
        return "the answer to be a sound plan"

    def fault(self, data: Any) -> str:
        steps = data.get("steps", data.get("plan")) if isinstance(data, dict) else data
        if not (isinstance(steps, list) and steps and all(isinstance(s, dict) and "id" in s for s in steps)):
            return 'it is not a list of steps that each have an "id"'
        needs = {str(step["id"]): _dependencies(step) for step in steps}
        if len(needs) < len(steps):
            return "two steps have the same id"
        if self.max_steps is not None and len(steps) > self.max_steps:
            return f"it has {len(steps)} steps, more than {self.max_steps}"
        for step, others in needs.items():
            if unknown := sorted(others - needs.keys()):
                return f'step "{step}" depends on "{unknown[0]}", which is not in the plan'
        try:
            order = list(graphlib.TopologicalSorter(needs).static_order())
        except graphlib.CycleError as error:
            return f"its steps depend on each other in a circle: {' → '.join(error.args[1])}"
        for step in order:
            needs[step] = needs[step].union(*(needs[other] for other in needs[step]))
        return self._missing_or_misplaced(steps, needs)

    def _missing_or_misplaced(self, steps: list[dict[str, Any]], needs: dict[str, set[str]]) -> str:
        def ids(name: str) -> set[str]:
            return {str(s["id"]) for s in steps if normal(name) in [normal(str(s.get(key, ""))) for key in _NAMES]}

        for name in (*self.steps, *(name for chain in self._chains() for name in chain)):
            if not ids(name):
                return f'it has no step "{name}" (its steps are {listing(needs)})'
        for chain in self._chains():
            for first, second in zip(chain, chain[1:], strict=False):
                if not all(ids(first) & needs[step] for step in ids(second)):
                    return f'"{second}" does not wait for "{first}"'
        return ""


def _dependencies(step: dict[str, Any]) -> set[str]:
    listed = [step[key] for key in _DEPENDS if step.get(key) not in (None, "")]
    return {str(other) for value in listed for other in (value if isinstance(value, list) else [value])}
