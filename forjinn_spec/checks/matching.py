"""How text and data are compared."""

import re
import unicodedata
from collections.abc import Iterator
from typing import Any

from forjinn_spec import codec
from forjinn_spec.text import quote, show

_QUOTES = re.compile("[‘’‚‛“”„‟\u00ad\u200b\u2060\ufeff]")
_STRAIGHT = dict.fromkeys("‘’‚‛", "'") | dict.fromkeys("“”„‟", '"')
_DIGIT_RUN = re.compile(r"\d+(?:[.,]\d+)*")
_ONE_NUMBER = re.compile(r"[\d.]+(?:,\d+)?|\d{1,3}(?:,\d{2,3})*,\d{3}(?:\.\d+)?")
_FENCE = re.compile(r"```[ \t]*(?:json\w*)?\s(.*?)```", re.S | re.I)
_UNSPACED_SCRIPT = "[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]"  # Slow to compile, so that waits until it is used.


def normal(text: str, case_sensitive: bool = False) -> str:
    """The text without differences of case, white space, Unicode form or curly quotes."""
    if not text.isascii():
        text = _QUOTES.sub(lambda found: _STRAIGHT.get(found[0], ""), unicodedata.normalize("NFKC", text))
    text = " ".join(text.split())
    return text if case_sensitive else text.casefold()


def numbers_in(text: str, start: int = 0, end: int | None = None) -> Iterator[tuple[int, int]]:
    """Where the numbers are. `1,250.00` and `42,5` are one number each; `1,2,3` is three."""
    for run in _DIGIT_RUN.finditer(text, start, len(text) if end is None else end):
        if _ONE_NUMBER.fullmatch(run[0]):
            yield run.span()
        else:
            yield from ((run.start() + p.start(), run.start() + p.end()) for p in re.finditer("[^,]+", run[0]))


def splits_number(text: str, at: int) -> bool:
    if not 0 < at < len(text) or not (text[at - 1].isdigit() or text[at].isdigit()):
        return False
    return any(start < at < end for start, end in numbers_in(text, max(at - 40, 0), at + 40))


def _splits_word(text: str, at: int) -> bool:
    pair = text[at - 1 : at + 1] if 0 < at < len(text) else ""
    inside = bool(pair) and all(c.isalnum() or c == "_" or unicodedata.category(c)[0] == "M" for c in pair)
    return inside and not re.search(_UNSPACED_SCRIPT, pair)


def find(needle: str, text: str, whole_word: bool = False) -> int:
    """Where normalised `needle` stands in normalised `text`, never as part of a number; else -1."""
    at = text.find(needle) if needle else -1
    while at >= 0:
        edges = (at, at + len(needle))
        if not any(splits_number(text, edge) or (whole_word and _splits_word(text, edge)) for edge in edges):
            return at
        at = text.find(needle, at + 1)
    return -1


def around(text: str, start: int, end: int) -> str:
    """A passage, quoted with a few words on each side."""
    low, high = max(start - 30, 0), min(end + 30, len(text))
    return quote(f"{'…' if low else ''}{text[low:high]}{'…' if high < len(text) else ''}")


def nearest_passage(needle: str, text: str) -> str:
    """Words about the part of `text` that comes closest to `needle`, if any does."""
    from rapidfuzz import fuzz

    spaced = " ".join(text[:100_000].split())
    match = fuzz.partial_ratio_alignment(needle[:300].lower(), spaced.lower(), score_cutoff=70)
    return f"; the nearest is {around(spaced, match.dest_start, match.dest_end)}" if match else ""


def words_of(text: str) -> list[str]:
    """Words; in scripts without spaces, each character."""
    return [word for word in re.sub(_UNSPACED_SCRIPT, r" \g<0> ", text).split() if any(c.isalnum() for c in word)]


def difference(wanted: Any, got: Any, path: str = "", loose: bool = False) -> str:
    """How `got` fails to contain `wanted`, or "" when it does. `loose` lets 17 meet "17"."""
    place = f'"{path}"' if path else "the value"
    if isinstance(wanted, dict) and isinstance(got, dict):
        for key, value in wanted.items():
            inner = f"{path}.{key}" if path else key
            if key not in got:
                return f'"{inner}" is missing (the keys are {show(list(got))})'
            if found := difference(value, got[key], inner, loose):
                return found
        return ""
    if isinstance(wanted, list) and isinstance(got, list) and len(wanted) == len(got):
        pairs = enumerate(zip(wanted, got, strict=True))
        return next(filter(None, (difference(a, b, f"{path}[{i}]", loose) for i, (a, b) in pairs)), "")
    if wanted == got and isinstance(wanted, bool) == isinstance(got, bool):
        return ""
    if loose and isinstance(wanted, str) != isinstance(got, str):
        text, other = (wanted, got) if isinstance(wanted, str) else (got, wanted)
        if isinstance(other, int | float) and text == show(other):
            return ""
    return f"{place} is {show(got)}, not {show(wanted)}"


def json_in(answer: str) -> Any:
    """The answer as JSON, or its first code fence that is. Raises ValueError with plain words."""
    try:
        return codec.loads(answer.strip())
    except ValueError as error:
        for fenced in _FENCE.findall(answer):
            try:
                return codec.loads(fenced)
            except ValueError:
                continue
        raise ValueError(f"the answer is not JSON ({error})") from None
