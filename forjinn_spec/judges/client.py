"""Every question to a judge passes here: asked once in a run, tried twice at most, logged, recorded and replayed."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime, timezone
from typing import Any, Protocol

from forjinn_spec.agents.recordings import FORMAT, RECORD_AGAIN, RecordedJudgement, Recordings
from forjinn_spec.checks.subject import Question, Unusable
from forjinn_spec.model import Cause, JudgeCall, NoVerdict
from forjinn_spec.text import fingerprint, quote


@dataclass(frozen=True)
class Answer:
    """`fault` is set when the server itself says that the text is not a whole answer."""

    text: str
    tokens: int | None = None
    fault: str = ""


class Backend(Protocol):
    method: str
    model: str

    def complete(self, prompt: str, schema: dict[str, Any]) -> Answer: ...


def now() -> str:
    return datetime.now(timezone.utc).isoformat(timespec="milliseconds")


class JudgeClient:
    """Without a back end it replays from the recordings; with both, it records into them."""

    def __init__(self, backend: Backend | None, recordings: Recordings | None, scrub: Callable[[str], str]) -> None:
        self._backend, self._recordings, self._scrub = backend, recordings, scrub
        self._known: dict[str, RecordedJudgement] = {}
        self._locks: dict[str, threading.Lock] = {}

    def ask(self, question: Question, log: list[JudgeCall]) -> Any:
        question = replace(question, prompt=self._scrub(question.prompt))
        key = fingerprint(question.prompt)
        with self._locks.setdefault(key, threading.Lock()):
            if known := self._known.get(key):
                log.append(_entry(question, replace(known, tokens=0), reused=True))
                return question.read(known.reply)
            found = self._asked(self._backend, question, log) if self._backend else self._replayed(question, log)
            self._known[key] = found
        return question.read(found.reply)

    def _replayed(self, question: Question, log: list[JudgeCall]) -> RecordedJudgement:
        if not (found := self._recordings and self._recordings.judgement(question.prompt)):
            raise NoVerdict("the judge's reply to this check was not recorded, or the check has changed", RECORD_AGAIN)
        log.append(_entry(question, found))
        try:
            question.read(found.reply)
        except Unusable as error:
            raise NoVerdict(f"the judge's recorded reply cannot be used: {error}", RECORD_AGAIN) from None
        return found

    def _asked(self, backend: Backend, question: Question, log: list[JudgeCall]) -> RecordedJudgement:
        asked, fault = question, ""
        for _ in range(2):
            try:
                answer = backend.complete(asked.prompt, question.schema)
            except NoVerdict as error:
                # A server's error may quote what it was sent.
                private = question.confidential and error.cause not in (Cause.NOT_RUN, Cause.TIMEOUT)
                said = "its words are left out, as they may quote a system prompt" if private else error.message
                raise NoVerdict(f"asking the judge failed: {said}", error.remedy, error.cause) from None
            found = RecordedJudgement(FORMAT, backend.method, backend.model, self._scrub(answer.text), answer.tokens)
            log.append(_entry(asked, found))
            try:
                if answer.fault:
                    raise Unusable(answer.fault)
                question.read(found.reply)
            except Unusable as error:
                fault = str(error)
                # At temperature 0 the same prompt would only bring the same reply.
                asked = replace(question, prompt=f"{question.prompt}\n\nYour last reply could not be used: {fault}.")
            else:
                if self._recordings:
                    self._recordings.save_judgement(question.prompt, found)
                return found
        remedy = "raise --max-output-tokens" if "cut" in fault else "use a stronger judge model, one that writes JSON"
        said = "" if question.confidential else f": {fault}; it was {quote(found.reply, 1000)}"
        raise NoVerdict(f"the judge's reply could not be used, twice{said}", remedy)


def _entry(question: Question, found: RecordedJudgement, reused: bool = False) -> JudgeCall:
    call = JudgeCall(found.method, found.model, question.version, now(), tokens=found.tokens, reused=reused)
    if question.confidential:
        return replace(call, confidential=True)
    return replace(call, prompt=question.prompt, raw_reply=found.reply)
