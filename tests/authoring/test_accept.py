"""`accept`: after it the same replies pass and others fail, and all that it must leave stays as it is."""

from pathlib import Path

import pytest
from support import Raw, flow, spec, write

from forjinn_spec.authoring.value_edits import NotAccepted, ValueEditor

SPEC = Path("specs/a.yaml")


def answers(agent, *replies):
    """The agent gives these replies in turn, and then the last one for good."""
    remaining = list(replies)
    agent.answer = lambda heard: remaining.pop(0) if len(remaining) > 1 else remaining[0]


def calling(*calls):
    used = [{"tool": name, "toolInput": arguments, "toolOutput": "ok"} for name, arguments in calls]
    return {"text": "Done.", "usedTools": used}


LOOKUP = ("lookup", {"id": "B-2", "more": 1})
REFUND = ("refund", {"amount": 5})
ACCEPTED = [
    ("expect: [{equals: Old}]", "New, really", "Other", 'expect: [{equals: "New, really"}]'),
    ("expect: [{equals: {text: Old, case_sensitive: true}}]", "New", "new", "{text: New, case_sensitive: true}"),
    ("reference: Old, expect: [levenshtein, rouge]", "New words", "Other", "reference: New words,"),
    ("expect: [{rouge: Old}]", "New words", "Other", "rouge: New words}"),
    ("expect: [{number: {equals: 5, within: 1}}]", "It is $1,250.50.", "It is 5.", "{equals: 1250.5, within: 1}"),
    (
        "expect: [{json: {a: 1, b: {c: 'x'}}}]",
        '{"a": "2", "b": {"c": "x"}, "d": 0}',
        '{"a": 2}',
        "{a: \"2\", b: {c: 'x'}}",
    ),
    ("expect: [{json: {a: [1]}}]", '{"a": [1, null]}', '{"a": [1]}', "{a: [1, null]}"),
    (
        "expect: [{calls_tool: {name: lookup, with: {id: A}}}]",
        calling(LOOKUP),
        calling(("lookup", {"id": "A"})),
        "{id: B-2}",
    ),
    (
        "expect: [{tool_order: [refund, {name: lookup, with: {id: A}}]}]",
        calling(LOOKUP, REFUND),
        calling(REFUND, LOOKUP),
        "[{name: lookup, with: {id: B-2}}, refund]",
    ),
    ("expect: [{equals: Old}]", "{{ 7 * 7 }} {% if %}\r\n\"a\": 'b' # \\ \x1b é", "49", "{{ '{{' }} 7 * 7"),
]


@pytest.mark.parametrize("case, reply, other, written", ACCEPTED)
def test_afterwards_the_same_reply_passes_and_another_fails(cli, agent, case, reply, other, written):
    spec(f"prompt: Hi, {case}")
    answers(agent, reply)
    assert cli("run").code == 1
    assert cli("accept --yes").code == 0
    assert written in SPEC.read_text("utf-8")
    assert cli("run").code == 0
    answers(agent, other)
    assert cli("run").code == 1


def test_a_path_and_budgets_are_accepted_and_every_other_byte_stays(cli, demo):
    before = (
        "# Routing\r\nchatflow: router\r\ncases:\r\n  - prompt: My invoice is wrong  # é\r\n    expect:\r\n"
        "      - path:\r\n        - Start  # always\r\n        - Billing\r\n      - max_tokens:   1  # tight\r\n"
    )
    write(SPEC, before)
    cli("run")
    done = cli("accept --yes")
    assert "plus 20%" in done.out
    after = SPEC.read_bytes().decode()
    limit = after.split("max_tokens:")[1].split()[0]
    assert after == before.replace("- Billing", "- Route\r\n        - Billing").replace("   1 ", f"   {limit} ")
    assert cli("run").code == 0


