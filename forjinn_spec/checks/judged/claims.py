"""Finding a text's claims and holding them against passages, with a judge model or the local judge."""

import re
from collections.abc import Sequence

from forjinn_spec.checks.judged.inputs import numbered
from forjinn_spec.checks.judged.prompting import Prompter
from forjinn_spec.checks.judged.questions import ItemVerdict, Listing, PerItem

# A marker such as [1], [^2] or [3, 4]. Group 1 holds its numbers.
CITATION = re.compile(r"\[\^?(\d{1,4}(?:\s*[,;]\s*\d{1,4})*)\]")
NOT_SUPPORTED = "is not supported by the sources"
# From this probability on, the local judge's support or contradiction counts.
LIKELY = 0.5

CLAIMS = Listing(
    "List every claim of fact in the text, each as a sentence that stands by itself, with names in place of pronouns. "
    "Leave out greetings, questions and apologies. Add nothing. If there is no claim, give an empty list.",
    shows=("user message", "text"),
    may_be_empty=True,
)
_SUPPORTED = PerItem(
    "Each item is a claim. Do the passages state it, or does it follow directly from them? Use no outside knowledge: "
    "a claim that the passages do not mention is a no.",
    shows=("passages",),
    fault=NOT_SUPPORTED,
)


def claims_of(prompter: Prompter, text: str) -> list[str]:
    """The claims of fact in a text."""
    local_judge = prompter.subject.helpers.entailer
    if local_judge is not None:
        return local_judge.claims(CITATION.sub("", text))
    return CLAIMS.ask(prompter.with_material("text", text))


def support_for(prompter: Prompter, claims: Sequence[str], passages: Sequence[str]) -> list[ItemVerdict]:
    """A verdict on each claim, which passes when the passages support it."""
    local_judge = prompter.subject.helpers.entailer
    if local_judge is None:
        return _SUPPORTED.verdicts(prompter.with_material("passages", numbered(passages)), claims)
    entailments = local_judge.weigh(passages, claims, prompter.log)
    return [
        ItemVerdict(claim, passed=entailment.support >= LIKELY, reason=f"support {entailment.support:.2f}")
        for claim, entailment in zip(claims, entailments, strict=True)
    ]
