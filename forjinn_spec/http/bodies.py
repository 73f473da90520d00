"""Reading the body of an HTTP error."""

import re

from forjinn_spec import coerce
from forjinn_spec.text import brief


def error_text(body: bytes) -> str:
    """What an error body says, be it JSON, a web page or plain text."""
    text = body[:100_000].decode("utf-8", "replace")
    data = coerce.mapping(coerce.parsed(text))
    if data:
        said = coerce.first(data, "message", "error", "detail") or data
        return coerce.text(coerce.mapping(said).get("message") or said)
    if is_page(body):
        title = re.search(r"(?is)<(?:title|h1)[^>]{0,200}>([^<]{0,300})<", text)
        return f'a web page titled "{brief(title[1])}"' if title else "a web page"
    return text


def is_page(body: bytes) -> bool:
    return body[:500].lstrip().startswith(b"<")
