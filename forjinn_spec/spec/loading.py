"""From the paths on a command line to a plan."""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from forjinn_spec import limits
from forjinn_spec.checks.base import Invalid
from forjinn_spec.diagnostics import Problem, Problems, Refused, Span, refuse
from forjinn_spec.files import read_text, shown
from forjinn_spec.spec.compiler import Compiler, is_table, too_many_cases
from forjinn_spec.spec.counting import counts_in_spec, counts_in_table
from forjinn_spec.spec.file_access import Folder
from forjinn_spec.spec.plan import Case, Plan
from forjinn_spec.spec.report_sheets import is_report
from forjinn_spec.spec.settings import FILE_NAMES
from forjinn_spec.spec.suffixes import JSON_SUFFIXES, SPEC_SUFFIXES, YAML_SUFFIXES
from forjinn_spec.spec.tree import Map
from forjinn_spec.text import did_you_mean

# People keep questions in these too. They are not run, and a folder's run says so.
_UNREAD_SUFFIXES = (".xlsm", ".xlsb", ".docx", ".txt")


@dataclass
class _Candidate:
    """A file that may be a spec, and what compiling it gave."""

    path: Path
    boundary: Path  # The folder that it may not read outside of.
    named: bool  # The command line names the file itself, and not only its folder.
    cases: list[Case] = field(default_factory=list)
    problems: Problems = field(default_factory=Problems)
    text: str | None = None  # It stands in for what is on disk.
    spec: Map | None = None  # Its tree, from when its cases are counted until they are compiled.

    def is_data(self, data_files: set[Path]) -> bool:
        """A file that a spec reads is data and not a spec, unless the command line names it."""
        return self.path in data_files and not self.named


def load_plan(arguments: Sequence[str], compiler: Compiler, unfinished: Path | None = None) -> Plan:
    """The plan for these files, folders and patterns. Raises Refused with every mistake that was found.

    `unfinished` is a spec that is about to get its first case. It is passed over, and the plan may then be empty.
    """
    _check_chatflow_flag(compiler)
    problems = Problems()
    candidates = _discover(arguments, compiler.settings.root, problems)
    if unfinished:
        candidates = [each for each in candidates if os.path.realpath(each.path) != os.path.realpath(unfinished)]
        if not candidates:
            return Plan(cases=())
    base = _common_folder(candidates, compiler.settings.root)
    names = {candidate.path: candidate.path.relative_to(base).as_posix() for candidate in candidates}

    # YAML comes first, because it says which tables are data.
    yaml_first = sorted(candidates, key=lambda candidate: candidate.path.suffix.lower() not in YAML_SUFFIXES)
    _refuse_too_many_cases(yaml_first, compiler)
    data_files: set[Path] = set()
    for candidate in yaml_first:
        if not candidate.is_data(data_files):
            _compile(candidate, names[candidate.path], compiler, data_files)

    cases: list[Case] = []
    for candidate in candidates:
        if not candidate.is_data(data_files):
            cases += candidate.cases
            candidate.cases = []  # Each is about to be replaced, and need not be held twice.
            problems.absorb(candidate.problems)
    _warn_of_unused_variables(compiler, problems)
    warnings = problems.settle()
    if not cases and not unfinished:
        remedy = "a spec ends in .yaml; `forjinn-spec init` makes a first one"
        raise Refused([*warnings, Problem(f"there is no spec in {', '.join(arguments)}", remedy)])
    for position, case in enumerate(cases):
        cases[position] = replace(case, info=replace(case.info, position=position))
    return Plan(cases=tuple(cases), warnings=warnings, files={name: path for path, name in names.items()})


class LoadedFile(NamedTuple):
    """What one file of a folder gives by itself."""

    cases: tuple[Case, ...]  # Empty when it has a mistake.
    problems: tuple[Problem, ...]  # Its mistakes and warnings.
    data_files: frozenset[Path]  # The files that it reads.


def find_files(folder: Path, root: Path, problems: Problems) -> list[Path]:
    """The files of a project's folder that a run looks at."""
    return [candidate.path for candidate in _discover([str(folder)], root, problems)]


def load_file(path: Path, compiler: Compiler, text: str | None = None) -> LoadedFile:
    """Compile one of `find_files` as a run of its folder does. Its mistakes are returned, not raised."""
    root = compiler.settings.root
    candidate = _Candidate(path, root, named=False, text=text)
    data_files: set[Path] = set()
    _compile(candidate, path.relative_to(root).as_posix(), compiler, data_files)
    try:
        return LoadedFile(tuple(candidate.cases), candidate.problems.settle(), frozenset(data_files))
    except Refused as refusal:
        return LoadedFile((), refusal.problems, frozenset(data_files))


