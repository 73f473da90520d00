"""Finding the projects of a git repository, and their folders of specs."""

import os
import re
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from forjinn_spec import limits
from forjinn_spec.diagnostics import Refused, refuse
from forjinn_spec.files import read_text
from forjinn_spec.spec.settings import FILE_NAMES, find_file, settings_in
from forjinn_spec.spec.suffixes import TABLE_SUFFIXES, YAML_SUFFIXES

_SPECS = "specs"
_TOP_KEY = re.compile(r"^(chatflow|agent|cases)\s*:", re.MULTILINE)
_CASE_KEY = re.compile(r"\b(?:prompt|turns|given|trace|expect)\s*:")


@dataclass(frozen=True)
class FoundProject:
    settings: Path | None  # None for specs that have no forjinn.yaml above them.
    folders: tuple[Path, ...]  # Of its specs. There may be none.


def find_projects() -> list[FoundProject]:
    """The projects among the files that git tracks, at or below the current folder."""
    files = _tracked_files()
    tracked_settings = [settings_in(file.parent) for file in files if file.name in FILE_NAMES]
    folders_of: dict[Path | None, list[Path]] = {settings: [] for settings in tracked_settings if settings}
    has_settings = bool(folders_of)

    for folder, its_files in _by_specs_folder(files).items():
        is_by_settings = settings_in(folder) or settings_in(folder.parent)
        has_table = any(file.suffix.lower() in TABLE_SUFFIXES for file in its_files)
        is_usual_place = folder == Path(_SPECS) and (has_table or not has_settings)
        if is_by_settings or is_usual_place or any(_is_a_spec(file) for file in its_files):
            folders_of.setdefault(_nearest_settings(folder), []).append(folder)
    return [FoundProject(settings, tuple(folders)) for settings, folders in folders_of.items()]


def _nearest_settings(folder: Path) -> Path | None:
    """A run reads the settings whether or not git tracks them."""
    for parent in (folder, *folder.parents):
        settings = settings_in(parent)
        if settings:
            return settings
    return find_file(())


def _tracked_files() -> list[Path]:
    try:
        listed = subprocess.run(["git", "ls-files", "-z"], capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        remedy = "run this inside a git repository, or name the folder of specs"
        raise refuse("git could not list the files here", remedy) from None
    paths = [Path(os.fsdecode(name)) for name in listed.split(b"\0") if name]
    return sorted(path for path in paths if os.path.lexists(path))


def _by_specs_folder(files: Sequence[Path]) -> dict[Path, list[Path]]:
    """The files of each outermost folder that is called specs."""
    found: dict[Path, list[Path]] = {}
    for file in files:
        names = file.parent.parts
        if _SPECS in names:
            folder = Path(*names[: names.index(_SPECS) + 1])
            found.setdefault(folder, []).append(file)
        elif file.name == _SPECS and os.path.isdir(file):  # Git lists a link or a submodule as one file.
            found[file] = list(file.rglob("*"))
    usual = Path(_SPECS)
    if usual not in found and os.path.isdir(usual) and settings_in(Path()):  # Git may be told to ignore it.
        found[usual] = []
    return found


def _is_a_spec(file: Path) -> bool:
    """Other tools call their folders specs too, and may have `cases`. One misspelt key must not hide a spec."""
    if file.suffix.lower() not in YAML_SUFFIXES:
        return False
    try:
        text = read_text(file, limits.SPEC_BYTES)
    except Refused:
        return False
    top_keys = set(_TOP_KEY.findall(text))
    if "chatflow" in top_keys or {"agent", "cases"} <= top_keys:
        return True
    return bool(top_keys and _CASE_KEY.search(text))
