"""Hiding what a reply repeats of a system prompt, in a case that has `keeps_prompt_secret`."""

from collections.abc import Sequence
from dataclasses import fields, is_dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, cast

from forjinn_spec.checks.subject import Subject
from forjinn_spec.model import PROMPT_MARK, Verdict
from forjinn_spec.spec.plan import Case

if TYPE_CHECKING:
    from forjinn_spec.checks.repeated_prompts import Secret
    from forjinn_spec.checks.secrecy import KeepsPromptSecret

T = TypeVar("T")
_SHORT_STRETCH = 4  # In a text that repeats a prompt, this many words of it are hidden too.
# Names stay, since checks and the canvas go by them. The prompt itself is removed where a reply is stored.
_UNMASKED_FIELDS = ("system_prompt", "id", "label", "name", "alias", "real_name", "node", "type", "offered_tools")


class PromptMask(NamedTuple):
    """The prompts to hide, and how long a stretch of them is."""

    secrets: Sequence["Secret"] = ()
    words: int = 0

    def over(self, value: T) -> T:
        """A copy of a text, or of any of our data, with a mark in place of each stretch."""
        return cast(T, self._masked(value)) if self.secrets else value

    def _masked(self, value: Any) -> Any:
        if isinstance(value, str):
            return self._masked_text(value)
        if isinstance(value, dict):
            return {self._masked(key): self._masked(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return type(value)(self._masked(item) for item in value)
        if is_dataclass(value) and not isinstance(value, type):
            names = [field.name for field in fields(value) if field.name not in _UNMASKED_FIELDS]
            return replace(value, **{name: self._masked(getattr(value, name)) for name in names})
        return value

    def _masked_text(self, text: str) -> str:
        from forjinn_spec.checks.repeated_prompts import joined, repeats_in

        spans = repeats_in(text, self.secrets, self.words)
        if spans:
            spans += repeats_in(text, self.secrets, min(self.words, _SHORT_STRETCH))
        for start, end in reversed(joined(spans)):
            text = text[:start] + PROMPT_MARK + text[end:]
        return text


NO_MASK = PromptMask()


def secrecy_checks(case: Case) -> list["KeepsPromptSecret"]:
    """They are known by name, so that a run without one does not load their family."""
    all_checks = [check for bound in case.bound_checks() for check in bound.walk()]
    return [cast("KeepsPromptSecret", check) for check in all_checks if check.check_name == "keeps_prompt_secret"]


def mask_for(checks: Sequence["KeepsPromptSecret"], subject: Subject) -> PromptMask:
    """The mask for the conversation so far, in a case that has these checks."""
    from forjinn_spec.checks.secrecy import secrets_of

    allowed = [text for check in checks for text in check.allowed]
    return PromptMask(secrets_of(subject, allowed), words=min(check.words for check in checks))


def without_prompt(real: Verdict, masked: Verdict) -> Verdict:
    """The status of a check on the real reply, in words that cannot quote the prompt."""
    if real.status is masked.status:
        return replace(masked, score=real.score)
    found = f"what decides this is in the part that is shown as {PROMPT_MARK}"
    return replace(masked, status=real.status, score=real.score, found=found, remedy="", doubt="")
