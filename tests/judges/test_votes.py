"""Votes, named judges, and judge calls that run side by side."""

import threading
from functools import partial
from pathlib import Path

import pytest
from support import Raw, chat_reply, flow, report, spec, write
from support.judges import NO, ONE, YES, asked

from forjinn_spec import limits
from forjinn_spec.checks.subject import Entailment
from forjinn_spec.checks.voting import majority
from forjinn_spec.engine.side_by_side import SideBySide
from forjinn_spec.judges.local import LocalJudge
from forjinn_spec.model import Status, Verdict

VOTED = "{judge: {statement: The answer apologises, votes: 3}}"
STRICT = "{judge: {statement: The answer apologises, by: strict}}"
REPLIES = {"y": chat_reply(YES), "n": chat_reply(NO), "e": Raw(b"broken", 400)}


def case(*checks):
    return f"prompt: Sorry, expect: [{', '.join(checks)}]"


def verdicts():
    return report()["results"][0]["attempts"][0]["turns"][0]["verdicts"]


def voting(letters):
    def answer(heard):
        for number in (2, 3):
            if f"reading number {number}" in asked(heard):
                return REPLIES[letters[number - 1]]
        return REPLIES[letters[0]]

    return answer


@pytest.mark.parametrize(
    "letters, code, code_under_not, words",
    [
        ("yyy", 0, 1, "all 3 votes agree"),
        ("nyy", 0, 1, "split: 2 yes, 1 no; in vote 1"),
        ("ynn", 1, 0, "split: 1 yes, 2 no; in vote 1"),
        ("yey", 0, 1, "split: 2 yes, 1 without a verdict; in vote 2"),
        ("yne", 3, 3, "split: 1 yes, 1 no, 1 without a verdict"),
        ("yee", 3, 3, "broken"),
        ("nee", 3, 3, "broken"),
    ],
)
def test_a_majority_of_all_the_votes_decides(cli, judge, letters, code, code_under_not, words):
    judge.answer = voting(letters)
    spec(case(VOTED))
    assert cli("run --json out.json").code == code
    assert words in verdicts()[0]["found"]
    spec(case(f"{{not: {VOTED}}}"))
    assert cli("run").code == code_under_not


@pytest.mark.parametrize("scores, median", [((1, 0.2, 0.8), 0.8), ((0.9, 0.1, 0.4), 0.4), ((0.8, 1, 0.9), 0.9)])
def test_the_score_is_the_median(scores, median):
    votes = [Verdict(Status.PASS if score >= 0.7 else Status.FAIL, score=score) for score in scores]
    assert majority(votes).score == median


def test_a_skipped_vote_breaks_no_tie():
    votes = [Verdict(Status.PASS), Verdict(Status.FAIL), Verdict(Status.SKIP)]
    assert majority(votes).status is Status.ERROR


def test_votes_are_recorded_apart_and_the_first_is_the_plain_question(cli, judge):
    judge.answer = voting("nyy")
    spec(case(VOTED))
    assert cli("run --record").code == 0
    assert len({asked(heard) for heard in judge.posts}) == 3
    assert cli("run --replay").code == 0
    spec(ONE)
    assert cli("run --replay").code == 1
    assert len(judge.posts) == 3


@pytest.fixture
def strict(judge, serve):
    """A second judge, which says no."""
    server = serve(chat_reply(NO))
    add_settings(f"judges: {{strict: {{openai: {{base_url: '{server.url}/v1', model: m2}}}}}}")
    spec(case("{judge: The answer apologises}", STRICT))
    return server


@pytest.mark.parametrize(
    "option, words", [("votes: 2", "odd number"), ("votes: 11", "9"), ("by: strikt", 'did you mean "strict"')]
)
def test_a_wrong_option_is_refused(cli, strict, option, words):
    spec(case(f"{{judge: {{statement: x, {option}}}}}"))
    result = cli("run")
    assert result.code == 2
    assert words in result.out


def test_a_judges_name_cannot_be_a_path(cli, judge):
    write("forjinn.yaml", "judges: {../up: local}")
    assert "cannot be a judge's name" in cli("run").out


def test_a_named_judge_has_its_own_cache_and_recordings(cli, judge, strict):
    for flag in ("--record", "--replay"):
        cli(f"run {flag} --json out.json")
        assert [verdict["status"] for verdict in verdicts()] == ["PASS", "FAIL"]
    assert (len(judge.posts), len(strict.posts)) == (1, 1)


def test_a_named_judge_gets_only_its_own_key(cli, judge, strict, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "default-key-0001")
    cli("run")
    assert "authorization" not in strict.posts[0].headers
    monkeypatch.setenv("FORJINN_JUDGE_STRICT_API_KEY", "strict-key-0002")
    cli("run")
    assert strict.posts[1].headers["authorization"] == "Bearer strict-key-0002"
    assert judge.posts[1].headers["authorization"] == "Bearer default-key-0001"


def test_a_named_flow_on_the_agents_host_gets_the_agents_key(cli, agent, monkeypatch):
    monkeypatch.setenv("FORJINN_JUDGE_API_KEY", "another-hosts-key-0001")
    monkeypatch.setenv("FORJINN_API_KEY", "agent-key-0002")
    write("forjinn.yaml", f"judges: {{strict: {{chatflow: {flow(2)}}}}}")
    spec(case(STRICT))
    cli("run")
    keys = {heard.headers["authorization"] for heard in agent.posts if flow(2) in heard.path}
    assert keys == {"Bearer agent-key-0002"}