EQUALS = "expect: [{equals: Old}]"
LEFT = [
    ("expect: [{not_contains: New}]", "", ["New"], "never changes a forbidding"),
    ("expect: [{not: {equals: New}}]", "", ["New"], "never changes a forbidding"),
    ("expect: [{equals: Old}, no_personal_data]", "", ["Write to ada@mail.org"], "also fails `no_personal_data`"),
    ("expect: [{calls_tool: {name: refund, with: {amount: 5}, times: 0}}]", "", [calling(REFUND)], "forbidding"),
    ("expect: [{tool_order: {calls: [refund], exact: true}}]", "", [calling(LOOKUP, REFUND)], "`exact` forbids"),
    ("expect: [{tool_order: [lookup, refund]}]", "", [calling(REFUND)], "lookup is missing"),
    ("expect: [{contains: Old}]", "", ["New"], "no new value"),
    ("expect: [{use: mine}]", "check_sets: {mine: [{equals: Old}]}", ["New"], "a set of checks"),
    ("expect: [not_empty]", "always: [{equals: Old}]", ["New"], "`always`"),
    ("expect: [{equals: '{{ word }}'}]", "vars: {word: Old}", ["New"], "from a template"),
    ("expect: [{equals: *word}]", "vars: {word: &word Old}", ["New"], "anchor"),
    (f"each: [{{n: 1}}], {EQUALS}", "", ["New"], "`each`"),
    (EQUALS, "", ["x" * 20_001], "was cut"),
    (EQUALS, "", ["It is k3y-0123456789abcdef"], "held a key"),
    (EQUALS, "", [" "], "blank"),
    (EQUALS, "", [Raw(b"{}", status=500)], "an error"),
    (f"repeat: 2, {EQUALS}", "", ["New", "Old"], "attempts disagree"),
    ("expect: [{number: 1}]", "", ["Either 5 or 6."], "exactly one"),
    ("expect: [{json: {a: 1}}]", "", ['{"b": 1}'], "removes no key"),
    ("expect: [{rouge: Old}]", "", ["0.5"], "would be refused"),
]


@pytest.mark.parametrize("case, top, replies, reason", LEFT, ids=[row[-1] for row in LEFT])
def test_what_is_left_is_listed_with_its_reason(cli, agent, monkeypatch, case, top, replies, reason):
    monkeypatch.setenv("FORJINN_API_KEY", "k3y-0123456789abcdef")
    before = spec(f"prompt: Hi, {case}", top=top).read_bytes()
    answers(agent, *replies)
    cli("run")
    done = cli("accept --yes")
    assert reason in done.out
    assert done.code == 1
    assert SPEC.read_bytes() == before


def test_a_reference_that_a_judge_may_read_is_left(cli, judge):
    before = spec("prompt: Hi, reference: Old, expect: [levenshtein, correct]").read_bytes()
    cli("run")
    assert "`correct` may read the same reference" in cli("accept --yes").out
    assert SPEC.read_bytes() == before


def test_cases_that_share_a_name_are_accepted(cli, agent):
    spec("prompt: First, expect: [not_empty]", name="specs/0.yaml")
    spec("prompt: Hi, expect: [{equals: One}]", "prompt: Hi, expect: [{equals: Two}, not_empty]")
    cli("run")
    assert cli("accept --yes").code == 0
    assert cli("run").code == 0


def test_a_side_of_versus_has_to_be_named(cli, agent):
    write("forjinn.yaml", f"chatflows: {{main: {flow(1)}}}")
    write(SPEC, f"chatflow: main\ncases: [{{prompt: New, {EQUALS}}}]")
    cli(f"run --versus main={flow(2)}")
    assert "say which side is right" in cli("accept --yes").out


def test_a_sheet_is_left(cli, agent):
    write("specs/a.csv", f"chatflow,prompt,equals\n{flow(1)},Hi,Old\n")
    cli("run")
    assert "a row of a sheet" in cli("accept --yes").out


def test_cases_are_accepted_one_by_one_until_they_are_edited(cli, agent):
    spec(*(f"prompt: {word}, {EQUALS}" for word in ("one", "two", "three")))
    cli("run")
    assert cli("accept --yes -k one").code == 0
    write(SPEC, "# A new line.\n" + SPEC.read_text().replace("three,", "three, tags: new,"))
    assert "edited since the run" in cli("accept --yes").out
    assert [line.split("equals: ")[1] for line in SPEC.read_text().splitlines()[-3:]] == ["one}]}", "two}]}", "Old}]}"]


