"""Small helpers for text that people read: cutting, quoting, listing, suggesting and making it safe to show."""

import difflib
import hashlib
import json
import re
from collections.abc import Iterable

# Controls, lone surrogates, non-characters and the marks that reorder a line.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """The text with whatever could break XML or steer a terminal replaced by a visible escape."""
    return _UNSAFE.sub(_escape, text.replace("\r\n", "\n"))


def _escape(match: re.Match[str]) -> str:
    return match[0].encode("unicode_escape").decode("ascii")


def fingerprint(text: str, length: int = 64) -> str:
    """The start of the text's SHA-256. Recordings, reports and shards depend on it, so it may never change."""
    return hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()[:length]


def clip(text: str, limit: int) -> str:
    """The text up to a limit, with a note of how much was cut."""
    if len(text) <= limit:
        return text
    return f"{text[:limit]}… [{len(text) - limit:,} more characters cut]"


def brief(text: str, limit: int = 80) -> str:
    """The start of a text, on one line."""
    start = text[: limit * 4]  # The text may be huge. This leaves room for white space to collapse.
    line = " ".join(start.split())
    if len(start) == len(text) and len(line) <= limit:
        return line
    return line[: limit - 1] + "…"


def quote(text: str, limit: int = 200) -> str:
    """The start of a text, on one line and in quotation marks."""
    return f'"{brief(text, limit)}"'


def show(value: object, limit: int = 200) -> str:
    """Data as it would be written in JSON."""
    return brief(json.dumps(value, ensure_ascii=False, default=str), limit)


def listing(items: Iterable[str], last: str = "and", limit: int = 12) -> str:
    """A list in words, such as "a, b and c". `last` is the word before the last item."""
    names = list(items)
    if len(names) > limit:
        names = [*names[:limit], f"{len(names) - limit} more"]
    if not names:
        return "none"
    if len(names) == 1:
        return names[0] or "none"
    return f"{', '.join(names[:-1])} {last} {names[-1]}"


def quoted(items: Iterable[str], last: str = "and") -> str:
    """A list in words, with each item in quotation marks."""
    return listing([quote(item) for item in items], last)


def count(number: float, noun: str) -> str:
    """A number with its noun, such as "1 case" or "2 cases"."""
    ending = "" if number == 1 else "s"
    return f"{figure(number)} {noun}{ending}"


def figure(number: float) -> str:
    """A number with commas between thousands, and up to six decimals."""
    return f"{number:,.6f}".rstrip("0").rstrip(".")


def percent(share: float | None) -> str:
    """A share from 0 to 1 as a percentage, with at most one decimal."""
    if share is None:
        return "n/a"
    if share < 1:
        share = min(share, 0.999)  # Rounding must not show a failure as 100%.
    return f"{share:.1%}".replace(".0%", "%")


def squash(name: str) -> str:
    """A name without its case and separators, so that `Tool Order` equals `tool_order`."""
    return re.sub(r"[\W_]+", "", name).casefold()


def nearest(name: str, known: Iterable[str], cutoff: float = 0.7) -> str | None:
    """The known name that is most like this one, if their likeness reaches `cutoff` (0 to 1)."""
    by_key = {squash(candidate): candidate for candidate in known}
    close = difflib.get_close_matches(squash(name[:200]), by_key, n=1, cutoff=cutoff)
    return by_key[close[0]] if close else None


def did_you_mean(name: str, known: Iterable[str], otherwise: str = "") -> str:
    """A question that suggests the nearest known name, or `otherwise` when none is near."""
    close = nearest(name, known)
    return f'did you mean "{close}"?' if close else otherwise
