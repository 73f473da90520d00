"""What the server tells a model about a built-in tool, learnt without running the tool or asking a model."""

import json
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from forjinn_spec import coerce
from forjinn_spec.agents.flowise import errors
from forjinn_spec.agents.flowise.api import Api
from forjinn_spec.agents.flowise.chat_ids import new_chat_id
from forjinn_spec.agents.flowise.copies import Copies
from forjinn_spec.agents.flowise.tool_names import Settings
from forjinn_spec.mocks import MockNotApplied
from forjinn_spec.model import Cause, NoVerdict
from forjinn_spec.spec.plan import AgentRef
from forjinn_spec.text import quote

RETRIEVER = "retrieverTool"
# These are wired to other nodes, without which the server cannot make them.
_WIRED_SCHEMAS: dict[str, dict[str, Any]] = {
    RETRIEVER: {
        "type": "object",
        "properties": {"input": {"type": "string", "description": "input to look up in retriever"}},
        "required": ["input"],
        "additionalProperties": False,
    },
    "chainTool": {"type": "object", "properties": {"input": {"type": "string"}}, "additionalProperties": False},
}
_SECONDS = 120  # An MCP server may have to be installed and started.
# No request can be built with such a header, so this model cannot answer, and so cannot call a tool.
_NO_MODEL = {"modelName": "none", "openAIApiKey": "none", "baseOptions": {"not a header": "none"}}
# This has the server fill in the variables in a tool's settings.
_AGENT_PARAMETERS = [
    {"name": "agentTools", "type": "array", "array": [{"name": "agentSelectedTool", "loadConfig": True}]}
]


@dataclass(frozen=True)
class ToolUse:
    """One node of the builder's Tools category, as a flow has set it up."""

    kind: str  # Such as `calculator`, `jiraTool` or `customMCP`.
    settings: Settings  # With its credential as FLOWISE_CREDENTIAL_ID.

    @property
    def identity(self) -> str:
        return json.dumps([self.kind, self.settings], sort_keys=True)


@dataclass(frozen=True)
class Definition:
    """One tool, as a model is told of it."""

    name: str
    description: str
    schema: dict[str, Any]

    @property
    def arguments(self) -> tuple[str, ...]:
        return tuple(coerce.mapping(self.schema.get("properties")))


_Found = tuple[Definition, ...] | NoVerdict


class Probe:
    """Asks about each tool once, for any number of threads."""

    def __init__(self, api: Api, copies: Copies) -> None:
        self._api = api
        self._copies = copies
        self._lock = threading.Lock()
        self._known: dict[str, dict[str, _Found]] = {}  # By the key's variable, and then by the use.

    def definitions(self, ref: AgentRef, use: ToolUse, neighbours: Sequence[ToolUse] = ()) -> tuple[Definition, ...]:
        """Its tools, in the server's order. The same copy asks about `neighbours`. Raises MockNotApplied."""
        if use.kind in _WIRED_SCHEMAS:
            name = coerce.text(use.settings.get("name"))
            return (Definition(name, coerce.text(use.settings.get("description")), _WIRED_SCHEMAS[use.kind]),)
        with self._lock:
            known = self._known.setdefault(ref.key_variable, {})
            if use.identity not in known:
                new = {each.identity: each for each in (use, *neighbours) if each.identity not in known}
                known |= self._learn(ref, use, list(new.values()))
            found = known[use.identity]
        if isinstance(found, NoVerdict):
            reason = f"the server did not say what the tool {quote(use.kind)} offers ({found.message})"
            remedy = "check that tool's settings and credential, and that the server can reach it"
            raise MockNotApplied(reason, found.remedy or remedy)
        return found

    def _learn(self, ref: AgentRef, use: ToolUse, together: list[ToolUse]) -> dict[str, _Found]:
        try:
            return dict(zip([each.identity for each in together], self._ask(ref, together), strict=True))
        except NoVerdict as failure:
            if failure.cause in (Cause.NOT_RUN, Cause.HOST):
                raise
            if len(together) > 1:  # A neighbour may be at fault.
                return self._learn(ref, use, [use])
            return {use.identity: failure}

    def _ask(self, ref: AgentRef, uses: list[ToolUse]) -> list[tuple[Definition, ...]]:
        copy = self._copies.make(ref, {"type": "AGENTFLOW", "flowData": json.dumps(_canvas(uses))})
        chat_id = new_chat_id()
        request = {"question": "Which tools?", "chatId": chat_id, "streaming": False}
        headers = self._api.headers(copy.flow, {}, prefer_key=copy.is_internal)
        headers["Content-Type"] = "application/json"
        with self._copies.turn(copy.flow, chat_id), self._api.reaching(copy.flow) as server:
            path = f"/api/v1/{copy.route}/{copy.flow.id}"
            response = server.send(path, headers, _SECONDS, json.dumps(request).encode(), counted=False)
            body = response.body()
        if response.status != 200:
            raise errors.from_response(response.status, body, self._api.host)
        reply = coerce.mapping(coerce.parsed(body.decode("utf-8", "replace")))
        runs = {coerce.text(run.get("nodeId")): run for run in coerce.mappings(reply.get("agentFlowExecutedData"))}
        return [_offered_in(runs.get(_agent_id(number))) for number in range(len(uses))]


def _offered_in(run: dict[str, Any] | None) -> tuple[Definition, ...]:
    if run is None or run.get("status") != "FINISHED":
        raise NoVerdict("its reply has no finished Agent node", "")
    output = coerce.mapping(coerce.mapping(run.get("data")).get("output"))
    definitions = []
    for tool in coerce.mappings(output.get("availableTools")):
        name = coerce.text(tool.get("name"))
        definitions.append(Definition(name, coerce.text(tool.get("description")), coerce.mapping(tool.get("schema"))))
    return tuple(definitions)


def _canvas(uses: list[ToolUse]) -> dict[str, Any]:
    """A row of Agent nodes, one for each use."""
    nodes = [_node("startAgentflow_0", "startAgentflow", {"startInputType": "chatInput"}, [])]
    edges = []
    for number, use in enumerate(uses):
        inputs = {
            "agentModel": "chatOpenAICustom",
            "agentModelConfig": _NO_MODEL,
            # Never ask for approval here: the server would mark the MCP tools that it shares with the real flow.
            "agentTools": [{"agentSelectedTool": use.kind, "agentSelectedToolConfig": use.settings}],
            # An Agent that is told of a decision, and has asked for none, lists its tools and ends.
            "humanInput": {"type": "reject"},
        }
        source = nodes[-1]["id"]
        target = _agent_id(number)
        nodes.append(_node(target, "agentAgentflow", inputs, _AGENT_PARAMETERS))
        handles = {"sourceHandle": f"{source}-output", "targetHandle": target}
        edges.append({"id": f"{source}-{target}", "source": source, "target": target, **handles})
    return {"nodes": nodes, "edges": edges}


def _agent_id(number: int) -> str:
    return f"agentAgentflow_{number}"


def _node(node_id: str, kind: str, inputs: Settings, parameters: list[dict[str, Any]]) -> dict[str, Any]:
    data = {"id": node_id, "name": kind, "label": node_id, "inputs": inputs, "inputParams": parameters}
    return {"id": node_id, "type": "agentFlow", "position": {"x": 0, "y": 0}, "data": data}
