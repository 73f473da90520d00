"""How languages write money and large numbers, from Babel's copy of the Unicode CLDR."""

# ruff: noqa: SIM905  (long lists of words read better as text)

import unicodedata
from dataclasses import dataclass
from functools import cache

from babel import Locale
from babel.core import get_global
from babel.numbers import get_currency_name, get_decimal_symbol

# A currency's name is "US dollar" in the first group of languages, and "dollar des États-Unis" in the second.
_UNIT_LAST = "en de nl cs sv da nb fi hu tr ru uk ur hi bn ta ja ko zh zh_Hant".split()
_UNIT_FIRST = "fr es pt it pl ro el ar he fa th vi id ms".split()
LANGUAGES = (*_UNIT_LAST, *_UNIT_FIRST)

# The currencies whose unit means money without the name of the country.
_WELL_KNOWN = "USD EUR JPY CNY INR CHF RUB MXN SEK DKK PLN CZK HUF TRY UAH AED SAR KWD IDR MYR THB NGN KES".split()
# Names of currencies in one language that are everyday words or people's names in another.
_EVERYDAY_WORDS = set("bat bats corona franco franka jen jena jenny juan juana nair pes pesa yeni сша".split())
_COUNTS = (1, 2, 5, 100, 1.5)  # Between them, these call for every plural form.
_LONG_SCALE = 10**12  # From here on, languages disagree: a German Billion is an English trillion.
# Short forms that are also units, words or labels: Swedish "tn", Finnish "t", Portuguese "mi" and so on.
_UNSAFE_SCALES = {"tn", "md", "mi", "bi", "mr", "mn", "mill", "mia", "tis", "rb", "কো", "লা", "হা"}
_MORE_SCALES = {
    "hundred": 10**2,
    "mil": 10**3,  # As in Spanish and Portuguese; the Czech "mil." is a million.
    "tsd": 10**3,
    "lakh": 10**5,
    "lakhs": 10**5,
    "lac": 10**5,
    "lacs": 10**5,
    "crore": 10**7,
    "crores": 10**7,
    "bn": 10**9,
    "bln": 10**9,
    "billions": 10**9,
    "trillion": 10**12,
    "百": 10**2,
    "千": 10**3,
    "兆": 10**12,
    "백": 10**2,
    "हजार": 10**3,
    "الف": 10**3,
}


@dataclass(frozen=True)
class Currencies:
    """The ways to name a currency."""

    codes: frozenset[str]  # ISO 4217, such as EUR.
    symbols: frozenset[str]  # Those that are made of letters, such as Rp and zł, without a final full stop.
    names: frozenset[str]  # As `key` gives them: "canadian dollars", and also "dollars".


def key(words: str) -> str:
    """Words in the form in which they are looked up: without case, hyphens or marks of writing direction."""
    visible = unicodedata.normalize("NFKC", words).replace("\u200e", "").replace("\u200f", "")
    return " ".join(visible.lower().replace("-", " ").split())


@cache
def decimal_mark(language: str) -> str:
    """The point or comma that this language puts before decimals."""
    return get_decimal_symbol(language)


@cache
def scales() -> dict[str, int]:
    """What each word multiplies a number by: million, Mio, लाख, 万."""
    found = dict(_MORE_SCALES)
    for language in LANGUAGES:
        for style in ("long", "short"):
            for patterns in Locale.parse(language).compact_decimal_formats[style].values():
                for magnitude, pattern in patterns.items():
                    if pattern.pattern.count("0") != 1 or int(magnitude) >= _LONG_SCALE:
                        continue
                    word = key(pattern.pattern.replace("0", "").replace("'.'", ""))
                    is_one_letter = len(word) == 1 and word.isascii()
                    if word and not is_one_letter and word not in _UNSAFE_SCALES:
                        found.setdefault(word, int(magnitude))
    return found


@cache
def currencies() -> Currencies:
    """The currencies that are in use somewhere."""
    codes = set()
    for history in get_global("territory_currencies").values():
        for code, _start, end, is_tender in history:
            if is_tender and end is None:
                codes.add(code)

    symbols = set()
    names = set()
    for language in LANGUAGES:
        locale = Locale.parse(language)
        for code in codes:
            symbol = locale.currency_symbols.get(code, code)
            symbols.add(unicodedata.normalize("NFKC", symbol).strip("\u200e\u200f."))
            for name in _names_of(code, locale):
                names.add(name)
                if code in _WELL_KNOWN:
                    words = name.split()
                    names.add(words[0] if language in _UNIT_FIRST else words[-1])
    names -= {code.lower() for code in codes}
    names -= _EVERYDAY_WORDS
    return Currencies(frozenset(codes), frozenset(symbols - codes), frozenset(names))


def _names_of(code: str, locale: Locale) -> set[str]:
    names = {locale.currencies.get(code, code)}
    if code in _WELL_KNOWN or code == "GBP" or locale.language == "en":
        names.update(get_currency_name(code, count, locale) for count in _COUNTS)
    return {key(name.partition("(")[0]) for name in names}
