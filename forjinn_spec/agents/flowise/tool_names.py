"""The names under which the server offers its tools to a model, worked out from their settings on the canvas."""

import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from forjinn_spec import coerce
from forjinn_spec.agents.flowise.flow_call_kinds import FLOW_TOOL_KINDS

Settings = dict[str, Any]
CUSTOM_TOOL = "customTool"
_LONGEST_KNOWLEDGE_NAME = 64


@dataclass(frozen=True)
class CustomTools:
    """The tools that a team wrote itself. A canvas holds only their ids."""

    names: Mapping[str, str] = field(default_factory=dict)  # By their ids.
    remedy: str = ""  # What to do, when they could not be looked up.


FindCustomTools = Callable[[], CustomTools]


class ToolSet(NamedTuple):
    """The tools of one node, or of several."""

    names: tuple[str, ...] = ()
    unnamed: int = 0  # How many more there are. A toolkit of unknown size counts as one.
    custom: tuple[str, ...] = ()  # Those of `names` that the team wrote itself.
    flows: tuple[str, ...] = ()  # Those of `names` that run another flow.
    remedy: str = ""  # How to let the key name more of them.


def combined(tool_sets: Iterable[ToolSet]) -> ToolSet:
    total = ToolSet()
    for tool_set in tool_sets:
        total = ToolSet(
            names=_without_repeats(total.names + tool_set.names),
            unnamed=total.unnamed + tool_set.unnamed,
            custom=_without_repeats(total.custom + tool_set.custom),
            flows=_without_repeats(total.flows + tool_set.flows),
            remedy=total.remedy or tool_set.remedy,
        )
    return total


def _without_repeats(names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(names))


def _named(*names: str) -> ToolSet:
    """A name that is blank, or that holds a variable, is known only once the flow runs."""
    known = tuple(name for name in names if name and "{{" not in name)
    return ToolSet(known, unnamed=len(names) - len(known))


def _chosen(value: Any) -> list[str]:
    """The options ticked in a list, which the builder stores as a list or as its JSON."""
    options = coerce.parsed(value)
    if isinstance(options, list):
        return [coerce.text(option) for option in options]
    return [coerce.text(value)] if value else []


def _plain(name: str) -> str:
    """A name as the server cleans it. One that holds a variable is left as it is."""
    if "{{" in name:
        return name
    return re.sub(r"[^a-z0-9_-]", "", name.lower().replace(" ", "_"))


