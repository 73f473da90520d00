"""What an agent was asked, what it did, and what a check made of it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import Enum
from pathlib import Path
from typing import Any

from forjinn_spec.diagnostics import Span
from forjinn_spec.text import show


class Status(str, Enum):
    """How a check, an attempt or a case ended, from best to worst."""

    PASS = "PASS"
    SKIP = "SKIP"
    FAIL = "FAIL"
    ERROR = "ERROR"


_RANK = {status: rank for rank, status in enumerate(Status)}


def worst(statuses: Iterable[Status]) -> Status:
    """ERROR outranks FAIL, then SKIP, then PASS. With nothing to rank, nothing has passed."""
    return max(statuses, key=lambda status: _RANK[status], default=Status.SKIP)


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
        self.message = message
        self.remedy = remedy
        self.cause = cause

    def __str__(self) -> str:
        return f"{self.message}\n{self.remedy}".strip()


@dataclass(frozen=True)
class Message:
    """One thing that the user does: say something, fill in a form, or answer a pause."""

    prompt: str = ""
    form: dict[str, Any] | None = None
    decision: str = ""  # "proceed" or "reject", when it answers a pause.
    feedback: str = ""  # What the user says with that decision.
    attach: tuple[Path, ...] = ()
    interrupt: bool = False  # The user leaves as soon as the answer begins.

    def __str__(self) -> str:
        if self.decision:
            action = "approves" if self.decision == "proceed" else "rejects"
            return f"({action}) {self.feedback}".strip()
        if self.form is not None:
            return f"(form) {show(self.form, 2000)}"
        return self.prompt


@dataclass(frozen=True)
class ToolCall:
    """A call to a tool that really ran."""

    name: str
    arguments: Any = None
    output: str = ""
    error: str = ""
    alias: str = ""  # A second name that it answers to.
    node: str = ""  # The id of the node that made the call.

    def is_named(self, name: str) -> bool:
        return name in (self.name, self.alias)


@dataclass(frozen=True)
class NodeRun:
    """One visit to a node of the canvas."""

    label: str
    id: str = ""
    type: str = ""
    status: str = "FINISHED"
    output: str = ""
    seconds: float | None = None
    model: str = ""
    branches: tuple[int, ...] = ()  # The outputs that a deciding node took, numbered from 0.

    def is_named(self, name: str) -> bool:
        return names_node(name, self.label, self.id, self.type)


def names_node(name: str, label: str, node_id: str, kind: str) -> bool:
    """A node answers to its label, its id, and its type with or without the suffix `Agentflow`."""
    known = (label, node_id, kind, kind.removesuffix("Agentflow"))
    return _folded(name) in [_folded(each) for each in known]


def _folded(name: str) -> str:
    return " ".join(name.casefold().split())


@dataclass(frozen=True)
class ModelCall:
    """The tokens of one call to a model. Null means that the server did not say."""

    total: int | None = None
    input: int | None = None
    output: int | None = None
    asked_for_tool: bool = False
    model: str = ""
    node: str = ""  # The id of the node that made the call.
    input_price: float | None = None  # The server's price for one token.
    output_price: float | None = None


@dataclass(frozen=True)
class Attachment:
    """A file that was sent."""

    name: str
    content: str | None = None  # The text that the server read from it. Null for an image.


@dataclass(frozen=True)
class Reply:
    """One turn of an agent, however it arrived. Null always means unknown, never none."""

    answer: str = ""
    tools: tuple[ToolCall, ...] = ()
    offered_tools: tuple[str, ...] | None = None
    hidden: str = ""  # Why there may be more tools and tokens than are listed.
    nodes: tuple[NodeRun, ...] | None = None
    sources: tuple[str, ...] | None = None
    model_calls: tuple[ModelCall, ...] | None = None
    state: dict[str, Any] | None = None
    paused_at: str = ""  # The id of the node that waits for approval.
    attachments: tuple[Attachment, ...] = ()
    received: str | None = None  # The question as the Start node passed it on.
    system_prompt: str = ""
    seconds: float | None = None
    first_token_seconds: float | None = None

    @property
    def tokens(self) -> int | None:
        """The true total, when all of it is known."""
        if self.hidden or self.model_calls is None:
            return None
        if any(call.total is None for call in self.model_calls):
            return None
        return sum(call.total or 0 for call in self.model_calls)


@dataclass(frozen=True)
class Exchange:
    """A prompt with its reply, and what the spec says about that turn."""

    prompt: str
    reply: Reply
    reference: str | None = None  # The ideal answer.
    pause_expected: bool = False
    expected_tools: tuple[str, ...] | None = None  # The calls that a trace itself says were right.


@dataclass(frozen=True)
class Price:
    """What a model costs for a million tokens."""

    input: float
    output: float


def cost_of(call: ModelCall, prices: dict[str, Price]) -> float | None:
    """By the user's price for the model, else by the server's."""
    if call.input is None or call.output is None:
        return None
    price = prices.get(call.model)
    if price:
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
    parent: str = ""  # The id of the Iteration node that holds it.
    tools: tuple[str, ...] = ()  # The names of the tools that it can run.
    unnamed_tools: int = 0  # How many more it has, whose names only a run shows.
    model: str = ""
    prompts: tuple[str, ...] = ()  # Its instructions to the model. They are never stored.


@dataclass(frozen=True)
class FlowEdge:
    """An arrow on the canvas."""

    source: str
    target: str
    branch: int | None = None  # Which output of a deciding node it leaves by.


@dataclass(frozen=True)
class Flow:
    """An agent's canvas as plain data."""

    id: str
    name: str
    nodes: tuple[FlowNode, ...]
    edges: tuple[FlowEdge, ...]
    overridable: tuple[str, ...] = ()  # The parameters that a request may override.
    form_fields: tuple[str, ...] = ()  # Empty unless the flow starts with a form.

    def has_node(self, name: str) -> bool:
        return any(names_node(name, node.label, node.id, node.type) for node in self.nodes)

    def without_prompts(self) -> "Flow":
        """The form that may be stored: system prompts are in no report, history or recording."""
        return replace(self, nodes=tuple(replace(node, prompts=()) for node in self.nodes))


