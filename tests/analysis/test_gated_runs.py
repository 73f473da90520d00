"""Gates, from the command line to the exit code."""

import time
from pathlib import Path

import pytest
from support import Raw, statuses
from support.numbered import FAIL, PASS, numbered


def test_an_outage_cannot_meet_a_gate(cli, agent):
    agent.answer = lambda heard: "a" if heard.question < "a4" else time.sleep(10)
    numbered(*[PASS] * 10)
    done = cli("run --timeout 3 -j10 --min-pass-rate 0.9 --json out.json --markdown out.md --html out.html")
    assert done.code == 3
    assert "4 passed, 6 errors, of 10" in done.out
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
    assert (done.code, statuses().count("FAIL"), len(agent.posts)) == (1, 1, 100)
    assert "0 of 5" in done.out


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
