"""The nodes that call a model."""

import re
from typing import Any

from forjinn_spec import coerce
from forjinn_spec.agents.flowise import tool_results
from forjinn_spec.agents.flowise.canvas import model_config, model_name
from forjinn_spec.agents.flowise.flow_call_kinds import FLOW_TOOL_KINDS
from forjinn_spec.agents.flowise.readers import usage
from forjinn_spec.agents.flowise.readers.base import NodeReader, flow_tool_spots, mcp_spot
from forjinn_spec.agents.flowise.tool_names import CUSTOM_TOOL
from forjinn_spec.model import Aspect, BlindSpot, Incident, IncidentKind, ModelCall, ToolCall
from forjinn_spec.model_output import cut_short_reason
from forjinn_spec.text import listing, quote

_CHECK_OTHER_NODES = "put the check under `node`, for a node that reports its tokens"
_CLAUDE_TOOL = re.compile(r"[a-z_]+_20\d{6}")  # Such as web_search_20250305.
_BUFFER_SUMMARY = "Previous conversation summary: "
_EXAMPLE_MESSAGES = 3  # A Condition Agent opens with its instructions and one worked example.


class LlmReader(NodeReader):
    """An LLM node, and what every node with a model has in common."""

    def messages(self) -> list[dict[str, Any]]:
        return coerce.mappings(self.input.get("messages"))

    def model_config(self) -> dict[str, Any]:
        return model_config(self.input)

    def metadata(self) -> dict[str, Any]:
        """What the provider said about its last answer."""
        return coerce.mapping(self.output.get("responseMetadata"))

    def model(self) -> str:
        """As it is set in the flow; the provider may report a longer name, with a date."""
        reported = coerce.text(coerce.first(self.metadata(), "model_name", "model"))
        on_canvas = self.on_canvas.model if self.on_canvas else ""
        if on_canvas and (not reported or on_canvas in reported):
            reported = on_canvas
        return model_name(self.input) or reported

    def system_prompt(self) -> str:
        instructions = [each for each in self.messages() if each.get("role") in ("system", "developer")]
        return "\n\n".join(coerce.text(each.get("content")) for each in instructions)

    def model_calls(self, counted: set[str]) -> list[ModelCall]:
        return usage.node_calls(self.data, paused=self.status == "STOPPED", model=self.model(), counted=counted)

    def summarised_its_memory(self) -> bool:
        if any(coerce.text(each.get("content")).startswith(_BUFFER_SUMMARY) for each in self.messages()):
            return True
        prefix = self.kind.removesuffix("Agentflow")
        has_memory = bool(self.input.get(f"{prefix}EnableMemory"))
        return has_memory and self.input.get(f"{prefix}MemoryType") == "conversationSummary"

    def blind_spots(self) -> list[BlindSpot]:
        spots = []
        if self.summarised_its_memory():
            reason = f"{self.title} has a model summarise its memory, and the server does not report those tokens"
            spots.append(BlindSpot(Aspect.MODEL_CALLS, reason, _CHECK_OTHER_NODES))
        if not self.model():
            reason = f"the reply does not say which model {self.title} ran"
            spots.append(BlindSpot(Aspect.MODEL_NAMES, reason, "put the check under `node`, for another node"))
        return spots

    def incidents(self) -> list[Incident]:
        reason = cut_short_reason(self.metadata())
        if not reason:
            return []
        message = f"the model of {quote(self.label)} was stopped before the end of its answer ({reason})"
        remedy = 'if it ran out of tokens, raise "Max Tokens" in that model\'s settings, or ask for less'
        return [Incident(IncidentKind.CUT_SHORT, message, remedy)]


class ConditionAgentReader(LlmReader):
    """A Condition Agent. Its entry holds none of its settings."""

    def decision(self) -> str:
        scenarios = [quote(coerce.text(each.get("output"))) for each in self.conditions_met().values()]
        return f"chose {listing(scenarios)}" if scenarios else "chose no scenario"

    def summarised_its_memory(self) -> bool:
        """A summary stands where the conversation would, as one message of the assistant."""
        history = self.messages()[_EXAMPLE_MESSAGES:-1]
        return [each.get("role") for each in history] == ["assistant"] or super().summarised_its_memory()


