"""The tools that a provider ran itself and reports beside a message's blocks, or only hints at.

`fields` are the message's own and its metadata's, with their keys in snake case.
"""

import re
from typing import Any

from forjinn_spec import coerce
from forjinn_spec.text import quote
from forjinn_spec.traces.blocks import with_snake_case_keys

_TOOL_LIKE = re.compile("tool|function")
_KNOWN_TOOL_KEYS = {
    *("tool_calls", "function_call", "tool_outputs", "invalid_tool_calls", "tool_call_chunks"),
    *("tool_call_id", "tool_name", "tools", "tool_choice", "parallel_tool_calls", "max_tool_calls", "tool_plan"),
}


def calls_in_metadata(fields: dict[str, Any]) -> list[dict[str, Any]]:
    """Gemini's searches and page reads, as calls that hold their results."""
    calls = []
    grounding = with_snake_case_keys(coerce.mapping(fields.get("grounding_metadata")))
    if grounding.get("web_search_queries"):
        arguments = {"queries": grounding["web_search_queries"]}
        calls.append({"name": "google_search", "args": arguments, "output": grounding.get("grounding_chunks", "")})
    pages = with_snake_case_keys(coerce.mapping(fields.get("url_context_metadata"))).get("url_metadata")
    for page in map(with_snake_case_keys, coerce.mappings(pages)):
        status = coerce.text(page.get("url_retrieval_status"))
        error = "" if status.endswith("SUCCESS") else status
        calls.append({"name": "url_context", "args": {"url": page.get("retrieved_url")}, "output": "", "error": error})
    return calls


def sign_of_unlisted_calls(fields: dict[str, Any], provider_calls_are_listed: bool) -> str:
    """Why a message may have had more calls than were read. Empty when nothing suggests so."""
    for key, value in fields.items():
        is_private = key.startswith("__")  # LangChain's notes on the calls that it lists.
        if value and key not in _KNOWN_TOOL_KEYS and not is_private and _TOOL_LIKE.search(key):
            return f"the trace has tool calls in a form that is not known: {quote(key)}"
    grounding = with_snake_case_keys(coerce.mapping(fields.get("grounding_metadata")))
    if grounding.get("grounding_chunks") and not grounding.get("web_search_queries"):
        return "the model's provider looked something up, and the trace does not say with which tool"
    if not provider_calls_are_listed and (_counts_server_tools(fields) or _cites_search_results(fields)):
        return "the model's provider ran tools of its own, which the trace does not list"
    return ""


def _counts_server_tools(fields: dict[str, Any]) -> bool:
    counts = coerce.mapping(coerce.mapping(fields.get("usage")).get("server_tool_use"))
    return any(counts.values())


def _cites_search_results(fields: dict[str, Any]) -> bool:
    if fields.get("search_results") or any(isinstance(url, str) for url in _list(fields.get("citations"))):
        return True
    for holder in [fields, *coerce.mappings(fields.get("content"))]:
        if any(note.get("type") == "url_citation" for note in coerce.mappings(holder.get("annotations"))):
            return True
    return False


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []
