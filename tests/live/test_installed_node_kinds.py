"""The kinds of Agentflow V2 node that the installed Flowise has."""

import json

import pytest
from lab.catalog import BASIC_FLOWS, KIND_FLOWS
from support.lab import read_api

from forjinn_spec.agents.flowise.node_kinds import NODE_KINDS

pytestmark = pytest.mark.live


@pytest.fixture(scope="module")
def installed():
    kinds = {node["name"] for node in read_api("nodes") if node["category"] == "Agent Flows"}
    assert "startAgentflow" in kinds
    return kinds


def test_the_table_has_every_kind(installed):
    assert installed - set(NODE_KINDS) == set()


def test_our_own_flows_have_every_kind(installed):
    ours = [row for row in read_api("chatflows") if row["name"] in BASIC_FLOWS + KIND_FLOWS]
    drawn = {node["data"]["name"] for row in ours for node in json.loads(row["flowData"])["nodes"]}
    assert installed - drawn == set()
