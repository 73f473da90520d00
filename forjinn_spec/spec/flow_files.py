"""Reading a flow from a file: one that `pull` wrote, an export of the builder, or a row of the API."""

import json
import os
import re
from pathlib import Path
from typing import Any, NamedTuple

from forjinn_spec import codec, coerce, limits
from forjinn_spec.diagnostics import Refused, Span, refuse
from forjinn_spec.files import read_text, shown
from forjinn_spec.text import fingerprint

CHATFLOW_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
# The columns of a flow's row that change its behaviour. Of some, only these parts do.
SETTINGS = {
    "chatbotConfig": ("fullFileUpload", "postProcessing"),
    "apiConfig": ("overrideConfig",),
    "speechToText": (),
}
_TYPES = ("AGENTFLOW", "CHATFLOW", "MULTIAGENT", "ASSISTANT")
_EDITOR_STATE = ("selected", "dragging", "resizing", "positionAbsolute")
_LAYOUT = ("position", "width", "height", "style")
_MAKE_ONE = "make one with `forjinn-spec pull`, or in the builder with Settings > Export"


class FlowFile(NamedTuple):
    """What a file says of a flow."""

    id: str  # Of the flow on the server that it was made from. An export of the builder has none.
    name: str
    type: str  # An export of the builder has none.
    settings: dict[str, Any]  # By the columns in SETTINGS, as data.
    nodes: list[dict[str, Any]]
    edges: list[dict[str, Any]]

    @property
    def server_id(self) -> str:
        """Its id, if that is one that the server could have given."""
        return self.id.lower() if CHATFLOW_ID.fullmatch(self.id) else ""

    @property
    def revision(self) -> str:
        """A digest of what decides the flow's behaviour. Moving a node or reformatting the file keeps it."""
        nodes = [_without(node, _LAYOUT) for node in self.nodes]
        return fingerprint(json.dumps([self.type, self.settings, nodes, self.edges], sort_keys=True), 12)

    def row(self) -> dict[str, Any]:
        """The flow in the shape in which the server stores it."""
        settings = {column: json.dumps(value) for column, value in self.settings.items()}
        canvas = json.dumps({"nodes": self.nodes, "edges": self.edges})
        return {"id": self.id, "name": self.name, "type": self.type, **settings, "flowData": canvas}


def names_a_file(text: str) -> bool:
    return text.strip().lower().endswith(".json") and "://" not in text


def identity_of(path: Path, root: Path) -> str:
    """What results call the flow in a file: its path from the project's folder."""
    try:
        return Path(os.path.relpath(path, root)).as_posix()
    except ValueError:  # It is on another drive.
        return path.as_posix()


def flow_of_row(row: dict[str, Any]) -> FlowFile:
    """The parts of a row, or of a file's data, that belong in a file."""
    canvas = _canvas_of(row)
    return FlowFile(
        id=coerce.text(row.get("id")),
        name=coerce.text(row.get("name")),
        type=coerce.text(row.get("type")),
        settings=_settings_of(row),
        nodes=[_without_editor_state(node) for node in coerce.mappings(canvas.get("nodes"))],
        edges=[_without(edge, _EDITOR_STATE) for edge in coerce.mappings(canvas.get("edges"))],
    )


def read_flow_file(path: Path) -> FlowFile:
    """Raises Refused."""
    data = read_data(path)
    mistake = _mistake_in(data)
    if mistake:
        raise refuse(f"this file holds no flow that can run: {mistake}", _MAKE_ONE, Span(shown(path)))
    return flow_of_row({**data, "name": data.get("name") or path.stem})


def read_data(path: Path) -> dict[str, Any]:
    """The file's JSON. Raises Refused."""
    if not os.path.lexists(path):
        raise refuse("there is no such flow file", f"check its name, or {_MAKE_ONE}", Span(shown(path)))
    text = read_text(path, limits.REPLY_BYTES)
    try:
        data = json.loads(text, object_pairs_hook=lambda pairs: _unique(pairs, path))
        codec.loads(text)  # It refuses what only Python takes for JSON, such as NaN.
    except json.JSONDecodeError as error:
        span = Span(shown(path), error.lineno, error.colno)
        raise refuse(f"this flow file is not JSON: {error.msg}", "look at the commas and quotes there", span) from None
    except (ValueError, RecursionError):
        raise _not_json(path) from None
    if _is_too_deep(data) or _is_too_deep(_canvas_of(coerce.mapping(data))):
        raise _not_json(path)
    return coerce.mapping(data)


def _not_json(path: Path) -> Refused:
    return refuse(
        "this flow file is nested too deeply, or holds a number that JSON lacks", _MAKE_ONE, Span(shown(path))
    )


def _is_too_deep(value: Any, depth: int = 0) -> bool:
    if depth > limits.NESTING:
        return True
    if isinstance(value, dict):
        value = list(value.values())
    return isinstance(value, list) and any(_is_too_deep(item, depth + 1) for item in value)


def _unique(pairs: list[tuple[str, Any]], path: Path) -> dict[str, Any]:
    """A key that is given twice, as after a merge, would lose one of its values without a word."""
    values: dict[str, Any] = {}
    for key, value in pairs:
        if key in values:
            raise refuse(f'this flow file gives "{key}" twice in one place', "keep one", Span(shown(path)))
        values[key] = value
    return values


def _mistake_in(data: dict[str, Any]) -> str:
    canvas = _canvas_of(data)
    for part in ("nodes", "edges"):
        if canvas.get(part) != coerce.mappings(canvas.get(part)):
            return f'it has no list of "{part}"'
    if not canvas["nodes"]:
        return "it has no nodes"
    ids = []
    for number, node in enumerate(canvas["nodes"], 1):
        if not coerce.text(node.get("id")) or not coerce.mapping(node.get("data")).get("name"):
            return f'node {number} lacks its "id", or the "name" in its "data"'
        if node["id"] in ids:
            return f'two nodes have the id "{node["id"]}"'
        ids.append(node["id"])
    if data.get("type") and data["type"] not in _TYPES:
        return f'its "type" is none of {", ".join(_TYPES)}'
    for column in SETTINGS:
        if data.get(column) and not isinstance(coerce.parsed(data[column]), dict | None):
            return f'its "{column}" is not a mapping'
    return ""


def _canvas_of(row: dict[str, Any]) -> dict[str, Any]:
    return coerce.mapping(coerce.parsed(row.get("flowData", row)))


def _settings_of(row: dict[str, Any]) -> dict[str, Any]:
    settings = {}
    for column, parts in SETTINGS.items():
        value = coerce.mapping(coerce.parsed(row.get(column)))
        if parts:
            value = {part: value[part] for part in parts if part in value}
        if value:
            settings[column] = value
    return settings


def _without_editor_state(node: dict[str, Any]) -> dict[str, Any]:
    data = _without(coerce.mapping(node.get("data")), ("selected", "status", "error", "filePath"))
    return {**_without(node, _EDITOR_STATE), "data": data}


def _without(values: dict[str, Any], keys: tuple[str, ...]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if key not in keys}
