"""What a copy takes over from its flow. Whatever is not named here stays behind."""

import json
from typing import Any

from forjinn_spec import coerce

# The settings that change what a flow answers, by the field of the row that holds them.
_KEPT_SETTINGS = {"chatbotConfig": ("fullFileUpload", "postProcessing"), "apiConfig": ("overrideConfig",)}
_STARTED_BY_A_USER = ("chatInput", "formInput")
_STORED_FILE = "FILE-STORAGE::"


def copy_row(row: dict[str, Any], name: str, key_id: str) -> dict[str, Any]:
    """The fields that create a copy of the flow, which only the key with this id may call."""
    canvas = json.loads(json.dumps(canvas_of(row)))
    for node in _node_data(canvas):
        _remove_trigger(node)
        _remove_fixed_session(node)
    fields = {
        "name": name,
        "type": row.get("type") or "CHATFLOW",
        "flowData": json.dumps(canvas),
        "apikeyid": key_id,
        "isPublic": False,
    }
    for field, kept_names in _KEPT_SETTINGS.items():
        settings = coerce.mapping(coerce.parsed(row.get(field)))
        kept = {setting: settings[setting] for setting in kept_names if setting in settings}
        if kept:
            fields[field] = json.dumps(kept)
    speech_to_text = coerce.mapping(coerce.parsed(row.get("speechToText")))
    if speech_to_text:
        fields["speechToText"] = json.dumps(speech_to_text)
    return fields


def canvas_of(row: dict[str, Any]) -> dict[str, Any]:
    return coerce.mapping(coerce.parsed(row.get("flowData")))


def nodes_with_stored_files(row: dict[str, Any]) -> list[str]:
    """The labels of the nodes that hold an uploaded file. The server keeps it under the original's id."""
    nodes = [node for node in _node_data(canvas_of(row)) if _STORED_FILE in json.dumps(node.get("inputs"))]
    return [coerce.text(coerce.first(node, "label", "id")) for node in nodes]


def _node_data(canvas: dict[str, Any]) -> list[dict[str, Any]]:
    return [coerce.mapping(node.get("data")) for node in coerce.mappings(canvas.get("nodes"))]


def _remove_trigger(node: dict[str, Any]) -> None:
    """The server reads a schedule or a webhook from the Start node, as soon as the flow is saved."""
    inputs = coerce.mapping(node.get("inputs"))
    if node.get("name") != "startAgentflow" or inputs.get("startInputType") in _STARTED_BY_A_USER:
        return
    if inputs.get("startInputType") == "scheduleInput" and inputs.get("scheduleInputMode") == "form":
        inputs["startInputType"] = "formInput"
        inputs["formInputTypes"] = inputs.get("scheduleFormInputTypes")
    else:
        inputs["startInputType"] = "chatInput"
    for name in list(inputs):
        if name.startswith(("schedule", "webhook", "callback")):
            del inputs[name]


def _remove_fixed_session(node: dict[str, Any]) -> None:
    """The public route puts the chat's id in its place. The internal one would share that memory among all chats."""
    inputs = coerce.mapping(node.get("inputs"))
    if node.get("category") == "Memory" and inputs.get("sessionId"):
        inputs["sessionId"] = ""
