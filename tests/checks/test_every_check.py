"""What holds for every check: its examples and its opposite."""

import pytest
from support.checks import CATALOG, verdicts

from forjinn_spec import Reply, Status
from forjinn_spec.checks.judged.shapes import Judged

# `similar_to` runs with a real model in test_models, `warn` in test_running, and the judged checks under judged/.
PLAIN = [kind for name, kind in CATALOG.items() if not issubclass(kind, Judged) and name not in ("similar_to", "warn")]


def opposite(kind):
    several = kind.check_name in ("use", "contains_any")  # Straight under `not`, a list is refused.
    wrapper = "all_of:" if several else ""
    return f"not:\n  {wrapper}\n    - {kind.example.yaml}"


@pytest.mark.parametrize("kind", PLAIN, ids=lambda kind: kind.check_name)
def test_examples_plain_and_negated(kind):
    line = kind.example.yaml
    passes = kind.example.passes
    fails = kind.example.fails
    assert (verdicts(line, passes).status, (failed := verdicts(line, fails)).status) == (Status.PASS, Status.FAIL)
    assert failed.expected
    assert failed.found
    negated = opposite(kind)
    assert verdicts(negated, passes).status is Status.FAIL
    assert verdicts(negated, fails).status is (Status.FAIL if failed.blank else Status.PASS)


@pytest.mark.parametrize(
    "kind", [k for k in CATALOG.values() if k.check_name not in ("warn", "use")], ids=lambda k: k.check_name
)
@pytest.mark.parametrize("reply", ["Hello there.", Reply("{}", hidden="hidden", nodes=(), sources=("x",), seconds=1)])
def test_exactly_one_of_a_check_and_its_opposite_passes_or_neither_has_a_verdict(kind, reply):
    both = {verdicts(line, reply).status for line in (kind.example.yaml, opposite(kind))}
    assert both in ({Status.PASS, Status.FAIL}, {Status.SKIP}, {Status.ERROR})
