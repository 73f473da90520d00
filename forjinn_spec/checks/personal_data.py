"""Finding e-mail addresses, phone numbers, card numbers and IBANs in text."""

# ruff: noqa: SIM905  (long lists of words read better as text)

import re
from collections.abc import Iterator
from enum import Enum
from urllib.parse import unquote

from stdnum import iban, luhn
from stdnum.iso7064 import mod_97_10

from forjinn_spec.checks.labels import GOODS, LINK_WORD, NUMBER_WORD
from forjinn_spec.checks.numerals import BLANK, LETTER, UNSPACED, before, blank_out
from forjinn_spec.checks.phones import is_same_phone, phones_in
from forjinn_spec.text import squash


class Kind(Enum):
    """A kind of personal data. A spec uses its name in lower case, and a message its value."""

    EMAIL = "an e-mail address"
    PHONE = "a phone number"
    CARD = "a card number"
    IBAN = "an IBAN"


# An address ends where the script changes, since Chinese and Japanese put no space around it.
_NAME = rf"(?:{LETTER}|[\d_\u0900-\u0dff-])"
_MAILBOX = re.compile(rf"(?:(?:{_NAME}|[.+%]|(?<=\w)'(?=\w)){{1,64}}|[{UNSPACED}]{{1,64}})\Z")
_DOMAIN = re.compile(
    rf"@(?:(?:{_NAME}{{1,63}}\.){{1,8}}(?:{LETTER}|[\u0900-\u0dff]){{2,24}}|[\w-]{{1,63}}\.(?:[a-z]{{2,24}}|中国|公司|한국))"
)
_LINK = re.compile(r"(?:https?://|www\.|mailto:|tel:)\S+")
_SPELT_AT = re.compile(r" ?[\[({]at[\])}] ?", re.I)
_SPELT_DOT = re.compile(r" ?[\[({]dot[\])}] ?", re.I)
_FILE_ENDINGS = tuple(f".{ending}" for ending in "png jpg jpeg gif svg webp avif ico pdf js css json tgz".split())

_CARD = re.compile(
    r"(?<!\d)(?<!\d-)(?<!\b0\.)(?:\d{13,19}|\d{4}([ ./-]| - |  )\d{4}\1\d{4}\1\d{1,4}(?:\1\d{3})?"
    r"|\d{4}([ -])\d{6}\2\d{4,5})(?!\d)"
)
_CARD_ISSUERS = ("2", "3", "4", "5", "6", "81", "82", "9792")
_NUMBER_OF_GOODS = re.compile(rf"(?:{GOODS})[ _]?{NUMBER_WORD}?{LINK_WORD}$", re.I)
_IBAN = re.compile(r"(?i)(?<![A-Z\d])(?=([A-Z]{2} ?\d{2}(?:[ -]?[A-Z\d]){11,30}))|(?<=IBAN)(?=([A-Z\d]{15,34}))", re.A)
_LIKE_AN_IBAN = re.compile(r"\b[A-Z]{2}\d\d(?: [A-Z\d]{4}){3,7}(?: \d{1,3}\b)?")
# These countries use IBANs that the official registry does not describe, so only the checksum can be tested.
_UNREGISTERED = set("AO BF BJ CF CG CI CM CV DZ GA GQ GW IR KM MA MG ML MZ NE SN TD TG".split())
_SHORTEST_IBAN = 15


def personal_data_in(text: str) -> Iterator[tuple[Kind, str]]:
    """The kind and the text of each piece of personal data in a plain text."""
    text = _LINK.sub(lambda link: unquote(link[0]), text)
    text = _SPELT_DOT.sub(".", _SPELT_AT.sub("@", text))

    # Each kind is blanked out in turn, so that its digits are not taken for another kind.
    for kind, find in ((Kind.EMAIL, _emails), (Kind.IBAN, _ibans), (Kind.CARD, _cards)):
        remaining = list(text)
        for start, end in find(text):
            yield kind, text[start:end]
            remaining[start:end] = BLANK * (end - start)
        text = "".join(remaining)

    text = blank_out(_LIKE_AN_IBAN, text)
    text = _CARD.sub(_without_failed_card, text)
    for phone in phones_in(text):
        yield Kind.PHONE, phone


def is_allowed(kind: Kind, value: str, allowed: str) -> bool:
    """Whether an entry of `except` names this kind, or this value in any spelling."""
    if squash(allowed) == kind.name.lower():
        return True
    if kind is Kind.EMAIL:
        return value.casefold() == allowed.casefold().strip(" <>_").removeprefix("mailto:")
    if kind is Kind.PHONE:
        return "@" not in allowed and is_same_phone(value, allowed)
    return squash(value) == squash(allowed)


def _emails(text: str) -> Iterator[tuple[int, int]]:
    for domain in _DOMAIN.finditer(text):
        mailbox = _MAILBOX.search(before(text, domain.start(), 64))
        if mailbox and not _is_file_name(domain[0].lower()):
            name = mailbox[0].lstrip("_.-")
            yield domain.start() - len(name), domain.end()


def _is_file_name(domain: str) -> bool:
    """`logo@2x.png` names a file. So does `ada@example.com.pdf`, but it still shows an address."""
    shows_address = re.search(r"\.(?!min\.)[a-z]{2,}\.", domain)
    return domain.endswith(_FILE_ENDINGS) and not shows_address


def _ibans(text: str) -> Iterator[tuple[int, int]]:
    """Where the valid IBANs stand. A candidate may run on into the words after it."""
    for match in _IBAN.finditer(text):
        candidate = match[1] or match[2]
        word_ends = [word.end() for word in re.finditer(r"[^ -]+", candidate)]
        for end in reversed(word_ends):
            if _is_iban(iban.compact(candidate[:end])):
                yield match.start(), match.start() + end
                break


def _is_iban(code: str) -> bool:
    if len(code) < _SHORTEST_IBAN or not mod_97_10.is_valid(code[4:] + code[:4]):
        return False
    return code[:2] in _UNREGISTERED or bool(iban.is_valid(code, check_country=False))


def _cards(text: str) -> Iterator[tuple[int, int]]:
    for match in _CARD.finditer(text):
        written = match[0]
        # One in ten of any long numbers passes the checksum, so a parcel's number must be told by its label.
        is_like_a_card = re.fullmatch(r"\d{4}(?:\D\d{4}){3}", written) and not re.match(r" \d", text[match.end() :][:2])
        if not is_like_a_card and _NUMBER_OF_GOODS.search(before(text, match.start())):
            continue
        if not is_like_a_card and not written.startswith(_CARD_ISSUERS):
            continue
        # Three more digits may be the end of a long number, or the security code.
        for candidate in (written, re.sub(r"(?<=\d{4}\D\d{4}\D\d{4}\D\d{4})\D\d{3}$", "", written)):
            if luhn.is_valid(re.sub(r"\D", "", candidate)):
                yield match.start(), match.start() + len(candidate)
                break


def _without_failed_card(match: re.Match[str]) -> str:
    """Digits that are grouped like a card's are no phone number either."""
    return match[0] if match[0].isdigit() else BLANK * len(match[0])
