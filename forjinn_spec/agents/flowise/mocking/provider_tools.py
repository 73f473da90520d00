"""The tools that a model's provider runs itself, such as its web search. They can only be switched off."""

from forjinn_spec.agents.flowise.mocking.places import Node, Place
from forjinn_spec.agents.flowise.mocking.stubs import Stubs
from forjinn_spec.agents.flowise.tool_names import CustomTools, tools_of_agent
from forjinn_spec.mocks import MockNotApplied
from forjinn_spec.text import quote


class ProviderTools(Place):
    """Those that one setting of an Agent node switches on."""

    def __init__(self, node: Node, setting: str, names: tuple[str, ...]) -> None:
        super().__init__(node.id, f"the provider's own tool {quote(names[0])} of {node.title}", names)
        self._node = node
        self._setting = setting

    def replace(self, stubs: Stubs) -> None:
        if stubs.has_mock(self.names):
            remedy = "remove its mock; `unmocked: block` switches such a tool off"
            raise MockNotApplied(f"{self.title} runs at the model's provider and cannot be mocked", remedy)
        self._node.inputs[self._setting] = ""

    def switched_off(self) -> list[str]:
        return [self.title]


def provider_tools(node: Node) -> list[Place]:
    places: list[Place] = []
    for setting, value in node.inputs.items():
        if setting.startswith("agentToolsBuiltIn"):
            tools = tools_of_agent({setting: value}, CustomTools)
            if tools.names or tools.unnamed:
                places.append(ProviderTools(node, setting, tools.names or (setting,)))
    return places
