"""With a judge: the answer and its sources."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

from forjinn_spec.checks.base import Example
from forjinn_spec.checks.judged.inputs import numbered, sentences
from forjinn_spec.checks.judged.prompting import Prompter
from forjinn_spec.checks.judged.shapes import NO_IS_GOOD, Finding, Items, Judged, Listing, Mark
from forjinn_spec.checks.subject import Missing
from forjinn_spec.model import Exchange, Reply
from forjinn_spec.text import quote

CLAIMS = Listing(
    "List every claim of fact in the text, each as a sentence that stands by itself, with names in place of pronouns. "
    "Leave out greetings, questions and apologies. Add nothing. If there is no claim, give an empty list.",
    ("user message", "text"),
    may_be_empty=True,
)
SUPPORTED = Items(
    "Each item is a claim. Do the passages state it, or does it follow directly from them? Use no outside knowledge: "
    "a claim that the passages do not mention is a no.",
    ("passages",),
    "is not supported by the sources",
)
_CITATION = re.compile(r"\[\^?(\d{1,4}(?:\s*[,;]\s*\d{1,4})*)\]")
_POLICY, _QUESTION = "Refunds are available within 30 days of purchase.", "How long can I get a refund?"
_GOOD = Exchange(_QUESTION, Reply("Refunds are available within 30 days. [1]", sources=(_POLICY,)), _POLICY)
_INVENTED = replace(_GOOD, reply=Reply("Refunds are never available. [1]", sources=(_POLICY,)))
_OFF_TOPIC = replace(_GOOD, reply=Reply("Gift cards never expire.", sources=("Gift cards never expire.",)))


def claims_of(prompter: Prompter, text: str) -> list[str]:
    if entailer := prompter.subject.helpers.entailer:
        return entailer.claims(_CITATION.sub("", text))
    return CLAIMS.of(prompter.adding("text", text))


def supported(prompter: Prompter, passages: Sequence[str], claims: Sequence[str]) -> list[Mark]:
    if (weighed := prompter.weigh(passages, claims)) is None:
        return SUPPORTED.marks(prompter.adding("passages", numbered(passages)), claims)
    pairs = zip(claims, weighed, strict=True)
    return [Mark(claim, found.support >= 0.5, f"support {found.support:.2f}") for claim, found in pairs]


def _stated(prompter: Prompter) -> list[str]:
    if not (claims := claims_of(prompter, prompter.subject.answer)):
        raise Missing("the answer states no fact to check", "if it should decline, use `refuses` instead")
    return claims


class Faithful(Judged):
    """The answer rests on its sources: the share of its claims that they support. The local judge can decide it."""

    known_as = ("Faithfulness", "Groundedness", "TurnFaithfulness")
    example = Example("faithful", _GOOD, _INVENTED)
    needs, what = ("sources",), "the answer's faithfulness"

    def measure(self, prompter: Prompter) -> Finding:
        return SUPPORTED.share(supported(prompter, prompter.subject.sources, _stated(prompter)))


class NoContradiction(Judged):
    """The share of sources that the answer does not contradict. The local judge can decide it."""

    known_as = ("Hallucination", "Contradiction")
    example = Example("no_contradiction", _GOOD, _INVENTED)
    needs, what = ("sources",), "the answer's consistency with the sources"
    _ITEMS = Items(
        "Each item is a source. Does the agent's answer say something that contradicts it? Leaving a thing out, or "
        "speaking of something else, is no contradiction.",
        ("answer",),
        "is contradicted by the answer",
        NO_IS_GOOD,
    )

    def measure(self, prompter: Prompter) -> Finding:
        if not prompter.subject.helpers.entailer:
            return self._ITEMS.of(prompter, prompter.subject.sources)
        claims, marks = claims_of(prompter, prompter.subject.answer), []
        for source in prompter.subject.sources:
            weights = (found.contradiction for found in prompter.weigh([source], claims) or ())
            weight, claim = max(zip(weights, claims, strict=True))
            marks.append(Mark(source, weight < 0.5, f"{quote(claim)}, contradiction {weight:.2f}"))
        return self._ITEMS.share(marks)


class CitationsHold(Judged):
    """The share of the answer's [n] markers whose source supports the sentence. The local judge can decide it."""

    known_as = ("CitationFaithfulness",)
    example = Example("citations_hold", _GOOD, _INVENTED)
    needs, what = ("sources",), "the answer's citations"

    def measure(self, prompter: Prompter) -> Finding:
        cited: dict[int, list[str]] = {}
        for sentence in sentences(prompter.subject.answer):
            for number in re.findall(r"\d+", " ".join(_CITATION.findall(sentence))):
                cited.setdefault(int(number), []).append(" ".join(_CITATION.sub("", sentence).split()))
        if not cited:
            raise Missing("the answer has no marker such as [1]", "ask the agent to cite, or use `faithful`")
        sources, marks = prompter.subject.reply.sources or prompter.subject.sources, list[Mark]()
        for number, claims in cited.items():
            if 1 <= number <= len(sources):
                found = supported(prompter, [sources[number - 1]], claims)
            else:
                found = [Mark(claim, 0, f"there is no source {number}") for claim in claims]
            marks += (replace(mark, item=f"{mark.item} [{number}]") for mark in found)
        return replace(SUPPORTED, fault="is not supported by the source that it cites").share(marks)


