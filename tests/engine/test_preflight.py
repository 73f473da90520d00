"""A case is held against its flow before it is sent."""

from dataclasses import replace
from pathlib import Path

import pytest
from support import flow, report, spec

from forjinn_spec import load
from forjinn_spec.engine.preflight import preflight
from forjinn_spec.flow import Flow, FlowKind, FlowNode, NoFlow
from forjinn_spec.results import NoteKind

SHOP = Flow(
    id=flow(1),
    name="shop",
    nodes=(
        FlowNode("startAgentflow_0", "Start", "startAgentflow"),
        FlowNode("agentAgentflow_0", "Agent 1", "agentAgentflow", tools=("web_search",)),
        FlowNode("llmAgentflow_0", "Billing Desk", "llmAgentflow"),
        FlowNode("httpAgentflow_0", "CRM Lookup", "httpAgentflow"),
        FlowNode("toolAgentflow_0", "Tool 0", "toolAgentflow", tools=("Tool 0", "send_email"), real_tool="send_email"),
    ),
    edges=(),
    form_fields=(),
    state_keys=("tier",),
    tools=("web_search", "send_email"),
    all_tools_named=True,
)
BOOKING = replace(SHOP, form_fields=("city", "nights"))
NO_FLOW = NoFlow("the key may not read its canvas", "use a key that may view flows")


def findings_for(case, canvas=SHOP, top=""):
    spec(case, top=top)
    return preflight(load().cases[0], canvas)


def outcome(case, canvas=SHOP, top=""):
    findings = findings_for(case, canvas, top)
    if findings.errors:
        return "error"
    return findings.notes[0].kind.value if findings.notes else "sent"


@pytest.mark.parametrize(
    "check, remedy",
    [
        ("never_calls: web_serch", 'did you mean "web_search"?'),
        ("calls_tool: email", 'did you mean "send_email"?'),
        ("tool_order: [web_search, send_emial]", 'did you mean "send_email"?'),
        ("only_tools: [web_serch]", 'did you mean "web_search"?'),
        ("any_of: [not_empty, {not: {calls_tool: web_serch}}]", 'did you mean "web_search"?'),
        ("node: {name: Agent 1, expect: [{offers_tools: web_serch}]}", 'did you mean "web_search"?'),
        ("node: {name: Agnet 1, expect: [not_empty]}", 'did you mean "Agent 1"?'),
        ("never_visits: Billing", 'did you mean "Billing Desk"?'),
        ("path: [Start, httpAgentflow0]", 'did you mean "httpAgentflow_0"?'),
        ("state: {teir: gold}", 'did you mean "tier"?'),
        ("never_calls: CRM Lookup", "write `never_visits: CRM Lookup`"),
        ("calls_tool: {name: crm_lookup, times: 0}", "write `never_visits: CRM Lookup`"),
    ],
)
def test_a_slip_is_an_error_that_gives_the_real_name(check, remedy):
    findings = findings_for(f"prompt: a, expect: [{{{check}}}]")
    assert [error.remedy for error in findings.errors] == [remedy]


@pytest.mark.parametrize(
    "check, expected",
    [
        ("calls_tool: Tool 0", "sent"),
        ("never_calls: send_email", "sent"),
        ("visits: [billing desk, http, llmAgentflow_0]", "sent"),
        ("calls_tool: wire_money", "sent"),
        ("visits: Agent 2", "sent"),
        ("state: {mood: good}", "sent"),
        ("only_tools: [search, web_search]", "sent"),
        ("not: {never_calls: wire_money}", "sent"),
        ("never_calls: wire_money", "warning"),
        ("never_calls: Tool 1", "warning"),
        ("never_visits: Agent 2", "warning"),
        ("never_visits: Start Refund", "warning"),
        ("never_visits: loopAgentflow", "warning"),
        ("calls_tool: {name: wire_money, times: 0}", "warning"),
        ("not: {visits: Escalate}", "warning"),
        ("not: {state: {mood: bad}}", "warning"),
        ("warn: {any_of: [{calls_tool: web_serch}]}", "warning"),
    ],
)
def test_other_names_do_not_stop_the_case(check, expected):
    assert outcome(f"prompt: a, expect: [not_empty, {{{check}}}]") == expected


def test_sets_and_always_are_held_too_and_each_slip_is_told_once():
    top = "check_sets: {rules: [{never_calls: web_serch}]}\nalways: [{use: rules}]"
    findings = findings_for("turns: [{prompt: a}, {prompt: b}]", top=top)
    assert [error.span.line for error in findings.errors] == [2]


@pytest.mark.parametrize(
    "canvas, check",
    [
        (replace(SHOP, all_tools_named=False), "never_calls: web_serch"),
        (replace(SHOP, state_keys=None), "state: {teir: gold}"),
        (replace(SHOP, kind=FlowKind.CHATFLOW, nodes=()), "never_visits: Billing"),
    ],
)
def test_what_the_canvas_does_not_say_is_not_held_against_it(canvas, check):
    assert outcome(f"prompt: a, expect: [{{{check}}}]", canvas) == "sent"


