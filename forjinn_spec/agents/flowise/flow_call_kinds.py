"""The kinds of node and of tool that run another flow, and the settings in which each says which."""

from typing import NamedTuple

EXECUTE_FLOW_NODE = "executeFlowAgentflow"
FLOW_TOOL_KINDS = ("agentAsTool", "ChatflowTool")


class SettingNames(NamedTuple):
    """The settings that hold the other flow's id, its server's address, and what is overridden in it."""

    flow: str
    address: str = "baseURL"
    override: str = "overrideConfig"


FLOW_CALL_KINDS = {
    EXECUTE_FLOW_NODE: SettingNames("executeFlowSelectedFlow", "executeFlowBaseURL", "executeFlowOverrideConfig"),
    "seqExecuteFlow": SettingNames("selectedFlow"),
    "agentAsTool": SettingNames("selectedAgentflow"),
    "ChatflowTool": SettingNames("selectedChatflow"),
}
