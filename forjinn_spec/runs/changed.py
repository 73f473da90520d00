"""Choosing the cases for --changed. A case is left out only when all that we can see is as it was when it passed."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from forjinn_spec.analysis.flow_edits import EditKind
from forjinn_spec.analysis.reach import Reach, path_of
from forjinn_spec.checks.judged.shapes import Judged
from forjinn_spec.diagnostics import refuse
from forjinn_spec.engine.preflight import preflight
from forjinn_spec.flow import Flow
from forjinn_spec.history.archive import Archive
from forjinn_spec.history.earlier import Earlier, EarlierResults
from forjinn_spec.model import Status
from forjinn_spec.reports.console import Listener
from forjinn_spec.results import CaseInfo, Run, RunInfo
from forjinn_spec.runs.asked import Asked
from forjinn_spec.runs.project import Project
from forjinn_spec.runs.recorder import new_info
from forjinn_spec.runs.selection import Selection, select
from forjinn_spec.runs.setup_digests import with_setup_digests
from forjinn_spec.runs.wiring import Services, services_for
from forjinn_spec.spec.plan import Case, Target
from forjinn_spec.text import count

# A mock or a check may name what these edits take away, wherever on the canvas it was.
_LOSING_A_NAME = (EditKind.NODE_REMOVED, EditKind.NODE_RENAMED, EditKind.TOOL_REMOVED, EditKind.TOOL_CHANGED)


def select_changed(
    project: Project,
    cases: Sequence[Case],
    only: Collection[str] | None,
    asked: Asked,
    resumed: Run | None,
    listener: Listener,
) -> Selection:
    """The selection of a run with --changed. A `resumed` run keeps the choice that it made when it began."""
    request = project.request
    if project.side:
        raise refuse("--versus runs the same cases on each side, and --changed would not", "use one of them")
    if request.fail_under:
        remedy = "use --min-pass-rate for the cases that run, or run without --changed"
        raise refuse("--fail-under needs every case, and --changed leaves some out", remedy)
    if resumed:
        ids = {result.case.id for result in resumed.results}
        selection = select(cases, request.filters, only, lambda found: [case for case in found if case.info.id in ids])
        return selection._replace(left_out=resumed.info.left_out, unchanged=resumed.info.unchanged)
    info = asked.put_in(new_info(project.settings, asked.mode, request.name))
    changed = ChangedCases(project, with_setup_digests(info, project))
    selection = select(cases, request.filters, only, changed.choose)
    listener.chose(list(changed.lines()))
    return selection


class ChangedCases:
    """Chooses cases, and counts the reasons. `info` is that of the run which is about to begin."""

    def __init__(self, project: Project, info: RunInfo) -> None:
        self._project = project
        self._info = info
        self._earlier = EarlierResults.before(Archive(project.settings.root), info)
        self._reaches: dict[tuple[str, str], Reach] = {}
        self._reasons: Counter[str] = Counter()

    def choose(self, cases: Sequence[Case]) -> list[Case]:
        """Reads each flow's canvas, and sends no prompt."""
        chosen = []
        with services_for(self._project) as services:
            for case in cases:
                reason = self._reason_to_run(case, services)
                if reason:
                    self._reasons[reason] += 1
                    chosen.append(case)
        return chosen

    def lines(self) -> Iterator[str]:
        """Why each group of cases runs."""
        for reason, cases in self._reasons.most_common():
            yield self._project.secrets.scrub(f"--changed chose {count(cases, 'case')}: {reason}.")

    def _reason_to_run(self, case: Case, services: Services) -> str | None:
        if case.target and not case.target.agent.is_chatflow and not case.skip:
            return f'a change to the code or model of the agent "{case.target.agent.id}" cannot be seen'
        earlier = self._earlier.find(case.info.id)
        if earlier is None:
            return "new, or never run on this host and environment"
        if _is_edited(case, earlier.result.case):
            return "edited since the last result"
        if case.skip:
            return None
        if earlier.result.status is not Status.PASS or earlier.result.incomplete:
            return "the last result was not a pass"
        if earlier.result.passes < len(earlier.result.attempts):
            return "flaky in the last result"
        reason = self._setup_reason(case, earlier.info)
        if reason or case.target is None:
            return reason
        return self._flow_reason(case, case.target, earlier, services)

    def _setup_reason(self, case: Case, earlier: RunInfo) -> str | None:
        if self._info.mode == "replay":
            return "a recording may have been made again"
        if earlier.version != self._info.version:
            return "the last result is from another version of forjinn-spec"
        if not earlier.setup_digest:
            return "the last result does not say which settings it was made with"
        if earlier.setup_digest != self._info.setup_digest:
            return "a setting, a flag or a plugin has changed"
        if not _needs_a_judge(case):
            return None
        if earlier.judge_digest != self._info.judge_digest:
            return "the judge has changed"
        settings = self._project.settings
        if any(judge and judge.kind == "chatflow" for judge in (settings.judge, *settings.judges.values())):
            return "a judge is a flow, whose edits are not followed"
        return None

    def _flow_reason(self, case: Case, target: Target, earlier: Earlier, services: Services) -> str | None:
        new = services.agent(target.agent).describe()
        if not isinstance(new, Flow):
            return f"edits to the flow cannot be seen, since {new.reason}"
        old = next((flow for flow in earlier.info.graphs if flow.id == earlier.result.case.agent_id), None)
        if old is None or old.version is None or new.version is None:
            return "the version of the flow that gave the last result is unknown"

        versions = (old.version.digest, new.version.digest)
        if versions not in self._reaches:
            self._reaches[versions] = Reach(old, new)
        reach = self._reaches[versions]
        path = path_of(earlier.result)
        edit = reach.first_edit(path)
        if edit:
            return edit.sentence
        if reach.is_unsure(path):
            return f"{reach.edits.doubt}; {new.tool_names_remedy}" if new.tool_names_remedy else reach.edits.doubt
        if reach.edits.edits and preflight(case, new).errors:
            return "a name in the case is not in the edited flow"
        if target.mocks.tools and any(edit.kind in _LOSING_A_NAME for edit in reach.edits.edits):
            return "a mock may name a tool or a node that was edited"
        return None


def _is_edited(case: Case, earlier: CaseInfo) -> bool:
    """The digest ends with the revision of a flow file. That file's edits are followed node by node instead."""
    if (earlier.agent_id, earlier.repeat) != (case.info.agent_id, case.info.repeat):
        return True
    own_length = len(case.info.digest)
    if case.target:
        own_length -= len(case.target.agent.revision)
    return len(earlier.digest) != len(case.info.digest) or earlier.digest[:own_length] != case.info.digest[:own_length]


def _needs_a_judge(case: Case) -> bool:
    checks = [check for bound in case.bound_checks() for check in bound.walk()]
    writes_prompts = any(turn.simulation or turn.rewording for turn in case.turns)
    return writes_prompts or any(isinstance(check, Judged) for check in checks)
