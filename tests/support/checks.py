"""Runs one check, written as in a spec, on a reply."""

from functools import cache

from forjinn_spec import Reply, Status, Subject, ToolCall
from forjinn_spec.checks.catalog import Catalog
from forjinn_spec.checks.combining import all_hold
from forjinn_spec.checks.subject import Helpers
from forjinn_spec.model import Exchange
from forjinn_spec.spec.expectations import checks_from
from forjinn_spec.spec.settings import load_settings

CATALOG = Catalog()
PASS = Status.PASS
FAIL = Status.FAIL
SKIP = Status.SKIP
ERROR = Status.ERROR


@cache
def _default_settings():
    return load_settings(None)


def compiled(line):
    return checks_from(line, CATALOG, _default_settings(), "checks")


def _exchange(turn):
    if isinstance(turn, str):
        return Exchange("Hi", Reply(turn))
    if isinstance(turn, Reply):
        return Exchange("Hi", turn)
    return turn


def verdicts(line, *turns, helpers=None):
    """The verdict of the checks in `line`. A turn is an answer, a Reply or an Exchange."""
    subject = Subject(tuple(map(_exchange, turns)), (), helpers or Helpers())
    checks = compiled(line)
    if len(checks) == 1:
        return checks[0].run(subject)
    return all_hold(checks, subject)


def status(line, conversation, helpers=None):
    """The status on one turn, or on a list of turns. A check that crashes fails the test."""
    turns = conversation if isinstance(conversation, list) else [conversation]
    found = verdicts(line, *turns, helpers=helpers)
    assert "the check itself broke" not in found.found, found.found
    return found.status


def called(*calls, **fields):
    """A reply with these tool calls, each a name or a ToolCall."""
    tools = tuple(ToolCall(call) if isinstance(call, str) else call for call in calls)
    return Reply("Done.", tools, **fields)
