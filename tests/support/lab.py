"""The running lab of tests/lab, and a way to hold a conversation of `lab.conversations` with it or with a stand-in."""

import json
import os
import urllib.request

from lab.catalog import flow_id
from lab.conversations import APPROVE, REJECT

from forjinn_spec import Client, Message
from forjinn_spec.spec.plan import AgentRef, Target

# Read on import, since each test starts without the caller's settings.
HOST = os.environ.get("FORJINN_HOST")
MODEL = os.environ.get("LAB_MODEL")
VIEWER_KEY = os.environ.get("LAB_API_KEY")
BUILDER_KEY = os.environ.get("LAB_BUILDER_KEY")


def _fetch(address, method="GET", headers=None):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    request = urllib.request.Request(address, headers=headers or {}, method=method)
    with opener.open(request, timeout=60) as response:
        return json.load(response)


def read_api(path):
    return _fetch(f"{HOST}/api/v1/{path}", headers={"Authorization": f"Bearer {BUILDER_KEY}"})


def read_log():
    """What really happened since the log was cleared: `model_calls` and `tools`."""
    return _fetch(f"{MODEL}/log")


def read_offered_tools():
    """The tools in the last request to the model, as it was sent them."""
    return _fetch(f"{MODEL}/offered")["tools"]


def clear_log():
    _fetch(f"{MODEL}/log", method="DELETE")


def message_of(turn):
    if isinstance(turn, dict):
        return Message(form=turn)
    if turn in (APPROVE, REJECT):
        return Message(decision=turn)
    return Message(turn)


def converse(host, conversation, streaming):
    """The reply to each turn."""
    target = Target(AgentRef(flow_id(conversation.flow)), streaming, 20)
    chat = Client(host).conversation(target)
    return [chat.send(message_of(turn)) for turn in conversation.turns]
