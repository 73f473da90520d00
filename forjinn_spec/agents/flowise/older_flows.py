"""The replies of classic chatflows and older multi-agent flows, which hold no trace of nodes."""

from dataclasses import replace
from typing import Any

from forjinn_spec import coerce
from forjinn_spec.agents.flowise import giving_up, tool_results
from forjinn_spec.agents.flowise.readers.base import flow_tool_spots, mcp_spot
from forjinn_spec.flow import Flow
from forjinn_spec.model import Aspect, BlindSpot, NodeRun, NoVerdict, Reply, ToolCall
from forjinn_spec.model_output import call_of, without_thinking
from forjinn_spec.text import quote


def read_untraced(data: dict[str, Any], answer: str, paused: bool, flow: Flow | None) -> Reply:
    """`agentReasoning` lists the agents that spoke. A stream repeats their tools and documents at the top level."""
    custom_tools = flow.custom_tools if flow else ()
    steps = coerce.mappings(coerce.parsed(data.get("agentReasoning")))
    nodes = [_node(step, custom_tools) for step in steps]
    calls = [
        replace(call, node=nodes[visit].id, visit=visit)
        for visit, step in enumerate(steps)
        for call in tool_results.tool_calls(step.get("usedTools"), custom_tools)
    ]
    if not paused and not answer.strip() and "agentReasoning" in data:
        _raise_unless_finished(steps, nodes)
    calls = calls or top_level_calls(data, paused, custom_tools)
    calls = tool_results.with_crashed_flows(calls, flow.flow_tools if flow else ())
    documents = tuple(text for step in steps for text in _documents(step) or ())
    documents_or_none = documents or _documents(data)
    if paused and nodes:
        nodes[-1] = replace(nodes[-1], status="STOPPED", decision="waits for approval")
    incidents = [
        replace(incident, visit=visit)
        for visit, node in enumerate(nodes)
        for incident in giving_up.incidents_in(node.output, f"the agent {quote(node.label)}")
    ]
    # Forjinn's top-level usage is that of one call, so it serves only where there was no other.
    usage = call_of(data.get("usageMetadata"))
    is_whole_usage = usage.total is not None and not calls and len(nodes) <= 1
    return Reply(
        answer=answer,
        tools=tuple(calls),
        nodes=tuple(nodes) or None,
        sources=tool_results.sources_of(documents_or_none, calls),
        model_calls=(usage,) if is_whole_usage else None,
        blind_spots=tuple(_blind_spots([data, *steps], calls, flow)),
        incidents=tuple(incidents or giving_up.incidents_in(answer, "the agent")),
    )


def top_level_calls(data: dict[str, Any], paused: bool, custom_tools: tuple[str, ...] = ()) -> list[ToolCall]:
    calls = tool_results.tool_calls(data.get("usedTools"), custom_tools)
    if paused:
        # The call that waits has not run, but calledTools lists it, and a stream's usedTools does without a result.
        return [call for call in calls if call.output or call.error]
    return calls or tool_results.tool_calls(data.get("calledTools"), custom_tools)


def _raise_unless_finished(steps: list[dict[str, Any]], nodes: list[NodeRun]) -> None:
    """Unless it streams, the server swallows such a flow's error and sends a blank answer."""
    chosen = coerce.text(steps[-1].get("next")) if steps else ""
    if chosen == "FINISH":
        return
    message = "the flow stopped without an answer"
    if chosen:
        message += f": {quote(nodes[-1].label)} chose {quote(chosen)}, who never spoke"
    elif nodes:
        message += f" after {quote(nodes[-1].label)}"
    raise NoVerdict(message, "run it with --stream to get the server's error, or see the server's log")


def _documents(holder: dict[str, Any]) -> tuple[str, ...] | None:
    listed = holder.get("sourceDocuments")
    if isinstance(listed, list) and listed and not any(listed):  # An agent that did not search lists one null.
        return None
    return tool_results.documents_in(listed)


def _node(step: dict[str, Any], custom_tools: tuple[str, ...]) -> NodeRun:
    label = coerce.text(coerce.first(step, "agentName", "nodeId"))
    messages = step.get("messages")
    said = [coerce.text(message) for message in messages if message] if isinstance(messages, list) else []
    chosen = coerce.text(step.get("next"))
    calls = tool_results.tool_calls(step.get("usedTools"), custom_tools)
    return NodeRun(
        label=label,
        id=coerce.text(step.get("nodeId")) or label,
        type=coerce.text(step.get("nodeName")),
        output=without_thinking("\n".join(said)),
        decision=f"chose {quote(chosen)}" if chosen else "",
        sources=tool_results.sources_of(_documents(step), calls),
    )


def _blind_spots(holders: list[dict[str, Any]], calls: list[ToolCall], flow: Flow | None) -> list[BlindSpot]:
    custom_tools = flow.custom_tools if flow else ()
    mcp_tools = [name for holder in holders for name in tool_results.mcp_tools(holder.get("usedTools"), custom_tools)]
    spots = [mcp_spot(name) for name in dict.fromkeys(mcp_tools)]
    if len(holders) > 1:
        reason = "an older multi-agent flow does not say whether its models' answers were cut off"
        spots.append(BlindSpot(Aspect.ENDINGS, reason, "check the path with `visits`, and the end of the answer"))
    if flow is None:
        return spots
    for call in calls:
        if call.name in flow.flow_tools:
            spots += [replace(spot, visit=call.visit) for spot in flow_tool_spots(call.name)]
    if flow.silent_agent:
        reason = f"the server does not report the tools that the agent {quote(flow.silent_agent)} calls"
        spots.append(BlindSpot(Aspect.TOOLS, reason, "use a Tool Agent in the flow, or check the answer instead"))
    return spots
