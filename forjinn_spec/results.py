"""What a run leaves behind. History and the JSON report store these as they are."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from forjinn_spec.model import Cause, Flow, NodeRun, Status, ToolCall, Verdict

FORMAT = 1


@dataclass(frozen=True)
class TurnResult:
    """One turn, with the evidence. `answer` is null when no reply came; so are unknown tokens and cost."""

    prompt: str
    answer: str | None = None
    verdicts: tuple[Verdict, ...] = ()
    tools: tuple[ToolCall, ...] = ()
    tools_hidden: str = ""
    offered_tools: tuple[str, ...] = ()
    nodes: tuple[NodeRun, ...] | None = None
    sources: tuple[str, ...] = ()
    reference: str | None = None
    tokens: int | None = None
    cost: float | None = None
    seconds: float | None = None
    simulated: bool = False


@dataclass(frozen=True)
class Attempt:
    """One go at a case. `verdicts` are about the whole conversation; `error` says why it broke off."""

    status: Status
    turns: tuple[TurnResult, ...] = ()
    verdicts: tuple[Verdict, ...] = ()
    error: str = ""
    remedy: str = ""
    cause: Cause | None = None
    seconds: float = 0.0

    def all_verdicts(self) -> Iterator[Verdict]:
        for turn in self.turns:
            yield from turn.verdicts
        yield from self.verdicts


@dataclass(frozen=True)
class CaseInfo:
    """Which case. File and name are its identity; `digest` changes with whatever decides what it sends and checks.
    `named_by_content` means that the name quotes a prompt, an answer or a row."""

    file: str
    name: str
    line: int = 0
    position: int = 0
    suite: str = ""
    description: str = ""
    chatflow: str = ""
    tags: tuple[str, ...] = ()
    checks: tuple[str, ...] = ()
    repeat: int = 1
    must_pass: int = 1
    digest: str = ""
    named_by_content: bool = False

    @property
    def id(self) -> str:
        return f"{self.file}::{self.name}"

    @property
    def agent_id(self) -> str:
        """The id of the agent that the case is sent to. It is empty for a case that grades what is given."""
        return self.chatflow


@dataclass(frozen=True)
class CaseResult:
    """One case's result. `incomplete` means that a check which had to run could not."""

    case: CaseInfo
    status: Status
    message: str = ""
    attempts: tuple[Attempt, ...] = ()
    hint: str = ""
    incomplete: bool = False
    known_issue: bool = False

    @property
    def passes(self) -> int:
        return sum(attempt.status is Status.PASS for attempt in self.attempts)

    @property
    def flaky(self) -> bool:
        return self.passes > 0 and any(attempt.status is Status.FAIL for attempt in self.attempts)

    @property
    def seconds(self) -> float:
        return sum(attempt.seconds for attempt in self.attempts)

    @property
    def telling(self) -> Attempt | None:
        """Another name for `main_attempt`."""
        return self.main_attempt

    @property
    def main_attempt(self) -> Attempt | None:
        """The attempt that explains the status best."""
        wanted = (Status.FAIL if self.flaky and self.status is Status.PASS else self.status, Status.FAIL)
        matching = (attempt for status in wanted for attempt in self.attempts if attempt.status is status)
        return next(matching, self.attempts[0] if self.attempts else None)

    @property
    def cause(self) -> Cause | None:
        return self.telling.cause if self.status is Status.ERROR and self.telling else None

    def verdicts(self) -> Iterator[Verdict]:
        for attempt in self.attempts:
            yield from attempt.all_verdicts()

    def unreached(self) -> Counter[str]:
        """The checks that an attempt never came to. They count against a pass rate."""
        missed: Counter[str] = Counter()
        for attempt in self.attempts:
            if attempt.status in (Status.FAIL, Status.ERROR):
                missed += Counter(self.case.checks) - Counter(v.check for v in attempt.all_verdicts() if not v.warning)
        return missed


def not_run(case: CaseInfo, why: str, remedy: str = "", cause: Cause = Cause.NOT_RUN) -> CaseResult:
    attempt = Attempt(Status.ERROR, error=f"not run: {why}", remedy=remedy, cause=cause)
    return CaseResult(case, Status.ERROR, attempt.error, (attempt,) * case.repeat)


@dataclass(frozen=True)
class Gate:
    """A condition for shipping, and the figure that was held against it (null when there was none)."""

    name: str
    figure: float | None
    wanted: str
    met: bool
    note: str = ""


@dataclass(frozen=True)
class RunInfo:
    """The run as a whole. `mode` is live, demo or replay; `exit_code` is null while it is unfinished."""

    id: str
    started: str
    mode: str = "live"
    name: str = ""
    host: str = ""
    environment: str = ""
    commit: str = ""
    branch: str = ""
    version: str = ""
    seconds: float = 0.0
    calls: int = 0
    left_out: int = 0
    shard: str = ""
    selection_digest: str = ""
    public: bool = False
    exit_code: int | None = None
    conclusion: str = ""
    gates: tuple[Gate, ...] = ()
    graphs: tuple[Flow, ...] = ()


class Lazy(Sequence[CaseResult]):
    """Results that are made when they are asked for."""

    def __init__(self, length: int, fetch: Callable[[int], CaseResult]) -> None:
        self._length, self._fetch = length, fetch

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, index: Any) -> Any:
        chosen = range(self._length)[index]
        return [self._fetch(each) for each in chosen] if isinstance(chosen, range) else self._fetch(chosen)

    def __iter__(self) -> Iterator[CaseResult]:
        return map(self._fetch, range(self._length))


@dataclass(frozen=True)
class Run:
    """A run and its results in file order. The results may be read from disk one at a time."""

    info: RunInfo
    results: Sequence[CaseResult]
    request: dict[str, Any] = field(default_factory=dict)
