"""What every case of a run shares."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from forjinn_spec.agents.base import Agent
from forjinn_spec.checks.subject import Helpers
from forjinn_spec.engine.secrets import Secrets
from forjinn_spec.http.transport import Calls
from forjinn_spec.spec.plan import AgentRef, Case

if TYPE_CHECKING:
    from forjinn_spec.agents.recordings import Recordings


class RunContext(NamedTuple):
    """The agents, judge and secrets that every case of a run shares."""

    agent: Callable[[AgentRef], Agent]
    helpers: Helpers  # The judge, the embedding model and the prices.
    secrets: Secrets
    calls: Calls
    mode: str = "live"  # live, demo or replay.
    allow_skips: bool = False
    record_into: "Recordings | None" = None
    handles_per_job: int = 1  # The files and connections that one case may hold open at once.
    judge_calls_at_once: int = 1  # For each case.
    host: str = ""  # The address of the chatflows' server.
    judge_address: str = ""  # That of the judge's, if it is not in this process.

    def mode_for(self, ref: AgentRef) -> str:
        """The demo stands in only for chatflows."""
        return "live" if self.mode == "demo" and not ref.is_chatflow else self.mode

    def server_for(self, case: Case) -> str:
        """The address of the server that the case waits for. Empty where that is not known to be a server."""
        if self.mode == "replay" or case.skip:
            return ""
        if case.target is None:
            return self.judge_address
        ref = case.target.agent
        if ref.is_chatflow:
            return self.host if self.mode == "live" else ""
        return ref.address if ref.kind == "openai" else ""
