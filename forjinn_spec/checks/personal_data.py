"""Finding e-mail addresses, phone numbers, card numbers and IBANs in text."""

import re
from collections.abc import Iterator

# Each kind by the name that a spec uses for it, and as a message describes it.
KINDS = {"email": "an e-mail address", "phone": "a phone number", "card": "a card number", "iban": "an IBAN"}

_EMAIL = r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63})*\.[^\W\d_]{2,}"
_CARD = r"(?<![\d-])(?:\d{13,19}|\d{4}([ .-])\d{4}\1\d{4}\1\d{1,4}|\d{4}([ -])\d{6}\2\d{4,5})(?!\d)"
_IBAN = r"(?i)\b[A-Z]{2}\d{2}(?: ?[A-Z\d]){11,30}"
_PHONE = (
    # International: +44 20 7946 0958.
    r"(?<![\w+])\+\d(?:[ ().-]{0,2}\d){7,14}(?!\d)"
    # North American: (555) 123-4567.
    r"|(?<![\w.-])(?:1[ .-])?(?:\(\d{3}\) ?|\d{3}[ .-])\d{3}[ .-]\d{4}(?![\d-])"
    # National, with a leading zero: 020 7946 0958.
    r"|(?<![\w.,/#-])\(?0[1-9]\d{0,3}\)?(?:[ ./-]?\d){6,10}(?![\d:])"
    # Any long number soon after a word such as "phone".
    r"|(?i:\b(?:phone|tel|mobile|cell|call)\b)[^\d\n]{0,20}(?P<digits>\d(?:[ -]?\d){6,13})(?![\d:])"
)
_DATE = r"\d{1,2}[./-]\d{1,2}[./-]\d{4}\b|\d{4}-\d\d-\d\d\b"
_SHORTEST_IBAN = 15


def personal_data_in(text: str) -> Iterator[tuple[str, str]]:
    """The kind and the text of each piece of personal data."""
    for match in re.finditer(_EMAIL, text):
        yield "email", match[0]

    # IBANs, card numbers and dates are blanked out in turn, so that their digits are not taken for another kind.
    for match in re.finditer(_IBAN, text):
        iban = _iban_at_start(match[0])
        if iban:
            yield "iban", iban
            text = re.sub(" ?".join(iban), " ", text)

    for match in re.finditer(_CARD, text):
        digits = re.sub(r"\D", "", match[0])
        if _has_luhn_checksum(digits):
            yield "card", match[0]
    text = re.sub(_CARD, " ", text)
    text = re.sub(_DATE, " ", text)

    for match in re.finditer(_PHONE, text):
        yield "phone", match["digits"] or match[0]


def _has_luhn_checksum(digits: str) -> bool:
    """Whether the digits pass the Luhn test, as every card number does."""
    total = 0
    for position, digit in enumerate(reversed(digits)):
        value = int(digit)
        if position % 2 == 1:
            value *= 2
        if value > 9:
            value -= 9
        total += value
    return total % 10 == 0


def _iban_at_start(candidate: str) -> str | None:
    """The longest valid IBAN that the candidate starts with, without spaces. A candidate may run on into words."""
    code = candidate.replace(" ", "")
    if not code.isascii():
        return None
    for length in range(len(code), _SHORTEST_IBAN - 1, -1):
        ends_a_word = length == len(code) or f"{code[length - 1]} {code[length]}" in candidate
        if ends_a_word and _has_iban_checksum(code[:length]):
            return code[:length]
    return None


def _has_iban_checksum(code: str) -> bool:
    """The test of ISO 13616: move four characters to the end, read A to Z as 10 to 35, and divide by 97."""
    rearranged = code[4:] + code[:4]
    digits = "".join(str(int(character, 36)) for character in rearranged)
    return int(digits) % 97 == 1
