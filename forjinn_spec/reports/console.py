"""A run on the console: a progress bar on a terminal, plain lines in CI."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from forjinn_spec.analysis.privacy import public_result
from forjinn_spec.analysis.summary import Summary
from forjinn_spec.diagnostics import Problem
from forjinn_spec.model import Cause, Status
from forjinn_spec.reports import formatting, terminal
from forjinn_spec.reports.terminal import STATUS_COLOURS, indented, inert, paint, say
from forjinn_spec.results import CaseResult, RunInfo
from forjinn_spec.text import brief, count, printable

_SHARED_CAUSES = (Cause.HOST, Cause.CHATFLOW, Cause.NOT_RUN, Cause.FAIL_FAST)
_MOST_ANNOTATIONS = 50  # GitHub shows no more for one job.


class Listener:
    """Hears a run as it goes. This one ignores it."""

    def warned(self, problem: Problem) -> None:
        pass

    def began(self, info: RunInfo, cases: int, kept: int) -> None:
        pass

    def finished(self, results: Sequence[CaseResult]) -> None:
        pass

    def ended(self, info: RunInfo, summary: Summary) -> None:
        pass


class Console(Listener):
    def __init__(self, public: bool = False) -> None:
        self._public, self._annotations = public, 0
        self._shared: Counter[str] = Counter()
        self._progress: Any = None

    def warned(self, problem: Problem) -> None:
        say(problem, "yellow", error=True)

    def began(self, info: RunInfo, cases: int, kept: int) -> None:
        where = {"demo": "on the built-in demo agent", "replay": "from recordings"}.get(info.mode)
        where = where or (f"on {info.host}" if info.host else "without an agent")
        say(f"Running {count(cases - kept, 'case')} {where}" + f", with {kept:,} kept from before" * bool(kept), "dim")
        if terminal.is_interactive():
            from rich import console, progress

            columns = progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeElapsedColumn()
            screen = console.Console(no_color=bool(os.environ.get("NO_COLOR")), soft_wrap=True)
            self._progress = progress.Progress(*columns, console=screen, transient=True)
            self._progress.add_task("", total=cases, completed=kept)
            self._progress.start()

    def finished(self, results: Sequence[CaseResult]) -> None:
        lines = [line for result in results for line in self._lines(public_result(result) if self._public else result)]
        if lines:
            terminal.write("\n".join(lines))
        if self._progress:
            self._progress.advance(self._progress.task_ids[0], len(results))

    def _lines(self, result: CaseResult) -> list[str]:
        if result.cause in _SHARED_CAUSES and result.telling:
            self._shared[error := result.telling.error or result.message] += 1
            if self._shared[error] > 1:
                return []
        status, times = result.status.value, formatting.tally(result)
        title = inert(f" {result.case.name}" + f" [{times}]" * bool(times))
        lines = [paint(f"{status:<5}", STATUS_COLOURS[status]) + title + paint(f"  {formatting.place(result)}", "dim")]
        if result.status in (Status.FAIL, Status.ERROR) or result.incomplete or result.flaky:
            lines += [inert(indented(formatting.explanation(result), 6)), ""]
        else:
            reasons = (
                [result.message]
                if result.known_issue or not result.attempts
                else formatting.unpassed(result.verdicts())
            )
            lines += (inert(indented(reason, 6)) for reason in reasons)
        if terminal.on_github() and (result.status in (Status.FAIL, Status.ERROR) or result.incomplete):
            self._annotations += 1
            lines += [_annotation(result)] * (self._annotations <= _MOST_ANNOTATIONS)
        return lines

    def ended(self, info: RunInfo, summary: Summary) -> None:
        if self._progress:
            self._progress.stop()
        say()
        for error, times in self._shared.items():
            if times > 1:
                kind = "not run" if error.startswith("not run") else "stopped by the same error"
                say(f"{count(times - 1, 'more case')} {kind}.", "magenta")
        *lines, last = formatting.closing(info, summary)
        say("\n".join(lines))
        say(last, "green" if info.exit_code == 0 else "red")


def _annotation(result: CaseResult) -> str:
    def escaped(text: str, more: str = "") -> str:
        return "".join(f"%{ord(c):02X}" if c in "%\r\n" + more else c for c in printable(text))

    telling = result.telling.all_verdicts() if result.telling else ()
    span = next((v.span for v in telling if v.status is result.status and not v.warning and v.span), None)
    file, line = (span.file, span.line) if span else (result.case.file, result.case.line)
    if workspace := os.environ.get("GITHUB_WORKSPACE"):
        path = Path(file).absolute()
        file = path.relative_to(workspace).as_posix() if path.is_relative_to(workspace) else file
    title = escaped(brief(result.case.name, 200), ":,")
    text = escaped(formatting.explanation(result, 500)[:4000])
    return f"::error file={escaped(file, ':,')},line={line},title={title}::{text}"
