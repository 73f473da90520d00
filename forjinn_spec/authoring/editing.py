"""Adding a case to a spec without touching a line that is already there."""

import os
import re
from pathlib import Path
from typing import Any

from forjinn_spec import limits
from forjinn_spec.authoring.yaml_text import inline, item_lines
from forjinn_spec.diagnostics import Problem, Problems, Refused, Span, refuse
from forjinn_spec.files import decode, encoding_of, read_bytes, shown, write_whole
from forjinn_spec.runs.project import Project
from forjinn_spec.spec.file_access import Folder
from forjinn_spec.spec.loading import YAML_SUFFIXES
from forjinn_spec.spec.plan import Case
from forjinn_spec.spec.settings import FILE_NAMES
from forjinn_spec.spec.tree import Map, Scalar, Seq
from forjinn_spec.spec.yaml_tree import parse_yaml


def compile_text(project: Project, path: Path, text: str) -> tuple[list[Case], tuple[Problem, ...]]:
    """The cases and warnings that the file would have with this text. Raises Refused."""
    root, path, problems = project.settings.root, Path(os.path.realpath(path)), Problems()
    boundary = root if path.is_relative_to(root) else path.parent
    try:
        cases = project.compiler().file(
            path, path.relative_to(boundary).as_posix(), Folder(path.parent, boundary), problems, text
        )
    except Refused as refusal:
        problems.extend(refusal.problems)
        cases = []
    return cases, problems.settle()


class SpecFile:
    """A spec as it is on disk now. It is written back in the encoding and with the line ends that it had."""

    def __init__(self, path: Path) -> None:
        if path.suffix.lower() not in YAML_SUFFIXES or path.name in FILE_NAMES:
            raise refuse("this is not the name of a spec", "name a file like specs/orders.yaml", Span(shown(path)))
        self.path, self.data = path, read_bytes(path, limits.SPEC_BYTES) if os.path.lexists(path) else b""
        self.text = decode(self.data, shown(path))

    def write(self, text: str) -> None:
        if SpecFile(self.path).data != self.data:
            raise refuse(
                "this file changed on disk meanwhile, so it was left as it is", "try again", Span(shown(self.path))
            )
        text = (
            re.sub(r"\r?\n", "\r\n", text)
            if "\r\n" in self.text and "\n" not in self.text.replace("\r\n", "")
            else text
        )
        mark, encoding = encoding_of(self.data)
        try:
            data = mark + text.encode(encoding)
        except UnicodeEncodeError:  # The old encoding lacks a character, and UTF-8 has them all.
            data = text.encode("utf-8", "replace")
        try:
            write_whole(self.path, data)
        except OSError as error:
            raise refuse(
                f"this file cannot be written: {error.strerror}", "choose another", Span(shown(self.path))
            ) from None

    def tree(self) -> Map | None:
        problems = Problems()
        tree = parse_yaml(self.text, shown(self.path), problems)
        problems.settle()
        if tree is not None and not isinstance(tree, Map):
            raise refuse("this file is not a spec", "name another file", tree.span)
        return tree

    def with_case(self, case: dict[str, Any], chatflow: str, same_flow: bool) -> str:
        tree, lines = self.tree(), re.findall(r"[^\r\n]*(?:\r\n|\r|\n|$)", self.text)[:-1]
        if lines and not lines[-1].endswith(("\r", "\n")):
            lines[-1] += "\n"
        if tree is None:
            lines.append(f"chatflow: {inline(chatflow)}\n")
        elif not same_flow:
            case = {"name": case["name"], "chatflow": chatflow} | case
        at, indent = _end_of_cases(tree, lines)
        gap = ["\n"] * bool(tree and tree.each("cases") and not lines[at - 1].rstrip().endswith("cases:"))
        return "".join([*lines[:at], *gap, *(f"{indent}{line}\n" for line in item_lines(case)), *lines[at:]])


def _end_of_cases(tree: Map | None, lines: list[str]) -> tuple[int, str]:
    """Where the next case goes, and its indent. An absent or empty list is opened in `lines`."""
    margin = " " * (tree.column - 1 if tree else 0)
    if tree is None or "cases" not in tree.values:
        lines.append(f"{margin}cases:\n")
        return len(lines), margin + "  "
    key, cases = tree.keys["cases"], tree.values["cases"]
    if (isinstance(cases, Seq) and not cases.items) or (isinstance(cases, Scalar) and cases.empty):
        lines[cases.line - 1] = re.sub(r" *\[\s*\]", "", lines[cases.line - 1], count=1)
        return cases.line, margin + "  "
    if not isinstance(cases, Seq) or lines[cases.line - 1][cases.column - 1] != "-":
        raise refuse(
            "a case cannot be added to a list in this form", 'start each case with "- " on a line of its own', key.span
        )
    later = [other.line - 1 for other in tree.keys.values() if other.line > key.line]
    later += [number for number in range(key.line, len(lines)) if re.match(r"(---|\.\.\.)\s", lines[number])]
    at = min(later, default=len(lines))
    # A comment at the margin belongs to what follows it.
    while later and (not lines[at - 1].strip() or lines[at - 1].startswith(f"{margin}#")):
        at -= 1
    return at, " " * (cases.column - 1)
