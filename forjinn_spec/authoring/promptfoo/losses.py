"""What cannot be carried over from promptfoo, and what is carried over with a difference."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from forjinn_spec.diagnostics import Refused, Span


class NotCarried(Exception):
    """Something has no counterpart here. The message says what, and why."""


@dataclass(frozen=True)
class Loss:
    """Something that was left out, and where it stands in promptfoo's files."""

    what: str
    span: Span

    def __str__(self) -> str:
        place = self.span if self.span.cell else Span(self.span.file, self.span.line)
        return f"{place}: {self.what}"


@dataclass
class Remarks:
    """What there is to say about a test, or about a whole file."""

    losses: list[Loss] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # Differences that need no decision for each case.

    def lose(self, what: str, span: Span) -> None:
        self.losses.append(Loss(what, span))

    def extend(self, other: "Remarks") -> None:
        self.losses += other.losses
        self.notes += other.notes

    @contextmanager
    def at(self, span: Span, subject: str) -> Iterator[None]:
        """Record a loss at this place when the block cannot convert the subject, or cannot read a file for it."""
        try:
            yield
        except NotCarried as error:
            self.lose(f"{subject}: {error}", span)
        except Refused as refusal:
            problem = refusal.problems[0]
            is_elsewhere = problem.span is not None and problem.span.file != span.file
            where = f"{problem.span}: " if is_elsewhere else ""
            self.lose(f"{subject}: {where}{problem.message}", span)
