"""Telling a message's plain words, which a variant may change, from its numbers, ids, addresses and codes."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from unicodedata import ucd_3_2_0

from forjinn_spec.scripts import WITHOUT_SPACES

# Every Python carries this edition of Unicode, so a variant does not depend on the version.
_UNICODE = ucd_3_2_0
_LITERAL = re.compile(
    r'```.*?```|`[^`\n]{1,500}`|\{[^{}]{0,2000}\}|<[^<>\n]{1,500}>|"[^"\n]{1,80}"|“[^”\n]{1,80}”', re.S
)
_WIDE_PUNCTUATION = "，。、！？；：（）「」『』"
_CHUNK = re.compile(rf"[^\s{_WIDE_PUNCTUATION}]+")
_TOKEN = re.compile(rf"[{WITHOUT_SPACES}]+|[^\s{_WIDE_PUNCTUATION}{WITHOUT_SPACES}]+")
_UNSPACED = re.compile(f"[{WITHOUT_SPACES}]")
_AROUND_A_WORD = ".,;:!?¿¡…()[]\"'“”„‘’«»*`،؟।"
_CHINESE_NUMERALS = "〇零一二两兩三四五六七八九十百千万萬亿億半"
_NUMBER_WORD = re.compile(
    r"zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|(thir|four|fif|six|seven|eigh|nine)teen"
    r"|(twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand|[mb]illion|dozen|half"
)
_BEFORE_A_CODE = ("code", "coupon", "id", "password", "username", "voucher")
_BETWEEN_LABEL_AND_CODE = ("is", "was", "=", "-")  # As in "my username is jsmith".
_LONGEST_UNIT = 3  # Letters after a number, as in "5 mg".
_FACT = re.compile(r"\d|\w[@_]\w|://|\w\w\.[a-z]{2}|^[@#]\w")
_CODE_IN_CAPITALS = re.compile(r"[A-Z][A-Z-]{3,}")
_DIGITS = re.compile(r"\d+")


@dataclass(frozen=True)
class Word:
    """A plain word of a message. In a script without spaces, it is a run of letters."""

    start: int
    text: str

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def is_unspaced(self) -> bool:
        return bool(_UNSPACED.match(self.text))


def plain_words(text: str, kept: Sequence[str] = ()) -> list[Word]:
    """The words that may be changed. No word that overlaps one of the `kept` texts is among them."""
    protected = _protected_positions(text, kept)
    words = []
    previous = ""
    code_follows = False
    for token in _tokens(text):
        for word in _without_numerals(token):
            is_unit = previous[-1:].isdigit() and len(word.text) <= _LONGEST_UNIT
            if _is_plain(word.text) and not is_unit and not code_follows:
                if protected.isdisjoint(range(word.start, word.end)):
                    words.append(word)
        previous = token.text
        leads_to_the_code = code_follows and previous.lower() in _BETWEEN_LABEL_AND_CODE
        code_follows = leads_to_the_code or previous.lower() in _BEFORE_A_CODE
    return words


def facts_in(text: str) -> set[str]:
    """The numbers, ids, addresses and codes that another wording has to hold as they are."""
    tokens = [token.text for token in _tokens(text) if not token.is_unspaced]
    facts = {re.sub("['’]s$", "", token) for token in tokens if _FACT.search(token)}
    if text != text.upper():
        facts.update(token for token in tokens if _CODE_IN_CAPITALS.fullmatch(token))
    for token in _tokens(text):
        if token.is_unspaced:
            facts.update(_DIGITS.findall(token.text))
    return facts


def is_letter(character: str) -> bool:
    return _UNICODE.category(character).startswith("L")


def is_capital(character: str) -> bool:
    return _UNICODE.category(character) == "Lu"


def _protected_positions(text: str, kept: Sequence[str]) -> set[int]:
    matches = list(_LITERAL.finditer(text))
    matches += [chunk for chunk in _CHUNK.finditer(text) if "@" in chunk[0] or "://" in chunk[0]]
    for value in kept:
        matches += re.finditer(re.escape(value), text)
    return {position for match in matches for position in range(*match.span())}


def _tokens(text: str) -> Iterator[Word]:
    """Everything between spaces, without the punctuation around it."""
    for match in _TOKEN.finditer(text):
        core = match[0].strip(_AROUND_A_WORD)
        if core:
            yield Word(match.start() + match[0].index(core), core)


def _without_numerals(token: Word) -> list[Word]:
    if not token.is_unspaced:
        return [token]
    runs = re.finditer(rf"[^\d{_CHINESE_NUMERALS}]+", token.text)
    return [Word(token.start + run.start(), run[0]) for run in runs]


def _is_plain(word: str) -> bool:
    """A capital after the first letter marks a code, as in SUMMER or orderId."""
    if _NUMBER_WORD.fullmatch(word.lower()) or any(is_capital(character) for character in word[1:]):
        return False
    return all(_UNICODE.category(character)[0] in "LM" or character in "'’" for character in word)
