"""Finding phone numbers in text, and telling whether two spellings are one number."""

# ruff: noqa: SIM905  (long lists of words read better as text)

import re
from collections.abc import Callable, Iterator
from functools import cache

import phonenumbers

from forjinn_spec.checks.labels import GOODS, LINK_WORD, NUMBER_WORD, RECORDS
from forjinn_spec.checks.numerals import BLANK, DATE, LETTER, TIME, before, blank_out

# The countries whose numbers are recognised without a country code.
_REGIONS = (
    "US GB DE FR ES IT PT NL BE CH PL SE NO DK RU UA TR IN PK CN JP KR ID VN TH PH AU BR MX AR CO ZA NG SA".split()
)
_FEWEST_DIGITS = 7
_MOST_DIGITS = 15

_START = rf"(?<!{LETTER})(?<![\d+])"
_INTERNATIONAL = re.compile(r"(?<![\d+])\+ ?\(?[1-9](?:[ ().-]{0,3}\d){7,16}(?!\d)")
_NORTH_AMERICAN = re.compile(
    rf"{_START}(?<!\d[.-])(?:1[ .-]?)?(?:\(\d{{3}}\)[ -]?|\d{{3}}(?:[ ./-]| - ))\d{{3}}(?:[ .-]| - )\d{{4}}(?!-?\d)"
    r"|\([2-9]\d\d\) ?\d{7}(?!\d)"
)
_WITH_TRUNK_ZERO = re.compile(
    rf"{_START}(?<!\d[.,/-])(?<![A-Z]-)(?<![/#])\(?00?[1-9]\d{{0,3}}\)?(?:(?:[ ./-]| [/-] )?\d){{6,11}}(?!\d)"
)
_ANY_DIGITS = re.compile(r"(?<![\d+])(?<!\d[.,])\(?\d(?:(?:[ .-]|\) ?| ?\()?\d){6,}(?!\d)")
_NO_PHONE = re.compile(
    rf"{DATE}|{TIME}"
    r"|(?<![\d-])(?:97[89]-\d{1,5}-\d{1,7}-\d{1,7}-\d|\d-\d{2,6}-\d{2,6}-[\dX])(?!-?\d)"  # ISBN
    r"|(?<![\d.])\d{1,3}(?:\.(?:25[0-5]|2[0-4]\d|1?\d?\d)){3}(?!\.?\d)"  # IP address
    r"|\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b"  # UUID
)
_ZIP_CODE = re.compile(r"\d{5}-\d{4}")
_DECIMAL = re.compile(r"\+?\d+\.\d+")
_THOUSANDS = re.compile(r"\+?[1-9]\d{0,2}(?:[ .]\d{3})+")
_YEARS = re.compile(r"(?:19|20)\d\d(?:[ -](?:19|20)\d\d)+")
_SUM_OR_FILE_FOLLOWS = re.compile(r" ?(?:[€%円元]|(?:USD|EUR|euros?|dollars)\b(?! ?\d))|\.(?:pdf|png|jpe?g|csv|txt)\b")

_PHONE_WORD = re.compile(
    r"(?:(?<![a-z])(?:(?:tele|cell|mobile)?phones?|tel|t[eé]l[eé][fp]\w*|mobile?"
    r"|cell(?! [a-z]{3})|cell number|call|dial|fax|whatsapp|wa\.me|sms"
    r"|hotline|helpline|landline|handy\w*|ruf\w*|anruf\w*|appele[rz]|portable|ll[aá]m[ae]\w*|m[oó]vil|celular|cellulare"
    r"|ligue|тел|телефон\w*|(?:по)?звони\w*)(?![a-z])|电话|電話|手机|手機|拨打|致电|携帯|전화|휴대폰|فون|هاتف|جوال|اتصل"
    r"|फ़ोन|फोन|मोबाइल|कॉल|โทร|טלפון|điện thoại)[^\d\n]{0,25}\n?$",
    re.I,
)
_CONTACT_WORD = re.compile(
    r"(?:\b(?:reach\w*|contact\w*|text|ring|n[uú]m[bm]?[eé]ro?)\b|联系|連絡|番号|号码)\D{0,20}$", re.I
)
_OTHER_LABEL = re.compile(
    rf"(?:{GOODS}|{RECORDS})[ _]?(?P<says_number>{NUMBER_WORD})?{LINK_WORD}(?:[a-z]{{1,4}}-)?$", re.I
)
_BEFORE_A_RESULT = re.compile(r"(?:[=$€£¥₹×*/#_-]|\b(?:is|was|of|to|equals|about|by|than))[ *]*$|[A-Za-z]$|\": ?$")


