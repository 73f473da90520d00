"""What a button asks to be run, and how that becomes a run that is ready to start."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from werkzeug.datastructures import MultiDict

from forjinn_spec.diagnostics import Problems, Refused, refuse
from forjinn_spec.reports.console import Listener
from forjinn_spec.runs.lookup import find_run
from forjinn_spec.runs.request import Request
from forjinn_spec.runs.resume import as_before
from forjinn_spec.runs.running import Prepared, prepare
from forjinn_spec.runs.selection import CasesGone
from forjinn_spec.runs.sides import prepare_sides
from forjinn_spec.spec.loading import find_files, load_file
from forjinn_spec.text import count, listing, quote, quoted
from forjinn_spec.ui.workspace import Workspace

_CHOOSE_AGAIN = "choose from the cases as they are now, under Cases"


@dataclass(frozen=True)
class Order:
    """A choice of cases, and how to run them. With nothing chosen, it is all of them."""

    files: tuple[str, ...] = ()  # Named from the project's folder.
    cases: tuple[str, ...] = ()  # Their ids.
    tags: tuple[str, ...] = ()
    resume: str = ""  # The id of a stored run to finish.
    failed: str = ""  # The id of a stored run, whose cases that did not pass are taken.
    again: str = ""  # The id of a stored run, whose choice of cases is taken.
    versus: tuple[str, ...] = ()  # The other versions, each as a value of --versus.
    only_sound_files: bool = False  # Leave out the files that have mistakes.

    @classmethod
    def from_fields(cls, fields: "MultiDict[str, str]") -> "Order":
        """The order of a form. It names no other version: those are checked by the form that offers them."""

        def values(name: str) -> tuple[str, ...]:
            return tuple(dict.fromkeys(value for value in fields.getlist(name) if value))

        return cls(
            files=values("file"),
            cases=values("case"),
            tags=values("tag"),
            resume=fields.get("resume", ""),
            failed=fields.get("failed", ""),
            again=fields.get("again", ""),
        )

    def fields(self) -> Iterator[tuple[str, str]]:
        """The names and values from which `from_fields` makes this choice of cases."""
        yield from (("file", file) for file in self.files)
        yield from (("case", case_id) for case_id in self.cases)
        yield from (("tag", tag) for tag in self.tags)
        for name, run_id in (("resume", self.resume), ("failed", self.failed), ("again", self.again)):
            if run_id:
                yield name, run_id

    @property
    def stored_run(self) -> str:
        """The id of the run that this order goes back to, if there is one."""
        return self.resume or self.failed or self.again

    @property
    def title(self) -> str:
        """The cases in words, to follow "Running"."""
        if self.resume:
            return "the rest of a run"
        if self.failed:
            return "the cases that did not pass"
        if self.again:
            return "the same cases again"
        if len(self.cases) == 1:
            return f"the case {quote(self.cases[0].partition('::')[2], 80)}"
        if self.cases:
            return count(len(self.cases), "chosen case")
        if self.tags:
            return f"the cases tagged {quoted(self.tags, 'or')}"
        if self.files:
            return f"the cases in {listing(self.files)}"
        return "the files without mistakes" if self.only_sound_files else "all cases"


@dataclass(frozen=True)
class SortedFiles:
    """The files of the folder of specs, by whether they can be run."""

    sound: tuple[Path, ...]  # They have cases, and no mistake.
    faulty: tuple[str, ...]  # The names of those that have a mistake, or may hold cases that cannot be read.


def sort_files(workspace: Workspace) -> SortedFiles:
    compiler = workspace.project().compiler()
    paths = find_files(workspace.safe_path("specs"), workspace.root, Problems())
    loaded = {path: load_file(path, compiler) for path in paths}
    data_files = {path for file in loaded.values() for path in file.data_files}
    specs = {path: file for path, file in loaded.items() if path not in data_files}
    return SortedFiles(
        sound=tuple(path for path, file in specs.items() if file.cases),
        faulty=tuple(workspace.name_of(path) for path, file in specs.items() if file.problems and not file.cases),
    )


def request_without_paths(workspace: Workspace) -> Request:
    """The page's request, in which a stored run's own paths can be filled in."""
    project = workspace.project()
    config = str(project.settings.file) if project.settings.file else None
    return replace(project.request, paths=(), config=config)


def request_for(order: Order, workspace: Workspace) -> tuple[Request, Collection[str] | None]:
    """The request, and the ids of the only cases to keep. None stands for all of them."""
    if order.resume or order.failed:
        return replace(request_without_paths(workspace), resume=bool(order.resume), failed=bool(order.failed)), None
    if order.again:
        return _request_like(order.again, workspace)
    # Only the files of the chosen cases are read, so that a mistake in another does not stand in their way.
    files = order.files or tuple(dict.fromkeys(case_id.partition("::")[0] for case_id in order.cases))
    paths = tuple(str(workspace.safe_path(file)) for file in files or ("specs",))
    request = workspace.project(paths=paths).request
    if order.cases:
        return request, set(order.cases)
    return replace(request, tags=order.tags), None


def _request_like(run_id: str, workspace: Workspace) -> tuple[Request, Collection[str] | None]:
    run = find_run(run_id, workspace.root)
    if run.info.side:  # The first side is the usual version.
        run = find_run(run.info.side.runs[0], workspace.root)
    request = as_before(request_without_paths(workspace), run)
    if run.info.scope and not run.info.scope.left_out:
        return request, None
    return request, {result.case.id for result in run.results}


def prepare_order(order: Order, workspace: Workspace, listener: Listener) -> list[Prepared]:
    """The run, or one for each side when other versions are named. Raises Refused."""
    request, only = request_for(order, workspace)
    unread: tuple[str, ...] = ()
    if order.only_sound_files:
        files = sort_files(workspace)
        if files.sound and files.faulty:
            request = replace(request, paths=tuple(map(str, files.sound)))
            unread = files.faulty
    try:
        if order.versus:
            sides = prepare_sides(request, order.versus, listener, only)
        else:
            sides = [prepare(request, listener, only, back_to=order.stored_run)]
    except CasesGone:
        raise refuse("what you chose to run has been renamed or deleted since", _CHOOSE_AGAIN) from None
    _require_all(order.cases, sides[0])
    return [side._replace(unread=unread) for side in sides]


def _require_all(case_ids: Collection[str], prepared: Prepared) -> None:
    missing = set(case_ids) - {case.info.id for case in prepared.selection.cases}
    if missing:
        names = quoted(sorted(case_id.partition("::")[2] for case_id in missing))
        raise refuse(f"some of the chosen cases have been renamed or deleted since: {names}", _CHOOSE_AGAIN)


def files_to_run_instead(order: Order, workspace: Workspace) -> SortedFiles | None:
    """For an order that was refused: the files, if some have mistakes and the others could be run without them."""
    if order.files or order.cases or order.resume or order.again or order.only_sound_files:
        return None
    try:
        files = sort_files(workspace)
    except Refused:
        return None
    return files if files.sound and files.faulty else None
