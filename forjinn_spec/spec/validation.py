"""Converting a tree's text to the values that its JSON Schema asks for, and validating them with jsonschema."""

import re
from collections.abc import Callable, Container
from functools import cache, cached_property
from typing import Any

from forjinn_spec.checks.base import Invalid
from forjinn_spec.checks.options import Schema, types_of
from forjinn_spec.checks.schema_library import load_jsonschema
from forjinn_spec.diagnostics import Problems
from forjinn_spec.spec.cells import plain_number, refuse_ambiguous_number
from forjinn_spec.spec.tree import Map, Node, Scalar, Seq, as_data

FLAG_WORDS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_NUMBER = re.compile(r"[-+]?(?:[0-9]{1,30}(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]{1,2})?")
_WHOLE_NUMBER = re.compile(r"\s*([-+]?\d+)(\.0*)?\s*")


class Validator:
    """A schema, ready to be applied to any number of trees."""

    def __init__(self, schema: Schema) -> None:
        self.schema = schema

    def validate(
        self,
        node: Node,
        name: str,
        problems: Problems,
        check_names: Container[str] = (),
        compile_checks: Callable[[Node], Any] | None = None,
    ) -> Any:
        """The node's value. What is wrong is reported and taken out of the tree, so that the rest can be compiled.

        `name` is what messages call the node, and `check_names` serve hints about misplaced keys.
        `compile_checks` gives the value of a list of checks; without it, such a list is left for later.
        """
        value = _convert(node, self.schema, compile_checks)
        errors = list(self._jsonschema.iter_errors(value))
        if errors:
            from forjinn_spec.spec.violations import report_and_remove

            report_and_remove(errors, node, name, problems, check_names)
        return value

    @cached_property
    def _jsonschema(self) -> Any:
        return _validator_class()(self.schema)


@cache
def _validator_class() -> Any:
    jsonschema = load_jsonschema()  # Slow to import, and some commands read no spec.

    def skip(*arguments: Any) -> tuple[()]:
        return ()

    # The only reference is to a list of checks. Those are validated one by one, once their variables are filled in.
    return jsonschema.validators.extend(jsonschema.Draft202012Validator, {"$ref": skip})


def _convert(node: Node, schema: Schema, compile_checks: Callable[[Node], Any] | None) -> Any:
    if "$ref" in schema:
        return compile_checks(node) if compile_checks else None
    if schema.get("x-read") == "data":
        is_allowed_text = isinstance(node, Scalar) and "string" in types_of(schema)
        if not is_allowed_text:
            return as_data(node)
    if isinstance(node, Map):
        return _convert_mapping(node, schema, compile_checks)
    if isinstance(node, Seq):
        return [_convert(item, schema.get("items", {}), compile_checks) for item in node.items]
    assert isinstance(node, Scalar)
    return _convert_scalar(node, schema)


def _convert_mapping(node: Map, schema: Schema, compile_checks: Callable[[Node], Any] | None) -> dict[str, Any]:
    properties = schema.get("properties", {})
    other_keys = schema.get("additionalProperties") or {}
    values = {}
    for key, child in node.values.items():
        values[key] = _convert(child, properties.get(key, other_keys), compile_checks)
        if key in properties:
            node.converted[key] = values[key]
    return values


def _convert_scalar(node: Scalar, schema: Schema) -> Any:
    """The value that the schema asks for. Text that cannot be one stays text, for the schema to refuse."""
    read_as = schema.get("x-read")
    if node.empty:
        return "" if node.data and read_as == "text" else None
    flag = FLAG_WORDS.get(node.text.lower())
    if "x-bare" in schema and node.plain:
        if flag is not None:
            return flag
        if node.text in ("null", "~"):
            return None
    if read_as == "flag" and flag is not None:
        return flag
    if read_as in ("number", "integer"):
        return _convert_number(node, wants_integer=read_as == "integer")
    return str(node.text)


def _convert_number(node: Scalar, wants_integer: bool) -> int | float | str:
    text = node.text
    if node.data:
        try:
            refuse_ambiguous_number(text)
        except Invalid:
            return text  # For the schema to refuse.
        text = plain_number(text)
    if not _NUMBER.fullmatch(text.strip()):
        # The schema lets a template stand for a number, for editors. Here, templates are already filled in.
        return text.replace("{{", "{ {")
    whole = _WHOLE_NUMBER.fullmatch(text)
    if whole:
        return int(whole[1])
    number = float(text)
    if wants_integer and number.is_integer():  # Such as 1e2.
        return int(number)
    return number
