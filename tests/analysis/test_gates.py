"""From a run's figures to its exit code."""

import pytest

from forjinn_spec.analysis.gates import Floor, Gates, read_floor, read_share
from forjinn_spec.analysis.summary import Rollup, Summary
from forjinn_spec.diagnostics import Refused
from forjinn_spec.results import CaseInfo

CASES = [CaseInfo("a.yaml", "one", tags=("core",), checks=("contains",))]


def run(passed=0, failed=0, errors=0, skipped=0, overall=None, **fields):
    """The summary of a run with so many cases of each status."""
    counted = passed + failed + errors
    pass_rate = passed / counted if counted else None
    cases = Rollup(counted + skipped, passed=passed, failed=failed, errors=errors, skipped=skipped, pass_rate=pass_rate)
    return Summary(cases, overall or Rollup(), **fields)


def floor(text):
    return Gates(floors=(read_floor(text, CASES),))


@pytest.mark.parametrize(
    "summary, code",
    [
        (run(passed=2), 0),
        (run(passed=1, skipped=1), 0),
        (run(passed=9, failed=1), 1),
        (run(passed=1, failed=1), 1),
        (run(passed=99, errors=1), 3),
        (run(failed=1, errors=1), 3),
        (run(passed=2, incomplete=1), 3),
        (run(skipped=2), 3),
        (run(), 3),
        (run(skipped=1, known_issues=1), 0),
        (run(failed=1, errors=5, cut_short=5), 1),
        (run(passed=1, skipped=1, known_issues=1), 0),
    ],
)
def test_without_a_gate_every_case_must_pass(summary, code):
    assert Gates().conclude(summary).exit_code == code


@pytest.mark.parametrize(
    "gates, summary, code",
    [
        (Gates(min_pass_rate=0.75), run(passed=3, failed=1), 0),
        (Gates(min_pass_rate=0.751), run(passed=3, failed=1), 1),
        (Gates(min_pass_rate=0), run(failed=1), 0),
        (Gates(min_pass_rate=0.1 + 0.2), run(passed=3, failed=7), 0),
        (Gates(min_pass_rate=0.5), run(passed=9, errors=1), 3),
        (Gates(max_error_rate=0.25), run(passed=3, errors=1), 0),
        (Gates(max_error_rate=0.24), run(passed=3, errors=1), 3),
        (Gates(max_error_rate=0.24), run(passed=3, errors=1, skipped=9), 3),
        (Gates(max_error_rate=0.24), run(passed=3, errors=10, cut_short=9), 3),
        (Gates(max_error_rate=0.5), run(passed=3, failed=1), 1),
        (Gates(max_error_rate=1), run(errors=2), 3),
        (floor("cases=0.5"), run(passed=1, failed=1, overall=Rollup(pass_rate=0)), 0),
        (floor("overall=0.5"), run(passed=1, overall=Rollup(pass_rate=0.4)), 1),
        (floor("overall=0.5"), run(failed=1, overall=Rollup(pass_rate=0.5)), 0),
        (floor("contains.avg_score=0.5"), run(passed=1, by_check={"contains": Rollup(pass_rate=1, avg_score=0.4)}), 1),
        (floor("contains=0.5"), run(passed=1, by_check={"contains": Rollup(pass_rate=1, avg_score=0.4)}), 0),
        (floor("tag:core=1"), run(passed=1, failed=1, by_tag={"core": Rollup(pass_rate=1)}), 0),
        (floor("tag:core=1"), run(passed=1, by_tag={"core": Rollup(pass_rate=0.9)}), 1),
    ],
)
def test_a_gate_decides_the_run(gates, summary, code):
    assert gates.conclude(summary).exit_code == code


@pytest.mark.parametrize(
    "gates", [Gates(min_pass_rate=0), floor("contains=0"), floor("tag:core=0"), floor("overall.avg_score=0")]
)
def test_a_gate_without_a_figure_is_missed(gates):
    conclusion = gates.conclude(run(skipped=1, known_issues=1))
    assert [(gate.figure, gate.met) for gate in conclusion.gates] == [(None, False)]
    assert conclusion.exit_code == 1


def test_a_run_that_fail_fast_stopped_fails_although_its_gate_is_met():
    conclusion = Gates(min_pass_rate=0.5).conclude(run(passed=8, failed=1, errors=1, cut_short=1))
    assert [gate.met for gate in conclusion.gates] == [True]
    assert conclusion.exit_code == 1


@pytest.mark.parametrize(
    "text, share", [("0.9", 0.9), ("0,9", 0.9), (" 90 % ", 0.9), (".5", 0.5), ("1", 1), ("1%", 0.01)]
)
def test_a_share_is_read(text, share):
    assert read_share(text, "--flag") == share


@pytest.mark.parametrize("text", ["90", "1.01", "101%", "-0.5", "nan", "", "0.5x"])
def test_what_is_no_share_is_refused(text):
    with pytest.raises(Refused):
        read_share(text, "--flag")


def test_a_floor_is_read():
    assert read_floor(" tag:core.avg_score=80% ", CASES) == Floor("tag:core", "avg_score", 0.8)


@pytest.mark.parametrize("text", ["overall", "core=1", "tag:edge=1", "equals=1", "overall.mean=1", "overall=2"])
def test_a_floor_that_names_nothing_or_has_no_share_is_refused(text):
    with pytest.raises(Refused):
        read_floor(text, CASES)


@pytest.mark.parametrize(
    "summary, listed",
    [
        (run(passed=3, failed=1), [(0.75, True), (0, True)]),
        (run(passed=1, failed=3), [(0.25, False), (0, True)]),
        (run(passed=2, errors=2), [(0.5, True), (0.5, False)]),
    ],
)
def test_every_gate_is_listed_with_its_figure_however_the_run_ends(summary, listed):
    conclusion = Gates(min_pass_rate=0.5, max_error_rate=0.1).conclude(summary)
    assert [(gate.figure, gate.met) for gate in conclusion.gates] == listed