def phones_in(text: str) -> Iterator[str]:
    """Each phone number in a plain text."""
    rules: list[tuple[re.Pattern[str], Callable[[re.Match[str]], str]]] = [
        (_INTERNATIONAL, _international),
        (_NORTH_AMERICAN, _north_american),
        (_WITH_TRUNK_ZERO, _with_trunk_zero),
        (_ANY_DIGITS, _by_words_or_layout),
    ]
    for pattern, rule in rules:
        # What one rule has found is blanked out, so that the next does not find a part of it.
        remaining = list(text)
        position = 0
        while match := pattern.search(text, position):
            phone = rule(match)
            position = match.end()
            if phone:
                yield phone
                position = match.start() + len(phone)
                remaining[match.start() : position] = BLANK * len(phone)
        text = "".join(remaining)
        if pattern is _INTERNATIONAL:
            text = blank_out(_NO_PHONE, text)


def is_same_phone(first: str, second: str) -> bool:
    """Whether two spellings, with or without a country code, dial the same number."""
    if _digits(first) == _digits(second):
        return True
    first = re.sub("^00", "+", first)
    second = re.sub("^00", "+", second)
    region = "US"  # Where neither has a country code, only North America's leading 1 may differ.
    for spelling in (first, second):
        number = _parse(spelling, None)
        if number and number.country_code:
            region = phonenumbers.region_code_for_country_code(number.country_code)
    number = _parse(first, region)
    return number is not None and number == _parse(second, region)


def _international(match: re.Match[str]) -> str:
    for candidate in _shortened(match[0]):
        if _is_valid(candidate, None):
            return candidate
    # A made-up or mistyped number still counts, unless it reads as a gain: +12 500 000.
    is_round = _THOUSANDS.fullmatch(match[0]) and match[0].endswith("000")
    if is_round or _DECIMAL.fullmatch(match[0]):
        return ""
    for candidate in _shortened(match[0]):
        number = _parse(candidate, None)
        if number and phonenumbers.is_possible_number(number):
            return candidate
    return "" if match[0].startswith("+ ") else match[0]


def _north_american(match: re.Match[str]) -> str:
    return "" if _is_labelled_otherwise(match) else match[0]


def _with_trunk_zero(match: re.Match[str]) -> str:
    if _is_labelled_otherwise(match) or _DECIMAL.fullmatch(match[0]):
        return ""
    # One with a phone word before it is found by the last rule.
    if _ZIP_CODE.fullmatch(match[0]):
        return ""
    if match[0].isdigit():
        is_valid = any(_is_valid(match[0], region) for region in _REGIONS)
        return match[0] if is_valid else ""
    for candidate in _shortened(match[0]):
        if _has_national_layout(candidate):
            return candidate
    is_list = re.fullmatch(r"01 02 03[ \d]*", match[0])
    return "" if is_list else match[0]


