"""Runs with `--jobs auto`, and pauses after a rate limit."""

import itertools
import json
import threading
import time
from pathlib import Path

import pytest
from support import Raw, flow, spec, statuses, write
from support.runs import hundred
from support.threads import limit_threads

import forjinn_spec
from forjinn_spec.http import crowding
from forjinn_spec.http.traffic import Traffic
from forjinn_spec.http.transport import Network, Server
from forjinn_spec.model import Cause, NoVerdict

SETTLED = "--jobs auto settled on"


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(crowding, "_SHORTEST_PAUSE_SECONDS", 0.01)
    monkeypatch.setattr(forjinn_spec.limits, "TURNED_AWAY_MILLISECONDS", 60_000)


def refusal(status, wait=None):
    return Raw(b"full", status, "text/plain", () if wait is None else (("Retry-After", wait),))


class Small:
    """An agent with one place. Its first answer waits until it has turned another prompt away."""

    def __init__(self, refusal, answer=lambda heard: "ok"):
        self.refusal = refusal
        self.answer = answer
        self.place = threading.Lock()
        self.has_refused = threading.Event()
        self.ran = []

    def __call__(self, heard):
        if not self.place.acquire(blocking=False):
            self.has_refused.set()
            return self.refusal
        self.has_refused.wait(10)
        time.sleep(0.02)
        self.ran.append(heard.body.get("question"))
        self.place.release()
        return self.answer(heard)


@pytest.mark.parametrize(
    "full, flags", [(refusal(429), "--retries 0"), (refusal(429, 0), "--retries 0"), (refusal(503), "")]
)
def test_a_full_server_costs_no_error_and_no_call(cli, agent, full, flags):
    agent.answer = small = Small(full)
    hundred(10)
    done = cli(f"run --jobs auto --max-calls 10 {flags}")
    assert done.code == 0, done.out
    assert sorted(map(int, small.ran)) == list(range(10))
    assert ("tools may have run twice" in done.out) == (full.status == 503)
    assert SETTLED in done.out


def test_a_resent_503_is_in_every_report_and_on_the_page(cli, agent, client):
    agent.answer = Small(refusal(503))
    hundred(4)
    cli("run --jobs auto --public --markdown out.md --html out.html --junit out.xml --json out.json")
    for name in ("out.md", "out.html", "out.xml"):
        assert Path(name).read_text("utf-8").count("tools may have run twice") == 1, name
    report = json.loads(Path("out.json").read_text("utf-8"))
    screen = client.get(f"/runs/{report['run']['id']}").text
    assert "tools may have run twice (to prevent that, ask whoever set up forjinn-spec to set how many" in screen


def test_only_the_cases_that_were_resent_get_the_note(cli, agent):
    agent.answer = Small(refusal(503))
    hundred(10)
    cli("run --jobs auto --json out.json")
    asked = [heard.body["question"] for heard in agent.posts]
    attempts = [result["attempts"][0] for result in json.loads(Path("out.json").read_text("utf-8"))["results"]]
    noted = {each["turns"][0]["prompt"] for each in attempts if "HTTP 503" in json.dumps(each["notes"])}
    assert noted == {question for question in asked if asked.count(question) > 1}


def test_a_full_judge_costs_no_error(cli, agent, serve):
    verdict = {"choices": [{"message": {"content": '{"reason": "fine", "pass": true}'}, "finish_reason": "stop"}]}
    judge = serve(Small(refusal(429), lambda heard: verdict))
    write("forjinn.yaml", f"jobs: auto\njudge: {{openai: {{base_url: '{judge.url}/v1', model: m}}}}")
    spec(*(f"name: n{n}, prompt: {n}, expect: [{{judge: It is kind}}]" for n in range(6)))
    done = cli("run --retries 0")
    assert judge.answer.has_refused.is_set()
    assert "429" not in done.out


def test_a_connection_that_is_refused_while_another_is_served_is_tried_again(cli, agent, monkeypatch):
    import urllib3

    connect = urllib3.util.connection.create_connection
    refused = threading.Event()
    number = itertools.count()

    def refuse_one(*arguments, **options):
        if next(number) == 2:
            while not agent.posts:
                time.sleep(0.01)
            refused.set()
            raise ConnectionRefusedError
        return connect(*arguments, **options)

    monkeypatch.setattr(urllib3.util.connection, "create_connection", refuse_one)
    agent.answer = lambda heard: "ok" if refused.wait(10) else "no"
    hundred(4)
    assert cli("run --jobs auto --retries 0").code == 0


