"""What an agent was asked, what it did, and what a check made of it."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import Any

from forjinn_spec.diagnostics import Span
from forjinn_spec.text import show


class Status(str, Enum):
    PASS = "PASS"
    SKIP = "SKIP"
    FAIL = "FAIL"
    ERROR = "ERROR"


_RANK = {status: rank for rank, status in enumerate(Status)}


def worst(statuses: Iterable[Status]) -> Status:
    """ERROR outranks FAIL, then SKIP, then PASS. With nothing to rank, nothing has passed."""
    return max(statuses, key=_RANK.__getitem__, default=Status.SKIP)


class Cause(str, Enum):
    """Why there is no verdict."""

    HOST = "host"
    CHATFLOW = "chatflow"
    CONNECTION = "connection"
    TIMEOUT = "timeout"
    REPLY = "reply"
    NOT_RUN = "not_run"
    FAIL_FAST = "fail_fast"


class NoVerdict(Exception):
    """Something went wrong that is neither a pass nor the agent's wrong answer."""

    def __init__(self, message: str, remedy: str = "", cause: Cause = Cause.REPLY) -> None:
        super().__init__(message)
        self.message, self.remedy, self.cause = message, remedy, cause

    def __str__(self) -> str:
        return f"{self.message}\n{self.remedy}".strip()


@dataclass(frozen=True)
class Message:
    """One thing that the user does. `decision` is "proceed" or "reject" when it answers a pause. With
    `interrupt`, the user leaves as soon as the answer begins."""

    prompt: str = ""
    form: dict[str, Any] | None = None
    decision: str = ""
    feedback: str = ""
    attach: tuple[Path, ...] = ()
    interrupt: bool = False

    def __str__(self) -> str:
        if self.decision:
            return f"({'approves' if self.decision == 'proceed' else 'rejects'}) {self.feedback}".strip()
        return self.prompt if self.form is None else f"(form) {show(self.form, 2000)}"


@dataclass(frozen=True)
class ToolCall:
    """A tool that really ran. A Tool node answers to its label and to `alias`."""

    name: str
    arguments: Any = None
    output: str = ""
    error: str = ""
    alias: str = ""
    node: str = ""

    def is_named(self, name: str) -> bool:
        return name in (self.name, self.alias)


@dataclass(frozen=True)
class NodeRun:
    """One visit to a node of the canvas. `branches` are the outputs that a deciding node took."""

    label: str
    id: str = ""
    type: str = ""
    status: str = "FINISHED"
    output: str = ""
    seconds: float | None = None
    model: str = ""
    branches: tuple[int, ...] = ()

    def is_named(self, name: str) -> bool:
        return names_node(name, self.label, self.id, self.type)


def names_node(name: str, label: str, node_id: str, kind: str) -> bool:
    """A node answers to its label, its id, and its type with or without the suffix `Agentflow`."""
    known = (label, node_id, kind, kind.removesuffix("Agentflow"))
    return " ".join(name.casefold().split()) in [" ".join(each.casefold().split()) for each in known]


@dataclass(frozen=True)
class ModelCall:
    """The tokens of one call to a model. Prices are per token. Null means that the server did not say."""

    total: int | None = None
    input: int | None = None
    output: int | None = None
    asked_for_tool: bool = False
    model: str = ""
    node: str = ""
    input_price: float | None = None
    output_price: float | None = None


@dataclass(frozen=True)
class Attachment:
    """A file that was sent, and the text that the server read from it (null for an image)."""

    name: str
    content: str | None = None


@dataclass(frozen=True)
class Reply:
    """One turn of an agent, however it arrived. Null always means unknown, never none.

    `hidden` says why there may be more tools and tokens than are listed. `paused_at` is the id of the node that
    waits for approval. `received` is the question as the Start node passed it on.
    """

    answer: str = ""
    tools: tuple[ToolCall, ...] = ()
    offered_tools: tuple[str, ...] | None = None
    hidden: str = ""
    nodes: tuple[NodeRun, ...] | None = None
    sources: tuple[str, ...] | None = None
    model_calls: tuple[ModelCall, ...] | None = None
    state: dict[str, Any] | None = None
    paused_at: str = ""
    attachments: tuple[Attachment, ...] = ()
    received: str | None = None
    system_prompt: str = ""
    seconds: float | None = None
    first_token_seconds: float | None = None

    @property
    def tokens(self) -> int | None:
        """The true total, when all of it is known."""
        if self.hidden or self.model_calls is None or any(call.total is None for call in self.model_calls):
            return None
        return sum(call.total or 0 for call in self.model_calls)


@dataclass(frozen=True)
class Exchange:
    """A prompt with its reply, and what the spec says about that turn."""

    prompt: str
    reply: Reply
    reference: str | None = None
    pause_expected: bool = False
    expected_tools: tuple[str, ...] | None = None


@dataclass(frozen=True)
class Price:
    """What a model costs for a million tokens."""

    input: float
    output: float


def cost_of(call: ModelCall, prices: dict[str, Price]) -> float | None:
    if call.input is None or call.output is None:
        return None
    if price := prices.get(call.model):
        return (call.input * price.input + call.output * price.output) / 1_000_000
    if call.input_price is None or call.output_price is None:
        return None
    return call.input * call.input_price + call.output * call.output_price


@dataclass(frozen=True)
class FlowNode:
    """A node as it is drawn on the canvas."""

    id: str
    label: str
    type: str
    x: float = 0
    y: float = 0
    parent: str = ""
    tools: tuple[str, ...] = ()
    unnamed_tools: int = 0


@dataclass(frozen=True)
class FlowEdge:
    """An arrow on the canvas. `branch` numbers the output of a deciding node."""

    source: str
    target: str
    branch: int | None = None


@dataclass(frozen=True)
class Flow:
    """A flow's canvas. `overridable` holds the parameters that the flow lets a request override."""

    id: str
    name: str
    nodes: tuple[FlowNode, ...]
    edges: tuple[FlowEdge, ...]
    overridable: tuple[str, ...] = ()

    def has_node(self, name: str) -> bool:
        return any(names_node(name, node.label, node.id, node.type) for node in self.nodes)


@dataclass(frozen=True)
class JudgeCall:
    """One question to a judge. `confidential` ones hold a system prompt, and their text is in no report."""

    method: str
    model: str
    prompt_version: str
    time: str
    prompt: str = ""
    raw_reply: str = ""
    tokens: int | None = None
    reused: bool = False
    confidential: bool = False


@dataclass(frozen=True)
class Verdict:
    """What one check found.

    An `optional` check may be skipped without cost, and a `warning` never fails its case. `blank` marks a failure
    on a blank answer, and `doubt` a name that looks misspelt: negation turns neither into a pass. `unverified`
    holds node names that could not be held against the flow. A judged check keeps its `options`, so that a
    person's label on the verdict can be tried against another judge.
    """

    status: Status
    expected: str = ""
    found: str = ""
    remedy: str = ""
    score: float | None = None
    threshold: float | None = None
    check: str = ""
    span: Span | None = None
    optional: bool = False
    warning: bool = False
    blank: bool = False
    doubt: str = ""
    unverified: tuple[str, ...] = ()
    judge_calls: tuple[JudgeCall, ...] = ()
    options: dict[str, Any] | None = None
    cause: Cause | None = None

    @property
    def message(self) -> str:
        if self.expected and self.found:
            return f"expected {self.expected}{':' if self.status is Status.PASS else ', but'} {self.found}"
        return f"expected {self.expected}" if self.expected else self.found
