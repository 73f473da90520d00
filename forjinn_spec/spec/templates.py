"""Filling in `{{ variables }}` in the text that an author typed."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from forjinn_spec import limits
from forjinn_spec.checks.base import Invalid
from forjinn_spec.diagnostics import Problems, refuse
from forjinn_spec.spec.cells import BadValue, CellList, CellText, list_in
from forjinn_spec.spec.tree import (
    Map,
    Node,
    Scalar,
    Seq,
    as_text,
    from_value,
    has_damaged_scalar,
    has_template,
    scalars,
)
from forjinn_spec.text import did_you_mean, listing

# A template that is only a variable's name, such as {{ city }}.
_BARE_VARIABLE = re.compile(r"\{\{\s*(?!(?:true|false|none|True|False|None)\b)([^\W\d]\w*)\s*\}\}")
# A template that is only one expression, and the filters with which an author asks for its result as one text.
_LONE_EXPRESSION = re.compile(r"\{\{(?:(?!\}\}).)*\}\}\s*", re.DOTALL)
_ASKS_FOR_TEXT = re.compile(r"\|\s*(?:string|tojson)\s*\}\}")
_MOST_NESTED_VARIABLES = 20


def variable_name(header: str) -> str:
    """The variable that a column's header stands for: `Order ID` is `order_id`."""
    return re.sub(r"\W+", "_", header.strip()).strip("_").casefold()


def variables_in(node: Node) -> set[str]:
    """Roughly the names that templates below this node use; it serves to find a table's header."""
    names: set[str] = set()
    for scalar in scalars(node):
        for expression in re.findall(r"\{[{%](.*?)[%}]\}", scalar.text[:10_000]):
            names.update(variable_name(word) for word in re.findall(r"\w+", expression))
    return names


class Usage:
    """What all the templates of a run have used."""

    def __init__(self) -> None:
        self.names: set[str] = set()  # Of the variables.
        self.characters = 0  # How much text they have made.

    def add(self, characters: int) -> None:
        self.characters += characters
        if self.characters > limits.RENDERED_CHARACTERS:
            message = f"the templates expand to more than {limits.RENDERED_CHARACTERS // limits.MB} MB in all"
            raise refuse(message, "use fewer or shorter variables")


