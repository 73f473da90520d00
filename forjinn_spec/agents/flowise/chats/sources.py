"""Fetching a flow's chats from the server, and reading them from a file."""

from dataclasses import replace
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

from forjinn_spec import codec, coerce, limits
from forjinn_spec.agents.flowise.api import Api
from forjinn_spec.agents.flowise.chats.messages import StoredMessage, UnknownShape, from_file, from_row, objects_in
from forjinn_spec.agents.flowise.chats.turns import chats_of
from forjinn_spec.agents.past_chats import PastChat, Rating
from forjinn_spec.diagnostics import Span, refuse
from forjinn_spec.files import read_text, shown
from forjinn_spec.flow import Flow
from forjinn_spec.model import NoVerdict
from forjinn_spec.spec.plan import AgentRef

_CHATS_PER_PAGE = 25
_ONLY_RATED_TURNS = "the file holds only rated turns, so the start of this chat may be missing: check the turns"
_EXPORT = "export them under View Messages in the builder, and pass that file with --from"


def fetch_chats(api: Api, ref: AgentRef, since: datetime | None) -> list[PastChat]:
    """Whole chats, page by page from the latest. Raises NoVerdict.

    The server's own filters by date and by rating are not used, since they cut turns out of a chat.
    """
    messages: dict[str, StoredMessage] = {}
    for page in count(1):
        try:
            found = {coerce.text(row.get("id")): from_row(row) for row in objects_in(_page(api, ref, page))}
        except UnknownShape as error:
            raise NoVerdict(f"the server's list of chats cannot be read: {error}", _EXPORT) from None
        # An older server knows no pages, and sends everything each time.
        if found.keys() <= messages.keys():
            break
        messages |= found
        if since and all(message.time < since for message in found.values()):
            break
    flow = api.describe(ref)
    return chats_of(list(messages.values()), flow if isinstance(flow, Flow) else None)


def _page(api: Api, ref: AgentRef, page: int) -> Any:
    query = f"order=DESC&feedback=true&page={page}&limit={_CHATS_PER_PAGE}"
    found = api.call(ref, "GET", f"/api/v1/chatmessage/{ref.id}?{query}")
    if found.denied:
        remedy = f"put a key of the flow's workspace in {ref.key_variable}, or {_EXPORT}"
        raise NoVerdict(f"the server does not let this key read the flow's chats ({found.failure})", remedy)
    if found.failure:
        remedy = f"check the host, the flow's id, and that the key is of the flow's workspace; or {_EXPORT}"
        raise NoVerdict(f"the flow's chats could not be read: {found.failure}", remedy)
    return found.data


def read_chats(path: Path, flow: Flow | None) -> list[PastChat]:
    """The chats in a file of exported messages. Raises Refused."""
    remedy = "pass the JSON file that Export saves, under View Messages in the builder"
    text = read_text(path, limits.TABLE_BYTES)
    try:
        messages = from_file(codec.loads(text))
    except ValueError:
        raise refuse("this file is not JSON", remedy, Span(shown(path))) from None
    except UnknownShape as error:
        raise refuse(f"this is no export of messages: {error}", remedy, Span(shown(path))) from None
    chats = chats_of(messages, flow)
    if all(turn.rating is not Rating.NONE for chat in chats for turn in chat.turns):
        return [replace(chat, gaps=(*chat.gaps, _ONLY_RATED_TURNS)) for chat in chats]
    return chats
