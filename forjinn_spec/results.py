"""What a run leaves behind. The history and the JSON report store these records as they are.

A record's docstring is also its description in the JSON report's schema, so it says what a reader of the JSON needs.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Any, overload

from forjinn_spec.diagnostics import Span
from forjinn_spec.flow import Flow, NoFlow
from forjinn_spec.model import Cause, NodeRun, Status, ToolCall, Verdict

FORMAT = 1  # The version of the JSON report.


@dataclass(frozen=True)
class TurnResult:
    """One turn, with the evidence. `answer` is null when no reply came; so are unknown tokens and cost."""

    prompt: str
    answer: str | None = None
    verdicts: tuple[Verdict, ...] = ()
    tools: tuple[ToolCall, ...] = ()  # The calls that the reply shows.
    tools_hidden: str = ""  # Why there may have been calls that it does not show.
    offered_tools: tuple[str, ...] = ()  # The tools that the agent could have called.
    nodes: tuple[NodeRun, ...] | None = None  # The nodes that ran. None when the reply does not list them.
    sources: tuple[str, ...] = ()  # The texts that the answer could draw on.
    reference: str | None = None  # The ideal answer that the spec gives.
    tokens: int | None = None
    cost: float | None = None
    seconds: float | None = None
    simulated: bool = False  # Whether a simulated user wrote the prompt.


class NoteKind(str, Enum):
    """What a note is about."""

    PERMISSION = "permission"  # With more rights, more could be verified.
    WARNING = "warning"  # A spec may not test what it seems to.


@dataclass(frozen=True)
class Note:
    """A remark that changes no status. It holds only names and places, so it is in public reports too."""

    kind: NoteKind
    message: str
    remedy: str = ""
    span: Span | None = None  # Without the text of its line.


@dataclass(frozen=True)
class HistoryTurn:
    """A turn that came before the case's own: from its `history`, or from the trace that it grades."""

    prompt: str
    answer: str


@dataclass(frozen=True)
class Attempt:
    """One run through a case's turns. `verdicts` are about the whole conversation; `error` says why it broke off.
    `history` is what was said before the first turn; it is null or absent where that was not kept."""

    status: Status
    turns: tuple[TurnResult, ...] = ()
    verdicts: tuple[Verdict, ...] = ()
    error: str = ""
    remedy: str = ""  # What to do about the error.
    cause: Cause | None = None  # The kind of the error.
    seconds: float = 0.0
    notes: tuple[Note, ...] = ()  # From holding the case against its flow, and from running it.
    history: tuple[HistoryTurn, ...] | None = None  # None in a public report, and in a run of 0.1.0.
    chat_ids: tuple[str, ...] = field(default=(), compare=False)  # Its chats on a real server. They differ every time.

    def all_verdicts(self) -> Iterator[Verdict]:
        """The verdicts of each turn, and then those about the whole conversation."""
        for turn in self.turns:
            yield from turn.verdicts
        yield from self.verdicts


@dataclass(frozen=True)
class CaseInfo:
    """The description of a case. File and name are its identity; `digest` changes with whatever decides what it sends
    and checks. `named_by_content` means that the name quotes a prompt, an answer or a row."""

    file: str
    name: str
    line: int = 0
    position: int = 0  # Its place among all the cases of the plan, from 0.
    suite: str = ""
    description: str = ""
    chatflow: str = ""  # The stored name of `agent_id`.
    tags: tuple[str, ...] = ()
    checks: tuple[str, ...] = ()  # The names of the checks that a whole attempt goes through.
    repeat: int = 1  # How many attempts are made.
    must_pass: int = 1  # How many of them have to pass.
    digest: str = ""
    named_by_content: bool = False
    content_tags: tuple[str, ...] = ()  # Those of its tags that come from a cell or a variable.

    @property
    def id(self) -> str:
        return f"{self.file}::{self.name}"

    @property
    def is_bare_trace(self) -> bool:
        """Whether its file is a trace that was graded with no spec, so that no line holds the case."""
        return not self.line

    @property
    def place(self) -> str:
        return self.file if self.is_bare_trace else f"{self.file}:{self.line}"

    @property
    def agent_id(self) -> str:
        """The id of the agent that the case is sent to. It is empty for a case that grades what is given."""
        return self.chatflow


class CauseReason(str, Enum):
    """What most likely made a case stop passing."""

    NODE_EDITED = "node_edited"  # A node on its path was edited.
    FLOW_EDITED = "flow_edited"  # Its flow was edited, but the evidence points at no one node.
    CASE_EDITED = "case_edited"  # What it sends or checks was edited, or its mocks.
    JUDGE_CHANGED = "judge_changed"  # The check that failed had another judge, or another prompt.
    TARGET_CHANGED = "target_changed"  # It ran on another flow, server or environment, or with other settings.
    OUTSIDE_CHANGED = "outside_changed"  # A tool, a service or a document store answered differently.
    VARIED = "varied"  # Nothing that it depends on was edited, so a model varied.
    SERVER_FAILED = "server_failed"  # The server gave no reply.
    JUDGE_FAILED = "judge_failed"  # The judge gave no verdict.
    UNKNOWN = "unknown"  # The runs do not show enough to tell.


