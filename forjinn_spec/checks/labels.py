"""Numerals that name or order things, and so are no amounts: dates, times, versions, citations, order numbers."""

import re

from forjinn_spec.checks.numerals import BLANK, DATE, TIME, before, blank_out

# Words that introduce the number of an order, a parcel or a product.
GOODS = (
    r"(?<![a-z])(?:order|tracking|parcel|package|shipment|invoice|ticket|serial|sku|isbn(?:-1[03])?|ean|upc|imei"
    r"|booking|confirmation|transaction|bestell(?:ung)?|auftrags?|rechnungs?|sendungs?|commande|facture|suivi|pedido"
    r"|factura|ordine|заказа?)|订单|訂單|运单|快递单|注文|追跡|주문"
)
RECORDS = (
    r"(?<![a-z])(?:ref|reference|case|claim|policy|account|item|product|part|model|id|code|zip|postcode|plz|timestamp)"
)
NUMBER_WORD = r"(?:number|nummer|numéro|número|no|nr|id|code|n[°o]|#|№|编号|号码?|號|番号|번호)"
LINK_WORD = r"(?:[ .:#=*_`\"'|(]|\b(?:is|was|ist|lautet|est|es)\b|[是为は는]){0,10}"

_MONTHS = (
    "Jan(?:uary?)?|Feb(?:ruary?)?|Mar(?:ch)?|Apr(?:il)?|May|Jun[ei]?|Jul[yi]?|Aug(?:ust)?|Sep(?:t|tember)?"
    "|O[ck]t(?:ober)?|Nov(?:ember)?|De[cz](?:ember)?|März|Mai"
    "|janvier|février|mars|avril|mai|juin|juillet|août|septembre|octobre|novembre|décembre"
    "|enero|febrero|marzo|abril|mayo|junio|julio|agosto|septiembre|octubre|noviembre|diciembre"
)
_DAYS = r"(?:3[01]|[0-2]?\d)(?:st|nd|rd|th|er)?(?:-\d\d?)?"
_CLOCK = r"\d\d?(?:[:.]\d\d)?"
_LABELS = [
    # Addresses and file names.
    r"\b(?:https?://|www\.)[!#-&(-;=?-~]+",
    r"(?<![\w.+-])[A-Za-z\d_.+-]{1,64}(?:@[\w-]{1,63}\.[a-z]|\.(?:pdf|png|jpe?g|gif|csv|xlsx?|docx?|txt|json|zip)\b)",
    # The year of a date in words stays: it is often the very answer.
    rf"\b(?:{_MONTHS})\.? {_DAYS}(?![.,]?\d|\w|%)|(?<![\d.,]){_DAYS}\.? (?:of |de )?(?:{_MONTHS})\b",
    r"(?<!\d)\d\d?[月월] ?\d\d?[日号일]|(?<=[年년]) ?\d\d?[月월]",
    rf"(?<![\d.,])(?:{_CLOCK} ?(?:-|to|bis) ?)?{_CLOCK} ?"
    r"(?:[ap]\.m\.|(?:am(?! [A-ZÄÖÜ][a-z]+ag)|pm|AM|PM|Uhr)\b|o'clock)",
    DATE,
    TIME,
    r"\b24/7\b",
    r"(?i:\b(?:v|version:? |ver\. ?))\d+(?:\.\d+)*",
    # Phone numbers, ZIP+4 codes and ISBNs. A falling score such as 3-2-1 is too short to match.
    r"(?<![\d.,])(?:\(\d{3}\) ?\d{3}-\d{4}|0\d{4}-\d{4}|(?=[\d-]{11})\d+(?:-\d+){2,})",
    r"(?<![\w+])\+\d{1,3}(?![ \d]{0,12} 000)(?:[ -]\d{2,5}){3,5}",
    rf"(?i:(?:{GOODS}|{RECORDS}) ?(?:{NUMBER_WORD}{LINK_WORD}[a-z]{{0,4}}-?\d+|:? ?\d{{5,}}(?! [a-z]+s\b)))(?![.,]?\d)",
    r"\[\^\d+\]|【\d+(?::\d+)?(?:†[^】]{0,80})?】",
]
_LABEL_PATTERNS = [re.compile(pattern) for pattern in _LABELS]
_BRACKETED = re.compile(r"\[\d\d?(?:(?:, ?|-)\d\d?)*\]")
_BEFORE_A_LIST = re.compile(r"(?:[:=,\[(`]|\b(?:is|are|was|were|returns?|gives?|gets?|list|array))\s*$")
_BEFORE_A_SOURCE = re.compile(r"(?:sources?|references?|see):\s*$", re.I)
_LIST_MARKER = re.compile(r"^[ \t>#*]{0,12}(\d{1,3})[.)]\**[ \t]+(?=\S)", re.M)


_MONTH_AND_NUMBER = re.compile(rf"\b(?:{_MONTHS})\.? (\d\d?)(?![.,]?\d|\w|, \d{{4}})")


def days_or_figures(text: str) -> list[str]:
    """The numbers in a series such as `Jan 12, Feb 15`, which may be days or each month's figure."""
    numbers = _MONTH_AND_NUMBER.findall(text)
    return numbers if len(numbers) > 1 else []


def without_labels(text: str) -> str:
    """The text with such numerals blanked out. Everything else keeps its position."""
    text = _BRACKETED.sub(_without_citation, _without_list_markers(text))
    for pattern in _LABEL_PATTERNS:
        text = blank_out(pattern, text)
    return text


def _without_citation(match: re.Match[str]) -> str:
    """`See [5]` cites a source, while `"sizes": [5]` is a list."""
    lead = before(match.string, match.start())
    following = match.string[match.end() : match.end() + 3]
    stands_alone = not lead.rpartition("\n")[2].strip() and not following.partition("\n")[0].strip(" .,")
    is_list = stands_alone or _BEFORE_A_LIST.search(lead)
    if is_list and not _BEFORE_A_SOURCE.search(lead):
        return match[0]
    return BLANK * len(match[0])


def _without_list_markers(text: str) -> str:
    """A list starts at 1 or counts on. A lone "42. That is all" is an answer."""
    markers = {int(marker) for marker in _LIST_MARKER.findall(text)}

    def replacement(match: re.Match[str]) -> str:
        number = int(match[1])
        if number == 1 or number - 1 in markers or number + 1 in markers:
            return BLANK * len(match[0])
        return match[0]

    return _LIST_MARKER.sub(replacement, text)