def test_a_503_is_not_sent_again_when_the_server_answers_nothing_else(cli, agent):
    agent.answer = lambda heard: refusal(503)
    hundred(6)
    assert cli("run --jobs auto").code == 3
    assert len(agent.posts) == 6


@pytest.mark.parametrize("flags, milliseconds", [("--jobs 4", 60_000), ("-j auto", 0), ("-j auto --retries 0", 60_000)])
def test_a_503_is_not_sent_again_with_fixed_jobs_or_late_or_without_retries(
    cli, agent, monkeypatch, flags, milliseconds
):
    monkeypatch.setattr(forjinn_spec.limits, "TURNED_AWAY_MILLISECONDS", milliseconds)
    agent.answer = Small(refusal(503))
    hundred(4)
    assert cli(f"run {flags}").code == 3
    assert len(agent.posts) == 4


def test_a_rate_limit_that_lets_nothing_through_is_an_error(cli, agent):
    agent.answer = lambda heard: refusal(429, 0)
    hundred(3)
    assert "after 3 attempts" in cli("run --jobs auto").out
    assert len(agent.posts) == 9


def test_a_really_slow_answer_still_fails_and_is_sent_once(cli, agent):
    agent.answer = lambda heard: time.sleep(0.02) or "ok"
    spec(*(f"name: n{n}, prompt: {n}, expect: [{{max_seconds: 0.01}}]" for n in range(3)))
    cli("run --jobs auto --json out.json")
    assert statuses() == ["FAIL"] * 3
    assert len(agent.posts) == 3


def test_each_server_has_a_limit_of_its_own(cli, agent, serve):
    model = serve({"choices": [{"message": {"content": "ok"}, "finish_reason": "stop"}]})
    write("forjinn.yaml", f"agents: {{m: {{openai: {{base_url: '{model.url}/v1', model: m}}}}}}")
    write("specs/b.yaml", "agent: m\ncases: [{prompt: a, expect: [not_empty]}]")
    spec("prompt: a, expect: [not_empty]")
    (line,) = [line for line in cli("run --jobs auto").out.splitlines() if SETTLED in line]
    assert line.count("at once on 127.0.0.1") == 2


def test_a_function_is_not_probed(cli):
    write("bot.py", "def answer(prompt):\n    return 'ok'")
    write("forjinn.yaml", "jobs: auto\nagents: {f: {python: {function: 'bot.py:answer', one_at_a_time: true}}}")
    write("specs/a.yaml", "agent: f\ncases: [{prompt: a, repeat: 9, expect: [not_empty]}]")
    done = cli("run")
    assert done.code == 0
    assert SETTLED not in done.out


def test_a_replay_is_not_probed(cli, agent):
    spec("prompt: a, expect: [not_empty]")
    cli("run --record")
    done = cli("run --replay --jobs auto")
    assert done.code == 0
    assert SETTLED not in done.out


@pytest.mark.parametrize("available", [0, 3])
def test_few_threads_need_no_warning(cli, agent, monkeypatch, available):
    agent.answer = lambda heard: "ok"
    hundred(10)
    limit_threads(monkeypatch, available)
    done = cli("run --jobs auto")
    assert done.code == 0
    assert "fewer" not in done.out


def test_fail_fast_starts_no_more_cases(cli, agent):
    agent.answer = lambda heard: "no"
    hundred(100)
    assert "--fail-fast" in cli("run --jobs auto --fail-fast").out
    assert len(agent.posts) < 50


def test_a_resumed_run_keeps_auto(cli, agent):
    agent.answer = lambda heard: "ok"
    hundred(6)
    cli("run --jobs auto --max-calls 2")
    done = cli("run --resume --max-calls 9")
    assert done.code == 0
    assert SETTLED in done.out


