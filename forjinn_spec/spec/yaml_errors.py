"""The slips that people make in YAML, in plain words."""

import re
from typing import Any

import yaml

from forjinn_spec import limits
from forjinn_spec.diagnostics import Problem
from forjinn_spec.spec.tree import Node, Origin, Scalar
from forjinn_spec.text import brief

QUOTE_IT = "put this in quotes"
TOO_DEEP = f"this is nested more than {limits.NESTING} levels deep"
_ENTRY = re.compile(r"( *(?:- +)*[\w-]+: +| *(?:- +)+(?![\w-]+:(?: |$)))(\S.*?)\s*$")
_INDENT = re.compile(r"[ \t\u00a0]*(?:-[\t\u00a0]+)?")


def _single_quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def in_quotes(text: str) -> str:
    short = brief(text, 60)
    return f"{QUOTE_IT}: " + (_single_quoted(short) if '"' in short or "\\" in short else f'"{short}"')


def _stands_alone(value: str) -> bool:
    try:
        events = list(yaml.parse(f"key: {value}", yaml.SafeLoader))
    except (yaml.YAMLError, ValueError):
        return False
    return not any(isinstance(event, yaml.AliasEvent) for event in events)


def explain_syntax(error: yaml.MarkedYAMLError, lines: list[str], origin: Origin) -> tuple[Problem, bool]:
    """What the parser stumbled on, and whether `lines` was repaired so that parsing can go on."""
    marks = [mark for mark in (error.problem_mark, error.context_mark) if mark]
    said = f"{error.context} {error.problem}"
    suspects = [min(mark.line, len(lines) - 1) for mark in marks] or [0]
    if "nesting depth" in said:  # The parser reads ahead, so its own limit may come before ours.
        return Problem(TOO_DEEP, "flatten it", Node(origin, suspects[0] + 1, 1).span), False
    for number in suspects:
        line = lines[number]
        indent = _INDENT.match(line)[0]  # type: ignore[index]
        if odd := re.search("[\t\u00a0]", indent):
            kind = "a tab" if odd[0] == "\t" else "a no-break space"
            span = Node(origin, number + 1, odd.start() + 1).span
            problem = Problem(f"this line is indented with {kind}", "use spaces, two for each level", span)
            return problem, False
    for number in range(max(suspects[0] - 1, 0), suspects[0] + 1):
        if odd := re.match(r"\s*(?:- +)?\w+:(\u00a0)|(```)", lines[number]):
            span = Node(origin, number + 1, odd.start(odd.lastindex or 0) + 1).span
            if odd[2]:
                return Problem(
                    "this line is a Markdown fence, not YAML", "delete it, and the one at the end", span
                ), False
            return Problem("the space after this colon is a no-break space", "delete it, and type a space", span), False
    unclosed = "quoted scalar" in said or "flow" in said
    for number in reversed(suspects) if unclosed else suspects[:1]:
        entry = _ENTRY.match(lines[number])
        if entry and len(entry[2]) < 1000 and not _stands_alone(entry[2]):
            span = Node(origin, number + 1, entry.start(2) + 1, len(entry[2])).span
            lines[number] = entry[1] + _single_quoted(entry[2])
            message, remedy = _why_not_text(entry[2], said)
            return Problem(message, remedy, span), entry[2][0] not in "[{" or entry[2].startswith("{{")
    number = suspects[-1] if "simple key" in said or unclosed else suspects[0]
    if "mapping values are not allowed" in said and (above := _missing_space_above(lines, number)) is not None:
        number, said = above, "simple key"
    line = lines[number]
    span = Node(origin, number + 1, len(line) - len(line.lstrip()) + 1, len(line.strip())).span
    if "simple key" in said:
        return Problem(
            "this line is not a key with a value", 'write "key: value", with a space after the colon', span
        ), False
    if unclosed:
        return Problem("a quote or bracket that opens here is never closed", "close it", span), False
    remedy = "line it up with the lines that it belongs beside; check the line above it too"
    return Problem(f"this line's indent does not fit ({error.problem})", remedy, span), False


