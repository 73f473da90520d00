"""Every kind of Agentflow V2 node, with what its entry in a trace reveals and hides. docs/server.md is made from it."""

from typing import Any, NamedTuple

from forjinn_spec.agents.flowise.readers import control, models, tools
from forjinn_spec.agents.flowise.readers.base import NodeReader, kind_of
from forjinn_spec.flow import Flow

_NONE = "None"


class NodeKind(NamedTuple):
    """How one kind of node is read. Any node that throws makes the case an ERROR, so `errors` holds only the rest."""

    title: str  # As the builder shows it.
    reader: type[NodeReader]
    output: str
    tools: str = _NONE
    model_calls: str = _NONE
    sources: str = _NONE
    errors: str = _NONE


_CUT_OFF = "A cut-off answer fails `all_nodes_finished`"
NODE_KINDS = {
    "startAgentflow": NodeKind("Start", NodeReader, output=_NONE),
    "llmAgentflow": NodeKind(
        "LLM",
        models.LlmReader,
        output="Its answer",
        model_calls="One. **Hidden** with structured output or summary memory",
        errors=_CUT_OFF,
    ),
    "agentAgentflow": NodeKind(
        "Agent",
        models.AgentReader,
        output="Its answer",
        tools="Every call. **Hidden:** inside a flow used as a tool, Claude's built-in tools, and some calls to "
        "OpenAI's and Gemini's",
        model_calls="Each once. **Hidden** with structured output or summary memory",
        sources="Its documents, else its tools' results",
        errors=f"{_CUT_OFF}. A built-in tool's error text, or no result from a flow used as a tool, fails "
        "`no_tool_errors`. **Hidden:** an MCP tool's error",
    ),
    "conditionAgentflow": NodeKind("Condition", control.ConditionReader, output="The condition that was met"),
    "conditionAgentAgentflow": NodeKind(
        "Condition Agent",
        models.ConditionAgentReader,
        output="The scenario that it chose",
        model_calls="One. **Hidden** with summary memory",
        errors=_CUT_OFF,
    ),
    "humanInputAgentflow": NodeKind(
        "Human Input",
        models.HumanInputReader,
        output="Its question, then the decision",
        model_calls="**Hidden** with a dynamic description",
    ),
    "directReplyAgentflow": NodeKind("Direct Reply", NodeReader, output="Its message"),
    "toolAgentflow": NodeKind(
        "Tool",
        tools.ToolReader,
        output="The tool's result",
        tools="One call, by the node's label. **Hidden:** the tool's own name, unless the key may look it up",
        model_calls="**Hidden** when the tool is a flow",
        sources="Its result",
        errors="As an Agent's tools",
    ),
    "httpAgentflow": NodeKind(
        "HTTP",
        tools.HttpReader,
        output="The response's body",
        tools="None: check it with `visits`",
        errors="A status of 400 or more fails `no_tool_errors`",
    ),
    "retrieverAgentflow": NodeKind(
        "Retriever",
        tools.RetrieverReader,
        output="Its documents",
        sources="Its documents. **Hidden:** their number, unless its format is Text with Metadata",
    ),
    "customFunctionAgentflow": NodeKind(
        "Custom Function",
        NodeReader,
        output="What it returns",
        tools="None: what its own code does is no tool call",
    ),
    "executeFlowAgentflow": NodeKind(
        "Execute Flow",
        tools.ExecuteFlowReader,
        output="The other flow's answer",
        tools="**Hidden**",
        model_calls="**Hidden**",
        sources="**Hidden**, but for a classic chatflow's",
        errors="The other flow's error is an ERROR. **Hidden:** whether it paused or was cut off",
    ),
    "iterationAgentflow": NodeKind(
        "Iteration",
        control.IterationReader,
        output="Its items' results",
        tools="Its children's",
        model_calls="Its children's",
        sources="Its children's",
        errors="A crashed item is an ERROR",
    ),
    "loopAgentflow": NodeKind(
        "Loop",
        control.LoopReader,
        output="At its limit, its fallback message",
        errors="Reaching its limit fails `no_loops`",
    ),
    "stickyNoteAgentflow": NodeKind("Sticky Note", NodeReader, output="It never runs"),
}


def read_nodes(entries: list[dict[str, Any]], flow: Flow | None) -> list[NodeReader]:
    """A reader for each entry of one turn's trace."""
    nodes: list[NodeReader] = []
    for entry in entries:
        kind = NODE_KINDS.get(kind_of(entry))
        reader = kind.reader if kind else control.UnknownReader
        nodes.append(reader(entry, flow, previous=nodes[-1] if nodes else None))
    return nodes
