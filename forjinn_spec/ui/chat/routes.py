"""The chat's routes. The screen is one form: `chat` names the chat, and `do` the button that was pressed."""

from dataclasses import dataclass, field

from flask import Blueprint, redirect, request
from flask.typing import ResponseReturnValue
from werkzeug.datastructures import MultiDict

from forjinn_spec.authoring.drafting import SavedCase
from forjinn_spec.diagnostics import Problem, Refused, refuse
from forjinn_spec.flow import NoFlow
from forjinn_spec.model import NoVerdict, Status
from forjinn_spec.ui.chat.conversation import LiveConversation, Offer
from forjinn_spec.ui.chat.messages import DECISIONS, message_from
from forjinn_spec.ui.chat.open_chat import OpenChat
from forjinn_spec.ui.chat.open_chats import OpenChats
from forjinn_spec.ui.chat.saving import doubts_about, save_chat
from forjinn_spec.ui.chat.screen import chosen_flow, render_chat, render_flow_part
from forjinn_spec.ui.checks import single_check_from_form
from forjinn_spec.ui.flows import describe_flow
from forjinn_spec.ui.mock_form import tool_choices
from forjinn_spec.ui.spec_files import path_for_new_spec, spec_files
from forjinn_spec.ui.templating import as_problems
from forjinn_spec.ui.workspace import current_workspace, render_page

routes = Blueprint("chat", __name__)

_SAVE_BUTTONS = ("save", "save-anyway")
_KEPT_FOR_THE_NEXT_CHAT = ("chatflow", "address", "file", "mock.", "mock-text.")
_NOT_ALWAYS_SHOWN = (*_KEPT_FOR_THE_NEXT_CHAT, "form.", "prompt")
_QUICK_REPLY_SECONDS = 0.3  # A reply that comes this soon is shown without a sign of waiting.
_LONGEST_POLL_SECONDS = 10
_CLOSED = Problem("that chat was saved or closed, perhaps in another tab", "this is a new one", warning=True)
_WENT_ON = Problem("this chat went on in another tab, so nothing was done", "look it over, and try again")


@dataclass
class _SavedCases:
    """The cases that were saved, each with its file's name, by the id of their chat."""

    by_chat: dict[str, tuple[str, SavedCase]] = field(default_factory=dict)
    next_chats: dict[str, str] = field(default_factory=dict)  # The chat that took the place of each.


@routes.get("/chat")
def show_chat() -> ResponseReturnValue:
    chats = _chats()
    chat_id = request.args.get("chat", "")
    # After a save, "New case" goes on with the same flow and mocks.
    chat = chats.find(current_workspace().part(_SavedCases).next_chats.get(chat_id, chat_id))
    if chat:
        return render_chat(chat)
    chat = chats.new()
    chat.typed = MultiDict({key: request.args[key] for key in ("chatflow", "file") if key in request.args})
    return render_chat(chat)


@routes.get("/chat/wait")
def wait_for_reply() -> ResponseReturnValue:
    """202 while the reply is still awaited."""
    chat = _chats().find(request.args.get("chat", ""))
    awaited = chat.awaited if chat else None
    if awaited and not awaited.over.wait(_LONGEST_POLL_SECONDS):
        return "", 202
    return "", 204


@routes.post("/chat/typed")
def keep_typed() -> ResponseReturnValue:
    """Keeps the form as it is, for when the user comes back. With `?flow`, answers with the chosen flow's part."""
    chat = _chats().find(request.form.get("chat", ""))
    if chat is None:
        return "", 204
    with chat.lock:
        if _is_current(chat):
            _keep_typed(chat)
    return render_flow_part(chat) if "flow" in request.args else ("", 204)


@routes.get("/chat/saved")
def show_saved() -> ResponseReturnValue:
    found = current_workspace().part(_SavedCases).by_chat.get(request.args.get("chat", ""))
    if found is None:
        return redirect("/")
    file_name, saved = found
    attempt = saved.result.attempts[0] if saved.result.attempts else None
    verdicts = list(attempt.all_verdicts()) if attempt else []
    return render_page(
        "chat/saved.html",
        file=file_name,
        saved=saved,
        failures=[verdict for verdict in verdicts if verdict.status is Status.FAIL and not verdict.warning],
        is_undecided=any(verdict.status in (Status.SKIP, Status.ERROR) for verdict in verdicts),
        next_chat=request.args.get("next", ""),
    )


@routes.post("/chat")
def submit_chat() -> ResponseReturnValue:
    button = request.form["do"]
    chats = _chats()
    chat = chats.find(request.form["chat"]) if "chat" in request.form else chats.without_id()
    if chat is None:
        chat = chats.new()
        chat.typed = MultiDict([pair for pair in request.form.items() if pair[0].startswith(_NOT_ALWAYS_SHOWN)])
        chat.problems = [_CLOSED]
        return render_chat(chat), 409
    with chat.lock:
        is_current = _is_current(chat)
        if is_current:
            _keep_typed(chat)
    if not is_current and button != "give-up":
        return render_chat(chat, [_WENT_ON]), 409
    try:
        return _save(chat, button) if button in _SAVE_BUTTONS else _act(chat, button)
    except (Refused, NoVerdict) as error:
        if button in _SAVE_BUTTONS and chat.turns:
            return render_chat(chat, save_problems=as_problems(error)), 400
        return render_chat(chat, as_problems(error)), 400


