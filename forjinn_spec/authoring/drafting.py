"""From a conversation that really happened to a case in a file."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from forjinn_spec.authoring.case_draft import CaseDraft, CheckDraft, TurnDraft
from forjinn_spec.authoring.case_writer import CaseWriter
from forjinn_spec.authoring.editing import SpecFile
from forjinn_spec.authoring.faults import faults_of, refuse_form_flow
from forjinn_spec.authoring.offline import run_on_replies
from forjinn_spec.authoring.suggestions import Suggestion, suggest
from forjinn_spec.checks.base import Invalid
from forjinn_spec.checks.catalog import Catalog
from forjinn_spec.diagnostics import refuse
from forjinn_spec.engine.secrets import MARK, Secrets
from forjinn_spec.model import Exchange, Message, NoVerdict, Reply
from forjinn_spec.results import CaseResult
from forjinn_spec.runs.project import Project
from forjinn_spec.runs.wiring import services_for
from forjinn_spec.spec.flow_files import names_a_file
from forjinn_spec.spec.plan import AgentRef, Target
from forjinn_spec.spec.tree import Map
from forjinn_spec.text import brief

_LONGEST_DEFAULT_NAME = 60
_WORD_OF_THE_MARK = CheckDraft("contains", MARK.strip("[]"))


@dataclass(frozen=True)
class ObservedTurn:
    """A turn that happened, with the checks that were chosen for it."""

    message: Message
    reply: Reply
    checks: Sequence[CheckDraft]


@dataclass(frozen=True)
class SavedCase:
    """A conversation that was written as a case."""

    turns: Sequence[ObservedTurn]
    yaml: str
    """The case as it is shown to its author."""
    result: CaseResult
    """Its result on that conversation, with the file's own checks too."""


def draft(project: Project, prompts: Sequence[str], path: Path, name: str) -> SavedCase:
    """Send the prompts, and add a case with the checks that the replies suggest.

    Raises NoVerdict when the agent gives no reply to build on.
    """
    spec = SpecFile(path).parse()  # A broken file is refused before anything is sent.
    chatflow = _name_to_write(project, spec.chatflow)
    if not chatflow:
        remedy = "pass --chatflow with the flow's id or address"
        raise refuse("no chatflow is named, so there is no agent to ask", remedy)
    if not all(prompt.strip() for prompt in prompts):
        raise refuse("a prompt is empty", "type what the user says, in quotes")
    target = flagged_target(project, spec.tree) or target_for(project, chatflow, spec.tree)
    project.refuse_unused_redirects()
    turns = _converse(project, target, prompts)
    # The file is read again, since it may have been edited while the agent answered.
    return save_case(project, SpecFile(path), chatflow, name, turns)


def _name_to_write(project: Project, file_chatflow: str) -> str:
    """What the case calls its flow. A spec cannot name a flow file, so that goes by its alias or by the spec's flow."""
    flagged = flagged_target(project)
    if flagged is None:
        redirected = project.settings.flow_names.redirected_aliases()
        return file_chatflow or (redirected[0] if redirected else "")
    chatflow = project.request.chatflow or ""
    if not names_a_file(chatflow):
        return chatflow
    aliases = [alias for alias, flow in project.settings.chatflows.items() if flow.file == flagged.agent.file]
    if aliases:
        return aliases[0]
    if not file_chatflow:
        remedy = f"under `chatflows` in forjinn.yaml, write NAME: {{file: {flagged.agent.id}}}"
        raise refuse("a spec cannot name a flow file, and this one has no alias", remedy)
    return file_chatflow


def _converse(project: Project, target: Target, prompts: Sequence[str]) -> list[ObservedTurn]:
    turns = []
    with services_for(project) as services:
        agent = services.live_agent(target.agent)
        refuse_form_flow(agent.describe())
        conversation = agent.start(target)
        for prompt in prompts:
            message = Message(prompt)
            reply = conversation.send(message)
            _require_sound_reply(project.secrets.scrub(reply))
            suggestions = suggest_without_secrets(message, reply, project.catalog, project.secrets)
            turns.append(ObservedTurn(message, reply, [suggestion.check for suggestion in suggestions]))
    return turns


def _require_sound_reply(reply: Reply) -> None:
    faults = faults_of(reply)
    if faults:
        lines = ["something went wrong in this run, so no case was written:", *(str(fault) for fault in faults)]
        raise NoVerdict("\n".join(lines), "put that right, and draft the case again")
    if not reply.answer.strip():
        raise NoVerdict("the agent's answer is blank, so there is nothing to build a case on", "check the flow")


def save_case(project: Project, file: SpecFile, chatflow: str, name: str, turns: Sequence[ObservedTurn]) -> SavedCase:
    """Add the conversation to the file as a case. Without a name, it is named after its first message."""
    writer = CaseWriter(file, project.compiler())
    wanted_name = " ".join(name.split()) or brief(str(turns[0].message), _LONGEST_DEFAULT_NAME)
    case = CaseDraft(
        name=writer.unused_name(wanted_name),
        turns=[TurnDraft.from_message(turn.message, turn.checks) for turn in turns],
    )
    compiled = writer.add(replace(case, chatflow=chatflow))[-1]
    result = run_on_replies(compiled, [turn.reply for turn in turns], project.settings, project.secrets)
    return SavedCase(turns, "\n".join(case.lines()), result)


def target_for(project: Project, chatflow: str, spec: Map | None = None) -> Target:
    """How to call the flow of this alias, id or address, by the flags and the settings, with the mocks of `spec`."""
    return _target(project, project.settings.chatflow, chatflow, spec)


def flagged_target(project: Project, spec: Map | None = None) -> Target | None:
    """The same for the flow of a plain --chatflow, which may be a file."""
    chatflow = project.request.chatflow
    return _target(project, project.settings.flow_names.flagged, chatflow, spec) if chatflow else None


def _target(project: Project, find: Callable[[str], AgentRef], chatflow: str, spec: Map | None = None) -> Target:
    request = project.request
    settings = project.settings
    try:
        agent = find(chatflow)
    except Invalid as error:
        raise refuse(error.message, error.remedy) from None
    streaming = settings.streaming if request.streaming is None else request.streaming
    return Target(agent, streaming, request.timeout or settings.timeout, mocks=project.chat_mocks(spec))


def suggest_without_secrets(message: Message, reply: Reply, catalog: Catalog, secrets: Secrets) -> list[Suggestion]:
    """The checks that a reply suggests, but for those about a secret or about the mark that hides one.

    A reply in which something went wrong suggests none.
    """
    if faults_of(reply):
        return []
    suggestions = suggest(Exchange(str(message), secrets.scrub(reply)), catalog)
    return [each for each in suggestions if MARK not in each.check.line and each.check != _WORD_OF_THE_MARK]
