"""jsonschema's errors in plain words, each at its place in the file."""

import re
from collections.abc import Container
from typing import Any, NamedTuple

from forjinn_spec.checks.options import Schema, types_of
from forjinn_spec.diagnostics import Problem
from forjinn_spec.spec.schema import KNOWN_KEYS
from forjinn_spec.spec.tree import Map, Node, Scalar, Seq
from forjinn_spec.spec.yaml_errors import QUOTE_IT
from forjinn_spec.text import figure, listing, nearest, quote

_TYPE_WORDS = {"text": "text", "number": "a number", "integer": "a whole number", "flag": "true or false"}
_BOUND_WORDS = {"minimum": "at least", "maximum": "at most", "exclusiveMinimum": "more than"}
# What other tools call our keys.
_OTHER_NAMES = {
    "answer": "reference",
    "expected": "reference",
    "question": "prompt",
    "input": "prompt",
    "assert": "expect",
    "checks": "expect",
    "tests": "cases",
    "flow": "chatflow",
    "assistant": "agent",
    "threshold": "at_least",
    "args": "with",
    "arguments": "with",
    "value": "text",
}


class Violation(NamedTuple):
    """A rule of a schema that a node breaks."""

    rule: str  # The schema's keyword, such as "minimum".
    schema: Schema  # The part of the schema that holds the rule.
    value: Any  # The node's converted value.
    path: list[Node]  # The nodes from the root down to the one that breaks the rule.
    key: str  # The nearest key above that node, by which messages call it.

    @classmethod
    def locate(cls, error: Any, root: Node, root_name: str) -> "Violation":
        """The place in the tree that one of jsonschema's errors is about."""
        path = [root]
        key = root_name
        for step in error.absolute_path:
            parent = path[-1]
            if isinstance(parent, Map):
                path.append(parent.values[step])
                key = step
            else:
                assert isinstance(parent, Seq)
                path.append(parent.items[step])
        return cls(rule=error.validator, schema=error.schema, value=error.instance, path=path, key=key)

    @property
    def node(self) -> Node:
        return self.path[-1]

    @property
    def parent(self) -> Node | None:
        return self.path[-2] if len(self.path) > 1 else None


def explain(violation: Violation, check_names: Container[str]) -> list[Problem]:
    node = violation.node
    if violation.rule == "additionalProperties" and isinstance(node, Map):
        return _unknown_keys(node, violation, check_names)
    if violation.rule == "required" and isinstance(node, Map):
        return _missing_keys(node, violation)
    if violation.rule in _BOUND_WORDS:
        return [_out_of_range(violation)]
    if violation.rule == "enum":
        choices = listing(violation.schema["enum"], "or")
        return [Problem(f'"{violation.key}" cannot be {_describe_node(node)}', f"write {choices}", node.span)]
    has_no_items = violation.rule in ("minItems", "minProperties") and not violation.value
    is_blank = isinstance(node, Scalar) and not node.text.strip()
    if has_no_items or is_blank:
        return [_empty(violation)]
    return [_wrong_type(violation)]


def _unknown_keys(node: Map, violation: Violation, check_names: Container[str]) -> list[Problem]:
    problems = []
    for key in node.values:
        if key not in violation.schema["properties"]:
            message = f'there is no key called "{key}" in {_describe_owner(violation.key)}'
            remedy = _unknown_key_remedy(key, violation.schema, is_check=key in check_names)
            problems.append(Problem(message, remedy, node.keys[key].span))
    return problems


def _unknown_key_remedy(key: str, schema: Schema, is_check: bool) -> str:
    known = schema["properties"]
    intended = _intended_key(key, schema)
    if is_check and "expect" in known:
        return f'"{key}" is a check: indent it under "expect:"'
    if is_check and not intended and _takes_text(schema):
        return "this check is indented too far: line it up with the one above"
    if not _takes_text(schema) and ("name" in known or "prompt" in known):
        for where, keys in KNOWN_KEYS.items():
            if key in keys:
                return f'"{key}" belongs {where}: check its indent'
    if intended:
        return f'did you mean "{intended}"?'
    if _takes_text(schema):
        return f"if this is the text itself, {QUOTE_IT}; the options are {listing(known)}"
    return f"the keys here are {listing(known, limit=30)}"


