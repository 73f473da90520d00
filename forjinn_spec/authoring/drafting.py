"""From a conversation that really happened to a case in a file."""

import itertools
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from forjinn_spec.agents.scripted import ScriptedAgent
from forjinn_spec.authoring.editing import SpecFile, compile_text
from forjinn_spec.authoring.suggestions import Suggestion, suggest
from forjinn_spec.authoring.yaml_text import item_lines, untemplated
from forjinn_spec.checks.base import Invalid
from forjinn_spec.checks.subject import Helpers
from forjinn_spec.diagnostics import refuse
from forjinn_spec.engine.cases import run_case
from forjinn_spec.engine.context import RunContext
from forjinn_spec.engine.secrets import MARK
from forjinn_spec.http.transport import Calls
from forjinn_spec.model import Exchange, Message, NoVerdict, Reply
from forjinn_spec.results import CaseResult
from forjinn_spec.runs.project import Project
from forjinn_spec.runs.wiring import services_for
from forjinn_spec.spec.plan import AgentRef, Case, Target
from forjinn_spec.spec.tree import Map
from forjinn_spec.text import brief


@dataclass(frozen=True)
class Said:
    """A turn, with the checks that were chosen for it as lines of YAML."""

    message: Message
    reply: Reply
    checks: Sequence[str]


def run_on(case: Case, replies: Sequence[Reply], project: Project) -> CaseResult:
    """The case's result on these replies, with no call to anyone. A check that needs a judge is left out."""
    helpers, once = Helpers(prices=project.settings.prices), replace(case.info, repeat=1, must_pass=1)
    agent = ScriptedAgent(replies)
    context = RunContext(lambda _: agent, helpers, project.secrets, Calls(), allow_skips=True)
    return run_case(replace(case, info=once, known_issue=""), context)


def target_for(project: Project, chatflow: str) -> Target:
    request, settings = project.request, project.settings
    try:
        flow = settings.chatflow(chatflow)
    except Invalid as error:
        raise refuse(error.message, error.remedy) from None
    streaming = settings.streaming if request.streaming is None else request.streaming
    return Target(flow, streaming, request.timeout or settings.timeout)


def _turn(said: Said) -> dict[str, Any]:
    message = said.message
    action: dict[str, Any] = {"prompt": message.prompt} if message.form is None else {"form": message.form}
    if message.decision:
        action = {"approve" if message.decision == "proceed" else "reject": True}
    return action | ({"expect": said.checks} if said.checks else {})


def save_case(
    project: Project, file: SpecFile, chatflow: str, name: str, turns: Sequence[Said]
) -> tuple[str, CaseResult]:
    """The case's YAML, and its result on the conversation. Nothing is written unless the file is then valid."""
    tree, flow, its_flow = file.tree(), target_for(project, chatflow).agent, AgentRef("")
    taken = {node.text("name") for node in (tree.each("cases") if tree else ()) if isinstance(node, Map)}
    name = " ".join(name.split()) or brief(str(turns[0].message), 60)
    numbered = (f"{name} ({number})" for number in itertools.count(2))
    name = next(each for each in itertools.chain([name], numbered) if untemplated(each) not in taken)
    case = {"name": name} | (_turn(turns[0]) if len(turns) == 1 else {"turns": list(map(_turn, turns))})
    with suppress(Invalid):
        its_flow = project.settings.chatflow(tree.text("chatflow") if tree else "")
    text = file.with_case(case, chatflow if chatflow in project.settings.chatflows else flow.id, its_flow == flow)
    cases, _ = compile_text(Project(replace(project.request, chatflow=None)), file.path, text)
    file.write(text)
    return "\n".join(item_lines(case)), run_on(cases[-1], [turn.reply for turn in turns], project)


def suggested_for(project: Project, message: Message, reply: Reply) -> list[Suggestion]:
    found = suggest(Exchange(str(message), project.secrets.scrub(reply)), project.catalog)
    return [each for each in found if MARK not in each.line and each.line != "contains: secret"]


def draft(project: Project, prompts: Sequence[str], path: Path, name: str) -> tuple[list[Said], str, CaseResult]:
    """Raises NoVerdict when the agent gives no reply to build on."""
    tree = (file := SpecFile(path)).tree()
    if not (chatflow := project.request.chatflow or (tree.text("chatflow") if tree else "")):
        raise refuse(
            "no chatflow is named, so there is no agent to ask", "pass --chatflow with the flow's id or address"
        )
    if not all(prompt.strip() for prompt in prompts):
        raise refuse("a prompt is empty", "type what the user says, in quotes")
    turns = []
    with services_for(project) as services:
        target = target_for(project, chatflow)
        chat = services.live_agent(target.agent).start(target)
        for message in map(Message, prompts):
            reply = chat.send(message)
            if not reply.answer.strip():
                raise NoVerdict("the agent's answer is blank, so there is nothing to build a case on", "check the flow")
            turns.append(Said(message, reply, [each.line for each in suggested_for(project, message, reply)]))
    return turns, *save_case(project, SpecFile(file.path), chatflow, name, turns)
