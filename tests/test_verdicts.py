"""The four statuses, the exit codes, repeats, gates and budgets."""

import itertools
import time
from pathlib import Path

import pytest
from support import Raw, flow, report, spec, statuses, write

from forjinn_spec.analysis.stats import sign_test, spread, wilson

PASS, FAIL = "expect: [{contains: a}]", "expect: [{contains: z}]"


def numbered(*bodies):
    return spec(*(f"name: n{n}, prompt: a{n}, {body}" for n, body in enumerate(bodies)))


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
    assert done.code == 0 and "warning: expected" in done.out and "waits for the new flow" in done.out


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
    assert done.code == 3 and 'did you mean "Billing"?' in done.out
    agent.answer = lambda _: {"text": "Hi", "agentFlowExecutedData": [{"nodeLabel": "Start", "status": "FINISHED"}]}
    done = cli("run")
    assert done.code == 0 and 'Not verified: no case visited "Biling"' in done.out


def test_an_outage_cannot_meet_a_gate(cli, agent):
    agent.answer = lambda heard: "a" if heard.question < "a4" else time.sleep(10)
    numbered(*[PASS] * 10)
    done = cli("run --timeout 3 -j10 --min-pass-rate 0.9 --json out.json --markdown out.md --html out.html")
    assert done.code == 3 and "4 passed, 6 errors, of 10" in done.out
    assert not any(
        "NaN" in text for text in (done.out, *(Path(f"out.{end}").read_text("utf-8") for end in ("json", "md", "html")))
    )
    agent.answer = lambda heard: "a" if heard.question < "a4" else Raw(b"{}", 500)
    for gate in ("--min-pass-rate 0.9", "--fail-under overall=0.9", "--fail-under contains.avg_score=0.9"):
        assert cli("run --max-error-rate 1", gate).code == 1
    assert cli("run --max-error-rate 0.6 --min-pass-rate 0.4").code == 0


def test_no_average_hides_a_case_that_always_fails(cli, agent):
    numbered(*[f"repeat: 5, must_pass: 4, {PASS}"] * 19, f"repeat: 5, must_pass: 4, {FAIL}")
    done = cli("run --json out.json")
    assert (done.code, statuses().count("FAIL"), len(agent.posts)) == (1, 1, 100) and "0 of 5" in done.out


@pytest.mark.parametrize(
    "answers, status, flaky", [("aaaaz", "PASS", 1), ("aaaa!", "PASS", 0), ("aaaz!", "ERROR", 1), ("aazz!", "FAIL", 1)]
)
def test_repeats(cli, agent, answers, status, flaky):
    waiting = iter(answers)
    agent.answer = lambda _: Raw(b"{}", 500) if (answer := next(waiting)) == "!" else answer
    numbered(f"repeat: 5, must_pass: 4, {PASS}")
    done = cli("run --json out.json")
    assert (statuses(), report()["summary"]["flaky"]) == ([status], flaky) and f"{answers.count('a')} of 5" in done.out


@pytest.mark.parametrize(
    "gate, code",
    [
        ("", 1),
        ("--min-pass-rate 0.75", 0),
        ("--min-pass-rate 76%", 1),
        ("--fail-under cases=0.75", 0),
        ("--fail-under overall=0.8", 0),
        ("--fail-under overall=0.81", 1),
        ("--fail-under not_empty=1", 0),
        ("--fail-under contains.pass_rate=0.8", 1),
        ("--fail-under tag:core=1", 0),
        ("--fail-under tag:core=1 --fail-under tag:edge=0.5", 1),
        ("--fail-under contians=0.5", 2),
        ("--fail-under faithful=0.5", 2),
        ("--fail-under tag:none=0.5", 2),
        ("--fail-under overall.mean=0.5", 2),
    ],
)
def test_gates(cli, agent, gate, code):
    numbered(PASS, f"tags: core, {PASS}", PASS, "tags: edge, expect: [{contains: z}, not_empty]")
    done = cli("run", gate)
    assert (done.code, len(agent.posts)) == (code, 0 if code == 2 else 4)
    assert code == 2 or (("Gate" in done.out) == bool(gate) and "95% interval 30.1% to 95.4%" in done.out)


def test_max_calls_counts_retries_and_the_rest_is_not_run(cli, agent):
    count = itertools.count()
    agent.answer = lambda _: "a" if next(count) else Raw(b"", 429, headers=(("Retry-After", 0),))
    numbered(*[PASS] * 20)
    done = cli("run --max-calls 6 -j1 --json out.json")
    assert (done.code, len(agent.posts), statuses()) == (
        3,
        6,
        ["PASS"] * 5 + ["ERROR"] * 15,
    ) and "15 cases not run" in done.out
    assert (cli("run --resume").code, len(agent.posts)) == (0, 21)
    cli("run --max-calls 7 -j16")
    assert len(agent.posts) == 28


def test_choosing_cases(cli, agent):
    numbered(f"tags: x, {PASS}", PASS, FAIL, PASS)
    assert "left out 2 cases" in cli("run --max-cases 2").out
    assert "of 1" in cli("run --tag x").out and "of 1" in cli("run -k N3").out
    done = cli("run --fail-fast -j1 --json out.json")
    assert (done.code, statuses()) == (1, ["PASS", "PASS", "FAIL", "ERROR"])
    assert cli("list --tag x").out.startswith("specs/a.yaml:4  n0")


def test_a_dry_run_sends_and_writes_nothing(cli, agent):
    spec("turns: [{prompt: one}, {prompt: two}], repeat: 3, expect: [{judge: x}]")
    old = write("out.xml", "old")
    done = cli("run --dry-run --junit out.xml")
    assert (done.code, agent.heard, old.read_text(), Path(".forjinn").exists()) == (0, [], "old", False)
    assert "6 calls" in done.out and '"two"' in done.out and "3 checks" in done.out


def test_unknown_usage_stays_null(cli, agent):
    numbered(PASS)
    cli("run --json out.json")
    cases = report()["summary"]["cases"]
    assert cases["tokens"]["sum"] is cases["cost"]["sum"] is cases["tokens"]["mean"] is None


def test_statistics_against_known_values():
    assert wilson(8, 10) == pytest.approx((0.4902, 0.9433), abs=1e-4)
    assert (sign_test(6, 0), sign_test(1, 1), sign_test(2, 8)) == (0.03125, 1, pytest.approx(0.109375))
    found = spread([*range(1, 21), None])
    assert (found.sum, found.mean, found.p50, found.p95, found.max) == (None, 10.5, 10, 19, 20)
