"""The first step of a sub-flow's copy, which stops every chat but ours.

A parent calls its sub-flow by the public route, with a stored credential or with none, so our key cannot guard the
copy. Our chats' ids end in a password instead. The copy holds only its digest.
"""

import copy
import hashlib
import secrets
from typing import Any

from forjinn_spec import coerce
from forjinn_spec.agents.flowise.chat_ids import PASSWORD_LENGTH

_GATE_ID = "forjinnSpecGate_0"
_LABEL = "Only for the test run that made this copy"
_ROUNDS = 2000  # The password is short, so each guess is made slow.
_DIGEST_BYTES = 32


def gated(canvas: dict[str, Any], is_agentflow: bool, password: str) -> dict[str, Any]:
    """A new canvas that runs only for chats with this password."""
    canvas = copy.deepcopy(canvas)
    if is_agentflow:
        _add_agentflow_gate(canvas, _code(password))
    else:
        _add_older_gate(canvas, _code(password))
    return canvas


def _code(password: str) -> str:
    """JavaScript that throws unless the chat's id ends in the password."""
    salt = secrets.token_hex(16)
    digest = hashlib.pbkdf2_hmac("sha256", password.encode(), salt.encode(), _ROUNDS, _DIGEST_BYTES).hex()
    return (
        "const crypto = require('crypto');\n"
        f"const password = String($flow.chatId).slice(-{PASSWORD_LENGTH});\n"
        f"const digest = crypto.pbkdf2Sync(password, '{salt}', {_ROUNDS}, {_DIGEST_BYTES}, 'sha256').toString('hex');\n"
        f"if (digest !== '{digest}') throw new Error('This is a private copy, made for a test run.');\n"
        "return '';"
    )


def _add_agentflow_gate(canvas: dict[str, Any], code: str) -> None:
    """Puts a Custom Function between the Start node and all that follows it."""
    nodes = coerce.mappings(canvas.get("nodes"))
    starts = [node["id"] for node in nodes if coerce.mapping(node.get("data")).get("name") == "startAgentflow"]
    edges = coerce.mappings(canvas.get("edges"))
    for edge in edges:
        if edge.get("source") in starts:
            edge["source"] = _GATE_ID
            edge["sourceHandle"] = f"{_GATE_ID}-output-customFunctionAgentflow"
    gate = _node("customFunctionAgentflow", "Agent Flows", {"customFunctionJavascriptFunction": code})
    canvas["nodes"] = [*nodes, gate]
    canvas["edges"] = [*edges, *(_edge(start, _GATE_ID) for start in starts)]


def _add_older_gate(canvas: dict[str, Any], code: str) -> None:
    """Makes every node wait for a Custom Function. The server sets up a node only after those that lead to it."""
    edges = coerce.mappings(canvas.get("edges"))
    targets = {edge.get("target") for edge in edges}
    firsts = dict.fromkeys(edge["source"] for edge in edges if edge["source"] not in targets)
    gate = _node("customFunction", "Utilities", {"javascriptFunction": code})
    canvas["nodes"] = [*coerce.mappings(canvas.get("nodes")), gate]
    canvas["edges"] = [*edges, *(_edge(_GATE_ID, first) for first in firsts)]


def dead_end() -> dict[str, Any]:
    """The canvas of an Agentflow that fails at once."""
    start = _node("startAgentflow", "Agent Flows", {"startInputType": "chatInput"}, "startAgentflow_0")
    canvas = {"nodes": [start], "edges": []}
    _add_agentflow_gate(canvas, "throw new Error('The flows called each other too often for a test run.');")
    return canvas


def _node(kind: str, category: str, inputs: dict[str, str], node_id: str = _GATE_ID) -> dict[str, Any]:
    data = {
        "id": node_id,
        "name": kind,
        "label": _LABEL,
        "category": category,
        "inputs": inputs,
        "inputParams": [],
        "inputAnchors": [],
        "outputs": {"output": "output"},
        "outputAnchors": [],
    }
    return {"id": node_id, "position": {"x": 0, "y": 0}, "data": data}


def _edge(source: str, target: str) -> dict[str, str]:
    return {
        "id": f"{source}-{target}",
        "source": source,
        "sourceHandle": f"{source}-output-output",
        "target": target,
        "targetHandle": target,
    }
