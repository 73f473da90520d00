"""A pytest session as one stored run with one gate. Under xdist this part runs on the controller alone."""

import signal
from typing import Any

import pytest

from forjinn_spec import codec
from forjinn_spec.analysis.summary import Summary
from forjinn_spec.diagnostics import Problem
from forjinn_spec.model import Cause
from forjinn_spec.reports import formatting
from forjinn_spec.reports.console import Listener
from forjinn_spec.results import CaseInfo, CaseResult, RunInfo, not_run
from forjinn_spec.runs.recorder import RunRecorder, new_info
from forjinn_spec.runs.running import Prepared


class Keeper(Listener):
    prepared: Prepared

    def __init__(self, config: pytest.Config) -> None:
        self._config, self._lines = config, list[str]()
        self._recorder: RunRecorder | None = None
        self._cases: list[CaseInfo] = []
        self._calls = self._failures = 0

    def warned(self, problem: Problem) -> None:
        self._lines.append(str(problem))

    def ended(self, info: RunInfo, summary: Summary) -> None:
        self._lines += [f"Run {info.id}", *formatting.closing(info, summary)]

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._failures += report.failed and getattr(report, "forjinn_case", False)
        if not (sent := vars(report).pop("forjinn", None)):
            return
        prepared, result = self.prepared, codec.decode(CaseResult, codec.loads(sent["result"]))
        if self._recorder is None:
            self._cases = [prepared.plan.cases[position].info for position in sorted(set(sent["selected"]))]
            info = new_info(prepared.project, prepared.mode)
            self._recorder = RunRecorder(prepared.project, info, self._cases, prepared.gates, self)
        self._calls += sent["calls"]
        if result.case not in self._recorder:  # Another plugin may run an item twice.
            self._recorder.add([result])

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        if self._recorder is None:
            gated = self.prepared.gates.allow_failures
            if gated and exitstatus == pytest.ExitCode.OK and not self._config.option.collectonly:
                self._lines.append("No verdict: a gate is set, but no case ran.")
                session.exitstatus = pytest.ExitCode.TESTS_FAILED
            return
        early = bool(session.shouldfail or session.shouldstop)
        cause = Cause.FAIL_FAST if early else Cause.NOT_RUN
        self._recorder.add(
            [not_run(c, "pytest stopped early", cause=cause) for c in self._cases if c not in self._recorder]
        )
        interrupted = exitstatus == pytest.ExitCode.INTERRUPTED and not early
        outcome = self._recorder.finish(signal.SIGINT * interrupted, calls=self._calls)
        if session.exitstatus == pytest.ExitCode.OK and not outcome.passed:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED
        elif (
            exitstatus == pytest.ExitCode.TESTS_FAILED and outcome.passed and session.testsfailed == self._failures > 0
        ):
            session.exitstatus = pytest.ExitCode.OK  # The gates are met, and no other test or plugin has objected.

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self._lines:
            terminalreporter.section("forjinn-spec")
            terminalreporter.write_line("\n".join(self._lines))
