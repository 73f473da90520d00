"""The four statuses, the exit codes, turns, repeats and budgets."""

import itertools

import pytest
from support import Raw, flow, report, spec, statuses
from support.numbered import FAIL, PASS, numbered


@pytest.mark.parametrize(
    "body, flags, status, code",
    [
        (PASS, "", "PASS", 0),
        (FAIL, "", "FAIL", 1),
        ("expect: [not_empty, {max_tokens: 9}]", "", "SKIP", 3),
        ("expect: [not_empty, {max_tokens: 9}]", "--allow-skips", "PASS", 0),
        ("expect: [faithful]", "--allow-skips", "SKIP", 3),
        ("expect: [{contains: z}, {max_tokens: 9}]", "", "FAIL", 3),
        ("expect: [not_empty, {use: safety}]", "", "PASS", 0),
        ("expect: [{use: safety}]", "", "SKIP", 3),
        (PASS, "--judge-all", "PASS", 0),
        ("expect: [not_empty, {warn: {contains: z}}]", "", "PASS", 0),
        (f"skip: later, {PASS}", "", "SKIP", 3),
        (f"known_issue: a bug, {FAIL}", "", "SKIP", 0),
        (f"known_issue: a bug, {PASS}", "", "FAIL", 1),
        (f"save: {{v: {{matches: z}}}}, {PASS}", "", "FAIL", 1),
    ],
)
def test_status_and_exit_code(cli, agent, body, flags, status, code):
    numbered(body)
    assert (cli("run --json out.json", flags).code, statuses()) == (code, [status])


def test_a_warning_and_a_skip_are_shown_with_their_reasons(cli, agent):
    numbered("expect: [not_empty, {warn: {contains: zebra}}]", f"skip: waits for the new flow, {PASS}")
    done = cli("run")
    assert done.code == 0
    assert "warning: expected" in done.out
    assert "waits for the new flow" in done.out


def test_a_known_issue_does_not_hide_an_error(cli, agent):
    agent.answer = lambda _: Raw(b"{}", 500)
    numbered(f"known_issue: a bug, {FAIL}")
    assert cli("run").code == 3


def test_later_turns_are_not_sent_after_a_failure(cli, agent):
    spec(f"turns: [{{prompt: a, {FAIL}}}, {{prompt: b}}]")
    assert (cli("run").code, len(agent.posts)) == (1, 1)


def test_saving_from_json_and_history(cli, agent):
    second = "{prompt: 'is {{ id }}', expect: [{number: '{{ id }}'}]}"
    first = """{prompt: '{"o": {"items": [{"id": 7}]}}', save: {id: {json: 'o.items[0].id'}}}"""
    spec(f"history: [{{user: u}}, {{agent: g}}], turns: [{first}, {second}]")
    assert cli("run").code == 0
    earlier = [{"role": "userMessage", "content": "u"}, {"role": "apiMessage", "content": "g"}]
    assert [(heard.question[:4], heard.body["history"]) for heard in agent.posts] == [
        ('{"o"', earlier),
        ("is 7", earlier),
    ]


def test_pauses(cli, demo):
    spec(
        "name: unexpected, prompt: a, expect: [not_empty]",
        "name: expected, prompt: a, expect: [waits_for_approval, all_nodes_finished]",
        "name: answered, turns: [{prompt: a}, {approve: yes}], expect: [{visits: Pay}]",
        f"name: none, chatflow: {flow(1)}, turns: [{{prompt: a}}, {{approve: true}}], expect: [not_empty]",
        chatflow=6,
    )
    cli("run --json out.json")
    assert statuses() == ["FAIL", "PASS", "PASS", "FAIL"]


def test_a_misspelt_node_is_an_error_or_listed_as_not_verified(cli, agent):
    spec("prompt: Hello, expect: [{never_visits: Biling}]", chatflow=5)
    done = cli("run --host demo")
    assert done.code == 3
    assert 'did you mean "Billing"?' in done.out
    agent.answer = lambda _: {"text": "Hi", "agentFlowExecutedData": [{"nodeLabel": "Start", "status": "FINISHED"}]}
    done = cli("run")
    assert done.code == 0
    assert 'Not verified: no case visited "Biling"' in done.out


@pytest.mark.parametrize(
    "answers, status, flaky", [("aaaaz", "PASS", 1), ("aaaa!", "PASS", 0), ("aaaz!", "ERROR", 1), ("aazz!", "FAIL", 1)]
)
def test_repeats(cli, agent, answers, status, flaky):
    waiting = iter(answers)
    agent.answer = lambda _: Raw(b"{}", 500) if (answer := next(waiting)) == "!" else answer
    numbered(f"repeat: 5, must_pass: 4, {PASS}")
    done = cli("run --json out.json")
    assert (statuses(), report()["summary"]["flaky"]) == ([status], flaky)
    assert f"{answers.count('a')} of 5" in done.out


def test_max_calls_counts_retries_and_the_rest_is_not_run(cli, agent):
    count = itertools.count()
    agent.answer = lambda _: "a" if next(count) else Raw(b"", 429, headers=(("Retry-After", 0),))
    numbered(*[PASS] * 20)
    done = cli("run --max-calls 6 -j1 --json out.json")
    assert (done.code, len(agent.posts), statuses()) == (
        3,
        6,
        ["PASS"] * 5 + ["ERROR"] * 15,
    )
    assert "15 cases not run" in done.out
    assert (cli("run --resume").code, len(agent.posts)) == (0, 21)
    cli("run --max-calls 7 -j16")
    assert len(agent.posts) == 28


def test_unknown_usage_stays_null(cli, agent):
    numbered(PASS)
    cli("run --json out.json")
    cases = report()["summary"]["cases"]
    assert cases["tokens"]["sum"] is cases["cost"]["sum"] is cases["tokens"]["mean"] is None


@pytest.mark.parametrize("prompts", [("secret", "b", "c"), ("a", "secret", "c"), ("a", "b", "secret")])
def test_always_checks_every_turn(cli, agent, prompts):
    turns = ", ".join(f"{{prompt: {prompt}}}" for prompt in prompts)
    spec(f"turns: [{turns}]", top="always: [{not_contains: secret}]")
    assert cli("run").code == 1
    assert agent.posts[-1].question == "secret"


@pytest.mark.parametrize("answers, code", [("aaz", 1), ("aaa", 0)])
def test_the_repeat_flag_keeps_the_share_that_must_pass_and_rounds_it_up(cli, agent, answers, code):
    waiting = iter(answers)
    agent.answer = lambda _: next(waiting)
    numbered(f"repeat: 5, must_pass: 4, {PASS}")
    assert cli("run --repeat 3").code == code
    assert len(agent.posts) == 3
