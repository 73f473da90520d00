"""The base of every check, and the one place where a check's exceptions become verdicts."""

import dataclasses
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from forjinn_spec.checks.subject import Blank, Missing, Subject
from forjinn_spec.diagnostics import Span
from forjinn_spec.model import Exchange, NoVerdict, Reply, Status, Verdict
from forjinn_spec.text import count, figure


def option(description: str, default: Any = dataclasses.MISSING, *, key: str = "", **schema: Any) -> Any:
    """An option of a check. `key` is its YAML name where Python forbids that; `schema` adds JSON Schema limits."""
    metadata = {"description": description, "key": key, "schema": schema}
    return dataclasses.field(default=default, metadata=metadata, kw_only=True)


class Invalid(ValueError):
    """A check's options make no sense together. Raise it in `__post_init__`, and the spec is refused."""

    def __init__(self, message: str, remedy: str = "") -> None:
        super().__init__(message)
        self.message, self.remedy = message, remedy


@dataclass(frozen=True)
class Example:
    """A line of YAML, with a reply that passes it and one that fails it. A text stands for an answer."""

    yaml: str
    passes: str | Reply | Exchange
    fails: str | Reply | Exchange


@dataclass(frozen=True, kw_only=True)
class Check:
    """Subclass this as a frozen dataclass. Its fields are its options, and the first is the short form.

    The YAML name is the class name in snake case, unless `check_name` is set. The docstring is what authors read.
    """

    check_name: ClassVar[str]
    example: ClassVar[Example | None] = None
    known_as: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls) -> None:
        if "check_name" not in vars(cls):
            cls.check_name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", cls.__name__).lower()

    def __post_init__(self) -> None:
        """Raise Invalid here when the options make no sense together."""

    def evaluate(self, subject: Subject) -> Verdict:
        raise NotImplementedError

    def values(self) -> int:
        """How many separate things it asks for. `not` over more than one would be ambiguous."""
        return 1

    def parts(self) -> tuple["BoundCheck", ...]:
        """The checks inside this one."""
        return ()


def verdict(holds: bool, expected: str, found: str, remedy: str = "") -> Verdict:
    """Word `expected` as "the answer to …" and `found` as what happened, so that both read well under `not`."""
    return Verdict(Status.PASS, expected, found) if holds else Verdict(Status.FAIL, expected, found, remedy)


def scored(score: float, at_least: float, what: str, detail: str = "") -> Verdict:
    status = Status.PASS if score >= at_least - 1e-9 else Status.FAIL
    shown = f"{score:.2f}" if (round(score, 2) >= at_least) == (status is Status.PASS) else figure(score)
    found = f"it scored {shown}{f': {detail}' if detail else ''}"
    return Verdict(status, f"{what} to score at least {figure(at_least)}", found, score=score, threshold=at_least)


def threshold(default: float) -> Any:
    return option("The lowest score that passes, from 0 to 1.", default, exclusiveMinimum=0, maximum=1)


@dataclass(frozen=True, kw_only=True)
class Counting(Check):
    """A check that holds a count against an exact number or a range."""

    equals: int | None = option("Exactly this many.", None, minimum=0)
    min: int | None = option("At least this many.", None, minimum=0)
    max: int | None = option("At most this many.", None, minimum=0)

    def __post_init__(self) -> None:
        if self.equals is None and not self.min and self.max is None:
            raise Invalid("this check has no limit, so it could never fail", "give a number, or {min: 1, max: 3}")
        if self.equals is not None and (self.min is not None or self.max is not None):
            raise Invalid('"equals" cannot stand beside "min" or "max"', "keep one of them")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise Invalid('"min" is larger than "max"', "swap them")

    def counted(self, number: int, what: str, noun: str, detail: str = "") -> Verdict:
        low, high = (self.min, self.max) if self.equals is None else (self.equals, self.equals)
        if high is None:
            wanted = f"at least {count(low or 0, noun)}"
        elif low is None or low == high:
            wanted = f"{'at most' if low is None else 'exactly'} {count(high, noun)}"
        else:
            wanted = f"{low} to {count(high, noun)}"
        holds = (low or 0) <= number and (high is None or number <= high)
        return verdict(holds, f"{what} {wanted}", f"there {'was' if number == 1 else 'were'} {number:,}{detail}")


@dataclass(frozen=True)
class BoundCheck:
    """A check at its place in a spec."""

    check: Check
    span: Span | None = None
    optional: bool = False
    warning: bool = False

    def walk(self) -> Iterator[Check]:
        yield self.check
        for part in self.check.parts():
            yield from part.walk()

    def run(self, subject: Subject) -> Verdict:
        found = _guarded(self.check, subject)
        return replace(found, check=self.check.check_name, span=self.span, optional=self.optional, warning=self.warning)


def undecided(error: Missing | NoVerdict) -> Verdict:
    if isinstance(error, Missing):
        return Verdict(Status.SKIP, found=error.reason, remedy=error.remedy)
    return Verdict(Status.ERROR, found=error.message, remedy=error.remedy, cause=error.cause)


def _guarded(check: Check, subject: Subject) -> Verdict:
    try:
        found = check.evaluate(subject)
        if not isinstance(found, Verdict) or not isinstance(found.status, Status):
            raise TypeError(f"evaluate() returned {found!r:.60}, not a Verdict")
        if found.score is not None and not 0 <= found.score <= 1:
            raise ValueError(f"its score {found.score} is not between 0 and 1")
        return found
    except Blank:
        remedy = "see whether the flow ends on a node that gives no text"
        return Verdict(Status.FAIL, "an answer to check", "the answer is blank", remedy, blank=True)
    except (Missing, NoVerdict) as error:
        return undecided(error)
    except (Exception, SystemExit) as error:
        found_text = f"the check itself broke: {type(error).__name__}: {error}"
        return Verdict(Status.ERROR, found=found_text, remedy="report this to whoever wrote the check")