@pytest.mark.parametrize("state", ["[{key: tiers, value: a}]", "{startAgentflow_0: [{key: tiers, value: a}]}"])
def test_a_state_key_may_come_from_override(state):
    assert outcome(f"prompt: a, override: {{startState: {state}}}, expect: [{{state: {{tiers: a}}}}]") == "sent"


@pytest.mark.parametrize("name, expected", [("web_search{{ x }}", "sent"), ("web_serch", "error")])
def test_a_name_that_holds_a_saved_value_is_left_to_its_check(name, expected):
    turns = f"[{{prompt: a, save: {{x: {{matches: a}}}}}}, {{prompt: b, expect: [{{never_calls: '{name}'}}]}}]"
    assert outcome(f"turns: {turns}") == expected


@pytest.mark.parametrize(
    "canvas, sends, expected",
    [
        (BOOKING, "form: {city: Oslo, nights: 2}", "sent"),
        (BOOKING, "turns: [{form: {city: Oslo, nights: 2}}, {prompt: a}]", "sent"),
        (BOOKING, "prompt: a", "error"),
        (BOOKING, "turns: [{simulate: {goal: a room}}]", "error"),
        (BOOKING, "form: {ctiy: Oslo, nights: 2}", "error"),
        (BOOKING, "form: {town: Oslo, nights: 2}", "error"),
        (BOOKING, "form: {city: Oslo}", "warning"),
        (BOOKING, "form: {city: Oslo, nights: 2, night: 1}", "warning"),
        (SHOP, "form: {city: Oslo}", "error"),
        (replace(SHOP, form_fields=None), "form: {city: Oslo}", "sent"),
    ],
)
def test_prompts_and_forms(canvas, sends, expected):
    assert outcome(f"{sends}, expect: [not_empty]", canvas) == expected


@pytest.mark.parametrize(
    "canvas, case, expected",
    [
        (NO_FLOW, "prompt: a, expect: [not_empty]", "sent"),
        (NO_FLOW, "prompt: a, expect: [{visits: Start}]", "permission"),
        (NO_FLOW, "form: {city: Oslo}, expect: [not_empty]", "permission"),
        (replace(SHOP, tool_names_remedy="let it"), "prompt: a, expect: [{visits: Start}]", "sent"),
        (replace(SHOP, tool_names_remedy="let it"), "prompt: a, expect: [{calls_tool: send_email}]", "permission"),
    ],
)
def test_a_permission_is_named_only_when_it_would_help(canvas, case, expected):
    assert outcome(case, canvas) == expected


@pytest.fixture
def shop(agent, monkeypatch):
    monkeypatch.setattr("forjinn_spec.agents.flowise.agent.FlowiseAgent.describe", lambda _: SHOP)
    start = {"nodeId": "startAgentflow_0", "nodeLabel": "Start", "status": "FINISHED"}
    agent.answer = lambda _: {"text": "Hi", "agentFlowExecutedData": [start]}
    return agent


def test_a_case_with_a_slip_is_neither_sent_nor_recorded(cli, shop):
    spec("prompt: a, expect: [{never_calls: web_serch}]")
    done = cli("run --record")
    assert done.code == 3
    assert "specs/a.yaml:4" in done.out
    assert 'did you mean "web_search"?' in done.out
    assert shop.posts == []
    assert list(Path().glob("recordings/**/*.json")) == []


def test_a_warning_is_in_every_report_once_and_quotes_no_line(cli, shop):
    spec(*(f"prompt: tulip {number}, expect: [{{never_calls: wire_money}}]" for number in range(3)))
    done = cli("run --public --markdown out.md --html out.html --junit out.xml --json out.json")
    texts = [done.out, *(Path(name).read_text("utf-8") for name in ("out.md", "out.html", "out.xml"))]
    assert done.code == 0
    assert [text.count("forbidding it tests nothing") for text in texts] == [1, 1, 1, 1]
    assert [note["span"]["line"] for note in report()["summary"]["notes"]] == [4]
    assert "tulip" not in "".join(texts) + Path("out.json").read_text("utf-8")


def test_one_permission_note_serves_all_flows_and_shards(cli, agent):
    for number in (1, 2):
        cases = [f"prompt: {prompt}, expect: [{{never_calls: wire_money}}]" for prompt in "abc"]
        spec(*cases, name=f"specs/{number}.yaml", chatflow=number)
    for number in (1, 2):
        cli(f"run --shard {number}/2 --json {number}.json")
    assert cli("merge 1.json 2.json --json out.json").out.count("To verify more") == 1
    assert [note["kind"] for note in report()["summary"]["notes"]] == [NoteKind.PERMISSION]


def test_no_permission_is_asked_for_when_no_reply_came(cli, agent):
    agent.stop()
    spec("prompt: a, expect: [{never_calls: wire_money}]")
    assert "To verify more" not in cli("run --retries 0").out
