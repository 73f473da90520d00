"""With a judge: what the answer says."""

from dataclasses import dataclass, replace
from typing import Literal

from forjinn_spec.checks.base import Example, Invalid, option
from forjinn_spec.checks.judged.grounding import CLAIMS, SUPPORTED, claims_of, supported
from forjinn_spec.checks.judged.inputs import numbered, sentences
from forjinn_spec.checks.judged.prompting import Prompter
from forjinn_spec.checks.judged.shapes import (
    YES_NO,
    Finding,
    Items,
    Judged,
    Listing,
    Rating,
    YesNo,
    f1,
    lowest,
    weighted,
)
from forjinn_spec.checks.similarity import embedding_similarity
from forjinn_spec.checks.subject import Missing
from forjinn_spec.model import Exchange, Reply
from forjinn_spec.text import quote

_IN_CONTEXT = ("earlier messages", "user message", "answer")
_IDEAL = "Refunds are available within 30 days."
_RIGHT = Exchange("How long can I get a refund?", Reply("Refunds are available within 30 days."), _IDEAL)
_WRONG = replace(_RIGHT, reply=Reply("Our shop opens at nine."))


@dataclass(frozen=True, kw_only=True)
class Judge(YesNo):
    """The judge finds this sentence true of the answer; beside `turns`, of the whole conversation."""

    statement: str = option("What should be true, in plain words.")
    known_as = ("LLMJudge", "Conformity")
    example = Example("judge: The answer apologises", "I am sorry that it is late.", "It is late.")
    _ONE = Rating(
        "Decide whether the statement is true of the agent's answer. Say yes only if all of it is.",
        ("statement", *_IN_CONTEXT),
        YES_NO,
    )
    _ALL = Rating(
        "Decide whether the statement is true of the agent's part in the conversation. Say yes only if all of it is.",
        ("statement", "conversation"),
        YES_NO,
    )

    def wanted(self) -> str:
        return f"the judge to agree that {quote(self.statement)}"

    def measure(self, prompter: Prompter) -> Finding:
        return (self._ALL if len(prompter.subject.turns) > 1 else self._ONE).of(
            prompter.adding("statement", self.statement)
        )


@dataclass(frozen=True, kw_only=True)
class Rubric(Judged):
    """The judge rates the answer, or beside `turns` the conversation, from 0 to 10 by your criteria."""

    criteria: str | None = option("What a good answer is like. The judge derives the steps from it.", None)
    steps: tuple[str, ...] = option("The steps of the rating, when you would rather list them.", ())
    known_as = ("GEval", "ConversationalGEval", "g_eval")
    example = Example("rubric: The answer gives the refund period", _RIGHT, _WRONG)
    what = "the answer's rating by the rubric"
    _STEPS = Listing("Write three to five concrete steps for rating an answer by these criteria.", ("criteria",))
    _TASK = "Follow the rating steps, and rate the agent from 0 (meets none of them) to 10 (meets all of them)."

    def __post_init__(self) -> None:
        if not self.criteria and not self.steps:
            raise Invalid("a rubric needs criteria or steps", "write rubric: The answer is polite and complete")

    def measure(self, prompter: Prompter) -> Finding:
        subject, prompter = prompter.subject, prompter.adding("criteria", self.criteria or "")
        prompter = prompter.adding("rating steps", numbered(self.steps or self._STEPS.of(prompter)))
        shows = ("conversation",) if len(subject.turns) > 1 else _IN_CONTEXT
        ideal = ("reference",) if subject.turns[-1].reference else ()
        return Rating(self._TASK, ("criteria", "rating steps", *shows, *ideal)).of(prompter)


class Relevant(Judged):
    """The answer keeps to the question: the share of its sentences that address it."""

    known_as = ("AnswerRelevancy", "AnswerRelevancyDeepeval", "AnswerRelevance", "TurnRelevancy", "answer_relevance")
    example = Example("relevant", _RIGHT, _WRONG)
    needs, what = ("question",), "the answer's relevance"
    _ITEMS = Items(
        "Each item is a sentence of the agent's answer. Does it address the question, or support a part that does? "
        "A brief greeting or a needed question in return counts as yes.",
        ("earlier messages", "question"),
        "does not address the question",
    )

    def measure(self, prompter: Prompter) -> Finding:
        return self._ITEMS.of(prompter, sentences(prompter.subject.answer))


