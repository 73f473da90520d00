"""What the engine is lent for a run."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from forjinn_spec.agents.recordings import Recordings
from forjinn_spec.checks.subject import Helpers
from forjinn_spec.engine.secrets import Secrets
from forjinn_spec.http.transport import Calls
from forjinn_spec.model import Message, Reply
from forjinn_spec.spec.plan import Case, Target


class Chat(Protocol):
    def send(self, message: Message) -> Reply: ...


@dataclass(frozen=True)
class RunContext:
    """`open` starts the conversation for one attempt at a case. `mode` is live, demo or replay."""

    open: Callable[[Case, Target, int], Chat]
    helpers: Callable[[Target | None], Helpers]
    secrets: Secrets
    calls: Calls
    mode: str = "live"
    allow_skips: bool = False
    record_into: Recordings | None = None
