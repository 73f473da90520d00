"""One run's bookkeeping, whoever produces its results: the journal, the tally, the gates and the reports."""

import os
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timezone
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from forjinn_spec import codec
from forjinn_spec.analysis.gates import NO_VERDICT, PASSED, Conclusion, Gates
from forjinn_spec.analysis.privacy import public_result, public_summary
from forjinn_spec.analysis.scope import is_python_test
from forjinn_spec.analysis.summary import Summary, Tally
from forjinn_spec.diagnostics import Problem
from forjinn_spec.engine.secrets import Secrets
from forjinn_spec.flow import Flow, NoFlow, one_of_each
from forjinn_spec.history.buffer import ResultBuffer
from forjinn_spec.history.git import revision
from forjinn_spec.history.journal import EncodedResult, Journal
from forjinn_spec.reports.console import Listener
from forjinn_spec.reports.writing import write_reports
from forjinn_spec.results import CaseInfo, CaseResult, Run, RunInfo, Scope, without_resume
from forjinn_spec.runs.canvas_notes import canvas_notes
from forjinn_spec.runs.project import Project
from forjinn_spec.runs.regressions import FlowsOf, Regressions
from forjinn_spec.spec.settings import Settings
from forjinn_spec.version import __version__

NOTHING_CHANGED = "Nothing to run: --changed saw no change that reaches a case, so nothing was tested."
_SIGNAL_EXIT_CODES = 128  # A process that a signal stopped exits with this plus the signal's number.


@dataclass(frozen=True)
class Outcome:
    """A finished run. `passed` is true exactly when the command line would exit with 0."""

    info: RunInfo
    summary: Summary
    results: Sequence[CaseResult]

    @property
    def exit_code(self) -> int:
        return NO_VERDICT if self.info.exit_code is None else self.info.exit_code

    @property
    def passed(self) -> bool:
        return self.exit_code == PASSED

    def __bool__(self) -> bool:
        return self.passed


class Outputs(NamedTuple):
    """Where a run is stored and reported."""

    root: Path  # The folder whose history takes the run.
    options: Mapping[str, Any]  # The request as plain data. It is stored with the run, for --resume and --failed.
    secrets: Secrets  # What may not be stored.
    reports: Mapping[str, Path]  # The path of each report, by the name of its format.
    public: bool  # Whether the reports leave out what was said.
    junit_style: str


def outputs_of(project: Project) -> Outputs:
    request = project.request
    return Outputs(
        root=project.settings.root,
        options=codec.encode(request, sparse=True),
        secrets=project.secrets,
        reports=request.reports,
        public=request.public,
        junit_style=project.junit_style,
    )


def new_run_id(now: datetime) -> str:
    return f"{now:%Y%m%d-%H%M%S}-{os.urandom(2).hex()}"


def new_info(settings: Settings, mode: str, name: str) -> RunInfo:
    """The RunInfo of a run that starts at this moment."""
    now = datetime.now(timezone.utc)
    commit, branch = revision(settings.root)
    return RunInfo(
        id=new_run_id(now),
        started=now.isoformat(timespec="milliseconds"),
        mode=mode,
        name=name,
        host="" if mode == "replay" else settings.host,
        environment=settings.environment,
        commit=commit,
        branch=branch,
        version=__version__,
    )