_IN_REFERENCE = replace(SUPPORTED, fault="is not in the reference")
_IN_ANSWER = replace(SUPPORTED, fault="is missing from the answer")


def _precision(prompter: Prompter) -> Finding:
    claims = claims_of(prompter, prompter.subject.answer)
    if not claims:
        return Finding(0, "the answer states no fact")
    return _IN_REFERENCE.share(supported(prompter, [prompter.subject.reference], claims))


def _recall(prompter: Prompter) -> Finding:
    claims = claims_of(prompter, prompter.subject.reference) or sentences(prompter.subject.reference)
    return _IN_ANSWER.share(supported(prompter, [prompter.subject.answer], claims))


class Correct(Judged):
    """The answer matches the reference: 0.75 × the F1 of their claims + 0.25 × their likeness by an embedding model.
    Without such a model it is the F1 alone, and says so."""

    known_as = ("AnswerCorrectness",)
    example = Example("correct", _RIGHT, _WRONG)
    needs, what = ("reference",), "the answer's correctness"

    def measure(self, prompter: Prompter) -> Finding:
        subject, prompter = prompter.subject, prompter.needing_a_model()
        facts = f1(_precision(prompter), _recall(prompter))
        try:
            return weighted(
                (0.75, facts), (0.25, Finding(embedding_similarity(subject, subject.answer, subject.reference)))
            )
        except Missing:
            return weighted((1, facts), (0, Finding(0, "this is the claims' F1 alone, as there is no embedding model")))


@dataclass(frozen=True, kw_only=True)
class FactsMatch(Judged):
    """The answer's claims and the reference's are the same. The local judge can decide it."""

    mode: Literal["f1", "precision", "recall"] = option("precision: nothing added; recall: nothing left out.", "f1")
    known_as = ("FactualCorrectness",)
    example = Example("facts_match", _RIGHT, _WRONG)
    needs, what = ("reference",), "the answer's facts"

    def measure(self, prompter: Prompter) -> Finding:
        if self.mode == "f1":
            return f1(_precision(prompter), _recall(prompter))
        return _precision(prompter) if self.mode == "precision" else _recall(prompter)


class Agrees(Judged):
    """The answer agrees with the reference: the mean of two ratings, the second with the two texts swapped."""

    known_as = ("AnswerAccuracy",)
    example = Example("agrees", _RIGHT, _WRONG)
    needs, what = ("reference",), "the answer's agreement with the reference"
    _RATING = Rating(
        "Take the reference as true. How far does the answer say the same, in its facts, numbers, dates and units?",
        ("user message", "reference", "answer"),
        {"fully": 1, "partly": 0.5, "not at all": 0},
    )

    def measure(self, prompter: Prompter) -> Finding:
        swapped = prompter.adding("reference", prompter.subject.answer).adding("answer", prompter.subject.reference)
        return weighted((0.5, self._RATING.of(prompter)), (0.5, self._RATING.of(swapped)))


@dataclass(frozen=True, kw_only=True)
class GoodSummary(Judged):
    """The answer is a true and full summary of the sources, else the attachment, else the prompt: the lower of its
    faithfulness and the share of key questions that it answers."""

    questions: tuple[str, ...] = option("What the summary must answer. Without them, the judge writes five.", ())
    known_as = ("Summarization",)
    example = Example(
        "good_summary",
        Exchange("Summarise: We met on Monday and agreed to launch in May.", Reply("The launch is in May.")),
        Exchange("Summarise: We met on Monday and agreed to launch in May.", Reply("The launch is off.")),
    )
    what = "the summary"
    _QUESTIONS = Listing("Write up to five questions about the original's most important facts.", ("original",))
    _COVERS = Items(
        "Each item is a question about the original. Does the answer, by itself, answer it as the original does?",
        ("original", "answer"),
        "is not answered",
    )

    def measure(self, prompter: Prompter) -> Finding:
        reply = prompter.subject.reply
        attached = [file.content for file in reply.attachments if file.content]
        original = list(reply.sources or attached or prompter.material(["question"]).values())
        prompter = prompter.needing_a_model().adding("original", "\n\n".join(original))
        if not (claims := CLAIMS.of(prompter.adding("text", reply.answer))):
            return Finding(0, "the answer states no fact")
        covered = self._COVERS.of(prompter, self.questions or self._QUESTIONS.of(prompter))
        return lowest(SUPPORTED.share(supported(prompter, original, claims)), covered)
