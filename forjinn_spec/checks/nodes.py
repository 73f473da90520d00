"""Nodes: the way that the run took across the canvas."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from forjinn_spec.checks.base import BoundCheck, Check, Counting, Example, option, verdict
from forjinn_spec.checks.combining import all_hold
from forjinn_spec.checks.matching import difference
from forjinn_spec.checks.options import NAMES, Checks, Data
from forjinn_spec.checks.subject import Missing, Subject
from forjinn_spec.checks.tools import unless_hidden
from forjinn_spec.model import Exchange, NodeRun, NoVerdict, Reply, Status, Verdict
from forjinn_spec.text import did_you_mean, listing, quote, quoted, show


def _through(*labels: str) -> Reply:
    return Reply("Done.", nodes=tuple(NodeRun(label, label, output=f"{label}: done") for label in labels))


_BILLING, _GENERAL = _through("Start", "Route", "Billing"), _through("Start", "Route", "General")
_PAUSED = Reply("Refund this order?", nodes=(NodeRun("Approve", status="STOPPED"),), paused_at="Approve")


_MAY_CALL = ("executeFlowAgentflow", "agentAgentflow", "toolAgentflow")


def _way(subject: Subject) -> str:
    return f"its path was {' → '.join(node.label for node in subject.nodes) or 'empty'}"


def _unvisited(names: Iterable[str], subject: Subject) -> list[str]:
    return [name for name in names if not any(node.is_named(name) for node in subject.nodes)]


def _held_against_flow(found: Verdict, names: Iterable[str], subject: Subject) -> Verdict:
    """Note the names that the flow does not have, or that could not be looked up."""
    absent = _unvisited(names, subject)
    graph = subject.helpers.graph() if absent else None
    if graph is None:
        labels = [node.label for node in subject.nodes]
        hint = did_you_mean(absent[0], labels) if absent and found.status is Status.FAIL else ""
        return replace(found, unverified=tuple(absent), remedy=hint)
    for name in absent:
        if not graph.has_node(name):
            labels = [node.label for node in graph.nodes]
            doubt = f'the flow has no node "{name}": {did_you_mean(name, labels, f"it has {listing(labels)}")}'
            return replace(found, doubt=doubt, remedy=doubt)
    return found


@dataclass(frozen=True, kw_only=True)
class NamingNodes(Check):
    names: tuple[str, ...] = option("A node's label, id or type; or a list of them.", **NAMES)

    def values(self) -> int:
        return len(self.names)


class Visits(NamingNodes):
    """The run went through these nodes, in any order."""

    known_as = ("RequiredNodesPresent",)
    example = Example("visits: Billing", _BILLING, _GENERAL)

    def evaluate(self, subject: Subject) -> Verdict:
        found = verdict(not _unvisited(self.names, subject), f"the run to visit {quoted(self.names)}", _way(subject))
        return _held_against_flow(found, self.names, subject)


class NeverVisits(NamingNodes):
    """The run went through none of these nodes. A name that the flow does not have is an error, not a pass."""

    example = Example("never_visits: General", _BILLING, _GENERAL)

    def evaluate(self, subject: Subject) -> Verdict:
        holds = len(_unvisited(self.names, subject)) == len(self.names)
        found = verdict(holds, f"the run not to visit {quoted(self.names, 'or')}", _way(subject))
        found = _held_against_flow(found, self.names, subject) if holds else found
        if found.doubt:
            raise NoVerdict(found.doubt, "correct the name, or this check could never fail")
        return found


class Path(NamingNodes):
    """The run went through exactly these nodes, in this order."""

    example = Example("path: [Start, Route, Billing]", _BILLING, _GENERAL)

    def values(self) -> int:
        return 1

    def evaluate(self, subject: Subject) -> Verdict:
        holds = len(subject.nodes) == len(self.names) and all(map(NodeRun.is_named, subject.nodes, self.names))
        found = verdict(holds, f"the run to take the path {' → '.join(self.names)}", _way(subject))
        return _held_against_flow(found, self.names, subject)


class NodeCount(Counting):
    """The run went through this many nodes. Each pass through a loop counts."""

    known_as = ("ExpectedNodeCount",)
    example = Example("node_count: 3", _BILLING, _through("Start"))

    def evaluate(self, subject: Subject) -> Verdict:
        return self.counted(len(subject.nodes), "the run to visit", "node", f": {_way(subject)}")


@dataclass(frozen=True, kw_only=True)
class Node(Check):
    """These checks hold on one node's output, tools, tokens and time. Several visits are read like several turns."""

    name: str = option("The node's label, id or type.")
    expect: Checks = option("The checks for that node.")
    example = Example("node: {name: Billing, expect: [{contains: done}]}", _BILLING, _GENERAL)

    def parts(self) -> tuple[BoundCheck, ...]:
        return self.expect

    def evaluate(self, subject: Subject) -> Verdict:
        visits = tuple(visit for turn in subject.turns for visit in self._visits(turn))
        if _unvisited([self.name], subject):
            found = verdict(False, f"the run to visit {quote(self.name)}", _way(subject))
            return _held_against_flow(found, [self.name], subject)
        found = all_hold(self.expect, replace(subject, turns=visits))
        return replace(found, expected=found.expected and f"{found.expected} at the node {quote(self.name)}")

    def _visits(self, turn: Exchange) -> Iterable[Exchange]:
        reply, counted = turn.reply, set()
        unplaced = "the reply does not say which node made its calls" * any(not call.node for call in reply.tools)
        for node in reply.nodes or ():
            if node.is_named(self.name):
                # Calls are known by node and not by visit, so the first visit carries them all.
                mine = "\0" if node.id in counted else node.id
                counted.add(node.id)
                calls = reply.model_calls and tuple(call for call in reply.model_calls if call.node == mine)
                own = replace(
                    reply,
                    answer=node.output,
                    tools=tuple(call for call in reply.tools if call.node == mine),
                    model_calls=calls,
                    hidden=(reply.hidden or unplaced) * (node.type in _MAY_CALL),
                    nodes=(node,),
                    paused_at=reply.paused_at if node.status == "STOPPED" else "",
                    seconds=node.seconds,
                    first_token_seconds=None,
                )
                yield replace(turn, reply=own)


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
        fault = difference(self.wanted, subject.reply.state, loose=True)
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
        named = [node.model for reply in subject.replies for node in reply.nodes or ()]
        named = [name for name in named if name] or [
            call.model for r in subject.replies for call in r.model_calls or ()
        ]
        models = dict.fromkeys(filter(None, named))
        if not models:
            raise Missing("the reply names no model", "only Agent and LLM nodes do")
        holds = all(model.casefold() == self.name.casefold() for model in models)
        found = verdict(holds, f"the model to be {quote(self.name)}", f"the run used {quoted(models)}")
        return unless_hidden(subject, found, certain=not holds)


class AllNodesFinished(Check):
    """Every node finished. A pause for approval counts as finished when the case expects it."""

    example = Example("all_nodes_finished", _BILLING, _PAUSED)

    def evaluate(self, subject: Subject) -> Verdict:
        expected, way = "every node to finish", _way(subject)
        for turn in subject.turns:
            for node in turn.reply.nodes or ():
                if node.status != "FINISHED" and not (node.status == "STOPPED" and turn.pause_expected):
                    return verdict(False, expected, f"{quote(node.label)} is {node.status}")
        return verdict(True, expected, way)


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
        pairs = [(turn, turn.reply.received) for turn in subject.turns if turn.reply.received is not None]
        if not pairs:
            raise Missing("the reply shows no Start node with a question", "use it on a prompt to an Agentflow")
        for turn, received in pairs:
            # The server puts attached documents before the question.
            if (
                received.rpartition("</doc>")[2] if turn.reply.attachments else received
            ).strip() != turn.prompt.strip():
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