class _Fixed:
    """One tool that always has the same name."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __call__(self, settings: Settings) -> ToolSet:
        return _named(self.name)


class _Typed:
    """One tool whose name is typed into a setting."""

    def __init__(self, setting: str, default: str = "") -> None:
        self.setting = setting
        self.default = default

    def __call__(self, settings: Settings) -> ToolSet:
        return _named(coerce.text(settings.get(self.setting)) or self.default)


class _TypedAndCleaned(_Typed):
    """The same, but the server cleans the name. Older versions call the setting `name`."""

    def __call__(self, settings: Settings) -> ToolSet:
        typed = coerce.text(settings.get("name") or settings.get(self.setting))
        return _named(_plain(typed) or self.default)


class _Actions:
    """One tool for each ticked action. One setting picks the list of actions that counts."""

    def __init__(self, picker: str, **lists: str) -> None:
        self._picker = picker
        self._lists = lists

    def __call__(self, settings: Settings) -> ToolSet:
        picked = coerce.text(settings.get(self._picker))
        if picked not in self._lists:
            return ToolSet(unnamed=1)
        return _action_tools(_chosen(settings.get(self._lists[picked])))

    def list_setting(self, settings: Settings) -> str:
        """The setting that holds the list which counts."""
        return self._lists.get(coerce.text(settings.get(self._picker)), "")


def _action_tools(actions: list[str]) -> ToolSet:
    """The action `sendMessage` is the tool `send_message`."""
    return _named(*[re.sub(r"([A-Z])", r"_\1", action).lower() for action in actions])


def _google_docs(settings: Settings) -> ToolSet:
    """With no action ticked, it offers all that it has."""
    actions = _chosen(settings.get("actions"))
    return _action_tools(actions) if actions else ToolSet(unnamed=1)


def _composio(settings: Settings) -> ToolSet:
    actions = _chosen(settings.get("actions"))
    return _named(*actions) if actions else ToolSet(unnamed=1)


def _mcp(settings: Settings) -> ToolSet:
    return _named(*_chosen(settings.get("mcpActions")))


def _dynamodb(settings: Settings) -> ToolSet:
    if settings.get("operation") == "store":
        return _named("dynamodb_kv_store")
    return _named("dynamodb_kv_retrieve")


def _not_on_canvas(settings: Settings) -> ToolSet:
    return ToolSet(unnamed=1)


# Every node in the builder's Tools category but the Custom Tool, as of Flowise 3.1.4.
BUILT_IN_TOOLS: dict[str, Callable[[Settings], ToolSet]] = {
    "agentAsTool": _Typed("name", "agentflow_tool"),
    "arxiv": _TypedAndCleaned("arxivName", "arxiv_search"),
    "awsDynamoDBKVStorage": _dynamodb,
    "awsSNS": _Fixed("aws_sns_publish"),
    "braveSearchAPI": _Fixed("brave-search"),
    "braveSearchMCP": _mcp,
    "browserlessMCP": _mcp,
    "calculator": _Fixed("calculator"),
    "chainTool": _Typed("name"),
    "ChatflowTool": _Typed("name", "chatflow_tool"),
    "codeInterpreterE2B": _Typed("toolName", "code_interpreter"),
    "composio": _composio,
    "currentDateTime": _Fixed("current_date_time"),
    "customMCP": _mcp,
    "customMcpServerTool": _mcp,
    "exaSearch": _Fixed("exa_search_results_json"),
    "githubMCP": _mcp,
    "gmail": _Actions(
        "gmailType", drafts="draftActions", messages="messageActions", labels="labelActions", threads="threadActions"
    ),
    "googleCalendarTool": _Actions(
        "calendarType", event="eventActions", calendar="calendarActions", freebusy="freebusyActions"
    ),
    "googleCustomSearch": _Fixed("google-custom-search"),
    "googleDocsTool": _google_docs,
    "googleDriveTool": _Actions(
        "driveType", file="fileActions", folder="folderActions", search="searchActions", share="shareActions"
    ),
    "googleSheetsTool": _Actions("sheetsType", spreadsheet="spreadsheetActions", values="valuesActions"),
    "jiraTool": _Actions("jiraType", issues="issueActions", comments="commentActions", users="userActions"),
    "jsonPathExtractor": _Fixed("json_path_extractor"),
    "microsoftOutlook": _Actions("outlookType", calendar="calendarActions", message="messageActions"),
    "microsoftTeams": _Actions(
        "teamsType", channel="channelActions", chat="chatActions", chatMessage="chatMessageActions"
    ),
    "openAPIToolkit": _not_on_canvas,
    "pipedreamMCP": _mcp,
    "postgreSQLMCP": _mcp,
    "queryEngineToolLlamaIndex": _Typed("toolName"),
    "requestsDelete": _TypedAndCleaned("requestsDeleteName", "requests_delete"),
    "requestsGet": _TypedAndCleaned("requestsGetName", "requests_get"),
    "requestsPost": _TypedAndCleaned("requestsPostName", "requests_post"),
    "requestsPut": _TypedAndCleaned("requestsPutName", "requests_put"),
    "retrieverTool": _Typed("name"),
    "searchAPI": _Fixed("search"),
    "searXNG": _Typed("toolName", "searxng-search"),
    "sequentialThinkingMCP": _mcp,
    "serpAPI": _Fixed("search"),
    "serper": _Fixed("search"),
    "slackMCP": _mcp,
    "stripeAgentTool": _not_on_canvas,
    "supergatewayMCP": _mcp,
    "tavilyAPI": _Fixed("tavily_search"),
    "teradataMCP": _mcp,
    "webBrowser": _Fixed("web-browser"),
    "webScraperTool": _Fixed("web_scraper_tool"),
    "wolframAlpha": _Fixed("wolfram_alpha"),
}


def tools_of_kind(kind: str, settings: Settings, find_custom_tools: FindCustomTools) -> ToolSet:
    """The tools that one node of the Tools category gives. A kind that we do not know gives an unnamed one."""
    if kind == CUSTOM_TOOL:
        return _custom_tool(settings, find_custom_tools)
    tools = BUILT_IN_TOOLS.get(kind, _not_on_canvas)(settings)
    if kind in FLOW_TOOL_KINDS:
        return tools._replace(flows=tools.names)
    return tools


def is_mcp(kind: str) -> bool:
    return BUILT_IN_TOOLS.get(kind) is _mcp


def narrowed(kind: str, settings: Settings, names: Sequence[str]) -> Settings | None:
    """A toolkit's settings with which it offers only these of its tools. None when it cannot be told so."""
    if kind == "openAPIToolkit":
        return settings | {"selectedEndpoints": json.dumps(list(names))}
    offer = BUILT_IN_TOOLS.get(kind, _not_on_canvas)
    if isinstance(offer, _Actions):
        setting = offer.list_setting(settings)
    else:
        setting = "mcpActions" if offer is _mcp else "actions"
    kept = []
    for option in _chosen(settings.get(setting)):
        if set(offer(settings | {setting: [option]}).names) <= set(names):
            kept.append(option)
    result = settings | {setting: json.dumps(kept)}
    return result if kept and set(offer(result).names) == set(names) else None


