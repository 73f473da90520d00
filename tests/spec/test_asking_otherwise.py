"""`also_asked` and `vary`."""

import json
from pathlib import Path

import pytest
from support import chat_reply, report, spec, statuses, write

import forjinn_spec
from forjinn_spec import limits
from forjinn_spec.spec.manners import MANNERS

ALL = "vary: [typos, shouting, rambling]"
ASKS = "name: A, prompt: Where is order A-17 today, expect: [{contains: A-17}]"
UNTOUCHED = ["A-17", "1,250.00", "ada@example.com", "https://example.com/a?b=c", "example.org", "order_id", "SUMMER"]
UNTOUCHED += ["`some code`", "5 mg", "twelve", "orderId", "Заказ-7", "三百", "#general"]


def cases():
    return forjinn_spec.load("specs").cases


@pytest.mark.parametrize("manner", MANNERS)
@pytest.mark.parametrize("fact", UNTOUCHED)
def test_facts_are_never_touched(manner, fact):
    for text in (fact, f"please check {fact}", f"{fact} bitte prüfen", f"请查一下 {fact} 的状态"):
        assert fact in MANNERS[manner](text, ())


@pytest.mark.parametrize("manner", MANNERS)
@pytest.mark.parametrize(
    "text", ["42", "HELP!!!", "a", "我的订单在哪里", "Где мой заказ", "أين طلبي", "मेरा ऑर्डर", "🙂"]
)
def test_a_variant_is_never_the_original(manner, text):
    assert MANNERS[manner](text, ()).strip() != text


@pytest.mark.parametrize("manner", MANNERS)
@pytest.mark.parametrize("text", ["my code winter", "my code is winter", "id = winter"])
def test_the_word_after_code_is_a_code(manner, text):
    assert MANNERS[manner](text, ()).split().count("winter") == 1


def test_variants_are_pinned_since_recordings_are_keyed_by_them():
    assert [vary("Where is my parcel, order A-17?", ()) for vary in MANNERS.values()] == [
        "Where is my parccel, order A-17?",
        "WHERE IS MY PARCEL, ORDER A-17? !!!",
        "So, I was just talking about this over lunch, and nobody was sure, and I thought I would simply ask. "
        "Where is my parcel, order A-17? Anyway, that is all, I think. Sorry for going on a bit.",
    ]


def test_the_original_keeps_its_name_and_digest(demo):
    spec(ASKS)
    [before] = cases()
    spec(f"{ASKS}, also_asked: [Any news of A-17]", top=ALL + "\n")
    original, *variants = cases()
    assert (original.info.name, original.info.digest) == (before.info.name, before.info.digest)
    labels = ["also asked: Any news of A-17", "typos", "shouting", "rambling"]
    assert [case.info.name for case in variants] == [f"A [{label}]" for label in labels]
    assert [case.info.tags for case in variants] == [("also-asked",), ("typos",), ("shouting",), ("rambling",)]
    assert len({case.info.digest for case in cases()}) == 5


def test_variants_are_recorded_replayed_and_carried_over(cli, demo):
    spec(f"{ASKS}, {ALL}")
    assert cli("run --record").code == 0
    assert cli("run --changed").code == 0
    assert len(list(Path().rglob("cases/*/*.json"))) == 4
    assert (cli("run --replay --json out.json").code, statuses()) == (0, ["PASS"] * 4)


@pytest.mark.parametrize("kind", MANNERS)
def test_saved_values_stay(cli, agent, kind):
    first = "{prompt: 'take `blueberry muffins`', save: {item: {matches: '`(.*)`'}}}"
    spec(f"vary: {kind}, turns: [{first}, {{prompt: 'do {{{{ item }}}} {{{{ item | title }}}}', expect: [not_empty]}}]")
    assert cli(f"run --tag {kind}").code == 0
    assert "blueberry muffins Blueberry Muffins" in agent.posts[1].question
    assert agent.posts[1].question != "do blueberry muffins Blueberry Muffins"


@pytest.mark.parametrize(
    "case, message",
    [
        ("given: {answer: a}, vary: typos", "calls no agent"),
        ("form: {a: b}, also_asked: b", "needs a prompt"),
        ("simulate: {goal: a}, vary: typos", "needs a prompt"),
        ("turns: [{form: {a: b}}, {prompt: a}], also_asked: b", "first turn"),
        ("prompt: a, also_asked: [b, a]", "already"),
        ("prompt: '{{ x }}', each: [{x: a}, {x: b}], also_asked: c", "every row"),
        ("prompt: a, vary: [typo]", "typos"),
        ("prompt: a, vary: {a: b}", "vary"),
    ],
)
def test_what_makes_no_sense_is_refused(cli, demo, case, message):
    spec(f"{case}, expect: [not_empty]")
    done = cli("run")
    assert done.code == 2
    assert message in done.out


def test_a_files_vary_passes_over_cases_without_a_prompt(demo):
    checked = ", expect: [not_empty]"
    spec("given: {answer: a}" + checked, "form: {a: b}" + checked, f"{ASKS}, vary: []", top=ALL + "\n")
    assert len(cases()) == 3


def test_variants_count_against_the_limit(cli, demo, monkeypatch):
    monkeypatch.setattr(limits, "CASES", 3)
    spec(f"{ASKS}, {ALL}")
    assert "more than 3 cases" in cli("list").out


def test_accept_takes_nothing_from_a_variant(cli, demo):
    spec("prompt: hello, vary: rambling, expect: [{equals: 'You said: hello'}]")
    before = Path("specs/a.yaml").read_text("utf-8")
    assert "accept" not in cli("run").out
    assert "it is a variant" in cli("accept --yes").out
    assert Path("specs/a.yaml").read_text("utf-8") == before


def test_a_sheet_has_a_column_for_other_wordings(cli, demo):
    write("specs/a.csv", 'prompt,also_asked,vary,contains\nhi there,"hello, you\ngood day",typos,said\nbye,,,said\n')
    assert cli("run --chatflow chat --json out.json").code == 0
    assert statuses() == ["PASS"] * 5


def test_the_sides_of_versus_have_the_same_variants(cli, demo):
    spec(f"{ASKS}, {ALL}, also_asked: Any news of A-17")
    write("forjinn.yaml", "environments: {other: {streaming: true}}\n")
    assert cli("run --versus other").code == 0


def test_the_judge_rewords_and_is_replayed(cli, judge, agent):
    judge.answer = lambda heard: chat_reply(json.dumps({"message": "Any news of A-17?"}))
    spec(f"{ASKS}, vary: reworded")
    assert cli("run --tag reworded --record").code == 0
    assert cli("run --tag reworded --replay --json out.json").code == 0
    assert ([heard.question for heard in agent.posts], len(judge.posts)) == (["Any news of A-17?"], 1)
    assert '"prompt": "Any news of A-17?"' in json.dumps(report())


@pytest.mark.parametrize(
    "text", ["Any news?", "News of A-170?", "News of A-17 and 3?", "where is order A-17 today?", ""]
)
def test_an_unfaithful_rewording_is_an_error(cli, judge, agent, text):
    judge.answer = lambda heard: chat_reply(json.dumps({"message": text}))
    spec(f"{ASKS}, vary: reworded")
    cli("run --tag reworded --json out.json")
    assert (statuses(), agent.posts) == (["ERROR"], [])


def test_rewording_without_a_judge_is_skipped(cli, demo):
    spec(f"{ASKS}, vary: reworded")
    assert "set `judge:`" in cli("run").out
    cli("run --allow-skips --json out.json")
    assert statuses() == ["PASS", "SKIP"]
