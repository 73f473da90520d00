"""`calibrate` compares a judge with labels."""

import json

import pytest
from support import chat_reply, write
from support.judges import NO, YES, asked
from support.threads import limit_threads

from forjinn_spec.audit import calibration, calibration_report


def test_calibrate(cli, judge):
    rows = [("good", "pass")] * 8 + [("bad", "fail")] * 6 + [("good", "fail")] * 4 + [("bad", "pass")] * 2
    write(
        "l.csv",
        "Prompt;Answer;Check;Verdict\n" + "".join(f"q;{a} {n};judge: polite;{v}\n" for n, (a, v) in enumerate(rows)),
    )
    judge.answer = lambda heard: chat_reply(YES if "good " in asked(heard) else NO)
    done = cli("calibrate l.csv --min-agreement 0.7")
    assert done.code == 0
    assert cli("calibrate l.csv --min-agreement 0.71").code == 1
    for line in (
        "agreement          70% (95%",
        "accuracy  0.700 (95%",
        "kappa              0.400 (95%",
        "generous       4",
        "harsh          2",
        "row 16 of l.csv",
    ):
        assert line in done.out
    judge.answer = lambda _: chat_reply("?")
    assert cli("calibrate l.csv --min-agreement 0").code == 3
    assert "row 2 of bad.csv" in cli("calibrate", [write("bad.csv", "answer,check,verdict\na,refuses,perhaps\n")]).out


def test_calibrate_suggests_a_threshold_tried_on_other_rows(cli, judge):
    rows = [
        {"prompt": "q", "answer": f"n={n % 10}", "check": "completes_task", "score": (n % 10 >= 4) * 0.9}
        for n in range(30)
    ]
    write("l.jsonl", "\n".join(map(json.dumps, rows)))
    judge.answer = lambda heard: chat_reply(f'{{"score": {asked(heard).split("n=")[1][0]}}}')
    out = cli("calibrate l.jsonl").out
    assert "suggested at_least: 0.4" in out
    assert "1.000 on rows that it was not fitted to" in out


@pytest.mark.parametrize("available", [0, 1, 3])
def test_with_few_threads_each_row_gets_its_own_verdict(cli, judge, monkeypatch, available):
    rows = [f"q,good {number},judge: polite,pass\nq,bad {number},judge: polite,fail\n" for number in range(5)]
    write("l.csv", "prompt,answer,check,verdict\n" + "".join(rows))
    judge.answer = lambda heard: chat_reply(YES if "good " in asked(heard) else NO)
    limit_threads(monkeypatch, available)
    assert cli("calibrate l.csv --jobs 8 --min-agreement 1").code == 0
    assert len(judge.posts) == 10


def test_rows_that_all_agree_claim_no_certainty():
    pairs = [(True, True), (False, False)] * 6
    assert "no interval" in calibration_report._with_interval(pairs, calibration.kappa)
