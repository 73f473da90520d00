"""The checks that a stored result failed, and the rules for which of them may be accepted."""

from collections.abc import Iterator
from dataclasses import dataclass

from forjinn_spec.authoring.new_values import BUDGETS, SIMILARITIES, Turns, can_be_accepted
from forjinn_spec.authoring.value_edits import NotAccepted
from forjinn_spec.checks.base import BoundCheck, Check
from forjinn_spec.checks.budgets import MaxCost, MaxTokens
from forjinn_spec.checks.tools import CallsTool, ToolCount
from forjinn_spec.checks.voting import Voted
from forjinn_spec.model import Status, Verdict
from forjinn_spec.results import Attempt, CaseResult
from forjinn_spec.spec.plan import Case

# The names of the checks that forbid something or keep someone safe start with one of these.
_FORBIDDING = ("no_", "not", "never_", "only_", "keeps_", "waits_for_approval")


@dataclass(frozen=True)
class Slot:
    """The place of a check in a compiled case, which is also that of its verdict in an attempt."""

    turn: int | None  # None for a check on the whole conversation.
    position: int  # In a turn, the file's `always` come first.

    def check_in(self, case: Case) -> BoundCheck:
        return _checks_of(case, self.turn)[self.position]

    def turn_in(self, case: Case) -> int:
        """The turn whose answer and reference the check reads."""
        return len(case.turns) - 1 if self.turn is None else self.turn

    def verdict_in(self, attempt: Attempt) -> Verdict | None:
        """None when the attempt did not come so far."""
        verdicts = attempt.verdicts
        if self.turn is not None:
            verdicts = attempt.turns[self.turn].verdicts if self.turn < len(attempt.turns) else ()
        return verdicts[self.position] if self.position < len(verdicts) else None

    def turns_in(self, attempt: Attempt) -> Turns:
        return attempt.turns if self.turn is None else attempt.turns[self.turn : self.turn + 1]

    def failed_in(self, attempt: Attempt) -> bool:
        verdict = self.verdict_in(attempt)
        return verdict is not None and verdict.status is Status.FAIL and not verdict.warning


def failed_slots(case: Case, result: CaseResult) -> list[Slot]:
    """The checks that failed in any attempt. Raises NotAccepted when nothing of this result may be accepted."""
    if case.info.digest != result.case.digest:
        raise NotAccepted("the case, or something that it uses, was edited since the run; run it again")
    if case.variant:
        raise NotAccepted("it is a variant, whose checks belong to the case that it varies")
    if result.known_issue:
        raise NotAccepted("it passes now; remove its mark `known_issue`")
    if any(attempt.status is Status.ERROR for attempt in result.attempts):
        raise NotAccepted("it ended in an error, which is no behaviour to accept")
    if case.given:
        raise NotAccepted("it grades a given answer or a trace, and asks no agent")
    if any(turn.simulation for turn in case.turns):
        raise NotAccepted("a simulated user says something else each time")
    failed = [slot for slot in _slots(case) if any(slot.failed_in(attempt) for attempt in result.attempts)]
    for verdict in result.verdicts():
        if verdict.status is Status.FAIL and verdict.check in ("mock", "pause"):
            raise NotAccepted(verdict.message)
    if not failed:
        raise NotAccepted(result.message)
    return failed


def require_acceptable(slot: Slot, case: Case, result: CaseResult) -> None:
    """Raises NotAccepted unless the check is of a kind to accept, and the replies are fit to become the truth."""
    bound = slot.check_in(case)
    if slot.turn is not None and slot.position < len(case.turns[slot.turn].always):
        raise NotAccepted("it stands under `always`, which every case of the file shares")
    if _is_guard(bound):
        raise NotAccepted("accept never changes a forbidding, safety or judged check")
    if not can_be_accepted(bound.check):
        raise NotAccepted("no new value for this check follows from the reply")
    if not isinstance(bound.check, BUDGETS):
        for other in _unmet_checks(case, result):
            if _is_guard(other):
                raise NotAccepted(f"the case also fails `{other.check.check_name}`, so its reply is not taken as right")
    for attempt in result.attempts:
        if slot.verdict_in(attempt) is None:
            raise NotAccepted("the attempts disagree: not all of them came so far")
        _require_sound(slot.turns_in(attempt))


def require_reference_of_its_own(turn: int, case: Case) -> None:
    """Raises NotAccepted when a new reference for this turn could make any but a similarity check easier to pass."""
    for bound in (*_checks_of(case, turn), *case.checks):
        for check in bound.walk():
            is_nested_similarity = check is not bound.check and check.check_name in SIMILARITIES
            is_plugin = not type(check).__module__.startswith("forjinn_spec.")
            if isinstance(check, Voted) or is_nested_similarity or is_plugin:
                raise NotAccepted(f"`{bound.check.check_name}` may read the same reference, and would be loosened")


def _unmet_checks(case: Case, result: CaseResult) -> Iterator[BoundCheck]:
    """The checks that failed in any attempt, those under `warn` included."""
    for slot in _slots(case):
        verdicts = [slot.verdict_in(attempt) for attempt in result.attempts]
        if any(verdict is not None and verdict.status is Status.FAIL for verdict in verdicts):
            yield slot.check_in(case)


def _require_sound(turns: Turns) -> None:
    if not (turns[-1].answer or "").strip():
        raise NotAccepted("the answer is blank")
    for turn in turns:
        broken = [node.label for node in turn.nodes or () if node.status == "ERROR"]
        broken += [call.title for call in turn.tools if call.error and not call.mocked]
        if broken:
            raise NotAccepted(f"{broken[0]} ended in an error, so the reply is not taken as right")


def _is_guard(bound: BoundCheck) -> bool:
    return any(isinstance(check, Voted) or _forbids(check) for check in bound.walk())


def _forbids(check: Check) -> bool:
    """A limit of zero forbids, too."""
    if isinstance(check, CallsTool):
        return check.times == 0
    if isinstance(check, ToolCount):
        return 0 in (check.equals, check.max)
    if isinstance(check, MaxTokens):
        return 0 in (check.total, check.input, check.output, check.tool_calls)
    if isinstance(check, MaxCost):
        return check.amount == 0
    return check.check_name.startswith(_FORBIDDING)


def _checks_of(case: Case, turn: int | None) -> tuple[BoundCheck, ...]:
    return case.checks if turn is None else case.turns[turn].always + case.turns[turn].checks


def _slots(case: Case) -> Iterator[Slot]:
    for turn in (*range(len(case.turns)), None):
        for position in range(len(_checks_of(case, turn))):
            yield Slot(turn, position)