def _missing_space_above(lines: list[str], number: int) -> int | None:
    return number - 1 if number and re.match(r" *(?:- +)?\w+:\S", lines[number - 1]) else None


def _why_not_text(value: str, said: str) -> tuple[str, str]:
    if "escape" in said or "hexdecimal" in said:
        return (
            "in double quotes, \\ starts a special character",
            f"use single quotes: '{brief(value.strip(chr(34)), 60)}'",
        )
    if value[0] in "\"'":
        return "the quotes on this line do not pair up", f"close the quote, or {in_quotes(value)}"
    if value[0] in "[{" and value.count(value[0]) > value.count("]" if value[0] == "[" else "}"):
        return f"this {value[0]} is never closed", f"close it, or {in_quotes(value)}"
    if value[0] in "[{" and value[-1] in "]}" and not value.startswith("{{"):
        return "an item in these brackets holds a character that YAML reads as its own", "put that item in quotes"
    if value[0] in "*&!|>%@`[{?-,]}":
        return f"YAML gives text that starts with {value[0]} a meaning of its own", in_quotes(value)
    return "YAML reads a colon in unquoted text as the start of another key", in_quotes(value)


def lost_text(node: Scalar, event: Any, lines: list[str]) -> Problem | None:
    """Valid YAML that does not say what its author meant."""
    end, text = event.end_mark, node.text
    if node.plain:
        rest = lines[end.line][end.column :] if end.line < len(lines) else ""
        if "#" in rest and (comment := re.match(r"\s+(#[^\s#].*)", rest)):
            span = Node(node.origin, end.line + 1, end.column + comment.start(1) + 1, len(comment[1])).span
            message = f'YAML reads "{brief(comment[1], 40)}" as a comment, and drops it'
            return Problem(message, in_quotes(f"{text} {comment[1]}".strip()), span, warning=bool(text))
        for number in range(node.line, end.line + 1):
            if number < len(lines) and lines[number].lstrip().startswith("- "):
                span = Node(node.origin, number + 1, lines[number].index("-") + 1).span
                remedy = "indent it like the other items of its list"
                return Problem("this line is read as more of the text above it", remedy, span)
        if len(text) > 2 and text[0] in "“„‘" and text[-1] in "”“’":
            message = "curly quotes do not quote in YAML: they would become part of the text"
            return Problem(
                message, f'use straight ones, "{brief(text[1:-1], 40)}"; to keep them, {QUOTE_IT}', node.span
            )
    elif event.style == '"':
        if "\b" in text:
            message = 'in double quotes, "\\b" is a backspace'
            return Problem(message, "use single quotes to keep the backslash", node.span, warning=True)
    elif "expect:" in text and (swallowed := re.search(r"^ *expect: *\n *- ", text, re.M)):
        number = node.line + text.count("\n", 0, swallowed.start())
        span = Node(node.origin, min(number + 1, len(lines)), 1, 200).span
        return Problem('"expect" is indented so far that it is part of the text above', "reduce its indent", span)
    return None


def list_in_one_text(node: Node) -> Problem | None:
    """Several forbidden words that are read as one long text would never be found, and so pass for ever."""
    if not isinstance(node, Scalar) or not node.plain or node.templated:
        return None
    message = f'this is read as the one text "{brief(node.text, 60)}"'
    if node.data:
        wrapped = re.fullmatch(r'\[.*,.*\]|".*"', node.text) and node.span.cell
        return (
            Problem(message, "type each text bare, on a line of its own in the cell", node.span, True)
            if wrapped
            else None
        )
    remedy = f"for several, write [first, second]; for one, {QUOTE_IT}"
    if node.text not in node.span.excerpt and len(node.text) < 150:
        return Problem(message, remedy, node.span)
    return Problem(message, remedy, node.span, warning=True) if ", " in node.text else None
