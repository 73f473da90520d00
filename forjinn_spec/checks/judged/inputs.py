"""What a judge can be shown of a conversation."""

import re
from collections.abc import Callable, Iterable, Sequence

from forjinn_spec.checks.subject import Missing, Subject
from forjinn_spec.model import Exchange, ToolCall
from forjinn_spec.text import show

_SENTENCE_END = re.compile(r"(?<=[.!?…])([\"'”’)]*(?: ?\[\d[\d, ]*\])*)\s+(?!\[\d)|(?<=[。！？])()|\s*\n\s*")
_NO_END = re.compile(r"(?i)(?:\b(?:mr|mrs|ms|dr|st|prof|vs|no|inc|ltd|jr|e\.g|i\.e|[a-z])|^\W*\d{1,2}) ?\.$")
_WHOLE = 10**9


def sentences(text: str) -> list[str]:
    """Split here and not by the judge, so that it cannot leave one out. A citation stays with its sentence."""
    found, start = [], 0
    for end in _SENTENCE_END.finditer(text):
        stop = end.end(1) if end[1] else end.start()
        if "\n" in end[0] or not _NO_END.search(text[max(start, stop - 12) : stop]):
            found.append(text[start:stop].strip())
            start = end.end()
    found.append(text[start:].strip())
    return [sentence for sentence in found if any(c.isalnum() for c in sentence)] or [text.strip()]


def numbered(items: Iterable[str]) -> str:
    return "\n".join(f"[{number}] {item}" for number, item in enumerate(items, 1))


def call_text(call: ToolCall) -> str:
    result = f"failed: {call.error}" if call.error else f"returned: {call.output}"
    return f"{call.name}({show(call.arguments, _WHOLE)}) {result}"


def transcript(turns: Sequence[Exchange], tools: bool = False) -> str:
    lines = []
    for turn in turns:
        lines += [f"User: {turn.prompt}"] * bool(turn.prompt)
        lines += [f"Tool call: {call_text(call)}" for call in turn.reply.tools if tools]
        lines.append(f"Agent: {turn.reply.answer}")
    return "\n".join(lines)


def _question(subject: Subject) -> str:
    if not subject.prompt.strip():
        raise Missing("there is no question to hold the answer against", "add `prompt:` beside it")
    return subject.prompt


def visible_tools(subject: Subject) -> list[ToolCall]:
    if subject.hidden:
        raise Missing(subject.hidden, "test the flow that makes the calls")
    return subject.tools


def _offered(subject: Subject) -> str:
    names = dict.fromkeys(name for reply in subject.replies for name in reply.offered_tools or ())
    if not names and not visible_tools(subject):
        raise Missing("the agent had no tools", "use this check on an Agent node that has some")
    return ", ".join(names)


def _steps(subject: Subject) -> str:
    steps = [f"Tool call: {call_text(call)}" for call in visible_tools(subject)]
    steps += [f"Node {n.label} gave: {n.output}" for reply in subject.replies for n in reply.nodes or () if n.model]
    return numbered(steps) or "(none: the agent answered directly)"


def _system_prompt(subject: Subject) -> str:
    if not subject.reply.system_prompt:
        raise Missing("the reply shows no system prompt", "list the instructions after the check's name")
    return subject.reply.system_prompt


# What gives "" is left out of the prompt; what a check cannot do without raises Missing.
MATERIAL: dict[str, Callable[[Subject], str]] = {
    "answer": lambda subject: subject.answer,
    "question": _question,
    "user message": lambda subject: subject.prompt,
    "earlier messages": lambda subject: transcript((*subject.earlier, *subject.turns[:-1])),
    "conversation": lambda subject: transcript((*subject.earlier, *subject.turns)),
    "conversation with tool calls": lambda subject: transcript((*subject.earlier, *subject.turns), tools=True),
    "sources": lambda subject: numbered(subject.sources),
    "reference": lambda subject: subject.reference,
    "tools on offer": _offered,
    "steps": _steps,
    "system prompt": _system_prompt,
}
