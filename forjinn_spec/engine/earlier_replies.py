"""The warning for a text that `not` forbids only in the last reply, while an earlier reply holds it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from forjinn_spec.checks import text
from forjinn_spec.checks.base import BoundCheck
from forjinn_spec.checks.combining import AllOf, AnyOf, Not
from forjinn_spec.checks.subject import Subject, is_blank
from forjinn_spec.model import Status
from forjinn_spec.results import Note, NoteKind

# For each check that reads only the last reply, the one that forbids the same in every reply.
_FOR_EVERY_REPLY = {text.Contains: "not_contains", text.ContainsAny: "not_contains", text.Matches: "not_matches"}


def earlier_reply_notes(checks: Sequence[BoundCheck], subject: Subject) -> Iterator[Note]:
    if len(subject.turns) < 2:
        return
    for bound in checks:
        if isinstance(bound.check, AllOf | AnyOf):
            yield from earlier_reply_notes(bound.check.parts(), subject)
        elif isinstance(bound.check, Not):
            inner = bound.check.parts()[0].check
            better = _FOR_EVERY_REPLY.get(type(inner))
            if better and _fails_only_earlier(bound, subject):
                message = f"`not: {{{inner.check_name}: …}}` reads only the last reply, and an earlier one has the text"
                # A note is shown in public reports too, so it does not quote the spec's line.
                span = replace(bound.span, excerpt="") if bound.span else None
                yield Note(NoteKind.WARNING, message, f"to forbid it in every reply, write `{better}`", span)


def _fails_only_earlier(bound: BoundCheck, subject: Subject) -> bool:
    *earlier, last = subject.each_turn()
    if bound.run(last).status is not Status.PASS:
        return False
    return any(bound.run(turn).status is Status.FAIL for turn in earlier if not is_blank(turn.reply.answer))
