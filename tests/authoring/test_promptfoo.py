"""`import promptfoo` keeps each verdict, and says what it leaves out."""

import json
from pathlib import Path

import openpyxl
import pytest
from support import flow, write

from forjinn_spec import load

SPEC = "specs/a.yaml"
CONFIG = "old/config.yaml"
HAS_A = {"type": "contains", "value": "a"}


def has(text, **more):
    return {"type": "contains", "value": text, **more}


@pytest.fixture
def imported(cli, demo):
    def run(content, name=CONFIG, flags=""):
        write(name, content if isinstance(content, str) else json.dumps(content, indent=1))
        return cli(f"import promptfoo {name} --into {SPEC} --chatflow {flow(1)} {flags}")

    return run


def statuses(cli):
    cli("run --json out.json")
    results = json.loads(Path("out.json").read_text())["results"]
    return {result["case"]["name"].rpartition(" [")[0]: result["status"].lower() for result in results}


def prompts():
    return [case.turns[0].message.prompt for case in load().cases]


# A type, its value, an answer that promptfoo passes, and answers that it fails.
RULES = [
    ("contains", "Paris", "Parisian", "paris", "Pa**ris**"),
    ("contains", 5, "15", "four"),
    ("contains", "a (b)", "a (b).", "a  (b)", "a b"),
    ("contains", "/a/", "b/a/c", "a"),
    ("icontains", "new york", "NEW YORKER", "new\nyork"),
    ("contains-all", ["a", "b c"], "b c a", "a"),
    ("icontains-all", "x, y", "Y X", "x"),
    ("contains-any", ["x", 2], "12", "X"),
    ("icontains-any", ["x", "y"], "Y", "z"),
    ("equals", "Yes.", "Yes.", "yes.", "Yes!", "Yes. No."),
    ("equals", {"a": [1]}, '{"a": [1]}', '{"a": [1], "b": 2}'),
    ("starts-with", "1", "12", "a 1"),
    ("regex", r"^\d+$", "12", "١٢", "12\nx"),
    ("regex", r"\bcaf\b", "café", "cafe"),
    ("regex", r"(?<x>[\w-.])\k<x>[^]a{,2}", "--\na{,2}", "--\na"),
    ("is-json", None, '{"a": 1}', '```json\n{"a": 1}\n```', "no"),
    ("is-json", {"type": "object", "required": ["a"]}, '{"a": 1}', "[1]"),
    ("word-count", {"max": 2}, "one two", "one two three"),
]


def test_each_assertion_and_its_opposite_give_promptfoos_verdict(imported, cli):
    tests = []
    wanted = {}
    for number, (kind, value, right, *wrong) in enumerate(RULES):
        for position, answer in enumerate([right, *wrong]):
            for prefix in ("", "not-"):
                name = f"{prefix}{kind} {number}.{position}"
                assertion = {"type": prefix + kind, "value": value}
                tests.append({"description": name, "vars": {"answer": answer}, "assert": [assertion]})
                wanted[name] = "pass" if (answer == right) != bool(prefix) else "fail"
    imported({"prompts": ["[say]{{answer}}[/say]"], "tests": tests})
    assert statuses(cli) == wanted


def test_weights_sets_and_thresholds_give_promptfoos_verdict(imported, cli):
    weighed = {"threshold": 0.5, "assert": [has("x", weight=2), has("y"), has("z"), has("q", weight=0)]}
    in_set = {"assert": [has("x"), {"type": "assert-set", "threshold": 0.5, "assert": [has("y"), has("z")]}]}
    rows = {
        "heavy": (weighed, "x", "pass"),
        "two light": (weighed, "yz", "pass"),
        "one light": (weighed, "yq", "fail"),
        "set met": (in_set, "xz", "pass"),
        "set missed": (in_set, "x", "fail"),
        "beside the set": (in_set, "yz", "fail"),
        "quick": ({"assert": [{"type": "latency", "threshold": 60000}]}, "x", "pass"),
        "slow": ({"assert": [{"type": "latency", "threshold": 0.01}]}, "x", "fail"),
        "given": ({"providerOutput": "y", "assert": [has("y")]}, "x", "pass"),
    }
    tests = [{"description": name, "vars": {"a": answer}, **test} for name, (test, answer, _) in rows.items()]
    imported({"prompts": "[say]{{a}}[/say]", "tests": tests})
    assert statuses(cli) == {name: status for name, (_, _, status) in rows.items()}


