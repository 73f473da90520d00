"""Finding numbers and prices in text, however they are written."""

import re
from collections.abc import Iterator
from decimal import Decimal

from forjinn_spec.checks.matching import numbers_in

_COMMA_THOUSANDS = r"[1-9]\d{0,2}(?:,\d{2,3})*,\d{3}(?:\.\d+)?"  # 1,250.50 or 1,25,000
_DOT_THOUSANDS = r"\d{1,3}(?:\.\d{3})+,\d+|\d{1,3}(?:\.\d{3}){2,}"  # 1.250,50 or 1.250.000
_SPACED_THOUSANDS = re.compile(r"(?<![\d.,])\d{1,3}(?:[ \u00a0\u202f\u2009'’]\d{3})+(?:[.,]\d+)?(?!\d)")
_ENDS_IN_MINUS = re.compile(r"(?:^|[\s(:=\[\"*])[-−][$€£¥]?$")
_ENDS_IN_DECIMAL_POINT = re.compile(r"(?:^|[\s$€£])\.$")
_TOO_LONG_FOR_A_NUMBER = 300

_CODES = (
    "USD|EUR|GBP|JPY|CNY|RMB|INR|CHF|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|HUF|BRL|MXN|ZAR|KRW|RUB|TRY|AED|SAR|SGD|HKD|ILS"
)
_UNITS = (
    "dollars?|bucks|euros?|pounds? sterling|quid|pence|cents?|yen|yuan|rupees?|francs?|pesos?|reais|kron(?:a|e|er|or)"
    "|kr|zł|kč|rubles?|roubles?|dirhams?|usd|eur|gbp|pounds?(?! of| in weight)"
)
_SIGNS = "$¢£¥€₹₩₽₺₪₫₱฿₦₴₿"
_SPELT = "one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|[a-z]{3,5}teen|[a-z]{3,5}ty|hundred|thousand"
_PRICE = (
    # The currency first: $49, EUR 49.
    rf"(?:[{_SIGNS}]|\b(?:{_CODES}|Rs\.?|kr\.?|usd|eur|gbp)) ?\.?\d[\d.,]*"
    # The number first: 49 €, 5k dollars.
    rf"|\d(?:[.,]-|[kKmM]| (?:thousand|million|billion))?[ -]?"
    rf"(?:[{_SIGNS}円元원]|(?:{_CODES}|(?i:(?:US )?(?:{_UNITS})))\b)"
    # The number in words: fifty euros.
    rf"|(?i:\b(?:{_SPELT}|million)[ -](?:{_UNITS})\b)"
)


def read_number(text: str) -> Decimal | None:
    """The value of a number. `1,250` is 1250 and `1.250` is 1.25; with both marks, the last is the decimal one."""
    if re.fullmatch(_COMMA_THOUSANDS, text):
        text = text.replace(",", "")
    elif re.fullmatch(_DOT_THOUSANDS, text):
        text = text.replace(".", "")
    text = text.replace(",", ".")
    if text.count(".") > 1 or len(text) >= _TOO_LONG_FOR_A_NUMBER:
        return None
    return Decimal(text)


def amounts_in(text: str) -> Iterator[Decimal]:
    """The value of each number in the text, with its sign."""
    text = _SPACED_THOUSANDS.sub(lambda match: re.sub(r"[^\d.,]", "", match[0]), text)
    for start, end in numbers_in(text):
        digits = text[start:end]
        before = text[max(start - 4, 0) : start]
        if digits.isdigit() and _ENDS_IN_DECIMAL_POINT.search(before):
            digits = f"0.{digits}"
        value = read_number(digits)
        if value is None:
            continue
        yield -value if _ENDS_IN_MINUS.search(before) else value


def find_price(text: str) -> re.Match[str] | None:
    """The first amount of money in the text."""
    return re.search(_PRICE, text)