def _refuse_too_many_cases(candidates: list[_Candidate], compiler: Compiler) -> None:
    data_files: set[Path] = set()
    total = 0
    for candidate in candidates:
        is_not_run = _is_other_json(candidate.path) or candidate.path.suffix.lower() in _UNREAD_SUFFIXES
        if candidate.is_data(data_files) or (is_not_run and not candidate.named):
            continue
        for count, span in _case_counts(candidate, compiler, data_files):
            total += count
            if total > limits.CASES:
                raise too_many_cases(span)


def _case_counts(candidate: _Candidate, compiler: Compiler, data_files: set[Path]) -> Iterator[tuple[int, Span]]:
    """A spec's tree is kept for compiling, since reading it is the slow part."""
    if is_table(candidate.path):
        yield from counts_in_table(candidate.path, compiler)
        return
    with suppress(Refused):  # Compiling meets it again, and reports it.
        candidate.spec = compiler.read_spec(candidate.path, candidate.problems)
    if candidate.spec:
        folder = Folder(candidate.path.parent, candidate.boundary, used=data_files)
        yield from counts_in_spec(candidate.spec, folder, compiler)


def files_in(folder: Path, suffixes: tuple[str, ...] = SPEC_SUFFIXES) -> Iterator[Path]:
    """The files below a folder that may be specs, and linked folders. Not hidden ones, Excel's locks or reports."""

    def refuse_unreadable(error: OSError) -> None:
        message = f"this folder cannot be read: {error.strerror}"
        raise refuse(message, "check its permissions", Span(str(error.filename)))

    for parent, folders, names in os.walk(folder, onerror=refuse_unreadable):
        # os.walk goes on into the folders that are left in this list.
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name != "node_modules")
        linked_folders = [name for name in folders if os.path.islink(os.path.join(parent, name))]
        spec_names = [name for name in names if name.lower().endswith(suffixes) and name not in FILE_NAMES]
        for name in sorted(spec_names + linked_folders):
            if not name.startswith((".", "~$")) and not is_report(Path(parent, name)):
                yield Path(parent, name)


def _files_to_look_at(folder: Path) -> Iterator[Path]:
    """Those that may be specs, and those of other kinds that may hold cases."""
    for path in files_in(folder, SPEC_SUFFIXES + _UNREAD_SUFFIXES):
        if path.suffix.lower() != ".txt" or _starts_with_questions(path):
            yield path


def _starts_with_questions(path: Path) -> bool:
    """Whether a text's first line is a question, or has a heading for questions. A link is not followed."""
    if path.is_symlink():
        return False
    try:
        first_line = read_text(path, limits.TABLE_BYTES).strip().partition("\n")[0].strip()
    except Refused:
        return False
    headings = re.split(r"[,;:|\t]", first_line, maxsplit=limits.TABLE_COLUMNS)
    from forjinn_spec.spec.headings import has_question_column

    return first_line.endswith("?") or has_question_column(headings)


def _expand(argument: str) -> list[Path]:
    """The paths that an argument stands for. Windows shells pass patterns on as they are."""
    if os.path.lexists(argument):  # A name that exists is never a pattern: `QA [new]`.
        return [Path(argument)]
    folder, name = os.path.split(argument)
    matches = glob.glob(os.path.join(glob.escape(folder), name)) or glob.glob(argument, recursive=True)
    if not matches:
        neighbours = os.listdir(folder or ".") if os.path.isdir(folder or ".") else []
        otherwise = "name a spec or a folder of specs; `forjinn-spec init` makes a first one"
        raise refuse(f'there is no file or folder "{argument}"', did_you_mean(name or folder, neighbours, otherwise))
    return [Path(match) for match in sorted(matches) if Path(match).name not in FILE_NAMES]


def _discover(arguments: Sequence[str], root: Path, problems: Problems) -> list[_Candidate]:
    """Each file that the arguments lead to, once."""
    given_paths = [Path(os.path.abspath(path)) for argument in arguments for path in _expand(argument)]
    found: dict[Path, _Candidate] = {}
    for given in given_paths:
        boundary = _boundary_of(given, root)
        paths = _files_to_look_at(given) if given.is_dir() else [given]
        for path in paths:
            if path.name.startswith("~$") and len(given_paths) > 1:  # A pattern has found Excel's lock file.
                continue
            span = Span(shown(path))
            if not Path(os.path.realpath(path)).is_relative_to(boundary):
                problems.add("this link leads outside the project", "copy the file in instead", span)
            elif _leads_to_hidden_file(path, boundary):
                problems.add("this link leads to a hidden file, which may not be read", "remove the link", span)
            elif path.is_dir():
                problems.add("linked folders are not searched", "name the folder itself", span, warning=True)
            else:
                real_path = path.parent.resolve() / path.name
                named_before = real_path in found and found[real_path].named
                found[real_path] = _Candidate(real_path, boundary, named=path == given or named_before)
    return list(found.values())