def test_a_sheet(imported, cli):
    sheet = (
        "q,__expected1,__expected2,__description,__prefix,__suffix,__threshold,__metadata:topic[]\n"
        'b,a b,,bare,[say]a ,[/say],,"x,y"\n'
        "1.50,contains: 1.50,not-icontains: B,typed,[say],[/say],,\n"
        'b,"contains-any: c,d",b,half,[say],[/say],0.5,\n'
        'b,"contains-any: c,d",b,whole,[say],[/say],,\n'
        "note: b,note: b,,no type,[say],[/say],,\n"
        "b,latency(60000),fn: output.length,code,[say],[/say],,\n"
    )
    done = imported(sheet, "old/tests.csv")
    assert 'row 7, column "__expected2": javascript "output.length"' in done.out
    assert load().cases[0].info.tags == ("topic:x", "topic:y")
    wanted = {"bare": "pass", "typed": "pass", "half": "pass", "whole": "fail", "no type": "pass", "code": "skip"}
    assert statuses(cli) == wanted


@pytest.mark.parametrize(
    ("cell", "line"),
    [
        ("similar(0.9): Hi", "similar_to: {text: Hi, at_least: 0.9}"),
        ("similar: Hi", "similar_to: {text: Hi, at_least: 0.8}"),
        ("grade: Is kind", "judge: Is kind"),
        ("not-llm-rubric: Is rude", "not: {judge: Is rude}"),
        ("g-eval: Is kind", "rubric: {criteria: Is kind, at_least: 0.7}"),
        ("factuality: It is red", "reference: It is red\n    expect:\n      - agrees"),
        ("answer-relevance(0.6)", "relevant: {at_least: 0.6}"),
        ("is-refusal", "- refuses"),
        ("cost(0.002)", "max_cost: 0.002"),
        ("tool-call-f1: a", "tool_f1: {calls: [a], at_least: 1}"),
    ],
)
def test_counterparts(imported, cell, line):
    imported(f"q,__expected\nHi,{cell}\n", "old/tests.csv")
    assert line in Path(SPEC).read_text()


WHOLE = """\
prompts: [file://prompts.txt]
providers: [openai:some-model]
defaultTest:
  vars: {tone: kind}
  assert:
    - $ref: '#/assertionTemplates/named'
tests:
  - vars:
      item: [hat, '{{ 7 * 7 }}']  # two tests
  - file://more/*.yaml
scenarios:
  - config: [{vars: {tone: dry}}]
    tests: [{vars: {item: file://item.txt}}]
assertionTemplates:
  named:
    type: contains
    value: '{{item}}'
"""


@pytest.fixture
def whole():
    write("old/prompts.txt", "Be {{ tone }}: {{item}}\n---\n{{item}}\n")
    write("old/more/one.yaml", "- vars: {item: Yes}\n")
    write("old/item.txt", "sock\n")
    return WHOLE


def test_prompts_defaults_lists_files_and_scenarios_multiply(imported, whole):
    done = imported(whole)
    assert prompts() == [
        *("Be kind: hat", "hat", "Be kind: {{ 7 * 7 }}", "{{ 7 * 7 }}"),
        *("Be kind: Yes", "Yes", "Be dry: sock", "sock"),
    ]
    assert not any(case.skip for case in load().cases)
    assert "Providers are not carried over" in done.out
    assert "The whole text is sent" in done.out


def test_question_sends_one_variable(imported, whole):
    imported(whole, flags="--question item")
    assert prompts() == ["hat", "{{ 7 * 7 }}", "Yes", "sock"]


def test_a_second_import_adds_only_new_tests_and_keeps_edits(imported, whole):
    imported(whole)
    edited = Path(SPEC).read_text().replace("prompt: hat", "prompt: cap")
    write(SPEC, edited)
    assert "Added 2 cases" in imported("\n" + whole.replace("[hat,", "[tie, hat,")).out
    assert Path(SPEC).read_text().startswith(edited)


def test_a_change_in_an_assertions_file_is_a_new_case(imported):
    for text in ("one", "two"):
        write("old/value.txt", text)
        imported({"tests": [{"vars": {"q": "a"}, "assert": [has("file://value.txt")]}]})
    assert len(load().cases) == 2


