"""`weak --flows`, on a stand-in host that runs a canvas by a few rules."""

import itertools
import json
import os
import signal
from pathlib import Path

import pytest
from support import spec

from forjinn_spec.agents import registry
from forjinn_spec.agents.flowise.canvas import read_flow
from forjinn_spec.agents.flowise.canvas_edits import editable_flow
from forjinn_spec.agents.flowise.tool_names import CustomTools
from forjinn_spec.model import NodeRun, NoVerdict, Reply, ToolCall

BLOCK = "unmocked: block"
ROUTE = "conditionAgentflow_0"
RULE = "Never refund more than 100."
RULED = "name: ruled, prompt: refund, expect: [{contains: '100'}]"
LAX = "name: lax, prompt: refund, expect: [not_empty]"


def node(node_id, label, **inputs):
    return {"id": node_id, "data": {"name": node_id.partition("_")[0], "label": label, "inputs": inputs}}


def agent_node(number, label, system, tools=()):
    chosen = [{"agentSelectedTool": tool} for tool in tools]
    messages = [{"role": "system", "content": system}]
    return node(f"agentAgentflow_{number}", label, agentMessages=messages, agentTools=chosen)


class Host:
    """A prompt with "refund" takes the first branch. The agent there says its prompt, and calls all its tools."""

    def __init__(self):
        self.nodes = [
            node(ROUTE, "Route", conditions=[{}]),
            agent_node(0, "Refunds", f"<p>Be kind. {RULE}</p>", ["calculator"]),
            agent_node(1, "Sales", "Sell. Smile."),
        ]
        self.sent = []  # The target of each call.
        self.copies = set()
        self.spoil = lambda prompt, answer: answer

    @property
    def row(self):
        first = self.nodes[0]["id"]
        edges = [
            {"source": first, "sourceHandle": f"{first}-output-{branch}", "target": f"agentAgentflow_{branch}"}
            for branch in (0, 1)
        ]
        return {"id": "shop", "name": "shop", "flowData": json.dumps({"nodes": self.nodes, "edges": edges})}

    def connect(self, kind, connection):
        self.calls = connection.network.calls
        return self

    def agent(self, ref):
        return Agent(self, ref)

    def expect(self, targets):
        pass

    def close(self):
        pass


class Agent:
    def __init__(self, host, ref):
        self.host = host
        self.ref = ref

    def describe(self):
        return read_flow(json.loads(self.ref.edited) if self.ref.edited else self.host.row)

    def editable(self):
        return editable_flow(self.ref, self.host.row, self.describe(), CustomTools)

    def discard_copies(self):
        self.host.copies.discard(self.ref)

    def start(self, target, attempt=None):
        self.host.copies.add(self.ref)
        return Chat(self.host, self.describe(), target)


class Chat:
    def __init__(self, host, flow, target):
        self.host = host
        self.flow = flow
        self.target = target

    def send(self, message):
        self.host.calls.spend()
        self.host.sent.append(self.target)
        branch = 0 if "refund" in message.prompt else 1
        (edge,) = [edge for edge in self.flow.edges if edge.branch == branch]
        agent = self.flow.node(edge.target)
        path = (NodeRun("Route", edge.source, branches=(branch,)), NodeRun(agent.label, agent.id))
        answer = self.host.spoil(message.prompt, f"I was told: {agent.prompts[0]}")
        return Reply(answer, tools=tuple(ToolCall(name) for name in agent.tools), nodes=path)


@pytest.fixture(autouse=True)
def host(monkeypatch):
    host = Host()
    monkeypatch.setenv("FORJINN_HOST", "http://127.0.0.1:1")
    monkeypatch.setattr(registry, "connect", host.connect)
    return host


def test_it_lists_what_no_case_notices_and_leaves_nothing_behind(cli, host):
    spec(RULED, top=BLOCK)
    done = cli("weak --flows")
    assert done.code == 1
    assert 'No case fails without: "Be kind."' in done.out
    assert 'No case fails without the tool "calculator"' in done.out
    assert "Sales\n    No case reaches this node, so none would notice its 2 edits" in done.out
    assert RULE not in done.out
    assert "6 edits: 2 noticed; 2 not noticed; 2 that no case reaches; 0 unknown. 8 calls." in done.out
    assert all(target.agent.edited for target in host.sent)
    assert not host.copies
    assert os.listdir() == ["specs"]


def test_cases_that_notice_everything_pass(cli):
    spec(
        "name: a, prompt: refund, expect: [{contains: kind}, {contains: '100'}, {calls_tool: calculator}]",
        "name: b, prompt: buy, expect: [{contains: Sell}, {contains: Smile}]",
        top=BLOCK,
    )
    assert cli("weak --flows").code == 0


def test_an_edit_runs_only_the_cases_on_its_path_and_stops_at_the_first_that_notices(cli, host):
    host.nodes[1:] = [agent_node(0, "Refunds", RULE), agent_node(1, "Sales", "")]
    spec("name: other, prompt: buy, expect: [not_empty]", RULED, LAX)
    cli("weak --flows")
    without_rule = [target for target in host.sent if RULE not in target.agent.edited]
    assert len(without_rule) == 2


def test_a_removed_tool_loses_its_mock(cli, host):
    spec(RULED, top="mock: {calculator: '4'}")
    cli("weak --flows")
    assert {("calculator" in target.agent.edited, bool(target.mocks)) for target in host.sent} == {
        (True, True),
        (False, False),
    }


def test_a_removed_tool_keeps_its_mock_while_another_node_has_it(cli, host):
    host.nodes[2] = agent_node(1, "Sales", "", ["calculator"])
    spec(RULED, top="mock: {calculator: '4'}")
    cli("weak --flows")
    assert all(target.mocks for target in host.sent)


