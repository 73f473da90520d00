"""Small flows, and a stand-in server that stores them and runs copies of them."""

import json
import uuid
from pathlib import Path

from support import Raw, flow

ORDERS = flow(2)
KEY = "sk-" + "a1B2" * 6


def node(kind, label, parameters=(), **inputs):
    data = {"id": f"{kind}_0", "name": kind, "label": label, "inputParams": list(parameters), "inputs": inputs}
    return {"id": data["id"], "position": {"x": 0.25, "y": 0}, "selected": True, "data": data}


def agent_node(prompt="Be brief.", **model):
    messages = [{"role": "system", "content": prompt}]
    return node("agentAgentflow", "Agent", agentMessages=messages, agentModel="chatOpenAI", agentModelConfig=model)


def http_node(url="https://crm.example/a", secret="hunter22"):
    return node("httpAgentflow", "CRM", url=url, headers=[{"key": "Authorization", "value": secret}])


def row_of(*nodes, **columns):
    canvas = json.dumps({"nodes": nodes, "edges": [], "viewport": {"zoom": 2}})
    return {"id": ORDERS, "name": "Orders", "type": "AGENTFLOW", "flowData": canvas, **columns}


def edit(path, old, new):
    text = Path(path).read_text("utf-8")
    assert old in text
    Path(path).write_text(text.replace(old, new), "utf-8")


class Store:
    """Makes `server` hold flows. Each answers with its own canvas, as JSON."""

    def __init__(self, server, *rows):
        self.rows = {row["id"]: row for row in rows}
        self.definitions = {}
        self.copies = []
        server.lookup = self._look_up
        server.answer = self._answer

    def _look_up(self, heard):
        route, _, name = heard.path.removeprefix("/api/v1/").partition("/")
        found = {"chatflows": self.rows, "nodes": self.definitions}.get(route, {}).get(name)
        return found or Raw(b"{}", 404)

    def _answer(self, heard):
        if heard.path == "/api/v1/chatflows":
            copy = {"id": str(uuid.uuid4()), **heard.body}
            self.copies.append(copy)
            self.rows[copy["id"]] = copy
            return copy
        return self.rows[heard.path.rpartition("/")[2]]["flowData"]
