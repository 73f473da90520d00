"""Filling in `{{ variables }}` in the text that an author typed."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from forjinn_spec import limits
from forjinn_spec.checks.base import Invalid
from forjinn_spec.diagnostics import Problems, refuse
from forjinn_spec.spec.tree import Map, Node, Scalar, Seq, as_text, from_value, scalars
from forjinn_spec.text import did_you_mean, listing

_NAME = re.compile(r"\{\{\s*(?!(?:true|false|none|True|False|None)\b)([^\W\d]\w*)\s*\}\}")


def variable_name(header: str) -> str:
    """`Order ID` is `order_id`."""
    return re.sub(r"\W+", "_", header.strip()).strip("_").casefold()


def variables_in(node: Node) -> set[str]:
    """Roughly the names that templates below this node use; it serves to find a table's header."""
    inside = (part for scalar in scalars(node) for part in re.findall(r"\{[{%](.*?)[%}]\}", scalar.text[:10_000]))
    return {variable_name(name) for part in inside for name in re.findall(r"\w+", part)}


@dataclass
class Usage:
    """What all the templates of a run have used."""

    names: set[str] = field(default_factory=set)
    characters: int = 0

    def add(self, characters: int) -> None:
        self.characters += characters
        if self.characters > limits.RENDERED_CHARACTERS:
            message = f"the templates expand to more than {limits.RENDERED_CHARACTERS // limits.MB} MB in all"
            raise refuse(message, "use fewer or shorter variables")


@dataclass(frozen=True)
class Scope:
    """The variables at one place. A value that is a Node was typed by the author, and may use other variables."""

    problems: Problems
    values: Mapping[str, Any] = field(default_factory=dict)
    usage: Usage = field(default_factory=Usage)
    row: str = ""
    resolving: tuple[str, ...] = ()

    def adding(self, values: Mapping[str, Any], row: str = "") -> "Scope":
        return replace(self, values={**self.values, **values}, row=row or self.row) if values else self

    def fill(self, node: Node) -> Node:
        """The node with its templates rendered. What was inserted is data, and is never rendered again."""
        if isinstance(node, Scalar):
            return self._fill_scalar(node) if node.templated else node
        if not any(scalar.templated for scalar in scalars(node)):
            return node
        copy: Seq | Map
        if isinstance(node, Map):
            copy = Map(node.place)
            for key, value in node.values.items():
                copy.put(node.keys[key], self.fill(value))
        else:
            copy = Seq([self.fill(item) for item in getattr(node, "items", ())], node.place)
        copy.damaged = node.damaged or any(scalar.damaged for scalar in scalars(copy))
        return copy

    def text(self, node: Node | None) -> str:
        if not isinstance(node, Scalar):
            return ""
        filled = self._fill_scalar(node, whole=False) if node.templated else node
        return filled.text if isinstance(filled, Scalar) else ""

    def _fill_scalar(self, node: Scalar, whole: bool = True) -> Node:
        try:
            if whole and (alone := _NAME.fullmatch(node.text)):
                return from_value(self._value(alone[1]), node.place)
            text = self._render(node.text)
        except Invalid as error:
            self.problems.add(error.message, error.remedy, node.span)
            broken = Scalar(node.text, False, node.place, data=True)
            broken.damaged = True
            return broken
        return Scalar(text, False, node.place, data=True)

    def _key(self, name: str) -> str | None:
        return (
            name if name in self.values else next((k for k in self.values if variable_name(k) == name.casefold()), None)
        )

    def _value(self, name: str) -> Any:
        key = self._key(name)
        if key is None:
            known = f"the variables here are {listing(self.values)}" if self.values else "define it under `vars:`"
            raise Invalid(f'there is no variable called "{name}"', did_you_mean(name, self.values, known))
        if key in self.resolving or len(self.resolving) > 20:
            raise Invalid(f'the variable "{name}" is defined by itself', "give it a value")
        self.usage.names.add(key)
        value = self.values[key]
        if isinstance(value, Node):
            value = as_text(replace(self, resolving=(*self.resolving, key)).fill(value))
        self.usage.add(len(str(value)) + 100 * len(self.resolving))
        return value

    def _render(self, source: str) -> str:
        # Bare names are nearly all that specs use, and need neither Jinja's import nor its compiler.
        pieces = _NAME.split(source)
        if not any("{" in literal[-1:] or "{{" in literal or "{%" in literal for literal in pieces[::2]):
            pieces[1::2] = map(self._value, pieces[1::2])
            if all(isinstance(piece, str) for piece in pieces) and sum(map(len, pieces)) <= limits.TEMPLATE_CHARACTERS:
                return "".join(pieces)
        import jinja2

        from forjinn_spec.spec import sandbox

        names = sandbox.compiled(source)[1]
        try:
            text = sandbox.render(source, {name: self._value(name) for name in names if self._key(name)})
        except jinja2.UndefinedError as error:
            for name in sorted(names):
                self._value(name)
            raise Invalid(f"in this template, {error}", "check the spelling; methods are not available") from None
        self.usage.add(len(text))
        return text
