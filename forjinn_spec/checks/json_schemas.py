"""JSON Schemas from specs: refusing those that are wrong or unsafe, and holding data against the others."""

import re
from collections.abc import Iterator
from typing import Any

from referencing import Registry
from referencing.exceptions import Unresolvable

from forjinn_spec.checks.base import Invalid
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
    """Raise Invalid if the schema is malformed, refers to another file, could hang, or has a misspelt keyword."""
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


def violations(schema: dict[str, Any], data: Any) -> str:
    """How the data fails to fit the schema, or "" when it fits."""
    validator_class = jsonschema.validators.extend(_validator_class(schema), {"pattern": _pattern_with_time_limit})
    # Without "$schema", a reference to the root keeps the validator that has the time limit.
    rules = {key: value for key, value in schema.items() if key != "$schema"}
    validator = validator_class(rules, registry=Registry(), format_checker=validator_class.FORMAT_CHECKER)
    try:
        errors = list(validator.iter_errors(data))
    except Unresolvable as error:
        raise NoVerdict(f"the schema refers to a part that it lacks: {error.ref}", "add it under $defs") from None
    if not errors:
        return ""
    messages = [f"at {error.json_path}, {brief(error.message, 150)}" for error in errors]
    return listing(messages, limit=3)[:900]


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


def _pattern_with_time_limit(validator: Any, pattern: str, instance: Any, schema: Any) -> Iterator[Any]:
    """The keyword `pattern`, in the form that jsonschema asks of a validator."""
    if isinstance(instance, str) and not Pattern(pattern).search(instance):
        yield jsonschema.ValidationError(f"{instance!r} does not match {pattern!r}")
