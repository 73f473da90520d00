"""Whether a run may ship: its gates, and its exit code."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from forjinn_spec.analysis.summary import Rollup, Summary, judge_note
from forjinn_spec.diagnostics import refuse
from forjinn_spec.results import CaseInfo, Gate
from forjinn_spec.text import count, did_you_mean, listing, percent

PASSED, FAILED, NO_VERDICT = 0, 1, 3
_SLACK = 1e-9


@dataclass(frozen=True)
class Floor:
    name: str
    metric: str
    lowest: float


def read_share(text: str, flag: str) -> float:
    if found := re.fullmatch(r"\s*(\d{1,9}(?:[.,]\d*)?|\.\d+)\s*(%?)\s*", text):
        if (value := float(found[1].replace(",", ".")) / (100 if found[2] else 1)) <= 1:
            return value
    raise refuse(f'{flag}: "{text}" is not a share', "write a number from 0 to 1, such as 0.9, or 90%")


def read_floor(text: str, cases: Collection[CaseInfo]) -> Floor:
    found = re.fullmatch(r"(.+?)(?:\.(pass_rate|avg_score))?=([^=]+)", text.strip())
    if not found:
        raise refuse(f'--fail-under: "{text}" is not a gate', "write NAME=0.9, as in overall=0.9 or tag:refunds=1")
    known = ["overall", "cases", *sorted({name for case in cases for name in case.checks})]
    known += sorted({f"tag:{tag}" for case in cases for tag in case.tags})
    if found[1] not in known:
        otherwise = f"the names are {listing(known, limit=30)}; .pass_rate or .avg_score may follow"
        message = f'--fail-under: no case of this run has a check or tag called "{found[1]}"'
        raise refuse(message, did_you_mean(found[1], known, otherwise))
    return Floor(found[1], found[2] or "pass_rate", read_share(found[3], "--fail-under"))


@dataclass(frozen=True)
class Gates:
    min_pass_rate: float | None = None
    max_error_rate: float = 0
    floors: tuple[Floor, ...] = ()
    baseline: Summary | None = None
    baseline_name: str = ""
    tolerance: float = 0
    baseline_id: str = ""

    def held_against(self, summary: Summary) -> Iterator[Gate]:
        """A gate without a figure is missed."""
        rate = summary.cases.pass_rate
        if self.min_pass_rate is not None:
            yield _at_least("pass rate", rate, self.min_pass_rate)
        for floor in self.floors:
            figure = getattr(_rollup(summary, floor.name), floor.metric)
            yield _at_least(f"{floor.name} {floor.metric.replace('_', ' ')}", figure, floor.lowest)
        if self.baseline:
            before = self.baseline.cases.pass_rate or 0
            note = f"{self.baseline_name} had {percent(before)}"
            note = "; ".join(filter(None, (note, judge_note(self.baseline, summary))))
            yield _at_least("pass rate against the baseline", rate, max(before - self.tolerance, 0), note)

    def conclude(self, summary: Summary) -> tuple[tuple[Gate, ...], int, str]:
        """The gates with their figures, the exit code, and why."""
        cases, gates = summary.cases, tuple(self.held_against(summary))
        errors, tried = cases.errors - summary.cut_short, cases.total - cases.skipped - summary.cut_short
        too_many = bool(errors) and errors / tried > self.max_error_rate + _SLACK
        missed, deciding = [gate.name for gate in gates if not gate.met], bool(gates)
        if self.max_error_rate:
            wanted = f"at most {percent(self.max_error_rate)}"
            gates += (
                Gate(
                    "error rate of the cases that ran" if summary.cut_short else "error rate",
                    errors / tried if tried else None,
                    wanted,
                    not too_many,
                ),
            )
        if too_many:
            return gates, NO_VERDICT, f"No verdict: {count(errors, 'case')} ended in an error."
        if summary.incomplete:
            words = f"No verdict: in {count(summary.incomplete, 'case')}, a check could not run."
            return gates, NO_VERDICT, f"{words} Supply what it lacks, or pass --allow-skips."
        if not cases.passed + cases.failed + summary.known_issues:
            return gates, NO_VERDICT, "No verdict: no case was judged."
        if missed:
            return gates, FAILED, f"Failed: {count(len(missed), 'gate')} missed ({listing(missed)})."
        if summary.cut_short:
            return gates, FAILED, "Failed: a case did not pass, and the run stopped there."
        if cases.failed and not deciding:
            return gates, FAILED, f"Failed: {count(cases.failed, 'case')} did not pass."
        return gates, PASSED, "Passed: every gate is met." if gates else "Passed."


def _rollup(summary: Summary, name: str) -> Rollup:
    if name in ("overall", "cases"):
        return summary.overall if name == "overall" else summary.cases
    return (summary.by_tag if name.startswith("tag:") else summary.by_check).get(name.removeprefix("tag:"), Rollup())


def _at_least(name: str, figure: float | None, lowest: float, note: str = "") -> Gate:
    return Gate(name, figure, f"at least {percent(lowest)}", figure is not None and figure >= lowest - _SLACK, note)
