"""Writing to a terminal or a CI log, which neither an encoding nor an agent's words may upset."""

import codecs
import os
import re
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from forjinn_spec.text import printable

_PLAIN = {"→": "->", "…": "...", "×": "x", "÷": "/", "−": "-"}
_COLOURS = {"green": "32", "red": "31", "yellow": "33", "magenta": "35", "dim": "2", "bold": "1"}
STATUS_COLOURS = {"PASS": "green", "FAIL": "red", "SKIP": "yellow", "ERROR": "magenta"}


def _spelt_out(error: Any) -> tuple[str, int]:
    lacking = error.object[error.start : error.end]
    return "".join(_PLAIN.get(c) or c.encode("ascii", "backslashreplace").decode() for c in lacking), error.end


def prepare_streams() -> None:
    codecs.register_error("forjinn_spec", _spelt_out)
    for stream in (sys.stdout, sys.stderr):
        with suppress(AttributeError, LookupError, TypeError, ValueError):
            # ASCII means that no locale is set, as in many containers, whose logs are UTF-8 all the same.
            encoding = "utf-8" if codecs.lookup(stream.encoding).name == "ascii" else None
            stream.reconfigure(encoding=encoding, errors="forjinn_spec")  # type: ignore[union-attr]


def on_github() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


def is_interactive() -> bool:
    return sys.stdout.isatty() and os.environ.get("TERM") != "dumb" and not os.environ.get("CI")


def inert(text: str) -> str:
    text = printable(text)
    # GitHub's runner obeys these marks in a log, whoever wrote them.
    return re.sub(r"(?m)^(\s*):(?=:)", r"\1: ", text).replace("##[", "## [") if on_github() else text


def paint(text: str, colour: str) -> str:
    coloured = colour and is_interactive() and not os.environ.get("NO_COLOR")
    return f"\x1b[{_COLOURS[colour]}m{inert(text)}\x1b[0m" if coloured else inert(text)


def write(text: str, error: bool = False) -> None:
    """For text that is already inert. A closed pipe costs the output, not the run."""
    stream = sys.stderr if error else sys.stdout
    try:
        stream.write(text + "\n")
        stream.flush()
    except OSError:
        with suppress(OSError, ValueError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def say(text: object = "", colour: str = "", error: bool = False) -> None:
    write(paint(str(text), colour), error)


def indented(text: str, spaces: int = 2) -> str:
    return "\n".join(" " * spaces + line for line in text.split("\n"))


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    cells = [list(header), *([" ".join(str(cell).split()) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