@dataclass(frozen=True)
class LikelyCause:
    """Why a case that passed in `earlier_run` does not pass. Cases with the same `key` have the same cause. It holds
    only names, so it is in public reports too."""

    reason: CauseReason
    key: str
    sentence: str  # For one case: "This case now leaves Router by General. Router's prompt was edited."
    plural: str  # What follows a count: "cases now leave Router by General. Router's prompt was edited."
    remedy: str = ""
    earlier_run: str = ""  # The id of the run in which it passed.
    node_id: str = ""  # The first node whose output or branch differs in a way that counts. Empty when none does.
    node: str = ""  # That node's label.
    edited_nodes: tuple[str, ...] = ()  # The ids of the edited nodes that the sentence names.
    turn: int | None = None  # The turn in which that node differs, from 0.

    def sentence_for(self, count: int) -> str:
        """The sentence for this many cases."""
        return self.sentence if count == 1 else f"{count:,} {self.plural}"


@dataclass(frozen=True)
class CaseResult:
    """One case's result. `incomplete` means that a check which had to run could not."""

    case: CaseInfo
    status: Status
    message: str = ""  # The reason for the status, in short.
    attempts: tuple[Attempt, ...] = ()  # Empty for a case that is skipped on purpose.
    hint: str = ""  # A likely cause of a failure, beyond what the checks say.
    incomplete: bool = False
    known_issue: bool = False  # Whether the mark `known_issue` turned a FAIL into a SKIP, or a PASS into a FAIL.
    likely_cause: LikelyCause | None = None  # When it fails or errs, and its last stored result passed.

    @property
    def passes(self) -> int:
        """How many attempts passed."""
        return len([attempt for attempt in self.attempts if attempt.status is Status.PASS])

    @property
    def flaky(self) -> bool:
        """Whether one attempt passed and another failed."""
        return self.passes > 0 and any(attempt.status is Status.FAIL for attempt in self.attempts)

    @property
    def needs_attention(self) -> bool:
        """Whether the case failed, ended in an error, or had a check that had to run and could not."""
        return self.status in (Status.FAIL, Status.ERROR) or self.incomplete

    @property
    def seconds(self) -> float:
        return sum(attempt.seconds for attempt in self.attempts)

    @property
    def main_attempt(self) -> Attempt | None:
        """The attempt that explains the status best. Of a flaky pass, that is one which failed."""
        if not self.attempts:
            return None
        if self.status is Status.PASS and self.flaky:
            return self._first_attempt(Status.FAIL)
        return self._first_attempt(self.status) or self._first_attempt(Status.FAIL) or self.attempts[0]

    @property
    def telling(self) -> Attempt | None:
        """Another name for `main_attempt`."""
        return self.main_attempt

    @property
    def cause(self) -> Cause | None:
        """The kind of error, when the case ended in one."""
        if self.status is not Status.ERROR:
            return None
        attempt = self.main_attempt
        return attempt.cause if attempt else None

    def verdicts(self) -> Iterator[Verdict]:
        """The verdicts of all attempts."""
        for attempt in self.attempts:
            yield from attempt.all_verdicts()

    def unreached(self) -> Counter[str]:
        """The checks that an attempt never came to. They count against a pass rate."""
        missed: Counter[str] = Counter()
        for attempt in self.attempts:
            if attempt.status in (Status.FAIL, Status.ERROR):
                reached = Counter(verdict.check for verdict in attempt.all_verdicts() if not verdict.warning)
                missed += Counter(self.case.checks) - reached
        return missed

    def _first_attempt(self, status: Status) -> Attempt | None:
        for attempt in self.attempts:
            if attempt.status is status:
                return attempt
        return None


# The causes of an error that mean the case was not run, as opposed to going wrong.
NOT_RUN_CAUSES = (Cause.NOT_RUN, Cause.FAIL_FAST)
RUN_SIDES_AGAIN = "run the command with --versus again; if it has --max-calls, allow enough for all the sides"


def without_resume(result: CaseResult) -> CaseResult:
    """The result for a side of --versus, whose cases that were not run cannot be resumed."""
    attempts = []
    for attempt in result.attempts:
        if attempt.cause in NOT_RUN_CAUSES:
            attempt = replace(attempt, remedy=RUN_SIDES_AGAIN)
        attempts.append(attempt)
    return replace(result, attempts=tuple(attempts))


