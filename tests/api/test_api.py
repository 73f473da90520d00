"""The Python API."""

from pathlib import Path

import pytest
from support import junit_cases

import forjinn_spec


def test_the_api(repository):
    assert len(forjinn_spec.load("specs/routing.yaml").cases) == 3
    outcome = forjinn_spec.run(Path("specs"), tags="routing", junit=Path("out.xml"))
    assert outcome.passed
    assert [result.status for result in outcome.results] == [forjinn_spec.Status.PASS] * len(junit_cases())
    assert not forjinn_spec.run("examples/failing")
    assert all(getattr(forjinn_spec, name) for name in forjinn_spec.__all__)


def test_results_are_frozen_values():
    reply = forjinn_spec.Reply("a")
    assert reply == forjinn_spec.Reply(answer="a") != forjinn_spec.Reply("b")
    assert repr(reply).startswith("Reply(answer='a', ")
    with pytest.raises(AttributeError):
        reply.answer = "b"
    for wrong in (
        lambda: forjinn_spec.Reply(anwser="a"),
        forjinn_spec.ToolCall,
        lambda: forjinn_spec.Reply("a", answer="b"),
    ):
        with pytest.raises(TypeError):
            wrong()
