"""Compiling one case of a validated spec."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from forjinn_spec import limits
from forjinn_spec.checks.base import Invalid
from forjinn_spec.checks.combining import JUDGE_ALL
from forjinn_spec.checks.patterns import Pattern
from forjinn_spec.diagnostics import Problems, Refused
from forjinn_spec.model import Exchange, Message, Reply
from forjinn_spec.results import CaseInfo
from forjinn_spec.spec.expectations import Expectations
from forjinn_spec.spec.plan import AgentRef, Case, Given, Save, Simulation, Target, Turn
from forjinn_spec.spec.schema import ACTIONS
from forjinn_spec.spec.settings import Settings
from forjinn_spec.spec.templates import Scope, Usage
from forjinn_spec.spec.tree import Map, Node, Scalar, as_data
from forjinn_spec.text import brief, listing

_TURN_ONLY = (*ACTIONS, "attach", "save", "interrupt")
_NEEDS_AGENT = ("turns", "form", "approve", "reject", "simulate", "attach", "save", "override", "interrupt")
_GIVEN_HIDES = "a given answer has no record of tools or tokens"


@dataclass(frozen=True)
class Choices:
    """What the command line decides for every case, over what the specs say."""

    chatflow: str | None = None
    variables: Mapping[str, str] = field(default_factory=dict)
    streaming: bool | None = None
    timeout: float | None = None
    repeat: int | None = None
    judge_all: bool = False
    needs_chatflow: bool = True


@contextmanager
def reporting(problems: Problems, node: Node) -> Iterator[None]:
    """Turn what is raised into mistakes at this node, and go on."""
    try:
        yield
    except Invalid as error:
        problems.add(error.message, error.remedy, node.span)
    except Refused as refusal:
        problems.extend(refusal.problems)


@dataclass(frozen=True)
class CaseCompiler:
    """Holds what the cases of one file share."""

    spec: Map
    file: CaseInfo
    settings: Settings
    choices: Choices
    expectations: Expectations
    file_damaged: bool = False

    def compile(
        self, node: Map, scope: Scope, trace: Given | None = None, saved: Mapping[str, Any] | None = None
    ) -> Case:
        problems, errors = scope.problems, scope.problems.errors
        self._refuse_misplaced(node, problems)
        conversation = "turns" in node.values
        turn_nodes = [turn for turn in node.each("turns") if isinstance(turn, Map)] if conversation else [node]
        turns, inner = [], scope
        for turn_node in turn_nodes:
            turns.append(self._turn(turn_node, inner, "given" in node.values or "trace" in node.values))
            # Until a value is saved, a stand-in that suits text, numbers and patterns lets the rest be checked.
            inner = inner.adding({save.name: (saved or {}).get(save.name, "1") for save in turns[-1].saves})
        checks = self.expectations.compile(node.values.get("expect"), inner) if conversation else ()
        if conversation and turns and "reference" in node.values:
            turns[-1] = replace(turns[-1], reference=turns[-1].reference or inner.text(node.values["reference"]))
        description = scope.text(node.values.get("description"))
        if self.choices.judge_all:
            checks += tuple(self.expectations.optional(name, node.span) for name in JUDGE_ALL)
            checks += (self.expectations.optional("rubric", node.span, criteria=description),) if description else ()
        given = trace or self._given(node, scope)
        target = None if given or "trace" in node.values else self._target(node, scope)
        names = tuple(b.check.check_name for t in turns for b in t.always + t.checks if not b.warning)
        names += tuple(bound.check.check_name for bound in checks if not bound.warning)
        names += tuple("simulate" for turn in turns if turn.simulation)  # Reaching the goal is a check.
        if problems.errors == errors and not node.damaged and not self.file_damaged:
            self._refuse_pointless(node, turns, names, problems)
        repeat, must_pass = self._repeats(node, problems)
        first = next((turn.simulation.goal if turn.simulation else str(turn.message) for turn in turns), "")
        first = first or (given.exchange.reply.answer if given and given.exchange else "")
        info = replace(
            self.file,
            name=" ".join(scope.text(node.values.get("name")).split()) or brief(first) or "unnamed",
            line=node.line,
            description=description,
            chatflow=target.agent.id if target else "",
            tags=tuple(dict.fromkeys(filter(None, map(scope.text, self.spec.each("tags") + node.each("tags"))))),
            checks=names,
            repeat=repeat,
            must_pass=must_pass,
            named_by_content=getattr(node.values.get("name"), "templated", True),
        )
        again = self._again(node, scope) if any(turn.saves for turn in turns) else None
        skip, known_issue = (self._reason(node, key, scope) for key in ("skip", "known_issue"))
        return Case(info, tuple(turns), checks, target, given, skip, known_issue, again)

    def _again(self, node: Map, scope: Scope) -> Callable[[Mapping[str, Any]], Case]:
        def with_saved(saved: Mapping[str, Any]) -> Case:
            own, fresh = replace(self, expectations=replace(self.expectations)), Problems()
            case = own.compile(node, replace(scope, problems=fresh, usage=Usage()), saved=saved)
            fresh.settle()
            return case

        return with_saved

    def _inherited(self, node: Map, key: str) -> Node | None:
        return node.values.get(key) or self.spec.values.get(key)

    def _number(self, node: Map, key: str) -> float | None:
        value = self._inherited(node, key)
        return float(value.text.replace(",", ".")) if isinstance(value, Scalar) else None

    def _reason(self, node: Map, key: str, scope: Scope) -> str:
        value = self._inherited(node, key)
        if value is None:
            return ""
        text = scope.text(value).strip()
        return "" if text.lower() in ("false", "no", "n", "off", "0", "-", "none", "n/a") else text

    def _repeats(self, node: Map, problems: Problems) -> tuple[int, int]:
        written = int(self._number(node, "repeat") or self.choices.repeat or 1)
        needed = int(self._number(node, "must_pass") or written)
        if needed > written and (at := self._inherited(node, "must_pass")) and not node.damaged:
            problems.add(
                f"{needed} attempts must pass, but only {written} are made", f"set repeat: {needed} or more", at.span
            )
        repeat = self.choices.repeat or written
        return repeat, -(-needed * repeat // written)

    def _refuse_misplaced(self, node: Map, problems: Problems) -> None:
        for owner in (node, *node.each("turns")):
            if isinstance(owner, Map):
                refuse_swallowed(owner, problems)
        offline = [key for key in ("given", "trace") if key in node.values]
        if offline:
            for key in (key for key in (*_NEEDS_AGENT, *offline[1:]) if key in node.values):
                message = f'"{key}" cannot stand beside "{offline[0]}", which calls no agent'
                problems.add(message, "remove one of them", node.keys[key].span)
        elif "turns" in node.values:
            for key in (key for key in _TURN_ONLY if key in node.values):
                problems.add(f'"{key}" cannot stand beside "turns"', "move it into a turn", node.keys[key].span)

    def _refuse_pointless(self, node: Map, turns: list[Turn], names: tuple[str, ...], problems: Problems) -> None:
        if not names:
            remedy = "add `expect:` with a check that can fail, such as `- contains: …`"
            if node.span.cell:
                remedy = "fill a check's column, such as `contains`; for the reference, add a column `correct` with yes"
            problems.add("this case has no check, so it could never fail", remedy, node.span)
        elif turns and turns[0].message.decision:
            problems.add(
                "nothing has paused yet, so there is nothing to answer", "put a turn with a prompt first", turns[0].span
            )

    def _turn(self, node: Map, scope: Scope, offline: bool) -> Turn:
        actions, problems = [key for key in ACTIONS if key in node.values], scope.problems
        if len(actions) > 1:
            message = f'"{actions[0]}" and "{actions[1]}" are in one turn'
            problems.add(message, 'list them under "turns:", each starting with "- "', node.keys[actions[1]].span)
        elif not actions and not offline and not node.damaged:
            problems.add(
                "there is nothing to send here", f'add {listing(ACTIONS, "or")}; is there a "-" too many?', node.span
            )
        for key in ("attach", "interrupt"):
            if key in node.values and actions and actions[0] not in ("prompt", "form"):
                problems.add(
                    f'"{key}" cannot stand beside "{actions[0]}"', "put it beside a prompt", node.keys[key].span
                )
        return Turn(
            self._message(node, scope),
            node.span,
            self.expectations.compile(self.spec.values.get("always"), scope),
            self.expectations.compile(node.values.get("expect"), scope),
            scope.text(node.values.get("reference")) or None,
            tuple(self._saves(node, scope)),
            self._simulation(node, scope),
        )

    def _message(self, node: Map, scope: Scope) -> Message:
        for key, decision in (("approve", "proceed"), ("reject", "reject")):
            if key in node.values:
                return Message(decision=decision, feedback=scope.text(node.mapping(key).get("feedback")))
        files = tuple(self._attachments(node, scope))
        interrupt = bool(getattr(node.values.get("interrupt"), "flag", False))
        if "form" in node.values:
            return Message(form=as_data(scope.fill(node.values["form"])), attach=files, interrupt=interrupt)
        prompt = scope.text(node.values.get("prompt"))
        if "prompt" in node.values and not prompt.strip():
            scope.problems.add(f"the prompt is empty{scope.row}", "fill in its variable", node.values["prompt"].span)
        return Message(prompt, attach=files, interrupt=interrupt)

    def _attachments(self, node: Map, scope: Scope) -> Iterator[Path]:
        for item in node.each("attach"):
            with reporting(scope.problems, item):
                path = self.expectations.folder.file(scope.text(item), item.span)
                if path.stat().st_size > limits.ATTACHMENT_BYTES:
                    raise Invalid(
                        f"this file is larger than {limits.ATTACHMENT_BYTES // limits.MB} MB", "attach a smaller one"
                    )
                if not os.access(path, os.R_OK):
                    raise Invalid("this file cannot be read", "check its permissions")
                yield path

    def _saves(self, node: Map, scope: Scope) -> Iterator[Save]:
        for name, how in node.mapping("save").items():
            pattern = None
            if isinstance(how, Map):
                with reporting(scope.problems, how.values.get("matches", how)):
                    pattern = Pattern(scope.text(how.values["matches"])) if "matches" in how.values else None
                yield Save(name, how.span, pattern, scope.text(how.values.get("json")))

    def _simulation(self, node: Map, scope: Scope) -> Simulation | None:
        if not isinstance(simulation := node.values.get("simulate"), Map):
            return None
        persona = scope.text(simulation.values.get("persona")) or Simulation.persona
        return Simulation(
            scope.text(simulation.values.get("goal")), persona, int(float(simulation.text("max_turns", "5")))
        )

    def _history(self, node: Map, scope: Scope) -> tuple[tuple[str, str], ...]:
        entries = (entry for entry in node.each("history") if isinstance(entry, Map))
        return tuple((who, scope.text(said)) for entry in entries for who, said in entry.values.items())

    def _given(self, node: Map, scope: Scope) -> Given | None:
        if not isinstance(given := node.values.get("given"), Map):
            return None
        sources = None
        if "sources" in given.values:
            filled = Map(given.place)
            filled.put(given.keys["sources"], scope.fill(given.values["sources"]))
            sources = tuple(map(scope.text, filled.each("sources")))
        reply = Reply(scope.text(given.values.get("answer")), hidden=_GIVEN_HIDES, sources=sources)
        return Given(Exchange("", reply), exchanges_of(self._history(node, scope)))

    def _target(self, node: Map, scope: Scope) -> Target:
        chatflow, at = AgentRef(""), self._inherited(node, "chatflow")
        with reporting(scope.problems, at or node):
            if self.choices.chatflow or at:
                chatflow = self.settings.chatflow(self.choices.chatflow or scope.text(at))
            elif self.choices.needs_chatflow or not node.span.cell:
                self._refuse_no_chatflow(node, scope.problems)
        override = self._inherited(node, "override")
        if isinstance(override, Map) and "sessionId" in override.values:
            remedy = "remove it: cases would share one memory"
            scope.problems.add('"override" may not set "sessionId"', remedy, override.keys["sessionId"].span)
        written = self._inherited(node, "streaming")
        streaming = (self.choices.streaming, getattr(written, "flag", None), self.settings.streaming)
        return Target(
            chatflow,
            next(choice for choice in streaming if choice is not None),
            self.choices.timeout or self._number(node, "timeout") or self.settings.timeout,
            as_data(scope.fill(override)) if override else None,
            self._history(node, scope),
        )

    def _refuse_no_chatflow(self, node: Map, problems: Problems) -> None:
        if node.span.cell and "chatflow" in node.keys:
            problems.add(
                "this row names no chatflow", "fill the cell in, or pass --chatflow ID", node.keys["chatflow"].span
            )
        elif not node.damaged and not self.file_damaged:
            where = "a column `chatflow`" if node.span.cell else "`chatflow: ID` at the top of the file"
            problems.add(
                "no chatflow is named, so there is no agent to ask",
                f"add {where}, or pass --chatflow ID",
                self.spec.span,
            )


def refuse_swallowed(owner: Map, problems: Problems) -> None:
    """Free-form data would take a key that is indented too far without a word."""
    for holder in ("vars", "form", "override", "each"):
        for inner in owner.each(holder) if holder in owner.values else ():
            for key in ("expect", "turns", "always", "cases"):
                if isinstance(inner, Map) and key in inner.values:
                    message = f'"{key}" is indented under "{holder}", where it would be ignored'
                    problems.add(message, f'reduce its indent to line up with "{holder}"', inner.keys[key].span)


def exchanges_of(history: tuple[tuple[str, str], ...]) -> tuple[Exchange, ...]:
    """Earlier messages as prompts with their answers."""
    pairs: list[list[str]] = []
    for who, text in history:
        if who == "user" or not pairs or pairs[-1][1]:
            pairs.append(["", ""])
        pairs[-1][who != "user"] = text
    return tuple(Exchange(prompt, Reply(answer)) for prompt, answer in pairs)
