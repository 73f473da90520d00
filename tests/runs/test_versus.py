"""run --versus: the sides, their verdict, their recordings and their reports."""

import signal
import sys
import threading
from pathlib import Path

import pytest
from support import Raw, flow, junit_cases, report, statuses, write

VERSUS = "run --versus it=new"


def project(*prompts, settings=""):
    write("forjinn.yaml", f"chatflows: {{it: {flow(1)}, new: {flow(2)}, idle: {flow(3)}}}\n{settings}")
    cases = "".join(f"  - {{prompt: '{prompt}', expect: [{{contains: good}}]}}\n" for prompt in prompts)
    write("specs/a.yaml", f"chatflow: it\ncases:\n{cases}")


def word_of_flow(heard):
    """The first flow answers with the prompt's first word, and the second flow with its second."""
    word = heard.question.split()[int(heard.path[-1]) - 1]
    return Raw(b"{}", 500) if word == "crash" else f"It is {word}"


@pytest.fixture
def flows(agent):
    agent.answer = word_of_flow
    return agent


@pytest.mark.parametrize(
    ("prompt", "flags", "code", "said"),
    [
        ("good good", "", 0, "The same verdict as on A in 2 cases"),
        ("good bad", "", 1, "1 case failed that passed on A"),
        ("bad bad", "", 1, "1 case failed as on A"),
        ("bad good", "", 0, "A (current) would fail by itself"),
        ("crash good", "", 3, "On A (current), 1 case ended in an error"),
        ("good crash", "", 3, "On B (it=new), 1 case ended in an error"),
        ("good bad", "--min-pass-rate 0.5", 0, "the gates allow 1 failed case"),
        ("good bad", "--min-pass-rate 0.9", 1, "1 gate missed"),
        ("good crash", "--max-error-rate 0.5", 0, "the gates allow 1 error"),
        ("good bad", "--repeat 2", 1, "FAIL 0/2 ~"),
        ("good bad", "--repeat 4", 1, "1 case passed every attempt on one side and none on the other"),
        ("good bad", "-k always", 0, "in 1 case"),
    ],
)
def test_the_verdict(cli, flows, prompt, flags, code, said):
    project("good good always", prompt)
    done = cli(VERSUS, flags)
    assert done.code == code, done.out
    assert said in done.out


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ("--versus stagin", 'no environment called "stagin"'),
        ("--versus staging", 'the same as the side "current"'),
        ("--versus it=it", 'the same as the side "current"'),
        (f"--versus it=new --versus it={flow(2)}", 'the same as the side "it=new"'),
        ("--versus idle=new", '--versus idle=new: no case here uses the alias "idle"'),
        ("--versus ti=new", 'there is no alias "ti"'),
        ("--versus it=new --versus it=gone.json", "gone.json"),
        ("--versus it=new --versus keyed", "OTHER_KEY is not set"),
        ("--versus it=new --resume", "--resume cannot"),
        ("--versus it=new --shard 1/2", "--shard cannot"),
        ("--versus it=new --watch", "--watch cannot"),
        ("--only-differences", "does nothing without --versus"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_sent(cli, flows, flags, said):
    keyed = f"{{chatflows: {{it: {{id: {flow(4)}, api_key_env: OTHER_KEY}}}}}}"
    project("good good", settings=f"environments: {{staging: {{jobs: 1}}, keyed: {keyed}}}")
    done = cli("run", flags)
    assert done.code == 2
    assert said in done.out
    assert flows.heard == []


def test_a_key_goes_only_to_its_own_host(cli, flows, serve, monkeypatch):
    staging = serve("good")
    for variable in ("FORJINN_API_KEY", "FORJINN_TOKEN", "STAGING_KEY"):
        monkeypatch.setenv(variable, f"value-of-{variable}")
    project("good", settings=f"environments: {{staging: {{host: '{staging.url}'}}}}")
    assert "would be sent to both" in cli("run --versus staging").out
    own = f"chatflows: {{it: {{id: {flow(1)}, api_key_env: STAGING_KEY}}}}"
    project("good", settings=f"environments: {{staging: {{host: '{staging.url}', {own}}}}}")
    assert cli("run --versus staging").code == 0
    assert "value-of-STAGING_KEY" in str(staging.posts)
    assert "value-of-FORJINN" not in str(staging.heard)
    assert "value-of-STAGING_KEY" not in str(flows.heard)


def test_cases_are_matched_although_variables_change_their_names(cli, flows):
    project("{{ word }}", "other", settings="vars: {word: good}\nenvironments: {second: {vars: {word: bad}}}")
    done = cli("run --versus second -k good")
    assert "1 case failed that passed on A" in done.out


def test_the_budget_covers_all_sides(cli, flows):
    project("good good 1", "good good 2")
    assert "covers all the sides" in cli(VERSUS, "--max-calls 3 --dry-run").out
    assert cli(VERSUS, "--max-calls 3 --json out.json").code == 3
    assert len(flows.posts) == 3
    assert [report(name)["run"]["calls"] for name in ("out.json", "out.2.json")] == [2, 1]


def test_each_side_replays_its_own_recordings(cli, flows):
    project("good bad")
    cli(VERSUS, "--record")
    assert cli(VERSUS, "--replay").code == 1
    assert cli("run --replay").code == 0
    assert cli(f"run --replay --chatflow it={flow(2)}").code == 1
    assert len(flows.posts) == 2


def test_what_an_environment_recorded_replays_without_its_flag(cli, flows):
    project("good", settings="environments: {staging: {timeout: 30}}")
    cli("run --record")
    flows.answer = lambda heard: "bad"
    cli("run --record --env staging")
    assert cli("run --replay").code == 1


def test_no_other_recording_answers_for_a_side(cli, flows):
    project("good", settings="environments: {staging: {timeout: 30}}")
    cli("run --record")
    assert cli("run --replay --versus staging").code == 3


def test_a_second_flow_does_not_overwrite_the_first(cli, flows):
    project("good bad")
    for number in (1, 2, 1, 2):
        cli(f"run --record --chatflow {flow(number)}")
    assert cli(f"run --replay --chatflow {flow(1)}").code == 0
    assert cli(f"run --replay --chatflow {flow(2)}").code == 1
    assert len(list(Path("recordings/cases").glob("*/*.json"))) == 2


def test_later_commands_mean_the_first_side(cli, flows):
    project("good bad")
    cli(VERSUS, "--name nightly")
    for run in ("last", "nightly"):
        cli(f"report {run} --one-side --json out.json")
        assert statuses() == ["PASS"]
    assert "[side: it=new]" in cli("history").out
    assert "none failed" in cli("run --failed").out
    assert "cannot be resumed" in cli("run --resume").out
    assert cli("run --chatflow it=new --baseline last").code == 1


def test_a_trend_passes_over_the_other_sides(cli, flows):
    project("good bad")
    for command in ("run", "run", VERSUS):
        cli(command)
    assert cli("trend --exit-on-regression").code == 0


def test_the_reports(cli, flows):
    project("good <b>bad", "bad good", "good good")
    cli(VERSUS, "--junit out.xml --html out.html --markdown out.md --csv out.csv --only-differences")
    failed = [case.get("classname") for case in junit_cases() if case.find("failure") is not None]
    assert failed == ["[it=new] specs/a.yaml"]
    assert len({(case.get("classname"), case.get("name")) for case in junit_cases()}) == 6
    assert "It is <ins>&lt;b&gt;bad</ins>" in Path("out.html").read_text("utf-8")
    assert "Not shown: 1 case" in Path("out.md").read_text("utf-8")
    assert "It is <b>bad" in Path("out.2.csv").read_text("utf-8")
    cli("report --html again.html --only-differences")
    assert Path("again.html").read_bytes() == Path("out.html").read_bytes()


def test_public_reports_hold_nothing_that_was_said(cli, flows):
    project("good private")
    done = cli(VERSUS, "--public --junit o.xml --html o.html --markdown o.md --json o.json --csv o.csv")
    texts = [done.out, *(path.read_text("utf-8") for path in Path().glob("o.*"))]
    assert len(texts) == 8
    assert [text for text in texts if "good private" in text or "is private" in text] == []


@pytest.mark.parametrize(("worse", "said"), [(5, "could be chance"), (6, "very likely worse")])
def test_whether_it_could_be_chance(cli, flows, worse, said):
    project(*(f"good bad {number}" for number in range(worse)))
    assert said in cli(VERSUS).out


@pytest.mark.skipif(sys.platform == "win32", reason="it sends a signal")
def test_ctrl_c_stores_every_side(cli, flows, spawn):
    asked = threading.Event()
    done = threading.Event()
    flows.answer = lambda heard: (asked.set(), done.wait(30), "good")[-1]
    project("good good")
    process = spawn(f"{VERSUS} --json out.json")
    assert asked.wait(30)
    process.send_signal(signal.SIGINT)
    assert process.wait(30) == 130
    done.set()
    assert statuses("out.2.json") == ["ERROR"]
    assert len(flows.posts) == 1
    assert "Interrupted." in cli("report").out


def test_no_report_advises_to_resume(cli, flows):
    project("good good one", "good good two")
    out = cli(VERSUS, "-v --max-calls 3 --junit r.xml --json r.json --csv r.csv").out
    for text in (out, *(Path(name).read_text("utf-8") for name in ("r.xml", "r.2.json", "r.2.csv"))):
        assert "--resume" not in text
        assert "with --versus again" in text


def test_the_file_of_a_side_is_not_another_report(cli, flows):
    project("good good")
    assert cli(VERSUS, "--json r.json --html r.2.json").code == 2


def test_failed_says_that_it_looks_at_the_first_side(cli, flows):
    project("good bad")
    cli(VERSUS)
    assert "only at side A" in cli(VERSUS, "--failed").out
