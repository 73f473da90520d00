"""Reading a tree as its schema asks, validating it, and saying each schema error in plain words."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from forjinn_spec.checks.options import Schema, types_of
from forjinn_spec.diagnostics import Problem, Problems
from forjinn_spec.spec.schema import KNOWN_KEYS
from forjinn_spec.spec.tree import Map, Node, Scalar, Seq, as_data
from forjinn_spec.spec.validation import errors_in
from forjinn_spec.spec.yaml_errors import QUOTE_IT
from forjinn_spec.text import figure, listing, nearest, quote

_NUMBER = re.compile(r"[-+]?(?:[0-9]{1,30}(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]{1,2})?")
_KINDS = {"text": "text", "number": "a number", "integer": "a whole number", "flag": "true or false"}
_BOUNDS = {"minimum": "at least", "maximum": "at most", "exclusiveMinimum": "more than"}
_OTHER_NAMES = {"answer": "reference", "expected": "reference", "question": "prompt", "input": "prompt"}
_OTHER_NAMES |= {"assert": "expect", "checks": "expect", "tests": "cases", "flow": "chatflow", "assistant": "agent"}
_OTHER_NAMES |= {"threshold": "at_least", "args": "with", "arguments": "with", "value": "text"}


class Reader:
    """`checks` turns a list of checks into its value; `check_names` serve hints about misplaced keys."""

    def __init__(
        self, problems: Problems, checks: Callable[[Node], Any] = lambda node: None, check_names: Any = ()
    ) -> None:
        self.problems, self.checks, self.check_names = problems, checks, check_names

    def conform(self, node: Node, schema: Schema, name: str) -> Any:
        """The node's value. What is wrong is reported and taken out of the tree, so that the rest can be compiled."""
        value = self.read(node, schema)
        faults = [(error, _trail(node, error.absolute_path)) for error in errors_in(value, schema)]
        seen: set[int] = set()
        for error, trail in faults:
            key = next((part for part in reversed(error.absolute_path) if isinstance(part, str)), name)
            about_keys = error.validator in ("additionalProperties", "required")
            if not trail[-1].damaged and (about_keys or id(trail[-1]) not in seen):
                self.problems.extend(self._explain(error, trail, key))
            seen.add(id(trail[-1]))
        for error, trail in faults:
            _prune(error, trail)
        return value

    def read(self, node: Node, schema: Schema) -> Any:
        if "$ref" in schema:
            return self.checks(node)
        if schema.get("x-read") == "data" and not (isinstance(node, Scalar) and "string" in types_of(schema)):
            return as_data(node)
        if isinstance(node, Map):
            known, others = schema.get("properties", {}), schema.get("additionalProperties") or {}
            return {key: self.read(value, known.get(key, others)) for key, value in node.values.items()}
        if isinstance(node, Seq):
            return [self.read(item, schema.get("items", {})) for item in node.items]
        assert isinstance(node, Scalar)
        return _scalar(node, schema)

    def _explain(self, error: Any, trail: list[Node], key: str) -> Iterator[Problem]:
        node, schema, rule = trail[-1], error.schema, error.validator
        if rule == "additionalProperties" and isinstance(node, Map):
            for extra in (name for name in node.values if name not in schema["properties"]):
                yield self._unknown_key(node, extra, schema, key)
        elif rule == "required" and isinstance(node, Map):
            unknown = [name for name in node.values if name not in schema["properties"]]
            for missing in (name for name in schema["required"] if name not in node.values):
                if not any(_meant(name, schema) == missing for name in unknown) and not (unknown and _is_text(schema)):
                    about = schema["properties"][missing].get("description", "")
                    yield Problem(f'"{key}" needs "{missing}"', f"add {missing}: … ({about.rstrip('.')})", node.span)
        elif rule in _BOUNDS:
            message = f'"{key}" should be {_BOUNDS[rule]} {figure(error.validator_value)}, but it is {error.instance}'
            share = schema.get("maximum") == 1
            yield Problem(message, "scores run from 0 to 1: 80% is 0.8" if share else "change the number", node.span)
        elif rule == "enum":
            choices = listing(error.validator_value, "or")
            yield Problem(f'"{key}" cannot be {_sort_of(node)}', f"write {choices}", node.span)
        elif rule in ("minItems", "minProperties") and not error.instance or _is_empty(node):
            owner = trail[-2].keys.get(key) if len(trail) > 1 and isinstance(trail[-2], Map) else None
            remedy = schema.get("x-remedy") or f"give it {_wanted(schema)}, or remove it"
            yield Problem(f'"{key}" is empty', remedy, (owner or node).span)
        else:
            message = f'"{key}" should be {_wanted(schema)}, but it is {_sort_of(node)}'
            if "x-remedy" in schema:
                message = f'"{key}" cannot be {_sort_of(node)}'
            yield Problem(message, schema.get("x-remedy") or _remedy(node, schema), node.span)

    def _unknown_key(self, node: Map, extra: str, schema: Schema, owner: str) -> Problem:
        known, meant = schema["properties"], _meant(extra, schema)
        home = next((place for place, keys in KNOWN_KEYS.items() if extra in keys), None)
        if extra in self.check_names and "expect" in known:
            remedy = f'"{extra}" is a check: indent it under "expect:"'
        elif extra in self.check_names and not meant and _is_text(schema):
            remedy = "this check is indented too far: line it up with the one above"
        elif home and not _is_text(schema) and ("name" in known or "prompt" in known):
            remedy = f'"{extra}" belongs {home}: check its indent'
        elif meant:
            remedy = f'did you mean "{meant}"?'
        elif _is_text(schema):
            remedy = f"if this is the text itself, {QUOTE_IT}; the options are {listing(known)}"
        else:
            remedy = f"the keys here are {listing(known, limit=30)}"
        return Problem(f'there is no key called "{extra}" in {_the(owner)}', remedy, node.keys[extra].span)


