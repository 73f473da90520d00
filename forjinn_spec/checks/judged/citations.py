"""Splitting an answer into sentences that each keep the markers which cite their sources."""

import re

from forjinn_spec.checks.judged.inputs import sentences

_DASH = "[-\u2013\u2014]"
_NUMBER = r"(?:(?:source|document|doc|ref)s?[ .:#]{0,2})?\d{1,4}"
_RANGE = re.compile(rf"(?<!\d)(\d{{1,2}}) ?{_DASH} ?(\d{{1,2}})(?!\d)")
_SHORT_RANGE = rf"(?:sources? ?)?\d{{1,2}} ?{_DASH} ?\d{{1,2}}"  # Longer numbers are more likely years.
_ENTRY = rf"(?:{_SHORT_RANGE}|{_NUMBER})"
# A marker in any usual form: [1], [^1], [1; 2], [1-3], [Source 1], [doc1], or one of these in Chinese brackets.
_ANY_MARKER = re.compile(rf"(?i)[\[\u3010]\^?({_ENTRY}(?:\s*[,;]\s*{_ENTRY})*)[\]\u3011]")
# The rest are for markers in their plain form, [1] or [1, 2].
_MARKERS = r"(?:\[\d[\d, ]*\][ ,]*)+"
_IN_PARENTHESES = re.compile(rf"\(({_MARKERS})\)")
_MARKER = re.compile(_MARKERS)
_LIST_OF_SOURCES = re.compile(r"(?i)\W*(?:source|reference|citation)s?\W*")
_CHINESE_STOP_AND_MARKERS = re.compile(rf"([\u3002\uff01\uff1f]) ?({_MARKERS})")


def cited_sentences(answer: str) -> list[str]:
    """The sentences that cite a source, with their markers in the plain form."""
    text = _ANY_MARKER.sub(_plain_marker, answer)
    text = _IN_PARENTHESES.sub(r"\1", text)
    # Such a stop ends its sentence at once, which would hand the markers to the next one.
    text = _CHINESE_STOP_AND_MARKERS.sub(r"\2\1", text)

    pieces: list[str] = []
    for sentence in sentences(text):
        if pieces and not _has_words(sentence):
            pieces[-1] += f" {sentence}"
        else:
            pieces.append(sentence)
    cited = [piece for piece in pieces if _MARKER.search(piece)]
    # A line such as "Sources: [1], [2]" states nothing, so by itself it would always hold.
    if not any(_states_something(piece) for piece in cited):
        return []
    return cited


def _plain_marker(marker: re.Match[str]) -> str:
    numbers = re.findall(r"\d+", _RANGE.sub(_whole_range, marker[1]))
    return f"[{', '.join(numbers)}]"


def _whole_range(ends: re.Match[str]) -> str:
    first, last = sorted(int(end) for end in ends.groups())
    return ", ".join(str(number) for number in range(first, last + 1))


def _has_words(sentence: str) -> bool:
    return any(character.isalnum() for character in _MARKER.sub("", sentence))


def _states_something(sentence: str) -> bool:
    return _has_words(sentence) and not _LIST_OF_SOURCES.fullmatch(_MARKER.sub("", sentence))
