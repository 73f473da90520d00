"""One run's bookkeeping, whoever produces its results: the journal, the tally, the gates and the reports."""

import os
import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timezone
from typing import Any

from forjinn_spec import codec
from forjinn_spec.analysis.gates import NO_VERDICT, PASSED, Baseline, Gates, read_floor
from forjinn_spec.analysis.summary import Summary, Tally, summarise
from forjinn_spec.diagnostics import Problem, refuse
from forjinn_spec.history.git import revision
from forjinn_spec.history.journal import Journal
from forjinn_spec.history.spool import Spool
from forjinn_spec.reports.console import Listener
from forjinn_spec.reports.writing import write_reports
from forjinn_spec.results import CaseInfo, CaseResult, Run, RunInfo
from forjinn_spec.runs.project import Project
from forjinn_spec.version import __version__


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


def gates_for(project: Project, cases: Collection[CaseInfo], mode: str) -> Gates:
    request = project.request
    gates = Gates(
        request.min_pass_rate, request.max_error_rate, tuple(read_floor(t, cases) for t in request.fail_under)
    )
    if not request.baseline:
        if request.tolerance:
            raise refuse("--tolerance does nothing without --baseline", "name a baseline, or use --min-pass-rate")
        return gates
    from forjinn_spec.runs.lookup import find_baseline, is_file

    run = find_baseline(request.baseline, project.settings.root, mode)
    if run.info.shard and run.info.shard != request.shard:
        raise refuse(
            f'"{request.baseline}" is only shard {run.info.shard} of a run', "use the merged run as the baseline"
        )
    pinned = os.path.abspath(request.baseline) if is_file(request.baseline) else run.info.id
    return replace(gates, baseline=Baseline(summarise(run.results), request.baseline, pinned, request.tolerance))


def new_info(project: Project, mode: str) -> RunInfo:
    settings, now = project.settings, datetime.now(timezone.utc)
    run_id, host = f"{now:%Y%m%d-%H%M%S}-{os.urandom(2).hex()}", "" if mode == "replay" else settings.host
    started, name = now.isoformat(timespec="milliseconds"), project.request.name
    return RunInfo(run_id, started, mode, name, host, settings.environment, *revision(settings.root), __version__)


class RunRecorder:
    """`kept` are the results that a resumed run already has."""

    def __init__(
        self,
        project: Project,
        info: RunInfo,
        cases: Sequence[CaseInfo],
        gates: Gates,
        listener: Listener,
        kept: Iterable[CaseResult] = (),
    ) -> None:
        self._project, self._info, self._gates, self._listener = project, info, gates, listener
        self._spool, self._tally, self._began = Spool(), Tally(), time.monotonic()
        earlier = sum(1 for _ in self._take(kept))
        self._journal = Journal(project.settings.root, listener.warned)
        request = project.secrets.scrub(codec.encode(project.request, sparse=True)) | {"folder": os.getcwd()}
        request |= {"baseline": gates.baseline.reference} if gates.baseline else {}
        written = ((result.case.position, codec.dumps(result)) for result in self._spool.results())
        self._journal.begin(info, request, project.secrets.scrub(list(cases)), written)
        listener.began(info, len(cases), earlier)

    def __contains__(self, case: CaseInfo) -> bool:
        return case.position in self._spool

    def _take(self, results: Iterable[CaseResult]) -> Iterator[tuple[int, str]]:
        for result in results:
            self._spool.add(result, written := codec.dumps(result))
            self._tally.add(result)
            yield result.case.position, written

    def add(self, results: Sequence[CaseResult]) -> None:
        self._journal.add(list(self._take(results)))
        self._listener.finished(results)

    def finish(self, interrupted: int = 0, **facts: Any) -> Outcome:
        """`interrupted` is the signal that stopped the run; `facts` are more fields of its RunInfo."""
        summary, request = self._tally.summary(), self._project.request
        ended = self._gates.conclude(summary)
        gates, code, conclusion = ended.gates, ended.exit_code, ended.message
        if self._info.shard and summary.cases.skipped == summary.cases.total and not summary.overall.total:
            gates, code, conclusion = (), PASSED, "This shard has no case to run."
        if interrupted:
            code, conclusion = 128 + interrupted, "Interrupted. Finish the run with: forjinn-spec run --resume"
        seconds = round(self._info.seconds + time.monotonic() - self._began, 3)
        info = replace(self._info, seconds=seconds, exit_code=code, conclusion=conclusion, gates=gates, **facts)
        self._journal.finish(info, summary)
        results = self._spool.results()
        reports = request.reports
        baseline = self._gates.baseline
        if code != PASSED and baseline and os.path.abspath(reports.get("json", "")) == baseline.reference:
            # Else running again, with nothing mended, would meet the gate.
            self._listener.warned(Problem(f"{reports.pop('json')} is the baseline, and stays as it was", warning=True))
        for problem in write_reports(Run(info, results), summary, reports, request.public):
            self._listener.warned(problem)
            if not interrupted:
                info = replace(info, exit_code=NO_VERDICT, conclusion="No verdict: a report could not be written.")
        self._listener.ended(info, summary)
        return Outcome(info, summary, results)
