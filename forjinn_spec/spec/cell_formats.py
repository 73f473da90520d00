"""A spreadsheet value as its number format displays it, in English."""

import calendar
import datetime as dt
import re
from decimal import ROUND_HALF_UP, Context, Decimal
from typing import Any

from openpyxl.utils.escape import unescape

REGIONAL_DATES = {"mm-dd-yy": "yyyy-mm-dd", "m/d/yy h:mm": "yyyy-mm-dd hh:mm"}
_TOKEN = re.compile(r'"[^"]*"|\\.|[_*].|\[[^]]*\]|AM/PM|General|y+|m+|d+|h+|s+|E[+-]0+|.', re.I | re.S)
_DIGITS = ("0", "#", "?")
_DATE_PART = re.compile(r"y+|m+|d+|h+|s+|\[[hms]+\]")
_SECONDS_IN = {"h": 3600, "m": 60, "s": 1}


def displayed(value: Any, number_format: str) -> str:
    """The text that Excel shows for a value. Raises ValueError for a format that cannot be reproduced."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, str):
        return unescape(value)
    sections = _sections(REGIONAL_DATES.get(number_format, number_format))
    if not isinstance(value, int | float):
        return _date_or_time(value, sections[0]).strip()
    magnitude = Decimal(f"{abs(value):.15g}")  # Excel keeps 15 digits.
    if value < 0 and len(sections) > 1:
        return _number(magnitude, sections[1]).strip()
    if value == 0 and len(sections) > 2:
        return _number(magnitude, sections[2]).strip()
    sign = "-" if value < 0 else ""
    return (sign + _number(magnitude, sections[0])).strip()


def _sections(number_format: str) -> list[list[str]]:
    """The tokens of the format for positive numbers, and then of those for negative ones and zero, if it has them."""
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(number_format):
        if token == ";":
            sections.append([])
        elif token.startswith(("[<", "[>", "[=")):
            raise ValueError("conditions")
        else:
            sections[-1].append(token)
    return sections


def _literal(token: str) -> str:
    """What a token shows that is no part of the value."""
    if token.startswith("[$"):  # A currency and its region, such as [$€-407].
        return token[2:-1].partition("-")[0]
    if token.startswith(("[", "_", "*")):  # A colour, or padding.
        return ""
    if token.startswith('"'):
        return token[1:-1]
    return token.removeprefix("\\")


def _literals(tokens: list[str]) -> str:
    return "".join(_literal(token) for token in tokens)


def _number(value: Decimal, tokens: list[str]) -> str:
    digit_positions = [position for position, token in enumerate(tokens) if token in _DIGITS]
    if not digit_positions:
        return "".join(f"{value:f}" if token.lower() in ("general", "@") else _literal(token) for token in tokens)
    prefix = tokens[: digit_positions[0]]
    mask = tokens[digit_positions[0] : digit_positions[-1] + 1]
    suffix = tokens[digit_positions[-1] + 1 :]
    if prefix and prefix[-1] == ".":  # As in .00
        mask.insert(0, prefix.pop())
    if "/" in mask or (suffix and suffix[0] == ","):
        raise ValueError("fractions and scaled numbers")
    value *= 100 ** tokens.count("%")
    exponent_text = ""
    if suffix and re.fullmatch(r"E[+-]0+", suffix[0], re.IGNORECASE):
        width = len(suffix.pop(0)) - 1
        exponent = value.adjusted() if value else 0
        exponent_text = f"E{exponent:+0{width}d}"
        value = value.scaleb(-exponent)
    return _literals(prefix) + _digits(value, mask) + exponent_text + _literals(suffix)


def _digits(value: Decimal, mask: list[str]) -> str:
    """A number laid into a mask such as #,##0.00."""
    point = mask.index(".") if "." in mask else len(mask)
    whole_mask = mask[:point]
    decimals = [token for token in mask[point:] if token in _DIGITS]
    rounded = value.quantize(Decimal(1).scaleb(-len(decimals)), ROUND_HALF_UP, Context(prec=400))
    whole, _, fraction = f"{rounded:f}".partition(".")
    whole = whole.lstrip("0").zfill(whole_mask.count("0"))
    whole = re.sub(r"(?<=\d)(?=(\d{3})+$)", ",", whole) if "," in whole_mask else _masked(whole, whole_mask)
    fraction = fraction.rstrip("0").ljust(decimals.count("0"), "0")
    return f"{whole}.{fraction}" if "." in mask else whole


def _masked(digits: str, mask: list[str]) -> str:
    """Digits laid into a mask such as 000-0000, from the right."""
    shown = ""
    for token in reversed(mask):
        if token in _DIGITS:
            shown = digits[-1:] + shown
            digits = digits[:-1]
        else:
            shown = _literal(token) + shown
    return digits + shown


def _date_or_time(value: Any, tokens: list[str]) -> str:
    moment = _as_datetime(value)
    elapsed = value if isinstance(value, dt.timedelta) else dt.timedelta()
    codes = [token.lower() for token in tokens]
    positions = [position for position, code in enumerate(codes) if _DATE_PART.fullmatch(code)]
    if not positions:
        return str(moment).removesuffix(" 00:00:00")
    shown = [_literal(token) for token in tokens]
    for position, code in enumerate(codes):
        if code == "am/pm":
            shown[position] = "AM" if moment.hour < 12 else "PM"
    parts = [codes[position] for position in positions]
    for order, position in enumerate(positions):
        code = parts[order]
        if code.startswith("["):  # All the hours, minutes or seconds of a duration, as in [h].
            letters = code.strip("[]")
            shown[position] = str(int(elapsed.total_seconds()) // _SECONDS_IN[letters[0]]).zfill(len(letters))
        elif _means_minutes(parts, order):
            shown[position] = str(moment.minute).zfill(len(code))
        else:
            shown[position] = _date_part(moment, code, twelve_hours="am/pm" in codes)
    return "".join(shown)


def _as_datetime(value: dt.timedelta | dt.time | dt.date) -> dt.datetime:
    if isinstance(value, dt.datetime):
        return value
    if isinstance(value, dt.timedelta):
        return dt.datetime(1900, 1, 1) + value
    if isinstance(value, dt.time):
        return dt.datetime.combine(dt.date(1900, 1, 1), value)
    return dt.datetime.combine(value, dt.time())


def _means_minutes(parts: list[str], order: int) -> bool:
    """`m` and `mm` are minutes after hours or before seconds, and the month elsewhere."""
    after_hours = order > 0 and "h" in parts[order - 1]
    before_seconds = order + 1 < len(parts) and "s" in parts[order + 1]
    return parts[order] in ("m", "mm") and (after_hours or before_seconds)


def _date_part(moment: dt.datetime, code: str, twelve_hours: bool) -> str:
    letter = code[0]
    if letter == "y":
        year = f"{moment.year:04}"
        return year if len(code) > 2 else year[2:]
    if letter in "md" and len(code) > 2:
        name = calendar.month_name[moment.month] if letter == "m" else calendar.day_name[moment.weekday()]
        return name[:3] if len(code) == 3 else name
    hour = moment.hour
    if twelve_hours:
        hour = hour % 12 or 12
    numbers = {"m": moment.month, "d": moment.day, "h": hour, "s": moment.second}
    return str(numbers[letter]).zfill(len(code))
