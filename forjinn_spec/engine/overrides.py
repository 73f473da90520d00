"""Which parts of an `override` a flow would drop without a word."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from forjinn_spec.diagnostics import Problem
from forjinn_spec.flow import OverrideRules
from forjinn_spec.text import did_you_mean, listing, quote, quoted, show

_WHERE = "in the flow's Configuration > Security > Override Configuration"
_ALWAYS_APPLIED = ("analytics", "sessionId")


def ignored_overrides(override: Mapping[str, Any], rules: OverrideRules | None) -> Iterator[Problem]:
    """Each message goes on from the words "the flow". Nothing is known to be ignored where `rules` are unknown."""
    if rules is None:
        return
    for parameter, value in override.items():
        if parameter in _ALWAYS_APPLIED:
            continue
        if not rules.switched_on:
            yield _ignored(quote(parameter), f"its overrides are switched off; switch them on {_WHERE}")
        elif parameter == "vars":
            yield from _variable_problems(value, rules)
        elif isinstance(value, dict):
            yield from _problems_by_node(parameter, value, rules)
        else:
            yield from _problems_of_plain_value(parameter, value, rules)


def _ignored(what: str, remedy: str) -> Problem:
    return Problem(f"would ignore the override of {what}", remedy)


def _variable_problems(value: Any, rules: OverrideRules) -> Iterator[Problem]:
    if not isinstance(value, dict):
        return
    for name in value:
        if name not in rules.variables:
            yield _ignored(f"the variable {quote(name)}", did_you_mean(name, rules.variables, f"enable it {_WHERE}"))


def _problems_by_node(parameter: str, value: dict[str, Any], rules: OverrideRules) -> Iterator[Problem]:
    """The server applies a mapping that names no node, whether or not its parameter is enabled."""
    nodes_by_id = {node.id: node for node in rules.nodes}
    enabled_on = [node.id for node in rules.nodes if parameter in node.parameters]
    for key in value:
        if key in enabled_on:
            continue
        if key in nodes_by_id:
            remedy = f"enable it for {quote(nodes_by_id[key].label)} {_WHERE}"
            if enabled_on:
                remedy = f"it is enabled only for {listing(enabled_on)}; {remedy}"
            yield _ignored(f"{quote(parameter)} for {key}", remedy)
            continue
        same_kind = [node.id for node in rules.nodes if re.fullmatch(rf"{re.escape(node.kind)}_\d+", key)]
        if same_kind:
            yield _ignored(f"{quote(parameter)} for {key}", f"it has no such node; write {quoted(same_kind, 'or')}")


def _problems_of_plain_value(parameter: str, value: Any, rules: OverrideRules) -> Iterator[Problem]:
    enabled = [name for node in rules.nodes for name in node.parameters]
    if parameter not in enabled:
        yield _ignored(quote(parameter), did_you_mean(parameter, enabled, f"enable it {_WHERE}"))
    elif isinstance(value, int | float) and not value:
        yield _ignored(quote(parameter), f'the server drops a bare {show(value)}; write "{show(value)}" in quotes')
