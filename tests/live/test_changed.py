"""Edits to a flow on the real server, and `run --changed`."""

import json
import os

import pytest
from support import write
from support.lab import BUILDER_KEY, clear_log, read_log

pytestmark = pytest.mark.live
PASSWORD = os.environ.get("LAB_PASSWORD")
BRANCHES = ("Billing", "Shipping", "Returns", "General")


@pytest.fixture
def builder(lab, monkeypatch):
    """The lab's modules for making canvases, logged in as its owner."""
    monkeypatch.syspath_prepend(os.path.join(os.path.dirname(__file__), "..", "lab"))
    import canvas

    canvas.api("auth/login", {"email": "lab@example.com", "password": PASSWORD})
    return canvas


def router(canvas, shipping_prompt="Begin with 'Shipping:'", x=0):
    begin = canvas.start()
    begin["position"]["x"] = x
    conditions = [
        {"type": "string", "value1": "{{ question }}", "operation": "contains", "value2": name} for name in BRANCHES[:3]
    ]
    choose = canvas.node("conditionAgentflow", "Route", conditions=conditions)
    nodes = [begin, choose]
    edges = [canvas.edge(begin, choose)]
    for number, name in enumerate(BRANCHES):
        nodes.append(canvas.llm(name, shipping_prompt if name == "Shipping" else f"Begin with '{name}:'", number))
        edges.append(canvas.edge(choose, nodes[-1], number))
    return {"name": "four branches", "type": "AGENTFLOW", "flowData": json.dumps({"nodes": nodes, "edges": edges})}


@pytest.fixture
def flow_id(builder, monkeypatch):
    made = builder.api("chatflows", router(builder))["id"]
    monkeypatch.setenv("FORJINN_API_KEY", BUILDER_KEY)
    cases = [
        f"  - {{prompt: {name} {number}, expect: [{{contains: '{name}:'}}]}}\n"
        for name in BRANCHES
        for number in range(10)
    ]
    write("specs/a.yaml", f"chatflow: {made}\ncases:\n" + "".join(cases))
    yield made
    builder.api(f"chatflows/{made}", method="DELETE")


def test_only_the_edited_branch_is_sent(cli, builder, flow_id):
    first = cli("run")
    assert first.code == 0, first.out
    builder.api(f"chatflows/{flow_id}", router(builder, "Be kind. Begin with 'Shipping:'", x=300), "PUT")

    clear_log()
    second = cli("run --changed --json out.json")
    calls = [json.dumps(call) for call in read_log()["model_calls"]]
    assert len(calls) == 10, second.out
    assert all("Shipping" in call for call in calls)
    assert "--changed chose 10 cases: Shipping's prompt was edited." in second.out
    assert "--changed left out 30 unchanged cases" in second.out
    assert second.code == 0
    with open("out.json", encoding="utf-8") as report:
        assert "Be kind" not in report.read()

    clear_log()
    third = cli("run --changed")
    assert read_log()["model_calls"] == []
    assert "Nothing to run" in third.out
    assert third.code == 0
