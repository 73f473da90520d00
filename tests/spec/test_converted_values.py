"""Numbers and flags reach a case as the schema converted them."""

import pytest

from forjinn_spec.checks.catalog import Catalog
from forjinn_spec.diagnostics import Problems, Refused
from forjinn_spec.spec.cases import Choices
from forjinn_spec.spec.compiler import Compiler
from forjinn_spec.spec.file_access import Folder
from forjinn_spec.spec.settings import Settings

CHATFLOW = "00000000-0000-4000-8000-000000000001"


def compile_spec(folder, text):
    problems = Problems()
    compiler = Compiler(Settings(folder), Catalog(), Choices(CHATFLOW), read_trace=None)
    cases = compiler.file(folder / "spec.yaml", "spec.yaml", Folder(folder, folder), problems, text)
    problems.settle()
    return cases


@pytest.mark.parametrize("written, repeat", [("3", 3), ("3.0", 3), ("'3'", 3), ("+3", 3), ("1e1", 10)])
def test_a_count_is_a_whole_number_however_it_is_written(tmp_path, written, repeat):
    [case] = compile_spec(tmp_path, f"cases: [{{prompt: hi, repeat: {written}, expect: [contains: a]}}]")
    assert repr(case.info.repeat) == str(repeat)


def test_a_case_can_switch_off_what_its_file_switches_on(tmp_path):
    text = "streaming: yes\nalways: [contains: a]\ncases: [{prompt: one}, {prompt: two, streaming: off}]"
    assert [case.target.streaming for case in compile_spec(tmp_path, text)] == [True, False]


def test_one_anchor_can_be_a_number_here_and_text_there(tmp_path):
    [case] = compile_spec(tmp_path, "cases: [{repeat: &times 3, prompt: *times, expect: [contains: a]}]")
    assert case.info.repeat == 3
    assert str(case.turns[0].message) == "3"


def test_equal_checks_that_are_wrong_are_each_reported(tmp_path):
    case = "  - {prompt: hi, expect: [contains: {txet: a}]}\n"
    with pytest.raises(Refused) as refusal:
        compile_spec(tmp_path, "cases:\n" + case + case)
    assert [problem.span.line for problem in refusal.value.problems] == [2, 3]
