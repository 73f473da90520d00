"""What a generated case is meant to reach, how to tell that it did, and the checks that hold it to that."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from forjinn_spec.agents.outline import NodeOutline, Outline, Passage
from forjinn_spec.analysis.coverage import Coverage, can_cover
from forjinn_spec.authoring.case_draft import CheckDraft
from forjinn_spec.flow import Flow, FlowEdge
from forjinn_spec.graphs import reachable
from forjinn_spec.results import CaseResult, TurnResult
from forjinn_spec.text import clip, fingerprint, squash

_WORDS_TO_FIND = 10  # Of a passage, in what the agent retrieved.
_LONGEST_PASSAGE = 3_000
_START_NODE = "startAgentflow"
_TOOL_NODE = "toolAgentflow"


@dataclass(frozen=True)
class Aim(ABC):
    """One part of a flow that is to get a case."""

    flow: Flow

    @property
    @abstractmethod
    def title(self) -> str:
        """The name of its case. It quotes no system prompt."""

    @property
    @abstractmethod
    def node_ids(self) -> tuple[str, ...]:
        """The nodes at which it can be reached. Empty when they are unknown."""

    @abstractmethod
    def identity(self) -> str:
        """What tells it from every other aim, from one run to the next."""

    @abstractmethod
    def for_model(self, outline: Outline) -> str:
        """What the model is told about it."""

    @abstractmethod
    def checks(self, expected: str) -> list[CheckDraft]:
        """`expected` is what the model says of a right answer."""

    @abstractmethod
    def is_reached(self, result: CaseResult) -> bool: ...

    def further_checks(self, result: CaseResult) -> list[CheckDraft]:
        """Checks that this run is known to pass."""
        return []

    @property
    def tag(self) -> str:
        """The tag by which a later run knows that this aim has its case."""
        return f"aim-{fingerprint(self.identity(), 8)}"

    def _node_name(self, node_id: str) -> str:
        """A node's label, or its id when another node answers to that label too."""
        node = self.flow.node(node_id)
        namesakes = [other for other in self.flow.nodes if node and squash(other.label) == squash(node.label)]
        return node.label if node and len(namesakes) == 1 else node_id


@dataclass(frozen=True)
class BranchAim(Aim):
    """A branch of a deciding node."""

    edge: FlowEdge

    @property
    def title(self) -> str:
        return f"{self._node_name(self.edge.source)} → {self._node_name(self.edge.target)}"

    @property
    def node_ids(self) -> tuple[str, ...]:
        return (self.edge.source,)

    def identity(self) -> str:
        return f"branch {self.edge.source} {self.edge.branch} {self.edge.target}"

    def for_model(self, outline: Outline) -> str:
        source = outline.nodes[self.edge.source]
        return f'Come to "{source.label}", and go on {way_out(self.edge, outline)}.'

    def checks(self, expected: str) -> list[CheckDraft]:
        return [CheckDraft("visits", [self._node_name(self.edge.source), self._node_name(self.edge.target)])]

    def is_reached(self, result: CaseResult) -> bool:
        if coverage_by(self.flow, [result]).took(self.edge):
            return True
        return any(self._is_only_way_to(tool) for tool in unanswered_tools(result))

    def _is_only_way_to(self, tool: str) -> bool:
        """Whether a call to this tool shows that the branch was taken."""
        owners = {node.id for node in self.flow.nodes if tool in node.tools}
        starts = [node.id for node in self.flow.nodes if node.type == _START_NODE]
        other_steps = [(edge.source, edge.target) for edge in self.flow.edges if edge != self.edge]
        other_steps += [(node.parent, node.id) for node in self.flow.nodes if node.parent]
        return bool(owners) and owners.isdisjoint(reachable(starts, other_steps))

    def further_checks(self, result: CaseResult) -> list[CheckDraft]:
        """Branches may join again, so visiting this one's node does not show that no other was taken."""
        visited = coverage_by(self.flow, [result]).nodes
        others = [edge.target for edge in self.flow.edges if edge.source == self.edge.source]
        names = [self._node_name(node_id) for node_id in dict.fromkeys(others) if node_id not in visited]
        return [CheckDraft("never_visits", names)] if names else []


@dataclass(frozen=True)
class ToolAim(Aim):
    """A tool that a model may choose to call."""

    name: str

    @property
    def title(self) -> str:
        return f"calls {self.name}"

    @property
    def node_ids(self) -> tuple[str, ...]:
        return tuple(node.id for node in self.flow.nodes if self.name in node.tools)

    def identity(self) -> str:
        return f"tool {self.name}"

    def for_model(self, outline: Outline) -> str:
        return f'Make the agent call the tool "{self.name}". {outline.tools.get(self.name, "")}'.strip()

    def checks(self, expected: str) -> list[CheckDraft]:
        return [CheckDraft("calls_tool", self.name)]

    def is_reached(self, result: CaseResult) -> bool:
        return self.name in _called_tools([result]) or self.name in unanswered_tools(result)


