"""The parts of a reply that will be different next time: generated ids, timestamps and dates near today."""

import calendar
import re
from datetime import date

from forjinn_spec.engine.secrets import MARK

GAP = "\0"
"""Stands where such a part was."""

_MONTHS = [name[:3].lower() for name in calendar.month_name[1:]]
_MONTH = "(?:" + "|".join([*calendar.month_name[1:], "Sept", *calendar.month_abbr[1:]]) + r")\b\.?"
_DAY = r"\d{1,2}(?:st|nd|rd|th|\.)?"
_GENERATED = re.compile(
    r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b"
    r"|\b(?:call|toolu|chatcmpl|run|msg|req)[_-](?=[\w-]*(?:\d|(?-i:[A-Z])))[\w-]+"
    r"|\b(?=[a-z]*\d)(?=\d*[a-z])(?:[0-9a-f]{8,}|[0-9a-z]{16,})\b"
    r"|\b\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d)?"
    r"|\b\d\d?:\d\d:\d\d(?:\.\d+)?(?: ?[ap]m\b)?"
    r"|\b[12]\d{9}(?:\d{3})?\b"  # Seconds or milliseconds since 1970.
    r"|\b\d+(?:\.\d+)? ?ms\b"
    rf"|{re.escape(MARK)}",
    re.IGNORECASE,
)
_ISSUED_NUMBER = re.compile(
    r"(\b(?:ticket|confirmation|reference|request|case)(?: (?:number|id|code|no\.))?(?: is|:)? #?)([A-Z-]*\d[\w-]{2,})",
    re.IGNORECASE,
)
_DATE = re.compile(
    r"\b(?:(?:Mon|Tues?|Wed(?:nes)?|Thu(?:rs)?|Fri|Sat(?:ur)?|Sun)(?:day)?,? (?:the )?)?"
    r"(?:\d{4}[-/]\d\d?[-/]\d\d?\b|\d\d?[./-]\d\d?[./-](?:\d{4}|\d\d)\b"
    rf"|{_DAY} (?:of )?{_MONTH}(?:,? \d{{4}}\b)?|{_MONTH} \d{{4}}\b|{_MONTH} {_DAY}(?!\d)(?:,? \d{{4}}\b)?"
    rf"|{_DAY} (?:de )?[^\W\d]+ (?:de )?20\d\d\b)"
)
_ABOUT_NOW = re.compile(r"\b(?:today|tonight|tomorrow|yesterday|now|current(?:ly)?|time is it)\b", re.IGNORECASE)
_CLOCK_OR_CALENDAR = re.compile(
    rf"\b(?:\d\d?:\d\d(?: ?[APap][Mm]\b)?|(?:{'|'.join(calendar.day_name)})\b|20\d\d\b|{_MONTH})"
)
_GENERATED_KEY = re.compile(r"(?i:id|uuid|timestamp|(?:call|request|run|trace|session|chat|message)_?id)|.+(?:_at|At)")


def without_changing_values(text: str, prompt: str) -> str:
    """The text with a GAP for each. What the prompt itself says is the same each time, and stays."""

    def gap(found: re.Match[str]) -> str:
        return found[0] if found[0] in prompt and found[0] != MARK else GAP

    def gap_if_near(found: re.Match[str]) -> str:
        return gap(found) if _may_be_near_today(found[0]) else found[0]

    text = _GENERATED.sub(gap, text)
    text = _ISSUED_NUMBER.sub(lambda found: found[0] if found[2] in prompt else found[1] + GAP, text)
    text = _DATE.sub(gap_if_near, text)
    if _ABOUT_NOW.search(text) or _ABOUT_NOW.search(prompt):
        text = _CLOCK_OR_CALENDAR.sub(gap, text)
    return text


def stays_the_same(key: str, value: object, prompt: str) -> bool:
    """Whether this value of a JSON answer, or this argument of a tool, can be expected again."""
    if _GENERATED_KEY.fullmatch(key) and not re.search(rf"(?<!\w){re.escape(str(value))}(?!\w)", prompt):
        return False
    return GAP not in without_changing_values(str(value), prompt)


def _may_be_near_today(written: str) -> bool:
    """A date within a month or so may have been counted from today, as a delivery date is."""
    today = date.today()
    year = re.search(r"\d{4}", written)
    if year and abs(int(year[0]) - today.year) > 1:
        return False
    month = re.search(_MONTH, written)
    if not month:
        return True
    months_ahead = (_MONTHS.index(month[0][:3].lower()) + 1 - today.month) % 12
    return months_ahead in (11, 0, 1)