@dataclass(frozen=True)
class Scope:
    """The variables at one place in a spec."""

    problems: Problems  # Where a template's mistakes are reported.
    # A value that is a Node was typed by the author, and may use other variables. Any other is data.
    values: Mapping[str, Any] = field(default_factory=dict)
    usage: Usage = field(default_factory=Usage)
    row: str = ""  # Words to end a message with, which say what row of data is being compiled.
    resolving: tuple[str, ...] = ()  # The variables whose own templates are being filled in.
    saved_later: tuple[str, ...] = ()  # In a mock, the variables that the case saves from its answers.

    def adding(self, values: Mapping[str, Any], row: str = "") -> "Scope":
        if not values:
            return self
        return replace(self, values={**self.values, **values}, row=row or self.row)

    def fill(self, node: Node) -> Node:
        """The node with its templates rendered. What was inserted is data, and is never rendered again."""
        if not has_template(node):
            return node
        if isinstance(node, Scalar):
            return self._fill_scalar(node, keep_structure=True)
        copy: Seq | Map
        if isinstance(node, Map):
            copy = Map(node.place)
            for key, value in node.values.items():
                copy.put(node.keys[key], self.fill(value))
        else:
            assert isinstance(node, Seq)
            copy = Seq([self.fill(item) for item in node.items], node.place)
        copy.damaged = node.damaged or has_damaged_scalar(copy)
        return copy

    def text(self, node: Node | None) -> str:
        """A single value's text with its templates rendered. Anything else gives an empty text."""
        if isinstance(node, Scalar) and node.templated:
            node = self._fill_scalar(node, keep_structure=False)
        return str(node.text) if isinstance(node, Scalar) else ""

    def _fill_scalar(self, node: Scalar, keep_structure: bool) -> Node:
        """With `keep_structure`, a variable that stands alone stays the list or mapping that it is."""
        lone_variable = _BARE_VARIABLE.fullmatch(node.text)
        try:
            if keep_structure and lone_variable:
                return from_value(self._value(lone_variable[1]), node.place)
            text = self._render(node.text)
            if keep_structure and _LONE_EXPRESSION.fullmatch(node.text) and not _ASKS_FOR_TEXT.search(node.text):
                text = self._as_cell(text, node)
            return Scalar(text, plain=False, place=node.place, data=True)
        except Invalid as error:
            self.problems.add(
                error.message + (self.row if isinstance(error, BadValue) else ""), error.remedy, node.span
            )
            unfilled = Scalar(node.text, plain=False, place=node.place, data=True)
            unfilled.damaged = True
            return unfilled

    def _as_cell(self, text: str, template: Scalar) -> CellText:
        """An expression's result. When that is a cell unchanged, it is read as that cell would be."""
        for name in variables_in(template):
            value = self.values.get(name)
            if isinstance(value, CellText) and value == text:
                return value
        return CellText(text)

    def _template_value(self, name: str) -> Any:
        value = self._value(name)
        items = list_in(value) if isinstance(value, CellText) else None
        return value if items is None else CellList(items, value)

    def _key(self, name: str) -> str | None:
        """The key in `values` that a template means: `order_id` also finds `Order ID`."""
        if name in self.values:
            return name
        for key in self.values:
            if variable_name(key) == name.casefold():
                return key
        return None

    def _value(self, name: str) -> Any:
        if name in self.saved_later:
            message = f'a mock cannot use "{name}", which is saved from an answer'
            raise Invalid(message, "mocks are fixed before the first turn: write the value itself, or use `vars`")
        key = self._key(name)
        if key is None:
            known = f"the variables here are {listing(self.values)}" if self.values else "define it under `vars:`"
            raise Invalid(f'there is no variable called "{name}"', did_you_mean(name, self.values, known))
        if key in self.resolving or len(self.resolving) > _MOST_NESTED_VARIABLES:
            raise Invalid(f'the variable "{name}" is defined by itself', "give it a value")
        self.usage.names.add(key)
        value = self.values[key]
        if isinstance(value, Node):
            inner_scope = replace(self, resolving=(*self.resolving, key))
            value = as_text(inner_scope.fill(value))
        # Nesting counts too, or empty variables that use each other could take endless time.
        self.usage.add(len(str(value)) + 100 * len(self.resolving))
        return value

    def _render(self, source: str) -> str:
        text = self._render_bare_variables(source)
        return self._render_with_jinja(source) if text is None else text

    def _render_bare_variables(self, source: str) -> str | None:
        """Nearly all that specs use, without the cost of Jinja. None when the template needs more."""
        parts = _BARE_VARIABLE.split(source)  # Literal text and names, in turn.
        literals = parts[::2]
        if any(literal.endswith("{") or "{{" in literal or "{%" in literal for literal in literals):
            return None
        values = [self._value(name) for name in parts[1::2]]
        if not all(isinstance(value, str) for value in values):
            return None
        parts[1::2] = values
        if sum(len(part) for part in parts) > limits.TEMPLATE_CHARACTERS:
            return None
        return "".join(parts)

    def _render_with_jinja(self, source: str) -> str:
        import jinja2  # Slow to import, and most specs do not need it.

        from forjinn_spec.spec import sandbox

        names = sandbox.compiled(source).variable_names
        try:
            text = sandbox.render(source, {name: self._template_value(name) for name in names if self._key(name)})
        except jinja2.UndefinedError as error:
            for name in sorted(names):
                self._value(name)  # Raises a better message if it is a variable that is unknown.
            raise Invalid(f"in this template, {error}", "check the spelling; methods are not available") from None
        self.usage.add(len(text))
        return text
