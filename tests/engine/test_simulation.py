"""Simulated users."""

import json
from pathlib import Path

import pytest
from support import chat_reply, spec, statuses
from support.judges import asked


@pytest.mark.parametrize("turns, code", [(3, 0), (1, 1)])
def test_a_simulated_user(cli, judge, agent, turns, code):
    def user(heard):
        said = asked(heard).count("User: ")
        return chat_reply(
            json.dumps({"reason": "so", "verdict": "yes" if said == 2 else "no", "message": f"word {said}"})
        )

    judge.answer = user
    spec(f"simulate: {{goal: Get a refund, persona: frustrated, max_turns: {turns}}}, expect: [{{contains: word}}]")
    assert cli("run --html out.html --record").code == code == cli("run --replay").code
    assert [heard.question for heard in agent.posts] == ["word 0", "word 1"][:turns]
    assert "Get a refund" in asked(judge.posts[0])
    assert "Annoyed" in asked(judge.posts[0])
    assert "Simulated user</small>word 0" in Path("out.html").read_text("utf-8")


def test_a_simulation_without_a_judge_never_passes(cli, agent):
    spec("turns: [{prompt: a, expect: [not_empty]}, {simulate: {goal: x}}]")
    assert (cli("run --allow-skips --json out.json").code, statuses()) == (3, ["SKIP"])
