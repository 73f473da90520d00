"""The names of the tools that a model was offered."""

from typing import Any

from forjinn_spec import coerce
from forjinn_spec.traces.blocks import with_snake_case_keys


def offered_tools(definitions: Any, mcp_tools: dict[str, list[str]]) -> tuple[str, ...] | None:
    """From any provider's list of definitions. None without one, or when it names an MCP server of unknown tools."""
    names: list[str] = []
    for definition in map(with_snake_case_keys, coerce.mappings(definitions)):
        if definition.get("type") not in ("mcp", "mcp_toolset"):
            names.extend(_names(definition))
            continue
        server = coerce.first_text(definition, "server_label", "mcp_server_name")
        if server not in mcp_tools:
            return None
        names.extend(mcp_tools[server])
    return tuple(dict.fromkeys(name for name in names if name)) or None


def _names(definition: dict[str, Any]) -> list[str]:
    group = coerce.mappings(coerce.first(definition, "function_declarations", "tools"))
    if group:
        return [coerce.text(tool.get("name")) for tool in group]
    inner = coerce.mapping(coerce.first(definition, "function", "custom", "tool_spec", "system_tool")) or definition
    # A provider's own tool has only a type, or, at Gemini, only a key.
    name = coerce.first_text(inner, "name", "type")
    return [name] if name else [key for key in definition if key != "cache_point"]