@dataclass(frozen=True)
class NoFlow:
    """Why an agent's canvas is not known, and how to make it known."""

    reason: str
    remedy: str = ""


@dataclass(frozen=True)
class JudgeCall:
    """One question to a judge, with its reply."""

    method: str
    model: str
    prompt_version: str
    time: str
    prompt: str = ""
    raw_reply: str = ""
    tokens: int | None = None
    reused: bool = False  # The same question was asked earlier in the run.
    confidential: bool = False  # It holds a system prompt, so its text is in no report.


@dataclass(frozen=True)
class Verdict:
    """What one check found."""

    status: Status
    expected: str = ""
    found: str = ""
    remedy: str = ""
    score: float | None = None
    threshold: float | None = None
    check: str = ""
    span: Span | None = None
    optional: bool = False  # The check may be skipped without cost.
    warning: bool = False  # The check never fails its case.
    blank: bool = False  # It failed on a blank answer, which `not` does not turn into a pass.
    doubt: str = ""  # Why this failure may be the spec's own slip, which `not` does not turn into a pass.
    unverified: tuple[str, ...] = ()  # Node names that could not be held against the flow.
    judge_calls: tuple[JudgeCall, ...] = ()
    options: dict[str, Any] | None = None  # A judged check's, so that a label can be tried on another judge.
    cause: Cause | None = None

    @property
    def message(self) -> str:
        if not self.expected:
            return self.found
        if not self.found:
            return f"expected {self.expected}"
        if self.status is Status.PASS:
            return f"expected {self.expected}: {self.found}"
        return f"expected {self.expected}, but {self.found}"
