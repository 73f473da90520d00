"""Building the prompts for a judge, with everything that was said marked as data.

Recordings are keyed by a prompt's text, so a change of one byte needs a new edition: see `edition.py`.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from forjinn_spec.checks.judged import replies
from forjinn_spec.checks.judged.edition import NEWEST, Edition
from forjinn_spec.checks.judged.inputs import MATERIAL
from forjinn_spec.checks.subject import Judge, Missing, Question, Subject
from forjinn_spec.model import JudgeCall
from forjinn_spec.text import fingerprint

SET_A_JUDGE = "set `judge:` in forjinn.yaml: {chatflow: ID}, {openai: {model: …}} or {anthropic: {model: …}}"
TEXT: dict[str, Any] = {"type": "string"}


def object_of(**properties: Any) -> dict[str, Any]:
    """The JSON Schema of an object with exactly these properties."""
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _digest(*parts: str) -> str:
    return fingerprint("\0".join(parts), 8)


@dataclass(frozen=True)
class ReplyForm:
    """The reply that a judge is asked for."""

    description: str  # The form in words, which ends the prompt.
    schema: dict[str, Any]  # The same as a JSON Schema, for servers that can enforce one.
    read: Callable[[dict[str, Any]], Any]  # Turns the judge's JSON into a value, or raises Unusable.


@dataclass(frozen=True)
class Prompter:
    """Asks the judge one check's questions about one subject."""

    subject: Subject
    # Material from the check's options or from an earlier call. It replaces the subject's part of the same name.
    supplied: Mapping[str, str] = field(default_factory=dict)
    # Every call so far. Copies of a prompter share the list.
    log: list[JudgeCall] = field(default_factory=list)
    # Whether the prompts hold a system prompt, and so must stay out of reports.
    confidential: bool = False
    # The edition of the prompts. It is an earlier one only under replay.
    edition: Edition = NEWEST

    def with_material(self, name: str, text: str) -> "Prompter":
        """A copy that can show this text under this name."""
        return replace(self, supplied={**self.supplied, name: text})

    def material(self, names: Sequence[str]) -> dict[str, str]:
        """The named parts that are not empty. Raises Missing for one that the subject lacks."""
        parts = {}
        for name in names:
            text = self.supplied[name] if name in self.supplied else MATERIAL[name](self.subject)
            if text:
                parts[name] = text
        return parts

    def sentences(self, text: str) -> list[str]:
        """The sentences of a text, as this edition splits them."""
        return self.edition.sentences(text)

    def require_judge(self) -> Judge:
        """The judge model. Raises Missing when there is none, or only the local judge."""
        helpers = self.subject.helpers
        if helpers.judge is not None:
            return helpers.judge
        if helpers.entailer is not None:
            raise Missing("the local judge cannot decide this check", SET_A_JUDGE)
        raise Missing("no judge is set up", SET_A_JUDGE)

    def ask(self, task: str, shows: Sequence[str], form: ReplyForm) -> Any:
        """The value read from the judge's reply. `shows` names the material that goes with the task."""
        parts = self.material(shows)
        judge = self.require_judge()
        # The mark is a digest of the material, so the material cannot hold its own closing tag.
        mark = _digest(*parts.values())
        tagged = "\n\n".join(f'<data-{mark} name="{name}">\n{text}\n</data-{mark}>' for name, text in parts.items())

        def read(raw_reply: str) -> Any:
            return form.read(replies.final_object(raw_reply, tagged))

        question = Question(
            prompt=self.edition.template.format(task=task, mark=mark, material=tagged, form=form.description),
            schema=form.schema,
            version=_digest(self.edition.template, task, form.description),
            read=read,
            confidential=self.confidential,
        )
        return judge.ask(question, self.log)
