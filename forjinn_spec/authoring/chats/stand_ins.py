"""Replacing e-mail addresses, phone numbers, cards and IBANs by values that look valid and are nobody's."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from urllib.parse import quote

from stdnum import iban, luhn

from forjinn_spec.checks.personal_data import Kind, personal_data_in
from forjinn_spec.checks.phones import is_same_phone
from forjinn_spec.text import squash

# In every North American area, 555-0100 to 555-0199 are kept for fiction.
_AREA_CODES = (202, 212, 213, 312, 415, 617, 206, 303, 305, 404, 503, 512, 602, 702, 713, 801, 808, 904, 916, 919)
_TEST_CARDS = ("4111111111111111", "4242424242424242", "5555555555554444", "4012888888881881", "5105105105105100")
_SEPARATOR = r"(?:[\s().\-/\u2010-\u2015]|%20){0,3}"
_AT = r"(?:[@\uff20]|%40| ?[\[({]at[\])}] ?)"
_DOT = r"(?:\.| ?[\[({]dot[\])}] ?)"
# Text that is pasted from a bank's page, or typed with an East Asian keyboard, has other spaces and another @.
_PLAIN_MARKS = str.maketrans("\u00a0\u2007\u2009\u202f\u3000\uff20", "     @")
_SHARED_DIGITS = 6  # Every spelling of a phone number ends in the same ones.


class StandIns:
    """The stand-in of each value. A value keeps its stand-in, however it is spelt."""

    def __init__(self) -> None:
        self.counts: Counter[Kind] = Counter()
        self._by_value: dict[tuple[Kind, str], str] = {}
        self._phones_by_ending: dict[str, list[str]] = defaultdict(list)

    def of(self, kind: Kind, value: str) -> str:
        key = (kind, self._usual_spelling(kind, value))
        if key not in self._by_value:
            self._by_value[key] = _stand_in(kind, self.counts[kind])
            self.counts[kind] += 1
        return self._by_value[key]

    def _usual_spelling(self, kind: Kind, value: str) -> str:
        if kind is Kind.EMAIL:
            return value.casefold()
        if kind is not Kind.PHONE:
            return squash(value)
        alike = self._phones_by_ending[squash(value)[-_SHARED_DIGITS:]]
        for known in alike:
            if is_same_phone(known, value):
                return known
        alike.append(value)
        return value


class Mask:
    """Replaces the personal data that some texts hold, in any text.

    A phone number may be recognised in one sentence, by the words around it, and stand bare in the next.
    """

    def __init__(self, texts: Iterable[str], replacement: Callable[[Kind, str], str]) -> None:
        found = dict.fromkeys(each for text in texts for each in personal_data_in(text.translate(_PLAIN_MARKS)))
        self._values = sorted(found, key=lambda each: -len(each[1]))
        self._replacement = replacement
        groups = [f"({_spellings(kind, value)})" for kind, value in self._values]
        self._pattern = re.compile("|".join(groups), re.IGNORECASE)

    def apply(self, text: str) -> str:
        return self._pattern.sub(self._replace, text) if self._values else text

    def _replace(self, match: re.Match[str]) -> str:
        assert match.lastindex
        return self._replacement(*self._values[match.lastindex - 1])


def _spellings(kind: Kind, value: str) -> str:
    """A pattern for the value as it is, inside a link, and with other punctuation."""
    literal = f"{re.escape(value)}|{re.escape(quote(value, safe='', errors='replace'))}"
    if kind is Kind.EMAIL:
        marks = {"@": _AT, ".": _DOT, "+": r"(?:\+|%2B)"}
        return literal + "|" + "".join(marks.get(character, re.escape(character)) for character in value)
    loose = _SEPARATOR.join(character for character in value if character.isalnum())
    return rf"{literal}|(?:\+|%2B|(?<!\d)){loose}(?!\d)"


def _stand_in(kind: Kind, serial: int) -> str:
    if kind is Kind.EMAIL:
        return f"person{serial + 1}@example.com"
    if kind is Kind.PHONE:
        area, line = divmod(serial, 100)
        return f"+1 {_AREA_CODES[area % len(_AREA_CODES)]} 555 01{line:02}"
    if kind is Kind.IBAN:
        account = f"TEST000000{serial + 1:08}"
        return f"GB{iban.calc_check_digits('GB00' + account)}{account}"
    if serial < len(_TEST_CARDS):
        return _TEST_CARDS[serial]
    digits = f"424242{serial:09}"
    return f"{digits}{luhn.calc_check_digit(digits)}"