def _the(owner: str) -> str:
    return {"cases": "a case", "turns": "a turn"}.get(owner) or (owner if " " in owner else f'"{owner}"')


def _meant(key: str, schema: Schema) -> str | None:
    other = _OTHER_NAMES.get(key)
    return other if other in schema["properties"] else nearest(key, schema["properties"])


def _is_text(schema: Schema) -> bool:
    return schema.get("x-read") == "text"


def _is_empty(node: Node) -> bool:
    return isinstance(node, Scalar) and not node.text.strip()


def _scalar(node: Scalar, schema: Schema) -> Any:
    how, text = schema.get("x-read"), node.text
    if node.empty and not (node.data and how == "text"):
        return None
    if "x-bare" in schema and node.plain and (node.flag is not None or text in ("null", "~")):
        return node.flag
    if how == "flag" and node.flag is not None:
        return node.flag
    if how in ("number", "integer"):
        if node.data and re.fullmatch(r"-?\d+,(\d\d?|\d{4,})", text):  # A spreadsheet's decimal comma.
            text = text.replace(",", ".")
        elif node.data and re.fullmatch(r"-?\d{1,3}(,\d{3})+\.\d+|-?\d{1,3}(,\d{3}){2,}", text):
            text = text.replace(",", "")
        if _NUMBER.fullmatch(text.strip()):
            whole = re.fullmatch(r"\s*([-+]?\d+)(\.0*)?\s*", text)
            return int(whole[1]) if whole else float(text)
        return text.replace(
            "{{", "{ {"
        )  # Templates are already filled in, so this is no excuse for not being a number.
    return text


def _wanted(schema: Schema) -> str:
    kinds = types_of(schema)
    words = [_KINDS[schema["x-read"]]] if schema.get("x-read") in _KINDS else []
    words += ["a list"] * ("array" in kinds)
    # A long form is worth naming only where it offers more than the short one.
    if "object" in kinds and ("properties" not in schema or len(schema["properties"]) > bool(words)):
        words.append(
            f"{{{', '.join(list(schema['properties'])[:4])}}}" if "properties" in schema else "keys with values"
        )
    return listing(words, "or") if words else "written alone"


def _sort_of(node: Node) -> str:
    return quote(node.text, 40) if isinstance(node, Scalar) else "a list" if isinstance(node, Seq) else "a mapping"


def _remedy(node: Node, schema: Schema) -> str:
    kinds = types_of(schema)
    if schema.get("x-read") in ("number", "integer"):
        if isinstance(node, Scalar) and re.fullmatch(r"-?\d+,\d{3}", node.text):
            return f"the comma is ambiguous: write {node.text.replace(',', '')} or {node.text.replace(',', '.')}"
        return f"write {_KINDS[schema['x-read']]} in digits, with no unit"
    if _is_text(schema):
        return f"if this is text, {QUOTE_IT}" + (
            "; for several, repeat the check" * (isinstance(node, Seq) and "object" in kinds)
        )
    if "array" in kinds:
        return 'start each item with "- "'
    if schema.get("properties") == {}:
        return "write yes, or leave the cell empty" if node.span.cell else "this check takes no value"
    return f"write {_wanted(schema)}" + (', each as "key: value"' if "object" in kinds else "")


def _trail(node: Node, path: Any) -> list[Node]:
    trail = [node]
    for part in path:
        last = trail[-1]
        trail.append(last.values[part] if isinstance(last, Map) else last.items[part])  # type: ignore[attr-defined]
    return trail


def _prune(error: Any, trail: list[Node]) -> None:
    node = trail[-1]
    for each in trail:
        each.damaged = True
    if error.validator == "additionalProperties" and isinstance(node, Map):
        node.values = {key: value for key, value in node.values.items() if key in error.schema["properties"]}
    elif len(trail) > 1 and isinstance(parent := trail[-2], Map):
        parent.values = {key: value for key, value in parent.values.items() if value is not node}
    elif len(trail) > 1 and isinstance(parent, Seq):
        parent.items = [item for item in parent.items if item is not node]
