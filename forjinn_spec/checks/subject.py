"""What a check may look at: the turns under test, the flow, and the judge and models that it may ask."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Protocol

from forjinn_spec.flow import NO_CANVAS, Flow, FlowKind, NoFlow
from forjinn_spec.model import (
    Aspect,
    BlindSpot,
    Exchange,
    Incident,
    IncidentKind,
    JudgeCall,
    NodeRun,
    Price,
    Reply,
    ToolCall,
    Verdict,
)

CHECK_THE_REST = "check its answer or its tool calls instead"


class Missing(Exception):
    """A check lacks its input. Raise it with the reason and how to supply it; the verdict is SKIP."""

    def __init__(self, reason: str, remedy: str = "") -> None:
        super().__init__(reason)
        self.reason = reason
        self.remedy = remedy


class NotSupplied(Missing):
    """An input is lacking that a spec supplies with a key, and `grade` with a flag."""

    def __init__(self, reason: str, remedy: str, flag_remedy: str) -> None:
        super().__init__(reason, remedy)
        self.flag_remedy = flag_remedy


class Hidden(Missing):
    """What a check needs may have happened, but the reply does not show it."""


class Blank(Exception):
    """A check wanted the answer's text, and there is none."""


class Unusable(ValueError):
    """A judge's reply is not what was asked for."""


class Question(NamedTuple):
    """A prompt for a judge."""

    prompt: str
    schema: dict[str, Any]  # The JSON Schema of the reply that is asked for.
    version: str  # A digest of the prompt's fixed parts.
    read: Callable[[str], Any]  # Turns the raw reply into a value, or raises Unusable.
    confidential: bool = False  # It holds a system prompt.


class Judge(Protocol):
    """A language model that answers questions about a conversation."""

    def ask(self, question: Question, log: list[JudgeCall]) -> Any:
        """The value read from the reply. Every call, usable or not, is appended to `log`."""


class Entailment(NamedTuple):
    """How far a passage supports a claim, and how far it contradicts it."""

    support: float
    contradiction: float


class Entailer(Protocol):
    """A model that says whether passages support a claim."""

    def claims(self, text: str) -> list[str]:
        """The sentences that assert something."""

    def weigh(self, passages: Sequence[str], claims: Sequence[str], log: list[JudgeCall]) -> list[Entailment]:
        """One result for each claim, against the passages together."""


class Embedder(Protocol):
    """A model that says how alike two texts are in meaning."""

    def similarity(self, first: str, second: str) -> float:
        """The cosine of the two texts' embeddings. Raises Missing when no model is installed."""


class ChosenJudge(NamedTuple):
    """One judge of the settings: a language model, or else the local judge."""

    judge: Judge | None = None
    entailer: Entailer | None = None


Task = Callable[[], Verdict]


def _run_in_order(tasks: Sequence[Task]) -> list[Verdict]:
    return [task() for task in tasks]


@dataclass(frozen=True)
class Helpers:
    """What a check may use besides the conversation."""

    judge: Judge | None = None
    entailer: Entailer | None = None  # The local judge.
    embedder: Embedder | None = None
    prices: dict[str, Price] = field(default_factory=dict)
    flow: Flow | NoFlow = NoFlow("no agent was asked, so there is no canvas")
    judges: Mapping[str, ChosenJudge] = field(default_factory=dict)  # Those that a check may name with `by`.
    # Runs independent tasks, perhaps side by side, and gives their verdicts in order.
    run_all: Callable[[Sequence[Task]], list[Verdict]] = field(default_factory=lambda: _run_in_order)

    def with_judge(self, name: str | None) -> "Helpers":
        """These helpers with the named judge in place of the default one. Raises Missing when it is not set up."""
        if name is None:
            return self
        if name not in self.judges:
            raise Missing(f'the judge "{name}" is not set up', "define it under `judges` in forjinn.yaml")
        chosen = self.judges[name]
        return replace(self, judge=chosen.judge, entailer=chosen.entailer)

    def graph(self) -> Flow | None:
        """The flow's canvas, when it is known."""
        return self.flow if isinstance(self.flow, Flow) else None

    @property
    def is_other_kind(self) -> bool:
        """Whether the agent is known to be no flow, such as a model or a function."""
        return self.flow == NO_CANVAS or (isinstance(self.flow, Flow) and self.flow.kind is FlowKind.MODEL)


