"""A config's prompts, and the message that each makes of a test's variables."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from forjinn_spec.authoring.promptfoo.losses import NotCarried, Remarks
from forjinn_spec.authoring.promptfoo.sources import DATA_SUFFIXES, FILE, Sources
from forjinn_spec.authoring.promptfoo.variables import Variables, fill, has_own_words, names_in
from forjinn_spec.diagnostics import Span
from forjinn_spec.spec.tree import Map, Node, Scalar, Seq, as_data
from forjinn_spec.text import quote

_FILE_NAME = re.compile(r"[^\s{}]+\.(txt|md|j2|jsonl?|ya?ml|csv|py|[cm]?[jt]s|sh|rb)(:[\w.]+)?")
_ELSEWHERE = re.compile(r"(exec:|(portkey|langfuse|helicone)://)")
_SEPARATOR = re.compile(r"^---[ \t]*\r?$", re.MULTILINE)
_SPEAKERS = {"user": "user", "assistant": "agent"}
_WRAPPED_NOTE = (
    "A prompt wraps its variables in words of its own. The whole text is sent as the user's message. "
    "If the flow holds those instructions already, import into a new file with --question VARIABLE."
)
_SYSTEM_NOTE = "The system messages of chat prompts were left out: the flow's own system prompt applies."


@dataclass(frozen=True)
class Prompt:
    """A template for what is sent."""

    span: Span
    messages: tuple[tuple[str, str], ...] = ()  # Each role with its text. Empty when it could not be read.
    label: str = ""


@dataclass(frozen=True)
class Chat:
    """What a case sends."""

    question: str
    history: tuple[dict[str, str], ...] = ()


def read_prompts(node: Node, sources: Sources, remarks: Remarks) -> list[tuple[Prompt, Remarks]]:
    """Each prompt, with what was lost in reading it."""
    entries: list[Node] = [node]
    with remarks.at(node.span, "prompts"):
        node = sources.resolve(node)
    if isinstance(node, Seq):
        entries = node.items
    elif isinstance(node, Map) and "raw" not in node.values and "id" not in node.values:
        entries = list(node.keys.values())  # Files, each with its label.

    prompts = []
    for entry in entries:
        own_remarks = Remarks()
        found = [Prompt(entry.span)]
        with own_remarks.at(entry.span, "prompt"):
            found = _prompts_of(sources.resolve(entry), sources)
        prompts += [(prompt, own_remarks) for prompt in found]
    return prompts


def _prompts_of(entry: Node, sources: Sources) -> list[Prompt]:
    span = entry.span
    label = ""
    if isinstance(entry, Map):
        written = entry.text("raw") or entry.text("id")
        label = entry.text("label") or entry.text("id")
    elif isinstance(entry, Scalar):
        written = entry.text
    else:
        return [Prompt(span, _messages(as_data(entry)))]
    if _ELSEWHERE.match(written):
        raise NotCarried("it comes from a program or a service, which is not called")
    if not written.startswith(FILE) and not _FILE_NAME.fullmatch(written):
        return [Prompt(span, _messages_in_text(written), label)]
    prompts = []
    for path in sources.paths(written, span):
        prompts += [Prompt(span, messages, label) for messages in _messages_in_file(path, sources)]
    if not prompts:
        raise NotCarried("its file is empty")
    return prompts


def _messages_in_file(path: Path, sources: Sources) -> list[tuple[tuple[str, str], ...]]:
    suffix = path.suffix.lower()
    if suffix in DATA_SUFFIXES:
        data = as_data(sources.tree(path))
        return [_messages(line) for line in data] if suffix == ".jsonl" else [_messages(data)]
    text = sources.text(path)
    texts = _SEPARATOR.split(text) if suffix == ".txt" else [text]
    return [_messages_in_text(each.strip()) for each in texts if each.strip()]


def _messages_in_text(text: str) -> tuple[tuple[str, str], ...]:
    if not re.match(r'\s*(\[\s*\{\s*"(role|content)"|\[\s*\{%|- role:)', text):
        return (("user", text),)
    try:
        return _messages(json.loads(text))
    except (ValueError, RecursionError):
        raise NotCarried("its list of messages is not plain JSON") from None


def _messages(data: Any) -> tuple[tuple[str, str], ...]:
    if not isinstance(data, list) or not data:
        raise NotCarried("it is not a list of messages")
    messages = []
    for message in data:
        if not isinstance(message, dict) or not isinstance(message.get("content"), str):
            raise NotCarried("one of its messages is not plain text")
        messages.append((str(message.get("role")), message["content"]))
    return tuple(messages)


def chat_of(prompt: Prompt, variables: Variables, remarks: Remarks) -> Chat:
    """Raises NotCarried when there is no question to send."""
    *earlier, (last_role, question) = prompt.messages
    if last_role != "user":
        raise NotCarried("its last message is not the user's")
    history = []
    for role, text in earlier:
        if role in _SPEAKERS:
            history.append({_SPEAKERS[role]: fill(text, variables)})
        elif role not in ("system", "developer"):
            remarks.lose(f"prompt: a message with the role {quote(role)} cannot be sent", prompt.span)
        elif names_in(text):
            remarks.lose("prompt: its system message holds variables, which the flow does not get", prompt.span)
        else:
            remarks.notes.append(_SYSTEM_NOTE)
    chat = Chat(fill(question, variables), tuple(history))
    if has_own_words(question):
        remarks.notes.append(_WRAPPED_NOTE)
    return chat
