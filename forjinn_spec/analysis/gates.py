"""Whether a run may ship: its gates, and its exit code."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from forjinn_spec.analysis.judge_changes import judge_note
from forjinn_spec.analysis.overlap import Overlap, overlap_of
from forjinn_spec.analysis.summary import Rollup, Summary
from forjinn_spec.diagnostics import refuse
from forjinn_spec.model import Status
from forjinn_spec.results import CaseInfo, CaseResult, Gate
from forjinn_spec.text import count, did_you_mean, listing, percent

# Exit codes. 2 is for a mistake in a spec or a flag, where there is no run to conclude.
PASSED = 0
FAILED = 1
NO_VERDICT = 3

# A figure that misses its limit only by a floating-point error meets it.
_ROUNDING_ERROR = 1e-9

_SHARE = re.compile(r"\s*(?P<number>\d{1,9}(?:[.,]\d*)?|\.\d+)\s*(?P<percent>%?)\s*")
_FLOOR = re.compile(r"(?P<name>.+?)(?:\.(?P<metric>pass_rate|avg_score))?=(?P<share>[^=]+)")


class Floor(NamedTuple):
    """One --fail-under: the lowest figure that a part of the run may have."""

    name: str  # "overall", "cases", a check's name, or "tag:NAME".
    metric: str  # A field of Rollup: "pass_rate" or "avg_score".
    lowest: float


@dataclass(frozen=True)
class Baseline:
    """An earlier run whose pass rate this run has to reach, over the cases that both have."""

    summary: Summary
    name: str  # What messages call it.
    reference: str  # The run's id or its report's absolute path, which unlike "last" always means the same run.
    tolerance: float = 0  # How far the pass rate may drop.
    judged: Mapping[str, Status] = field(default_factory=dict)  # Its `judged_cases`.


class Conclusion(NamedTuple):
    """How a run ended."""

    gates: tuple[Gate, ...]
    exit_code: int
    message: str


def read_share(text: str, flag: str) -> float:
    """The number from 0 to 1 that is written as 0.9, 0,9 or 90%."""
    found = _SHARE.fullmatch(text)
    if found:
        share = float(found["number"].replace(",", "."))
        if found["percent"]:
            share /= 100
        if share <= 1:
            return share
    raise refuse(f'{flag}: "{text}" is not a share', "write a number from 0 to 1, such as 0.9, or 90%")


def read_floor(text: str, cases: Collection[CaseInfo] | None) -> Floor:
    """The value of one --fail-under. It has to name something that these cases have, if they are known yet."""
    found = _FLOOR.fullmatch(text.strip())
    if not found:
        raise refuse(f'--fail-under: "{text}" is not a gate', "write NAME=0.9, as in overall=0.9 or tag:refunds=1")
    name = found["name"]
    known = _floor_names(cases or ())
    if cases is not None and name not in known:
        message = f'--fail-under: no case of this run has a check or tag called "{name}"'
        all_names = f"the names are {listing(known, limit=30)}; .pass_rate or .avg_score may follow"
        raise refuse(message, did_you_mean(name, known, all_names))
    return Floor(name, metric=found["metric"] or "pass_rate", lowest=read_share(found["share"], "--fail-under"))


def _floor_names(cases: Collection[CaseInfo]) -> list[str]:
    checks = {name for case in cases for name in case.checks}
    tags = {f"tag:{tag}" for case in cases for tag in case.tags}
    return ["overall", "cases", *sorted(checks), *sorted(tags)]


class Gates(NamedTuple):
    """The conditions that a run has to meet. Without any, every case has to pass."""

    min_pass_rate: float | None = None
    max_error_rate: float = 0
    floors: tuple[Floor, ...] = ()
    baseline: Baseline | None = None

    @property
    def allow_failures(self) -> bool:
        """Whether a figure decides the run, so that it can pass with failed cases. The error rate does not."""
        return self.min_pass_rate is not None or bool(self.floors) or self.baseline is not None

    def conclude(self, summary: Summary, results: Iterable[CaseResult] = ()) -> Conclusion:
        """Measure the run against each gate, and decide its exit code. Only a baseline needs the `results`."""
        gates = self._quality_gates(summary)
        error_gate = self._error_gate(summary)
        no_verdict = _reason_for_no_verdict(summary, error_gate)
        if self.baseline is not None:
            overlap = overlap_of(results, self.baseline.judged)
            gates.append(_baseline_gate(self.baseline, summary, overlap))
            if overlap.lacks_most and not no_verdict:
                no_verdict = (
                    f"the baseline lacks {overlap.lacking:,} of this run's {count(overlap.total, 'case')}. "
                    "Name a run that has them, or make a new baseline with a run without --baseline."
                )
        failure = self._reason_for_failure(summary, gates)
        if self.max_error_rate:  # The usual limit, no error at all, is not listed.
            gates.append(error_gate)

        if no_verdict:
            return Conclusion(tuple(gates), NO_VERDICT, f"No verdict: {no_verdict}")
        if failure:
            return Conclusion(tuple(gates), FAILED, f"Failed: {failure}")
        if gates:
            return Conclusion(tuple(gates), PASSED, "Passed: every gate is met.")
        return Conclusion((), PASSED, "Passed.")

    def _quality_gates(self, summary: Summary) -> list[Gate]:
        """The gates on pass rates and scores, with the run's figures."""
        gates = []
        if self.min_pass_rate is not None:
            gates.append(_at_least("pass rate", summary.cases.pass_rate, self.min_pass_rate))
        for floor in self.floors:
            gates.append(_floor_gate(floor, summary))
        return gates

    def _error_gate(self, summary: Summary) -> Gate:
        """The gate on the share of errors, among the cases that were neither skipped nor left out by --fail-fast."""
        tried = summary.cases.total - summary.cases.skipped - summary.cut_short
        error_rate = _errors_of_tried_cases(summary) / tried if tried else None
        return Gate(
            name="error rate of the cases that ran" if summary.cut_short else "error rate",
            figure=error_rate,
            wanted=f"at most {percent(self.max_error_rate)}",
            met=error_rate is None or error_rate <= self.max_error_rate + _ROUNDING_ERROR,
        )

    def _reason_for_failure(self, summary: Summary, gates: Sequence[Gate]) -> str | None:
        missed = [gate.name for gate in gates if not gate.met]
        if missed:
            return f"{count(len(missed), 'gate')} missed ({listing(missed)})."
        if summary.cut_short:
            return "a case did not pass, and the run stopped there."
        if summary.cases.failed and not self.allow_failures:
            return f"{count(summary.cases.failed, 'case')} did not pass."
        return None


