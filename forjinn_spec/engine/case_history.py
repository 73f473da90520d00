"""What was said before a case's own turns."""

from collections.abc import Sequence

from forjinn_spec import limits
from forjinn_spec.engine.secrets import Secrets
from forjinn_spec.model import Exchange
from forjinn_spec.results import HistoryTurn
from forjinn_spec.spec.cases import exchanges_of
from forjinn_spec.spec.plan import Case
from forjinn_spec.text import clip


def exchanges_before(case: Case) -> tuple[Exchange, ...]:
    """The case's `history`, or the earlier turns of the trace that it grades."""
    if case.given:
        return case.given.earlier
    if case.target:
        return exchanges_of(case.target.history)
    return ()


def stored_history(exchanges: Sequence[Exchange], secrets: Secrets) -> tuple[HistoryTurn, ...]:
    """The exchanges as a run keeps them. Keys go first: a cut could leave too little of one to know it by."""
    turns = []
    for exchange in exchanges:
        prompt = clip(secrets.scrub(exchange.prompt), limits.EVIDENCE_CHARACTERS)
        answer = clip(secrets.scrub(exchange.reply.answer), limits.EVIDENCE_CHARACTERS)
        turns.append(HistoryTurn(prompt, answer))
    return tuple(turns)
