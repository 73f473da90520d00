"""`coverage` says what the specs reach."""

from support import flow, spec, write

from forjinn_spec.demo.flows import FLOWS, listed


def test_coverage(cli, demo):
    spec("prompt: My invoice, expect: [{visits: Billing}]", chatflow=5)
    done = cli("coverage specs --min 0.7")
    assert done.code == 1
    assert "nodes not reached: General" in done.out
    assert "Route → General" in done.out
    assert cli("coverage --min 0.66").code == 0
    spec("prompt: Where is A-1, expect: [{never_visits: Clrk}, {any_of: [{never_calls: wire_money}]}]", chatflow=2)
    done = cli("coverage specs")
    assert done.code == 1
    assert 'no node "Clrk"' in done.out
    assert 'no tool "wire_money"' in done.out
    assert "tools not called: calculator and issue_refund" in done.out


def test_coverage_from_an_exported_flow(cli, agent):
    nodes = [{"nodeId": "startAgentflow_0", "nodeLabel": "Start", "status": "FINISHED"}]
    agent.answer = lambda _: {"text": "a", "agentFlowExecutedData": nodes}
    spec("prompt: a, expect: [not_empty]")
    assert (cli("coverage specs --min 0").code, "--flow" in cli("coverage").out) == (3, True)
    write("router.json", listed(FLOWS[flow(5)])["flowData"])
    assert "Route, Billing and General" in cli("coverage --flow router.json").out
