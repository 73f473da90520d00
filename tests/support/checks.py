"""Runs one check, written as in a spec, on a reply."""

from forjinn_spec import Reply, Subject
from forjinn_spec.checks.catalog import Catalog
from forjinn_spec.checks.combining import all_hold
from forjinn_spec.checks.subject import Helpers
from forjinn_spec.model import Exchange
from forjinn_spec.spec.expectations import checks_from
from forjinn_spec.spec.settings import load_settings

CATALOG = Catalog()


def verdicts(line, *turns, helpers=None):
    turns = [Reply(turn) if isinstance(turn, str) else turn for turn in turns]
    seen = Subject(tuple(t if isinstance(t, Exchange) else Exchange("Hi", t) for t in turns), (), helpers or Helpers())
    checks = checks_from(line, CATALOG, load_settings(None), "checks")
    return checks[0].run(seen) if len(checks) == 1 else all_hold(checks, seen)
