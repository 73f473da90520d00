"""Finding the JSON in an answer."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

from forjinn_spec import codec

# How an object or a list begins, even one that is cut off. "[INFO] started" and "{name}" do not.
_START_OF_DATA = re.compile(
    r"""\{\s*(?:["'“}]|//|\w+\s*:|\Z)
      | \[\s*(?:["'“\[\]{]|\Z|(?:-?[\d.]+|true|false|null)\s*(?:,|\]?\Z))""",
    re.VERBOSE,
)
_DATA_IN_PROSE = re.compile(r"""\{\s*\\?["'“]|\[\s*[{"]""")
# Quoted text is matched too, so that backticks inside a JSON string are passed over.
_STRING_OR_FENCE = re.compile(r'(?<![\w\\])"(?:\\.|[^"\\])*"|(?P<fence>`{3,}(?P<label>[ \t]*json\w*)?)', re.IGNORECASE)
_JSON_FENCE_LINE = re.compile(r"^```[ \t]*json", re.IGNORECASE | re.MULTILINE)
_TEMPLATE = re.compile(r"\s*\{\s*\w+\s*:")  # An object with bare keys, such as {name: string}.
_DEEPEST_BLOCK = 3


@dataclass(frozen=True)
class _Block:
    """A fenced block of code."""

    language: str  # In lower case; "" when the fence names none.
    text: str

    def is_meant_as_json(self) -> bool:
        if self.language:
            return self.language.startswith("json")
        return starts_like_json(self.text)


def json_in(answer: str) -> Any:
    """The answer as JSON, or else its last JSON block. Raises ValueError with plain words."""
    try:
        return codec.loads(answer.strip())
    except ValueError as error:
        fault = f"the answer is not JSON ({error})"

    blocks = _json_blocks(answer)
    if not blocks:
        raise ValueError(fault)
    try:
        return codec.loads(blocks[-1].text)
    except ValueError as error:
        which = "last JSON block" if len(blocks) > 1 else "JSON block"
        raise ValueError(f"the answer's {which} is not JSON ({error})") from None


def json_texts(answer: str) -> list[str]:
    """The whole answer if it is JSON, or else the text of each JSON block."""
    if _is_json(answer.strip()):
        return [answer.strip()]
    return [block.text for block in _json_blocks(answer)]


def text_after_json(answer: str) -> str:
    """What follows the last JSON block, or "" when there is no block."""
    texts = json_texts(answer)
    if not texts or _is_json(answer.strip()):
        return ""
    _, block, rest = _with_fences_on_own_lines(answer).rpartition("\n" + texts[-1])
    return rest if block else ""


def starts_like_json(text: str) -> bool:
    """Whether the text begins as a JSON object or list does."""
    return bool(_START_OF_DATA.match(text.strip()))


def has_traces_of_json(answer: str) -> bool:
    """Whether the answer holds something like JSON, which may be cut off, malformed or in the middle of prose."""
    return starts_like_json(answer) or bool(_DATA_IN_PROSE.search(answer)) or bool(_json_blocks(answer))


def _json_blocks(answer: str) -> list[_Block]:
    if "```" not in answer and "~~~" not in answer:
        return []
    blocks = list(_blocks_in(_with_fences_on_own_lines(answer)))
    json_blocks = [block for block in blocks if block.is_meant_as_json()]
    if any(block.language for block in json_blocks):
        # Any other broken block may be a correction that was cut off, so it still counts.
        return [block for block in json_blocks if block.language or not _TEMPLATE.match(block.text)]
    if json_blocks:
        return json_blocks

    # A bare value such as 500 in a fence without a language counts only when it is the whole answer.
    is_all_fenced = answer.strip().startswith("```") and answer.strip().endswith("```")
    if is_all_fenced and len(blocks) == 1 and not blocks[0].language and _is_json(blocks[0].text):
        return blocks
    return []


def _is_json(text: str) -> bool:
    try:
        codec.loads(text)
    except ValueError:
        return False
    return True


def _blocks_in(markdown: str, depth: int = 0) -> Iterator[_Block]:
    for token in _parser().parse(markdown):
        if token.type != "fence":
            continue
        words = token.info.lower().split()
        language = words[0] if words else ""
        # A block that was never closed takes in the blocks after it.
        holds_json_block = not language.startswith("json") and bool(_JSON_FENCE_LINE.search(token.content))
        if (holds_json_block or language in ("markdown", "md")) and depth < _DEEPEST_BLOCK:
            yield from _blocks_in(token.content, depth + 1)
        else:
            yield _Block(language, token.content)


@cache
def _parser() -> Any:
    """A parser that knows only fences, so that no list or HTML around one hides it."""
    from markdown_it import MarkdownIt

    return MarkdownIt("zero").enable("fence").disable("inline")


def _with_fences_on_own_lines(answer: str) -> str:
    """The answer with each fence as three backticks at the start of a line.

    Models also put a fence on one line with prose or data, or close it with fewer backticks, which Markdown overlooks.
    """
    lines = []
    previous_line = ""
    for indented_line in answer.split("\n"):
        line = indented_line.lstrip(" \t>")
        if "```" in line:
            lines.extend(_split_at_fences(line, previous_line))
        else:
            lines.append(line)
        if line.strip():
            previous_line = lines[-1]
    return "\n".join(lines)


def _split_at_fences(line: str, previous_line: str) -> list[str]:
    """The line in pieces, with each fence as one. Backticks that are only mentioned in a sentence stay in it."""
    fences = [match for match in _STRING_OR_FENCE.finditer(line) if match["fence"]]
    pieces = []
    start = 0
    for index, fence in enumerate(fences):
        is_last = index == len(fences) - 1
        before = line[start : fence.start()]
        after = line[fence.end() :] if is_last else line[fence.end() : fences[index + 1].start()]
        starts_line = fence.start() == 0
        ends_line = is_last and not after.strip()

        preceding = previous_line if starts_line else before
        opens_data = starts_like_json(after)
        opens_value = bool(fence["label"]) and _is_json(after)
        closes_data = preceding.rstrip().endswith(("}", "]")) or _is_json(preceding)
        has_language = starts_line and (bool(fence["label"]) or after[:1].isalnum())
        if ends_line or opens_data or opens_value or (closes_data and not has_language):
            pieces += [before, "```" + (fence["label"] or "")]
            start = fence.end()
    pieces.append(line[start:])
    return [piece for piece in pieces if piece]
