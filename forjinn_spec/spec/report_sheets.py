"""The layout of a spreadsheet report, by which it is told from a spec or its data, and its rows are read back."""

import csv
import json
import re
import warnings
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

from forjinn_spec import limits

JUDGED = "Judged checks"
REVIEWER = "Reviewer: pass or fail"
HEADINGS = (
    "Case",
    "File",
    "Attempt",
    "Turn",
    "Prompt",
    "Answer",
    "Status",
    "Turn status",
    "Reasons",
    "Tools",
    "Seconds",
    "Tokens",
    JUDGED,
)
CHECKSUM = "Checksum"  # A CSV's last column but one, which shows whether its row was edited.
CREATOR = "forjinn-spec"
SHEET_TITLES = ("Results", "Summary")
_EVIDENCE = "For calibrate"
_PART_CHARACTERS = 32_000  # Excel holds 32,767 in a cell.
_MOST_PARTS = 100
_EDGE = "|"  # At both ends of a part, so that none is taken for a formula or loses its spaces.
_FIRST_LINE_BYTES = 8_000


def headings(evidence_parts: int) -> list[str]:
    """A report's first row, with so many columns for the evidence."""
    numbered = [f"{_EVIDENCE} {number}" for number in range(1, evidence_parts + 1)]
    return [*HEADINGS, *numbered, REVIEWER]


def checksum_of(cells: Sequence[str]) -> str:
    """The checksum of the cells before it in a CSV's row. Its first letter keeps Excel from reading a number."""
    return f"x{zlib.crc32(json.dumps(cells).encode()):08x}"


def evidence_cells(evidence: Mapping[str, Any]) -> list[str]:
    """A turn's exact evidence as cells of ASCII, which survive any way of saving. None for too large a turn."""
    # Excel reads _x0041_ as a letter.
    text = re.sub(r"_(?=x[0-9A-Fa-f]{4}_)", r"\\u005f", json.dumps(evidence, default=str))
    starts = range(0, len(text), _PART_CHARACTERS)
    if len(starts) > _MOST_PARTS:
        return []
    return [_EDGE + text[start : start + _PART_CHARACTERS] + _EDGE for start in starts]


def evidence_in(row: Mapping[str, str]) -> dict[str, Any] | None:
    """What `evidence_cells` wrote into a row, which is given by heading. None when it is absent or damaged."""
    parts = [row.get(f"{_EVIDENCE} {number}", "") for number in range(1, _MOST_PARTS + 1)]
    try:
        evidence = json.loads("".join(part[1:-1] for part in parts))
    except (ValueError, RecursionError):
        return None
    return evidence if isinstance(evidence, dict) else None


def are_report_headings(cells: Sequence[object]) -> bool:
    return REVIEWER in cells and "Case" in cells


def is_report(path: Path) -> bool:
    """Whether the file is a spreadsheet report, reviewed or not. Only its start is read."""
    if path.suffix.lower() not in (".csv", ".tsv", ".xlsx") or not path.is_file():
        return False
    status = path.stat()
    return _starts_like_report(path.absolute(), status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=1000)
def _starts_like_report(path: Path, modified: int, size: int) -> bool:
    """The time and the size are part of the cache's key."""
    try:
        if path.suffix.lower() == ".xlsx":
            with _workbook(path) as book:
                return any(are_report_headings(next(_rows_of(sheet), ())) for sheet in book.worksheets)
        with path.open("rb") as file:
            first_line = file.readline(_FIRST_LINE_BYTES)
    except Exception:  # A damaged file can raise almost anything. Whoever reads it will say so.
        return False
    # The headings are ASCII, so this finds them in any encoding and with any separator.
    return are_report_headings(re.findall(r"\w[\w :]*", first_line.replace(b"\0", b"").decode("ascii", "ignore")))


def is_untouched_report(path: Path, is_workbook: bool) -> bool:
    """Whether the file is a report that shows no sign of anyone's work, so that a new one may replace it."""
    try:
        if is_workbook:
            with _workbook(path) as book:
                if _was_saved_again(book.properties) or tuple(book.sheetnames) != SHEET_TITLES:
                    return False
                return _are_untouched(_rows_of(book.worksheets[0]))
        csv.field_size_limit(limits.TABLE_BYTES)
        with path.open(encoding="utf-8-sig", newline="") as file:
            return _have_their_checksums(csv.reader(file))
    except Exception:  # What cannot be read is not known to be ours.
        return False


def _was_saved_again(properties: Any) -> bool:
    """Not every program signs a workbook that it saves, but each changes the time or drops the creator."""
    return bool(properties.lastModifiedBy) or properties.creator != CREATOR or properties.modified != properties.created


def _have_their_checksums(rows: Iterator[list[str]]) -> bool:
    if next(rows, [])[-2:] != [CHECKSUM, REVIEWER]:
        return False
    return all(row[-2:] == [checksum_of(row[:-2]), ""] for row in rows)


def _are_untouched(rows: Iterable[Sequence[object]]) -> bool:
    remaining = iter(rows)
    first_row = list(next(remaining, ()))
    reviewer_column = len(first_row) - 1
    if first_row != headings(reviewer_column - len(HEADINGS)):
        return False
    return all(cell in (None, "") for row in remaining for cell in row[reviewer_column:])


@contextmanager
def _workbook(path: Path) -> Iterator[Any]:
    import zipfile

    import openpyxl  # Slow to import.

    with path.open("rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # About styles and extensions, which are not read.
        # Sheets are read a row at a time, but every other part is read whole.
        parts = [part for part in zipfile.ZipFile(file).infolist() if not part.filename.startswith("xl/worksheets/")]
        if sum(part.file_size for part in parts) > limits.XLSX_EXPANDED_BYTES:
            raise ValueError("too large")
        yield openpyxl.load_workbook(file, read_only=True)


def _rows_of(sheet: Any) -> Iterator[Sequence[object]]:
    sheet.reset_dimensions()  # Some programs write a wrong size, which would cut rows off.
    yield from sheet.iter_rows(values_only=True)