def not_run(case: CaseInfo, why: str, remedy: str = "", cause: Cause = Cause.NOT_RUN) -> CaseResult:
    """The result of a case that was never started. It is an error, so that it cannot pass for a success."""
    attempt = Attempt(Status.ERROR, error=f"not run: {why}", remedy=remedy, cause=cause)
    return CaseResult(case, Status.ERROR, message=attempt.error, attempts=(attempt,) * case.repeat)


@dataclass(frozen=True)
class Gate:
    """A condition for shipping, and the run's figure for it (null when there was none)."""

    name: str
    figure: float | None
    wanted: str  # The limit in words, such as "at least 90%".
    met: bool
    note: str = ""


@dataclass(frozen=True)
class Side:
    """A run's place among the runs that one `run --versus` made. The first side is the usual target."""

    number: int  # From 0.
    labels: tuple[str, ...]  # What each side is called.
    runs: tuple[str, ...]  # The id of each side's run.

    @property
    def label(self) -> str:
        return self.labels[self.number]


@dataclass(frozen=True)
class CanvasNote:
    """Why a flow's canvas could not be read, or what was edited in it since the last run that read it. It holds only
    names, so it is in public reports too."""

    agent_id: str
    unread: NoFlow | None = None
    earlier_run: str = ""  # The id of the run that the edits are counted from.
    edits: tuple[str, ...] = ()  # A sentence for each.
    edited_nodes: tuple[str, ...] = ()  # Their ids.
    doubt: str = ""  # Why more may have been edited.


@dataclass(frozen=True)
class Scope:
    """Which cases a run was asked to run. A case under `paths` that is neither in the run nor in `left_out` did not
    exist."""

    narrowed_by: tuple[str, ...] = ()  # The flags that left cases out, or "paths". Empty for a run of all the specs.
    paths: tuple[str, ...] = ()  # The spec files and folders that it read, from the project's folder.
    left_out: tuple[str, ...] = ()  # A fingerprint of each case in them that it left out.


@dataclass(frozen=True)
class RunInfo:
    """The run as a whole. `mode` is live, demo or replay; `exit_code` is null while it is unfinished."""

    id: str
    started: str  # In UTC, as ISO 8601.
    mode: str = "live"
    name: str = ""  # From --name.
    host: str = ""
    environment: str = ""
    commit: str = ""
    branch: str = ""
    version: str = ""  # Of forjinn-spec.
    seconds: float = 0.0
    calls: int = 0  # To the agent and the judge, with retries.
    left_out: int = 0  # How many cases --max-cases left out.
    shard: str = ""  # "I/N" when this is one part of a run.
    selection_digest: str = ""  # The same in all the shards of one run.
    public: bool = False  # Whether what was said is left out of the results.
    exit_code: int | None = None
    conclusion: str = ""  # The reason for the exit code, as a sentence.
    gates: tuple[Gate, ...] = ()
    graphs: tuple[Flow, ...] = ()  # The flows whose canvas was read.
    side: Side | None = None  # None unless the run was made with --versus.
    canvas_notes: tuple[CanvasNote, ...] = ()
    scope: Scope | None = None  # None in a run of 0.1.0, and in one that graded traces.
    unchanged: int = 0  # How many cases --changed left out.
    setup_digest: str = ""  # Of the settings, flags and plugins that bear on every result. Empty when unknown.
    judge_digest: str = ""  # Of the judges' settings.
    agents: tuple[str, ...] = ()  # The names of those that it asks which are not chatflows.

    @property
    def is_partly_demo(self) -> bool:
        """Whether the demo agent stood in for the chatflows of a run that asked real agents too."""
        return self.host == "demo" and bool(self.agents)

    @property
    def is_other_side(self) -> bool:
        """Whether the run tried a target that --versus named. It says nothing about how the usual target does."""
        return self.side is not None and self.side.number > 0


class OnDemandResults(Sequence[CaseResult]):
    """A sequence of results that are fetched each time they are asked for, so that none need stay in memory."""

    def __init__(self, length: int, fetch: Callable[[int], CaseResult]) -> None:
        self._indexes = range(length)
        self._fetch = fetch

    def __len__(self) -> int:
        return len(self._indexes)

    @overload
    def __getitem__(self, index: int) -> CaseResult: ...

    @overload
    def __getitem__(self, index: slice) -> list[CaseResult]: ...

    def __getitem__(self, index: int | slice) -> CaseResult | list[CaseResult]:
        if isinstance(index, slice):
            return [self._fetch(each) for each in self._indexes[index]]
        return self._fetch(self._indexes[index])

    def __iter__(self) -> Iterator[CaseResult]:
        return map(self._fetch, self._indexes)


@dataclass(frozen=True)
class Run:
    """A run and its results."""

    info: RunInfo
    results: Sequence[CaseResult]  # In file order. They may be read from disk one at a time.
    request: dict[str, Any] = field(default_factory=dict)  # Its options as plain data. Only the history has them.
