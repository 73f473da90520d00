"""Telling whether a text writes its decimals after a point or after a comma."""

import re
from collections import Counter

from forjinn_spec.checks import locale_data

# Frequent words that few other languages share.
_COMMON_WORDS = {
    "en": "the is are was were of and it you your for with that this has have about per to costs total equals",
    "de": "der das ist sind und nicht ein eine für mit sie es hat beträgt kostet gibt wir von etwa wiegt insgesamt",
    "fr": "le les est sont et une pour avec vous il des du coûte environ nous",
    "es": "el los las son y hay tiene cuesta por del unos precio",
    "pt": "são é não uma você tem custa cerca em há foram",
    "it": "gli sono è di che ha costa circa della ci",
    "nl": "het een zijn en niet voor kost er heeft ongeveer bedraagt",
    "pl": "jest są się nie wynosi kosztuje około",
    "sv": "är och att det kostar finns",
    "tr": "bir ve için toplam yaklaşık fiyatı var adet kişi",
    "id": "yang dan adalah untuk dengan ada harga harganya sekitar orang",
    "vi": "là và có của giá khoảng người",
}
_LETTERS = {"ru": "[а-я]{3}", "el": "[α-ω]{3}", "zh": "[\u3040-\u9fff]", "ko": "[가-힣]", "hi": "[\u0900-\u097f]{2}"}
_DECIMAL_POINT = re.compile(
    r"(?<![\d.,])(?:\d+\.\d\d?|0\.\d+|\d{1,3}(?:,\d{3})+\.\d+|\d{1,3}(?:,\d{3}){2,})(?![.,]?\d)"
)
_DECIMAL_COMMA = re.compile(
    r"(?<![\d.,\[(])(?:\d+,\d\d?|0,\d+|\d{1,3}(?:\.\d{3})+,\d+|\d{1,3}(?:\.\d{3}){2,})(?![.,]?\d)"
)


def language_of(text: str) -> str | None:
    """The language that the text is most likely in; None if nothing tells."""
    lower = text.lower()
    words = Counter(re.findall(r"[^\W\d_]+", lower))
    scores: Counter[str] = Counter()
    for language, common in _COMMON_WORDS.items():
        scores[language] = sum(words[word] for word in common.split())
    for language, letters in _LETTERS.items():
        scores[language] = len(re.findall(letters, lower))
    (best, best_score), (_second, second_score) = scores.most_common(2)
    if best_score == 0:
        return None
    if best_score == second_score and best == "en":
        return None
    return best


def mark_shown_by_numbers(text: str) -> str | None:
    """The decimal mark of the numbers that can be read in one way only; None if there are none, or they disagree."""
    has_point = _DECIMAL_POINT.search(text)
    has_comma = _DECIMAL_COMMA.search(text)
    if has_point and not has_comma:
        return "."
    if has_comma and not has_point:
        return ","
    return None


def decimal_mark_of(text: str, language: str | None) -> str | None:
    """The text's decimal mark, by its numbers and its language; None if neither tells, or they disagree."""
    shown = mark_shown_by_numbers(text)
    if language is None:
        return shown
    usual = locale_data.decimal_mark(language)
    # Spanish has a comma in Spain and a point in Mexico.
    if shown is None or shown == usual or language == "es":
        return shown or usual
    return None
