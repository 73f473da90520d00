"""Giving a case that stopped passing its likely cause, while the run goes on."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from forjinn_spec.diagnostics import Problem, Refused
from forjinn_spec.flow import Flow
from forjinn_spec.history.archive import Archive
from forjinn_spec.history.earlier import EarlierResults
from forjinn_spec.model import Status
from forjinn_spec.results import CaseInfo, CaseResult, RunInfo

if TYPE_CHECKING:
    from forjinn_spec.analysis.likely_cause import CauseFinder

# A case's flow, or none if its canvas is unknown. It has no keys, but its version still holds the prompts.
FlowsOf = Callable[[CaseInfo], Sequence[Flow]]


class Regressions:
    """Holds each case that goes wrong against its last stored result. The history is opened only for the first."""

    def __init__(self, root: Path, run: RunInfo, flows_of: FlowsOf, warn: Callable[[Problem], None]) -> None:
        self._root = root
        self._run = run
        self._flows_of = flows_of
        self._warn = warn
        self._earlier: EarlierResults | None = None
        self._flows: dict[str, tuple[Flow, ...]] = {}  # By the agent's id.
        self._gave_up = False

    def explained(self, result: CaseResult) -> CaseResult:
        """The result with its likely cause, if it has one. This raises nothing: a result must not be lost for it."""
        if self._gave_up or result.status is Status.PASS:
            return result
        try:
            from forjinn_spec.analysis.likely_cause import went_wrong

            if went_wrong(result):
                return self._with_cause(result)
        except Refused:  # The history cannot be read, which the journal reports.
            self._gave_up = True
        except Exception as error:
            self._gave_up = True
            message = f"likely causes are left out of this run, as looking for one failed ({type(error).__name__})"
            self._warn(Problem(message, warning=True))
        return result

    @cached_property
    def _finder(self) -> "CauseFinder":
        from forjinn_spec.analysis.likely_cause import CauseFinder

        return CauseFinder()

    def _with_cause(self, result: CaseResult) -> CaseResult:
        if self._earlier is None:
            self._earlier = EarlierResults.before(Archive(self._root), self._run)
        earlier = self._earlier.find(result.case.id)
        if earlier is None or earlier.result.status is not Status.PASS:
            return result
        agent_id = result.case.agent_id
        if agent_id not in self._flows:
            self._flows[agent_id] = tuple(self._flows_of(result.case))
        run = replace(self._run, graphs=self._flows[agent_id])
        return replace(result, likely_cause=self._finder.find(earlier.result, result, earlier.info, run))
