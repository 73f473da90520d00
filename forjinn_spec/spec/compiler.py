"""Compiling one spec file into its cases."""

import hashlib
import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from forjinn_spec import limits
from forjinn_spec.checks.catalog import Catalog
from forjinn_spec.diagnostics import Problems, Refused, Span, refuse
from forjinn_spec.files import read_bytes, read_text, shown
from forjinn_spec.results import CaseInfo
from forjinn_spec.spec.cases import CaseCompiler, Choices, refuse_swallowed, reporting
from forjinn_spec.spec.conform import Reader
from forjinn_spec.spec.expectations import Expectations
from forjinn_spec.spec.file_access import Folder
from forjinn_spec.spec.plan import Case, Given
from forjinn_spec.spec.schema import SPEC
from forjinn_spec.spec.settings import Settings
from forjinn_spec.spec.templates import Scope, Usage, variables_in
from forjinn_spec.spec.tree import Map, Node, Scalar, Seq, as_text, scalars
from forjinn_spec.spec.yaml_tree import parse_yaml
from forjinn_spec.text import brief, fingerprint

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")
OTHER_SHEETS = (".xls", ".ods", ".numbers")


@dataclass
class Compiler:
    settings: Settings
    catalog: Catalog
    choices: Choices
    read_trace: Callable[[Path], Given]
    usage: Usage = field(default_factory=Usage)
    made: int = 0
    contents: dict[Path, str] = field(default_factory=dict)

    def file(
        self, path: Path, identity: str, folder: Folder, problems: Problems, text: str | None = None
    ) -> list[Case]:
        """The file's cases. `text` stands in for what is on disk."""
        spec = self._tree(path, problems, text)
        if spec is None:
            return []
        keys = len(spec.values)
        Reader(problems, check_names=self.catalog).conform(spec, SPEC, "a spec")
        refuse_swallowed(spec, problems)
        own_sets = {name: (node, folder) for name, node in spec.mapping("check_sets").items()}
        expectations = Expectations(self.catalog, folder, {**self.settings.check_sets, **own_sets})
        info = CaseInfo(identity, "", suite=spec.text("name") or path.stem, digest=self._shared_digest(spec))
        compiler = CaseCompiler(spec, info, self.settings, self.choices, expectations, len(spec.values) < keys)
        scope = Scope(problems, {**self.settings.variables, **spec.mapping("vars")}, self.usage)
        made: list[tuple[Case, Map]] = []
        for node in spec.each("cases"):
            if isinstance(node, Map):
                inner = scope.adding(node.mapping("vars")).adding(self.choices.variables)
                made += ((case, node) for case in self._expand(node, inner, compiler))
        for node, home in expectations.sets.values():
            if not any(scalar.templated for scalar in scalars(node)):
                replace(expectations, folder=home).compile(node, scope)
        return list(_named_apart(made, problems))

    def _shared_digest(self, spec: Map) -> str:
        """Of what the file, the settings and the flags add to every case."""
        sets = {name: node for name, (node, _) in self.settings.check_sets.items()}
        parts = ({key: node for key, node in spec.values.items() if key != "cases"}, sets, self.settings.variables)
        texts = [{key: as_text(node) for key, node in part.items()} for part in parts]
        return _digest(repr((texts, self.choices.variables, self.choices.judge_all, self.choices.repeat)))

    def _content_of(self, file: Path) -> str:
        if file not in self.contents:
            self.contents[file] = ""
            with suppress(Refused):  # The case has reported it already.
                self.contents[file] = hashlib.sha256(read_bytes(file, limits.ATTACHMENT_BYTES)).hexdigest()
        return self.contents[file]

    def _tree(self, path: Path, problems: Problems, text: str | None) -> Map | None:
        errors = problems.errors
        tree: Node | None
        if path.suffix.lower() in TABLE_SUFFIXES:
            from forjinn_spec.spec.table_spec import spec_of_table

            tree = spec_of_table(path, self.catalog, problems)
        elif path.suffix.lower() in (*OTHER_SHEETS, ".docx"):
            raise refuse("this kind of file cannot be read", "save it as .xlsx or .csv", Span(shown(path)))
        else:
            text = read_text(path, limits.SPEC_BYTES, problems) if text is None else text
            tree = parse_yaml(text, shown(path), problems)
        if not isinstance(tree, Map) and problems.errors == errors:
            what = "empty" if tree is None else "a list" if isinstance(tree, Seq) else "plain text"
            remedy = 'a spec starts with "chatflow: ID", and lists its cases under "cases:"'
            problems.add(f"this file is {what}, not a spec", remedy, tree.span if tree else Span(shown(path), 1, 1))
        return tree if isinstance(tree, Map) else None

    def _expand(self, node: Map, scope: Scope, compiler: CaseCompiler) -> Iterator[Case]:
        """One case for each row and each trace."""
        folder, errors = compiler.expectations.folder, scope.problems.errors
        content = hashlib.sha256(repr(as_text(node)).encode("utf-8", "replace"))
        for place, row in self._rows(node, scope, folder):
            inner = scope.adding(row, place)
            for path, trace in self._traces(node, inner, folder):
                self.made += 1
                if self.made > limits.CASES:
                    raise refuse(f"there are more than {limits.CASES:,} cases", "run them in parts", node.span)
                folder.opened.clear()
                case = compiler.compile(node, inner, trace)
                inputs = [repr(trace)] * bool(trace) + [self._content_of(file) for file in folder.opened]
                digest = content.copy()
                digest.update(repr((row, path)).encode("utf-8", "replace"))
                info = replace(
                    case.info, digest=digest.hexdigest()[:12] + compiler.file.digest + _digest(*inputs) * bool(inputs)
                )
                if path and ("name" not in node.values or path != inner.text(node.values["trace"])):
                    info = replace(info, name=f"{info.name} ({path})" if "name" in node.values else path)
                    info = replace(info, named_by_content=info.named_by_content and "name" in node.values)
                yield replace(case, info=info)
            if scope.problems.errors - errors > 200:
                return

    def _rows(self, node: Map, scope: Scope, folder: Folder) -> list[tuple[str, Mapping[str, Any]]]:
        each = node.values.get("each")
        if isinstance(each, Seq):
            return [(f" for the row on line {row.line}", as_text(row)) for row in each.items]
        if not isinstance(each, Scalar):
            return [] if "each" in node.keys else [("", {})]
        from forjinn_spec.spec.rows import read_rows

        with reporting(scope.problems, each):
            return read_rows(folder.file(scope.text(each), each.span), variables_in(node), scope.problems)
        return []

    def _traces(self, node: Map, scope: Scope, folder: Folder) -> Iterator[tuple[str, Given | None]]:
        if not (at := node.values.get("trace")):
            yield "", None
            return
        with reporting(scope.problems, at):
            for path in folder.matching(scope.text(at), at.span):
                with reporting(scope.problems, at):
                    yield Path(os.path.relpath(path, folder.path.resolve())).as_posix(), self.read_trace(path)