def _chats() -> OpenChats:
    return current_workspace().part(OpenChats)


def _is_current(chat: OpenChat) -> bool:
    """Whether the form was drawn since the chat's last message was sent."""
    return request.form.get("step", default=chat.step, type=int) == chat.step


def _keep_typed(chat: OpenChat) -> None:
    """What the form does not show at present, such as the choice of flow, stays as it was."""
    typed = MultiDict(request.form)
    for key, values in chat.typed.lists():
        if key not in typed and key.startswith(_NOT_ALWAYS_SHOWN):
            typed.setlist(key, values)
    chat.typed = typed


def _act(chat: OpenChat, button: str) -> ResponseReturnValue:
    if button == "new":
        return redirect(f"/chat?chat={_replace(chat).id}")
    with chat.lock:
        for upload in request.files.getlist("files"):
            if upload.filename:
                chat.uploads.add(upload)
        if button == "give-up" and chat.awaited:
            chat.hang_up()
            chat.problems = [Problem("you stopped waiting for the reply", warning=True)]
        elif button.startswith("detach-"):
            unsent = enumerate(chat.uploads.unsent)
            chat.uploads.unsent = [path for number, path in unsent if button != f"detach-{number}"]
        elif button == "add" and chat.turns:
            _add_check(chat)
    if button == "send" or button in DECISIONS:
        _send(chat, button)
    return redirect(f"/chat?chat={chat.id}")


def _replace(chat: OpenChat) -> OpenChat:
    """Closes the chat. Gives a new one with the same flow, mocks and file."""
    following = _chats().new()
    following.typed = MultiDict([pair for pair in chat.typed.items() if pair[0].startswith(_KEPT_FOR_THE_NEXT_CHAT)])
    following.revealed_forms = chat.revealed_forms
    _chats().remove(chat)
    return following


def _send(chat: OpenChat, button: str) -> None:
    project = current_workspace().project()
    chatflow = chat.chatflow if chat.has_begun else chosen_flow(request.form)
    if not chatflow:
        raise refuse("no flow is chosen", "choose one, or paste its address")
    flow = chat.flow if chat.has_begun else describe_flow(project, chatflow)
    with chat.lock:
        if chat.awaited:
            raise refuse("the agent is still answering", "wait for its reply, or give up")
        if chat.has_ended:
            raise refuse("this chat has ended", "save it, or start over")
        if button in DECISIONS and not chat.is_paused:
            raise refuse("the flow did not pause, so there is nothing to approve or reject", "send a message")
        message = message_from(chat.typed, button, chat.form_of(chatflow, flow), chat.uploads.unsent)
        if chat.conversation is None:
            if isinstance(flow, NoFlow) and _asks_for_mocks():
                raise refuse(f"the mocks need the flow's canvas, but {flow.reason}", flow.remedy)
            chat.conversation = LiveConversation(project, chatflow, tool_choices(flow, chat.typed))
            chat.chatflow = chatflow
            chat.flow = flow
        awaited = chat.send(message)
    # Only the page's own form can show that it waits.
    if awaited.over.wait(_QUICK_REPLY_SECONDS if "chat" in request.form else None) and chat.problems:
        raise Refused(chat.problems)


def _asks_for_mocks() -> bool:
    return any(key.startswith("mock.") and value != "real" for key, value in request.form.items())


def _add_check(chat: OpenChat) -> None:
    """Adds the check of the fields `check`, `option.NAME` and `turn` as a ticked one."""
    check = single_check_from_form(request.form, current_workspace().project())
    last = len(chat.turns) - 1
    number = request.form.get("turn", default=last, type=int)
    if not 0 <= number <= last:
        raise refuse("the chat has no such reply", "choose one of its replies")
    chat.turns[number].offers[check.line] = Offer(check, "You added this")
    chat.typed.add(f"checks.{number}", check.line)


def _save(chat: OpenChat, button: str) -> ResponseReturnValue:
    workspace = current_workspace()
    with chat.lock:
        if not chat.turns:
            raise refuse("there is no reply to save yet", "send a message first")
        if request.form.get("check"):  # It was filled in, but not added.
            _add_check(chat)
        typed_name = chat.typed.get("file", "cases").strip()
        path = workspace.safe_path(typed_name) if typed_name in spec_files() else path_for_new_spec(typed_name)
        doubts = doubts_about(chat, workspace.project(), path) if button == "save" else []
        if doubts:
            raise Refused(doubts)
        saved = save_chat(chat, workspace, path)
        workspace.part(_SavedCases).by_chat[chat.id] = (workspace.name_of(path), saved)
    following = _replace(chat)
    workspace.part(_SavedCases).next_chats[chat.id] = following.id
    return redirect(f"/chat/saved?chat={chat.id}&next={following.id}")
