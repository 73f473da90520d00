"""One test and one prompt as a case."""

import json
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import Any

from forjinn_spec.authoring.case_draft import CaseDraft, TurnDraft
from forjinn_spec.authoring.promptfoo.assertions import AssertionConverter, PlacedCheck
from forjinn_spec.authoring.promptfoo.losses import NotCarried, Remarks
from forjinn_spec.authoring.promptfoo.prompts import Chat, Prompt, chat_of
from forjinn_spec.authoring.promptfoo.sources import Sources
from forjinn_spec.authoring.promptfoo.suites import Test
from forjinn_spec.authoring.promptfoo.variables import names_in, text_of, value_text
from forjinn_spec.spec.tree import as_data, as_text, scalars
from forjinn_spec.text import brief, fingerprint, quote, quoted

MARK_LENGTH = 8
_QUESTION_NAMES = ("prompt", "question", "query", "input", "message")
_LONGEST_NAME = 70


@dataclass
class Converted:
    """A case whose checks are not yet known to be valid."""

    outline: CaseDraft  # It has one turn, without checks.
    checks: list[PlacedCheck]
    remarks: Remarks
    mark: str  # It ends the case's name, and stays the same while the test does.

    def draft(self) -> CaseDraft:
        turn = replace(self.outline.turns[0], checks=[each.check for each in self.checks])
        draft = replace(self.outline, turns=[turn])
        if self.remarks.losses:
            losses = [str(loss) for loss in dict.fromkeys(self.remarks.losses)]
            return draft.to_review("not carried over from " + " | ".join(losses))
        if all(check.name == "warn" for check in turn.checks):
            return draft.to_review("the test has no assertion that can fail; add a check")
        return draft


def uses_prompt(test: Test, prompt: Prompt) -> bool:
    """A test may name the labels of the prompts that it is for."""
    if "prompts" not in test.single:
        return True
    labels = [label.text for label in scalars(test.single["prompts"])]
    return any(fnmatchcase(prompt.label, label) or prompt.label.startswith(f"{label}:") for label in labels)


def convert(test: Test, prompt: Prompt | None, question: str, sources: Sources, remarks: Remarks) -> Converted:
    """Without a prompt, a variable is sent: the one named `question`, if that is given."""
    remarks.extend(test.remarks)
    chat = Chat(_variables_as_text(test))  # It stands in for a prompt that cannot be worked out.
    if prompt is None or prompt.messages:
        with remarks.at(prompt.span if prompt else test.span, "prompt"):
            chat = _chat(test, prompt, question, remarks)

    other_keys: dict[str, Any] = {}
    if chat.history:
        other_keys["history"] = list(chat.history)
    if "providerOutput" in test.single:
        output = as_data(test.single["providerOutput"])
        other_keys["given"] = {"answer": output if isinstance(output, str) else json.dumps(output, ensure_ascii=False)}

    converter = AssertionConverter(sources, test.variables, remarks)
    checks = converter.convert(test.assertions, test.single.get("threshold"))
    mark = _mark(test, chat, converter.values)
    description = str(as_text(test.single["description"])) if "description" in test.single else ""
    outline = CaseDraft(
        name=f"{brief(description.strip() or chat.question, _LONGEST_NAME)} [{mark}]",
        turns=[TurnDraft(prompt=chat.question, reference=converter.reference)],
        tags=_tags(test),
        other_keys=other_keys,
    )
    return Converted(outline, checks, remarks, mark)


def _chat(test: Test, prompt: Prompt | None, question: str, remarks: Remarks) -> Chat:
    if prompt:
        chat = chat_of(prompt, test.variables, remarks)
    else:
        name = question or _question_variable(test)
        if name not in test.variables:
            raise NotCarried(f"the test has no variable {quote(name)}")
        chat = Chat(value_text(name, test.variables[name], test.variables))
    if not chat.question.strip():
        raise NotCarried("it is empty")
    prefix = _option_text(test, "prefix")
    suffix = _option_text(test, "suffix")
    return replace(chat, question=prefix + chat.question + suffix)


def _option_text(test: Test, option: str) -> str:
    if option not in test.options:
        return ""
    return text_of(as_data(test.options[option]) or "")


def _question_variable(test: Test) -> str:
    """The one variable that is filled in and is not just there for the assertions."""
    texts = [scalar.text for assertion in test.assertions for scalar in scalars(assertion)]
    for_assertions = {name for text in texts for name in names_in(text)}.difference(_QUESTION_NAMES)
    names = [name for name, value in test.variables.items() if value != ""]
    if len(names) > 1:
        names = [name for name in names if name not in for_assertions] or names
    if not names:
        raise NotCarried("there is none, and the test has no variable to send")
    if len(names) > 1:
        remedy = "import the config that has it, or import into a new file with --question VARIABLE"
        raise NotCarried(f"there is none to join {quoted(names)}; {remedy}")
    return names[0]


def _variables_as_text(test: Test) -> str:
    lines = [f"{name}: {value}" for name, value in test.variables.items()]
    return "\n".join(lines) or "(write the question here)"


def _tags(test: Test) -> list[str]:
    tags = []
    for key, value in test.metadata.items():
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, str | int | float):
                tags.append(brief(f"{key}:{text_of(item)}"))
    return tags


def _mark(test: Test, chat: Chat, values: list[Any]) -> str:
    """Places are no part of it, so a test may move within its file."""
    content = [
        chat.question,
        chat.history,
        test.variables,
        values,
        [as_text(assertion) for assertion in test.assertions],
        {key: as_text(node) for key, node in (test.single | test.options).items()},
    ]
    return fingerprint(json.dumps(content, sort_keys=True), MARK_LENGTH)