def _missing_keys(node: Map, violation: Violation) -> list[Problem]:
    """A key is not called missing when the message about an unknown key already accounts for it."""
    schema = violation.schema
    unknown = [key for key in node.values if key not in schema["properties"]]
    if unknown and _takes_text(schema):
        return []
    misspelt = {_intended_key(key, schema) for key in unknown}
    problems = []
    for key in schema["required"]:
        if key not in node.values and key not in misspelt:
            description = schema["properties"][key].get("description", "").rstrip(".")
            problems.append(Problem(f'"{violation.key}" needs "{key}"', f"add {key}: … ({description})", node.span))
    return problems


def _out_of_range(violation: Violation) -> Problem:
    bound = figure(violation.schema[violation.rule])
    message = f'"{violation.key}" should be {_BOUND_WORDS[violation.rule]} {bound}, but it is {violation.value}'
    is_score = violation.schema.get("maximum") == 1
    remedy = "scores run from 0 to 1: 80% is 0.8" if is_score else "change the number"
    return Problem(message, remedy, violation.node.span)


def _empty(violation: Violation) -> Problem:
    # An empty value has no text to point at, so its key is shown.
    shown_node = violation.node
    if isinstance(violation.parent, Map):
        shown_node = violation.parent.keys.get(violation.key, shown_node)
    remedy = violation.schema.get("x-remedy") or f"give it {_describe_schema(violation.schema)}, or remove it"
    return Problem(f'"{violation.key}" is empty', remedy, shown_node.span)


def _wrong_type(violation: Violation) -> Problem:
    node = violation.node
    schema = violation.schema
    if "x-remedy" in schema:
        return Problem(f'"{violation.key}" cannot be {_describe_node(node)}', schema["x-remedy"], node.span)
    message = f'"{violation.key}" should be {_describe_schema(schema)}, but it is {_describe_node(node)}'
    return Problem(message, _wrong_type_remedy(node, schema), node.span)


def _wrong_type_remedy(node: Node, schema: Schema) -> str:
    types = types_of(schema)
    if schema.get("x-read") in ("number", "integer"):
        if isinstance(node, Scalar) and re.fullmatch(r"-?\d+,\d{3}", node.text):
            return f"the comma is ambiguous: write {node.text.replace(',', '')} or {node.text.replace(',', '.')}"
        return f"write {_TYPE_WORDS[schema['x-read']]} in digits, with no unit"
    if _takes_text(schema):
        if isinstance(node, Seq) and "object" in types:
            return f"if this is text, {QUOTE_IT}; for several, repeat the check"
        return f"if this is text, {QUOTE_IT}"
    if "array" in types:
        return 'start each item with "- "'
    if schema.get("properties") == {}:
        return "write yes, or leave the cell empty" if node.span.cell else "this check takes no value"
    if "object" in types:
        return f'write {_describe_schema(schema)}, each as "key: value"'
    return f"write {_describe_schema(schema)}"


def _intended_key(key: str, schema: Schema) -> str | None:
    our_name = _OTHER_NAMES.get(key)
    if our_name in schema["properties"]:
        return our_name
    return nearest(key, schema["properties"])


def _takes_text(schema: Schema) -> bool:
    return schema.get("x-read") == "text"


def _describe_owner(key: str) -> str:
    if key == "cases":
        return "a case"
    if key == "turns":
        return "a turn"
    is_phrase = " " in key  # Such as "a spec".
    return key if is_phrase else f'"{key}"'


def _describe_schema(schema: Schema) -> str:
    """The forms that a value may take, such as "text or a list"."""
    types = types_of(schema)
    forms = []
    if schema.get("x-read") in _TYPE_WORDS:
        forms.append(_TYPE_WORDS[schema["x-read"]])
    if "array" in types:
        forms.append("a list")
    if "object" in types and "properties" not in schema:
        forms.append("keys with values")
    elif "object" in types:
        keys = list(schema["properties"])
        # A long form is worth naming only where it offers more than the short one.
        keys_in_short_form = 1 if forms else 0
        if len(keys) > keys_in_short_form:
            forms.append("{" + ", ".join(keys[:4]) + "}")
    return listing(forms, "or") if forms else "written alone"


def _describe_node(node: Node) -> str:
    if isinstance(node, Scalar):
        return quote(node.text, 40)
    return "a list" if isinstance(node, Seq) else "a mapping"