def crash():
    raise NoVerdict("the model is down")


@pytest.mark.parametrize(
    ("answers", "reason"),
    [
        ([crash], '"ruled" ended in ERROR: the model is down'),
        ([lambda: "no", crash], '"ruled" ended in ERROR: the model is down'),
        ([lambda: "no", lambda: "100"], '"ruled" failed once and then passed'),
    ],
)
def test_only_a_failure_that_comes_twice_is_noticing(cli, host, answers, reason):
    host.nodes[1:] = [agent_node(0, "Refunds", RULE), agent_node(1, "Sales", "")]
    next_answers = itertools.cycle(answers)
    host.spoil = lambda prompt, answer: answer if RULE in answer else next(next_answers)()
    spec(RULED)
    done = cli("weak --flows -j 1")
    assert done.code == 3
    assert f'Unknown whether a case fails without: "{RULE}"\n      {reason}' in done.out


@pytest.mark.parametrize(
    ("answers", "problem", "rule"),
    [
        ([lambda: "100", lambda: "no"], "it is flaky", "Unknown whether a case fails"),
        ([crash], "it ends in ERROR without any edit", "Unknown whether a case fails"),
        ([lambda: "no"], "it fails without any edit", "No case fails"),
    ],
)
def test_a_case_that_does_not_pass_steadily_is_left_out(cli, host, answers, problem, rule):
    next_answers = itertools.cycle(answers)
    host.spoil = lambda prompt, answer: next(next_answers)() if "odd" in prompt else answer
    spec("name: odd, prompt: odd refund, expect: [{contains: '100'}]", LAX, top=BLOCK)
    done = cli("weak --flows")
    assert f"odd\n    {problem}" in done.out
    assert f'{rule} without: "{RULE}"' in done.out
    assert " 0 noticed" in done.out


def test_a_check_that_lacks_its_judge_protects_nothing(cli):
    spec("prompt: refund, expect: [{judge: It is kind}]", top=BLOCK)
    done = cli("weak --flows")
    assert "The judge's calls come on top" in done.out
    assert "0 noticed; 0 not noticed; 2 that no case reaches; 4 unknown" in done.out


@pytest.mark.parametrize("budget", [0, 1, 3, 7])
def test_the_budget_is_kept(cli, host, budget):
    spec(RULED, top=BLOCK)
    done = cli(f"weak --flows --max-calls {budget}")
    assert len(host.sent) == budget
    assert "the budget of --max-calls is spent" in done.out
    assert done.code != 0


def test_a_dry_run_lists_the_edits_and_their_cost(cli, host):
    spec(RULED, LAX, top=BLOCK)
    done = cli("weak --flows --dry-run")
    assert "6 edits of 1 flow, with 2 cases: at most 22 calls" in done.out
    assert 'Route, with the branches to "Refunds" and to "Sales" swapped' in done.out
    assert (done.code, host.sent) == (0, [])


@pytest.mark.parametrize(
    ("extra", "named"),
    [
        (node("httpAgentflow_0", "CRM"), '"CRM"'),
        (node("toolAgentflow_0", "Sum", selectedTool="tavilyAPI"), '"tavily_search"'),
        (node("executeFlowAgentflow_0", "Other"), "tools whose names are unknown"),
    ],
)
def test_it_refuses_while_anything_could_really_run(cli, host, extra, named):
    host.nodes.append(extra)
    spec(RULED, top="mock: {calculator: '4'}")
    done = cli("weak --flows")
    assert (done.code, host.sent) == (2, [])
    assert f"could really run {named}" in done.out
    assert cli("weak --flows --real-tools").code == 1


def test_a_tool_node_may_be_mocked_by_its_label(cli, host):
    host.nodes.append(node("toolAgentflow_0", "Search", selectedTool="tavilyAPI"))
    spec(RULED, top="mock: {calculator: '4', Search: none}")
    assert cli("weak --flows --dry-run").code == 0


@pytest.mark.parametrize(
    ("top", "extra", "reason"),
    [
        ("", [], "a rejection would run real tools"),
        (BLOCK, [node("customFunctionAgentflow_0", "Pay")], 'a rejection might run the code of "Pay"'),
        (BLOCK, [node("executeFlowAgentflow_0", "Pay")], "a rejection might run another flow"),
    ],
)
def test_an_approval_is_not_swapped_while_anything_real_could_follow(cli, host, top, extra, reason):
    host.nodes[0] = node("humanInputAgentflow_0", "Approve")
    host.nodes += extra
    spec(RULED, top=top)
    assert f"swapped\n      {reason}" in cli("weak --flows --real-tools").out
    assert f"would not be tried: {reason}" in cli("weak --flows --real-tools --dry-run").out


def test_ctrl_c_ends_it_without_a_conclusion(cli, host):
    def interrupt(prompt, answer):
        signal.raise_signal(signal.SIGINT)
        host.calls.stopped.wait(30)
        return answer

    host.spoil = interrupt
    spec(RULED, top=BLOCK)
    done = cli("weak --flows")
    assert done.code == 130
    assert "noticed" not in done.out


@pytest.mark.parametrize(
    ("command", "code", "words"),
    [
        ("weak --flows --host demo", 2, "the demo agent cannot be edited"),
        ("weak --flows --replay", 2, "--replay and FORJINN_OFFLINE forbid"),
        ("weak --dry-run", 2, "add --flows"),
        ("weak --flows", 3, "there is nothing to edit"),
    ],
)
def test_what_it_needs(cli, command, code, words):
    spec(f"{RULED}, skip: later")
    done = cli(command)
    assert done.code == code
    assert words in done.out
    assert not Path("recordings").exists()
