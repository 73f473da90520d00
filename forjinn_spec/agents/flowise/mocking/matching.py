"""Holding a case's mocks and its `override` against a flow's places, before anything is sent."""

import re
from dataclasses import replace
from typing import Any

from forjinn_spec.agents.flowise.mocking.flow_calls import FlowCall
from forjinn_spec.agents.flowise.mocking.http_nodes import HTTP_SETTINGS, HttpNode
from forjinn_spec.agents.flowise.mocking.survey import Survey
from forjinn_spec.mocks import Mock, MockNotApplied, Mocks
from forjinn_spec.text import did_you_mean, quote, quoted

# The settings that choose a tool or another flow, or hold code.
_RISKY_SETTING = re.compile(r"tool|func|code|script(?!ion)|knowledge|mcp|selected|executeflow|baseurl|actions", re.I)
# These say how a sub-flow is called. The first holds settings of its own, which reach the sub-flow's nodes.
_SUB_FLOW_SETTINGS = ("overrideConfig", "startNewSession")
# These have a risky word in their name, but hold only values.
_PLAIN_SETTINGS = (
    "toolInputArgs",
    "toolUpdateState",
    "customFunctionUpdateState",
    "executeFlowInput",
    "executeFlowUpdateState",
)


def mocks_that_apply(mocks: Mocks, survey: Survey) -> Mocks:
    """The mocks without the shared ones that are for other flows. Raises MockNotApplied for one that cannot work."""
    kept = []
    for mock in mocks.tools:
        places = [place for place in survey.places if mock.name in place.names]
        for place in places:
            place.check(mock)
        if places:
            kept.append(mock)
        elif not _is_for_another_flow(mock, mocks, survey):
            raise _not_found(mock, survey)
    applying = replace(mocks, tools=tuple(kept))
    for position in range(len(kept)):
        _refuse_if_hidden(position, applying, survey)
    return applying


def _refuse_if_hidden(position: int, mocks: Mocks, survey: Survey) -> None:
    """A Tool node has two names. Raises MockNotApplied if a mock under the other one always answers for this one.

    Later mocks are nearer to the case, so it is as meant when a later one answers.
    """
    mock = mocks.tools[position]
    places = [place for place in survey.places if mock.name in place.names]
    answering = [place.mock_named(mock.name, mocks) for place in places]
    hiding = [earlier for earlier in mocks.tools[:position] if earlier in answering]
    if hiding and mock not in answering:
        other = quote(hiding[0].name)
        reason = f"the mock of {quote(mock.name)} would never answer, since that of {other} is for the same node"
        raise MockNotApplied(reason, f"write {other} here too, so that the node has one name under `mock`", mock.span)


def _is_for_another_flow(mock: Mock, mocks: Mocks, survey: Survey) -> bool:
    if not mock.shared:
        return False
    if not mocks.block_others and any(place.has_unnamed_tools for place in survey.places):
        return False  # The real tool may be among those.
    return not mocks.is_misspelt(mock, survey.names)


def _not_found(mock: Mock, survey: Survey) -> MockNotApplied:
    known = f"it has {quoted(survey.names)}" if survey.names else "remove the mock"
    remedy = did_you_mean(mock.name, survey.names, known)
    unnamed = [place.title for place in survey.places if place.has_unnamed_tools]
    reason = f"the flow has no tool or HTTP node named {quote(mock.name)} to mock"
    if unnamed:
        reason = f"no tool named {quote(mock.name)} was found to mock, and we cannot look inside {unnamed[0]}"
    return MockNotApplied(reason, remedy, mock.span)


def is_risky_setting(name: str) -> bool:
    """Whether an override of this setting could bring a real tool back, here or in a sub-flow."""
    if name in _PLAIN_SETTINGS:
        return False
    return name in _SUB_FLOW_SETTINGS or _RISKY_SETTING.search(name) is not None


def check_override(override: dict[str, Any] | None, mocks: Mocks, survey: Survey) -> None:
    """Raises MockNotApplied for a setting that could bring a real tool back, or that a stub would not see."""
    mocked = {mock.name for mock in mocks.tools}
    http_nodes = [place for place in survey.places if isinstance(place, HttpNode)]
    replaced_http = [place for place in http_nodes if mocks.block_others or mocked.intersection(place.names)]
    remedy = "remove it from `override`, or run this case without `mock` and `unmocked`"
    for setting, value in (override or {}).items():
        if is_risky_setting(setting):
            raise MockNotApplied(
                f"the override {quote(setting)} could put a real tool or code in a mock's place", remedy
            )
        if setting == "sessionId" and any(isinstance(place, FlowCall) for place in survey.places):
            raise MockNotApplied('the override "sessionId" would hide the calls that sub-flows make', remedy)
        if replaced_http and setting in HTTP_SETTINGS:
            raise MockNotApplied(f"the override {quote(setting)} would not reach a mocked HTTP node", remedy)
        for place in replaced_http:
            if place.is_read_by(value):
                reason = (
                    f"the override {quote(setting)} reads the response of {place.title}, and would not get its mock"
                )
                raise MockNotApplied(reason, remedy)
