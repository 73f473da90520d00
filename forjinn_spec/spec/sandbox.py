"""Jinja, cut down so that a stranger's spec can neither run code nor exhaust the machine."""

import json
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import jinja2
from jinja2 import meta, nodes
from jinja2.runtime import LoopContext
from jinja2.sandbox import SandboxedEnvironment

from forjinn_spec import limits
from forjinn_spec.checks.base import Invalid
from forjinn_spec.spec.cells import BadValue, CellList, CellText, plain_number, refuse_ambiguous_number
from forjinn_spec.text import did_you_mean, listing, quote

_FILTERS = "upper lower title capitalize trim default d length count first last abs string list sort"
_ALLOWED = (nodes.Template, nodes.Output, nodes.If, nodes.For, nodes.Expr, nodes.Helper)
_LITERALLY = "to send braces as they are, write {% raw %}…{% endraw %} around them"
_LOOP_ATTRIBUTES = ("index", "index0", "first", "last", "length")


class CompiledTemplate(NamedTuple):
    """A template that uses only what is allowed."""

    template: jinja2.Template
    variable_names: frozenset[str]


@dataclass
class _Cost:
    """What one template has used so far."""

    steps: int = 0  # Of all its loops.
    range_items: int = 0  # Of all its ranges. A loop over one counts its steps by itself.
    characters: int = 0  # Of all the texts that it has made, including those that it does not output.


_cost: ContextVar[_Cost] = ContextVar("cost")


@contextmanager
def _counting_cost() -> Iterator[None]:
    token = _cost.set(_Cost())
    try:
        yield
    finally:
        _cost.reset(token)


def _spend(steps: int = 0, characters: int = 0, range_items: int = 0) -> None:
    """Add to the current template's cost. Raises Invalid past the limits."""
    cost = _cost.get()
    cost.steps += steps
    cost.characters += characters
    cost.range_items += range_items
    if max(cost.steps, cost.range_items) > limits.TEMPLATE_STEPS:
        raise Invalid(f"this template loops more than {limits.TEMPLATE_STEPS:,} times", "use `each` for many rows")
    if cost.characters > 4 * limits.TEMPLATE_CHARACTERS or characters > limits.TEMPLATE_CHARACTERS:
        raise _too_much_text()


def _too_much_text() -> Invalid:
    return Invalid(f"this template makes more than {limits.TEMPLATE_CHARACTERS:,} characters", "attach a file instead")


def _counted(items: Iterable[Any]) -> Iterator[Any]:
    for item in items:
        _spend(steps=1)
        yield item


def _as_output(value: Any) -> str:
    if isinstance(value, jinja2.Undefined):
        return str(value)
    if isinstance(value, CellList):
        value = value.text
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=_as_json_value)
    _spend(characters=len(text))
    return text


def _as_json_value(value: Any) -> Any:
    """What JSON lacks is a lazy sequence, or else an undefined value, for which `str` raises."""
    return str(value) if isinstance(value, jinja2.Undefined) else list(_counted(value))


def _join(items: Iterable[Any], separator: str = "") -> str:
    parts = [_as_output(item) for item in _counted(items)]
    _spend(characters=len(parts) * len(separator))
    return separator.join(parts)


def _replace(text: Any, old: str, new: str) -> str:
    _spend(characters=len(str(text)) + str(text).count(old) * len(new))
    return str(text).replace(old, new)


def _range(*bounds: int) -> list[int]:
    numbers = list(range(*bounds)[: limits.TEMPLATE_STEPS + 1])
    _spend(range_items=len(numbers))
    return numbers


def _float(value: Any, default: Any = None) -> Any:
    """Jinja's own filter gives 0 for what is no number. Here only a default that the author wrote is used."""
    if isinstance(value, int | float):
        return float(value)
    text = value if isinstance(value, str) else str(value)
    refuse_ambiguous_number(text)
    with suppress(ValueError):
        number = float(plain_number(text))
        if math.isfinite(number):
            return number
    if default is None:
        remedy = "write only the number, such as 1250.5; or name what to use instead, as in `| int(0)`"
        raise BadValue(f"{quote(text)} is not a number", remedy)
    return default


def _int(value: Any, default: Any = None, base: int = 10) -> Any:
    if isinstance(value, str):
        refuse_ambiguous_number(value)
        with suppress(ValueError):
            return int(plain_number(value), base)  # Going through a float would round a long number.
    number = value if isinstance(value, int) else _float(value, default)
    if isinstance(value, str) and isinstance(number, float) and 0 < abs(number) < 1:
        raise BadValue(f'`int` would turn "{value}" into 0', "use `float` to keep its decimals")
    return int(number) if isinstance(number, int | float) else number


def _round(number: Any, digits: int = 0) -> float:
    return round(float(_float(number)), min(digits, 20))


def _to_json(value: Any) -> str:
    # Inside a list, text gets its quotes too. The list's brackets are cut off again.
    return _as_output([value])[1:-1]


