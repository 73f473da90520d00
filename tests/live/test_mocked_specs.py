"""Specs with mocks, from the command line to the real server."""

import pytest
from lab.catalog import flow_id
from support import report, spec, statuses, write
from support.lab import BUILDER_KEY

pytestmark = pytest.mark.live


@pytest.fixture(autouse=True)
def builder(lab, monkeypatch):
    monkeypatch.setenv("FORJINN_API_KEY", BUILDER_KEY)


def test_the_demo_the_server_and_a_replay_agree(cli):
    refund = "prompt: Please refund order A-17, expect: [contains: lost]"
    spec(
        f"name: mocked, {refund}, mock: {{lookup_order: {{returns: {{status: lost}}}}, issue_refund: {{error: no}}}}",
        f"name: unmatched, {refund}, mock: {{lookup_order: {{with: {{order_id: B-2}}, returns: lost}}}}",
        f"name: blocked, {refund}, mock: {{lookup_order: lost}}",
        f"name: misspelt, {refund}, mock: {{lookup_ordr: lost}}",
        top="unmocked: block",
        chatflow=2,
    )
    for flags in ("--host demo", "--record", "--replay"):
        done = cli("run --json out.json", flags)
        assert statuses() == ["PASS", "FAIL", "FAIL", "ERROR"], done.out
        calls = report()["results"][0]["attempts"][0]["turns"][0]["tools"]
        assert [(call["mocked"], call["error"]) for call in calls] == [(True, ""), (True, "no")]


def test_a_mocked_http_node_is_marked(cli):
    spec(
        f"chatflow: {flow_id('httpend')}, prompt: Ada, mock: {{CRM Lookup: {{status: 503}}}}, expect: [no_tool_errors]"
    )
    out = cli("run").out
    assert "CRM Lookup (mocked)" in out
    assert "this case asks for that failure" in out


def test_draft_obeys_the_block_of_the_settings(cli):
    write("forjinn.yaml", "unmocked: block")
    done = cli(["draft", "Where is order B-2?"], "--into specs/a.yaml --chatflow", flow_id("orders"))
    assert "was blocked" in done.out
