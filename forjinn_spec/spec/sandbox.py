"""Jinja, cut down so that a stranger's spec can neither run code nor exhaust the machine."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextvars import ContextVar
from functools import lru_cache
from typing import Any

import jinja2
from jinja2 import meta, nodes
from jinja2.runtime import LoopContext
from jinja2.sandbox import SandboxedEnvironment

from forjinn_spec import limits
from forjinn_spec.checks.base import Invalid
from forjinn_spec.text import did_you_mean, listing

_FILTERS = "upper lower title capitalize trim default d length count first last int float abs string list sort"
_ALLOWED = (nodes.Template, nodes.Output, nodes.If, nodes.For, nodes.Expr, nodes.Helper)
_LITERALLY = "to send braces as they are, write {% raw %}…{% endraw %} around them"
_spent: ContextVar[list[int]] = ContextVar("spent")


def _spend(steps: int = 0, characters: int = 0) -> None:
    spent = _spent.get()
    spent[0], spent[1] = spent[0] + steps, spent[1] + characters
    if spent[0] > limits.TEMPLATE_STEPS:
        raise Invalid(f"this template loops more than {limits.TEMPLATE_STEPS:,} times", "use `each` for many rows")
    if spent[1] > 4 * limits.TEMPLATE_CHARACTERS or characters > limits.TEMPLATE_CHARACTERS:
        raise Invalid(
            f"this template makes more than {limits.TEMPLATE_CHARACTERS:,} characters", "attach a file instead"
        )


def _counted(items: Iterable[Any]) -> Iterator[Any]:
    for item in items:
        _spend(steps=1)
        yield item


def _as_output(value: Any) -> str:
    if isinstance(value, jinja2.Undefined):
        return str(value)
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=_undefined_inside)
    _spend(characters=len(text))
    return text


def _undefined_inside(value: Any) -> Any:
    return str(value) if isinstance(value, jinja2.Undefined) else list(_counted(value))


def _join(items: Iterable[Any], separator: str = "") -> str:
    parts = [_as_output(item) for item in _counted(items)]
    _spend(characters=len(parts) * len(separator))
    return separator.join(parts)


def _replace(text: Any, old: str, new: str) -> str:
    _spend(characters=len(str(text)) + str(text).count(old) * len(new))
    return str(text).replace(old, new)


def _range(*bounds: int) -> list[int]:
    return list(_counted(range(*bounds)))


class _Sandbox(SandboxedEnvironment):
    intercepted_binops = frozenset({"*", "**", "%", "+"})

    def call_binop(self, context: Any, operator: str, left: Any, right: Any) -> Any:
        numbers = [side for side in (left, right) if isinstance(side, int | float)]
        if operator == "**" or any(abs(number) > 1e18 for number in numbers):
            raise Invalid("this sum is too large for a template", "write the number out")
        if len(numbers) < 2 and not isinstance(left, jinja2.Undefined) and not isinstance(right, jinja2.Undefined):
            sequence = right if numbers and left is numbers[0] else left
            if operator == "%" or not isinstance(sequence, str):
                raise Invalid(f'"{operator}" needs numbers here', "write {{ name | int }} to use text as a number")
            _spend(characters=len(sequence) * max(int(numbers[0]), 0) if numbers else len(left) + len(right))
        return super().call_binop(context, operator, left, right)

    def getitem(self, obj: Any, argument: Any) -> Any:
        """Keys and positions only: no attribute or method of a Python object is in reach."""
        if isinstance(obj, LoopContext) and argument in ("index", "index0", "first", "last", "length"):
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
    own: dict[str, Callable[..., Any]] = {
        "join": _join,
        "replace": _replace,
        "round": lambda number, digits=0: round(float(number), min(digits, 20)),
        "tojson": lambda value: _as_output([value])[1:-1],
    }
    sandbox.filters = {name: sandbox.filters[name] for name in _FILTERS.split()} | own | {"_counted": _counted}
    sandbox.globals = {"range": _range}
    return sandbox


@lru_cache(maxsize=4096)
def compiled(source: str) -> tuple[jinja2.Template, frozenset[str]]:
    """The template, and the variables that it names."""
    sandbox = _environment()
    try:
        tree = sandbox.parse(source)
        for node in list(tree.find_all(nodes.Node)):
            if not isinstance(node, _ALLOWED) or getattr(node, "recursive", False):
                raise Invalid("a spec's templates may use only {{ … }}, {% if %} and {% for %}", _LITERALLY)
            if isinstance(node, nodes.Filter) and node.name not in sandbox.filters:
                known = [name for name in sandbox.filters if name[0] != "_"]
                raise Invalid(
                    f'there is no filter called "{node.name}"', did_you_mean(node.name, known, listing(known, limit=30))
                )
            if isinstance(node, nodes.Name) and node.name == "self":
                raise Invalid('"self" cannot be a variable', "rename it")
            if isinstance(node, nodes.For):
                node.iter = nodes.Filter(node.iter, "_counted", [], [], None, None, lineno=node.lineno)
        tree.set_environment(sandbox)
        token = _spent.set([0, 0])
        try:
            return sandbox.from_string(tree), frozenset(meta.find_undeclared_variables(tree))
        finally:
            _spent.reset(token)
    except (jinja2.TemplateError, RecursionError, SyntaxError, ValueError, MemoryError) as error:
        if isinstance(error, Invalid):
            raise
        raise Invalid(f"the braces here are not a valid template: {error}", _LITERALLY) from None


def render(source: str, variables: Mapping[str, Any]) -> str:
    """Raises jinja2.UndefinedError for an unknown name, and Invalid for anything else."""
    template, pieces, size = compiled(source)[0], [], 0
    token = _spent.set([0, 0])
    try:
        for piece in template.generate(variables):
            size += len(piece)
            if size > limits.TEMPLATE_CHARACTERS:
                _spend(characters=size)
            pieces.append(piece)
    except (Invalid, jinja2.UndefinedError):
        raise
    except Exception as error:
        raise Invalid(
            f"this template cannot be worked out: {error}", "variables are text; `| int` makes a number"
        ) from None
    finally:
        _spent.reset(token)
    return "".join(pieces)
