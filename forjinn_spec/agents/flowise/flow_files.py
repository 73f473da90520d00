"""Reading a flow from a file: one that `pull` wrote, an export of the builder, or a row of the API."""

import json
from pathlib import Path
from typing import Any

from forjinn_spec import coerce, limits
from forjinn_spec.diagnostics import Span, refuse
from forjinn_spec.files import read_text, shown


def read_row(path: Path) -> dict[str, Any]:
    """The file in the shape of the server's row for a flow. Raises Refused."""
    data = coerce.mapping(coerce.parsed(read_text(path, limits.SPEC_BYTES)))
    canvas = coerce.mapping(coerce.parsed(data.get("flowData", data)))
    if not isinstance(canvas.get("nodes"), list):
        raise refuse("this file holds no flow", "make one with: forjinn-spec pull", Span(shown(path)))
    return {**data, "flowData": json.dumps(canvas)}
