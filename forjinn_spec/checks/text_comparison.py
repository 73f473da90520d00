"""Holding a spec's text against an answer, both as written and as read."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

import regex

from forjinn_spec.checks.matching import normal, splits_number, splits_word
from forjinn_spec.checks.patterns import Pattern
from forjinn_spec.checks.reading import as_read, plain_typography, wary_readings

_WINDOW = 40  # How many characters on each side of a position are searched for a number or a date.
_SHORTEST_ACCOUNT_NUMBER = 10
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_DOTTED_DATE = re.compile(r"[0-3]?\d\.[0-3]?\d\.(?:19|20)\d\d|(?:19|20)\d\d\.[01]?\d\.[0-3]?\d")
_SHORT_NUMBER_OR_AMOUNT = re.compile(r"\d{1,3}|\d+[.,]\d{1,2}|\d{1,3}(?:[.,]\d{2,3})*[.,]\d{3}(?:[.,]\d{1,2})?")
_GROUPED_BY_DOTS = re.compile(r"\d{1,3}\.\d{3}\.\d{3}(?:,\d+)?|.*\.000(?:,\d+)?")
_CURRENCY_BEFORE = regex.compile(r"(?:\p{Sc}|\b(?:usd|eur|gbp|chf|cad|aud|jpy|cny|inr|rs\.?|rp\.?)) ?-?$", regex.I)
_UNIT_AFTER = regex.compile(r" ?[\p{Sc}%°]| \p{L}|[^\p{Latin}\P{L}]|\p{L}{1,3}\b")
_NAME_BEFORE = regex.compile(r"[\p{Latin}\p{Cyrillic}\p{Greek}][-_]?$")
_ZERO_DECIMALS = re.compile(r"[.,]0{1,2}(?![.,]?\d)")
_MEASURE_AFTER = regex.compile(
    r" ?(?:[\p{Sc}%°円元원]|(?:[kcm]?m|[km]?g|ml|[kmgt]b|usd|eur|gbp|chf"
    r"|(?:dollar|euro|pound|mile|point|unit|hour|day|year)s?)\b)",
    regex.I,
)
_LONG_CODE = re.compile(r"\d{5,}")
_SPACE_BESIDE_SIGN = regex.compile(r"(?<=\d) (?=[%\p{Sc}])|(?<=\p{Sc}) (?=\d)")
_DASH_BETWEEN_GROUPS = re.compile(r"(?<=\d{4})-(?=\d{4})")
# Arabic vowel marks and the stretching stroke, and the Greek accents that capitals leave out.
_OPTIONAL_MARKS = regex.compile(r"[\u0640\u064b-\u0652\u0670]|(?<=\p{Greek})\p{Mn}+")
_MORE_ZEROS = re.compile(r"0(?![.,]?\d)")


class TextComparison(NamedTuple):
    """The rules by which one check compares text."""

    case_sensitive: bool = False
    whole_word: bool = False
    as_written: bool = False  # Markup and typography count, and no number is cut in two.
    forbidding: bool = False  # Finding the text is bad news, so a doubtful case counts as found.

    def readings(self, text: str) -> tuple[str, ...]:
        """The forms of the text to look at. The first is the text as written."""
        if self.as_written:
            return (text,)
        forms = wary_readings(text) if self.forbidding else (as_read(text), plain_typography(text))
        return tuple(dict.fromkeys([text, *(form for form in forms if form.strip())]))

    def contains(self, wanted: str, text: str) -> bool:
        for part, whole in self._pairs(wanted, text):
            start = whole.find(part)
            while part and start >= 0:
                if self._stands_alone(part, whole, start):
                    return True
                start = whole.find(part, start + 1)
        return False

    def equals(self, wanted: str, text: str) -> bool:
        return any(part == whole for part, whole in self._pairs(wanted, text))

    def starts_with(self, wanted: str, text: str) -> bool:
        pairs = self._pairs(wanted, text)
        return any(whole.startswith(part) and self._stands_alone(part, whole, 0) for part, whole in pairs)

    def ends_with(self, wanted: str, text: str) -> bool:
        for part, whole in self._pairs(wanted, text):
            if whole.endswith(part) and self._stands_alone(part, whole, len(whole) - len(part)):
                return True
        return False

    def search(self, pattern: Pattern, text: str) -> "regex.Match[str] | None":
        """The pattern's first match in any reading. The match's `string` is that reading."""
        match = pattern.search(text)
        if match or self.as_written:
            return match
        for each in pattern.with_plain_twin():
            for reading in self.readings(text):
                if each is pattern and reading == text:
                    continue
                match = each.search(reading)
                # Rendering adds tabs and line breaks, which the answer is not to blame for.
                if match and not match[0].isspace():
                    return match
        return None

    def _pairs(self, wanted: str, text: str) -> Iterator[tuple[str, str]]:
        """The spec's text beside each reading of the answer, both normalised.

        The spec's text is never rendered: `__init__`, `> 5` and `**` mean those very characters.
        """
        yield normal(wanted, self.case_sensitive), normal(text, self.case_sensitive)
        if self.as_written:
            return
        # A text of punctuation alone, such as a long dash, is about that very sign.
        if any(character.isalnum() for character in wanted):
            wanted = plain_typography(wanted)
        for reading in self.readings(text):
            yield self._fold(wanted), self._fold(reading)
            if self.forbidding:
                yield _loosened(self._fold(wanted)), _loosened(self._fold(reading))
            # The small form of I is i in most languages, but ı in Turkish.
            if not self.case_sensitive and ("ı" in wanted or "ı" in reading):
                yield self._fold(wanted.replace("I", "ı")), self._fold(reading.replace("I", "ı"))

    def _fold(self, text: str) -> str:
        folded = normal(text, self.case_sensitive)
        if self.case_sensitive or folded.isascii():
            return folded
        return unicodedata.normalize("NFC", folded.replace("i\u0307", "i"))  # Python lowers İ to i and a dot.

    def _stands_alone(self, part: str, whole: str, start: int) -> bool:
        """Whether the part, which stands at `start`, is more than a piece of some other word or number."""
        end = start + len(part)
        if self.whole_word and (splits_word(whole, start) or splits_word(whole, end)):
            return False
        return not self._cuts_number(part, whole, start, start) and not self._cuts_number(part, whole, start, end)

    def _cuts_number(self, part: str, whole: str, start: int, edge: int) -> bool:
        """Whether this edge of the part cuts a number in a way that changes its meaning."""
        if not splits_number(whole, edge):
            return False
        if self.as_written:
            return True
        larger = _number_around(whole, edge)
        if _DOTTED_DATE.fullmatch(larger) and "." in whole[edge - 1 : edge + 1]:
            return False
        if not self.forbidding:
            return True

        numbers = list(_NUMBER.finditer(part))
        if not numbers:
            return True
        number = numbers[0] if edge == start else numbers[-1]
        if edge != start and _only_zeros_follow(number[0], whole, edge):
            return False
        is_address_or_version = larger.count(".") > 1 and not _GROUPED_BY_DOTS.fullmatch(larger)
        if is_address_or_version and "." in number[0]:
            return False
        if _is_in_amount(whole, edge) and not _NAME_BEFORE.search(part[: number.start()]):
            return True
        # The start of a code or a phone number, after its label or its plus sign: PIN 123, +49.
        has_label = number.start() > 0 and not _CURRENCY_BEFORE.search(part[: number.start()])
        if has_label and edge != start and _LONG_CODE.fullmatch(larger):
            return False
        return _is_quantity(number)


def _loosened(text: str) -> str:
    """The text without the spaces, dashes and marks that a writer may add or leave out."""
    if not text.isascii():
        text = _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFD", text))
        text = unicodedata.normalize("NFC", text)
    text = _SPACE_BESIDE_SIGN.sub("", text)
    return _DASH_BETWEEN_GROUPS.sub(" ", text)


def _is_in_amount(text: str, position: int) -> bool:
    """Whether the number around this position has a currency or a unit, and is too short for a card or a phone."""
    first = max(position - _WINDOW, 0)
    for number in _NUMBER.finditer(text, first, position + _WINDOW):
        if number.start() < position < number.end() and len(number[0]) < _SHORTEST_ACCOUNT_NUMBER:
            before = text[first : number.start()]
            return bool(_CURRENCY_BEFORE.search(before) or _MEASURE_AFTER.match(text, number.end()))
    return False


def _number_around(text: str, position: int) -> str:
    for number in _NUMBER.finditer(text, max(position - _WINDOW, 0), position + _WINDOW):
        if number.start() < position < number.end():
            return number[0]
    return ""


def _only_zeros_follow(number: str, text: str, position: int) -> bool:
    """Whether the number goes on without changing its value, as from 25 to 25.00, or from 2.5 to 2.50."""
    if re.search(r"[.,]\d$", number):
        return bool(_MORE_ZEROS.match(text, position))
    return bool(_ZERO_DECIMALS.match(text, position))


def _is_quantity(number: re.Match[str]) -> bool:
    """Whether this is a short number or an amount, and not part of a key, a code or a card number."""
    before = number.string[: number.start()][-_WINDOW:]
    if _CURRENCY_BEFORE.search(before):
        return True
    if _NAME_BEFORE.search(before):
        return False
    return bool(_SHORT_NUMBER_OR_AMOUNT.fullmatch(number[0]) or _UNIT_AFTER.match(number.string, number.end()))
