"""Attached files, in the forms that the prediction API takes."""

import base64
import mimetypes
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from forjinn_spec import coerce, limits
from forjinn_spec.diagnostics import Refused
from forjinn_spec.files import read_bytes
from forjinn_spec.model import Attachment, NoVerdict

# What the server expects, where systems disagree.
_MIME_TYPES = {".csv": "text/csv", ".md": "text/markdown", ".webp": "image/webp", ".json": "application/json"}


@dataclass(frozen=True)
class Upload:
    """A file that is ready to go with a prompt."""

    entry: dict[str, str]  # Its item in the request's `uploads`.
    attachment: Attachment  # What checks see of it.
    is_image: bool = False


def read_file(path: Path) -> bytes:
    try:
        return read_bytes(path, limits.ATTACHMENT_BYTES)
    except Refused as refusal:
        raise NoVerdict(str(refusal)) from None


def mime_type_of(path: Path) -> str:
    return _MIME_TYPES.get(path.suffix.lower()) or mimetypes.guess_type(path.name)[0] or "application/octet-stream"


def image(name: str, mime_type: str, content: bytes) -> Upload:
    data = f"data:{mime_type};base64,{base64.b64encode(content).decode()}"
    entry = {"type": "file", "name": name, "mime": mime_type, "data": data}
    return Upload(entry, Attachment(name), is_image=True)


def document(name: str, mime_type: str, parsed: Any) -> Upload:
    """`parsed` is what the attachments API answered."""
    parts = coerce.mappings(parsed)
    text = parts[0].get("content") if parts else None
    if not isinstance(text, str):
        raise NoVerdict(f"the server read nothing from {name}", "attach a file of a type that it can read")
    entry = {"type": "file:full", "name": name, "mime": mime_type, "data": text}
    return Upload(entry, Attachment(name, text))