def _custom_tool(settings: Settings, find_custom_tools: FindCustomTools) -> ToolSet:
    name = coerce.text(settings.get("customToolName"))
    if not name:
        found = find_custom_tools()
        name = found.names.get(coerce.text(settings.get("selectedTool")), "")
        if not name:
            return ToolSet(unnamed=1, remedy=found.remedy)
    tools = _named(name)
    return tools._replace(custom=tools.names)


def tools_of_agent(inputs: Settings, find_custom_tools: FindCustomTools) -> ToolSet:
    """All that an Agent node offers its model: tools, knowledge, and the tools that the model's provider runs."""
    tool_sets = []
    for tool in coerce.mappings(inputs.get("agentTools")):
        kind = coerce.text(tool.get("agentSelectedTool"))
        if kind:
            settings = coerce.mapping(tool.get("agentSelectedToolConfig"))
            tool_sets.append(tools_of_kind(kind, settings, find_custom_tools))
    for store in coerce.mappings(inputs.get("agentKnowledgeDocumentStores")):
        after_id = coerce.text(store.get("documentStore")).partition(":")[2]
        tool_sets.append(_knowledge_tool(after_id.partition(":")[0]))
    for index in coerce.mappings(inputs.get("agentKnowledgeVSEmbeddings")):
        tool_sets.append(_knowledge_tool(coerce.text(index.get("knowledgeName"))))
    for setting, value in inputs.items():
        if setting.startswith("agentToolsBuiltIn"):
            tool_sets += [_provider_tool(name) for name in _chosen(value)]
    return combined(tool_sets)


def _knowledge_tool(title: str) -> ToolSet:
    """The server makes up a random name for a title without Latin letters or digits."""
    return _named(_plain(title)[:_LONGEST_KNOWLEDGE_NAME])


def _provider_tool(name: str) -> ToolSet:
    """A trace lists Claude's tools with their date, and the model calls them without it."""
    return _named(re.sub(r"_\d{8}$", "", name), name)
