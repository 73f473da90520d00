"""The files that a spec may read."""

import glob
import os
from dataclasses import dataclass, field
from pathlib import Path

from forjinn_spec.diagnostics import Span, refuse
from forjinn_spec.files import shown
from forjinn_spec.text import did_you_mean, quote


@dataclass(frozen=True)
class Folder:
    """Where a spec lies, and the project folder that it may not leave. `used` collects the files that it names, and
    `opened` those of the case that is being compiled."""

    path: Path
    boundary: Path
    used: set[Path] = field(default_factory=set)
    opened: list[Path] = field(default_factory=list)

    def file(self, name: str, span: Span) -> Path:
        path = self._admit(self.path / name.replace("\\", "/"), name, span)
        if not os.path.isfile(path):
            beside = os.listdir(path.parent) if os.path.isdir(path.parent) else []
            remedy = did_you_mean(path.name, beside, f"paths start at the spec's folder, {shown(self.path)}")
            raise refuse(f"there is no file {quote(name)}", remedy, span)
        self.used.add(path)
        self.opened.append(path)
        return path

    def matching(self, pattern: str, span: Span) -> list[Path]:
        pattern = pattern.replace("\\", "/")
        if os.path.isfile(self.path / pattern) or not glob.has_magic(pattern):
            return [self.file(pattern, span)]
        if ".." in pattern[min(pattern.index(c) for c in "*?[" if c in pattern) :]:
            raise refuse('".." cannot follow a wildcard', "name the folder itself", span)
        self._admit(self.path / pattern, pattern, span)
        names = sorted(glob.glob(pattern, root_dir=self.path, recursive=True))
        if not (found := [self.file(name, span) for name in names if not (self.path / name).is_dir()]):
            raise refuse(
                f"no file matches {quote(pattern)}", f"paths start at the spec's folder, {shown(self.path)}", span
            )
        return found

    def _admit(self, path: Path, name: str, span: Span) -> Path:
        try:
            real = Path(os.path.realpath(path))
        except ValueError:
            raise refuse(f"{quote(name)} cannot be a file's name", "retype it", span) from None
        if not real.is_relative_to(self.boundary):
            raise refuse(f"{quote(name)} is outside the project", "copy the file into the project's folder", span)
        # Hidden files are where keys are kept: .env, .git/config.
        shared = os.path.commonpath([real, self.path.resolve()])
        if any(part.startswith(".") for part in real.relative_to(shared).parts):
            raise refuse(
                f"{quote(name)} is a hidden file, which a spec may not read", "give it a name without the dot", span
            )
        return real