def _named_apart(made: list[tuple[Case, Map]], problems: Problems) -> Iterator[Case]:
    """Names that clash get a suffix made from the case itself, so that moving rows about changes no name."""
    typed: dict[str, Map] = {}
    for case, node in made:
        at = node.values.get("name")
        if isinstance(at, Scalar) and not at.data and not (at.templated and "each" in node.values):
            if (first := typed.setdefault(case.info.name, node)) is not node:
                message = f'the name "{case.info.name}" is used twice, on line {first.line} and line {node.line}'
                problems.add(message, "give each case its own name", at.span)
    names = Counter(case.info.name for case, _ in made)
    prompts = Counter((case.info.name, _opening(case)) for case, _ in made if names[case.info.name] > 1)
    taken = {name for name, times in names.items() if times == 1}
    copies: Counter[str] = Counter()
    for case, node in made:
        name = case.info.name
        if names[name] == 1 or (typed.get(name) is node and "each" not in node.values):
            yield case
            continue
        opening = _opening(case)
        telling = prompts[name, opening] == 1 and opening not in ("", brief(name, 50))
        name = base = f"{name} ({opening if telling else case.info.digest[:6]})"
        while name in taken:
            copies[base] += 1
            name = f"{base} #{copies[base] + 1}"
        taken.add(name)
        yield replace(case, info=replace(case.info, name=name, named_by_content=case.info.named_by_content or telling))


def _digest(*texts: str) -> str:
    return fingerprint("".join(texts), 6)


def _opening(case: Case) -> str:
    return brief(str(case.turns[0].message), 50) if case.turns else ""
