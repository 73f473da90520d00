"""Baselines, comparisons and trends."""

from support import Raw, report, spec
from support.runs import hundred, passing


def test_baselines(cli, agent):
    hundred(10)
    passing(agent, 9)
    cli("run --name main --min-pass-rate 0.9 --json base.json")
    passing(agent, 7)
    assert cli("run --name main --min-pass-rate 0.9").code == 1
    for baseline in ("main", "base.json", report("base.json")["run"]["id"]):
        assert [cli("run --baseline", baseline, more).code for more in ("", "--tolerance 0.1", "--tolerance 0.2")] == [
            1,
            1,
            0,
        ]
    assert [cli("run --baseline base.json --json base.json").code for _ in range(2)] == [1, 1]
    agent.answer = lambda _: Raw(b"{}", 500)
    cli("run --name outage")
    assert cli("run --baseline outage").code == 2


def test_compare(cli, agent):
    def run(name, answers):
        agent.answer = lambda heard: answers[heard.question]
        spec(*(f"prompt: {case}, expect: [{{levenshtein: ok ok}}]" for case in answers))
        cli("run --name", name)

    many = [f"w{n}" for n in range(8)]
    run("a", {"up": "no", "broken": "ok ok", "gone": "ok ok", "drifting": "ok ok"} | dict.fromkeys(many, "ok ok"))
    run(
        "b",
        {"up": "ok ok", "broken": Raw(b"{}", 500), "fresh": "ok ok", "drifting": "ok ox"} | dict.fromkeys(many, "no"),
    )
    out = cli("compare a b").out
    for words in ("Regressed (8)", "Improved (1)", "Errored (1)", "New (1)", "Removed (1)", "levenshtein 1.00 → 0.80"):
        assert words in out
    assert "unlikely to be chance" in out
    assert "p = 0.0391" in out


def test_a_slow_slip_is_caught_above_its_threshold(cli, agent):
    spec(f"prompt: a, expect: [not_empty, {{levenshtein: {{reference: {'x' * 100}, at_least: 0.7}}}}]")
    for number, score in enumerate((91, 85, 79, 73)):
        agent.answer = lambda _, score=score: "x" * score
        assert cli(f"run --json reports/{9 - number}.json").code == 0
    for source in ("", "reports"):
        done = cli("trend --window 10 --exit-on-regression", source)
        assert done.code == 1
        assert "-0.060  REGRESSION  0.91 0.85 0.79 0.73" in done.out
    assert cli("trend").code == 0
    cli("run")
    assert cli("trend --window 2 --exit-on-regression").code == 0
