"""The work of `generate`, for every front end. Nothing here prints."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from forjinn_spec.audit.generating.aims import Aim
from forjinn_spec.audit.generating.search import Findings, Search
from forjinn_spec.audit.generating.setup import Setup
from forjinn_spec.audit.generating.trying import JudgeFailed, Outcome, Trial
from forjinn_spec.authoring.case_writer import CaseWriter
from forjinn_spec.authoring.editing import SpecFile
from forjinn_spec.diagnostics import Problem
from forjinn_spec.model import NoVerdict
from forjinn_spec.results import CaseResult
from forjinn_spec.runs.project import Project
from forjinn_spec.runs.wiring import Services

_COMMENT = "A model wrote the cases tagged `generated`, with `forjinn-spec generate`. Read them before you trust them."


@dataclass
class Progress:
    """All that has been found, at any moment at which the work may end."""

    before: list[CaseResult] = field(default_factory=list)  # Where the existing cases went.
    paths: Findings = field(default_factory=Findings)
    passages: Findings = field(default_factory=Findings)
    rules: Findings = field(default_factory=Findings)
    judge_failure: JudgeFailed | None = None
    stop: NoVerdict | None = None  # Why the work ended early, other than by the judge.

    @property
    def parts(self) -> list[Findings]:
        return [self.paths, self.passages, self.rules]

    def trials(self) -> list[Trial]:
        return [trial for part in self.parts for trial in part.trials()]

    def results(self) -> list[CaseResult]:
        """Those of the cases that a run would send."""
        return self.before + [trial.result for trial in self.trials() if trial.outcome is Outcome.PASSED]


def search_for(services: Services, setup: Setup, warn: Callable[[Problem], None]) -> Search:
    project = services.project
    context = services.context([setup.sample, *setup.runnable])._replace(record_into=None)
    jobs = project.fixed_jobs
    return Search(outline=setup.outline, bench=setup.bench, context=context, jobs=jobs, warn=warn)


def find_cases(setup: Setup, search: Search, progress: Progress, on_followed: Callable[[], None]) -> None:
    """Fills in `progress`. `on_followed` is called once it is known where the existing cases go."""
    try:
        _search_all(setup, search, progress, on_followed)
    except NoVerdict as error:
        progress.stop = error


def write_cases(project: Project, into: Path, progress: Progress) -> list[Trial]:
    """Adds what was found to the file, and returns it."""
    trials = progress.trials()
    drafts = project.secrets.scrub([trial.draft for trial in trials])
    CaseWriter(SpecFile(into), project.compiler()).add_all(drafts, _COMMENT)
    return trials


def _search_all(setup: Setup, search: Search, progress: Progress, on_followed: Callable[[], None]) -> None:
    """A sort of aim in which the judge failed keeps nothing, so that the next run asks the same questions."""

    def pursue(aims: Sequence[Aim], findings: Findings) -> None:
        try:
            search.pursue(aims, findings)
        except JudgeFailed as failure:
            progress.judge_failure = failure
            findings.aims.clear()

    search.follow(setup.runnable, progress.before)
    on_followed()
    pursue(setup.path_aims(progress.before), progress.paths)
    if not progress.judge_failure:
        # A toolkit shows its tools only once a case comes to its node.
        tried = {aim.tag for aim in progress.paths.aims}
        pursue([aim for aim in setup.path_aims(progress.results()) if aim.tag not in tried], progress.paths)
    if progress.judge_failure:  # Any case that was written would change which branches and tools are left.
        return
    pursue(setup.passage_aims(), progress.passages)
    pursue(setup.rule_aims(), progress.rules)