def _spend_on_text_operation(operator: str, left: Any, right: Any) -> None:
    """Count the text that `+` or `*` is about to make. Lists and `%` formatting are refused."""
    if isinstance(left, int | float):
        left, right = right, left
    repeats_a_number = operator == "*" and isinstance(left, CellText) and left[:1].isdigit()
    if operator == "%" or not isinstance(left, str) or repeats_a_number:
        raise Invalid(f'"{operator}" needs numbers here', "write {{ name | int }} to use text as a number")
    if isinstance(right, int | float):
        _spend(characters=len(left) * max(int(right), 0))
    else:
        _spend(characters=len(left) + len(right))


class _Sandbox(SandboxedEnvironment):
    """Jinja's sandbox, with limits on arithmetic and no way to reach a Python object."""

    intercepted_binops = frozenset({"*", "**", "%", "+"})

    def call_binop(self, context: Any, operator: str, left: Any, right: Any) -> Any:
        if isinstance(left, CellList):
            left = left.text
        if isinstance(right, CellList):
            right = right.text
        numbers = [side for side in (left, right) if isinstance(side, int | float)]
        if operator == "**" or any(abs(number) > 1e18 for number in numbers):
            raise Invalid("this sum is too large for a template", "write the number out")
        has_undefined = isinstance(left, jinja2.Undefined) or isinstance(right, jinja2.Undefined)
        if len(numbers) < 2 and not has_undefined:
            _spend_on_text_operation(operator, left, right)
        return super().call_binop(context, operator, left, right)

    def getitem(self, obj: Any, argument: Any) -> Any:
        """Keys and positions only: no attribute or method of a Python object is in reach."""
        if isinstance(obj, LoopContext) and argument in _LOOP_ATTRIBUTES:
            return getattr(obj, argument)
        try:
            return obj[argument]
        except (TypeError, LookupError):
            return self.undefined(hint=f'there is no part called "{argument}"')

    getattr = getitem  # type: ignore[assignment]

    def is_safe_callable(self, obj: Any) -> bool:
        return obj is _range or isinstance(obj, jinja2.Undefined)


@lru_cache(maxsize=1)
def _environment() -> _Sandbox:
    sandbox = _Sandbox(
        undefined=jinja2.StrictUndefined,
        keep_trailing_newline=True,
        optimized=False,
        comment_start_string="\0#",  # No comment syntax: "{#" is text.
        comment_end_string="#\0",
        finalize=jinja2.pass_context(lambda context, value: _as_output(value)),
    )
    built_in_filters = {name: sandbox.filters[name] for name in _FILTERS.split()}
    own_filters: dict[str, Callable[..., Any]] = {
        "int": _int,
        "float": _float,
        "join": _join,
        "replace": _replace,
        "round": _round,
        "tojson": _to_json,
        "_counted": _counted,
    }
    sandbox.filters = built_in_filters | own_filters
    sandbox.globals = {"range": _range}
    return sandbox


@lru_cache(maxsize=4096)
def compiled(source: str) -> CompiledTemplate:
    """Raises Invalid for a template that is malformed, or that uses what is not allowed."""
    sandbox = _environment()
    try:
        tree = sandbox.parse(source)
        for node in list(tree.find_all(nodes.Node)):
            _refuse_forbidden(node, sandbox)
            if isinstance(node, nodes.For):  # Every loop goes through the filter that counts its steps.
                node.iter = nodes.Filter(node.iter, "_counted", [], [], None, None, lineno=node.lineno)
        tree.set_environment(sandbox)
        with _counting_cost():
            return CompiledTemplate(sandbox.from_string(tree), frozenset(meta.find_undeclared_variables(tree)))
    except Invalid:
        raise
    except (jinja2.TemplateError, RecursionError, SyntaxError, ValueError, MemoryError) as error:
        raise Invalid(f"the braces here are not a valid template: {error}", _LITERALLY) from None


def _refuse_forbidden(node: nodes.Node, sandbox: _Sandbox) -> None:
    is_recursive_loop = isinstance(node, nodes.For) and node.recursive
    if not isinstance(node, _ALLOWED) or is_recursive_loop:
        raise Invalid("a spec's templates may use only {{ … }}, {% if %} and {% for %}", _LITERALLY)
    if isinstance(node, nodes.Filter) and node.name not in sandbox.filters:
        known = [name for name in sandbox.filters if not name.startswith("_")]
        remedy = did_you_mean(node.name, known, listing(known, limit=30))
        raise Invalid(f'there is no filter called "{node.name}"', remedy)
    if isinstance(node, nodes.Name) and node.name == "self":
        raise Invalid('"self" cannot be a variable', "rename it")


def render(source: str, variables: Mapping[str, Any]) -> str:
    """The template's text. Raises jinja2.UndefinedError for an unknown name, and Invalid for anything else."""
    template = compiled(source).template
    pieces = []
    length = 0
    try:
        with _counting_cost():
            for piece in template.generate(variables):
                length += len(piece)
                if length > limits.TEMPLATE_CHARACTERS:
                    raise _too_much_text()
                pieces.append(piece)
    except (Invalid, jinja2.UndefinedError):
        raise
    except Exception as error:
        remedy = "variables are text; `| int` makes a number"
        raise Invalid(f"this template cannot be worked out: {error}", remedy) from None
    return "".join(pieces)