@dataclass(frozen=True)
class Subject:
    """The turns under test: one, or a whole conversation."""

    turns: tuple[Exchange, ...]
    earlier: tuple[Exchange, ...] = ()  # What was said before them.
    helpers: Helpers = Helpers()
    negated: bool = False  # The check stands under `not`, so what it looks for is forbidden.

    def worded(self, for_a_flow: str, for_others: str) -> str:
        """The words that suit the kind of agent."""
        return for_others if self.helpers.is_other_kind else for_a_flow

    @property
    def reply(self) -> Reply:
        return self.turns[-1].reply

    @property
    def replies(self) -> list[Reply]:
        return [turn.reply for turn in self.turns]

    @property
    def prompt(self) -> str:
        return self.turns[-1].prompt

    @property
    def answer(self) -> str:
        """The last answer. A blank one fails the check that asks for it."""
        if is_blank(self.reply.answer):
            last_visit = len(self.reply.nodes or ()) - 1
            for spot in self.reply.blind_spots_of(Aspect.OUTPUT):
                if spot.visit in (None, last_visit):
                    raise Hidden(spot.reason, spot.remedy)
            raise Blank
        return self.reply.answer

    @property
    def answers(self) -> list[str]:
        """Every answer, for checks that forbid something."""
        before_the_last = [turn.reply.answer for turn in self.turns[:-1]]
        return [*before_the_last, self.answer]

    @property
    def reference(self) -> str:
        if not self.turns[-1].reference:
            reason = "there is no ideal answer to compare with"
            raise NotSupplied(reason, "add `reference:` beside the prompt", "give it with --reference TEXT")
        return self.turns[-1].reference

    @property
    def tools(self) -> list[ToolCall]:
        return [call for turn in self.turns for call in turn.reply.tools]

    @property
    def hidden(self) -> str:
        """Why there may be more tools and tokens than the replies show."""
        return next((turn.reply.hidden for turn in self.turns if turn.reply.hidden), "")

    @property
    def nodes(self) -> list[NodeRun]:
        if any(turn.reply.nodes is None for turn in self.turns):
            reason = self.worded("the reply does not list its nodes", "this agent shows no steps to check")
            remedy = self.worded("only an Agentflow does; check the answer instead", CHECK_THE_REST)
            raise Missing(reason, remedy)
        return [node for turn in self.turns for node in turn.reply.nodes or ()]

    @property
    def sources(self) -> list[str]:
        self.require_known(Aspect.SOURCES)
        found = [text for turn in self.turns for text in turn.reply.sources or () if text.strip()]
        if not found:
            remedy = self.worded(
                'turn on "Return Source Documents" in the flow, or supply `given: {sources: …}`',
                "a function can return them in a `Reply`",
            )
            remedy += "; for `faithful` and the like, `sources:` beside the prompt will do"
            if self.own_sources:
                remedy = "this check is about what the agent retrieved, so the case's own `sources` do not count"
            flag_remedy = "save the run with its sources; `faithful` and the like can also be given --source FILE"
            raise NotSupplied("the reply has no sources", remedy, flag_remedy)
        return found

    @property
    def grounds(self) -> list[str]:
        """What the answer should rest on: the spec's own `sources`, or else those that were retrieved."""
        if not self.own_sources:
            return self.sources
        other_turns = replace(self, turns=tuple(turn for turn in self.turns if not turn.sources))
        other_turns.require_known(Aspect.SOURCES)
        retrieved = [text for turn in other_turns.turns for text in turn.reply.sources or () if text.strip()]
        return self.own_sources + retrieved

    @property
    def own_sources(self) -> list[str]:
        """The passages that the spec itself gives for these turns, each once."""
        return list(dict.fromkeys(text for turn in self.turns for text in turn.sources))

    @property
    def sources_seen(self) -> list[str]:
        """What the agent had before it: what it retrieved, or the spec's own `sources` if it shows no retrieval."""
        if all(reply.sources is None for reply in self.replies):
            return self.grounds
        return self.sources

    def blind_spots(self, aspect: Aspect) -> list[BlindSpot]:
        return [spot for turn in self.turns for spot in turn.reply.blind_spots_of(aspect)]

    def require_known(self, aspect: Aspect, remedy: str = "") -> None:
        """Skips the check if the replies may hide something of this. Call it when that could overturn the verdict."""
        spots = self.blind_spots(aspect)
        if spots:
            raise Hidden(spots[0].reason, spots[0].remedy or remedy)

    def incident(self, kind: IncidentKind) -> Incident | None:
        """The first failure of this kind that the server reported as a success."""
        found = [incident for turn in self.turns for incident in turn.reply.incidents if incident.kind is kind]
        return found[0] if found else None

    def in_turn(self, index: int) -> str:
        """Words that place a finding, when there is more than one turn."""
        return f" in turn {index + 1}" if len(self.turns) > 1 else ""

    def each_turn(self) -> list["Subject"]:
        """Every turn by itself, seeing only what came before it."""
        return [
            replace(self, turns=(turn,), earlier=self.earlier + self.turns[:index])
            for index, turn in enumerate(self.turns)
        ]


def is_blank(text: str) -> bool:
    return not text.strip(" \t\r\n\u200b\u200c\u200d\u2060\ufeff").strip()
