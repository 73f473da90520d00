"""Trees of data that did not come from YAML."""

import json
from dataclasses import dataclass
from typing import Any

from forjinn_spec.diagnostics import Span
from forjinn_spec.spec.tree import Map, Node, Scalar, Seq


@dataclass(frozen=True)
class _OnePlace:
    """The origin of nodes that all stand at one place, such as a cell."""

    place: Span

    def span(self, node: Node) -> Span:
        return self.place


def tree_of(value: Any, span: Span) -> Node:
    """The data as a tree, in which text stays text even when it looks like a number. Nodes keep their own places."""
    place = (_OnePlace(span), span.line, span.column, 1)
    if isinstance(value, Node):
        return value
    if isinstance(value, dict):
        mapping = Map(place)
        for key, item in value.items():
            mapping.put(Scalar(key, plain=False, place=place), tree_of(item, span))
        return mapping
    if isinstance(value, list):
        return Seq([tree_of(item, span) for item in value], place)
    if isinstance(value, str):
        return Scalar(value, plain=False, place=place)
    return Scalar(json.dumps(value), plain=True, place=place)
