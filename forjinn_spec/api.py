"""The public Python API. `__all__` is the one list of the names that later releases keep."""

import os
from collections.abc import Sequence
from typing import Any

from forjinn_spec.agents.flowise.arriving import StreamEvent
from forjinn_spec.agents.flowise.conversation import Conversation
from forjinn_spec.analysis.summary import Summary
from forjinn_spec.checks.base import Check, Example, Invalid, option, scored, verdict
from forjinn_spec.checks.subject import Missing, Subject
from forjinn_spec.diagnostics import Refused
from forjinn_spec.model import Message, NodeRun, NoVerdict, Reply, Status, ToolCall, Verdict
from forjinn_spec.reports.console import Listener
from forjinn_spec.results import Attempt, CaseInfo, CaseResult, RunInfo, TurnResult
from forjinn_spec.runs.expecting import Answer, Checks, Expectation
from forjinn_spec.runs.project import Project
from forjinn_spec.runs.public_client import Client
from forjinn_spec.runs.recorder import Outcome
from forjinn_spec.runs.request import Request, request_from
from forjinn_spec.runs.running import execute, prepare
from forjinn_spec.spec.plan import Plan

__all__ = [
    "load", "run", "expect", "expect_async", "Plan", "Request", "Refused",
    "Outcome", "RunInfo", "Summary", "CaseResult", "CaseInfo", "Attempt", "TurnResult", "Verdict", "Status",
    "Client", "Conversation", "StreamEvent", "Message", "Reply", "ToolCall", "NodeRun", "NoVerdict",
    "Check", "Subject", "Example", "Invalid", "Missing", "option", "scored", "verdict",
]  # fmt: skip
_Path = str | os.PathLike[str]


def load(*paths: _Path, **options: Any) -> Plan:
    """Compile specs, sending nothing. The options are the fields of Request. Raises Refused with every mistake."""
    return Project(request_from(paths, options)).plan()


def run(*paths: _Path, **options: Any) -> Outcome:
    """As `forjinn-spec run`, but silent. The options are the fields of Request. Raises Refused before any call."""
    silent = Listener()
    return execute(prepare(request_from(paths, options), silent), silent)


def expect(
    answer: Answer,
    checks: Checks,
    *,
    prompt: str = "",
    reference: str | None = None,
    sources: Sequence[str] | None = None,
    name: str = "",
    raises: bool = True,
    **options: Any,
) -> CaseResult:
    """Raise AssertionError unless the checks pass: an error, or a check that could not run, is no pass.

    `answer` is a text, a Reply, a trace as data, or a framework's result. It can also be an awaitable that gives one
    of these, or a function, plain or async, that is given `prompt`. What the function raises is passed on.
    `checks` is what would stand under `expect:`, as YAML or as data.
    With `raises=False` the result is returned whatever its status.
    """
    __tracebackhide__ = True
    case = CaseInfo("", name or "expect")
    expectation = Expectation(
        case, checks, prompt=prompt, reference=reference, sources=sources, raises=raises, **options
    )
    return expectation.check(answer)


async def expect_async(
    answer: Answer,
    checks: Checks,
    *,
    prompt: str = "",
    reference: str | None = None,
    sources: Sequence[str] | None = None,
    name: str = "",
    raises: bool = True,
    **options: Any,
) -> CaseResult:
    """As `expect`, but async code runs in the caller's own event loop."""
    __tracebackhide__ = True
    case = CaseInfo("", name or "expect")
    expectation = Expectation(
        case, checks, prompt=prompt, reference=reference, sources=sources, raises=raises, **options
    )
    return await expectation.check_async(answer)
