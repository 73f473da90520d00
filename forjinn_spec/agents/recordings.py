"""Recordings: one readable file for each case, holding only what checks read."""

import difflib
import hashlib
import json
import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from forjinn_spec import codec, limits
from forjinn_spec.diagnostics import Refused
from forjinn_spec.files import read_text, shown, write_whole
from forjinn_spec.model import Exchange, Flow, Message, NoVerdict, Reply
from forjinn_spec.results import CaseInfo
from forjinn_spec.spec.plan import Case, Target
from forjinn_spec.text import count, fingerprint, quote

T = TypeVar("T")
FORMAT = 1
RECORD_AGAIN = "record it again with --record"
_TIMES = re.compile(r'"(?:first_token_)?seconds": [\d.e-]+')


@dataclass(frozen=True)
class RecordedTurn:
    request: dict[str, Any]
    reply: Reply


@dataclass(frozen=True)
class Recording:
    """`setup` is what every turn was sent with. `source` is live or demo."""

    format: int
    case: str
    source: str
    setup: dict[str, Any]
    attempts: tuple[tuple[RecordedTurn, ...], ...]


@dataclass(frozen=True)
class RecordedJudgement:
    """What a judge or an embedding server answered. The file's name is a digest of what was asked."""

    format: int
    method: str
    model: str
    reply: str
    tokens: int | None = None


@dataclass(frozen=True)
class _RecordedGraph:
    format: int
    graph: Flow


def request_of(message: Message) -> dict[str, Any]:
    request = {"prompt": message.prompt, "decision": message.decision, "feedback": message.feedback}
    files = {path.name: hashlib.sha256(path.read_bytes()).hexdigest()[:16] for path in message.attach}
    extras = {"form": message.form, "attach": files, "interrupt": message.interrupt}
    return {key: value for key, value in (request | extras).items() if value}


def setup_of(target: Target) -> dict[str, Any]:
    setup = {"chatflow": target.agent.id, "override": target.override, "history": list(map(list, target.history))}
    return {key: value for key, value in setup.items() if value}


