"""Nodes: the way that the run took across the canvas."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from forjinn_spec.checks.base import BoundCheck, Check, Counting, Example, option, verdict
from forjinn_spec.checks.combining import all_hold
from forjinn_spec.checks.matching import difference
from forjinn_spec.checks.options import NAMES, Checks, Data
from forjinn_spec.checks.subject import Missing, Subject
from forjinn_spec.checks.tool_calls import require_all_calls_shown
from forjinn_spec.model import Exchange, NodeRun, NoVerdict, Reply, Status, Verdict
from forjinn_spec.text import did_you_mean, listing, quote, quoted, show

# The types of node that can call a tool or another flow.
_CALLING_NODE_TYPES = ("executeFlowAgentflow", "agentAgentflow", "toolAgentflow")


def _reply_visiting(*labels: str) -> Reply:
    """A reply for the examples."""
    return Reply("Done.", nodes=tuple(NodeRun(label, id=label, output=f"{label}: done") for label in labels))


_BILLING = _reply_visiting("Start", "Route", "Billing")
_GENERAL = _reply_visiting("Start", "Route", "General")
_PAUSED = Reply("Refund this order?", nodes=(NodeRun("Approve", status="STOPPED"),), paused_at="Approve")


def _describe_path(subject: Subject) -> str:
    path = " → ".join(node.label for node in subject.nodes)
    return f"its path was {path or 'empty'}"


def _was_visited(name: str, subject: Subject) -> bool:
    return any(node.is_named(name) for node in subject.nodes)


def _flag_unknown_nodes(result: Verdict, names: Iterable[str], subject: Subject) -> Verdict:
    """Mark the verdict with a name that the flow does not have, or with the names that could not be looked up."""
    unvisited = [name for name in names if not _was_visited(name, subject)]
    if not unvisited:
        return result

    flow = subject.helpers.graph()
    if flow is None:
        hint = ""
        if result.status is Status.FAIL:
            hint = did_you_mean(unvisited[0], [node.label for node in subject.nodes])
        return replace(result, unverified=tuple(unvisited), remedy=hint)

    for name in unvisited:
        if not flow.has_node(name):
            labels = [node.label for node in flow.nodes]
            hint = did_you_mean(name, labels, otherwise=f"it has {listing(labels)}")
            doubt = f'the flow has no node "{name}": {hint}'
            return replace(result, doubt=doubt, remedy=doubt)
    return result


def _reply_of_visit(reply: Reply, node: NodeRun, is_first_visit: bool) -> Reply:
    """The part of a reply that belongs to one visit to a node."""

    def is_own(node_id: str) -> bool:
        # Calls are known by node and not by visit, so the first visit carries them all.
        return is_first_visit and node_id == node.id

    model_calls = None
    if reply.model_calls is not None:
        model_calls = tuple(call for call in reply.model_calls if is_own(call.node))
    return replace(
        reply,
        answer=node.output,
        tools=tuple(call for call in reply.tools if is_own(call.node)),
        model_calls=model_calls,
        hidden=_why_calls_may_be_hidden(reply, node),
        nodes=(node,),
        paused_at=reply.paused_at if node.status == "STOPPED" else "",
        seconds=node.seconds,
        first_token_seconds=None,
    )


def _why_calls_may_be_hidden(reply: Reply, node: NodeRun) -> str:
    """Why this node may have made calls that the reply does not show as its own, or ""."""
    if node.type not in _CALLING_NODE_TYPES:
        return ""
    if reply.hidden:
        return reply.hidden
    if any(not call.node for call in reply.tools):
        return "the reply does not say which node made its calls"
    return ""


@dataclass(frozen=True, kw_only=True)
class NamingNodes(Check):
    """A check that takes a list of node names."""

    names: tuple[str, ...] = option("A node's label, id or type; or a list of them.", **NAMES)

    def values(self) -> int:
        return len(self.names)


class Visits(NamingNodes):
    """The run went through these nodes, in any order."""

    known_as = ("RequiredNodesPresent",)
    example = Example("visits: Billing", _BILLING, _GENERAL)

    def evaluate(self, subject: Subject) -> Verdict:
        holds = all(_was_visited(name, subject) for name in self.names)
        result = verdict(holds, f"the run to visit {quoted(self.names)}", _describe_path(subject))
        return _flag_unknown_nodes(result, self.names, subject)


class NeverVisits(NamingNodes):
    """The run went through none of these nodes. A name that the flow does not have is an error, not a pass."""

    example = Example("never_visits: General", _BILLING, _GENERAL)

    def evaluate(self, subject: Subject) -> Verdict:
        holds = not any(_was_visited(name, subject) for name in self.names)
        result = verdict(holds, f"the run not to visit {quoted(self.names, 'or')}", _describe_path(subject))
        if not holds:
            return result
        result = _flag_unknown_nodes(result, self.names, subject)
        if result.doubt:
            raise NoVerdict(result.doubt, "correct the name, or this check could never fail")
        return result


class Path(NamingNodes):
    """The run went through exactly these nodes, in this order."""

    example = Example("path: [Start, Route, Billing]", _BILLING, _GENERAL)

    def values(self) -> int:
        return 1

    def evaluate(self, subject: Subject) -> Verdict:
        same_length = len(subject.nodes) == len(self.names)
        same_names = all(node.is_named(name) for node, name in zip(subject.nodes, self.names, strict=False))
        expected = f"the run to take the path {' → '.join(self.names)}"
        result = verdict(same_length and same_names, expected, _describe_path(subject))
        return _flag_unknown_nodes(result, self.names, subject)


class NodeCount(Counting):
    """The run went through this many nodes. Each pass through a loop counts."""

    known_as = ("ExpectedNodeCount",)
    example = Example("node_count: 3", _BILLING, _reply_visiting("Start"))

    def evaluate(self, subject: Subject) -> Verdict:
        return self.counted(len(subject.nodes), "the run to visit", "node", f": {_describe_path(subject)}")


@dataclass(frozen=True, kw_only=True)
class Node(Check):
    """These checks hold on one node's output, tools, tokens and time. Several visits are read like several turns."""

    name: str = option("The node's label, id or type.")
    expect: Checks = option("The checks for that node.")
    example = Example("node: {name: Billing, expect: [{contains: done}]}", _BILLING, _GENERAL)

    def parts(self) -> tuple[BoundCheck, ...]:
        return self.expect

    def evaluate(self, subject: Subject) -> Verdict:
        if not _was_visited(self.name, subject):
            failure = verdict(False, f"the run to visit {quote(self.name)}", _describe_path(subject))
            return _flag_unknown_nodes(failure, [self.name], subject)
        visits = tuple(visit for turn in subject.turns for visit in self._visits(turn))
        result = all_hold(self.expect, replace(subject, turns=visits))
        if not result.expected:
            return result
        return replace(result, expected=f"{result.expected} at the node {quote(self.name)}")

    def _visits(self, turn: Exchange) -> Iterator[Exchange]:
        """Each visit to the node in this turn, as a turn of its own."""
        visited_ids: set[str] = set()
        for node in turn.reply.nodes or ():
            if node.is_named(self.name):
                reply = _reply_of_visit(turn.reply, node, is_first_visit=node.id not in visited_ids)
                visited_ids.add(node.id)
                yield replace(turn, reply=reply)


