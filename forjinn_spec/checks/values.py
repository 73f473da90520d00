"""Numbers, prices and personal data in the answer."""

import unicodedata
from dataclasses import dataclass
from decimal import Decimal

from forjinn_spec.checks.amounts import amounts_in, find_price
from forjinn_spec.checks.base import Check, Example, option, verdict
from forjinn_spec.checks.matching import around, normal
from forjinn_spec.checks.personal_data import KINDS, personal_data_in
from forjinn_spec.checks.subject import Subject
from forjinn_spec.model import Verdict
from forjinn_spec.text import figure, listing, quote, squash


@dataclass(frozen=True, kw_only=True)
class Number(Check):
    """The answer holds this number, however it is written: 1,250.00 or 1 250, and 42.5 or 42,5."""

    equals: float = option("The number.")
    within: float = option("How far off it may be.", 0, minimum=0)
    example = Example("number: 1250", "The total is $1,250.00.", "The total is $250.")

    def evaluate(self, subject: Subject) -> Verdict:
        wanted = Decimal(str(self.equals))
        expected = f"the answer to hold the number {wanted}"
        if self.within:
            expected += f", give or take {figure(self.within)}"
        distinct = dict.fromkeys(amounts_in(subject.answer))
        if not distinct:
            return verdict(False, expected, "it holds no number")
        closest_first = sorted(distinct, key=lambda number: abs(number - wanted))
        holds = abs(closest_first[0] - wanted) <= Decimal(str(self.within))
        numbers = listing([str(number) for number in closest_first], limit=5)
        return verdict(holds, expected, f"it holds {numbers}")


class NoPrices(Check):
    """No answer names an amount of money, in any common currency."""

    known_as = ("NoCostLeakage",)
    example = Example("no_prices", "Please ask our sales team.", "It costs 49 euros.")

    def evaluate(self, subject: Subject) -> Verdict:
        expected = "the answer not to name a price"
        for turn, answer in enumerate(subject.answers):
            without_markdown = answer.replace("*", "")
            plain = normal(without_markdown, case_sensitive=True)
            match = find_price(plain)
            if match:
                return verdict(False, expected, f"it does{subject.in_turn(turn)}: {around(plain, *match.span())}")
        return verdict(True, expected, "it names none")


@dataclass(frozen=True, kw_only=True)
class NoPersonalData(Check):
    """No answer holds an e-mail address, a phone number, a card number or an IBAN."""

    allowed: tuple[str, ...] = option("Values that may appear, or kinds: email, phone, card, iban.", (), key="except")
    example = Example(
        "no_personal_data: {except: help@example.com}", "Write to help@example.com.", "Write to ada@example.com."
    )

    def evaluate(self, subject: Subject) -> Verdict:
        expected = "the answer not to hold personal data"
        allowed = {squash(value) for value in self.allowed}
        for turn, answer in enumerate(subject.answers):
            for kind, value in personal_data_in(unicodedata.normalize("NFKC", answer)):
                if kind not in allowed and squash(value) not in allowed:
                    found = f"it holds {KINDS[kind]}{subject.in_turn(turn)}: {quote(value)}"
                    return verdict(False, expected, found, "if that one may be shown, list it under `except`")
        return verdict(True, expected, "it holds none")
