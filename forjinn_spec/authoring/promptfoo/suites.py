"""A config's tests, each complete: with its scenario, the default test, and one value for each variable."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from forjinn_spec import limits
from forjinn_spec.authoring.promptfoo.losses import NotCarried, Remarks
from forjinn_spec.authoring.promptfoo.prompts import Prompt, read_prompts
from forjinn_spec.authoring.promptfoo.sources import FILE, Sources
from forjinn_spec.diagnostics import Span, refuse
from forjinn_spec.spec.tree import Map, Node, as_data
from forjinn_spec.text import quote

_SINGLE_KEYS = ("description", "threshold", "providerOutput", "prompts")
_HARMLESS_TEST_KEYS = ("providers",)
_READ_OPTIONS = ("prefix", "suffix", "disableVarExpansion", "disableDefaultAsserts", "provider", "runSerially")
_SUITE_KEYS = ("prompts", "tests", "scenarios", "defaultTest")
_UNCONVERTED_KEYS = {
    "redteam": "attacks are not generated",
    "derivedMetrics": "there are no named metrics",
}
_PROVIDERS_NOTE = "Providers are not carried over, nor are their settings and transforms: the cases ask your flow."


@dataclass
class Test:
    """A test, or the part of one that a scenario or the default test gives."""

    span: Span
    variables: dict[str, Any] = field(default_factory=dict)
    assertions: list[Map] = field(default_factory=list)
    options: dict[str, Node] = field(default_factory=dict)
    metadata: dict[str, Any] = field(default_factory=dict)
    single: dict[str, Node] = field(default_factory=dict)  # The keys that a later part replaces whole.
    remarks: Remarks = field(default_factory=Remarks)

    def is_on(self, option: str) -> bool:
        return option in self.options and as_data(self.options[option]) is True


@dataclass(frozen=True)
class Suite:
    """What a config or a file of tests holds."""

    tests: list[Test]
    prompts: list[tuple[Prompt, Remarks]]
    remarks: Remarks  # About the file, and about tests that could not be read at all.
    repeat: int = 1


def read_suite(path: Path, sources: Sources) -> Suite:
    root = sources.tree(path)
    remarks = Remarks()
    is_config = isinstance(root, Map) and any(key in root.values for key in _SUITE_KEYS)
    if not isinstance(root, Map) or not is_config:
        listed = sources.mappings(root, "tests", remarks) if not isinstance(root, Map) else [root]
        if not any("vars" in test.values or "assert" in test.values for test in listed):
            remedy = "name a config with `tests`, a list of tests, or a sheet with a column __expected"
            raise refuse("this file holds no promptfoo tests", remedy, Span(root.span.file))
        tests = [_read_test(test, sources) for test in listed]
        return Suite(_expanded(tests, sources), [], remarks)

    if "providers" in root.values or "targets" in root.values:
        remarks.notes.append(_PROVIDERS_NOTE)
    for key, reason in _UNCONVERTED_KEYS.items():
        if key in root.values:
            remarks.lose(f"{key}: {reason}", root.keys[key].span)
    default = _default_test(root, sources)
    tests = [_merged(default, test) for test in _own_tests(root, sources, remarks)]
    prompts = read_prompts(root.values["prompts"], sources, remarks) if "prompts" in root.values else []
    return Suite(_expanded(tests, sources), prompts, remarks, _repeat(root))


def _repeat(config: Map) -> int:
    node = config.mapping("evaluateOptions").get("repeat")
    repeat = as_data(node) if node else 1
    if node and type(repeat) is not int:
        raise refuse('"repeat" should be a whole number', "correct it", node.span)
    return max(repeat, 1)


def _default_test(config: Map, sources: Sources) -> Test:
    default = Test(config.span)
    if "defaultTest" in config.values:
        node = config.values["defaultTest"]
        with default.remarks.at(node.span, "defaultTest"):
            default = _read_test(sources.mapping(node), sources)
    default.single.pop("description", None)
    if config.each("extensions"):
        default.remarks.lose(
            "extensions: they may change any test, and code is not run", config.keys["extensions"].span
        )
    return default


def _own_tests(config: Map, sources: Sources, remarks: Remarks) -> list[Test]:
    def tests_under(owner: Map, key: str) -> list[Test]:
        if key not in owner.values:
            return [Test(owner.span)]
        found = []
        for node in sources.mappings(owner.values[key], key, remarks):
            if "path" in node.values:
                remarks.lose(f"{key}: they are made by code, which is not run", node.span)
            else:
                found.append(_read_test(node, sources))
        return found

    tests = []
    if "tests" in config.values or "scenarios" not in config.values:
        tests += tests_under(config, "tests")
    for scenario in sources.mappings(config.values.get("scenarios"), "scenarios", remarks):
        for setting, test in itertools.product(tests_under(scenario, "config"), tests_under(scenario, "tests")):
            tests.append(_merged(setting, test))
    return tests


def _read_test(node: Map, sources: Sources) -> Test:
    test = Test(node.span)
    for key, value in node.values.items():
        with test.remarks.at(value.span, key):
            if key == "vars":
                test.variables = _data_under(sources.mapping(value), sources)
            elif key == "assert":
                test.assertions = sources.mappings(value, key, test.remarks)
            elif key == "options":
                test.options = dict(sources.mapping(value).values)
            elif key == "metadata":
                test.metadata = _data_under(sources.mapping(value), sources)
            elif key in _SINGLE_KEYS:
                test.single[key] = sources.resolve(value)
            elif key not in _HARMLESS_TEST_KEYS:
                raise NotCarried("a case has nothing like it")
    for option, value in test.options.items():
        if option not in _READ_OPTIONS:
            test.remarks.lose(f"the option {option}: a case has nothing like it", value.span)
    return test


def _data_under(mapping: Map, sources: Sources) -> dict[str, Any]:
    return {name: as_data(sources.resolve(value)) for name, value in mapping.values.items()}


def _merged(general: Test, specific: Test) -> Test:
    inherited = [] if specific.is_on("disableDefaultAsserts") else general.assertions
    return Test(
        span=specific.span,
        variables=general.variables | specific.variables,
        assertions=inherited + specific.assertions,
        options=general.options | specific.options,
        metadata=general.metadata | specific.metadata,
        single=general.single | specific.single,
        remarks=Remarks(general.remarks.losses + specific.remarks.losses),
    )


def _expanded(tests: Sequence[Test], sources: Sources) -> list[Test]:
    """A test for each combination of its variables' values."""
    expanded: list[Test] = []
    for test in tests:
        choices = {}
        for name, value in test.variables.items():
            with test.remarks.at(test.span, f"the variable {quote(name)}"):
                choices[name] = _values_of(value, test, sources)
        if len(expanded) + math.prod(len(values) for values in choices.values()) > limits.IMPORTED_CASES:
            raise too_many_cases(test.span)
        for values in itertools.product(*choices.values()):
            expanded.append(replace(test, variables=dict(zip(choices, values, strict=True))))
    return expanded


def too_many_cases(span: Span) -> Exception:
    return refuse(f"this makes more than {limits.IMPORTED_CASES:,} cases", "import the tests in parts", span)


def _values_of(value: Any, test: Test, sources: Sources) -> list[Any]:
    """Only a list that starts with a text stands for several values."""
    is_list_of_texts = isinstance(value, list) and bool(value) and isinstance(value[0], str)
    written = value if is_list_of_texts and not test.is_on("disableVarExpansion") else [value]
    values = []
    for each in written:
        if isinstance(each, str) and each.startswith(FILE):
            values += [sources.text(path).strip() for path in sources.paths(each, test.span)]
        elif isinstance(each, str) and each.startswith("package:"):
            raise NotCarried("it comes from code, which is not run")
        else:
            values.append(each)
    return values
