"""A stand-in for the server's admin API, which stores flows, tools, messages and executions as the real one does."""

import json
import uuid
from urllib.parse import parse_qsl, urlsplit

from support import Raw, flow

START = {
    "id": "start_0",
    "data": {"name": "startAgentflow", "label": "Start", "inputs": {"startInputType": "chatInput"}},
}


def flow_row(number=1, nodes=(START,), **fields):
    canvas = json.dumps({"nodes": list(nodes), "edges": []})
    return {"id": flow(number), "name": "Orders", "type": "AGENTFLOW", "flowData": canvas, **fields}


def failure(message, status=500):
    return Raw(json.dumps({"message": message}).encode(), status)


class AdminApi:
    """Takes over a `Server`. `instead` maps a method and a route to an answer, or to a function that may give one."""

    def __init__(self, server):
        self.server = server
        self.rows = {"chatflows": {flow(1): flow_row()}, "tools": {}, "executions": {}}
        self.messages = []  # Pairs of a flow's id and a session's.
        self.ignores_filters = False
        self.session = ""  # One for all chats, in place of their own ids.
        self.instead = {("GET", "apikey"): failure("Forbidden", 403)}
        server.answer = server.lookup = self.respond

    def heard(self, method, route):
        return [each for each in self.server.heard if each.method == method and f"/v1/{route}" in each.path]

    def add_execution(self, flow_id, session, state="FINISHED"):
        row = {"id": str(uuid.uuid4()), "agentflowId": flow_id, "sessionId": session, "state": state}
        self.rows["executions"][row["id"]] = row
        return row

    def respond(self, heard):
        address = urlsplit(heard.path)
        route, _, row_id = address.path.removeprefix("/api/v1/").partition("/")
        query = {} if self.ignores_filters else dict(parse_qsl(address.query))
        answer = self.instead.get((heard.method, route))
        if callable(answer):
            answer = answer(heard)
        if answer is not None:
            return answer
        if route in ("prediction", "internal-prediction"):
            return self._predict(row_id, heard)
        if route == "chatmessage":
            return self._messages(heard.method, row_id, query)
        if route in self.rows:
            return self._table(heard, self.rows[route], row_id, query)
        return {"isStreaming": True}

    def _predict(self, flow_id, heard):
        chat_id = heard.body["chatId"]
        if heard.body.get("uploads") == [None]:
            return failure("Cannot read properties of null")
        if heard.question == "crash":
            self.add_execution(flow_id, chat_id, "ERROR")
            return failure("Error in LLM node")
        session = self.session or chat_id
        self.add_execution(flow_id, session)
        self.messages.append((flow_id, session))
        return {"text": heard.question, "chatId": chat_id, "sessionId": session}

    def _messages(self, method, flow_id, query):
        if method == "PUT":
            for row in self.rows["executions"].values():
                if flow_id == f"abort/{row['agentflowId']}/{row['sessionId']}":
                    row["state"] = "TERMINATED"
            return {}
        if flow_id not in self.rows["chatflows"]:
            return failure("Chatflow not found", 404)
        found = [pair for pair in self.messages if pair == (flow_id, query.get("sessionId", pair[1]))]
        if method == "DELETE":
            self.messages = [pair for pair in self.messages if pair not in found]
        return found

    def _table(self, heard, rows, row_id, query):
        if heard.method == "POST":
            row = {**heard.body, "id": str(uuid.uuid4())}
            rows[row["id"]] = row
            return row
        if row_id and row_id not in rows:
            return failure(f"Chatflow {row_id} not found in the database!")
        if heard.method == "DELETE":
            for each in heard.body.get("executionIds", [row_id]):
                del rows[each]
            self.messages = [pair for pair in self.messages if pair[0] != row_id]
            return {}
        if row_id:
            return rows[row_id]
        limit = int(query.pop("limit", 1000))
        start = (int(query.pop("page", 1)) - 1) * limit
        return [row for row in rows.values() if query.items() <= row.items()][start : start + limit]
