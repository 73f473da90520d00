"""What a block of a message is, whichever provider wrote it. An item of OpenAI's Responses API is a block too."""

import re
from enum import Enum, auto
from typing import Any

from forjinn_spec import coerce


class BlockKind(Enum):
    """What a block says about tools."""

    CALL = auto()  # A call to a tool that the provider ran may hold its result as well.
    RESULT = auto()
    APPROVAL_REQUEST = auto()
    APPROVAL_RESPONSE = auto()
    TOOL_LIST = auto()  # The tools that an MCP server offers.
    NO_TOOL = auto()  # Text, reasoning, media and the like.
    UNKNOWN = auto()


# Types are written here in snake case, whatever case the provider uses.
_NO_TOOL_TYPES = {
    *("text", "input_text", "output_text", "text_plain", "text_delta", "refusal"),
    *("thinking", "redacted_thinking", "reasoning", "reasoning_content", "reasoning_file", "thought_signature"),
    *("image", "image_url", "input_image", "audio", "input_audio", "output_audio", "video", "media", "blob", "uri"),
    *("file", "input_file", "document", "inline_data", "file_data", "container_upload", "search_result"),
    *("citations_content", "guard_content", "cache_point", "source", "source_url", "source_document", "step_start"),
    *("compaction", "fallback", "remove", "reasoning_deadline", "current_time_reminder", "configuration_update"),
    *("additional_tools", "invalid_tool_call"),
}
_KINDS = {
    "executable_code": BlockKind.CALL,
    "program": BlockKind.CALL,
    "code_execution_result": BlockKind.RESULT,
    "function_response": BlockKind.RESULT,
    "program_output": BlockKind.RESULT,
    "tool_search_output": BlockKind.RESULT,
    "mcp_approval_request": BlockKind.APPROVAL_REQUEST,
    "tool_approval_request": BlockKind.APPROVAL_REQUEST,
    "mcp_approval_response": BlockKind.APPROVAL_RESPONSE,
    "tool_approval_response": BlockKind.APPROVAL_RESPONSE,
    "mcp_list_tools": BlockKind.TOOL_LIST,
    "mcp_tool_listing": BlockKind.TOOL_LIST,
}
_CALL_ENDINGS = ("_call", "tool_use")
_RESULT_ENDINGS = ("_call_output", "tool_result", "tool_error", "tool_response", "tool_call_response")
# Gemini and Bedrock give a block no type: it has one key that holds the rest.
_WRAPPER_KEYS = (
    *("function_call", "function_response", "tool_call", "tool_response", "tool_use", "tool_result"),
    *("executable_code", "code_execution_result"),
)
# OpenTelemetry puts the details of a provider's own tool under a key that repeats the block's type.
_DETAIL_KEYS = ("server_tool_call", "server_tool_call_response")


def snake_case(name: str) -> str:
    """With "tool_use" for "toolUse" and for "tool-use"."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|-", "_", name).lower()


def with_snake_case_keys(fields: dict[str, Any]) -> dict[str, Any]:
    """The fields that are not null. A provider's API and its Python library name them in different cases."""
    return {snake_case(str(key)): value for key, value in fields.items() if value is not None}


def plain_block(written: dict[str, Any]) -> dict[str, Any]:
    """A block with its keys in snake case, its fields at the top level, and a `type`."""
    if written.get("type") == "non_standard":  # LangChain's wrapper around a provider's own block.
        written = coerce.mapping(written.get("value")) or written
    block = with_snake_case_keys(written)
    block_type = snake_case(coerce.text(block.get("type")))
    for key in _WRAPPER_KEYS:
        if isinstance(block.get(key), dict) and block_type in ("", key):
            return with_snake_case_keys(block[key]) | {"type": key}
    if block_type in _DETAIL_KEYS and isinstance(block.get(block_type), dict):
        details = {key: value for key, value in block[block_type].items() if key != "type"}
        field = "arguments" if block_type == "server_tool_call" else "response"
        block[field] = details
    return block | {"type": block_type or _type_by_keys(block)}


def _type_by_keys(block: dict[str, Any]) -> str:
    for key in block:
        if re.search("tool|function", key):
            return f"untyped {key} block"
    if not block or "content" in block or block.keys() & _NO_TOOL_TYPES:
        return "text"
    return f"untyped {next(iter(block))} block"


def kind_of(block: dict[str, Any]) -> BlockKind:
    """The kind of a block that `plain_block` returned."""
    block_type = block["type"]
    if block_type in _NO_TOOL_TYPES:
        return BlockKind.NO_TOOL
    if block_type in _KINDS:
        return _KINDS[block_type]
    if block_type.endswith(_RESULT_ENDINGS):
        return BlockKind.RESULT
    if block_type.endswith(_CALL_ENDINGS):
        return BlockKind.CALL
    return BlockKind.UNKNOWN
