"""Writing to a terminal or a CI log, which neither an encoding nor an agent's words may upset."""

import codecs
import os
import re
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from forjinn_spec.text import printable

STATUS_COLOURS = {"PASS": "green", "FAIL": "red", "SKIP": "yellow", "ERROR": "magenta"}
_ANSI_CODES = {"green": "32", "red": "31", "yellow": "33", "magenta": "35", "dim": "2", "bold": "1"}
_ASCII_SPELLINGS = {"→": "->", "…": "...", "×": "x", "÷": "/", "−": "-"}
_ERROR_HANDLER = "forjinn_spec"
_GITHUB_COMMAND_START = re.compile(r"^(\s*):(?=:)", re.MULTILINE)


def prepare_streams() -> None:
    """Make the standard streams take any character, whatever their encoding."""
    codecs.register_error(_ERROR_HANDLER, _spell_in_ascii)
    for stream in (sys.stdout, sys.stderr):
        with suppress(AttributeError, LookupError, TypeError, ValueError):
            # ASCII means that no locale is set, as in many containers, whose logs are UTF-8 all the same.
            encoding = "utf-8" if codecs.lookup(stream.encoding).name == "ascii" else None
            stream.reconfigure(encoding=encoding, errors=_ERROR_HANDLER)  # type: ignore[union-attr]


def _spell_in_ascii(error: Any) -> tuple[str, int]:
    """The codec error handler: a spelling of the characters that an encoding lacks, and where to go on."""
    spelling = ""
    for character in error.object[error.start : error.end]:
        escape = character.encode("ascii", "backslashreplace").decode()
        spelling += _ASCII_SPELLINGS.get(character, escape)
    return spelling, error.end


def on_github() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


def is_interactive() -> bool:
    """Whether a person is watching a terminal that can redraw."""
    return sys.stdout.isatty() and os.environ.get("TERM") != "dumb" and not os.environ.get("CI")


def inert(text: str) -> str:
    """The text with nothing left in it that a terminal or a CI runner would take as a command."""
    text = printable(text)
    if on_github():  # Its runner obeys "::" at the start of a line and "##[" anywhere, whoever wrote them.
        text = _GITHUB_COMMAND_START.sub(r"\1: ", text)
        text = text.replace("##[", "## [")
    return text


def paint(text: str, colour: str) -> str:
    """The text made inert, and in this colour where colours are wanted."""
    if colour and is_interactive() and not os.environ.get("NO_COLOR"):
        return f"\x1b[{_ANSI_CODES[colour]}m{inert(text)}\x1b[0m"
    return inert(text)


def say(text: object = "", colour: str = "", error: bool = False) -> None:
    """Print any text safely. With `error`, it goes to the standard error."""
    write(paint(str(text), colour), error)


def write(text: str, error: bool = False) -> None:
    """Print text that is inert already. A closed pipe costs the output, not the run."""
    stream = sys.stderr if error else sys.stdout
    try:
        stream.write(text + "\n")
        stream.flush()
    except OSError:
        # The rest goes nowhere. Otherwise Python's own last flush would fail, and change the exit code.
        with suppress(OSError, ValueError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def indented(text: str, spaces: int = 2) -> str:
    return "\n".join(" " * spaces + line for line in text.split("\n"))


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Rows as text in aligned columns."""
    all_rows = [list(header)]
    for row in rows:
        all_rows.append([_on_one_line(cell) for cell in row])
    widths = [max(len(cell) for cell in column) for column in zip(*all_rows, strict=True)]
    lines = []
    for cells in all_rows:
        padded = [cell.ljust(width) for cell, width in zip(cells, widths, strict=True)]
        lines.append("  ".join(padded).rstrip())
    return "\n".join(lines)


def _on_one_line(cell: object) -> str:
    return " ".join(str(cell).split())
