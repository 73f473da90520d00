"""Reporting what jsonschema found wrong with a tree, and taking it out so that the rest can be compiled."""

from collections.abc import Container
from typing import Any

from forjinn_spec.checks.base import Invalid
from forjinn_spec.diagnostics import Problem, Problems
from forjinn_spec.spec.cells import refuse_ambiguous_number
from forjinn_spec.spec.schema_errors import Violation, explain
from forjinn_spec.spec.tree import Map, Node, Scalar, Seq


def report_and_remove(
    errors: list[Any], node: Node, name: str, problems: Problems, check_names: Container[str]
) -> None:
    """`errors` are jsonschema's. `name` is what messages call the node."""
    violations = [Violation.locate(error, node, name) for error in errors]
    _report(violations, problems, check_names)
    for violation in violations:
        _remove_from_tree(violation)


def _report(violations: list[Violation], problems: Problems, check_names: Container[str]) -> None:
    """A value gets one message, however many rules it breaks. Wrong and missing keys are all reported."""
    reported: set[Node] = set()
    for violation in violations:
        about_keys = violation.rule in ("additionalProperties", "required")
        if not violation.node.damaged and (about_keys or violation.node not in reported):
            wants_number = violation.schema.get("x-read") in ("number", "integer")
            ambiguity = _ambiguity(violation.node) if wants_number else None
            problems.extend([ambiguity] if ambiguity else explain(violation, check_names))
        reported.add(violation.node)


def _remove_from_tree(violation: Violation) -> None:
    node = violation.node
    parent = violation.parent
    for damaged_node in violation.path:
        damaged_node.damaged = True
    if violation.rule == "additionalProperties" and isinstance(node, Map):
        node.values = {key: value for key, value in node.values.items() if key in violation.schema["properties"]}
    elif isinstance(parent, Map):
        parent.values = {key: value for key, value in parent.values.items() if value is not node}
    elif isinstance(parent, Seq):
        parent.items = [item for item in parent.items if item is not node]


def _ambiguity(node: Node) -> Problem | None:
    """The mistake of a cell's number that can be read in two ways."""
    if isinstance(node, Scalar) and node.data:
        try:
            refuse_ambiguous_number(node.text)
        except Invalid as error:
            return Problem(error.message, error.remedy, node.span)
    return None
