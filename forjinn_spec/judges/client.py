"""The client that every question to a judge goes through, and what it needs of a back end."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime, timezone
from typing import Any, Protocol

from forjinn_spec.agents.recordings import FORMAT, RECORD_AGAIN, RecordedJudgement, Recordings
from forjinn_spec.checks.judged.replaying import NotRecorded
from forjinn_spec.checks.judged.replies import CutShort
from forjinn_spec.checks.subject import Question, Unusable
from forjinn_spec.model import Cause, JudgeCall, NoVerdict, Obstacle
from forjinn_spec.text import fingerprint, quote

_TRIES = 2


@dataclass(frozen=True)
class Answer:
    """What a back end got from its model."""

    text: str
    tokens: int | None = None
    fault: str = ""  # Why the text is not a whole answer, when the server itself says so.
    cut_short: bool = False  # Whether that fault is the output limit.

    @classmethod
    def at_output_limit(cls, text: str, tokens: int | None) -> "Answer":
        return cls(text, tokens, fault="it was cut off at the output limit", cut_short=True)


class BackendError(NoVerdict):
    """An error of a back end that can also be told without the server's words."""

    def __init__(
        self, message: str, remedy: str, cause: Cause = Cause.REPLY, *, summary: str, obstacle: Obstacle | None = None
    ) -> None:
        super().__init__(message, remedy, cause, obstacle)
        self.summary = summary  # What happened, in our own words alone.


class Backend(Protocol):
    """A way to reach a judge model."""

    method: str  # The kind of back end, as reports name it.
    model: str

    def complete(self, prompt: str, schema: dict[str, Any]) -> Answer:
        """Send one prompt. `schema` describes the reply. Raises NoVerdict when no answer comes."""


def now() -> str:
    """The time, as a JudgeCall holds it."""
    return datetime.now(timezone.utc).isoformat(timespec="milliseconds")


class JudgeClient:
    """Asks each question once in a run, tries again after an unusable reply, and logs every call.

    Without a back end it replays from the recordings; with both, it records into them. `scrub` removes secrets.
    """

    def __init__(self, backend: Backend | None, recordings: Recordings | None, scrub: Callable[[str], str]) -> None:
        self._backend = backend
        self._recordings = recordings
        self._scrub = scrub
        # Both are keyed by a prompt's fingerprint.
        self._judgements: dict[str, RecordedJudgement] = {}
        self._locks: dict[str, threading.Lock] = {}

    def ask(self, question: Question, log: list[JudgeCall]) -> Any:
        """The value read from the judge's reply. Every call, usable or not, is appended to `log`."""
        question = question._replace(prompt=self._scrub(question.prompt))
        key = fingerprint(question.prompt)
        # Cases that ask the same at the same time wait for one reply.
        with self._locks.setdefault(key, threading.Lock()):
            if key in self._judgements:
                free_of_charge = replace(self._judgements[key], tokens=0)
                log.append(_log_entry(question, free_of_charge, reused=True))
            elif self._backend is None:
                self._judgements[key] = self._replay(question, log)
            else:
                self._judgements[key] = self._ask_backend(self._backend, question, log)
        return question.read(self._judgements[key].reply)

    def _replay(self, question: Question, log: list[JudgeCall]) -> RecordedJudgement:
        judgement = self._recordings.judgement(question.prompt) if self._recordings else None
        if judgement is None:
            raise NotRecorded(
                "the judge's reply to this check was not recorded, or the check has changed", RECORD_AGAIN
            )
        log.append(_log_entry(question, judgement))
        problem = _problem_in_reply(question, judgement.reply)
        if problem is not None:
            raise NoVerdict(f"the judge's recorded reply cannot be used: {problem}", RECORD_AGAIN)
        return judgement

    def _ask_backend(self, backend: Backend, question: Question, log: list[JudgeCall]) -> RecordedJudgement:
        attempt = question
        for _ in range(_TRIES):
            answer = _complete(backend, attempt)
            judgement = RecordedJudgement(
                format=FORMAT,
                method=backend.method,
                model=backend.model,
                reply=self._scrub(answer.text),
                tokens=answer.tokens,
            )
            log.append(_log_entry(attempt, judgement))
            problem = _problem_from_server(answer) or _problem_in_reply(question, judgement.reply)
            if problem is None:
                if self._recordings:
                    self._recordings.save_judgement(question.prompt, judgement)
                return judgement
            # At temperature 0 the same prompt would only bring the same reply.
            attempt = question._replace(prompt=f"{question.prompt}\n\nYour last reply could not be used: {problem}.")

        message = "the judge's reply could not be used, twice"
        if not question.confidential:
            message += f": {problem}; it was {quote(judgement.reply, 1000)}"
        if isinstance(problem, CutShort):
            raise NoVerdict(message, "raise --max-output-tokens")
        raise NoVerdict(message, "use a stronger judge model, one that writes JSON")


def _complete(backend: Backend, question: Question) -> Answer:
    try:
        return backend.complete(question.prompt, question.schema)
    except NoVerdict as error:
        reason = _without_server_words(error) if question.confidential else error.message
        raise NoVerdict(f"asking the judge failed: {reason}", error.remedy, error.cause) from None


def _without_server_words(error: NoVerdict) -> str:
    """Why a call failed, for a prompt that a server's error must not quote."""
    left_out = "its words are left out, as they may quote a system prompt"
    if isinstance(error, BackendError):
        if error.summary == error.message:
            return error.message
        return f"{error.summary}; {left_out}"
    if error.cause in (Cause.NOT_RUN, Cause.TIMEOUT):
        return error.message
    return left_out


def _problem_from_server(answer: Answer) -> Unusable | None:
    if answer.cut_short:
        return CutShort(answer.fault)
    if answer.fault:
        return Unusable(answer.fault)
    return None


def _problem_in_reply(question: Question, reply: str) -> Unusable | None:
    try:
        question.read(reply)
    except Unusable as problem:
        return problem
    return None


def _log_entry(question: Question, judgement: RecordedJudgement, reused: bool = False) -> JudgeCall:
    call = JudgeCall(
        method=judgement.method,
        model=judgement.model,
        prompt_version=question.version,
        time=now(),
        tokens=judgement.tokens,
        reused=reused,
    )
    if question.confidential:
        return replace(call, confidential=True)
    return replace(call, prompt=question.prompt, raw_reply=judgement.reply)