class RunRecorder:
    """Takes a run's results as they come, stores them, and at the end concludes the run and writes its reports."""

    def __init__(
        self,
        info: RunInfo,
        cases: Sequence[CaseInfo],
        *,
        gates: Gates,
        outputs: Outputs,
        listener: Listener,
        kept: Iterable[CaseResult] = (),
        undecided: Iterable[CaseResult] = (),
        flows_of: FlowsOf | None = None,
    ) -> None:
        """Begin the run. `kept` are the results that a resumed run already has.

        `undecided` are results that it will replace. They are stored until then, in case it is killed.
        With `flows_of`, a case that stopped passing is given its likely cause.
        """
        self._info = info
        self._gates = gates
        self._outputs = outputs
        self._listener = listener
        self._buffer = ResultBuffer()
        self._tally = Tally()
        self._began = time.monotonic()
        self._regressions = Regressions(outputs.root, info, flows_of, listener.warned) if flows_of else None

        for result in kept:
            self._keep(result)
        earlier = self._buffer.results()
        self._journal = Journal(outputs.root, listener.warned)
        self._journal.begin(
            info,
            request=self._stored_request(),
            cases=outputs.secrets.scrub(list(cases)),
            kept=map(EncodedResult.of, chain(earlier, undecided)),
        )
        listener.began(info, len(cases), len(earlier))

    def __contains__(self, case: CaseInfo) -> bool:
        """Whether this case has its result."""
        return case.position in self._buffer

    def add(self, results: Sequence[CaseResult]) -> None:
        if self._info.side:
            results = [without_resume(result) for result in results]
        if self._regressions:
            results = [self._regressions.explained(result) for result in results]
        self._journal.add([self._keep(result) for result in results])
        self._listener.finished(results)

    def add_cases(self, cases: Sequence[CaseInfo], scope: Scope) -> None:
        """List cases that were not known when the run began, and say what it left out."""
        self._info = replace(self._info, scope=scope)
        self._journal.add_cases(cases)

    def use_gates(self, gates: Gates) -> None:
        """The baseline may depend on cases that were not known when the run began."""
        self._gates = gates

    def note_canvases(self, unread: Mapping[str, NoFlow]) -> None:
        """Keep with the run what was edited in its flows, and why the others could not be read."""
        notes = canvas_notes(self._outputs.root, self._info, self._info.graphs, unread)
        self._info = replace(self._info, canvas_notes=notes)

    def add_flows(self, flows: Sequence[Flow]) -> None:
        """The words of their prompts go to the history, and nowhere else."""
        if flows:
            graphs = one_of_each([*self._info.graphs, *(flow.without_prompts() for flow in flows)])
            self._info = replace(self._info, graphs=graphs)
            self._journal.add_flows(self._info, flows)

    def finish(self, stop_signal: int = 0, *, calls: int = 0) -> Outcome:
        """Conclude the run, store it and write its reports.

        `stop_signal` is the signal that interrupted it, if one did. `calls` are those made since it began; they
        are added to those of its RunInfo.
        """
        summary = self._tally.summary()
        conclusion = self._conclude(summary, stop_signal)
        info = replace(
            self._info,
            seconds=round(self._info.seconds + time.monotonic() - self._began, 3),
            calls=self._info.calls + calls,
            exit_code=conclusion.exit_code,
            conclusion=conclusion.message,
            gates=conclusion.gates,
        )
        self._journal.finish(info, summary)

        results = self._buffer.results()
        paths = self._report_paths(conclusion)
        problems = write_reports(Run(info, results), summary, paths, self._outputs.public, self._outputs.junit_style)
        for problem in problems:
            self._listener.warned(problem)
        if problems and not stop_signal:
            info = replace(info, exit_code=NO_VERDICT, conclusion="No verdict: a report could not be written.")
        if self._outputs.public:
            self._listener.ended(info, public_summary(summary, map(public_result, results)))
        else:
            self._listener.ended(info, summary)
        return Outcome(info, summary, results)

    def _stored_request(self) -> dict[str, Any]:
        stored: dict[str, Any] = self._outputs.secrets.scrub(dict(self._outputs.options))
        stored["folder"] = os.getcwd()
        if self._gates.baseline:
            stored["baseline"] = self._gates.baseline.reference  # On --resume, "last" would be this run.
        return stored

    def _keep(self, result: CaseResult) -> EncodedResult:
        encoded = EncodedResult.of(result)
        self._buffer.add(result, encoded.json)
        self._tally.add(result)
        return encoded

    def _conclude(self, summary: Summary, stop_signal: int) -> Conclusion:
        nothing_ran = summary.cases.skipped == summary.cases.total and summary.overall.total == 0
        if self._info.shard and nothing_ran:
            conclusion = Conclusion((), PASSED, "This shard has no case to run.")
        elif self._info.unchanged and nothing_ran:
            conclusion = Conclusion((), PASSED, NOTHING_CHANGED)
        else:
            conclusion = self._gates.conclude(summary, self._buffer.results())
        if stop_signal:
            message = "Interrupted. Finish the run with: forjinn-spec run --resume"
            if self._info.side or any(is_python_test(result.case) for result in self._buffer.results()):
                message = "Interrupted."
            return Conclusion(conclusion.gates, _SIGNAL_EXIT_CODES + stop_signal, message)
        return conclusion

    def _report_paths(self, conclusion: Conclusion) -> dict[str, Path]:
        """A run that did not pass does not replace its baseline: run again unmended, it would meet the gate."""
        paths = dict(self._outputs.reports)
        baseline = self._gates.baseline
        if conclusion.exit_code != PASSED and baseline and "json" in paths:
            if os.path.abspath(paths["json"]) == baseline.reference:
                spared = paths.pop("json")
                self._listener.warned(Problem(f"{spared} is the baseline, and stays as it was", warning=True))
        return paths
