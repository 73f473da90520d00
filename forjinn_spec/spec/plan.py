"""What the compiler makes of the specs: everything that a run needs, with nothing left to look up."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from forjinn_spec.checks.base import BoundCheck
from forjinn_spec.checks.patterns import Pattern
from forjinn_spec.diagnostics import Problem, Span
from forjinn_spec.model import Exchange, Message, NoVerdict
from forjinn_spec.results import CaseInfo

DEFAULT_KEY_VARIABLE = "FORJINN_API_KEY"


@dataclass(frozen=True)
class AgentRef:
    id: str
    key_variable: str = DEFAULT_KEY_VARIABLE


@dataclass(frozen=True)
class Target:
    """Which agent to talk to, and how. `history` holds pairs of "user" or "agent" and a text."""

    agent: AgentRef
    streaming: bool = False
    timeout: float = 120
    override: dict[str, Any] | None = None
    history: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class Save:
    name: str
    span: Span
    pattern: Pattern | None = None
    path: str = ""


@dataclass(frozen=True)
class Simulation:
    goal: str
    persona: str = "helpful"
    max_turns: int = 5


@dataclass(frozen=True)
class Turn:
    """`always` applies to every reply. `checks` applies to this turn: for a simulation, to all of its exchanges."""

    message: Message
    span: Span
    always: tuple[BoundCheck, ...] = ()
    checks: tuple[BoundCheck, ...] = ()
    reference: str | None = None
    saves: tuple[Save, ...] = ()
    simulation: Simulation | None = None


@dataclass(frozen=True)
class Given:
    """An exchange that happened elsewhere, or the error that it ended in."""

    exchange: Exchange | None
    earlier: tuple[Exchange, ...] = ()
    error: NoVerdict | None = None


@dataclass(frozen=True)
class Case:
    """`with_saved` compiles the case again with the values saved so far; only a case that saves has it."""

    info: CaseInfo
    turns: tuple[Turn, ...]
    checks: tuple[BoundCheck, ...] = ()
    target: Target | None = None
    given: Given | None = None
    skip: str = ""
    known_issue: str = ""
    with_saved: Callable[[Mapping[str, Any]], "Case"] | None = None

    def bound_checks(self) -> Iterator[BoundCheck]:
        for turn in self.turns:
            yield from turn.always
            yield from turn.checks
        yield from self.checks


@dataclass(frozen=True)
class Plan:
    """`files` gives the path of each file that the cases name as theirs."""

    cases: tuple[Case, ...]
    warnings: tuple[Problem, ...] = ()
    files: Mapping[str, Path] = field(default_factory=dict)
