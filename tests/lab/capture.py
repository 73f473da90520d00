"""Saves the lab's raw replies to the conversations of `conversations.KINDS`, in tests/captures/kinds.

    eval "$(tests/lab/lab up)"; python tests/lab/capture.py [NAME...]

It uses none of the product's code. Flowise's templates are never captured: their text is not ours.
"""

import json
import os
import sys
import urllib.error
import urllib.request
import uuid
from pathlib import Path

from catalog import HOST, MODEL, flow_id
from conversations import APPROVE, KINDS, REJECT

FOLDER = Path(__file__).resolve().parents[1] / "captures" / "kinds"
OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))
ROW_FIELDS = ("id", "name", "type", "apiConfig", "chatbotConfig")
NODE_FIELDS = ("id", "label", "name", "type", "category", "baseClasses", "inputs", "outputAnchors")


def send(address, body=None, method=None):
    headers = {"Content-Type": "application/json", "Authorization": f"Bearer {os.environ['LAB_BUILDER_KEY']}"}
    data = None if body is None else json.dumps(body).encode()
    try:
        response = OPENER.open(urllib.request.Request(address, data, headers, method=method), timeout=60)
    except urllib.error.HTTPError as error:
        response = error
    with response:
        kind = response.headers["Content-Type"]
        return {"status": response.status, "headers": {"content-type": kind}, "body": response.read().decode()}


def read(path):
    return json.loads(send(f"{HOST}/api/v1/{path}")["body"])


def canvas_row(name):
    """A flow's row, without the builder's descriptions of each input, which are most of its size."""
    row = read(f"chatflows/{flow_id(name)}")
    canvas = json.loads(row["flowData"])
    for node in canvas["nodes"]:
        node["data"] = {key: node["data"][key] for key in NODE_FIELDS if key in node["data"]}
    return {key: row[key] for key in ROW_FIELDS} | {"flowData": json.dumps(canvas, separators=(",", ":"))}


def action_in(response):
    """The approval that a reply asks for."""
    if "json" in response["headers"]["content-type"]:
        return json.loads(response["body"])["action"]
    lines = response["body"].split("\n")
    events = [json.loads(line.removeprefix("data:")) for line in lines if line.startswith("data:")]
    action = [event["data"] for event in events if event["event"] == "action"][-1]
    return json.loads(action) if isinstance(action, str) else action


def request_body(turn, earlier):
    if turn not in (APPROVE, REJECT):
        return {"question": turn}
    action = action_in(earlier[-1]["response"])
    node_id = action.get("data", {}).get("nodeId")
    if node_id:
        return {"humanInput": {"type": turn, "startNodeId": node_id}}
    button = "approve" if turn == APPROVE else "reject"
    return {"question": action["mapping"][button], "action": action}


def converse(conversation, streaming):
    chatflow = flow_id(conversation.flow)
    path = f"/api/v1/prediction/{chatflow}"
    chat_id = str(uuid.uuid4())
    send(f"{MODEL}/log", method="DELETE")
    exchanges = []
    for turn in conversation.turns:
        body = request_body(turn, exchanges) | {"chatId": chat_id, "streaming": streaming}
        exchanges.append({"request": {"path": path, "body": body}, "response": send(HOST + path, body)})
    saved = {"flow": conversation.flow, "exchanges": exchanges, "log": json.loads(send(f"{MODEL}/log")["body"])}
    if conversation.crashes:
        saved["executions"] = read(f"executions?agentflowId={chatflow}&sessionId={chat_id}")
        for execution in saved["executions"]["data"]:
            execution.pop("agentflow", None)
    return saved


def save(name, value):
    (FOLDER / f"{name}.json").write_text(json.dumps(value, indent=1) + "\n", "utf-8")


def main(names):
    FOLDER.mkdir(exist_ok=True)
    flows = sorted({conversation.flow for conversation in KINDS.values()} | {"clerk"})
    can_stream = {flow_id(name): read(f"chatflows-streaming/{flow_id(name)}")["isStreaming"] for name in flows}
    save("server", {"chatflows": [canvas_row(name) for name in flows], "tools": read("tools"), "streams": can_stream})
    for name in names or KINDS:
        conversation = KINDS[name]
        save(f"{name}.json", converse(conversation, streaming=False))
        # When a flow that cannot stream fails, a streamed request is never answered.
        if can_stream[flow_id(conversation.flow)]:
            save(f"{name}.stream", converse(conversation, streaming=True))


if __name__ == "__main__":
    main(sys.argv[1:])