def test_the_api_takes_auto_and_refuses_other_words(agent):
    spec("prompt: a, expect: [not_empty]")
    assert forjinn_spec.run("specs", jobs="auto").passed
    with pytest.raises(forjinn_spec.Refused, match="or auto"):
        forjinn_spec.run("specs", jobs="many")


@pytest.mark.parametrize("value", ["many", "0", "1001", "1.5", "automatic"])
def test_other_values_are_refused(cli, agent, value):
    spec("prompt: a, expect: [not_empty]")
    assert cli(f"run --jobs {value}").code == 2
    write("forjinn.yaml", f"jobs: {value}")
    assert cli("run").code == 2


def test_a_new_project_has_auto(cli):
    cli("init")
    assert "\njobs: auto\n" in Path("forjinn.yaml").read_text("utf-8")


def test_a_rate_limit_pauses_every_request_to_that_flow_and_no_other(agent):
    """The pause is a minute long, and only a stop ends it."""
    agent.answer = lambda heard: refusal(429, 60) if flow(1) in heard.path else "ok"
    network = Network(retries=0)
    server = Server(agent.url, network)
    with pytest.raises(NoVerdict, match="limiting the rate"):
        server.send(f"/{flow(1)}", {}, 5, b"")
    assert server.send(f"/{flow(2)}", {}, 5, b"").body()
    threading.Timer(0.05, network.calls.stopped.set).start()
    with pytest.raises(NoVerdict) as stopped:
        server.send(f"/{flow(1)}", {}, 5, b"")
    assert stopped.value.cause is Cause.NOT_RUN
    assert len(agent.posts) == 2


def test_a_rate_limit_lasts_until_its_own_flow_is_let_through_or_nothing_asks_it():
    now = [0]
    traffic = Traffic(threading.Event(), clock=lambda: now[0])
    lasted = []
    for now[0], answering in [(0, "other"), (60, "other"), (160, "flow"), (170, "other"), (400, "other")]:
        lasted.append(traffic.note_rate_limit("flow"))
        traffic.enter(answering)
        traffic.leave(answering, 200, is_call=True)
    assert lasted == [0, 60, 160, 0, 0]


@pytest.mark.parametrize("served, seconds, is_excused", [(0, 0, False), (1, 60, True), (1, 61, False)])
def test_a_rate_limit_is_waited_out_only_after_an_answer_and_for_a_minute(served, seconds, is_excused):
    now = [0]
    traffic = Traffic(threading.Event(), clock=lambda: now[0])
    traffic.served = served
    traffic.note_rate_limit("flow")
    now[0] = seconds
    assert crowding.Crowding(traffic, "flow", 2).excuses_status(429, {}, b"", 0) is is_excused


def test_a_rate_limit_that_never_lifts_costs_the_other_cases_no_wait(cli, agent, monkeypatch):
    monkeypatch.setattr(forjinn_spec.limits, "RATE_LIMITED_SECONDS", -1)
    agent.answer = lambda heard: refusal(429, 60)
    hundred(6)
    done = cli("run --jobs auto")
    assert (done.code, len(agent.posts)) == (3, 6)
    assert "has let nothing through" in done.out


def test_a_503_after_the_proxy_passed_the_prompt_on_is_not_sent_again(cli, agent):
    said = b"upstream connect error or disconnect/reset before headers. reset reason: connection termination"
    agent.answer = Small(Raw(said, 503, "text/plain"))
    hundred(4)
    assert cli("run --jobs auto").code == 3
    assert len(agent.posts) == 4


@pytest.mark.parametrize(
    "check, known, first",
    [("not_empty", None, 4), ("{max_seconds: 5}", None, 1), ("{max_seconds: 5}", 2, 2), ("{max_seconds: 5}", 0.1, 4)],
)
def test_it_starts_with_fewer_when_a_case_may_come_near_its_time_limit(cli, agent, monkeypatch, check, known, first):
    agent.answer = lambda heard: refusal(500)  # So that it learns nothing.
    spec(f"name: n, prompt: a, expect: [{check}]", "name: other, prompt: b, expect: [not_empty]")
    durations = {"specs/a.yaml::n": known} if known else {}
    monkeypatch.setattr("forjinn_spec.runs.running.last_durations", lambda *arguments: durations)
    assert f"{SETTLED} {first} case" in cli("run --jobs auto").out
