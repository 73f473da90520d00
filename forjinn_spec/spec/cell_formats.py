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


def displayed(value: Any, number_format: str) -> str:
    """Raises ValueError for a format that cannot be reproduced."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, str):
        return unescape(value)
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(REGIONAL_DATES.get(number_format, number_format)):
        if token == ";":
            sections.append([])
        elif re.match(r"\[[<>=]", token):
            raise ValueError(number_format)
        else:
            sections[-1].append(token)
    if not isinstance(value, int | float):
        return _moment(value, sections[0]).strip()
    index = 1 if value < 0 and len(sections) > 1 else 2 if value == 0 and len(sections) > 2 else 0
    return ("-" * (value < 0 and not index) + _number(Decimal(f"{abs(value):.15g}"), sections[index])).strip()


def _literal(token: str) -> str:
    if token[0] == "[":
        return token[2:-1].partition("-")[0] if token.startswith("[$") else ""
    return token[1:-1] if token[0] == '"' else token[1:] if token[0] == "\\" else "" if token[0] in "_*" else token


def _number(value: Decimal, tokens: list[str]) -> str:
    places = [index for index, token in enumerate(tokens) if token in _DIGITS]
    if not places:
        return "".join(f"{value:f}" if token.lower() in ("general", "@") else _literal(token) for token in tokens)
    before, body, after = tokens[: places[0]], tokens[places[0] : places[-1] + 1], tokens[places[-1] + 1 :]
    if before[-1:] == ["."]:
        body.insert(0, before.pop())
    if "/" in body or after[:1] == [","]:
        raise ValueError("fractions and scaled numbers")
    point = body.index(".") if "." in body else len(body)
    whole_mask, decimals = body[:point], [token for token in body[point:] if token in _DIGITS]
    value *= 100 ** tokens.count("%")
    if after and re.fullmatch(r"E[+-]0+", after[0], re.I):
        exponent = value.adjusted() if value else 0
        value, after[0] = value.scaleb(-exponent), f'"E{exponent:+0{len(after[0]) - 1}d}"'
    rounded = value.quantize(Decimal(1).scaleb(-len(decimals)), ROUND_HALF_UP, Context(prec=400))
    whole, _, fraction = f"{rounded:f}".partition(".")
    whole, fraction = (
        whole.lstrip("0").zfill(whole_mask.count("0")),
        fraction.rstrip("0").ljust(decimals.count("0"), "0"),
    )
    whole = re.sub(r"(?<=\d)(?=(\d{3})+$)", ",", whole) if "," in whole_mask else _masked(whole, whole_mask)
    return "".join([*map(_literal, before), whole, "." * ("." in body), fraction, *map(_literal, after)])


def _masked(digits: str, mask: list[str]) -> str:
    """Digits laid into a mask such as 000-0000, from the right."""
    shown = ""
    for token in reversed(mask):
        if token in _DIGITS:
            digits, shown = digits[:-1], digits[-1:] + shown
        else:
            shown = _literal(token) + shown
    return digits + shown


def _moment(value: Any, tokens: list[str]) -> str:
    elapsed = value if isinstance(value, dt.timedelta) else dt.timedelta()
    if isinstance(value, dt.timedelta):
        value = dt.datetime(1900, 1, 1) + value
    elif isinstance(value, dt.time):
        value = dt.datetime.combine(dt.date(1900, 1, 1), value)
    elif not isinstance(value, dt.datetime):
        value = dt.datetime.combine(value, dt.time())
    codes = [token.lower() for token in tokens]
    parts = [index for index, code in enumerate(codes) if re.fullmatch(r"y+|m+|d+|h+|s+|\[[hms]+\]", code)]
    if not parts:
        return str(value).removesuffix(" 00:00:00")
    shown = [
        ("AM" if value.hour < 12 else "PM") if code == "am/pm" else _literal(t)
        for code, t in zip(codes, tokens, strict=True)
    ]
    for order, index in enumerate(parts):
        code, size = codes[index].strip("[]")[0], len(codes[index].strip("[]"))
        after_hours = order > 0 and "h" in codes[parts[order - 1]]
        minutes = (
            code == "m" and size < 3 and (after_hours or "s" in "".join(codes[i] for i in parts[order + 1 : order + 2]))
        )
        if codes[index][0] == "[":
            shown[index] = str(int(elapsed.total_seconds()) // {"h": 3600, "m": 60, "s": 1}[code]).zfill(size)
        elif code == "y":
            shown[index] = f"{value.year:04}"[0 if size > 2 else 2 :]
        elif size > 2 and code in "md":
            word = calendar.month_name[value.month] if code == "m" else calendar.day_name[value.weekday()]
            shown[index] = word[:3] if size == 3 else word
        else:
            hour = (value.hour % 12 or 12) if "am/pm" in codes else value.hour
            number = {"m": value.minute if minutes else value.month, "d": value.day, "h": hour, "s": value.second}[code]
            shown[index] = str(number).zfill(size)
    return "".join(shown)
