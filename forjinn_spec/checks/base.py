"""The base of every check, and the one place where a check's exceptions become verdicts."""

import dataclasses
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from forjinn_spec.checks.subject import Blank, Missing, NotSupplied, Subject
from forjinn_spec.diagnostics import Span
from forjinn_spec.model import Exchange, NoVerdict, Reply, Status, Verdict
from forjinn_spec.text import count, figure

_ROUNDING_ERROR = 1e-9


def option(description: str, default: Any = dataclasses.MISSING, *, key: str = "", **schema: Any) -> Any:
    """An option of a check. `key` is its YAML name where Python forbids that; `schema` adds JSON Schema limits."""
    metadata = {"description": description, "key": key, "schema": schema}
    return dataclasses.field(default=default, metadata=metadata, kw_only=True)


class Invalid(ValueError):
    """A check's options make no sense together. Raise it in `__post_init__`, and the spec is refused."""

    def __init__(self, message: str, remedy: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.remedy = remedy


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

    check_name: ClassVar[str]  # Its name in a spec.
    reads_as: ClassVar[str | tuple[str, ...]] = ""  # Its sentence. sentences.py says how to write one.
    example: ClassVar[Example | None] = None  # Shown in the reference of checks.
    known_as: ClassVar[tuple[str, ...]] = ()  # Its names in other tools, for suggestions.

    def __init_subclass__(cls) -> None:
        if "check_name" not in vars(cls):
            cls.check_name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", cls.__name__).lower()

    def __post_init__(self) -> None:
        """Raise Invalid here when the options make no sense together."""

    def evaluate(self, subject: Subject) -> Verdict:
        """The verdict on these turns. Raise Missing when they lack what the check needs."""
        raise NotImplementedError

    def values(self) -> int:
        """How many separate things it asks for. `not` over more than one would be ambiguous."""
        return 1

    def parts(self) -> tuple["BoundCheck", ...]:
        """The checks inside this one."""
        return ()


def verdict(holds: bool, expected: str, found: str, remedy: str = "") -> Verdict:
    """A pass or a failure. Only a failure keeps the remedy.

    Word `expected` as "the answer to …" and `found` as what happened, so that both read well under `not`.
    """
    if holds:
        return Verdict(Status.PASS, expected=expected, found=found)
    return Verdict(Status.FAIL, expected=expected, found=found, remedy=remedy)


def scored(score: float, at_least: float, what: str, detail: str = "") -> Verdict:
    """The verdict on a score from 0 to 1. `what` names the thing that was scored."""
    passes = score >= at_least - _ROUNDING_ERROR
    # Two decimals, unless rounding would put the score on the other side of the threshold.
    looks_like_a_pass = round(score, 2) >= at_least
    shown = f"{score:.2f}" if looks_like_a_pass == passes else figure(score)
    found = f"it scored {shown}"
    if detail:
        found += f": {detail}"
    return Verdict(
        status=Status.PASS if passes else Status.FAIL,
        expected=f"{what} to score at least {figure(at_least)}",
        found=found,
        score=score,
        threshold=at_least,
    )


def threshold(default: float) -> Any:
    """The option `at_least` of a check that gives a score."""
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

    def is_settled_by(self, number: int) -> bool:
        """Whether the verdict on this count stays the same, however many more there are."""
        most = self.max if self.equals is None else self.equals
        if most is None:
            return number >= (self.min or 0)
        return number > most

    def counted(self, number: int, what: str, noun: str, detail: str = "") -> Verdict:
        """The verdict on a count. It expects `what`, then the limits in `noun`s: "the answer to have 3 words"."""
        if self.equals is None:
            fewest = self.min
            most = self.max
        else:
            fewest = self.equals
            most = self.equals
        too_few = fewest is not None and number < fewest
        too_many = most is not None and number > most
        expected = f"{what} {_describe_range(fewest, most, noun)}"
        verb = "was" if number == 1 else "were"
        return verdict(not too_few and not too_many, expected, f"there {verb} {number:,}{detail}")


def _describe_range(fewest: int | None, most: int | None, noun: str) -> str:
    if most is None:
        return f"at least {count(fewest or 0, noun)}"
    if fewest is None:
        return f"at most {count(most, noun)}"
    if fewest == most:
        return f"exactly {count(most, noun)}"
    return f"{fewest} to {count(most, noun)}"


@dataclass(frozen=True, slots=True)
class BoundCheck:
    """A check at its place in a spec."""

    check: Check
    span: Span | None = None
    optional: bool = False  # It may be skipped without cost.
    warning: bool = False  # It is reported, and never fails its case.
    acceptable: bool = True  # False where `accept` edits no check, as under `always`, in a set or with `each`.

    def walk(self) -> Iterator[Check]:
        """This check and every check inside it."""
        yield self.check
        for part in self.check.parts():
            yield from part.walk()

    def run(self, subject: Subject, sentence: str = "") -> Verdict:
        """The check's verdict, with its name, place and sentence. A check that breaks gives an error verdict."""
        result = _evaluate_safely(self.check, subject, from_flag=bool(self.span and self.span.is_flag))
        return replace(
            result,
            check=self.check.check_name,
            span=self.span,
            optional=self.optional,
            warning=self.warning,
            acceptable=self.acceptable,
            sentence=sentence,
        )


def undecided(error: Missing | NoVerdict) -> Verdict:
    """The verdict of a check that could not decide: skipped for a missing input, and else an error."""
    if isinstance(error, Missing):
        return Verdict(Status.SKIP, found=error.reason, remedy=error.remedy)
    return Verdict(Status.ERROR, found=error.message, remedy=error.remedy, cause=error.cause)


def _evaluate_safely(check: Check, subject: Subject, from_flag: bool) -> Verdict:
    try:
        result = check.evaluate(subject)
        # A plugin may return anything.
        if not isinstance(result, Verdict) or not isinstance(result.status, Status):
            raise TypeError(f"evaluate() returned {result!r:.60}, not a Verdict")
        if result.score is not None and not 0 <= result.score <= 1:
            raise ValueError(f"its score {result.score} is not between 0 and 1")
        return result
    except Blank:
        return Verdict(
            status=Status.FAIL,
            expected="an answer to check",
            found="the answer is blank",
            remedy=subject.worded(
                "see whether the flow ends on a node that gives no text", "see why the agent returns no text"
            ),
            blank=True,
        )
    except NotSupplied as error:
        return undecided(Missing(error.reason, error.flag_remedy) if from_flag else error)
    except (Missing, NoVerdict) as error:
        return undecided(error)
    except (Exception, SystemExit) as error:
        found = f"the check itself broke: {type(error).__name__}: {error}"
        return Verdict(Status.ERROR, found=found, remedy="report this to whoever wrote the check")
