"""What the page's parts share: the project, the open chat, the run in progress, and the templates."""

import os
import threading
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
from flask import current_app, request

from forjinn_spec.diagnostics import refuse
from forjinn_spec.reports.html import environment
from forjinn_spec.runs.project import Project
from forjinn_spec.runs.request import Request
from forjinn_spec.text import quote


@dataclass
class Workspace:
    request: Request
    root: Path
    chat: Any = None
    job: Any = None
    writing: threading.Lock = field(default_factory=threading.Lock)

    def project(self, **changes: Any) -> Project:
        """Read afresh each time, so that a change to forjinn.yaml shows at once."""
        return Project(replace(self.request, **changes))

    def inside(self, name: str) -> Path:
        """A path that the page may read and write: within the project, also through links, and not hidden."""
        path = Path(os.path.realpath(self.root / name.replace("\0", "")))
        if not path.is_relative_to(self.root) or any(part[0] == "." for part in path.relative_to(self.root).parts):
            raise refuse(f"{quote(name)} is outside the project, or hidden", "name a file like specs/orders.yaml")
        return path

    def name_of(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()


def workspace() -> Workspace:
    return current_app.config["WORKSPACE"]  # type: ignore[no-any-return]


@cache
def _pages() -> jinja2.Environment:
    return environment(Path(__file__).with_name("templates"))


def page(name: str, /, **values: Any) -> str:
    return _pages().get_template(name).render(values, folder=workspace().root.name, here=request.path)
