"""What the readers of numbers, prices and personal data share: plain digits, and numerals that count nothing."""

import re
import unicodedata
from collections.abc import Container

import regex

from forjinn_spec.checks.reading import plain_typography

# Scripts in which a word may touch the next one: Thai, Lao, Japanese, Chinese, and Korean with its particles.
UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
LETTER = rf"[^\W\d_{UNSPACED}]"  # A letter of any other script.
BLANK = "\0"  # Stands where text was taken out, so that its neighbours do not join.

_UNSPACED_CHARACTER = re.compile(f"[{UNSPACED}]")
_POWER_OR_FRACTION = regex.compile(r"\p{No}")
_LATEX_MARK = re.compile(r"\{([,.])\}|\\([$%_])")
_LATEX_SPACE = re.compile(r"\\[,;: ]")
_LATEX_COMMAND = re.compile(r"\\(?:text|textbf|mathbf|mathrm|boxed)\{([^{}]{0,80})\}")
_LONGEST_PHRASE = 45

_DAY = r"(?:0?[1-9]|[12]\d|3[01])"
_MONTH = r"(?:0?[1-9]|1[0-2])"
_YEAR = r"[12]\d{3}"
_HOUR = r"(?:[01]?\d|2[0-4])"
_TO = r" ?(?:-|to|bis|à) ?"
# A year and a month, such as 2024-05, is a date, except where it may be a season such as 2010-11.
DATE = (
    rf"(?<![\d./-]){_DAY}[./]{_DAY}[./]{_YEAR}-{_DAY}[./]{_DAY}[./]{_YEAR}"
    rf"|(?<![\d.])(?<!\d[/-])(?:{_YEAR}[./-]{_MONTH}[./-]{_DAY}|{_DAY}[./-]{_DAY}[./-]{_YEAR})(?!\d)"
    rf"|(?<![\d./-])(?:{_DAY}/{_DAY}/\d\d|\d\d\.\d\d\.\d\d(?! ?\d)"
    rf"|(?!200|201[01]){_YEAR}-(?:0[1-9]|1[0-2])(?! ?\d))(?![./-]?\d)"
    rf"|(?<![\d./-]){_DAY}\.{_MONTH}\.?{_TO}{_DAY}\.{_MONTH}\.(?:{_YEAR})?(?!\d)"
)
TIME = (
    rf"(?<![\d:]){_HOUR}:[0-5]\d(?::[0-5]\d(?:\.\d+)?)?(?!\d)"
    rf"|(?<![\d.,])(?:0\d\.[0-5]\d{_TO}{_HOUR}\.[0-5]\d|{_HOUR}h[0-5]\d)(?!\.?\d)"
    rf"|(?<![\d.,-])(?<!\d )0\d[0-5][05] ?- ?[012]\d[0-5][05](?![ -]?\d)"
)


def plain(text: str) -> str:
    """The text with ASCII digits, dashes and spaces, and without the LaTeX that may stand in a number."""
    text = _POWER_OR_FRACTION.sub(BLANK, plain_typography(text))
    text = _LATEX_MARK.sub(lambda match: match[1] or match[2], text)
    text = _LATEX_SPACE.sub(" ", text)
    return _LATEX_COMMAND.sub(r"\1", text)


def blank_out(pattern: re.Pattern[str], text: str) -> str:
    """The text without what the pattern matches. Everything else keeps its position."""
    return pattern.sub(lambda match: BLANK * len(match[0]), text)


def before(text: str, position: int, length: int = 40) -> str:
    """The characters that lead up to a position."""
    return text[max(position - length, 0) : position]


def is_word_boundary(text: str, position: int) -> bool:
    """Whether a word may start or end here. It may next to a digit, and anywhere in a script without spaces."""
    if not 0 < position < len(text):
        return True
    neighbours = text[position - 1 : position + 1]
    are_letters = all(unicodedata.category(character)[0] in "LM" for character in neighbours)
    return not are_letters or bool(_UNSPACED_CHARACTER.search(neighbours))


def phrase_at_start(text: str, phrases: Container[str]) -> str:
    """The longest of the phrases that the text starts with, as whole words; "" if there is none."""
    if not text[:1].isalpha():
        return ""
    for length in range(min(len(text), _LONGEST_PHRASE), 0, -1):
        if text[:length] in phrases and is_word_boundary(text, length):
            return text[:length]
    return ""
