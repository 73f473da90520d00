"""Which overrides a flow is known to ignore."""

import json

import pytest

from forjinn_spec.agents.flowise.canvas import read_flow
from forjinn_spec.engine.overrides import ignored_overrides

CANVAS = {
    "nodes": [
        {"id": "agentAgentflow_0", "data": {"name": "agentAgentflow", "label": "Clerk"}},
        {"id": "agentAgentflow_1", "data": {"name": "agentAgentflow", "label": "Writer"}},
    ]
}
ALLOWED = {
    "nodes": {
        "Clerk": [{"name": "agentMessages", "enabled": True}, {"name": "agentTools", "enabled": False}],
        "Deleted node": [{"name": "temperature", "enabled": True}],
    },
    "variables": [{"name": "shop", "enabled": True}, {"name": "key", "enabled": False}],
}


def is_ignored(override, **row):
    flow = read_flow({"flowData": json.dumps(CANVAS), **row})
    return bool(list(ignored_overrides(override, flow.override_rules)))


@pytest.mark.parametrize(
    ("override", "switched_on", "ignored"),
    [
        ({"agentMessages": []}, True, False),
        ({"agentMessages": []}, False, True),
        ({"agentTools": []}, True, True),
        ({"temperature": 1}, True, True),
        ({"agentMessages": 0}, True, True),
        ({"agentMessages": "0"}, True, False),
        ({"agentMessages": {"agentAgentflow_0": []}}, True, False),
        ({"agentMessages": {"agentAgentflow_1": []}}, True, True),
        ({"agentMessages": {"agentAgentflow_7": []}}, True, True),
        ({"agentModelConfig": {"modelName": "m"}}, True, False),
        ({"agentModelConfig": {"modelName": "m"}}, False, True),
        ({"analytics": {"langFuse": {}}}, False, False),
        ({"vars": {"shop": "a"}}, True, False),
        ({"vars": {"key": "a"}}, True, True),
        ({"vars": "text"}, True, False),
    ],
)
def test_what_a_flow_ignores(override, switched_on, ignored):
    config = json.dumps({"overrideConfig": {"status": switched_on, **ALLOWED}})
    assert is_ignored(override, apiConfig=config) == ignored


def test_a_flow_that_was_never_configured_ignores_overrides():
    assert is_ignored({"agentMessages": []}, apiConfig=None)


def test_nothing_is_refused_when_the_configuration_is_unknown():
    assert not is_ignored({"agentMessages": []})