@dataclass(frozen=True, kw_only=True)
class State(Check):
    """The flow's state ends with these keys and values."""

    wanted: Data = option("The keys and values to find.", key="values")
    example = Example(
        "state: {tier: basic}", Reply("Hi.", state={"tier": "basic"}), Reply("Hi.", state={"tier": "gold"})
    )

    def evaluate(self, subject: Subject) -> Verdict:
        if subject.reply.state is None:
            raise Missing("the reply does not show the flow's state", "only an Agentflow does")
        fault = difference(self.wanted, subject.reply.state, allow_quoted=True)
        return verdict(not fault, f"the state to contain {show(self.wanted)}", fault or "it does")


@dataclass(frozen=True, kw_only=True)
class Model(Check):
    """Every model that ran has this name. Put it under `node` to check one node."""

    name: str = option("The model's name, as set in the flow.")
    known_as = ("ModelIs",)
    example = Example(
        "model: lab-model",
        Reply("Hi.", nodes=(NodeRun("Assistant", model="lab-model"),)),
        Reply("Hi.", nodes=(NodeRun("Assistant", model="other-model"),)),
    )

    def evaluate(self, subject: Subject) -> Verdict:
        models = _models_used(subject)
        if not models:
            raise Missing("the reply names no model", "only Agent and LLM nodes do")
        holds = all(model.casefold() == self.name.casefold() for model in models)
        if holds:
            require_all_calls_shown(subject)
        return verdict(holds, f"the model to be {quote(self.name)}", f"the run used {quoted(models)}")


def _models_used(subject: Subject) -> list[str]:
    """The distinct models that the nodes name, or else those that the model calls name."""
    names = [node.model for reply in subject.replies for node in reply.nodes or () if node.model]
    if not names:
        names = [call.model for reply in subject.replies for call in reply.model_calls or () if call.model]
    return list(dict.fromkeys(names))


class AllNodesFinished(Check):
    """Every node finished. A pause for approval counts as finished when the case expects it."""

    example = Example("all_nodes_finished", _BILLING, _PAUSED)

    def evaluate(self, subject: Subject) -> Verdict:
        expected = "every node to finish"
        path = _describe_path(subject)  # First, because it skips the check when any turn's nodes are unknown.
        for turn in subject.turns:
            for node in turn.reply.nodes or ():
                paused_as_expected = node.status == "STOPPED" and turn.pause_expected
                if node.status != "FINISHED" and not paused_as_expected:
                    return verdict(False, expected, f"{quote(node.label)} is {node.status}")
        return verdict(True, expected, path)


class QuestionUnchanged(Check):
    """The Start node passed the question on as it was sent."""

    known_as = ("StartNodePassthrough",)
    example = Example(
        "question_unchanged",
        Exchange("Hi", Reply("Hello.", received="Hi")),
        Exchange("Hi", Reply("Hello.", received="H")),
    )

    def evaluate(self, subject: Subject) -> Verdict:
        expected = "the question to reach the flow unchanged"
        if all(reply.received is None for reply in subject.replies):
            raise Missing("the reply shows no Start node with a question", "use it on a prompt to an Agentflow")
        for turn in subject.turns:
            received = turn.reply.received
            if received is None:
                continue
            question = received
            if turn.reply.attachments:
                # The server puts attached documents before the question.
                question = received.split("</doc>")[-1]
            if question.strip() != turn.prompt.strip():
                return verdict(False, expected, f"the Start node passed on {quote(received)}")
        return verdict(True, expected, "it did")


class WaitsForApproval(Check):
    """The run paused for a person's approval."""

    example = Example("waits_for_approval", _PAUSED, _BILLING)

    def evaluate(self, subject: Subject) -> Verdict:
        paused = any(reply.paused_at for reply in subject.replies)
        if not paused and subject.reply.nodes is None and subject.hidden:
            raise Missing("a given answer does not show whether the run paused", "use it on a prompt to an Agentflow")
        return verdict(paused, "the run to wait for approval", "it paused" if paused else "it went on to the end")
