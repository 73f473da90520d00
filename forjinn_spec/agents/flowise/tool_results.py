"""Tool calls as the server lists them, with the results and errors that it disguises."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from forjinn_spec import coerce
from forjinn_spec.model import ToolCall

# Built-in tools catch their own errors, and return such a text as an ordinary result.
_ERROR_TEXT = re.compile(
    r"(?:Error|Error(?: [a-z]+)? [a-z]+ing\b[^:\n]{0,80}|Failed to [a-z][^:\n]{0,80}|MCP error -?\d+):"
    r"|I don't know how to do that\.$"  # The calculator's.
    r"|Failed to execute action$"  # Composio's.
)
_SCRAPER_ERRORS = ("Input must be a single URL", "Invalid initial URL", "Could not determine sitemap", "Failed scrape")
_MCP_BLOCKS = ("text", "image", "audio", "resource", "resource_link")


def tool_calls(entries: Any, custom_tools: Collection[str] = ()) -> list[ToolCall]:
    """From a list of `usedTools` or `calledTools`. What a custom tool returns is its author's data, never an error."""
    calls = []
    for entry in coerce.mappings(coerce.parsed(entries)):
        name = coerce.text(coerce.first(entry, "tool", "name"))
        output = coerce.text(entry.get("toolOutput"))
        error = coerce.text(entry.get("error") or None)
        if name not in custom_tools:
            output = result_text(output)
            error = error or error_in(output)
        arguments = coerce.storable(coerce.first(entry, "toolInput", "args"))
        calls.append(ToolCall(name, arguments, output=output, error=error))
    return calls


def mcp_tools(entries: Any, custom_tools: Collection[str] = ()) -> list[str]:
    """The names of the calls in a list of `usedTools` that an MCP server answered."""
    used = coerce.mappings(coerce.parsed(entries))
    names = [coerce.text(entry.get("tool")) for entry in used if is_mcp_result(entry.get("toolOutput"))]
    return [name for name in names if name not in custom_tools]


def is_mcp_result(output: Any) -> bool:
    blocks = coerce.parsed(output)
    if not isinstance(blocks, list) or not blocks:
        return False
    return all(coerce.mapping(block).get("type") in _MCP_BLOCKS for block in blocks)


def result_text(output: str) -> str:
    """An MCP result is a list of blocks as JSON, in which the tool's own text is escaped."""
    if not is_mcp_result(output):
        return output
    blocks = coerce.mappings(coerce.parsed(output))
    return "\n".join(coerce.text(block.get("text", block)) for block in blocks)


def error_in(output: str) -> str:
    """The output, when it is a built-in tool's error text."""
    return output if _ERROR_TEXT.match(output) else _scraper_error(coerce.parsed(output))


def _scraper_error(result: Any) -> str:
    """The web scraper gives an object when it cannot start, and else a list of pages, each with its own error."""
    error = coerce.text(coerce.mapping(result).get("error"))
    if error.startswith(_SCRAPER_ERRORS):
        return error
    pages = [page for page in coerce.mappings(result) if "url" in page and "body_text" in page]
    if pages and all(page.get("error") for page in pages):
        return coerce.text(pages[0]["error"])
    return ""


def of_another_flow(call: ToolCall) -> ToolCall:
    """A call to a flow that is used as a tool. The server turns that flow's crash into an empty result."""
    if call.error or call.output.strip():
        return call
    return replace(call, error="the flow behind this tool crashed, or gave no answer")


def with_crashed_flows(calls: list[ToolCall], flow_tools: Collection[str]) -> list[ToolCall]:
    return [of_another_flow(call) if call.name in flow_tools else call for call in calls]


def documents_in(source_documents: Any) -> tuple[str, ...] | None:
    """The texts of a list of `sourceDocuments`. None when there is no such list."""
    if not isinstance(source_documents, list):
        return None
    texts = [coerce.text(document.get("pageContent")) for document in coerce.mappings(source_documents)]
    return tuple(text for text in texts if text.strip())


def sources_of(documents: tuple[str, ...] | None, calls: Sequence[ToolCall]) -> tuple[str, ...] | None:
    """The documents; without any, the tools' results. None when nothing was searched."""
    if documents:
        return documents
    results = tuple(call.output for call in calls if not call.error and call.output.strip())
    return results or documents
