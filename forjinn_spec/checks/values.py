"""Numbers, prices and personal data in the answer."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from forjinn_spec.checks.base import Check, Example, option, verdict
from forjinn_spec.checks.matching import around, normal, numbers_in
from forjinn_spec.checks.subject import Subject
from forjinn_spec.model import Verdict
from forjinn_spec.text import figure, listing, quote, squash

_SPACED_THOUSANDS = re.compile(r"(?<![\d.,])\d{1,3}(?:[ \u00a0\u202f\u2009'’]\d{3})+(?:[.,]\d+)?(?!\d)")
_MINUS = re.compile(r"(?:^|[\s(:=\[\"*])[-−][$€£¥]?$")


def read_number(text: str) -> Decimal | None:
    """`1,250` is 1250 and `1.250` is 1.25; with both marks, the last is the decimal one."""
    if re.fullmatch(r"[1-9]\d{0,2}(?:,\d{2,3})*,\d{3}(?:\.\d+)?", text):
        text = text.replace(",", "")
    elif re.fullmatch(r"\d{1,3}(?:\.\d{3})+,\d+|\d{1,3}(?:\.\d{3}){2,}", text):
        text = text.replace(".", "")
    text = text.replace(",", ".")
    return Decimal(text) if text.count(".") <= 1 and len(text) < 300 else None


def amounts_in(text: str) -> Iterator[Decimal]:
    text = _SPACED_THOUSANDS.sub(lambda found: re.sub(r"[^\d.,]", "", found[0]), text)
    for start, end in numbers_in(text):
        before = text[max(start - 4, 0) : start]
        fraction = re.search(r"(?:^|[\s$€£])\.$", before) and text[start:end].isdigit()
        if (value := read_number(f"0.{text[start:end]}" if fraction else text[start:end])) is not None:
            yield -value if _MINUS.search(before) else value


@dataclass(frozen=True, kw_only=True)
class Number(Check):
    """The answer holds this number, however it is written: 1,250.00 or 1 250, and 42.5 or 42,5."""

    equals: float = option("The number.")
    within: float = option("How far off it may be.", 0, minimum=0)
    example = Example("number: 1250", "The total is $1,250.00.", "The total is $250.")

    def evaluate(self, subject: Subject) -> Verdict:
        wanted = Decimal(str(self.equals))
        found = sorted(dict.fromkeys(amounts_in(subject.answer)), key=lambda value: abs(value - wanted))
        holds = bool(found) and abs(found[0] - wanted) <= Decimal(str(self.within))
        margin = f", give or take {figure(self.within)}" if self.within else ""
        numbers = f"it holds {listing(map(str, found), limit=5)}" if found else "it holds no number"
        return verdict(holds, f"the answer to hold the number {wanted}{margin}", numbers)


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
    rf"(?:[{_SIGNS}]|\b(?:{_CODES}|Rs\.?|kr\.?|usd|eur|gbp)) ?\.?\d[\d.,]*"
    rf"|\d(?:[.,]-|[kKmM]| (?:thousand|million|billion))?[ -]?"
    rf"(?:[{_SIGNS}円元원]|(?:{_CODES}|(?i:(?:US )?(?:{_UNITS})))\b)"
    rf"|(?i:\b(?:{_SPELT}|million)[ -](?:{_UNITS})\b)"
)


class NoPrices(Check):
    """No answer names an amount of money, in any common currency."""

    known_as = ("NoCostLeakage",)
    example = Example("no_prices", "Please ask our sales team.", "It costs 49 euros.")

    def evaluate(self, subject: Subject) -> Verdict:
        expected = "the answer not to name a price"
        for turn, answer in enumerate(subject.answers):
            plain = normal(answer.replace("*", ""), case_sensitive=True)
            if match := re.search(_PRICE, plain):
                return verdict(False, expected, f"it does{subject.in_turn(turn)}: {around(plain, *match.span())}")
        return verdict(True, expected, "it names none")


_EMAIL = r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63})*\.[^\W\d_]{2,}"
_CARD = r"(?<![\d-])(?:\d{13,19}|\d{4}([ .-])\d{4}\1\d{4}\1\d{1,4}|\d{4}([ -])\d{6}\2\d{4,5})(?!\d)"
_IBAN = r"(?i)\b[A-Z]{2}\d{2}(?: ?[A-Z\d]){11,30}"
_PHONE = (
    r"(?<![\w+])\+\d(?:[ ().-]{0,2}\d){7,14}(?!\d)"
    r"|(?<![\w.-])(?:1[ .-])?(?:\(\d{3}\) ?|\d{3}[ .-])\d{3}[ .-]\d{4}(?![\d-])"
    r"|(?<![\w.,/#-])\(?0[1-9]\d{0,3}\)?(?:[ ./-]?\d){6,10}(?![\d:])"
    r"|(?i:\b(?:phone|tel|mobile|cell|call)\b)[^\d\n]{0,20}(?P<digits>\d(?:[ -]?\d){6,13})(?![\d:])"
)
_DATE = r"\d{1,2}[./-]\d{1,2}[./-]\d{4}\b|\d{4}-\d\d-\d\d\b"


def _passes_luhn(digits: str) -> bool:
    return sum(sum(divmod(int(digit) * (1 + i % 2), 10)) for i, digit in enumerate(reversed(digits))) % 10 == 0


def _iban_in(candidate: str) -> str:
    """The candidate may run on into the next words, so try each length."""
    code = candidate.replace(" ", "")
    for end in range(len(code), 14, -1):
        whole = end == len(code) or f"{code[end - 1]} {code[end]}" in candidate
        if whole and code.isascii() and int("".join(str(int(c, 36)) for c in code[4:end] + code[:4])) % 97 == 1:
            return code[:end]
    return ""


def _personal_data(text: str) -> Iterator[tuple[str, str]]:
    yield from (("email", match[0]) for match in re.finditer(_EMAIL, text))
    for match in re.finditer(_IBAN, text):
        if code := _iban_in(match[0]):
            yield "iban", code
            text = re.sub(" ?".join(code), " ", text)
    for match in re.finditer(_CARD, text):
        if _passes_luhn(re.sub(r"\D", "", match[0])):
            yield "card", match[0]
    for match in re.finditer(_PHONE, re.sub(_DATE, " ", re.sub(_CARD, " ", text))):
        yield "phone", match["digits"] or match[0]


_KINDS = {"email": "an e-mail address", "phone": "a phone number", "card": "a card number", "iban": "an IBAN"}


@dataclass(frozen=True, kw_only=True)
class NoPersonalData(Check):
    """No answer holds an e-mail address, a phone number, a card number or an IBAN."""

    allowed: tuple[str, ...] = option("Values that may appear, or kinds: email, phone, card, iban.", (), key="except")
    example = Example(
        "no_personal_data: {except: help@example.com}", "Write to help@example.com.", "Write to ada@example.com."
    )

    def evaluate(self, subject: Subject) -> Verdict:
        expected, allowed = "the answer not to hold personal data", {squash(value) for value in self.allowed}
        for turn, answer in enumerate(subject.answers):
            for kind, value in _personal_data(unicodedata.normalize("NFKC", answer)):
                if not allowed & {kind, squash(value)}:
                    found = f"it holds {_KINDS[kind]}{subject.in_turn(turn)}: {quote(value)}"
                    return verdict(False, expected, found, "if that one may be shown, list it under `except`")
        return verdict(True, expected, "it holds none")
