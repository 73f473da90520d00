"""The page that turns a chat with an agent into a case."""

from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode

from flask import Blueprint, redirect, request

from forjinn_spec.authoring.drafting import Said, save_case, suggested_for, target_for
from forjinn_spec.authoring.editing import SpecFile
from forjinn_spec.checks.catalog import describe
from forjinn_spec.diagnostics import Refused, refuse
from forjinn_spec.engine.evidence import turn_result
from forjinn_spec.model import Exchange, Flow, Message, NoVerdict, Reply
from forjinn_spec.results import TurnResult
from forjinn_spec.runs.project import Project
from forjinn_spec.runs.wiring import Services, services_for
from forjinn_spec.spec.expectations import checks_from
from forjinn_spec.ui.check_form import fields_of, line_of
from forjinn_spec.ui.specs import spec_files
from forjinn_spec.ui.workspace import page, workspace

routes = Blueprint("chat", __name__)


@dataclass
class _Turn:
    """`offered` maps each line of YAML to why it is offered."""

    message: Message
    reply: Reply
    shown: TurnResult
    offered: dict[str, str]
    ticked: list[str] = field(default_factory=list)


class _Chat:
    def __init__(self, project: Project, chatflow: str) -> None:
        self.project, self.chatflow, self.stack = project, chatflow, ExitStack()
        target = target_for(project, chatflow)
        agent = Services(project, self.stack).live_agent(target.agent)
        flow = agent.describe()
        self.title = flow.name if isinstance(flow, Flow) and flow.name else chatflow
        self.conversation = agent.start(target)
        self.turns: list[_Turn] = []

    def send(self, message: Message) -> None:
        reply, project = self.conversation.send(message), self.project
        shown = turn_result(project.secrets.scrub(Exchange(str(message), reply)), (), project.settings.prices)
        offered = {each.line: each.why for each in suggested_for(project, message, reply)}
        self.turns.append(_Turn(message, reply, shown, offered))


def _flows(project: Project) -> dict[str, str]:
    """What to write after `chatflow:`, with a title for it."""
    flows = {alias: alias for alias in project.settings.chatflows}
    with suppress(Refused, NoVerdict), services_for(project) as services:
        named = {flow.id for flow in project.settings.chatflows.values()}
        flows |= {key: name for key, name in services.host().agent_names().items() if key not in named}
    return flows


def _show(trouble: object = "") -> str:
    space, project = workspace(), workspace().project()
    flows = {} if space.chat else _flows(project)
    message = project.secrets.scrub(str(trouble))
    values = {"chat": space.chat, "flows": flows, "catalog": project.catalog, "files": spec_files()}
    return page("chat.html", **values, trouble=message, typed=request.form, host=project.settings.host)


@routes.get("/chat")
def chat() -> str:
    return _show()


@routes.get("/chat/fields")
def fields() -> str:
    kind = workspace().project().catalog.get(request.args["check"])
    return page("fields.html", kind=kind, fields=fields_of(kind), about=describe(kind)) if kind else ""


def _close() -> None:
    if open_chat := workspace().chat:
        open_chat.stack.close()
    workspace().chat = None


def _send(chat: _Chat | None) -> None:
    form, decision = request.form, request.form["do"] if request.form["do"] in ("proceed", "reject") else ""
    if not decision and not form.get("prompt", "").strip():
        raise refuse("there is no message to send", "type what the user says")
    chat = chat or _Chat(workspace().project(), form.get("address", "").strip() or form.get("chatflow", ""))
    chat.send(Message(decision=decision) if decision else Message(form["prompt"].strip().replace("\r\n", "\n")))
    workspace().chat = chat


def _add(chat: _Chat) -> None:
    project = workspace().project()
    if not (kind := project.catalog.get(request.form.get("check", ""))):
        raise refuse("no check is chosen", "choose one from the list")
    checks_from(line := line_of(kind, request.form), project.catalog, project.settings, "the new check")
    turn = chat.turns[request.form.get("turn", -1, int)]
    turn.offered[line], turn.ticked = "You added this", [*turn.ticked, line]


def _save(chat: _Chat) -> Any:
    turns = [
        Said(turn.message, turn.reply, [line for line in turn.offered if line in turn.ticked]) for turn in chat.turns
    ]
    if not any(turn.checks for turn in turns):
        raise refuse("no check is ticked, so this case could never fail", "tick at least one")
    name = request.form.get("file", "").strip()
    path = workspace().inside(name if "/" in name else f"specs/{name}")
    file = SpecFile(path if path.suffix else path.with_suffix(".yaml"))
    save_case(workspace().project(), file, chat.chatflow, request.form.get("name", ""), turns)
    _close()
    return redirect("/?" + urlencode({"saved": workspace().name_of(file.path)}))


@routes.post("/chat")
def act() -> Any:
    action = request.form["do"]
    with workspace().writing:
        open_chat = workspace().chat
        for number, turn in enumerate(open_chat.turns if open_chat else ()):
            turn.ticked = request.form.getlist(f"checks.{number}")
        try:
            if action == "new":
                _close()
            elif action == "save" and open_chat:
                return _save(open_chat)
            elif action == "add" and open_chat:
                _add(open_chat)
            else:
                _send(open_chat)
        except (Refused, NoVerdict) as error:
            return _show(error), 400
    return redirect("/chat")
