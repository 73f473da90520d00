"""An answer as a person reads it: without its markup, and without differences of typography."""

import json
import re
import unicodedata
from functools import lru_cache

import regex

from forjinn_spec.checks.markup import rendered, without_marks, without_strike_marks

_INVISIBLE = regex.compile(r"[\p{Default_Ignorable_Code_Point}\x00-\x08\x0e-\x1b\x7f]+")
# No script stacks this many accents, and normalising a longer run takes quadratic time.
_SURPLUS_ACCENTS = regex.compile(r"(\p{M}{30})\p{M}+")
# Powers and fractions keep their form, or 10² would read as 102.
_WITHOUT_POWERS_AND_FRACTIONS = regex.compile(r"\P{No}+")
_DASH = regex.compile(r"[\p{Dash}\u2043\u02d7\u2796]|(?<=\d)ー(?=\d)")
_APOSTROPHE = re.compile("[‘’‚‛‹›ʼʻ´′]")
_QUOTATION_MARK = re.compile("[“”„‟″〝〞]|«[\u00a0\u202f]?|[\u00a0\u202f]?»")
_OTHER_DIGIT = re.compile(r"(?![0-9])\d")
_ARABIC_NUMBER_SIGNS = str.maketrans("٫٬٪", ".,%")
_LINE_BREAK = re.compile("\r\n|[\r\x0b\x0c\x85\u2028\u2029]")
_SPACES = re.compile("  +")
_JSON_ESCAPES = re.compile(r'(?:\\u[0-9a-fA-F]{4}|\\[nrt"/\\])+')
_NOTE_OR_HIGHLIGHT = re.compile(r"\[\^[^\[\]\s]{1,30}\]|\[\d{1,3}\]|【[^【】†]{0,30}†[^【】]{0,200}】|==")
_ANSWERS_REMEMBERED = 32  # Each check of a case reads the same answer.


@lru_cache(maxsize=_ANSWERS_REMEMBERED)
def plain_typography(text: str) -> str:
    """The text with plain dashes, quotes, spaces and digits, and no invisible characters. Markup stays."""
    text = _INVISIBLE.sub("", text)
    if not text.isascii():
        text = _SURPLUS_ACCENTS.sub(r"\1", text)
        text = _APOSTROPHE.sub("'", text)
        text = _QUOTATION_MARK.sub('"', text)
        text = _WITHOUT_POWERS_AND_FRACTIONS.sub(lambda part: unicodedata.normalize("NFKC", part[0]), text)
        text = _DASH.sub("-", text)
        text = _OTHER_DIGIT.sub(lambda digit: str(int(digit[0])), text)
        text = text.translate(_ARABIC_NUMBER_SIGNS)
        text = text.replace("\u1680", " ").replace("\u2800", " ")
    text = _LINE_BREAK.sub("\n", text)
    return _SPACES.sub(" ", text)


@lru_cache(maxsize=_ANSWERS_REMEMBERED)
def as_read(text: str) -> str:
    """The text as a chat window shows it, in plain typography. Case and line breaks stay; tabs part table cells."""
    visible = _INVISIBLE.sub("", text)
    return plain_typography(rendered(visible)).strip()


def readings(text: str) -> tuple[str, ...]:
    """The text as written, then as read, then with struck-out words kept and JSON escapes decoded. None repeats."""
    not_struck = without_strike_marks(_INVISIBLE.sub("", text))
    return _distinct(text, as_read(text), as_read(not_struck), as_read(_unescaped(text)))


def _unescaped(text: str) -> str:
    decoded = _JSON_ESCAPES.sub(lambda escapes: json.loads(f'"{escapes[0]}"'), text)
    if decoded == text:
        return text
    return decoded.encode(errors="replace").decode()  # Half of a surrogate pair could not be printed.


@lru_cache(maxsize=_ANSWERS_REMEMBERED)
def wary_readings(text: str) -> tuple[str, ...]:
    """The `readings`, and more for a check that forbids.

    Rendering drops some text, such as a link's address, and keeps some marks, such as emphasis that is never closed
    or stands in code. Neither may hide what is forbidden.
    """
    forms = _distinct(*readings(text)[1:], as_read(text), plain_typography(text), plain_typography(_unescaped(text)))
    unmarked = [without_marks(form) for form in forms]
    without_notes = [_NOTE_OR_HIGHLIGHT.sub("", form) for form in unmarked]
    return _distinct(text, *forms, *unmarked, *without_notes)


def _distinct(*texts: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(texts))
