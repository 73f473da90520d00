"""Splitting a stream of server-sent events into each event's data."""

import codecs
from collections.abc import Iterator

from forjinn_spec import limits
from forjinn_spec.model import NoVerdict


class EventSplitter:
    """Takes bytes as they arrive, wherever they were cut. It splits bytes, since U+2028 ends no line here."""

    def __init__(self) -> None:
        self._line = bytearray()
        self._data = bytearray()
        self._ended_on_return = False

    @property
    def unfinished(self) -> bytes:
        """What has arrived of the next event."""
        return bytes(self._data + self._line)

    def feed(self, chunk: bytes) -> Iterator[bytes]:
        """The data of each event that this chunk completes."""
        if not chunk:
            return
        ends_on_return = chunk.endswith(b"\r")
        if self._ended_on_return:
            chunk = chunk.removeprefix(b"\n")  # The second half of a CRLF.
        self._ended_on_return = ends_on_return
        *line_ends, rest = chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n").split(b"\n")
        for line_end in line_ends:
            line = (bytes(self._line) + line_end).removeprefix(codecs.BOM_UTF8)
            self._line.clear()
            if line.startswith(b"data:"):
                self._data += line.removeprefix(b"data:") + b"\n"
            elif not line:
                data = bytes(self._data).strip()
                self._data.clear()
                if data:
                    yield data
        self._line += rest
        if len(self._line) + len(self._data) > limits.REPLY_BYTES:
            message = f"one event is larger than {limits.REPLY_BYTES // limits.MB} MB"
            raise NoVerdict(message, "make the flow return less")
