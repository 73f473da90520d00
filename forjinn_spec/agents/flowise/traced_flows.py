"""The reply of an Agentflow V2, put together from the nodes of its trace."""

from dataclasses import replace
from typing import Any

from forjinn_spec.agents.flowise import tool_results
from forjinn_spec.agents.flowise.older_flows import top_level_calls
from forjinn_spec.agents.flowise.readers.base import NodeReader
from forjinn_spec.agents.flowise.readers.models import LlmReader
from forjinn_spec.model import Aspect, BlindSpot, ModelCall, NoVerdict, Reply, ToolCall
from forjinn_spec.model_output import call_of
from forjinn_spec.text import quote


def read_traced(data: dict[str, Any], answer: str, paused: bool, nodes: list[NodeReader], counted: set[str]) -> Reply:
    """`counted` holds the model's messages whose tokens earlier turns have accounted for."""
    tools = _tools(data, nodes, paused)
    model_calls = _model_calls(data, nodes, tools, counted)
    runs = tuple(node.run() for node in nodes)
    states = [run.state for run in runs if run.state is not None]
    return Reply(
        answer=answer,
        tools=tools,
        offered_tools=_offered_tools(nodes),
        nodes=runs,
        sources=tool_results.sources_of(_documents(nodes), tools),
        model_calls=model_calls,
        state=states[-1] if states else None,
        received=_question_received(nodes),
        system_prompt=_system_prompt(nodes),
        blind_spots=tuple(_blind_spots(nodes, model_calls)),
        incidents=tuple(replace(each, visit=node.visit) for node in nodes for each in node.incidents()),
    )


def raise_on_dropped_image(nodes: list[NodeReader]) -> None:
    with_model = [node for node in nodes if isinstance(node, LlmReader) and node.model_config()]
    if with_model and not any(node.model_config().get("allowImageUploads") for node in with_model):
        message = f"the model of {quote(with_model[0].label)} does not take images, so the server dropped the file"
        raise NoVerdict(message, 'turn on "Allow Image Uploads" in that model\'s settings')


def _tools(data: dict[str, Any], nodes: list[NodeReader], paused: bool) -> tuple[ToolCall, ...]:
    calls = [replace(call, node=node.id, visit=node.visit) for node in nodes for call in node.tool_calls()]
    if not any("usedTools" in node.output for node in nodes):  # Forjinn may list them at the top level alone.
        calls += top_level_calls(data, paused)
    return tuple(calls)


def _offered_tools(nodes: list[NodeReader]) -> tuple[str, ...] | None:
    offers = [node.offered_names() for node in nodes]
    if all(names is None for names in offers):
        return None
    return tuple(dict.fromkeys(name for names in offers for name in names or ()))


def _documents(nodes: list[NodeReader]) -> tuple[str, ...] | None:
    searches = [node.documents() for node in nodes]
    if all(documents is None for documents in searches):
        return None
    return tuple(text for documents in searches for text in documents or ())


def _model_calls(
    data: dict[str, Any], nodes: list[NodeReader], tools: tuple[ToolCall, ...], counted: set[str]
) -> tuple[ModelCall, ...]:
    calls = tuple(replace(call, node=node.id, visit=node.visit) for node in nodes for call in node.model_calls(counted))
    # Forjinn's top-level usage is that of one call, so it serves only where there was no other.
    if not tools and len(calls) == 1 and calls[0].total is None:
        overall = call_of(data.get("usageMetadata"), calls[0].model)
        if overall.total is not None:
            return (replace(overall, node=calls[0].node, visit=calls[0].visit),)
    return calls


def _blind_spots(nodes: list[NodeReader], model_calls: tuple[ModelCall, ...]) -> list[BlindSpot]:
    spots = [replace(spot, visit=node.visit) for node in nodes for spot in node.blind_spots()]
    for call in model_calls:
        if call.total is None and call.visit is not None:
            reason = f"{nodes[call.visit].title} does not report its tokens"
            remedy = "structured output and some models report none; put the check under `node`, for another node"
            spots.append(BlindSpot(Aspect.MODEL_CALLS, reason, remedy, call.visit))
    return spots


def _question_received(nodes: list[NodeReader]) -> str | None:
    for node in nodes:
        if node.kind == "startAgentflow":
            question = node.output.get("question")
            return question if isinstance(question, str) else None
    return None


def _system_prompt(nodes: list[NodeReader]) -> str:
    """That of the last model to speak, which gave the answer."""
    speakers = [node for node in nodes if isinstance(node, LlmReader)]
    return speakers[-1].system_prompt() if speakers else ""
