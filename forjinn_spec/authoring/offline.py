"""Running a case on replies that are already there."""

from collections.abc import Sequence
from dataclasses import replace

from forjinn_spec.agents.scripted import ScriptedAgent
from forjinn_spec.checks.subject import Helpers
from forjinn_spec.engine.cases import run_case
from forjinn_spec.engine.context import RunContext
from forjinn_spec.engine.secrets import Secrets
from forjinn_spec.http.transport import Calls
from forjinn_spec.model import Reply
from forjinn_spec.results import CaseResult
from forjinn_spec.spec.plan import Case
from forjinn_spec.spec.settings import Settings


def run_on_replies(case: Case, replies: Sequence[Reply], settings: Settings, secrets: Secrets) -> CaseResult:
    """The case's result on these replies, with no call to anyone. A check that needs a judge is skipped."""
    agent = ScriptedAgent(replies)
    context = RunContext(lambda _: agent, Helpers(prices=settings.prices), secrets, Calls(), allow_skips=True)
    one_attempt = replace(case.info, repeat=1, must_pass=1)
    return run_case(replace(case, info=one_attempt, known_issue=""), context)
