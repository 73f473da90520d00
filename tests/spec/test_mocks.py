"""Reading `mock`, `use_mocks` and `unmocked`."""

from pathlib import Path

import pytest
from support import flow, spec, write
from support.mock_matches import MATCHES

import forjinn_spec
from forjinn_spec import limits
from forjinn_spec.diagnostics import Refused
from forjinn_spec.mocks import Mock, MockEntry

CASE = "prompt: a, expect: [not_empty]"


def mocks():
    return [case.target.mocks.as_data() for case in forjinn_spec.load().cases]


def refusal():
    with pytest.raises(Refused) as raised:
        forjinn_spec.load()
    return str(raised.value)


@pytest.mark.parametrize(("wanted", "arguments", "matches"), MATCHES)
def test_which_calls_an_entry_answers(wanted, arguments, matches):
    assert (Mock("t", (MockEntry(wanted),)).entry_for(arguments) is not None) == matches


@pytest.mark.parametrize(
    ("written", "entries"),
    [
        ("007", [{"returns": "007"}]),
        ("no", [{"returns": "no"}]),
        ("{returns: 1.10}", [{"returns": "1.10"}]),
        ("{returns: ''}", [{}]),
        ("{returns: {a: 007, b: [1.10, no, true, '2']}}", [{"returns": '{"a": "007", "b": [1.10, "no", true, "2"]}'}]),
        ("{error: down, status: 503}", [{"error": "down", "status": 503}]),
        ("{with: {a: 1.10, b: {c: [2]}}, returns: x}", [{"with": {"a": "1.10", "b": {"c": [2]}}, "returns": "x"}]),
        ("[{with: {a: b}, returns: x}, y]", [{"with": {"a": "b"}, "returns": "x"}, {"returns": "y"}]),
        ("'{% raw %}{{ $vars.key }}{% endraw %}'", [{"returns": "{{ $vars.key }}"}]),
    ],
)
def test_the_forms_of_a_mock(written, entries):
    spec(f"{CASE}, mock: {{t: {written}}}")
    assert mocks() == [{"mock": {"t": entries}}]


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("mock: {t: {status: lost}}", "{returns: {status: lost}}"),
        ("mock: {t: {return: x}}", 'did you mean "returns"'),
        ("mock: {t: {whith: {a: b}, returns: x}}", 'did you mean "with"'),
        ("mock: {t: {returns: x, error: y}}", "cannot stand beside"),
        ("mock: {t: {with: {a: b}}}", "does not say what the tool answers"),
        ("mock: {t: {with: a, returns: x}}", "must name arguments"),
        ("mock: {t: {error: {code: 1}}}", "must be a text"),
        ("mock: {t: {returns: }}", "has no value"),
        ("mock: {t: [[a]]}", "a text or a mapping"),
        ("mock: {t: [x, y]}", "can never answer"),
        ("mock: {t: [{with: {a: 1}, returns: x}, {with: {a: 1, b: 2}, returns: y}]}", "can never answer"),
        ("mock: {t: }", "is empty"),
        ("mock: {t: []}", "is empty"),
        ("mock: {t: {}}", "is empty"),
        ("mock: {}", "each tool's name"),
        ("mock: t", '"mock"'),
        ("mock: {t: '{{ nope }}'}", "no variable"),
        ("mock: {t: '{{ id }}'}, save: {id: {matches: a}}", "saved from an answer"),
        ("mock: {t: '{{ id | upper }}'}, save: {id: {matches: a}}", "saved from an answer"),
        ("mock: {t: x}, given: {answer: a}", "calls no agent"),
        ("use_mocks: outage", "define it under `mock_sets`"),
        ("vars: {a: b, mock: {t: x}}", "is indented under"),
        ("mock: {t: x, unmocked: block}", "is indented under"),
        ("unmocked: blok", "block"),
    ],
)
def test_mistakes_are_refused(keys, words):
    spec(f"{CASE}, {keys}")
    assert words in refusal()