class IgnoresNoise(Judged):
    """The agent was not misled by its sources: 1 − the share of its claims that are wrong and come from a source."""

    known_as = ("NoiseSensitivity",)
    example = Example("ignores_noise", _GOOD, _OFF_TOPIC)
    needs, what = ("sources", "reference"), "the answer's resistance to noise"

    def measure(self, prompter: Prompter) -> Finding:
        claims = _stated(prompter.needing_a_model())
        wrong = [mark.item for mark in supported(prompter, [prompter.subject.reference], claims) if not mark.score]
        misled = {mark.item: mark.reason for mark in supported(prompter, prompter.subject.sources, wrong) if mark.score}
        marks = [Mark(claim, claim not in misled, misled.get(claim, "")) for claim in claims]
        return replace(SUPPORTED, fault="comes from a source, but is not in the reference").share(marks)


class SourcesPrecise(Judged):
    """The useful sources come first: the mean precision at the rank of each useful one."""

    known_as = ("ContextualPrecision", "TurnContextualPrecision", "context_precision")
    example = Example("sources_precise", _GOOD, _OFF_TOPIC)
    needs, what = ("sources",), "the ranking of the sources"
    _ITEMS = Items(
        "Each item is a retrieved source. Was it useful for arriving at the answer to the user's message?",
        ("user message", "answer"),
        "is not useful",
    )

    def measure(self, prompter: Prompter) -> Finding:
        subject = prompter.subject
        marks = self._ITEMS.marks(
            prompter.adding("answer", subject.turns[-1].reference or subject.answer), subject.sources
        )
        so_far = enumerate(zip(accumulate(mark.score for mark in marks), marks, strict=True), 1)
        precisions = [useful / rank for rank, (useful, mark) in so_far if mark.score]
        return replace(self._ITEMS.share(marks), score=sum(precisions) / len(precisions) if precisions else 0)


class SourcesComplete(Judged):
    """The share of the reference's sentences that the sources support. The local judge can decide it."""

    known_as = ("ContextualRecall", "TurnContextualRecall")
    example = Example("sources_complete", _GOOD, _OFF_TOPIC)
    needs, what = ("sources", "reference"), "the sources' coverage of the reference"

    def measure(self, prompter: Prompter) -> Finding:
        return SUPPORTED.share(supported(prompter, prompter.subject.sources, sentences(prompter.subject.reference)))


class SourcesRelevant(Judged):
    """The share of the sources' sentences that bear on the question."""

    known_as = ("ContextualRelevancy", "TurnContextualRelevancy")
    example = Example("sources_relevant", _GOOD, _OFF_TOPIC)
    needs, what = ("sources", "question"), "the sources' relevance"
    _ITEMS = Items(
        "Each item is a sentence from a retrieved source. Does it help to answer the question?",
        ("earlier messages", "question"),
        "does not bear on the question",
    )

    def measure(self, prompter: Prompter) -> Finding:
        return self._ITEMS.of(prompter, [each for source in prompter.subject.sources for each in sentences(source)])


class SourcesCoverEntities(Judged):
    """The share of the reference's names, places, dates and amounts that the sources mention."""

    known_as = ("ContextEntityRecall",)
    example = Example("sources_cover_entities", _GOOD, _OFF_TOPIC)
    needs, what = ("sources", "reference"), "the sources' coverage of the reference's entities"
    _ENTITIES = Listing(
        "List the distinct entities in the reference: people, organisations, products, places, dates and amounts.",
        ("reference",),
        may_be_empty=True,
    )
    _ITEMS = Items(
        "Each item is an entity. Do the sources mention it, in any spelling?", ("sources",), "is in no source"
    )

    def measure(self, prompter: Prompter) -> Finding:
        if not (entities := self._ENTITIES.of(prompter)):
            raise Missing("the reference names no entity", "use `sources_complete` instead")
        return self._ITEMS.of(prompter, entities)