def test_a_chat_prompt_gives_history_and_no_system_message(imported):
    said = [("system", "House rules"), ("user", "Hi"), ("assistant", "Hello"), ("user", "{{q}}")]
    write("old/chat.json", json.dumps([{"role": role, "content": text} for role, text in said]))
    imported({"prompts": ["file://chat.json"], "tests": [{"vars": {"q": 'a "b"'}, "assert": [HAS_A]}]})
    assert load().cases[0].target.history == (("user", "Hi"), ("agent", "Hello"))
    assert prompts() == ['a "b"']
    assert "House rules" not in Path(SPEC).read_text()


@pytest.mark.parametrize(
    ("config", "test", "words"),
    [
        ({}, {"assert": [HAS_A, {"type": "python", "value": "True"}]}, "code is not run"),
        ({}, {"assert": [HAS_A, {"type": "contians", "value": "a"}]}, "no such check"),
        ({}, {"assert": [has("a", transform="output.trim()")]}, '"transform"'),
        ({}, {"assert": [HAS_A, {"type": "regex", "value": "("}]}, "not a valid pattern"),
        ({}, {"assert": [has("file://../outside.txt")]}, "outside the folder"),
        ({}, {"assert": [has("file://.hidden.txt")]}, "hidden file"),
        ({}, {"assert": [{"$ref": "#/tests/0/assert/0"}]}, "circle"),
        ({}, {"assert": [{"$ref": "#/tests/0/assert"}]}, "includes itself"),
        ({}, {"assert": [{"type": "similar", "value": "a"}, HAS_A], "threshold": 0.5}, "no mean"),
        ({}, {"assert": []}, "no assertion"),
        ({}, {"vars": {"q": "{{other}}", "other": "a"}}, "template of its own"),
        ({"defaultTest": {"options": {"transform": "1"}}}, {}, "option transform"),
        ({"defaultTest": "file://absent.yaml"}, {}, "no file"),
        ({"extensions": ["file://hook.js:run"]}, {}, "extensions"),
        ({"prompts": ["file://make.py:prompt"]}, {}, "code is not run"),
        ({"prompts": ["{% if q %}a{% endif %}"]}, {}, "templates are not run"),
        ({"prompts": ["{{ env.HOME }}"]}, {}, "no variable"),
        ({"prompts": []}, {"vars": {"a": "1", "b": "2"}}, "--question"),
    ],
)
def test_a_case_that_lost_something_is_to_review(imported, config, test, words):
    write("outside.txt", "a")
    imported({"prompts": ["{{q}}"], "tests": [{"vars": {"q": "a"}, "assert": [HAS_A], **test}], **config})
    [case] = load().cases
    assert case.skip.startswith("to review: ")
    assert words in case.skip


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "empty"),
        ("a: 1", "no promptfoo tests"),
        ("tests: [", "config.yaml:"),
        ("tests:\n- assert: []\n  assert: []", "written twice"),
        ("tests: file://make.js", "code is not run"),
        ({"tests": [{"vars": {name: list("0123456789") for name in "abcde"}}]}, "more than 20,000"),
    ],
)
def test_a_file_that_gives_no_cases_is_refused(imported, content, words):
    done = imported(content)
    assert done.code == 2
    assert words in done.out
    assert not Path(SPEC).exists()


def test_a_run_says_how_many_cases_wait(cli, demo):
    waiting = '- {prompt: Ho, skip: "to review: why"}\n'
    write(SPEC, f"chatflow: {flow(1)}\ncases:\n- {{prompt: Hi, expect: [not_empty]}}\n{waiting}")
    assert "1 case to review" in cli("run").out


def test_another_skipped_case_still_needs_a_check(cli, demo):
    write(SPEC, f"chatflow: {flow(1)}\ncases:\n- {{prompt: Ho, skip: later}}\n")
    assert "has no check" in cli("validate").out


@pytest.mark.parametrize(
    ("heading", "said"), [("__expected2", "several sheets of tests"), ("other", 'the sheet "More" has none')]
)
def test_no_sheet_of_a_workbook_is_left_out_silently(cli, demo, heading, said):
    workbook = openpyxl.Workbook()
    for sheet, column in ((workbook.active, "__expected"), (workbook.create_sheet("More"), heading)):
        sheet.append(["question", column])
        sheet.append(["Hi", "contains: a"])
    workbook.save("tests.xlsx")
    done = cli(f"import promptfoo tests.xlsx --into {SPEC} --chatflow {flow(1)}")
    assert said in done.out


def test_it_says_when_the_spaces_of_a_suffix_are_lost(imported):
    done = imported("question\t__expected\t__suffix\nHi\tcontains: a\t now\n", name="old/tests.tsv")
    assert "The spaces around __prefix and __suffix" in done.out
