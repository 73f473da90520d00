"""Attached files, in the forms that the prediction API takes.

The server demands that a file's extension is the one it expects for the type, so the types come from tables here:
a machine's own table differs from it, and from other machines.
"""

import base64
from pathlib import Path
from typing import Any, NamedTuple

from forjinn_spec import coerce, limits
from forjinn_spec.diagnostics import Refused
from forjinn_spec.files import read_bytes
from forjinn_spec.model import Attachment, NoVerdict

_OFFICE = "application/vnd.openxmlformats-officedocument"
# The types that a flow's "File Upload" setting can allow.
_DOCUMENT_TYPES = {
    ".css": "text/css",
    ".csv": "text/csv",
    ".doc": "application/msword",
    ".docx": f"{_OFFICE}.wordprocessingml.document",
    ".html": "text/html",
    ".json": "application/json",
    ".md": "text/markdown",
    ".pdf": "application/pdf",
    ".pptx": f"{_OFFICE}.presentationml.presentation",
    ".sql": "application/sql",
    ".txt": "text/plain",
    ".xlsx": f"{_OFFICE}.spreadsheetml.sheet",
    ".xml": "application/xml",
    ".yaml": "application/x-yaml",
}
# The server can read these too, but the setting of Flowise 3.1.4 cannot allow them.
_OTHER_DOCUMENT_TYPES = {
    ".js": "text/javascript",
    ".jsonl": "application/jsonl",
    ".ppt": "application/vnd.ms-powerpoint",
    ".rtf": "application/rtf",
    ".xls": "application/vnd.ms-excel",
}
_IMAGE_TYPES = {
    ".avif": "image/avif",
    ".bmp": "image/bmp",
    ".gif": "image/gif",
    ".ico": "image/x-icon",
    ".jpeg": "image/jpeg",
    ".jpg": "image/jpeg",
    ".png": "image/png",
    ".svg": "image/svg+xml",
    ".tif": "image/tiff",
    ".tiff": "image/tiff",
    ".webp": "image/webp",
}
_AUDIO_TYPES = {".m4a": "audio/mp4", ".ogg": "audio/ogg", ".webm": "audio/webm"}
_IGNORED_AUDIO = (".aac", ".aif", ".aiff", ".flac", ".mp3", ".wav", ".wma")
_ACCEPTED_EXTENSIONS = {
    ".htm": ".html",
    ".jfif": ".jpg",
    ".markdown": ".md",
    ".oga": ".ogg",
    ".opus": ".ogg",
    ".text": ".txt",
    ".weba": ".webm",
    ".yml": ".yaml",
}


class Upload(NamedTuple):
    """A file that is ready to go with a prompt."""

    entry: dict[str, str]  # Its item in the request's `uploads`.
    attachment: Attachment  # What checks see of it.
    is_image: bool = False
    is_audio: bool = False


def read_file(path: Path) -> bytes:
    try:
        return read_bytes(path, limits.ATTACHMENT_BYTES)
    except Refused as refusal:
        raise NoVerdict(str(refusal)) from None


def inline(path: Path, content: bytes) -> Upload | None:
    """An image or a recording, which travels with the prompt. None for a document."""
    extension = _extension(path)
    if extension in _IGNORED_AUDIO:
        message = f"the server would ignore {path.name}: it does not transcribe {extension} files"
        raise NoVerdict(message, f"convert it to one of {', '.join(_AUDIO_TYPES)}")
    if extension in _IMAGE_TYPES:
        entry = _inline_entry("file", path, _IMAGE_TYPES[extension], content)
        return Upload(entry, Attachment(path.name), is_image=True)
    if extension in _AUDIO_TYPES:
        entry = _inline_entry("audio", path, _AUDIO_TYPES[extension], content)
        return Upload(entry, Attachment(path.name), is_audio=True)
    return None


def require_speech_to_text(path: Path, upload_settings: Any) -> None:
    """Raises unless the flow transcribes audio. `upload_settings` is what the chatflows-uploads API answered."""
    enabled = coerce.mapping(upload_settings).get("isSpeechToTextEnabled")
    if enabled is False:
        remedy = 'in the flow\'s Configuration, choose a provider under "Speech to Text"'
        raise NoVerdict(f"the server would ignore {path.name}: the flow has speech to text off", remedy)
    if enabled is not True:
        message = f"the server might ignore {path.name}: it did not say whether the flow has speech to text on"
        raise NoVerdict(message, "see that the server answers GET /api/v1/chatflows-uploads/ with the flow's id")


def as_document(path: Path) -> tuple[str, str]:
    """The file name and the type under which the attachments API takes a document."""
    extension = _extension(path)
    mime_type = _DOCUMENT_TYPES.get(extension) or _OTHER_DOCUMENT_TYPES.get(extension, "application/octet-stream")
    return _accepted_name(path), mime_type


def remedy_for_refusal(path: Path) -> str:
    """What to do when the attachments API does not take a document."""
    mime_type = _DOCUMENT_TYPES.get(_extension(path))
    if mime_type is None:
        return f'save it as one of {", ".join(_DOCUMENT_TYPES)}, and allow that type under the flow\'s "File Upload"'
    return f'in the flow\'s Configuration, turn on "File Upload" and allow the type {mime_type}'


def document(path: Path, parsed: Any) -> Upload:
    """`parsed` is what the attachments API answered."""
    parts = coerce.mappings(parsed)
    text = parts[0].get("content") if parts else None
    if not isinstance(text, str):
        raise NoVerdict(f"the server read nothing from {path.name}", "attach a file of a type that it can read")
    # On later turns the server finds the stored file again by this name.
    file_name, mime_type = as_document(path)
    entry = {"type": "file:full", "name": file_name, "mime": mime_type, "data": text}
    return Upload(entry, Attachment(path.name, text))


def _extension(path: Path) -> str:
    """The extension that the server expects for this kind of file."""
    extension = path.suffix.lower()
    return _ACCEPTED_EXTENSIONS.get(extension, extension)


def _accepted_name(path: Path) -> str:
    """The extension is added, so that a.yml and a.yaml stay two files."""
    extension = _extension(path)
    return path.name if path.suffix == extension else path.name + extension


def _inline_entry(upload_type: str, path: Path, mime_type: str, content: bytes) -> dict[str, str]:
    data = f"data:{mime_type};base64,{base64.b64encode(content).decode()}"
    return {"type": upload_type, "name": _accepted_name(path), "mime": mime_type, "data": data}