@pytest.fixture
def weighed(monkeypatch):
    """The model's name for each time that a local judge is asked. It supports only the claims that are passages."""
    models = []

    def weigh(local_judge, passages, claims, log):
        models.append(local_judge.model)
        return [Entailment(support=1.0 if claim in passages else 0.0, contradiction=0.0) for claim in claims]

    monkeypatch.setattr(LocalJudge, "weigh", weigh)
    return models


def graded(check, answer="The van is green."):
    return f"name: Van, given: {{answer: {answer}, sources: [The van is green.]}}, expect: [{check}]"


def add_settings(line):
    write("forjinn.yaml", f"{Path('forjinn.yaml').read_text()}\n{line}")


@pytest.mark.parametrize("answer, code", [("The van is green.", 0), ("The van is red.", 1)])
def test_a_named_judge_can_be_local(cli, judge, weighed, answer, code):
    add_settings("judges: {quick: local}")
    spec(graded("{faithful: {by: quick}}", answer))
    assert cli("run").code == code
    assert len(weighed) == 1
    assert not judge.posts


def test_the_default_judge_does_not_stand_in_for_a_named_local_one(cli, judge, weighed):
    add_settings("judges: {quick: local}")
    spec(case("{judge: {statement: The answer apologises, by: quick}}"))
    result = cli("run")
    assert result.code == 3
    assert "local judge cannot" in result.out
    assert not judge.posts


@pytest.mark.parametrize(
    "settings, options", [("judge: local", "votes: 3"), ("judges: {quick: local}", "votes: 3, by: quick")]
)
def test_the_local_judge_votes_once(cli, weighed, settings, options):
    write("forjinn.yaml", settings)
    spec(graded(f"{{faithful: {{{options}}}}}"))
    assert cli("run --json out.json").code == 0
    assert len(weighed) == 1
    assert "it voted once" in verdicts()[-1]["found"]


@pytest.mark.parametrize(
    "checks, flags, words",
    [
        (VOTED, "", "That is 3 votes"),
        (f"{{not: {VOTED}}}", "", "That is 3 votes"),
        (f"{VOTED}, {{judge: It rhymes}}", "--repeat 2", "That is 8 votes"),
    ],
)
def test_a_dry_run_counts_the_votes(cli, judge, checks, flags, words):
    spec(case(checks))
    assert words in cli(f"run --dry-run {flags}").out
    assert not judge.posts


def test_a_dry_run_without_votes_speaks_of_none(cli, judge):
    spec(ONE)
    out = cli("run --dry-run").out
    assert "The judge would decide 1 check" in out
    assert "vote" not in out


@pytest.mark.parametrize("budget, is_short", [(3, True), (4, False)])
def test_a_dry_run_holds_the_votes_against_the_budget(cli, judge, budget, is_short):
    spec(case(VOTED))
    assert ("cut the run short" in cli(f"run --dry-run --max-calls {budget}").out) == is_short


def test_a_dry_run_counts_no_calls_for_the_local_judge(cli):
    write("forjinn.yaml", "host: demo\njudge: local\n")
    spec(case("{faithful: {votes: 3}}"))
    assert "cut the run short" not in cli("run --dry-run --max-calls 1").out


def test_doctor_tries_each_judge(cli, strict):
    assert 'judge "strict": it gave' in cli("doctor").out


def test_the_budget_is_exact_across_votes_and_judges(cli, agent, judge, strict):
    spec(case(VOTED, "{judge: {statement: x, by: strict, votes: 5}}"))
    cli("run --max-calls 4")
    assert len(agent.posts) + len(judge.posts) + len(strict.posts) == 4


def test_checks_and_votes_are_asked_together_and_reported_in_order(cli, judge):
    all_have_asked = threading.Barrier(limits.JUDGE_CALLS_AT_ONCE)

    def answer(heard):
        all_have_asked.wait(timeout=30)
        return chat_reply(NO if "rhymes" in asked(heard) else YES)

    judge.answer = answer
    spec(case(VOTED, "not_empty", "{judge: It rhymes}"))
    cli("run --json out.json")
    found = [(verdict["check"], verdict["status"]) for verdict in verdicts()]
    assert found[-3:] == [("judge", "PASS"), ("not_empty", "PASS"), ("judge", "FAIL")]


def test_tasks_inside_tasks_share_the_bound():
    runner = SideBySide(2)
    both_are_busy = threading.Barrier(2)

    def outer():
        both_are_busy.wait(timeout=30)
        threads = runner.run_all([threading.get_ident] * 5)
        both_are_busy.wait(timeout=30)
        return threads

    first, second = runner.run_all([outer, outer])
    assert len({*first, *second}) == 2


def test_tasks_finish_when_no_thread_can_start(monkeypatch):
    def refuse(thread):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(threading.Thread, "start", refuse)
    assert SideBySide(4).run_all([partial(str, number) for number in range(3)]) == ["0", "1", "2"]