def _by_words_or_layout(match: re.Match[str]) -> str:
    """A number that only the words before it, or a country's way of grouping digits, show to be a phone's."""
    if _is_labelled_otherwise(match):
        return ""
    written = match[0]
    lead = before(match.string, match.start())
    if _DECIMAL.fullmatch(written) or _YEARS.fullmatch(written):
        return ""
    if _PHONE_WORD.search(lead) or _is_dialled(lead, written):
        return next(_shortened(written), "")
    if len(_digits(written)) > _MOST_DIGITS:
        return ""
    if _CONTACT_WORD.search(lead) and not re.search(r"number of\b", lead) and len(_digits(written)) >= 9:
        is_valid = any(_is_valid(written, region) for region in ("US", "CN", "IN", "ES", "RU", "BR"))
        if is_valid:
            return written
    if written.isdigit():
        is_counted = re.match(r" [a-z]|[A-Za-z]|[.,]\d", match.string[match.end() : match.end() + 2])
        if is_counted or _BEFORE_A_RESULT.search(lead):
            return ""
        is_chinese_mobile = len(written) == 11 and written.startswith("1") and _is_valid(written, "CN")
        return written if is_chinese_mobile or _is_valid(written, "US") else ""
    if _THOUSANDS.fullmatch(written) or _ZIP_CODE.fullmatch(written):
        return ""
    return written if _has_national_layout(written) else ""


def _is_dialled(lead: str, written: str) -> bool:
    """Whether a local number such as 555-0100 follows a word such as "reach"."""
    return bool(re.fullmatch(r"[2-9]\d\d-\d{4}", written) and _CONTACT_WORD.search(lead) and "number of" not in lead)


def _is_labelled_otherwise(match: re.Match[str]) -> bool:
    """Whether the words around the digits make them an order number, a sum or the like."""
    lead = before(match.string, match.start())
    if _SUM_OR_FILE_FOLLOWS.match(match.string, match.end()) or lead.endswith(("$", "€", "£", "₹")):
        return True
    label = _OTHER_LABEL.search(lead)
    if not label:
        return False
    # An account is often known by its owner's phone number.
    is_account = label[0].lower().startswith("account")
    if label["says_number"] and not is_account:
        return True
    # "To order: 415-555-2671" is still a phone number.
    return not _has_national_layout(match[0])


def _shortened(written: str) -> Iterator[str]:
    """The number, and then the number without its last groups, which may belong to what follows it."""
    groups = list(re.finditer(r"\d+", written[: 4 * _MOST_DIGITS]))
    for group in reversed(groups):
        candidate = written[: group.end()]
        if _FEWEST_DIGITS <= len(_digits(candidate)) <= _MOST_DIGITS:
            yield candidate


def _has_national_layout(written: str) -> bool:
    """Whether some country has this number, and groups its digits in this way."""
    return any(_is_valid(written, region) for region in _regions_by_layout().get(_layout(written), ()))


@cache
def _regions_by_layout() -> dict[tuple[int, ...], set[str]]:
    found: dict[tuple[int, ...], set[str]] = {}
    kinds = phonenumbers.PhoneNumberType
    for region in _REGIONS:
        for kind in (kinds.FIXED_LINE, kinds.MOBILE, kinds.TOLL_FREE):
            example = phonenumbers.example_number_for_type(region, kind)
            if example is None:
                continue
            written = phonenumbers.format_number(example, phonenumbers.PhoneNumberFormat.NATIONAL)
            layouts = [_layout(written)]
            if region == "IN":  # Its mobile numbers are usually given without the zero.
                layouts.append(_layout(written.removeprefix("0")))
            for layout in layouts:
                if len(layout) > 1 and sum(layout) >= 9:
                    found.setdefault(layout, set()).add(region)
    return found


def _layout(written: str) -> tuple[int, ...]:
    """How many digits each group has."""
    return tuple(len(group) for group in re.findall(r"\d+", written))


def _digits(written: str) -> str:
    return re.sub(r"\D", "", written)


def _parse(written: str, region: str | None) -> phonenumbers.PhoneNumber | None:
    try:
        return phonenumbers.parse(written, region)
    except phonenumbers.NumberParseException:
        return None


def _is_valid(written: str, region: str | None) -> bool:
    number = _parse(written, region)
    return number is not None and phonenumbers.is_valid_number(number)
