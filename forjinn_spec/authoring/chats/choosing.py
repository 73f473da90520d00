"""Which chats become cases."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum
from itertools import zip_longest

from forjinn_spec import limits
from forjinn_spec.agents.past_chats import Origin, PastChat
from forjinn_spec.authoring.chats.marks import Mark, mark_of


class LeftOut(Enum):
    """Why a chat gives no case. The value is shown after the number of such chats."""

    TEST = "from test runs"
    TRIGGER = "started by a schedule or a webhook"
    NO_TURN = "without a question and its answer"
    TOO_LONG = f"of more than {limits.IMPORTED_TURNS} turns"
    NOT_DISLIKED = "without a thumbs-down"
    IMPORTED = "imported before"
    REPEAT = "in which the user says the same as in another"
    OVER_LIMIT = "beyond --limit"


@dataclass(frozen=True)
class Wanted:
    """The chats that were asked for."""

    thumbs_down: bool = False
    since: datetime | None = None
    limit: int | None = None


@dataclass(frozen=True)
class Chosen:
    """A chat that becomes a case."""

    chat: PastChat
    mark: Mark
    repeats: list[PastChat] = field(default_factory=list)  # Their users' comments belong in the case too.


@dataclass
class Choice:
    """What became of each chat."""

    chosen: list[Chosen] = field(default_factory=list)
    left_out: Counter[LeftOut] = field(default_factory=Counter)
    rated_since: list[Mark] = field(default_factory=list)  # Cases whose chat was rated after it was imported.


def choose(chats: Sequence[PastChat], wanted: Wanted, flow_id: str, imported: Collection[Mark]) -> Choice:
    choice = Choice()
    imported_chats = {mark.chat: mark for mark in imported}
    imported_words = {mark.words for mark in imported}
    imported_complaints = {mark.words for mark in imported if mark.rated}
    by_words: dict[str, Chosen] = {}
    recent = [chat for chat in chats if wanted.since is None or chat.ended >= wanted.since]
    for chat in sorted(recent, key=_rank):
        reason = _reason_against(chat, wanted)
        if reason:
            choice.left_out[reason] += 1
            continue
        mark = mark_of(chat, flow_id)
        if mark.chat in imported_chats:
            choice.left_out[LeftOut.IMPORTED] += 1
            if mark.rated and not imported_chats[mark.chat].rated:
                choice.rated_since.append(imported_chats[mark.chat])
        elif mark.words in by_words:
            choice.left_out[LeftOut.REPEAT] += 1
            by_words[mark.words].repeats.append(chat)
        elif mark.words in (imported_complaints if mark.rated else imported_words):
            choice.left_out[LeftOut.REPEAT] += 1
        else:
            by_words[mark.words] = Chosen(chat, mark)
    choice.chosen = _across_paths(list(by_words.values()))[: wanted.limit]
    choice.left_out[LeftOut.OVER_LIMIT] = len(by_words) - len(choice.chosen)
    return choice


def _rank(chat: PastChat) -> tuple[bool, bool, float]:
    """Complaints come first, so that a repeat never hides one. Then whole chats, and then the latest."""
    return (not chat.may_be_disliked, bool(chat.gaps), -chat.ended.timestamp())


def _reason_against(chat: PastChat, wanted: Wanted) -> LeftOut | None:
    if chat.origin is Origin.TEST:
        return LeftOut.TEST
    if chat.origin is Origin.TRIGGER:
        return LeftOut.TRIGGER
    if not chat.turns:
        return LeftOut.NO_TURN
    if wanted.thumbs_down and not chat.may_be_disliked:
        return LeftOut.NOT_DISLIKED
    if len(chat.turns) > limits.IMPORTED_TURNS:
        return LeftOut.TOO_LONG
    return None


def _across_paths(candidates: list[Chosen]) -> list[Chosen]:
    """The best chat of each path, then the second best of each, and so on."""
    by_path: dict[Hashable, list[Chosen]] = defaultdict(list)
    for candidate in candidates:
        by_path[_path_of(candidate.chat)].append(candidate)
    return [each for one_of_each in zip_longest(*by_path.values()) for each in one_of_each if each]


def _path_of(chat: PastChat) -> Hashable:
    """The branches and tools that a chat reached, however often."""
    reached: set[Hashable] = set()
    for turn in chat.turns:
        reached.update((node.id, node.branches) for node in turn.reply.nodes or ())
        reached.update(call.name for call in turn.reply.tools)
        reached.add(turn.message.decision)
    return frozenset(reached)
