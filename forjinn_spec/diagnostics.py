"""Positions in users' files, and the one way that a problem at a position is shown."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace

from forjinn_spec.text import printable

_EXCERPT_WIDTH = 110


@dataclass(frozen=True)
class Span:
    """A place in a file. Lines and columns count from 1; in a table the line is the row."""

    file: str
    line: int = 0
    column: int = 0
    length: int = 1
    excerpt: str = ""
    cell: str = ""

    def __str__(self) -> str:
        if self.cell:
            return f'{self.file}:{self.line}: row {self.line}, column "{self.cell}"'
        return ":".join(str(part) for part in (self.file, self.line, self.column) if part)


@dataclass(frozen=True)
class Problem:
    """A mistake, and what to do about it."""

    message: str
    remedy: str = ""
    span: Span | None = None
    warning: bool = False

    def __str__(self) -> str:
        return render(self.span, f"warning: {self.message}" if self.warning else self.message, self.remedy)


class Refused(Exception):
    """A spec, setting or flag is wrong. Nothing was sent."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = tuple(problems)
        super().__init__(self.problems)

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.problems))


def refuse(message: str, remedy: str = "", span: Span | None = None) -> Refused:
    return Refused([Problem(message, remedy, span)])


class Problems:
    """Collects mistakes, so that all of them are shown at once and each only once."""

    def __init__(self) -> None:
        self._found: dict[Problem, None] = {}
        self.errors = 0

    def add(self, message: str, remedy: str = "", span: Span | None = None, warning: bool = False) -> None:
        self.extend([Problem(message, remedy, span, warning)])

    def extend(self, problems: Iterable[Problem]) -> None:
        for problem in problems:
            self._found[problem] = None
            self.errors += not problem.warning

    def absorb(self, other: "Problems", where: str = "") -> None:
        """Take over another's mistakes, adding words that say which row they are about."""
        self.extend(replace(problem, message=problem.message + where) for problem in other._found)
        self.errors += other.errors

    def settle(self) -> tuple[Problem, ...]:
        """Raise if there is any mistake; otherwise return the warnings."""
        found = sorted(self._found, key=lambda p: (p.span.file, p.span.line, p.span.column) if p.span else ("", 0, 0))
        if self.errors:
            raise Refused(found)
        return tuple(found)


def _width(text: str) -> int:
    return sum(0 if unicodedata.combining(c) else 2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text)


def render(span: Span | None, message: str, remedy: str = "") -> str:
    """The message, the source line, and a caret with the remedy."""
    head = f"{span}: {message}" if span else message
    if not span or not span.excerpt.strip():
        return printable(head + "".join(f"\n  {line}" for line in remedy.splitlines()))
    line, start = span.excerpt.replace("\t", "→").replace("\n", " "), 0 if span.cell else max(span.column - 1, 0)
    if start > _EXCERPT_WIDTH - 30:
        line, start = "…" + line[start - 30 :], 31
    if len(line) > _EXCERPT_WIDTH:
        line = line[:_EXCERPT_WIDTH] + "…"
    indent = " " * _width(printable(line[:start]))
    carets = "^" * max(1, _width(printable(line[start : start + span.length])))
    gutter = f"  {' ' * len(str(span.line))} | "
    first, *rest = remedy.splitlines() or [""]
    rows = [head, f"  {span.line} | {line}", f"{gutter}{indent}{carets} {first}".rstrip()]
    return printable("\n".join(rows + [f"{gutter}{indent}{more}" for more in rest]))