def _leads_to_hidden_file(path: Path, boundary: Path) -> bool:
    """Whether links bring a hidden name into the path. Hidden files are where keys are kept."""
    real_path = Path(os.path.realpath(path))
    shared_folder = Path(os.path.commonpath([real_path, path]))
    start = shared_folder if shared_folder.is_relative_to(boundary) else boundary
    typed_names = () if path.is_relative_to(boundary) else path.parts  # The project itself may be behind a link.
    return any(name.startswith(".") and name not in typed_names for name in real_path.relative_to(start).parts)


def _boundary_of(given: Path, root: Path) -> Path:
    """The project's folder, or for a path outside the project its own folder."""
    own_folder = given.resolve() if given.is_dir() else given.parent.resolve()
    if own_folder.is_relative_to(root) or given.is_relative_to(root):
        return root
    return own_folder


def _common_folder(candidates: list[_Candidate], root: Path) -> Path:
    """The folder from which results name the files."""
    boundaries = [candidate.boundary for candidate in candidates]
    return Path(os.path.commonpath(boundaries)) if boundaries else root


def _compile(candidate: _Candidate, name: str, compiler: Compiler, data_files: set[Path]) -> None:
    """Fill in the candidate's cases and problems, and add the files that it reads to `data_files`."""
    folder = Folder(candidate.path.parent, candidate.boundary, used=data_files)
    try:
        if candidate.spec:
            candidate.cases = compiler.tree(candidate.spec, candidate.path, name, folder, candidate.problems)
        elif candidate.named or _is_spec(candidate.path, compiler, candidate.problems):
            candidate.cases = compiler.file(candidate.path, name, folder, candidate.problems, candidate.text)
    except Refused as refusal:
        candidate.problems.extend(refusal.problems)
    candidate.spec = None


def _is_other_json(path: Path) -> bool:
    return path.suffix.lower() in JSON_SUFFIXES and not is_table(path)


def _is_spec(path: Path, compiler: Compiler, problems: Problems) -> bool:
    """Whether a file that was found in a folder is run. One that may hold cases is never left out in silence."""
    if path.suffix.lower() in YAML_SUFFIXES:
        return True
    from forjinn_spec.spec.columns import columns_line
    from forjinn_spec.spec.json_tables import may_hold_cases
    from forjinn_spec.spec.table_spec import looks_like_spec

    span = Span(shown(path))
    if path.suffix.lower() in _UNREAD_SUFFIXES:
        message = "no spec reads this file, and cases are not read from its kind, so it is not run"
        remedy = "if it holds cases, save it as .xlsx or .csv; if not, move it out of this folder"
        problems.add(message, remedy, span, warning=True)
        return False
    if _is_other_json(path):
        if may_hold_cases(path):
            message = "no spec reads this file, and it is no list of rows, so it is not run"
            remedy = 'make it valid JSON like [{"question": "…"}, …]; if it is a spec, end its name in .yaml'
            problems.add(message, remedy, span, warning=True)
        return False
    if not is_table(path) or looks_like_spec(path, compiler.vocabulary):
        return True
    message = "no spec reads this table, and it has no column `prompt`, so it is not run"
    line = columns_line({"Your heading": "prompt"})
    remedy = f"add that column, or name the file under `each`; or name the questions' column in forjinn.yaml:\n{line}"
    problems.add(message, remedy, span, warning=True)
    return False


def _check_chatflow_flag(compiler: Compiler) -> None:
    names = compiler.settings.flow_names  # It refuses a wrong ALIAS=FLOW.
    if compiler.choices.chatflow is None:
        return
    try:
        names.flagged(compiler.choices.chatflow, compiler.choices.as_agent)
    except Invalid as error:
        flag = "--agent" if compiler.choices.as_agent else "--chatflow"
        raise refuse(f"{flag}: {error.message}", error.remedy) from None


def _warn_of_unused_variables(compiler: Compiler, problems: Problems) -> None:
    used_names = compiler.usage.names
    for name in compiler.choices.variables:
        if name not in used_names:
            problems.add(f'no spec uses the variable "{name}" of --var', did_you_mean(name, used_names), warning=True)
