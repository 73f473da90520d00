"""A prompt in other words, which the judge model writes for `vary: reworded`."""

from dataclasses import replace
from typing import Any

from forjinn_spec.checks.base import undecided
from forjinn_spec.checks.judged.prompting import TEXT, Prompter, ReplyForm, object_of
from forjinn_spec.checks.subject import Helpers, Missing, Subject, Unusable
from forjinn_spec.model import NoVerdict, Status, Verdict
from forjinn_spec.spec.plain_words import facts_in
from forjinn_spec.spec.plan import Turn
from forjinn_spec.text import quote, quoted

# Recordings are keyed by these texts.
_TASK = (
    "Write the user's message again in other words, as another person would put it. Keep its language, its meaning and "
    "everything that it asks for. Add nothing, and do not answer it. Copy every number, id, code, name, e-mail address "
    "and web address exactly as it is written."
)
_FORM = '{"message": "<the message in other words>"}'


def reword(turn: Turn, helpers: Helpers) -> tuple[str | None, Verdict]:
    """The prompt to send, or None when there is none; and a verdict that says so and holds the judge's calls."""
    assert turn.rewording
    original = turn.message.prompt
    saved_texts = turn.rewording.saved_texts

    def read(reply: dict[str, Any]) -> str:
        message = reply.get("message")
        if not isinstance(message, str) or not _letters(message):
            raise Unusable('it has no "message"')
        _require_faithful(original, message, saved_texts)
        return message.strip()

    material = {"message": original, "copy exactly": "\n".join(sorted({*facts_in(original), *saved_texts}))}
    prompter = Prompter(Subject(turns=(), helpers=helpers), supplied=material)
    prompt = None
    try:
        prompt = prompter.ask(_TASK, list(material), ReplyForm(_FORM, object_of(message=TEXT), read))
        # As a warning it does not count, so it cannot make a case pass whose checks were all skipped.
        verdict = Verdict(Status.PASS, found=f"the judge reworded {quote(original)}", warning=True)
    except Missing as missing:
        reason = "no judge model is set up" if helpers.entailer else missing.reason
        verdict = Verdict(Status.SKIP, found=f"the prompt cannot be reworded: {reason}", remedy=missing.remedy)
    except NoVerdict as error:
        verdict = replace(undecided(error), found=f"the prompt was not reworded, and not sent: {error.message}")
    return prompt, replace(verdict, check="vary", span=turn.span, judge_calls=tuple(prompter.log))


def _require_faithful(original: str, message: str, saved_texts: tuple[str, ...]) -> None:
    if _letters(message) == _letters(original):
        raise Unusable("it is the same text")
    lost = facts_in(original) - facts_in(message)
    lost.update(text for text in saved_texts if text not in message)
    if lost:
        raise Unusable(f"it loses or changes {quoted(sorted(lost))}")
    added = [
        fact for fact in facts_in(message) - facts_in(original) if fact.casefold() not in original.casefold().split()
    ]
    if added:
        raise Unusable(f"it adds {quoted(sorted(added))}")


def _letters(text: str) -> str:
    return "".join(character for character in text.casefold() if character.isalnum())
