"""Reading the numbers in a text, with their signs and scales."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from forjinn_spec.checks import locale_data
from forjinn_spec.checks.labels import days_or_figures, without_labels
from forjinn_spec.checks.numerals import LETTER, UNSPACED, before, phrase_at_start
from forjinn_spec.checks.prices import currency_after, currency_before
from forjinn_spec.checks.separators import decimal_mark_of, language_of

_TOO_LONG_FOR_A_NUMBER = 300
_RUN = re.compile(r"[1-9]\d{0,2}(?:[ '’]\d{3}(?!\d))+(?:[.,]\d+)?|\d+(?:[.,]\d+)*(?:[eE][-+]?\d{1,2}(?!\w))?")
_COMMA_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:,\d{2,3})*,\d{3}(?:\.\d+)?")  # 1,250.50 or 1,25,000
_DOT_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:\.\d{3})+(?:,\d+)?")  # 1.250,50 or 1.250.000
_ONE_MARK = re.compile(r"\d+(?:[.,]\d+)?(?:[eE][-+]?\d+)?")
_EITHER_WAY = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")
_BARE_POINT = re.compile(r"(?:^|[\s$€£(=:-])\.$")
_ENDS_IN_LETTER = re.compile(rf"(?![xX]){LETTER}$(?<![\u0590-\u06ff])")

# Prices in these currencies may have three decimals after a point.
_POINT_CURRENCY = re.compile(r"[$£]|USD|GBP|CAD|AUD|KWD|BHD|OMR|JOD|TND|BTC|.*(?:dollar|pound|dinar|cent).*")
_PER_UNIT = re.compile(r"[^\d\n]{0,8}(?:/ ?|\b(?:per|pro|par|por|le|el|a) )(?:l|lit\w+|gal\w*|kwh)\b", re.I)

_CURRENCY = r"(?:[A-Z]{0,3}[$¢£¥\u20a0-\u20c0] ?|(?:[A-Z]{3}|Rs\.?|Rp|kr) ?)"
_MINUS = re.compile(rf"(?:{_CURRENCY} ?-|(?<!-)-{_CURRENCY}?)\.?$")
_RANGE_START = re.compile(rf"\d(?: ?[%°$€£{UNSPACED}]{{1,3}}|°[CF]| ?[A-Z]{{3}} ?)$|[^\W_{UNSPACED}][*_]*$|[)\]%+\0]$")
_MINUS_WORD = re.compile("inus|egative|零下|マイナス|영하|инус")  # A quick test before the slow one.
_MINUS_IN_WORDS = re.compile(
    rf"(?:\bnegative |(?:^|: |\b(?:is|was|to|of|at|ist|sind|auf|bei) )minus |零下|マイナス|영하 ?|минус ){_CURRENCY}?$",
    re.I,
)
_OPENING = re.compile(rf"(?P<outside>[$£€] ?)?\({_CURRENCY}?$")
_CLOSING = re.compile(r" ?(?:[$€£]|[A-Z]{3})?\)")
_BEFORE_A_FIGURE = re.compile(r"(?:^|[:|=\n\t]|\b(?:is|was|of))[ *]*$")

_LETTER_SCALES = {"k": 10**3, "m": 10**6, "mm": 10**6, "mn": 10**6, "b": 10**9, "t": 10**12, "tn": 10**12, "cr": 10**7}
_LETTER_SCALE = re.compile(rf"( ?)(k|mm|mn|m|b|tn|t|cr)(?!{LETTER}|\d|\0|/[sh]\b)", re.I)
_COUNTED = re.compile(r"\+? (?:users|people|views|customers|downloads|subscribers|followers|param|tokens|units|resid)")
_LAKH = re.compile(r" ?L\b")
_FRACTION_SIGN = re.compile(r"(?<=\d) ?([¼-¾⅐-⅞])")
_FRACTION = re.compile(r" ([1-9]\d?)/([2-9]|10|16|32)(?![\d/])")
_POWER = re.compile(r"(?P<times_ten> ?(?:[×x*·]|\\times|\\cdot) ?10)?\^[{(]?(?P<exponent>-?\d\d?)(?!\.?\d)[})]?")
_SPACED_MINUS = re.compile(r"[:=] ?- [$€£¥₹]$")
_TRAILING_MINUS = re.compile(r"(?<=\.\d\d)-(?![\w-]| ?[$€£]?\d)")
_METRIC_PREFIX = re.compile("千[克米瓦卡焦]|百分|兆[瓦字帕赫]|만[큼에]")
_RANGE_LINK = re.compile(r" ?(?:-|~|to|and|or|bis|à|a|到|至) ?[$€£₹¥]?")


@dataclass(frozen=True)
class Amount:
    """One number in a text."""

    written: str  # Its digits, as they stand.
    value: Decimal | None  # What a reader takes it for; None if a reader could not tell.
    others: tuple[Decimal, ...] = ()  # What else it may mean.


@dataclass
class _Numeral:
    """A number while it is being read."""

    start: int
    end: int  # After its scale, once that is read.
    value: Decimal  # Without its sign and scale.
    others: list[Decimal]  # What else its digits may mean.
    currency: str = ""
    is_sure: bool = True
    scale: int = 1
    other_scale: int | None = None  # The scale under another reading: 5m is metres or millions.


def spell_fractions(text: str) -> str:
    """The text with `5½` written as `5 1/2`."""

    def spelt(match: re.Match[str]) -> str:
        return " " + unicodedata.normalize("NFKD", match[1]).replace("\u2044", "/")

    return _FRACTION_SIGN.sub(spelt, text)


def amounts_in(text: str) -> Iterator[Amount]:
    """Each number in a plain text that counts or measures something."""
    language = language_of(text)
    for digits in days_or_figures(text):
        yield Amount(digits, None, (Decimal(digits),))
    text = without_labels(text)
    decimal_mark = decimal_mark_of(text, language)

    numerals: list[_Numeral] = []
    for start, end in _spans(text):
        if numerals and start < numerals[-1].end:
            continue  # An exponent or a fraction of the number before.
        numeral = _read_digits(text, start, end, decimal_mark, language)
        if numeral is None:
            continue
        _read_fraction_or_power(text, numeral)
        _read_scale(text, numeral, language)
        if numerals and _is_continued_by(text, numerals[-1], numeral):
            _add(numerals[-1], numeral)
            continue
        if numerals:
            _share_scale(text, numerals[-1], numeral)
        numerals.append(numeral)

    for numeral in numerals:
        yield _amount(text, numeral)


def _spans(text: str) -> Iterator[tuple[int, int]]:
    """The start and end of each number. `1,250.00` is one number; `1,2,3` and `[100,200]` are lists."""
    for run in _RUN.finditer(text):
        digits = run[0]
        if len(digits) < _TOO_LONG_FOR_A_NUMBER and not _is_list(text, run):
            yield run.span()
            continue
        for part in re.finditer("[^,]+", digits):
            if len(part[0]) < _TOO_LONG_FOR_A_NUMBER:
                yield run.start() + part.start(), run.start() + part.end()


def _is_list(text: str, run: re.Match[str]) -> bool:
    digits = run[0]
    if "," not in digits:
        return False
    if before(text, run.start(), 1) == "[" and text[run.end() : run.end() + 1] == "]":
        return not _COMMA_THOUSANDS.fullmatch(digits) or digits.index(",") == 3
    return _value_of(digits) is None


def _value_of(digits: str) -> Decimal | None:
    """The value of digits and marks. Where both readings fit, as in `1,250` and `1.250`, the mark is for thousands."""
    ungrouped = re.sub("[ '’]", "", digits)
    if ungrouped == digits and _COMMA_THOUSANDS.fullmatch(digits):
        return Decimal(digits.replace(",", ""))
    if ungrouped == digits and _DOT_THOUSANDS.fullmatch(digits):
        return Decimal(digits.replace(".", "").replace(",", "."))
    if _ONE_MARK.fullmatch(ungrouped):
        return Decimal(ungrouped.replace(",", "."))
    return None


def _read_digits(text: str, start: int, end: int, decimal_mark: str | None, language: str | None) -> _Numeral | None:
    """The number between two positions; None if it is part of a code, such as B12 or 00417."""
    digits = text[start:end]
    lead = before(text, start, 2)
    if digits.isdigit() and _BARE_POINT.search(lead):
        digits = f"0.{digits}"
    value = _value_of(digits)
    if value is None or re.fullmatch(r"0\d{4,}", digits):
        return None
    currency = currency_before(text, start, end) or currency_after(text, start, end)
    is_after_command = re.search(r"\\[a-z]+$", before(text, start, 10))
    if _ENDS_IN_LETTER.search(lead) and not lead.endswith("\n") and not currency and not is_after_command:
        return None

    numeral = _Numeral(start=start, end=end, value=value, others=[], currency=currency)
    either_way = _EITHER_WAY.fullmatch(digits)
    if either_way:
        _settle_mark(text, numeral, either_way[1], decimal_mark, language)
    elif not currency and re.fullmatch(r"\d{3}(?:[ ,]\d{3})+", digits):
        numeral.others = [Decimal(part) for part in re.findall(r"[1-9]\d\d", digits)]
    return numeral


def _settle_mark(text: str, numeral: _Numeral, mark: str, decimal_mark: str | None, language: str | None) -> None:
    """Decide whether the one mark in `1.250` or `1,250` is for thousands or for decimals."""
    thousands = numeral.value
    decimals = thousands / 1000
    following = text[numeral.end : numeral.end + 30]
    is_rate = _PER_UNIT.match(following) or "=" in before(text, numeral.start, 4)
    has_scale = phrase_at_start(following.lstrip().lower(), locale_data.scales())
    is_sum = numeral.currency and not is_rate and not has_scale
    may_have_decimals = mark == "." and decimal_mark != "," and _POINT_CURRENCY.fullmatch(numeral.currency)
    if is_sum and not may_have_decimals:
        return

    is_decimal = mark == (decimal_mark or ".")
    if mark == "," and language == "es":
        is_decimal = False
    if is_decimal:
        numeral.value = decimals

    if decimal_mark == "." and (mark == "," or thousands % 10 != 0):
        return
    if mark == "," and not is_decimal and thousands % 1000 == 0:
        return
    numeral.others = [thousands if is_decimal else decimals]
    # Few would write the last zero of 1.250 if they meant decimals.
    if decimal_mark is None and is_decimal and thousands % 10 == 0:
        numeral.is_sure = False


def _read_fraction_or_power(text: str, numeral: _Numeral) -> None:
    """Take in the rest of `5 1/2`, `10^5` or `5 x 10^3`."""
    fraction = _FRACTION.match(text, numeral.end)
    power = _POWER.match(text, numeral.end)
    if fraction and int(fraction[1]) < int(fraction[2]):
        numeral.value += Decimal(fraction[1]) / Decimal(fraction[2])
        numeral.end = fraction.end()
    elif power and numeral.value:
        exponent = int(power["exponent"])
        if power["times_ten"]:
            numeral.value *= Decimal(10) ** exponent
        else:
            numeral.value **= exponent
        numeral.end = power.end()


def _read_scale(text: str, numeral: _Numeral, language: str | None) -> None:
    """Take in what multiplies the number: k, million, lakh, 万."""
    lakh = _LAKH.match(text, numeral.end)
    if lakh and numeral.currency in ("₹", "Rs", "INR"):
        numeral.scale = 10**5
        numeral.end = lakh.end()
        return
    letter = _LETTER_SCALE.match(text, numeral.end)
    if letter:
        _read_letter_scale(text, numeral, letter)
        return
    while True:
        start = numeral.end
        if text[start : start + 1] in (" ", "-"):
            start += 1
        rest = text[start : start + 25].lower()
        word = phrase_at_start(rest, locale_data.scales())
        if not word or _METRIC_PREFIX.match(rest) or (word in ("bin", "mil", "mille") and language == "en"):
            return
        scale = locale_data.scales()[word]
        if rest.startswith("mil. ") and language not in ("es", "pt"):
            scale = 10**6
        if scale <= numeral.scale:
            return
        numeral.scale *= scale
        numeral.end = start + len(word)


def _read_letter_scale(text: str, numeral: _Numeral, match: re.Match[str]) -> None:
    """A letter is a scale in `$5m` and `5M`, and a unit or a label in `5 m` and `seat 5B`."""
    is_attached = not match[1]
    letter = match[2]
    scale = _LETTER_SCALES[letter.lower()]
    is_counted = _COUNTED.match(text, match.end())
    has_decimals = numeral.value % 1 != 0
    is_usual = letter in ("k", "K", "M", "mn") or (letter == "B" and has_decimals)
    if numeral.currency or is_counted or letter == "mn" or (is_attached and is_usual):
        numeral.scale = scale
        numeral.end = match.end()
    elif letter != "mm" and (is_attached or is_usual):
        numeral.other_scale = scale


def _is_continued_by(text: str, first: _Numeral, second: _Numeral) -> bool:
    """Whether two parts make one number, as in 1億2000万 and `2 lakh 50 thousand`."""
    if first.scale == 1 or second.start - first.end > 1:
        return False
    gap = text[first.end : second.start]
    is_joined = not gap or (gap == " " and (second.scale > 1 or text[first.end - 1] in "만억천"))
    is_smaller = second.value * second.scale < first.scale
    return is_joined and (is_smaller or _shares_myriad(text, first, second))


def _shares_myriad(text: str, first: _Numeral, second: _Numeral) -> bool:
    """In 2千5百万, the 万 multiplies both parts."""
    return text[first.end - 1] in "千百천백" and text[second.end - 1] in "万萬億亿만억"


def _add(first: _Numeral, second: _Numeral) -> None:
    total = first.value * first.scale
    if second.scale > first.scale:
        myriad = 10**8 if second.scale >= 10**8 else 10**4
        below_myriad = total % 10**4
        total += below_myriad * (myriad - 1)
    first.value = (total + second.value * second.scale) / second.scale
    first.scale = second.scale
    first.end = second.end
    first.others = []


def _share_scale(text: str, first: _Numeral, second: _Numeral) -> None:
    """In `2 to 3 million`, the first number is millions too."""
    is_range = _RANGE_LINK.fullmatch(text, first.end, second.start)
    if is_range and first.scale == 1 and second.scale > 1 and first.value < second.value:
        first.scale = second.scale
        first.other_scale = 1


def _amount(text: str, numeral: _Numeral) -> Amount:
    value = numeral.value * numeral.scale
    others = [other * numeral.scale for other in numeral.others]
    if numeral.other_scale:
        others.append(numeral.value * numeral.other_scale)
    if numeral.scale > 1 and value == value.to_integral_value():
        value = value.to_integral_value()

    lead = before(text, numeral.start)
    opening = _OPENING.search(lead) if "(" in lead else None
    has_trailing_minus = numeral.currency and _TRAILING_MINUS.match(text, numeral.end)
    if _has_minus(lead) or has_trailing_minus:
        value = -value
        others = [-other for other in others]
    elif opening and _CLOSING.match(text, numeral.end) and _is_like_money(text, numeral):
        # Accountants put a loss in brackets, and everyone else an aside: "the fee ($5) is due".
        if opening["outside"] or _BEFORE_A_FIGURE.search(lead[: opening.start()]):
            value = -value
        others.append(-value)

    written = text[numeral.start : numeral.end]
    if numeral.is_sure:
        return Amount(written, value, tuple(others))
    return Amount(written, None, (value, *others))


def _is_like_money(text: str, numeral: _Numeral) -> bool:
    return bool(numeral.currency or re.search(r",\d{3}|\.\d\d$", text[numeral.start : numeral.end]))


def _has_minus(lead: str) -> bool:
    """Whether what leads up to a number makes it negative. The dash of `2-4`, `5%-10%` or `A-5` does not."""
    if _SPACED_MINUS.search(lead):
        return True
    if _MINUS_WORD.search(lead) and _MINUS_IN_WORDS.search(lead):
        return True
    minus = _MINUS.search(lead) if "-" in lead[-8:] else None
    if not minus:
        return False
    earlier = lead[: minus.start()]
    if minus[0].startswith("-"):
        return earlier.endswith("\n") or not _RANGE_START.search(earlier)
    # The currency comes first: $-5 is negative, while 5€-10€ is a range and ABC-5 a code.
    is_code = re.fullmatch(r"[A-Z]{3}-", minus[0])
    return not is_code and not re.search(r"\d ?$", earlier)