def _reason_for_no_verdict(summary: Summary, error_gate: Gate) -> str | None:
    if not error_gate.met:
        return f"{count(_errors_of_tried_cases(summary), 'case')} ended in an error."
    if summary.incomplete:
        cases = count(summary.incomplete, "case")
        return f"in {cases}, a check could not run. Supply what it lacks, or pass --allow-skips."
    judged = summary.cases.passed + summary.cases.failed + summary.known_issues
    if judged == 0:
        return "no case was judged."
    return None


def _errors_of_tried_cases(summary: Summary) -> int:
    """The summary counts the cases that --fail-fast left out among its errors."""
    return summary.cases.errors - summary.cut_short


def _floor_gate(floor: Floor, summary: Summary) -> Gate:
    figure = getattr(_rollup_named(floor.name, summary), floor.metric)
    metric = floor.metric.replace("_", " ")
    return _at_least(f"{floor.name} {metric}", figure, floor.lowest)


def _baseline_gate(baseline: Baseline, summary: Summary, overlap: Overlap) -> Gate:
    name = "pass rate against the baseline"
    if overlap.lacks_most or not overlap.shared:
        note = f"{baseline.name} has a verdict on {overlap.shared:,} of {count(overlap.total, 'case')}"
        return Gate(name=name, figure=None, wanted="a baseline with at least half of the cases", met=False, note=note)

    earlier_rate = overlap.passed_before / overlap.shared
    note = f"{baseline.name} had {percent(earlier_rate)}"
    if overlap.lacking or overlap.shared < len(baseline.judged):
        note += f" over the {count(overlap.shared, 'case')} that both runs have"
    if overlap.lacking_unpassed:
        note += f"; {count(overlap.lacking_unpassed, 'case')} that it lacks did not pass"
    about_judges = judge_note(baseline.summary, summary)
    if about_judges:
        note += f"; {about_judges}"
    lowest = max(earlier_rate - baseline.tolerance, 0)
    return _at_least(name, overlap.passed_now / overlap.shared, lowest, note)


def _rollup_named(name: str, summary: Summary) -> Rollup:
    """The part of the run that a floor names. One without results has no figures."""
    if name == "overall":
        return summary.overall
    if name == "cases":
        return summary.cases
    if name.startswith("tag:"):
        return summary.by_tag.get(name.removeprefix("tag:"), Rollup())
    return summary.by_check.get(name, Rollup())


def _at_least(name: str, figure: float | None, lowest: float, note: str = "") -> Gate:
    """A gate with a lower limit. Without a figure it is missed."""
    met = figure is not None and figure >= lowest - _ROUNDING_ERROR
    return Gate(name=name, figure=figure, wanted=f"at least {percent(lowest)}", met=met, note=note)
