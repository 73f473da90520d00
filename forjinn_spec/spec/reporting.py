"""Turning an exception into a mistake at a place in a spec, so that compiling can go on."""

from collections.abc import Iterator
from contextlib import contextmanager

from forjinn_spec.checks.base import Invalid
from forjinn_spec.diagnostics import Problems, Refused
from forjinn_spec.spec.tree import Node


@contextmanager
def reporting(problems: Problems, node: Node) -> Iterator[None]:
    """Report what the block raises as mistakes at this node, and go on after the block."""
    try:
        yield
    except Invalid as error:
        problems.add(error.message, error.remedy, node.span)
    except Refused as refusal:
        problems.extend(refusal.problems)
