"""An error's text without the parts that vary from case to case."""

import re
from collections.abc import Iterable

BLANK = "…"
_SHORTEST_PROMPT = 8  # A shorter one may be in the error by chance.
_MOST_CHARACTERS = 2_000
_SHORTEST_CUT = 250  # A server's message is cut no earlier than this.
_SHARE_KEPT_BEFORE_A_CUT = 0.6
_PROMPT = "[the prompt]"

# What tells one error from another, although it has digits or is in quotation marks.
_TELLING = r"""
    \b(?:http|status|code|errno|error|sqlstate)["':=(\ ]{1,4}[45]\d\d\b(?![.,-]?\d)
  | \b(?:status|code|errno|sqlstate)["':=(\ ]{1,4}-?\d{1,5}\b(?![.,-]?\d)
  | (?:^|(?<=:\ ))[45]\d\d(?=\ [a-z])
  | \b(?:node|model|tool)\ (?:"[^"]{1,80}"|'[^']{1,80}'|`[^`]{1,80}`)
  | \bmodel:?\ [a-z][\w.-]*
  | \b[a-z]+Agentflow_\d+
  | \b\d{1,3}(?:\.\d{1,3}){3}\b
"""
_VARYING = r"""
    \b[\w.+-]{1,64}@[\w-]+\.[\w.-]*\w
  | \b(?:req|call|chatcmpl|msg|run|resp|toolu)[_-][a-z0-9]{16,}
  | \b[0-9a-f]{8,}(?:-[0-9a-f]{4,})*\b(?![.,:-]\d)
  | \b(?:mon|tue|wed|thu|fri|sat|sun),?\ (?:\d\d?\ [a-z]{3}|[a-z]{3}\ \d\d?)\b
"""
_WORD = r"\w+(?:(?:-|(?<=\d)[.,:+](?=\d))\w+)*"
# These two are slow to compile, so that waits until a run has an error.
_PARTS = f"(?ix)(?P<telling>{_TELLING})|(?P<varying>{_VARYING})|{_WORD}"
_QUOTATION = f"""(?ix)(?P<telling>{_TELLING})|"[^"]*"|(?<!\\w)'[^']*'"""
_NAME_WITH_A_DIGIT = re.compile(r"[a-z][a-z_-]*[a-z]\d[a-z_-]*|[a-z]+-\d[a-z][a-z-]*")  # oauth2, search_v2, gpt-4o
_PATH = re.compile(r"(?<=,) [^,()→]+ → .*(?=\)$)")  # The way to a crash, which closes its message.
_UNIT = re.compile(f"(?<={BLANK} )(second|minute|attempt|token|time|character|byte)s?\\b")


def error_pattern(error: str, prompts: Iterable[str] = ()) -> str:
    """The error with a blank for each id, time, port, number and path, and without the case's own prompts.

    Status codes, hosts, and the names of nodes, tools and models stay.
    """
    text = error
    for prompt in prompts:
        if len(prompt) >= _SHORTEST_PROMPT:
            text = text.replace(prompt, _PROMPT)
    text = " ".join(text[:_MOST_CHARACTERS].split())
    cut = text.find(BLANK, _SHORTEST_CUT)
    if cut < 0:
        return _with_blanks(text)
    # The last words before a cut depend on the length of the ids that come earlier.
    start = _with_blanks(text[:cut])[: int(cut * _SHARE_KEPT_BEFORE_A_CUT)]
    return start + _with_blanks(text[cut:])


def without_quotations(pattern: str) -> str:
    """The pattern with a blank for each text that it quotes."""
    return re.sub(_QUOTATION, lambda part: part["telling"] or f'"{BLANK}"', pattern)


def _with_blanks(text: str) -> str:
    pattern = re.sub(_PARTS, _blank_if_varying, _PATH.sub(f" {BLANK}", text))
    return _UNIT.sub(r"\1s", pattern)


def _blank_if_varying(part: re.Match[str]) -> str:
    text = part[0]
    if part["telling"]:
        return text
    if part["varying"]:
        return BLANK
    has_digit = any(character.isdigit() for character in text)
    if has_digit and not _NAME_WITH_A_DIGIT.fullmatch(text):
        return BLANK
    return text
