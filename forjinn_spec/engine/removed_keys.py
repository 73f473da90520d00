"""Checks on a recording from which a key or a system prompt was removed. None may pass because of what is missing."""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from forjinn_spec import codec
from forjinn_spec.checks.base import BoundCheck, Check
from forjinn_spec.checks.judged.shapes import Judged
from forjinn_spec.checks.subject import Subject
from forjinn_spec.checks.tools import CallsTool
from forjinn_spec.model import PROMPT_MARK, SECRET_MARK, Reply, Status, Verdict

_GROUPS = ("all_of", "any_of", "node", "not", "warn")
_READ_NO_TEXT = (
    *("max_cost", "max_first_token_seconds", "max_seconds", "max_tokens", "not_empty", "no_loops"),
    *("all_nodes_finished", "model", "never_visits", "node_count", "path", "visits", "waits_for_approval"),
    *("never_calls", "no_tool_errors", "no_tools", "offers_tools", "only_tools", "tool_count"),
    *("attachment_uploaded", "source_count"),
)
_READ_THE_ANSWER = (
    *("contains", "contains_any", "ends_with", "equals", "matches", "not_contains", "not_matches", "starts_with"),
    *("length", "words", "no_personal_data", "no_prices", "number", "is_json", "json", "json_schema", "plan"),
    *("bleu", "chrf", "levenshtein", "rouge", "similar_to", "keeps_prompt_secret"),
)
# What these find in the rest of a text is there, whatever was removed. A pattern is not among them: it can forbid.
_ONLY_WANT = ("attachment_contains", "contains", "contains_any", "ends_with", "sources_contain", "starts_with")
_COMPARE_CALLS = ("tool_accuracy", "tool_f1", "tool_order")
_STAND_IN = "\ufffd"
_FOUND = f"the reply held a key, and the recording has {SECRET_MARK} in its place, so replay cannot decide this check"
_REMEDY = "stop the flow from giving the key away and record again, or run this case without --replay"
_PROMPT_FOUND = f"the recording has {PROMPT_MARK} in place of a system prompt, so replay cannot decide this check"
_PROMPT_REMEDY = "stop the flow from repeating its prompt and record again, or run this case without --replay"


def guarded(bound: BoundCheck, negated: bool = False) -> BoundCheck:
    """The check, giving an error wherever a removed key could have made its case pass."""
    check = bound.check
    if check.check_name not in _GROUPS:
        fields = {field.name: getattr(bound, field.name) for field in dataclasses.fields(bound)}
        return _Guarded(**fields, helps_case=Status.FAIL if negated else Status.PASS)
    if check.check_name == "not":
        negated = not negated
    parts: Any = tuple(guarded(part, negated) for part in check.parts())
    option = "expect" if check.check_name == "node" else "checks"
    return replace(bound, check=replace(check, **{option: parts}))


@dataclass(frozen=True)
class _Guarded(BoundCheck):
    """A check that holds no others, on replies that may lack a key."""

    helps_case: Status = Status.PASS  # Under `not`, it is a failure that lets the case pass.

    def run(self, subject: Subject, sentence: str = "") -> Verdict:
        result = super().run(subject, sentence)
        if result.status is not self.helps_case or not _marks_read(self.check, subject):
            return result
        if result.status is Status.FAIL and self.check.check_name == "keeps_prompt_secret":
            return result  # The mark is its evidence.
        if result.status is Status.PASS and _only_wants(self.check):
            # It must not be the mark's own letters that it found.
            if super().run(_without_marks(subject)).status is Status.PASS:
                return result
        undecided = replace(result, status=Status.ERROR, expected="", score=None)
        if SECRET_MARK in _marks_read(self.check, subject):
            return replace(undecided, found=_FOUND, remedy=_REMEDY)
        return replace(undecided, found=_PROMPT_FOUND, remedy=_PROMPT_REMEDY)


def _marks_read(check: Check, subject: Subject) -> list[str]:
    if check.check_name in _READ_NO_TEXT:
        return []
    if isinstance(check, Judged) and not _is_judged_locally(check, subject):  # A judge is not shown keys live, either.
        return []
    read = _part_read_by(check)
    written = codec.dumps([read(reply) for reply in subject.replies])
    return [mark for mark in (SECRET_MARK, PROMPT_MARK) if mark in written]


def _is_judged_locally(check: Judged, subject: Subject) -> bool:
    if check.by in subject.helpers.judges:
        return subject.helpers.with_judge(check.by).entailer is not None
    return subject.helpers.entailer is not None


def _part_read_by(check: Check) -> Callable[[Reply], Any]:
    """A check that is not known here, such as a plugin's, may read all of a reply."""
    if check.check_name in _READ_THE_ANSWER:
        return lambda reply: reply.answer
    if check.check_name in _COMPARE_CALLS:
        if any(call.arguments is not None for call in vars(check)["calls"]):
            return lambda reply: [call.arguments for call in reply.tools]
        return lambda reply: [call.name for call in reply.tools]
    if check.check_name == "state":
        return lambda reply: [reply.state, *(node.state for node in reply.nodes or ())]
    if isinstance(check, CallsTool):
        if check.arguments is None and check.returns is None:
            return lambda reply: [call.name for call in reply.tools]
        return lambda reply: reply.tools
    return lambda reply: reply


def _only_wants(check: Check) -> bool:
    if isinstance(check, CallsTool):
        # A mapping or a list among the wanted values may hold a pattern.
        wanted = [*(check.arguments or {}).values(), check.returns]
        return check.times is None and all(isinstance(value, str | int | float | None) for value in wanted)
    return check.check_name in _ONLY_WANT


def _without_marks(subject: Subject) -> Subject:
    turns = []
    for turn in subject.turns:
        written = codec.dumps(turn.reply).replace(SECRET_MARK, _STAND_IN).replace(PROMPT_MARK, _STAND_IN)
        turns.append(replace(turn, reply=codec.decode(Reply, codec.loads(written))))
    return replace(subject, turns=tuple(turns))
