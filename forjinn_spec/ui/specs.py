"""The pages that list and edit specs."""

import hashlib
from itertools import groupby
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from flask import Blueprint, redirect, request

from forjinn_spec.authoring.editing import SpecFile, compile_text
from forjinn_spec.diagnostics import Problem, Refused
from forjinn_spec.spec.loading import YAML_SUFFIXES, files_in
from forjinn_spec.ui.runs import start_run
from forjinn_spec.ui.workspace import page, workspace

routes = Blueprint("specs", __name__)


def spec_files() -> list[str]:
    space = workspace()
    found = files_in(space.root / "specs") if (space.root / "specs").is_dir() else ()
    return [space.name_of(path) for path in found if path.suffix.lower() in YAML_SUFFIXES]


@routes.get("/")
def listing() -> str:
    files: dict[str, list[Any]] = {name: [] for name in spec_files()}
    problems: tuple[Problem, ...] = ()
    project = workspace().project(paths=(str(workspace().root / "specs"),))
    try:
        plan = project.plan(needs_chatflow=False)
        files |= {
            name: list(cases) for name, cases in groupby((case.info for case in plan.cases), lambda case: case.file)
        }
    except Refused as refusal:
        problems = refusal.problems if files or any(problem.span for problem in refusal.problems) else ()
    return page("specs.html", files=files, problems=problems, saved=request.args.get("saved"), editable=YAML_SUFFIXES)


def _version(file: SpecFile) -> str:
    return hashlib.sha256(file.data).hexdigest()


def _problems(path: Path, text: str) -> tuple[Problem, ...]:
    try:
        return compile_text(workspace().project(), path, text)[1]
    except Refused as refusal:
        return refusal.problems


def _editor(file: SpecFile, text: str, **state: Any) -> str:
    name, problems = workspace().name_of(file.path), _problems(file.path, text)
    return page("edit.html", name=name, text=text, version=_version(file), problems=problems, **state)


def _typed() -> str:
    return request.form["text"].replace("\r\n", "\n")


@routes.get("/edit")
def edit() -> str:
    file = SpecFile(workspace().inside(request.args["file"]))
    return _editor(file, file.text, saved="saved" in request.args, on_disk=None)


@routes.post("/check")
def check() -> str:
    return page("problems.html", problems=_problems(SpecFile(workspace().inside(request.form["file"])).path, _typed()))


@routes.post("/edit")
def save() -> Any:
    with workspace().writing:
        file, text = SpecFile(workspace().inside(request.form["file"])), _typed()
        if request.form["version"] != _version(file):
            # The old version is kept in the form, so that saving again is refused again.
            return _editor(file, text, saved=False, on_disk=file.text, stale=request.form["version"]), 409
        file.write(text)
    if "run" in request.form and not any(not problem.warning for problem in _problems(file.path, text)):
        return start_run(request.form["file"])
    return redirect("/edit?" + urlencode({"file": request.form["file"], "saved": 1}))
