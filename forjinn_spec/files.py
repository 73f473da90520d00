"""Reading files as people save them, and writing files so that nothing is ever half written."""

import codecs
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from forjinn_spec.diagnostics import Problems, Span, refuse
from forjinn_spec.limits import MB

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (codecs.BOM_UTF8, "utf-8"),
)
_SAVE_AS_UTF8 = 'save it as UTF-8 (in Excel: "CSV UTF-8")'


def shown(path: Path) -> str:
    """A path as the user would type it."""
    absolute = Path(os.path.abspath(path))
    return (absolute.relative_to(Path.cwd()) if absolute.is_relative_to(Path.cwd()) else absolute).as_posix()


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        if path.exists() and not path.is_file():
            raise refuse("this is not a file", "name a file", Span(shown(path)))
        with path.open("rb") as file:
            data = file.read(min(limit, os.fstat(file.fileno()).st_size) + 1)
    except OSError as error:
        remedy = "check its name and permissions"
        raise refuse(f"this file cannot be read: {error.strerror}", remedy, Span(shown(path))) from None
    if len(data) > limit:
        raise refuse(f"this file is larger than {limit // MB} MB", "split it into smaller files", Span(shown(path)))
    return data


def encoding_of(data: bytes) -> tuple[bytes, str]:
    """The byte-order mark and the encoding: by that mark, else UTF-8 where it fits, else Windows-1252."""
    if marked := next((pair for pair in _MARKS if data.startswith(pair[0])), None):
        return marked
    try:
        data.decode("utf-8")
    except UnicodeDecodeError:
        return b"", "cp1252"
    return b"", "utf-8"


def decode(data: bytes, name: str, problems: Problems | None = None) -> str:
    encoding = encoding_of(data)[1]
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError:
        raise refuse("this file's text encoding is unknown", _SAVE_AS_UTF8, Span(name)) from None
    if problems and encoding == "cp1252":
        message = "this file is not UTF-8, so it was read as Windows-1252 (Western European)"
        problems.add(message, f"if letters look wrong, {_SAVE_AS_UTF8}", Span(name), warning=True)
    if "\0" in text:
        raise refuse("this is not a text file, or it is UTF-16 without a byte-order mark", _SAVE_AS_UTF8, Span(name))
    return text.lstrip("\ufeff")


def read_text(path: Path, limit: int, problems: Problems | None = None) -> str:
    return decode(read_bytes(path, limit), shown(path), problems)


def write_whole(path: Path, content: bytes | str | Iterable[str]) -> None:
    """Replace the file in one step, making its folder if need be."""
    if path.exists() and not path.is_file():  # Such as /dev/stdout, which must not be replaced.
        return _write(path, content)
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{os.urandom(6).hex()}.partial")
    try:
        _write(partial, content)
        if path.exists():
            partial.chmod(path.stat().st_mode)
        partial.replace(path)
    finally:
        with suppress(OSError):
            partial.unlink()
    return None


def _write(path: Path, content: bytes | str | Iterable[str]) -> None:
    if isinstance(content, bytes):
        path.write_bytes(content)
        return
    # In JSON, backslashreplace writes a lone surrogate as its own valid escape.
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        file.writelines([content] if isinstance(content, str) else content)
