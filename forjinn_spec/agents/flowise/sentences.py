"""The sentences of a prompt, which is plain text or HTML from the builder's editor."""

import html
import re
from dataclasses import dataclass

_BLOCK_TAGS = "p|div|br|hr|li|ul|ol|h[1-6]|pre|blockquote|table|thead|tbody|tr|td|th"
_EDITOR_HTML = re.compile(rf"\s*<(?:{_BLOCK_TAGS})\b", re.IGNORECASE)
_TAG = re.compile(r"""</?[A-Za-z][\w-]*(?:"[^"]*"|'[^']*'|[^<>"'])*>""")
_ENTITY = re.compile(r"&#?\w+;")
_VARIABLE = re.compile(r"\{\{[^{}]*\}\}")
_PLACEHOLDER = re.compile(r"(?<!\{)\{\w+\}(?!\})")
_LIST_MARK = re.compile(r"\s*(?:(?:[-*•]|#+|\d+[.)])\s+)?")
_SENTENCE_END = re.compile(
    r"""[.!?]+["'”’)*]*(?=\s)"""
    r"|[。！？]+[」』]*"
    r"|\n(?![ \t]*[a-z])"  # A line that goes on in lower case was only wrapped.
    r"|\f"
)
_ABBREVIATION = re.compile(r"(?:\b(?:e\.g|i\.e|vs|mr|mrs|ms|dr|approx|incl|z\.b)|\b[a-z]\.[a-z])\.$", re.IGNORECASE)
_BLOCK_END = "\f"


@dataclass(frozen=True)
class _Character:
    """One character as a reader sees it, and the part of the prompt that stands for it."""

    text: str
    places: range  # Empty for the end of a block, whose tag always stays.


def without_each_sentence(prompt: str, keep_placeholders: bool = False) -> dict[str, str]:
    """Each sentence as a reader sees it, with the prompt that lacks it. Tags stay, so that HTML stays whole.

    A sentence that stands twice is dropped in both places. With `keep_placeholders`, a `{name}` stays where it is,
    since a classic flow does not start without it.
    """
    characters = _characters(prompt)
    text = "".join(character.text for character in characters)
    kept = set()
    if keep_placeholders:
        kept = {index for found in _PLACEHOLDER.finditer(text) for index in range(*found.span())}
    dropped: dict[str, set[int]] = {}
    for span in _sentence_spans(text):
        indexes = [index for index in span if index not in kept]
        if any(text[index].isalpha() for index in indexes):
            sentence = " ".join(text[span.start : span.stop].split())
            places = dropped.setdefault(sentence, set())
            places.update(place for index in indexes for place in characters[index].places)
    return {sentence: _without(prompt, places) for sentence, places in dropped.items()}


def _without(prompt: str, places: set[int]) -> str:
    rest = "".join(character for place, character in enumerate(prompt) if place not in places)
    return rest or " "  # In place of an empty prompt, some nodes use their default one.


def _characters(prompt: str) -> list[_Character]:
    """In plain text, something like <rules> is the author's own word and no tag."""
    if not _EDITOR_HTML.match(prompt):
        return [_Character(text, range(place, place + 1)) for place, text in enumerate(prompt)]
    characters = []
    place = 0
    while place < len(prompt):
        tag = _TAG.match(prompt, place)
        entity = _ENTITY.match(prompt, place)
        if tag:
            if _EDITOR_HTML.match(tag[0].replace("</", "<")):
                characters.append(_Character(_BLOCK_END, range(0)))
            place = tag.end()
        elif entity:
            characters += [_Character(text, range(*entity.span())) for text in html.unescape(entity[0])]
            place = entity.end()
        else:
            characters.append(_Character(prompt[place], range(place, place + 1)))
            place += 1
    return characters


def _sentence_spans(text: str) -> list[range]:
    """Where each sentence stands, without the bullet or number before it."""
    text = _VARIABLE.sub(lambda variable: "X" * len(variable[0]), text)  # No sentence ends inside a variable.
    spans = []
    start = _after_list_mark(text, 0)
    for end in _SENTENCE_END.finditer(text):
        if end.start() < start or _ABBREVIATION.search(text[start : end.end()]):
            continue
        stop = end.start() if end[0].isspace() else end.end()
        spans.append(range(start, stop))
        start = _after_list_mark(text, end.end())
    spans.append(range(start, len(text)))
    return spans


def _after_list_mark(text: str, start: int) -> int:
    mark = _LIST_MARK.match(text, start)
    return mark.end() if mark else start
