"""What went wrong in one case, in the terms that it may share with other cases."""

from enum import Enum
from typing import NamedTuple

from forjinn_spec.analysis.error_patterns import error_pattern, without_quotations
from forjinn_spec.analysis.remedies import remedy_for, usual_remedy
from forjinn_spec.model import Cause, Status, Verdict
from forjinn_spec.results import NOT_RUN_CAUSES, Attempt, CaseResult, CauseReason, LikelyCause
from forjinn_spec.text import quote

_MOST_CHECKS = 5  # Of one case's failed checks, so many are looked for in other cases.
_REASONS_THAT_EXPLAIN_NOTHING = (CauseReason.UNKNOWN, CauseReason.SERVER_FAILED, CauseReason.JUDGE_FAILED)


class GroupKind(str, Enum):
    """What the cases of a group share."""

    LIKELY_CAUSE = "likely_cause"  # What differs from the run in which they last passed.
    ERROR = "error"
    NOT_RUN = "not_run"
    UNMOCKED_CALL = "unmocked_call"  # A call that no mock answers.
    CHECK = "check"  # A check that failed.
    MISSING_INPUT = "missing_input"  # A check that had to run and could not.
    FIXED = "fixed"  # They pass, and still have the mark `known_issue`.
    OTHER = "other"  # Nothing: these are the cases that are in no other group.


class Symptom(NamedTuple):
    """One thing that went wrong in a case. Cases with the same kind, title and scope have the same symptom."""

    kind: GroupKind
    title: str  # Without what varies from case to case.
    remedy: str  # For any case with this title.
    scope: str = ""  # What else has to be the same.
    own_title: str = ""  # With this case's details. A group has it when all of its cases do.
    own_remedy: str = ""  # Likewise.
    family: str = ""  # A title that also fits the symptoms which differ from this one only in a value.
    family_scope: str = ""

    @property
    def key(self) -> int:
        """A number that stands for the symptom within this process."""
        return hash((self.kind, self.title, self.scope))

    @property
    def family_key(self) -> int:
        if not self.family:
            return self.key
        return hash((self.kind, self.family, self.family_scope, "family"))


def symptoms_of(result: CaseResult) -> list[Symptom]:
    """The symptoms of a case that needs attention, the most telling first."""
    attempt = result.main_attempt
    if attempt is None:
        return []
    if result.status is Status.ERROR:
        return _errors(attempt, result.case.agent_id)
    if result.status is not Status.FAIL:
        skipped = [verdict for verdict in result.verdicts() if verdict.status is Status.SKIP]
        needed = [verdict for verdict in skipped if not verdict.optional and not verdict.warning]
        return [_missing_input(verdict) for verdict in needed[:_MOST_CHECKS]]
    if result.known_issue:
        return [Symptom(kind=GroupKind.FIXED, title="a known issue is fixed", remedy="remove the mark `known_issue`")]

    checks = [_failed_check(verdict) for verdict in _deciding(attempt, Status.FAIL)]
    cause = result.likely_cause
    if cause is None:
        return checks
    if cause.node_id or cause.edited_nodes or cause.reason is CauseReason.JUDGE_CHANGED:
        return [_likely_cause(cause), *checks]
    if cause.reason in _REASONS_THAT_EXPLAIN_NOTHING:
        return checks
    return [*checks, _likely_cause(cause)]  # It points at no place, so a shared check says more.


def _deciding(attempt: Attempt, status: Status) -> list[Verdict]:
    verdicts = [verdict for verdict in attempt.all_verdicts() if verdict.status is status and not verdict.warning]
    return verdicts[:_MOST_CHECKS]


def _likely_cause(cause: LikelyCause) -> Symptom:
    return Symptom(
        kind=GroupKind.LIKELY_CAUSE,
        title=f"These {cause.plural}".removesuffix("."),
        remedy="see what changed with `forjinn-spec compare`",
        scope=cause.key,
        own_remedy=cause.remedy,
    )


def _errors(attempt: Attempt, agent_id: str) -> list[Symptom]:
    prompts = [turn.prompt for turn in attempt.turns]
    if attempt.error:
        # Two flows that the server refuses are two things to mend, and only an id tells them apart.
        scope = agent_id if attempt.cause is Cause.CHATFLOW else ""
        kind = GroupKind.NOT_RUN if attempt.cause in NOT_RUN_CAUSES else GroupKind.ERROR
        return [_error(kind, attempt.error, attempt.remedy, prompts, scope)]
    verdicts = _deciding(attempt, Status.ERROR)
    return [_error(GroupKind.ERROR, verdict.found, verdict.remedy, prompts) for verdict in verdicts]


def _error(kind: GroupKind, message: str, remedy: str, prompts: list[str], scope: str = "") -> Symptom:
    pattern = error_pattern(message, prompts)
    return Symptom(
        kind=kind,
        title=pattern,
        remedy=error_pattern(remedy),
        scope=scope,
        own_title=message,
        own_remedy=remedy,
        family=without_quotations(pattern),
        family_scope=scope,
    )


def _missing_input(verdict: Verdict) -> Symptom:
    lead = f"`{verdict.check}` could not run"
    pattern = error_pattern(verdict.found)
    return Symptom(
        kind=GroupKind.MISSING_INPUT,
        title=f"{lead}: {pattern}",
        remedy="give the check what it lacks, or remove it",
        own_title=f"{lead}: {verdict.found}",
        own_remedy=verdict.remedy,
        family=f"{lead}: {without_quotations(pattern)}",
    )


def _failed_check(verdict: Verdict) -> Symptom:
    if verdict.check == "mock":
        return _unmocked_call(verdict)
    if not verdict.expected:  # As in a public report.
        return Symptom(
            kind=GroupKind.CHECK,
            title=f"`{verdict.check}` did not hold",
            remedy=usual_remedy(verdict.check),
            own_remedy=remedy_for(verdict),
        )
    place = _place_of(verdict)
    return Symptom(
        kind=GroupKind.CHECK,
        title=f"`{verdict.check}` expected {verdict.expected}",
        remedy=usual_remedy(verdict.check),
        own_title=f"`{verdict.check}` {verdict.message}",
        own_remedy=remedy_for(verdict),
        family=f"`{verdict.check}` {place} did not hold, with values that differ by case" if place else "",
    )


def _place_of(verdict: Verdict) -> str:
    """Where the check is written. All the rows of an `each`, or of a sheet's column, have the same place."""
    span = verdict.span
    if span is None:
        return ""
    if span.cell:
        return f"in the column {quote(span.cell)} of {span.file}"
    return f"at {span}"


def _unmocked_call(verdict: Verdict) -> Symptom:
    tool = quote(verdict.tool) if verdict.tool else "a tool"
    return Symptom(
        kind=GroupKind.UNMOCKED_CALL,
        title=f"no mock answers a call to {tool}",
        remedy="if the call is right, give it an entry under `mock`",
        own_remedy=verdict.remedy,
    )
