"""YAML to a tree. It is built from parser events, so no value is converted and no nesting can overflow a stack."""

import re
from typing import Any

import yaml

from forjinn_spec import limits
from forjinn_spec.diagnostics import Problem, Problems, Refused, Span, refuse
from forjinn_spec.spec.tree import Map, Node, Origin, Scalar, Seq
from forjinn_spec.spec.yaml_errors import QUOTE_IT, TOO_DEEP, explain_syntax, in_quotes, lost_text

_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_LINE_END = re.compile("\r\n|[\r\n\x85\u2028\u2029]")
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ud800-\udfff\ufffe\uffff]")
_MOST_REPAIRS = 20


class YamlSource:
    def __init__(self, name: str, text: str) -> None:
        self.name, self.lines = name, _LINE_END.split(text)

    def span(self, node: Node) -> Span:
        excerpt = self.lines[node.line - 1] if node.line <= len(self.lines) else ""
        return Span(self.name, node.line, node.column, node.length, excerpt[: node.column + 200])


def parse_yaml(text: str, name: str, problems: Problems, origin: Origin | None = None) -> Node | None:
    """The file's one document, or None when it is empty or unreadable.

    A line that only lacks its quotes is reported and then repaired, so that the mistakes after it are found too.
    """
    source = YamlSource(name, text)
    origin, lines = origin or source, list(source.lines)
    if bad := _FORBIDDEN.search(text):
        before = _LINE_END.split(text[: bad.start()])
        span = Node(origin, len(before), len(before[-1]) + 1).span
        problems.add(f"there is an invisible control character here (U+{ord(bad[0]):04X})", "delete it", span)
        return None
    for _ in range(_MOST_REPAIRS if len(text) < limits.MB else 2):
        builder = _Builder(origin, lines, _Loader(text))
        try:
            tree = builder.document()
        except yaml.MarkedYAMLError as error:
            problem, repaired = explain_syntax(error, lines, origin)
            problems.extend([problem])
            if not repaired:
                return None
            text = "\n".join(lines)
        except Refused as refusal:
            problems.extend(refusal.problems)
            return None
        else:
            problems.extend(builder.found)
            return tree
    return None


class _Builder:
    def __init__(self, origin: Origin, lines: list[str], loader: Any) -> None:
        self.origin, self.lines, self.next = origin, lines, loader.get_event
        self.commented = {number for number, line in enumerate(lines) if "#" in line}
        self.found: list[Problem] = []
        self.anchors: dict[str, tuple[Node, int, int, int]] = {}
        self.used: set[str] = set()
        self.values = self.characters = self.deepest = self.aliased_values = self.aliased_characters = 0

    def document(self) -> Node | None:
        documents = []
        while not isinstance(event := self.next(), yaml.StreamEndEvent):
            if isinstance(event, yaml.DocumentStartEvent):
                node = self.node(self.next(), 0)
                documents += [] if isinstance(node, Scalar) and node.empty else [node]
        if len(documents) > 1:
            remedy = 'remove the line "---" above, or move this part to a file of its own'
            raise refuse("a second document starts here", remedy, documents[1].span)
        for name, (node, *_) in self.anchors.items():
            if name not in self.used and isinstance(node, Scalar):
                self.found.append(Problem(f'YAML takes "&{name}" for a label and drops it', QUOTE_IT, node.span, True))
        return documents[0] if documents else None

    def node(self, event: Any, depth: int) -> Node:
        start, end, kind = event.start_mark, event.end_mark, type(event)
        length = end.column - start.column if end.line == start.line else 200
        place = (self.origin, start.line + 1, start.column + 1, length or 1)
        if kind is yaml.AliasEvent:
            return self.alias(event, depth, place)
        if depth > limits.NESTING:
            raise refuse(TOO_DEEP, "flatten it", Node(*place).span)
        anchor, tag = event.anchor, event.tag
        if anchor:
            before, self.deepest = (self.values, self.characters, self.deepest), depth
        self.values += 1
        if depth > self.deepest:
            self.deepest = depth
        node: Node
        if kind is yaml.ScalarEvent:
            node = Scalar(event.value, not event.style and not tag, place)
            self.characters += len(event.value)
            # Most text is one plain line with no comment after it, where nothing can have been lost.
            safe = node.plain and length != 200 and node.text.isascii() and end.line not in self.commented
            if not safe and (problem := lost_text(node, event, self.lines)):
                self.report(problem, node)
        elif kind is yaml.SequenceStartEvent:
            node = Seq([], place)
            while type(item := self.next()) is not yaml.SequenceEndEvent:
                node.items.append(self.node(item, depth + 1))
        else:
            node = self.mapping(Map(place), depth)
        if tag and tag != "tag:yaml.org,2002:str":
            self.report(Problem("YAML reads text that starts with ! as an instruction", QUOTE_IT, node.span), node)
        if anchor:
            sizes = self.values - before[0], self.characters - before[1], self.deepest - depth
            self.anchors[anchor], self.deepest = (node, *sizes), max(self.deepest, before[2])
        return node

    def report(self, problem: Problem, node: Node) -> None:
        self.found.append(problem)
        node.damaged |= not problem.warning

    def alias(self, event: Any, depth: int, place: tuple[Origin, int, int, int]) -> Node:
        if event.anchor not in self.anchors:
            raise yaml.MarkedYAMLError(problem="found undefined alias", problem_mark=event.start_mark)
        node, values, characters, height = self.anchors[event.anchor]
        self.used.add(event.anchor)
        self.values, self.aliased_values = self.values + values, self.aliased_values + values
        self.characters, self.aliased_characters = self.characters + characters, self.aliased_characters + characters
        self.deepest = max(self.deepest, depth + height)
        too_much = self.aliased_values > limits.ALIAS_VALUES or self.aliased_characters > limits.ALIAS_CHARACTERS
        if too_much or self.deepest > limits.NESTING:
            message = "the aliases in this file expand to too much"
            raise refuse(message, "share checks with `check_sets`, and rows with `each`", Node(*place).span)
        return node

    def mapping(self, mapping: Map, depth: int) -> Node:
        merged: list[Node] = []
        while type(event := self.next()) is not yaml.MappingEndEvent:
            key, value = self.node(event, depth + 1), self.node(self.next(), depth + 1)
            if not isinstance(key, Scalar):
                typed = self.lines[mapping.line - 1][mapping.column - 1 :].rstrip()
                mapping.length, mapping.damaged = len(typed), True
                problem = Problem("YAML reads text that starts with { as a mapping", in_quotes(typed), mapping.span)
                self.found.append(problem)
            elif key.text == "<<" and key.plain:
                merged += value.items if isinstance(value, Seq) else [value]
            elif first := mapping.keys.get(key.text):
                remedy = (
                    "only one would count. Remove one, or for checks write a list:\n"
                    f"- {key.text}: {mapping.text(key.text, '…')}\n- {key.text}: {getattr(value, 'text', '…')}"
                )
                message = f'"{key.text}" is written twice, on line {first.line} and line {key.line}'
                self.found.append(Problem(message, remedy, key.span))
            else:
                mapping.put(key, value)
        for other in merged:
            if not isinstance(other, Map):
                raise refuse('"<<" merges a mapping, and this is not one', "point it at a mapping", other.span)
            for name in [name for name in other.values if name not in mapping.values]:
                mapping.put(other.keys[name], other.values[name])
        if mapping.keys and mapping.length == 1 and not mapping.damaged:
            mapping.length = next(iter(mapping.keys.values())).length
        return mapping
