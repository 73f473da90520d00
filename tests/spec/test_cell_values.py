"""Numbers and lists from cells, templates and YAML's brackets are read as meant, or refused."""

import csv
import io

import pytest
from support import write
from support.fault_rows import outcome

import forjinn_spec
from forjinn_spec.checks.judged.inputs import sentences


def sheet(rows, separator=","):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    return text.getvalue()


def graded(check, answer, cell="x", separator=",", given=""):
    spec = f"cases:\n- each: d.csv\n  given: {{answer: '{{{{ a }}}}', {given}}}\n  expect:\n  - {check}\n"
    return outcome({"files": {"spec.yaml": spec, "d.csv": sheet([["a", "v"], [answer, cell]], separator)}})


LISTS = [
    '["rose", "tulip"]',
    "['rose', 'tulip']",
    "['rose' 'tulip']",
    "['rose'\n 'tulip']",
    "[np.str_('rose'), np.str_('tulip')]",
    "array(['rose', 'tulip'], dtype=object)",
    "('rose', 'tulip')",
    "{'rose', 'tulip'}",
    """["it's", 'tulip', nan]""",
]


@pytest.mark.parametrize("cell", LISTS)
@pytest.mark.parametrize("value", ["'{{ v }}'", "['{{ v }}', x1]", "'{{ v | trim }}'"])
def test_a_list_in_a_row_forbids_each_item(cell, value):
    assert graded(f"not_contains: {value}", "a tulip", cell) == "FAIL"


@pytest.mark.parametrize("cell", LISTS)
def test_a_list_in_a_row_gives_several_sources(cell):
    assert graded("source_count: 2", "a", cell, given="sources: '{{ v }}'") == "PASS"


@pytest.mark.parametrize("cell", LISTS)
@pytest.mark.parametrize("column, status", [("not_contains", "FAIL"), ("contains_any", "PASS")])
def test_a_list_in_a_sheet_is_a_list(cell, column, status):
    files = {"a.csv": sheet([["prompt", column], ["[say]a tulip[/say]", cell]])}
    assert outcome({"files": files, "run": ["a.csv", "--chatflow", "chat"]}) == status


@pytest.mark.parametrize(
    "check, answer, cell, status",
    [
        ("equals: '{{ v }}'", "['a', 'b']", "['a', 'b']", "PASS"),
        ("contains: '{{ v }}'", "1 thing", "[1]", "FAIL"),
        ("matches: '{{ v }}'", "2", "[123]", "PASS"),
        ("not_contains: '{{ v | string }}'", "a", '["a"]', "PASS"),
        ("equals: '{{ v | join(\"+\") }}'", "a+b", "['a' 'b']", "PASS"),
        ("not_contains: '{{ v }}'", "a", "['a' 'b' ... 'z']", "REFUSED"),
        ("not_contains: '{{ v }}'", "a", "[“a”, “b”]", "REFUSED"),
        ("number: '{{ v | int(7) }}'", "7", "none", "PASS"),
        ("number: '{{ v * 2 }}'", "55", "5", "REFUSED"),
        ("number: '{{ v }}'", "3.2", "3.200", "PASS"),
    ],
)
def test_a_cell_is_read_as_its_place_needs(check, answer, cell, status):
    assert graded(check, answer, cell) == status


@pytest.mark.parametrize("name", ["int", "float", "round"])
@pytest.mark.parametrize("cell", ["abc", "", "$5", "nan", "1,250", "[1, 2]"])
def test_a_filter_never_makes_up_a_number(name, cell):
    assert graded(f"number: '{{{{ v | {name} }}}}'", "0", cell) == "REFUSED"


@pytest.mark.parametrize("template", ["v", "v | float"])
@pytest.mark.parametrize("cell", ["1 250,5", "1\u202f250,5", "1.250,5", "1,250.5", "1'250.5", "1250,500"])
def test_a_number_with_one_reading_is_read(template, cell):
    assert graded(f"number: '{{{{ {template} }}}}'", "1250.5", cell, ";") == "PASS"


@pytest.mark.parametrize("template", ["v", "v | float", "v | int", "v | trim"])
@pytest.mark.parametrize("cell", ["3.200", "3,200", "-3.200"])
def test_a_number_with_two_readings_is_refused(template, cell):
    write("d.csv", f"a;v\nx;{cell}\n")
    write("a.yaml", f"cases: [{{each: d.csv, given: {{answer: x}}, expect: [number: '{{{{ {template} }}}}']}}]")
    with pytest.raises(forjinn_spec.Refused, match="(?s)is ambiguous.*for row 2 of d.csv"):
        forjinn_spec.load("a.yaml")


@pytest.mark.parametrize("typed", ["[$1,250]", "[1,250]", "[a, 12,500 kg]", "[€3,50]", "[3,5%]", "[1.250,50]"])
def test_a_number_that_yaml_cuts_in_two_is_refused(typed):
    assert graded(f"not_contains: {typed}", "x") == "REFUSED"


@pytest.mark.parametrize(
    "check",
    ["not_contains: [7,8,9]", "not_contains: [7, 250]", "not_contains: ['$1,250',2024,2025]", "json: {a: [100,200]}"],
)
def test_other_commas_separate_items(check):
    assert graded(check, '{"a": [100, 200]}') == "PASS"


@pytest.mark.parametrize(
    "expected",
    [["यह सच है।", "वह नहीं॥", "ठीक"], ["یہ سچ ہے۔ [1]", "وہ نہیں۔"], ["«هل هذا صحيح؟»", "نعم، هو كذلك."]],
)
def test_sentences_end_at_the_stops_of_hindi_urdu_and_arabic(expected):
    assert sentences(" ".join(expected)) == expected
