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
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def fingerprint(text: str, length: int = 64) -> str:
    """The start of the text's SHA-256. Recordings, reports and shards depend on it, so it may never change."""
    return hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()[:length]


def clip(text: str, limit: int) -> str:
    """Cut long evidence, and say how much was cut."""
    return text if len(text) <= limit else f"{text[:limit]}… [{len(text) - limit:,} more characters cut]"


def brief(text: str, limit: int = 80) -> str:
    """The start of a text, on one line."""
    line = " ".join(text[: limit * 4].split())
    return line if len(line) <= limit and len(text) <= limit * 4 else line[: limit - 1] + "…"


def quote(text: str, limit: int = 200) -> str:
    return f'"{brief(text, limit)}"'


def show(value: object, limit: int = 200) -> str:
    """Data as it would be written in JSON."""
    return brief(json.dumps(value, ensure_ascii=False, default=str), limit)


def listing(items: Iterable[str], last: str = "and", limit: int = 12) -> str:
    names = list(items)
    if len(names) > limit:
        names = [*names[:limit], f"{len(names) - limit} more"]
    return f"{', '.join(names[:-1])} {last} {names[-1]}" if len(names) > 1 else "".join(names) or "none"


def quoted(items: Iterable[str], last: str = "and") -> str:
    return listing(map(quote, items), last)


def count(number: float, noun: str) -> str:
    return f"{figure(number)} {noun}{'' if number == 1 else 's'}"


def figure(number: float) -> str:
    return f"{number:,.6f}".rstrip("0").rstrip(".")


def percent(share: float | None) -> str:
    if share is None:
        return "n/a"
    # Rounding must not show a failure as 100%.
    return f"{min(share, 0.999) if share < 1 else share:.1%}".replace(".0%", "%")


def squash(name: str) -> str:
    """A name without its case and separators, so that `Tool Order` meets `tool_order`."""
    return re.sub(r"[\W_]+", "", name).casefold()


def nearest(name: str, known: Iterable[str], cutoff: float = 0.7) -> str | None:
    by_key = {squash(candidate): candidate for candidate in known}
    close = difflib.get_close_matches(squash(name[:200]), by_key, 1, cutoff)
    return by_key[close[0]] if close else None


def did_you_mean(name: str, known: Iterable[str], otherwise: str = "") -> str:
    close = nearest(name, known)
    return f'did you mean "{close}"?' if close else otherwise