@dataclass(frozen=True)
class RuleAim(Aim):
    """One sentence of a system prompt."""

    node: NodeOutline
    sentence: str

    @property
    def title(self) -> str:
        return f"{self.node.label}, rule {self.node.rules.index(self.sentence) + 1}"

    @property
    def node_ids(self) -> tuple[str, ...]:
        return (self.node.id,)

    def identity(self) -> str:
        return f"rule {self.node.id} {self.sentence}"

    def for_model(self, outline: Outline) -> str:
        judged = "that node's own output" if self._is_judged_at_node else "the flow's final answer"
        return f'Test this rule of "{self.node.label}", judging by {judged}: {self.sentence}'

    def checks(self, expected: str) -> list[CheckDraft]:
        name = self._node_name(self.node.id)
        if self._is_judged_at_node:
            return [CheckDraft("node", {"name": name, "expect": [{"judge": expected}]})]
        if can_cover(self.flow):
            return [CheckDraft("visits", name), CheckDraft("judge", expected)]
        return [CheckDraft("judge", expected)]

    def is_reached(self, result: CaseResult) -> bool:
        if can_cover(self.flow):
            return self.node.id in coverage_by(self.flow, [result]).nodes
        return any(turn.answer is not None for turn in turns_of(result))

    @property
    def _is_judged_at_node(self) -> bool:
        return can_cover(self.flow) and not self.node.routes


@dataclass(frozen=True)
class PassageAim(Aim):
    """A passage of a document store."""

    passage: Passage

    @property
    def title(self) -> str:
        return f"{self.passage.store}, passage {self.passage.number}"

    @property
    def node_ids(self) -> tuple[str, ...]:
        return (self.passage.node_id,)

    def identity(self) -> str:
        return f"passage {self.passage.text}"

    def for_model(self, outline: Outline) -> str:
        text = clip(self.passage.text, _LONGEST_PASSAGE)
        return f'Ask what this passage of the document store "{self.passage.store}" answers: {text}'

    def checks(self, expected: str) -> list[CheckDraft]:
        return [CheckDraft("sources_contain", self._stretch), CheckDraft("correct")]

    def is_reached(self, result: CaseResult) -> bool:
        return any(squash(self._stretch) in squash(source) for turn in turns_of(result) for source in turn.sources)

    @property
    def _stretch(self) -> str:
        longest_line = max(self.passage.text.splitlines(), key=lambda line: len(line.strip()))
        return " ".join(longest_line.split()[:_WORDS_TO_FIND])


def path_aims(flow: Flow, results: Sequence[CaseResult]) -> list[Aim]:
    """The branches and tools that none of these results reached. A Tool node has no choice, so it is no aim."""
    coverage = coverage_by(flow, results)
    aims: list[Aim] = []
    tools = list(flow.tools)
    if can_cover(flow):
        aims += [BranchAim(flow, edge) for edge in flow.edges if edge.branch is not None and not coverage.took(edge)]
        tools = [name for node in flow.nodes if node.type != _TOOL_NODE for name in node.tools]
    names = dict.fromkeys(_without_date(name) for name in tools + sorted(coverage.offered))
    called = _called_tools(results)
    return aims + [ToolAim(flow, name) for name in names if name not in called]


def rule_aims(outline: Outline) -> list[Aim]:
    flow = outline.editable.flow
    return [RuleAim(flow, node, sentence) for node in outline.nodes.values() for sentence in node.rules]


def way_out(edge: FlowEdge, outline: Outline) -> str:
    """Where an edge leads, and when it is taken."""
    exits = outline.nodes[edge.source].exits
    way = f'to "{outline.nodes[edge.target].label}"'
    if edge.branch is not None and edge.branch < len(exits):
        return f"{way}, when {exits[edge.branch]}"
    return way


def coverage_by(flow: Flow, results: Iterable[CaseResult]) -> Coverage:
    coverage = Coverage(flow)
    for result in results:
        coverage.add(result)
    return coverage


def turns_of(result: CaseResult) -> list[TurnResult]:
    return [turn for attempt in result.attempts for turn in attempt.turns]


def unanswered_tools(result: CaseResult) -> list[str]:
    """The tools that the agent called, and that no mock answered. Such a turn shows no path."""
    return [verdict.tool for attempt in result.attempts for verdict in attempt.all_verdicts() if verdict.tool]


def _called_tools(results: Iterable[CaseResult]) -> set[str]:
    calls = [call for result in results for turn in turns_of(result) for call in turn.tools]
    return {_without_date(name) for call in calls for name in (call.name, call.alias, call.real_name)}


def _without_date(name: str) -> str:
    return re.sub(r"_20\d{6}$", "", name)
