"""Gathering a case's mocks from the settings, its file and the case itself."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from forjinn_spec import limits
from forjinn_spec.diagnostics import Problems
from forjinn_spec.mocks import Mock, Mocks
from forjinn_spec.spec.cell_lists import texts_of
from forjinn_spec.spec.schema import MOCK_KEYS
from forjinn_spec.spec.settings import Settings
from forjinn_spec.spec.templates import Scope
from forjinn_spec.spec.tree import Map, Node, Scalar, has_template
from forjinn_spec.spec.validation import Validator
from forjinn_spec.text import did_you_mean, listing, quote


class _Written(NamedTuple):
    """A tool's mock as it was typed."""

    tool: Scalar
    answers: Node
    shared: bool  # It stands in the settings.


class MockCompiler:
    """The compiler for the mocks of one file's cases."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._without_templates: dict[_Written, Mock] = {}  # These are the same for every case.

    def compile(self, owners: Sequence[Map], scope: Scope, saved_names: Collection[str] = ()) -> Mocks:
        """`owners` are the file and then the case, whose mocks win. `saved_names` are the values that it saves."""
        written = self._of_project()
        for owner in owners:
            written = _overlaid(written, self._of_used_sets(owner, scope))
            written = _overlaid(written, _by_tool(owner.values.get("mock"), shared=False))
        if saved_names:
            scope = replace(scope, saved_later=tuple(saved_names))
        mocks = Mocks(
            tools=tuple(self._mock(each, scope) for each in written.values()),
            block_others=self._blocks_others(owners, scope.problems),
        )
        if sum(_size(mock) for mock in mocks.tools) > limits.MOCK_CHARACTERS:
            message = f"the mocks of this case hold more than {limits.MOCK_CHARACTERS:,} characters"
            scope.problems.add(message, "return only what the agent needs", max(mocks.tools, key=_size).span)
        return mocks

    def validate_unused(self, spec: Map, scope: Scope) -> None:
        """Find mistakes even in a mock that no case uses. One with templates can be validated only where it is used."""
        written = [*self._of_project().values(), *_by_tool(spec.values.get("mock"), shared=False).values()]
        for node in self.settings.mock_sets.values():
            written += _by_tool(node, shared=True).values()
        for each in written:
            if not has_template(each.answers):
                self._mock(each, scope)
        variable = self.settings.variables.get("mock")
        if isinstance(variable, Map):
            message = '"mock" is indented under "vars", so it is a variable and mocks no tool'
            scope.problems.add(message, "if it should, reduce its indent", variable.span, warning=True)

    def _of_project(self) -> dict[str, _Written]:
        written: dict[str, _Written] = {}
        for node in self.settings.mocks:
            written = _overlaid(written, _by_tool(node, shared=True))
        return written

    def _of_used_sets(self, owner: Map, scope: Scope) -> dict[str, _Written]:
        sets = self.settings.mock_sets
        written: dict[str, _Written] = {}
        for node in owner.each("use_mocks"):
            for name in texts_of(node, scope):
                if name in sets:
                    written = _overlaid(written, _by_tool(sets[name], shared=True))
                else:
                    message = f"there is no set of mocks called {quote(name)}"
                    scope.problems.add(message, _unknown_set_remedy(name, sets), node.span)
        return written

    def _mock(self, written: _Written, scope: Scope) -> Mock:
        if written in self._without_templates:
            return self._without_templates[written]
        errors_before = scope.problems.errors
        if written.shared and written.tool.text in (*MOCK_KEYS, "mock_sets"):
            message = f"{quote(written.tool.text)} is indented among the mocks, where it would be taken for a tool"
            scope.problems.add(message, "reduce its indent", written.tool.span)
        from forjinn_spec.spec.mock_entries import read_entries

        entries = read_entries(written.tool, scope.fill(written.answers), scope.problems)
        mock = Mock(str(written.tool.text), entries, written.tool.span, written.shared)
        if scope.problems.errors == errors_before and not has_template(written.answers):
            self._without_templates[written] = mock
        return mock

    def _blocks_others(self, owners: Sequence[Map], problems: Problems) -> bool:
        blocks = self.settings.block_unmocked
        for owner in owners:
            if "unmocked" not in owner.values:
                continue
            blocks = owner.text("unmocked") == "block"
            if self.settings.block_unmocked and not blocks:
                message = "forjinn.yaml blocks every tool that has no mock, and a spec cannot undo that"
                problems.add(message, "remove this, and mock the tools that are called", owner.values["unmocked"].span)
        return blocks


def mocks_for_chat(settings: Settings, variables: Mapping[str, str], spec: Map | None) -> Mocks:
    """The mocks of a chat that is no case yet. `spec` is the unvalidated file that it is meant for. Raises Refused."""
    problems = Problems()
    owners = []
    file_variables: Mapping[str, Node] = {}
    if spec:
        owners = [spec.only(key) for key in MOCK_KEYS if key in spec.values]
        owners.sort(key=lambda owner: "mock" in owner.values)  # The file's own mocks beat its sets.
        file_variables = spec.mapping("vars")
    for owner in owners:
        Validator({"properties": MOCK_KEYS}).validate(owner, "a spec", problems)
    scope = Scope(problems, {**settings.variables, **file_variables, **variables})
    mocks = MockCompiler(settings).compile(owners, scope)
    problems.settle()
    return mocks


def _overlaid(farther: dict[str, _Written], nearer: dict[str, _Written]) -> dict[str, _Written]:
    """The nearer mocks come last, so that their order tells which of a node's two names should win."""
    kept = {name: written for name, written in farther.items() if name not in nearer}
    return kept | nearer


def _by_tool(node: Node | None, shared: bool) -> dict[str, _Written]:
    if not isinstance(node, Map):
        return {}
    return {name: _Written(node.keys[name], answers, shared) for name, answers in node.values.items()}


def _unknown_set_remedy(name: str, sets: Collection[str]) -> str:
    otherwise = f"forjinn.yaml has {listing(sets)}" if sets else "define it under `mock_sets` in forjinn.yaml"
    return did_you_mean(name, sets, otherwise)


def _size(mock: Mock) -> int:
    return sum(len(entry.returns) + len(entry.error) + len(json.dumps(entry.arguments)) for entry in mock.entries)
