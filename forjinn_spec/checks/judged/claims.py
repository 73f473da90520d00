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
    "List the claims of fact that the text makes. Each claim is a single fact, in a sentence that stands by "
    "itself, with names in place of pronouns. Keep every number, name, date, negation and condition as the text "
    "gives it, and leave no such fact out. The messages only show what the text replies to: use them to turn a "
    "bare name, number, yes or no into a full sentence, and take no claim from them. Leave out courtesy, "
    "questions, offers of help, hedges and disclaimers, remarks that the documents do not say something, and what "
    'the assistant says of itself or of what it knows. A fact given with a hedge such as "probably" is still a '
    "claim, and so is a report that something was done, such as a refund. Add nothing and correct nothing. If "
    "there is no claim, give an empty list.",
    shows=("earlier messages", "user message", "text"),
    may_be_empty=True,
    name="claims",
)
STATED = PerItem(
    "Each item is a claim. Do the passages state it, in any words, or does it follow directly from them? The "
    "user's message is no evidence: it only shows what a short passage or claim, such as a bare name, refers to. "
    "Use no outside knowledge: a number, name, date, condition or other fact that the passages do not give, or "
    "give differently, is a no. Mere courtesy, with no fact in it, is a yes.",
    shows=("user message", "passages"),
    fault=NOT_SUPPORTED,
    name="stated",
)
GROUNDED = PerItem(
    "Each item is a claim from an agent's answer. Does it rest on the passages? Say yes when the passages state "
    "it in any words, when it sums up or combines what they say, or when it follows from them by direct inference "
    "or simple arithmetic. Read as a fair reviewer would: a looser wording that would mislead nobody is the same "
    "fact. Say yes too when it repeats a fact that the user gave about themselves or their own case, when it is "
    "only harmless framing or general advice that adds no specific fact, and when it is mere background. "
    "Background is common knowledge that you are sure is true, which says in passing who, what or where something "
    "is, and which is not the fact that the user asked for. The prices, terms, features and steps of a business "
    "or service are never background. Say no when it contradicts the passages, or when it changes or adds a "
    "number, name, date, condition or any other specific fact that is not background, even one that you know to "
    "be true. Compare each such detail with the passages, and see that it is said of the same thing there. What "
    "the user merely asks or supposes is no evidence.",
    shows=("all user messages", "passages"),
    fault=NOT_SUPPORTED,
    name="grounded",
)


def claims_of(prompter: Prompter, text: str) -> list[str]:
    """The claims of fact in a text."""
    local_judge = prompter.subject.helpers.entailer
    if local_judge is not None:
        return local_judge.claims(CITATION.sub("", text))
    return CLAIMS.ask(prompter.with_material("text", text))


def support_for(
    prompter: Prompter, claims: Sequence[str], passages: Sequence[str], question: PerItem = STATED
) -> list[ItemVerdict]:
    """A verdict on each claim, which passes when the passages support it. A judge model is asked `question`."""
    local_judge = prompter.subject.helpers.entailer
    if local_judge is None:
        return question.verdicts(prompter.with_material("passages", numbered(passages)), claims)
    entailments = local_judge.weigh(passages, claims, prompter.log)
    return [
        ItemVerdict(claim, passed=entailment.support >= LIKELY, reason=f"support {entailment.support:.2f}")
        for claim, entailment in zip(claims, entailments, strict=True)
    ]
