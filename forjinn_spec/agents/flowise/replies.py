"""A prediction's JSON as a Reply: what really ran, what it cost, and the errors that hide inside HTTP 200."""

from dataclasses import dataclass, field, replace
from typing import Any

from forjinn_spec import coerce
from forjinn_spec.agents.flowise import errors
from forjinn_spec.agents.flowise.errors import SEE_EXECUTIONS
from forjinn_spec.agents.flowise.nodes import MODEL_NODES, TracedNode, tool_calls
from forjinn_spec.model import ModelCall, NoVerdict, Reply, ToolCall
from forjinn_spec.model_output import call_of, without_thinking
from forjinn_spec.text import quote


@dataclass
class Memory:
    """What reading a turn needs to know of the earlier ones."""

    paused_at: str = ""  # The id of the node that the next decision resumes.
    counted: set[str] = field(default_factory=set)  # The model's messages whose tokens have been counted.


def read_reply(data: Any, memory: Memory, sent_image: bool = False) -> Reply:
    """Raises NoVerdict for anything but a finished or paused run."""
    data = coerce.mapping(data)
    _raise_on_error(data)
    nodes = _from_node(memory.paused_at, _trace(data))
    memory.paused_at = _paused_node(data)
    paused = bool(memory.paused_at)
    for node in nodes:
        node.raise_on_failure(paused)
    if sent_image:
        _raise_on_dropped_image(nodes)
    tools = _tools(data, nodes, paused)
    reasons_hidden = [node.hidden() for node in nodes if node.hidden()]
    return Reply(
        answer=_answer(data),
        tools=tools,
        offered_tools=_offered_tools(nodes),
        hidden=reasons_hidden[0] if reasons_hidden else "",
        nodes=tuple(node.run() for node in nodes) or None,
        sources=_sources(data, nodes, tools),
        model_calls=_model_calls(data, nodes, tools, memory),
        state=_last_state(nodes),
        paused_at=memory.paused_at,
        received=_question_received(nodes),
        system_prompt=_system_prompt(nodes),
    )


def _raise_on_error(data: dict[str, Any]) -> None:
    if data.get("success") is False or (data.get("error") and not data.get("agentFlowExecutedData")):
        raise errors.from_message(coerce.text(coerce.first(data, "message", "error")))
    if data.get("text") is None and data.get("json") is None:
        raise NoVerdict("the reply holds no answer", f"check that `host` is a Forjinn server, or {SEE_EXECUTIONS}")


def _trace(data: dict[str, Any]) -> list[TracedNode]:
    entries = coerce.parsed(data.get("agentFlowExecutedData"))
    if not entries:
        return []
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise NoVerdict("the reply's list of nodes cannot be read", "see whether a proxy alters it")
    return [TracedNode(entry) for entry in entries]


def _from_node(resumed_id: str, nodes: list[TracedNode]) -> list[TracedNode]:
    """After an approval the trace repeats the earlier turn's nodes. This turn starts at the one that was paused."""
    ids = [node.id for node in nodes]
    if resumed_id and resumed_id in ids:
        return nodes[ids.index(resumed_id) :]
    return nodes


def _paused_node(data: dict[str, Any]) -> str:
    action = coerce.mapping(coerce.parsed(data.get("action")))
    if not action:
        return ""
    node_id = coerce.text(coerce.mapping(action.get("data")).get("nodeId"))
    if not node_id:
        remedy = "older multi-agent flows cannot be resumed here; rebuild the flow as an Agentflow V2"
        raise NoVerdict("the flow paused for approval without saying at which node", remedy)
    return node_id


def _raise_on_dropped_image(nodes: list[TracedNode]) -> None:
    with_model = [node for node in nodes if node.model_config]
    if with_model and not any(node.model_config.get("allowImageUploads") for node in with_model):
        message = f"the model of {quote(with_model[0].label)} does not take images, so the server dropped the file"
        raise NoVerdict(message, 'turn on "Allow Image Uploads" in that model\'s settings')


def _answer(data: dict[str, Any]) -> str:
    if not data.get("text") and data.get("json") is not None:
        return without_thinking(coerce.text(data["json"]))
    return without_thinking(coerce.text(data["text"]))


def _tools(data: dict[str, Any], nodes: list[TracedNode], paused: bool) -> tuple[ToolCall, ...]:
    calls = [call for node in nodes for call in node.tools()]
    if not any("usedTools" in node.output for node in nodes):
        calls += _tools_outside_the_trace(data, paused)
    return tuple(calls)


def _tools_outside_the_trace(data: dict[str, Any], paused: bool) -> list[ToolCall]:
    steps = coerce.mappings(data.get("agentReasoning"))
    calls = [call for step in steps for call in tool_calls(step.get("usedTools"))]
    if not calls:
        calls = tool_calls(data.get("usedTools"))
    if not calls and not paused:  # On a paused run, calledTools is the call that has not run.
        calls = tool_calls(data.get("calledTools"))
    return calls


def _offered_tools(nodes: list[TracedNode]) -> tuple[str, ...] | None:
    if not any(node.type == "agentAgentflow" or "availableTools" in node.output for node in nodes):
        return None
    tools = [tool for node in nodes for tool in coerce.mappings(node.output.get("availableTools"))]
    return tuple(dict.fromkeys(coerce.text(tool.get("name")) for tool in tools))


def _sources(data: dict[str, Any], nodes: list[TracedNode], tools: tuple[ToolCall, ...]) -> tuple[str, ...] | None:
    holders = [node.output for node in nodes] or [data, *coerce.mappings(data.get("agentReasoning"))]
    lists = [holder["sourceDocuments"] for holder in holders if isinstance(holder.get("sourceDocuments"), list)]
    retrievers = [node for node in nodes if node.type == "retrieverAgentflow"]
    texts = [coerce.text(each.get("pageContent")) for documents in lists for each in coerce.mappings(documents)]
    texts += [coerce.text(node.output.get("content")) for node in retrievers]
    if not texts:
        texts = [call.output for call in tools if not call.error]
    sources = tuple(text for text in texts if text.strip())
    if sources or lists or retrievers:
        return sources
    return None


def _model_calls(
    data: dict[str, Any], nodes: list[TracedNode], tools: tuple[ToolCall, ...], memory: Memory
) -> tuple[ModelCall, ...] | None:
    calls = tuple(call for node in nodes for call in node.model_calls(memory.counted))
    # Forjinn's top-level usage is that of one call, so it serves only where there was no other.
    one_unreported_call = len(calls) == 1 and calls[0].total is None
    if not tools and (one_unreported_call or not nodes):
        only_call = calls[0] if calls else ModelCall()
        overall = call_of(data.get("usageMetadata"), only_call.model)
        if overall.total is not None:
            return (replace(overall, node=only_call.node),)
    return calls if nodes else None


def _last_state(nodes: list[TracedNode]) -> dict[str, Any] | None:
    for node in reversed(nodes):
        if isinstance(node.data.get("state"), dict):
            return dict(coerce.storable(node.data["state"]))
    return None


def _question_received(nodes: list[TracedNode]) -> str | None:
    for node in nodes:
        if node.type == "startAgentflow":
            question = node.output.get("question")
            return question if isinstance(question, str) else None
    return None


def _system_prompt(nodes: list[TracedNode]) -> str:
    """That of the last model to speak, which gave the answer."""
    for node in reversed(nodes):
        if node.type in MODEL_NODES:
            messages = coerce.mappings(node.input.get("messages"))
            instructions = [each for each in messages if each.get("role") in ("system", "developer")]
            return "\n\n".join(coerce.text(each.get("content")) for each in instructions)
    return ""
