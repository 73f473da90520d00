"""JSON Schemas from specs: refusing those that are wrong or unsafe, and holding data against the others."""

import math
import re
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from referencing import Registry
from referencing.exceptions import Unresolvable

from forjinn_spec.checks.base import Invalid
from forjinn_spec.checks.data_doubts import meant_key
from forjinn_spec.checks.json_formats import format_checker
from forjinn_spec.checks.patterns import Pattern
from forjinn_spec.checks.schema_library import load_jsonschema
from forjinn_spec.model import NoVerdict
from forjinn_spec.text import brief, did_you_mean, listing, quote

jsonschema = load_jsonschema()

# Keywords whose value maps names to schemas.
_NAMED_SCHEMAS = {"properties", "patternProperties", "$defs", "definitions", "dependentSchemas", "dependencies"}
# Keywords whose value is a schema or a list of schemas.
_INNER_SCHEMAS = {
    "items",
    "prefixItems",
    "contains",
    "propertyNames",
    "allOf",
    "anyOf",
    "oneOf",
    "not",
    "if",
    "then",
    "else",
    "additionalProperties",
    "additionalItems",
    "unevaluatedItems",
    "unevaluatedProperties",
}
# Valid keywords for which the library may list no validator of their own.
_OTHER_KEYWORDS = {
    "title",
    "description",
    "default",
    "examples",
    "example",
    "deprecated",
    "readOnly",
    "writeOnly",
    "id",
    "minContains",
    "maxContains",
    "contentMediaType",
    "contentEncoding",
    "exclusiveMinimum",
    "exclusiveMaximum",
}
_MOST_REPEATS_IN_KEY_PATTERN = 4


def check_schema(schema: dict[str, Any]) -> None:
    """Raise Invalid if the schema is malformed, refers to a file, could hang, or has an unknown keyword or format."""
    validator_class = _validator_class(schema)
    try:
        validator_class.check_schema(schema, format_checker=None)
    except jsonschema.SchemaError as error:
        raise Invalid(f"this is not a valid JSON Schema: {brief(error.message, 200)}", "correct it") from None

    keywords = {*validator_class.VALIDATORS, *_NAMED_SCHEMAS, *_INNER_SCHEMAS, *_OTHER_KEYWORDS}
    for part in _subschemas(schema):
        _check_reference(part)
        _check_patterns(part)
        _check_keywords(part, keywords)
        if "format" in part:
            _check_format(str(part["format"]), format_checker(validator_class))


def violations(schema: dict[str, Any], data: Any) -> str:
    """How the data fails to fit the schema, or "" when it fits."""
    errors = _errors(schema, data)
    if not errors:
        return ""
    messages = [f"at {error.json_path}, {brief(error.message, 150)}" for error in errors]
    return listing(messages, limit=3)[:900]


def misspelt_key_hint(schema: dict[str, Any], data: Any) -> str:
    """A hint when the data fails over a key that the schema names and the data nearly has, or ""."""
    errors = _errors(schema, data)
    while errors:
        error = errors.pop()
        errors.extend(error.context)  # The errors of the branches of anyOf and oneOf.
        if not isinstance(error.instance, dict):
            continue
        properties = list(error.schema.get("properties", ())) if isinstance(error.schema, dict) else []
        if error.validator == "required" and isinstance(error.validator_value, list):
            named = error.validator_value
        elif error.validator in ("additionalProperties", "unevaluatedProperties"):
            named = properties
        else:
            continue
        others = error.instance.keys() - set(named)
        for key in named:
            meant = None if key in error.instance else meant_key(key, others)
            is_told_apart = key in properties and meant in properties
            if meant and not is_told_apart:
                return f'the answer\'s JSON has no key "{key}" at {error.json_path}: did you mean "{meant}"?'
    return ""


