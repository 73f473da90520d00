"""The places of a classic chatflow, or of an older multi-agent or sequential flow. Their tools are nodes."""

import copy
from collections.abc import Callable, Collection, Sequence
from typing import Any

from forjinn_spec import coerce
from forjinn_spec.agents.flowise.drawing import DrawnNode, drawn_nodes
from forjinn_spec.agents.flowise.mocking.flow_calls import FlowCall, execute_flow
from forjinn_spec.agents.flowise.mocking.kits import Kit
from forjinn_spec.agents.flowise.mocking.places import Canvas, Node, OwnCode, Place
from forjinn_spec.agents.flowise.mocking.probe import ToolUse
from forjinn_spec.agents.flowise.mocking.slots import Slot
from forjinn_spec.agents.flowise.mocking.stubs import STUB_HEADER
from forjinn_spec.agents.flowise.older_canvas import is_unknown_agent, tool_ids
from forjinn_spec.mocks import MockNotApplied
from forjinn_spec.text import quote

# These give their tools the chat's id, and report each call. A stub needs both.
_AGENTS_THAT_TAKE_STUBS = (
    "toolAgent",
    "conversationalAgent",
    "conversationalRetrievalToolAgent",
    "xmlAgent",
    "worker",
    "seqAgent",
    "seqToolNode",
)
_OWN_CODE = ("customFunction", "ifElseFunction", "seqCustomFunction")
# These act on the world without a tool on the canvas.
_ACT_BY_THEMSELVES = (
    "openAIAssistant",
    "getApiChain",
    "postApiChain",
    "openApiChain",
    "sqlDatabaseChain",
    "graphCypherQAChain",
)


class NodeSlot(Slot):
    """A tool that is a node, wired to the agents that may call it."""

    def __init__(self, node: Node, agents: list[DrawnNode]) -> None:
        settings = dict(node.inputs)
        if node.data.get("credential"):
            settings["FLOWISE_CREDENTIAL_ID"] = node.data["credential"]
        super().__init__(node, node.kind, settings)
        self._agents = agents

    def names(self, tool_names: Sequence[str]) -> tuple[str, ...]:
        return tuple(tool_names)

    def title(self, tool_name: str = "") -> str:
        return f"the tool {quote(tool_name or self.node.label)} of the node {quote(self._agents[0].label)}"

    def put(self, kind: str, settings: dict[str, Any]) -> None:
        self.put_several([(kind, settings)])

    def put_several(self, tools: Sequence[tuple[str, dict[str, Any]]]) -> None:
        """Puts these kinds, with their settings, in its place. Each after the first gets a node of its own."""
        self._require_fit_agents()
        original = copy.deepcopy(self.node.data)
        node_ids = [self.node.id, *(f"{self.node.id}_part{number}" for number in range(1, len(tools)))]
        if not tools:
            node_ids = []  # The node is left unwired.
        for node_id, (kind, settings) in zip(node_ids, tools, strict=True):
            data = original | {"id": node_id, "name": kind, "inputs": self._fitted(settings)}
            if kind != self.kind:
                data |= {"inputParams": [], "credential": ""}
            if node_id == self.node.id:
                self.node.data.update(data)
            else:
                self._add_node(data)
        for agent in self._agents:
            wires = [node_ids if tool_id == self.node.id else [tool_id] for tool_id in agent.wired_to("tools")]
            agent.inputs["tools"] = ["{{" + tool_id + ".data.instance}}" for wire in wires for tool_id in wire]

    def _require_fit_agents(self) -> None:
        for agent in self._agents:
            if agent.kind not in _AGENTS_THAT_TAKE_STUBS:
                reason = (
                    f"the tools of the node {quote(agent.label)} cannot be mocked or blocked: "
                    "it does not tell them which chat calls"
                )
                raise MockNotApplied(reason, "use a Tool Agent in the flow")

    def _fitted(self, settings: dict[str, Any]) -> dict[str, Any]:
        """Where an error would be lost with the whole reply, a stub returns the text of its error."""
        code = coerce.text(settings.get("customToolFunc"))
        if not code or not any(calls_tools_directly(agent) for agent in self._agents):
            return settings
        caught = f"{STUB_HEADER}\ntry {{\n{code}\n}} catch (error) {{\nreturn error.message;\n}}"
        return settings | {"customToolFunc": caught}

    def _add_node(self, data: dict[str, Any]) -> None:
        canvas = self.node.canvas.data
        canvas["nodes"].append({"id": data["id"], "position": {"x": 0, "y": 0}, "data": data})
        for edge in coerce.mappings(canvas.get("edges")):
            for end in ("source", "target"):
                if edge.get(end) == self.node.id:
                    canvas["edges"].append(edge | {"id": f"{edge.get('id')}-{data['id']}", end: data["id"]})

    def restore(self, visit: dict[str, Any], tool_names: Collection[str]) -> None:
        """Such a flow's reply does not name the kinds of its tools."""


class NodeKit(Kit):
    """One of the server's own tools or toolkits, as a node."""

    def __init__(self, slot: NodeSlot) -> None:
        super().__init__(slot.node, slot.title(), ToolUse(slot.kind, slot.settings))
        self._slot = slot

    def put(self, uses: list[ToolUse]) -> None:
        self._slot.put_several([(use.kind, use.settings) for use in uses])


def calls_tools_directly(agent: DrawnNode) -> bool:
    """Whether it catches no error of a tool, and gives the chat's id to custom tools alone."""
    return agent.kind == "seqToolNode" or (agent.kind == "seqAgent" and bool(agent.inputs.get("interrupt")))


def older_places(canvas: Canvas, places_of_tool: Callable[[Slot], list[Place]]) -> list[Place]:
    drawn = drawn_nodes(canvas.data)
    places = []
    for each in drawn:
        node = Node(canvas, each.stored)
        agents = [other for other in drawn if node.id in tool_ids(other)]
        if agents:
            places += _wired_tool(node, agents, places_of_tool)
        elif node.kind == "seqExecuteFlow":
            places += execute_flow(node)
        elif node.kind in _OWN_CODE:
            places.append(OwnCode(node.id, f"the code of {node.title}"))
        elif node.kind in _ACT_BY_THEMSELVES or is_unknown_agent(each) or _is_tool_in_use(each, canvas):
            places.append(Place(node.id, f"{node.title}, whose kind ({quote(node.kind)}) may run tools"))
    return places


def _is_tool_in_use(node: DrawnNode, canvas: Canvas) -> bool:
    """It may be wired to an input that we do not know as one for tools."""
    sources = [edge.get("source") for edge in coerce.mappings(canvas.data.get("edges"))]
    return node.category.startswith("Tools") and node.id in sources


def _wired_tool(node: Node, agents: list[DrawnNode], places_of_tool: Callable[[Slot], list[Place]]) -> list[Place]:
    slot = NodeSlot(node, agents)
    # A call to another flow is redirected in its settings, so the canvas must hold the slot's.
    node.data["inputs"] = slot.settings
    places = places_of_tool(slot)
    for place in places:
        place.caller_ids = tuple(agent.id for agent in agents)
        if isinstance(place, FlowCall):
            place.passes_chat_id = all(_passes_chat_id_to_flows(agent) for agent in agents)
    return places


def _passes_chat_id_to_flows(agent: DrawnNode) -> bool:
    return agent.kind in _AGENTS_THAT_TAKE_STUBS and not calls_tools_directly(agent)
