"""Adapters for other frameworks' results."""

import json
from types import SimpleNamespace

import jsonschema
import pytest
from support import ROOT
from support.traces import ARGUMENTS

from forjinn_spec import adapters, expect

FRAMEWORKS = ROOT / "tests/fixtures/frameworks"


@pytest.mark.parametrize("name", ["langchain", "openai_agents", "autogen", "crewai", "mastra", "vercel_ai"])
def test_adapters_on_the_real_libraries_results(name):
    fixture = json.loads((FRAMEWORKS / f"{name}.json").read_text("utf-8"))
    trace = getattr(adapters, f"from_{name}")(fixture["result"], "Please refund order A-17")
    assert trace == fixture.get("trace_of_live_result", trace)
    jsonschema.validate(trace, json.loads((ROOT / "schemas/trace.schema.json").read_text("utf-8")))
    checks = """
        - starts_with: Here is what I found
        - tool_order: {calls: [lookup_order, issue_refund], exact: true}
        - calls_tool: {name: lookup_order, with: {order_id: A-17}, returns: shipped}
        - calls_tool: {name: issue_refund, with: {amount: 42.5}, returns: Refunded}
        - max_tokens: 330
        - not: {max_tokens: 329}
    """
    assert expect(trace, checks).passes == 1
    with pytest.raises(TypeError, match="this is not"):
        getattr(adapters, f"from_{name}")({})


def test_an_agent_executor_that_gave_up_is_an_error():
    trace = adapters.from_langchain({"output": "Agent stopped due to iteration limit or time limit."})
    with pytest.raises(AssertionError, match=r"^ERROR"):
        expect(trace, "not_empty")


def test_a_run_that_waits_for_approval_is_an_error():
    trace = adapters.from_openai_agents({"input": "Refund", "new_items": [], "interruptions": [{"name": "refund"}]})
    assert "approval" in trace["error"]


@pytest.mark.parametrize("kind, status", [("CodeExecutionEvent", "FAIL"), ("ANewEvent", "SKIP")])
def test_autogens_other_events_are_not_taken_for_nothing(kind, status):
    messages = [{"type": kind}, {"type": "TextMessage", "source": "agent", "content": "Done."}]
    with pytest.raises(AssertionError, match=f"^{status}"):
        expect(adapters.from_autogen({"messages": messages}), "no_tools")


def test_an_agent_executor_without_its_steps_has_unknown_tools():
    steps = [(SimpleNamespace(tool="weather", tool_input=ARGUMENTS), "wet")]
    assert adapters.from_langchain({"output": "Yes.", "intermediate_steps": steps})["tools"][0]["output"] == "wet"
    assert "tools" not in adapters.from_langchain({"input": "Rain?", "output": "Yes."})