class AgentReader(LlmReader):
    """An Agent node."""

    lists_documents = True

    def offered_names(self) -> tuple[str, ...]:
        return tuple(self.offered)

    def _chosen(self) -> list[dict[str, Any]]:
        return coerce.mappings(self.input.get("agentTools"))

    def _custom_tools(self) -> set[str]:
        if self.flow and self.flow.all_tools_named:
            return set(self.flow.custom_tools)
        return {name for name, kind in self.offered.items() if kind == CUSTOM_TOOL}

    def _flow_tools(self) -> set[str]:
        """By every sign, since the server mixes up the kinds of the tools that follow a toolkit."""
        names = {name for name, kind in self.offered.items() if kind in FLOW_TOOL_KINDS}
        for tool in self._chosen():
            if tool.get("agentSelectedTool") in FLOW_TOOL_KINDS:
                names.add(coerce.text(coerce.mapping(tool.get("agentSelectedToolConfig")).get("name")))
        return names.union(self.flow.flow_tools if self.flow else ())

    def tool_calls(self) -> list[ToolCall]:
        if not self.output.get("usedTools"):
            return []
        calls = tool_results.tool_calls(self.output.get("usedTools"), self._custom_tools())
        return tool_results.with_crashed_flows(calls, self._flow_tools())

    def blind_spots(self) -> list[BlindSpot]:
        spots = super().blind_spots() + self._provider_tool_spots()
        if self.output.get("usedTools"):
            spots += self._used_tool_spots()
        if self.input.get("agentStructuredOutput") and self.status != "STOPPED":
            reason = f"{self.title} asks its model again for structured output, and the server does not report that"
            spots.append(BlindSpot(Aspect.MODEL_CALLS, reason, _CHECK_OTHER_NODES))
        return spots

    def _used_tool_spots(self) -> list[BlindSpot]:
        spots = []
        flow_tools = self._flow_tools()
        for call in self.tool_calls():
            if call.name in flow_tools:
                spots += flow_tool_spots(call.name)
        mcp_tools = tool_results.mcp_tools(self.output.get("usedTools"), self._custom_tools())
        return spots + [mcp_spot(name) for name in mcp_tools]

    def _provider_tool_spots(self) -> list[BlindSpot]:
        """Of the tools that the model's provider runs itself, the server lists none of Claude's and not all others."""
        tools = [name for name, kind in self.offered.items() if name == kind and _CLAUDE_TOOL.fullmatch(name)]
        if self._may_omit_provider_calls():
            for provider in ("OpenAI", "Gemini"):
                tools += _texts(self.input.get(f"agentToolsBuiltIn{provider}"))
        if not tools:
            return []
        reason = f"the server does not list every call that {self.title} makes to {listing(tools)}"
        remedy = "the model's provider runs such tools itself; check the answer instead"
        return [
            BlindSpot(Aspect.TOOLS, reason, remedy, only_tools=tuple(tools)),
            BlindSpot(Aspect.SOURCES, reason, remedy),
        ]

    def _may_omit_provider_calls(self) -> bool:
        """The server looks at the model's first and last answer only, and lists each kind of call once."""
        kinds = [coerce.text(item.get("type")) for item in coerce.mappings(self.metadata().get("output"))]
        calls = [kind for kind in kinds if kind.endswith("_call")]
        return len(set(calls)) < len(calls) or bool(usage.tool_rounds(self.input))


class HumanInputReader(NodeReader):
    """A Human Input node, whose question a model may write."""

    def decision(self) -> str:
        if self.status == "STOPPED":
            return "waits for approval"
        return "approved" if 0 in self.conditions_met() else "rejected"

    def _asked_a_model(self) -> bool:
        if self.status != "STOPPED":
            return False
        if self.on_canvas and self.on_canvas.model:
            return True
        if "messages" not in self.input:
            return False
        # A fixed description follows the conversation's last message.
        messages = coerce.mappings(self.input["messages"])
        last_said = messages[-1].get("content") if messages else ""
        if not isinstance(last_said, str):
            return self.on_canvas is None
        return not coerce.text(self.output.get("content")).startswith(f"{last_said}\n\n")

    def model(self) -> str:
        return self.on_canvas.model if self.on_canvas and self._asked_a_model() else ""

    def blind_spots(self) -> list[BlindSpot]:
        if not self._asked_a_model():
            return []
        reason = f"a model wrote the description of {self.title}, and the server does not report that call"
        spots = [BlindSpot(Aspect.MODEL_CALLS, reason, _CHECK_OTHER_NODES)]
        if not self.model():
            spots.append(BlindSpot(Aspect.MODEL_NAMES, reason, "use a key that may view the flow"))
        return spots


def _texts(value: Any) -> list[str]:
    """The builder stores a multiple choice as a list, or as its JSON."""
    chosen = coerce.parsed(value)
    return [coerce.text(each) for each in chosen] if isinstance(chosen, list) else []