def _slug(text: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", text.lower())[:50].strip("-") or "case"


class Recordings:
    def __init__(self, folder: Path) -> None:
        self.folder, self._lock = folder, threading.Lock()

    def path_of(self, case: CaseInfo) -> Path:
        return self.folder / "cases" / _slug(case.file) / f"{_slug(case.name)}-{fingerprint(case.id, 8)}.json"

    def _write(self, path: Path, value: object, keep_times: bool = False) -> None:
        text = json.dumps(codec.encode(value, sparse=True), ensure_ascii=False, indent=2) + "\n"
        with suppress(OSError, ValueError):
            if keep_times and _TIMES.sub("", path.read_text("utf-8")) == _TIMES.sub("", text):
                return
        try:
            write_whole(path, text)
        except OSError as error:
            message = f"the recording {shown(path)} cannot be written: {error.strerror}"
            raise NoVerdict(message, "name another folder with --recordings") from None

    def _read(self, path: Path, kind: type[T]) -> T | None:
        if not path.exists():
            return None
        try:
            data = codec.loads(read_text(path, limits.STREAM_BYTES))
            if isinstance(data, dict) and isinstance(data.get("format"), int) and data["format"] > FORMAT:
                raise NoVerdict(f"the recording {shown(path)} is of a newer format", "upgrade forjinn-spec")
            return codec.decode(kind, data)
        except (ValueError, Refused) as error:
            raise NoVerdict(f"the recording {shown(path)} is damaged: {error}", RECORD_AGAIN) from None

    def save(self, case: CaseInfo, recording: Recording, timed: bool) -> None:
        """Unless a check reads the times, a file that differs only in them is left alone, to keep diffs quiet."""
        self._write(self.path_of(case), recording, keep_times=not timed)

    def _judgement_path(self, asked: str) -> Path:
        return self.folder / "judge" / f"{fingerprint(asked, 24)}.json"

    def save_judgement(self, asked: str, judgement: RecordedJudgement) -> None:
        self._write(self._judgement_path(asked), judgement)

    def judgement(self, asked: str) -> RecordedJudgement | None:
        return self._read(self._judgement_path(asked), RecordedJudgement)

    def save_graph(self, graph: Flow) -> None:
        self._write(self.folder / "flows" / f"{_slug(graph.id)}.json", _RecordedGraph(FORMAT, graph))

    def graph(self, chatflow_id: str) -> Flow | None:
        found = self._read(self.folder / "flows" / f"{_slug(chatflow_id)}.json", _RecordedGraph)
        return found.graph if found else None

    @cached_property
    def _index(self) -> list[tuple[Path, dict[str, Any], list[dict[str, Any]]]]:
        """Each recording's setup and requests, for the cases that have been renamed or changed."""
        found = []
        for path in sorted(self.folder.glob("cases/*/*.json")):
            with suppress(NoVerdict):
                if (recording := self._read(path, Recording)) and recording.attempts:
                    found.append((path, recording.setup, [turn.request for turn in max(recording.attempts, key=len)]))
        return found

    def _candidates(self, case: CaseInfo, setup: dict[str, Any], requests: Sequence[Any]) -> Iterator[Path]:
        yield self.path_of(case)
        with self._lock:
            index = self._index
        yield from (path for path, its, asked in index if its == setup and asked[: len(requests)] == requests)

    def reply(self, case: CaseInfo, attempt: int, setup: dict[str, Any], requests: list[dict[str, Any]]) -> Reply:
        """The reply to the last request, in a conversation that went the same way up to it."""
        for path in self._candidates(case, setup, requests):
            recording = self._read(path, Recording)
            if recording and recording.setup == setup:
                asked = [[turn.request for turn in turns[: len(requests)]] for turns in recording.attempts]
                if attempt < len(asked) and asked[attempt] == requests:
                    return recording.attempts[attempt][len(requests) - 1].reply
                if requests in asked:
                    held = count(asked.count(requests), "attempt")
                    raise NoVerdict(f"the recording {shown(path)} holds only {held} at this turn", RECORD_AGAIN)
        raise NoVerdict(
            f"there is no recording of {_words(requests[-1])}{self._nearest(setup, requests)}", RECORD_AGAIN
        )

    def conversation(self, case: Case, setup: dict[str, Any]) -> list[Exchange]:
        """The case's first recorded attempt. Its later prompts may hold saved values, so only the first is matched."""
        first = [request_of(case.turns[0].message)]
        for path in self._candidates(case.info, setup, first):
            recording = self._read(path, Recording)
            for turns in recording.attempts if recording and recording.setup == setup else ():
                if [turn.request for turn in turns[:1]] == first:
                    return [Exchange(turn.request.get("prompt", ""), turn.reply) for turn in turns]
        raise NoVerdict(f"it has no recording in {shown(self.folder)}", "make one with: forjinn-spec run --record")

    def _nearest(self, setup: dict[str, Any], requests: list[dict[str, Any]]) -> str:
        wanted, turn = json.dumps(requests)[:1000], len(requests)
        if not self._index:
            return f"; {shown(self.folder)} holds none at all"

        def likeness(entry: tuple[Path, dict[str, Any], list[dict[str, Any]]]) -> float:
            return difflib.SequenceMatcher(None, wanted, json.dumps(entry[2][:turn])[:1000]).quick_ratio()

        path, its, asked = max(self._index, key=lambda entry: (likeness(entry), entry[1] == setup))
        words = f"of {_words(asked[:turn][-1])}" if asked else "which is empty"
        other = "" if its == setup else ", with another chatflow, override or history"
        return f"; the nearest is {shown(path)}, {words}{other}"


def _words(request: dict[str, Any]) -> str:
    return quote(request["prompt"]) if request.keys() == {"prompt"} else quote(json.dumps(request, ensure_ascii=False))


@dataclass
class Replayed:
    """Stands in for a conversation."""

    recordings: Recordings
    case: CaseInfo
    attempt: int
    setup: dict[str, Any]
    scrub: Any
    requests: list[dict[str, Any]] = field(default_factory=list)

    def send(self, message: Message) -> Reply:
        self.requests.append(self.scrub(request_of(message)))
        return self.recordings.reply(self.case, self.attempt, self.scrub(self.setup), self.requests)
