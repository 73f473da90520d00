"""The canvas of a classic chatflow, or of an older multi-agent or sequential flow. Their tools are nodes."""

from dataclasses import replace

from forjinn_spec import coerce
from forjinn_spec.agents.flowise.drawing import DrawnNode
from forjinn_spec.agents.flowise.tool_names import FindCustomTools, ToolSet, combined, tools_of_kind
from forjinn_spec.flow import FlowNode

# The kinds that a reply's `agentReasoning` can list, each with the setting that holds the name it is listed under.
_NAME_SETTINGS = {
    "supervisor": "supervisorName",
    "worker": "workerName",
    "seqAgent": "agentName",
    "seqCondition": "conditionName",
    "seqConditionAgent": "conditionAgentName",
    "seqCustomFunction": "functionName",
    "seqExecuteFlow": "seqExecuteFlowName",
    "seqLLMNode": "llmNodeName",
    "seqToolNode": "toolNodeName",
}
_UNLISTED_KINDS = ("seqStart", "seqState", "seqLoop", "seqEnd")
_USE_THE_START_MODEL = ("seqAgent", "seqConditionAgent", "seqLLMNode")
_PROMPT_SETTINGS = ("supervisorPrompt", "workerPrompt", "systemMessagePrompt")
_TOOL_INPUTS = ("tools", "queryEngineTools")
_AGENT_CATEGORIES = ("Multi Agents", "Sequential Agents")
# The tools of another flow, and those stored with an assistant, are not on this canvas.
_HAVE_TOOLS_ELSEWHERE = ("seqExecuteFlow", "openAIAssistant")
_REPORT_USED_TOOLS = (
    "anthropicAgentLlamaIndex",
    "conversationalAgent",
    "conversationalRetrievalToolAgent",
    "openAIAssistant",
    "openAIToolAgentLlamaIndex",
    "toolAgent",
    "xmlAgent",
)


def is_multi_agent_node(node: DrawnNode) -> bool:
    return node.kind in _NAME_SETTINGS or node.kind in _UNLISTED_KINDS or node.category in _AGENT_CATEGORIES


class OlderCanvas:
    """The nodes of a flow that is no Agentflow V2."""

    def __init__(self, nodes: list[DrawnNode], find_custom_tools: FindCustomTools) -> None:
        self._nodes = nodes
        self._by_id = {node.id: node for node in nodes}
        self._find_custom_tools = find_custom_tools

    def path_nodes(self) -> tuple[FlowNode, ...]:
        """The nodes that a reply's path can name, under the label that it gives them."""
        listed = [node for node in self._nodes if is_multi_agent_node(node) and node.kind not in _UNLISTED_KINDS]
        return tuple(self._path_node(node) for node in listed)

    def tools(self) -> ToolSet:
        return combined(self._tools_of(node) for node in self._nodes)

    def may_have_other_tools(self) -> bool:
        return any(node.kind in _HAVE_TOOLS_ELSEWHERE or is_unknown_agent(node) for node in self._nodes)

    def silent_agent(self) -> str:
        """The label of a node of a classic chatflow that may call tools and does not report them."""
        for node in self._nodes:
            may_call_tools = node.category == "Agents" or bool(tool_ids(node))
            if may_call_tools and node.kind not in _REPORT_USED_TOOLS:
                return node.label
        return ""

    def _path_node(self, node: DrawnNode) -> FlowNode:
        name_setting = _NAME_SETTINGS.get(node.kind, "")
        tools = self._tools_of(node)
        prompts = [coerce.text(node.inputs.get(setting)) for setting in _PROMPT_SETTINGS]
        return replace(
            node.placed(),
            label=coerce.text(node.inputs.get(name_setting)) or node.label,
            tools=tools.names,
            unnamed_tools=tools.unnamed,
            model=self._model_of(node),
            prompts=tuple(prompt for prompt in prompts if prompt),
        )

    def _tools_of(self, node: DrawnNode) -> ToolSet:
        tool_sets = []
        for tool_id in tool_ids(node):
            tool = self._by_id.get(tool_id, DrawnNode({}))
            tool_sets.append(tools_of_kind(tool.kind, tool.inputs, self._find_custom_tools))
        return combined(tool_sets)

    def _model_of(self, node: DrawnNode) -> str:
        """A node without a model of its own uses its supervisor's, or the Start node's."""
        owners = [node, *self._wired(node, "supervisor")]
        if node.kind in _USE_THE_START_MODEL:
            owners += [other for other in self._nodes if other.kind == "seqStart"]
        for owner in owners:
            models = self._wired(owner, "model")
            if models:
                return coerce.first_text(models[0].inputs, "modelName", "model")
        return ""

    def _wired(self, node: DrawnNode, input_name: str) -> list[DrawnNode]:
        return [self._by_id[node_id] for node_id in node.wired_to(input_name) if node_id in self._by_id]


def tool_ids(node: DrawnNode) -> list[str]:
    return [tool_id for input_name in _TOOL_INPUTS for tool_id in node.wired_to(input_name)]


def is_unknown_agent(node: DrawnNode) -> bool:
    if node.category == "Agents":
        return node.kind not in _REPORT_USED_TOOLS and not tool_ids(node)
    return is_multi_agent_node(node) and node.kind not in _NAME_SETTINGS and node.kind not in _UNLISTED_KINDS
