"""Cases as pytest items. This part runs wherever the items do, so under xdist on the workers."""

import re
from collections.abc import Generator, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pytest

from forjinn_spec import codec
from forjinn_spec.analysis.privacy import public_case, public_result
from forjinn_spec.engine.context import RunContext
from forjinn_spec.engine.runner import run_case
from forjinn_spec.model import Status
from forjinn_spec.reports.formatting import explanation
from forjinn_spec.results import CaseResult
from forjinn_spec.runs.running import Prepared
from forjinn_spec.runs.wiring import Services
from forjinn_spec.spec.plan import Case
from forjinn_spec.text import printable

_PYTESTS_OWN = ("skip", "skipif", "xfail", "parametrize", "usefixtures", "filterwarnings", "timeout", "xdist_group")


def _mark(tag: str) -> str:
    name = re.sub(r"[^\w.+-]+", "_", tag)
    return f"tag_{name}" if name in _PYTESTS_OWN or name.startswith("_") else name


class CaseItem(pytest.Item):
    def __init__(self, *, case: Case, context: RunContext, **options: Any) -> None:
        super().__init__(**options)
        self.case, self._context, self._public = case, context, self.config.getoption("--forjinn-public")
        self.result: CaseResult | None = None
        for tag in case.info.tags:
            self.add_marker(_mark(tag))

    def setup(self) -> None:
        """The case runs here, since only what fails in setup is an error, and not a failure, to pytest."""
        if not self.config.getoption("setuponly", False):
            self.result = run_case(self.case, self._context)
            if self.result.status is Status.ERROR:
                pytest.fail(self._words(self.result), pytrace=False)

    def runtest(self) -> None:
        assert self.result
        if self.result.status is Status.FAIL:
            pytest.fail(self._words(self.result), pytrace=False)
        if self.result.status is Status.SKIP:
            reason = printable(self._shown(self.result).message)
            if self.result.known_issue:
                pytest.xfail(reason)
            raise pytest.skip.Exception(reason, _use_item_location=True)

    def _shown(self, result: CaseResult) -> CaseResult:
        return public_result(result) if self._public else result

    def _words(self, result: CaseResult) -> str:
        return f"{printable(self._shown(result).message)}\n\n{explanation(self._shown(result))}"

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, max(self.case.info.line - 1, 0), self.name


class SpecFile(pytest.File):
    def __init__(self, *, cases: list[Case], context: RunContext, **options: Any) -> None:
        super().__init__(**options)
        self._cases, self._context = cases, context

    def collect(self) -> Iterator[CaseItem]:
        for case in self._cases:
            info = public_case(case.info) if self.config.getoption("--forjinn-public") else case.info
            name = printable(info.name).replace("::", ": :")
            yield CaseItem.from_parent(self, name=name, case=case, context=self._context)


class Collector:
    def __init__(self, config: pytest.Config, prepared: Prepared) -> None:
        stack = ExitStack()
        config.add_cleanup(stack.close)
        self._context = Services(prepared.project, stack).context(prepared.plan.cases)
        self._files: dict[Path, list[Case]] = {}
        self._selected: list[int] = []
        self._calls_told = 0
        for case in prepared.plan.cases:
            self._files.setdefault(prepared.plan.files[case.info.file], []).append(case)
        for tag in sorted({tag for case in prepared.plan.cases for tag in case.info.tags}):
            config.addinivalue_line("markers", f"{_mark(tag)}: a tag of the specs")

    @pytest.hookimpl(tryfirst=True)
    def pytest_ignore_collect(self, collection_path: Path, config: pytest.Config) -> bool | None:
        """pytest passes over folders with names such as `build`, and would drop their specs without a word."""
        usual = any(collection_path.match(pattern) for pattern in config.getini("norecursedirs"))
        return False if usual and any(collection_path.resolve() in file.parents for file in self._files) else None

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> SpecFile | None:
        cases = self._files.get(file_path.parent.resolve() / file_path.name)
        return SpecFile.from_parent(parent, path=file_path, cases=cases, context=self._context) if cases else None

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._selected = [item.case.info.position for item in session.items if isinstance(item, CaseItem)]

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> Generator[None, Any, Any]:
        """The result travels on the report, which is all that xdist passes from a worker."""
        report = yield
        if isinstance(item, CaseItem) and item.result and call.when == "setup":
            calls, self._calls_told = self._context.calls.made - self._calls_told, self._context.calls.made
            report.forjinn = {"result": codec.dumps(item.result), "selected": self._selected, "calls": calls}
            self._selected = []
        report.forjinn_case = isinstance(item, CaseItem)
        return report