def _errors(schema: dict[str, Any], data: Any) -> list[Any]:
    draft = _validator_class(schema)
    own_keywords = {"pattern": _pattern_with_time_limit, "multipleOf": _exact_multiple_of, "format": _known_format}
    validator_class = jsonschema.validators.extend(draft, own_keywords)
    # Without "$schema", a reference to the root keeps the validator that has our own keywords.
    rules = {key: value for key, value in schema.items() if key != "$schema"}
    validator = validator_class(rules, registry=Registry(), format_checker=format_checker(draft))
    try:
        return list(validator.iter_errors(data))
    except Unresolvable as error:
        raise NoVerdict(f"the schema refers to a part that it lacks: {error.ref}", "add it under $defs") from None
    except Invalid as error:
        raise NoVerdict(error.message, error.remedy) from None


def _validator_class(schema: dict[str, Any]) -> Any:
    if not isinstance(schema.get("$schema", ""), str):
        raise Invalid('"$schema" should be an address', "remove it")
    return jsonschema.validators.validator_for(schema, jsonschema.Draft202012Validator)


def _subschemas(schema: Any) -> Iterator[dict[str, Any]]:
    """The schema and every schema inside it."""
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


def _check_reference(part: dict[str, Any]) -> None:
    reference = str(part.get("$ref", "#"))
    if not reference.startswith("#"):
        raise Invalid(f"the schema refers to {quote(reference)}", "copy that part in, under $defs")


def _check_patterns(part: dict[str, Any]) -> None:
    """Building a Pattern raises Invalid for one that is malformed or too large."""
    if isinstance(part.get("pattern"), str):
        Pattern(part["pattern"])
    # The library matches these itself, with no time limit.
    for pattern in part.get("patternProperties", ()):
        repeats_a_group = re.search(r"\)[*+{]", pattern)
        repeats = re.findall(r"[*+{?]", pattern)
        if repeats_a_group or len(repeats) > _MOST_REPEATS_IN_KEY_PATTERN:
            raise Invalid(f"the key pattern {quote(pattern)} could take too long", "use fewer repeats in it")
        Pattern(pattern)


def _check_keywords(part: dict[str, Any], keywords: set[str]) -> None:
    """JSON Schema ignores what it does not know, so a misspelt keyword would pass for ever."""
    for key in part:
        if key not in keywords and not key.startswith(("$", "x-")):
            remedy = did_you_mean(key, keywords, otherwise="list the answer's own keys under `properties`")
            raise Invalid(f'JSON Schema has no keyword "{key}"', remedy)


def _check_format(name: str, checker: Any) -> None:
    """JSON Schema lets every value pass a format that it does not know."""
    if name not in checker.checkers:
        known = sorted(checker.checkers)
        remedy = did_you_mean(name, known, otherwise=f"use `pattern`, or one of {', '.join(known)}")
        raise Invalid(f"JSON Schema has no format {quote(name)}", remedy)


def _known_format(validator: Any, name: str, instance: Any, schema: Any) -> Iterator[Any]:
    """The keyword `format`. A reference may lead to one in a place that `check_schema` does not take for a schema."""
    _check_format(name, validator.format_checker)
    try:
        fits = validator.format_checker.conforms(instance, name)
    except (ValueError, ArithmeticError):  # Some format libraries raise errors that jsonschema does not expect.
        fits = False
    if not fits:
        yield jsonschema.ValidationError(f"{instance!r} is not a {name!r}")


def _exact_multiple_of(validator: Any, step: float, instance: Any, schema: Any) -> Iterator[Any]:
    """The keyword `multipleOf`, on numbers as they are written. In binary, 19.99 is no multiple of 0.01."""
    if not validator.is_type(instance, "number"):
        return
    is_too_large = isinstance(instance, float) and math.isinf(instance)
    if is_too_large or Fraction(str(instance)) % Fraction(str(step)) != 0:
        yield jsonschema.ValidationError(f"{instance!r} is not a multiple of {step}")


def _pattern_with_time_limit(validator: Any, pattern: str, instance: Any, schema: Any) -> Iterator[Any]:
    """The keyword `pattern`, in the form that jsonschema asks of a validator."""
    if isinstance(instance, str) and not Pattern(pattern).search(instance):
        yield jsonschema.ValidationError(f"{instance!r} does not match {pattern!r}")
