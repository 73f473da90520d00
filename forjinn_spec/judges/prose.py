"""Reading Markdown and JSON as plain sentences, which are all that an entailment model was trained on."""

import json
import re
from collections.abc import Iterator
from typing import Any

from forjinn_spec.checks.judged.inputs import sentences

_LIST_MARK = re.compile(r"^\s*(?:[-*+•]|\d{1,3}[.)])\s+")
_MARKDOWN_MARKS = re.compile(r"[*`#]+")
_LINK = re.compile(r"\[([^\[\]]+)\]\((https?://[^\s()]+)\)")
_SPACED_CONTRACTION = re.compile(r"(?<=\w) ?' ?(s|t|m|d|re|ve|ll)\b")
_SPACED_PUNCTUATION = re.compile(r" ([.,!?;:%)])(?!\d)")
_RULE_CELL = re.compile(r":?-+:?")
_WORD_BREAK_IN_KEY = re.compile(r"_|(?<=[a-z])(?=[A-Z])")
_ISO_DATE = re.compile(r"(?<![\w/-])(\d{4})-(0[1-9]|1[0-2])-([0-3]\d)(?![\w/-])")
_MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905


def plain_sentences(text: str) -> list[str]:
    """The sentences of a text. A table's row, a list's item and a JSON object are one sentence each."""
    found = _json_sentences(text) or _markdown_sentences(text)
    return [_ISO_DATE.sub(_date_in_words, sentence) for sentence in found if sentence]


def _tidy(text: str) -> str:
    """A text without Markdown's marks, and without the spaces that tokenising tools leave around punctuation."""
    text = text.replace("’", "'")
    text = _LIST_MARK.sub("", text)
    text = _LINK.sub(r"\1 (\2)", text)
    text = _MARKDOWN_MARKS.sub("", text)
    text = " ".join(text.split())
    text = _SPACED_CONTRACTION.sub(r"'\1", text)
    text = text.replace(" n't", "n't")
    return _SPACED_PUNCTUATION.sub(r"\1", text)


def _date_in_words(date: re.Match[str]) -> str:
    year, month, day = date.groups()
    return f"{int(day)} {_MONTHS[int(month) - 1]} {year}"


def _record_sentence(fields: list[tuple[str, str]]) -> str:
    """A record as one sentence, so that its values are not taken for another record's."""
    clauses = [f"the {name} is {value}" if name else value for name, value in fields]
    sentence = ", ".join(clauses).removesuffix(".")
    return f"{sentence[:1].upper()}{sentence[1:]}."


def _json_sentences(text: str) -> list[str]:
    """The sentences of a JSON object or array; none if the text is anything else."""
    if not text.lstrip().startswith(("{", "[")):
        return []
    try:
        records = list(_records(json.loads(text, parse_float=str, parse_int=str), ""))
    except (ValueError, RecursionError):
        return []
    found = []
    for record in records:
        found.extend(_markdown_sentences(record))
    return found


def _records(value: Any, name: str) -> Iterator[str]:
    """A sentence for the plain values of an object or array, then the sentences of what is nested in it."""
    if isinstance(value, dict):
        members = [(f"{name} {_WORD_BREAK_IN_KEY.sub(' ', key).lower()}".strip(), each) for key, each in value.items()]
    else:
        members = [(name, each) for each in value]
    fields = []
    nested = []
    for member_name, member in members:
        if isinstance(member, str):
            fields.append((member_name, member))
        elif member is None or isinstance(member, bool):
            fields.append((member_name, json.dumps(member)))
        elif member:
            nested.append((member_name, member))
        else:
            fields.append((member_name, "empty"))
    if fields:
        yield _record_sentence(fields)
    for member_name, member in nested:
        yield from _records(member, member_name)


def _cells(line: str) -> list[str]:
    return [_tidy(cell) for cell in line.strip().strip("|").split("|")]


def _is_table_rule(line: str) -> bool:
    return "|" in line and all(_RULE_CELL.fullmatch(cell) for cell in _cells(line))


def _row_sentence(headings: list[str], cells: list[str]) -> str:
    fields = []
    for column, cell in enumerate(cells):
        heading = headings[column] if column < len(headings) else ""
        if cell:
            fields.append((heading.lower(), cell))
    return _record_sentence(fields)


def _markdown_sentences(text: str) -> list[str]:
    lines = [line for line in text.splitlines() if line.strip()]
    found: list[str] = []
    headings: list[str] = []  # Of the table that is being read.
    lead_in = ""  # The words before the list that is being read, up to their colon.
    for line, next_line in zip(lines, [*lines[1:], ""], strict=False):
        if _is_table_rule(line):
            continue
        if "|" in line and not headings and _is_table_rule(next_line):
            headings = _cells(line)
            continue
        if "|" in line and headings:
            line_sentences = [_row_sentence(headings, _cells(line))]
        else:
            headings = []
            line_sentences = sentences(_tidy(line))

        is_item = _LIST_MARK.match(line) is not None
        if line_sentences[-1].endswith(":"):
            lead_in = line_sentences[-1]
        elif not is_item:
            lead_in = ""
        elif not line_sentences[0].endswith((".", "!", "?")):
            # An item such as "gift cards" says nothing without "These cannot be returned:".
            line_sentences[0] = f"{lead_in} {line_sentences[0]}.".strip()
        found.extend(line_sentences)
    return [sentence for sentence in found if any(character.isalnum() for character in sentence)]
