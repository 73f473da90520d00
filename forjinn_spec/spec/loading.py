"""From the paths on a command line to a plan."""

import glob
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from forjinn_spec.checks.base import Invalid
from forjinn_spec.checks.catalog import Catalog
from forjinn_spec.diagnostics import Problems, Refused, Span, refuse
from forjinn_spec.files import shown
from forjinn_spec.spec.compiler import OTHER_SHEETS, TABLE_SUFFIXES, Compiler
from forjinn_spec.spec.file_access import Folder
from forjinn_spec.spec.plan import Case, Plan
from forjinn_spec.spec.settings import FILE_NAMES
from forjinn_spec.text import did_you_mean

YAML_SUFFIXES = (".yaml", ".yml")


def files_in(folder: Path) -> Iterator[Path]:
    """The files below a folder that may be specs, without hidden ones and Excel's lock files."""

    def unreadable(error: OSError) -> None:
        raise refuse(
            f"this folder cannot be read: {error.strerror}", "check its permissions", Span(str(error.filename))
        )

    for parent, folders, names in os.walk(folder, onerror=unreadable):
        folders[:] = sorted(name for name in folders if name[0] != "." and name != "node_modules")
        linked = [name for name in folders if os.path.islink(os.path.join(parent, name))]
        for name in sorted(names + linked):
            spec_like = name.lower().endswith(YAML_SUFFIXES + TABLE_SUFFIXES + OTHER_SHEETS) and name not in FILE_NAMES
            if (spec_like or name in linked) and not name.startswith((".", "~$")):
                yield Path(parent, name)


def _expand(argument: str) -> list[Path]:
    """Windows shells pass patterns on as they are. A name that exists is never a pattern: `QA [new]`."""
    if os.path.lexists(argument):
        return [Path(argument)]
    head, tail = os.path.split(argument)
    found = glob.glob(os.path.join(glob.escape(head), tail)) or glob.glob(argument, recursive=True)
    if not found:
        beside = os.listdir(head or ".") if os.path.isdir(head or ".") else []
        otherwise = "name a spec or a folder of specs; `forjinn-spec init` makes a first one"
        raise refuse(f'there is no file or folder "{argument}"', did_you_mean(tail or head, beside, otherwise))
    return [Path(name) for name in sorted(found) if Path(name).name not in FILE_NAMES]


def _discover(arguments: Sequence[str], root: Path, problems: Problems) -> dict[Path, tuple[Path, bool]]:
    """Each spec, with the folder that it may not leave and whether it was named outright."""
    found: dict[Path, tuple[Path, bool]] = {}
    for given in (path for argument in arguments for path in _expand(argument)):
        given = Path(os.path.abspath(given))
        home = (given if given.is_dir() else given.parent).resolve()
        inside = home.is_relative_to(root) or given.is_relative_to(root)
        boundary = root if inside else home
        for path in files_in(given) if given.is_dir() else [given]:
            if not Path(os.path.realpath(path)).is_relative_to(boundary):
                problems.add("this link leads outside the project", "copy the file in instead", Span(shown(path)))
            elif path.is_dir():
                problems.add(
                    "linked folders are not searched", "name the folder itself", Span(shown(path)), warning=True
                )
            else:
                real = path.parent.resolve() / path.name
                found[real] = (boundary, path == given or found.get(real, (root, False))[1])
    return found


def load_plan(arguments: Sequence[str], compiler: Compiler) -> Plan:
    root, problems = compiler.settings.root, Problems()
    _check_chatflow_flag(compiler)
    files = _discover(arguments, root, problems)
    outside = [boundary for boundary, _ in files.values() if boundary != root]
    base = Path(os.path.commonpath([root, *outside] if len(outside) < len(files) else outside or [root]))
    used: set[Path] = set()
    compiled: dict[Path, tuple[list[Case], Problems]] = {}
    for path in sorted(files, key=lambda path: path.suffix.lower() not in YAML_SUFFIXES):
        (boundary, named), own = files[path], Problems()
        try:
            if named or (path not in used and _is_spec(path, compiler.catalog, own)):
                cases = compiler.file(path, path.relative_to(base).as_posix(), Folder(path.parent, boundary, used), own)
                compiled[path] = cases, own
        except Refused as refusal:
            own.extend(refusal.problems)
        compiled.setdefault(path, ([], own))
    every: list[Case] = []
    for path, (_, named) in files.items():
        if named or path not in used:  # A file that a spec reads is data, not a spec.
            every += compiled[path][0]
            problems.absorb(compiled[path][1])
    for name in compiler.choices.variables.keys() - compiler.usage.names:
        problems.add(
            f'no spec uses the variable "{name}" of --var', did_you_mean(name, compiler.usage.names), warning=True
        )
    warnings = problems.settle()
    if not every:
        raise refuse(
            f"there is no spec in {', '.join(arguments)}", "a spec ends in .yaml; `forjinn-spec init` makes a first one"
        )
    numbered = tuple(replace(case, info=replace(case.info, position=n)) for n, case in enumerate(every))
    return Plan(numbered, warnings, {path.relative_to(base).as_posix(): path for path in files})


def _check_chatflow_flag(compiler: Compiler) -> None:
    try:
        if compiler.choices.chatflow is not None:
            compiler.settings.chatflow(compiler.choices.chatflow)
    except Invalid as error:
        raise refuse(f"--chatflow: {error.message}", error.remedy) from None


def _is_spec(path: Path, catalog: Catalog, problems: Problems) -> bool:
    if path.suffix.lower() not in TABLE_SUFFIXES:
        return True
    from forjinn_spec.spec.table_spec import looks_like_spec

    if not (is_spec := looks_like_spec(path, catalog)):
        message = "no spec reads this table, and it has no column `prompt`, so it is not run"
        problems.add(message, "add that column, or name the file under `each`", Span(shown(path)), warning=True)
    return is_spec