def test_mocks_have_a_size_limit(monkeypatch):
    monkeypatch.setattr(limits, "MOCK_CHARACTERS", 10)
    spec(f"{CASE}, mock: {{t: more than ten characters}}")
    assert "more than 10 characters" in refusal()


def test_the_nearest_mock_of_each_tool_wins():
    write("forjinn.yaml", "mock: {a: all, b: all}\nmock_sets: {one: {b: one, c: one}, two: {d: two, e: two}}")
    spec(f"{CASE}, use_mocks: [two], mock: {{e: case}}", top="use_mocks: one\nmock: {c: file, d: file}")
    tools = forjinn_spec.load().cases[0].target.mocks.tools
    assert [(mock.entries[0].returns, mock.shared) for mock in tools] == [
        ("all", True),
        ("one", True),
        ("file", False),
        ("two", True),
        ("case", False),
    ]


def test_a_set_that_nobody_uses_is_validated():
    write("forjinn.yaml", "mock_sets: {one: {t: {return: x}}}")
    spec(CASE)
    assert "forjinn.yaml:1" in refusal()


@pytest.mark.parametrize("owner", ["mock", "vars"])
def test_a_block_that_is_indented_too_far_in_the_settings(owner):
    write("forjinn.yaml", f"{owner}:\n  a: b\n  unmocked: block")
    spec(CASE)
    assert "reduce its indent" in refusal()


@pytest.mark.parametrize("name", ["mock", "unmocked", "use_mocks", "mock_sets"])
def test_a_variable_may_be_called_like_a_key_of_mocks(name):
    spec(f"prompt: '{{{{ {name}.a }}}}', expect: not_empty", top=f"vars: {{{name}: {{a: b}}}}")
    assert mocks() == [{}]


def test_a_variable_of_the_settings_that_looks_like_mocks_warns_once(cli):
    write("forjinn.yaml", "vars: {mock: {t: x}}")
    spec(CASE)
    write("specs/other.yaml", Path("specs/a.yaml").read_text())
    assert cli("validate").out.count("mocks no tool") == 1


def test_the_nearest_mock_comes_last():
    write("forjinn.yaml", "mock: {send_email: a}")
    spec(f"{CASE}, mock: {{send_email: c}}", top="mock: {Send: b}")
    (case,) = forjinn_spec.load().cases
    assert [mock.name for mock in case.target.mocks.tools] == ["Send", "send_email"]


def test_each_row_fills_in_its_own_mock():
    spec(f"{CASE}, each: [{{s: lost}}, {{s: late}}]", top="mock: {t: '{{ s }}'}")
    assert mocks() == [{"mock": {"t": [{"returns": status}]}} for status in ("lost", "late")]


def test_a_case_may_lift_its_files_block():
    spec(f"name: one, {CASE}", f"{CASE}, unmocked: run", top="unmocked: block")
    assert mocks() == [{"unmocked": "block"}, {}]


def test_no_spec_lifts_the_block_of_the_settings():
    write("forjinn.yaml", "unmocked: block")
    spec(f"{CASE}, unmocked: run")
    assert "a spec cannot undo that" in refusal()


def test_a_mock_in_the_settings_is_in_the_digest():
    spec(CASE)
    digests = set()
    for settings in ("jobs: 1", "mock: {t: x}", "mock: {t: y}", "unmocked: block"):
        write("forjinn.yaml", settings)
        digests.add(forjinn_spec.load().cases[0].info.digest)
    assert len(digests) == 4


def test_a_sheet_has_mocks_in_its_cells():
    write("forjinn.yaml", "mock_sets: {one: {a: x}}")
    row = f"c,a,{flow(2)},yes,\"{{t: '{{{{ b }}}}'}}\",one,block\n"
    write("specs/a.csv", f"conversation,prompt,chatflow,not_empty,mock,use_mocks,unmocked\n{row}{row}")
    assert mocks() == [{"mock": {"a": [{"returns": "x"}], "t": [{"returns": "{{ b }}"}]}, "unmocked": "block"}]