@pytest.mark.parametrize("terminal, agrees, changed", [(False, True, False), (True, False, False), (True, True, True)])
def test_it_shows_the_edit_and_asks(cli, agent, monkeypatch, terminal, agrees, changed):
    monkeypatch.setattr("forjinn_spec.cli.accepting._has_terminal", lambda: terminal)
    monkeypatch.setattr("click.confirm", lambda question: agrees)
    spec(f"prompt: New, {EQUALS}")
    cli("run")
    assert "+  - {prompt: New, expect: [{equals: New}]}" in cli("accept").out
    assert ("equals: New" in SPEC.read_text()) is changed


def test_a_replay_has_to_be_named(cli, agent):
    spec(f"prompt: New, {EQUALS}")
    cli("run --record")
    cli("run --replay --name again")
    assert cli("accept --yes").code == 2
    assert cli("accept --yes --run again").code == 0


@pytest.mark.parametrize(
    "before, value, after",
    [
        ("a: |  # why\n  one\n  two\n\n# next\nb: 1\n", "New", "a: New  # why\n\n# next\nb: 1\n"),
        ("a: one\n  two # c\nb: 1", "x\ny", 'a: "x\\ny" # c\nb: 1'),
        ("{b: 😀é, a: 'x'}", "a, b", '{b: 😀é, a: "a, b"}'),
        ("a:\n- x # one\n- y # two\n- z", ["x", "z"], "a:\n- x # one\n# two\n- z"),
        ("a:\n- x # one", ["x", "y"], "a:\n- x # one\n- y"),
        ("a:\n- x\nb: 1", [], "a:\n  []\nb: 1"),
        ("a:\nb: 1", 2, "a: 2\nb: 1"),
        ("a: \"{{ '{{' }} x\"", "y", "a: y"),
    ],
)
def test_only_the_value_changes(before, value, after):
    editor = ValueEditor(before, "a.yaml")
    assert editor.text_with([editor.edit(editor.tree.values["a"], value)]) == after


def test_a_comment_is_never_lost():
    editor = ValueEditor("a: [x, # one\n  y]", "a.yaml")
    with pytest.raises(NotAccepted, match="comment"):
        editor.edit(editor.tree.values["a"], ["x"])


@pytest.mark.parametrize(
    "expect, reply, reason",
    [
        ("[{equals: Old}, {warn: {not_contains: password}}]", "The password is x", "also fails `not_contains`"),
        ("[{json: {a: 1}}]", '{"a": {}}', "would pass on any keys"),
        ("[{calls_tool: {name: t, with: {a: 1}}}]", calling(("t", {"a": {}})), "would pass on any keys"),
    ],
)
def test_a_forbidden_answer_or_a_value_that_anything_fits_is_left(cli, agent, expect, reply, reason):
    spec(f"prompt: Hi, expect: {expect}")
    before = SPEC.read_text()
    answers(agent, reply)
    cli("run")
    assert reason in cli("accept --yes").out
    assert SPEC.read_text() == before


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_comment_moves_with_its_item(end):
    editor = ValueEditor(f"order:{end}- verify  # who asks{end}- 'refund'{end}- log # last", "a.yaml")
    edit = editor.edit(editor.tree.values["order"], ["log", "refund", "verify"])
    assert editor.text_with([edit]) == f"order:{end}- log # last{end}- 'refund'{end}- verify  # who asks"


@pytest.mark.parametrize(
    "top, case, offered",
    [
        ("", "prompt: Hi, expect: [{equals: Old}]", True),
        ("always: [{equals: Old}]", "prompt: Hi", False),
        ("check_sets: {old: [{equals: Old}]}", "prompt: Hi, expect: [{use: old}]", False),
        ("", "each: [{a: Hi}],\n    prompt: '{{ a }}',\n    expect: [{equals: Old}]", False),
        ("", "given: {answer: New}, expect: [{equals: Old}]", False),
    ],
)
def test_a_remedy_offers_accept_only_where_it_edits(cli, agent, top, case, offered):
    write(SPEC, f"chatflow: {flow(1)}\n{top}\ncases:\n  - {{{case}}}\n")
    answers(agent, "New")
    assert ("forjinn-spec accept" in cli("run").out) == offered
    assert ("forjinn-spec accept" in cli("report last").out) == offered
    assert (cli("accept --yes").code == 0) == offered
