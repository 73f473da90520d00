"""A flow together with the flows that it runs, at any depth, and the copies that they need."""

import json
import uuid
from typing import Any

from forjinn_spec import coerce
from forjinn_spec.agents.flowise.chat_ids import new_password
from forjinn_spec.agents.flowise.lookups import grant
from forjinn_spec.agents.flowise.mocking import gate
from forjinn_spec.agents.flowise.mocking.flow_calls import FlowCall
from forjinn_spec.agents.flowise.mocking.matching import is_risky_setting
from forjinn_spec.agents.flowise.mocking.places import Workspace
from forjinn_spec.agents.flowise.mocking.stubs import Stubs
from forjinn_spec.agents.flowise.mocking.sub_flow_runs import SubFlowCopy, SubFlowRuns
from forjinn_spec.agents.flowise.mocking.survey import Survey
from forjinn_spec.flow import NoFlow
from forjinn_spec.mocks import MockNotApplied
from forjinn_spec.spec.plan import AgentRef
from forjinn_spec.text import quote

# A copy can name only copies that exist, so flows that call each other are copied anew for each round.
MOST_ROUNDS = 2


class NestedSurvey(Survey):
    """A survey whose `places` are also those of its sub-flows. Its `mocked_row` makes their copies."""

    def __init__(self, workspace: Workspace, ref: AgentRef) -> None:
        super().__init__(workspace, ref)
        self.own_places = list(self.places)
        self.runs = SubFlowRuns(workspace.api)
        self.password = ""  # Set once a sub-flow has been copied.
        self._workspace = workspace
        self._sub_flows: dict[str, Survey] = {}  # By their ids.
        self._obstacles: dict[FlowCall, MockNotApplied] = {}
        self._need_copies: set[str] = set()
        self._copy_ids: dict[tuple[str, int], str] = {}  # By the original's id and the round.
        self._survey_sub_flows()

    def _survey_sub_flows(self) -> None:
        waiting = _calls_of(self)
        while waiting:
            call = waiting.pop(0)
            try:
                self._require_this_server(call)
                if call.flow_id not in self._sub_flows:
                    survey = self._survey_behind(call)
                    self._sub_flows[call.flow_id] = survey
                    self.places += survey.places
                    waiting += _calls_of(survey)
                _require_harmless_override(call, self._sub_flows[call.flow_id])
            except MockNotApplied as obstacle:
                self._obstacles[call] = obstacle  # It counts unless the call itself is mocked.
                call.has_unnamed_tools = True

    def _require_this_server(self, call: FlowCall) -> None:
        host = self._workspace.api.host.rstrip("/")
        if call.address not in ("", host):
            remedy = f"if that is {host} too, clear its Base URL"
            raise _refusal(call, f"it runs at another address ({quote(call.address)})", remedy)
        try:
            uuid.UUID(call.flow_id)
        except ValueError:
            raise _refusal(call, f"it names no fixed flow ({quote(call.flow_id)})", "choose a flow in it") from None

    def _survey_behind(self, call: FlowCall) -> Survey:
        ref = AgentRef(call.flow_id, self.canvas.ref.key_variable)
        flow = self._workspace.api.describe(ref)
        if isinstance(flow, NoFlow):
            raise _refusal(call, flow.reason, flow.remedy)
        return Survey(self._workspace, ref)

    def mocked_row(self, stubs: Stubs) -> dict[str, Any]:
        for place in self.own_places:
            place.apply(stubs)
        reached = self._apply_to_sub_flows(stubs)
        self._need_copies = _changed_or_calling_changed(reached)
        for survey in [self, *reached.values()]:
            for call in self._calls_to_copies(survey):
                self._require_copyable(call)
        self._redirect(self, (), 1)
        return {**self.canvas.row, "flowData": json.dumps(self.canvas.data)}

    def _apply_to_sub_flows(self, stubs: Stubs) -> dict[str, Survey]:
        """The sub-flows that can still be reached, with their stubs. No copy is made before all are found fit."""
        reached: dict[str, Survey] = {}
        waiting = _calls_of(self)
        while waiting:
            call = waiting.pop(0)
            if call in self._obstacles:
                raise self._obstacles[call]
            if call.flow_id not in reached:
                survey = self._sub_flows[call.flow_id]
                survey.mocked_row(stubs)
                reached[call.flow_id] = survey
                waiting += _calls_of(survey)
        return reached

    def _calls_to_copies(self, survey: Survey) -> list[FlowCall]:
        return [call for call in _calls_of(survey) if call.flow_id in self._need_copies]

    def _require_copyable(self, call: FlowCall) -> None:
        canvas = self._sub_flows[call.flow_id].canvas
        if call.starts_new_session:
            reason = "it starts a new session, in which the mocks cannot tell which case calls"
            raise _refusal(call, reason, 'turn off its "Start new session per message"')
        if not call.passes_chat_id:
            raise _refusal(call, "its agent does not tell it which chat calls", "call it from a Tool Agent")
        if "sessionId" in (call.overridden_settings() or ()):
            reason = "it sets a sessionId, under which the calls of one case cannot be found"
            raise _refusal(call, reason, "remove that from its Override Config")
        if any(coerce.mapping(node.get("data")).get("name") == "ifElseFunction" for node in canvas.nodes):
            reason = "a copy of a flow with an IfElse Function cannot be kept private"
            raise _refusal(call, reason, "test that flow by itself")
        executions = f"/api/v1/executions?agentflowId={call.flow_id}&page=1&limit=1"
        if canvas.is_agentflow and self._workspace.api.is_denied(canvas.ref, executions):
            reason = "the key may not read its executions, which alone show its calls"
            raise _refusal(call, reason, grant("`executions:view`", canvas.ref))

    def _redirect(self, survey: Survey, callers: tuple[str, ...], round_number: int) -> None:
        """Points the flow's calls at copies. `callers` are the flows that lead here in this round."""
        copy_ids = {}
        for call in self._calls_to_copies(survey):
            if call.flow_id == survey.canvas.ref.id:  # The server lets no flow call itself.
                copy_ids[call] = self._copy_id(call.flow_id, (), MOST_ROUNDS + 1)
            elif call.flow_id in callers:
                copy_ids[call] = self._copy_id(call.flow_id, (), round_number + 1)
            else:
                copy_ids[call] = self._copy_id(call.flow_id, callers, round_number)
        # All rounds share the canvas, so it is changed only once the later ones have been copied.
        for call, copy_id in copy_ids.items():
            call.redirect(copy_id)
            if not self._sub_flows[call.flow_id].canvas.is_agentflow:
                self.runs.calls_to_older_flows.append(call)

    def _copy_id(self, flow_id: str, callers: tuple[str, ...], round_number: int) -> str:
        if (flow_id, round_number) not in self._copy_ids:
            self._copy_ids[flow_id, round_number] = self._make_copy(flow_id, callers, round_number)
        return self._copy_ids[flow_id, round_number]

    def _make_copy(self, flow_id: str, callers: tuple[str, ...], round_number: int) -> str:
        survey = self._sub_flows[flow_id]
        canvas = survey.canvas
        is_dead_end = round_number > MOST_ROUNDS
        self.password = self.password or new_password()
        if is_dead_end:
            row = {"name": canvas.row.get("name"), "type": "AGENTFLOW", "flowData": json.dumps(gate.dead_end())}
        else:
            row = self._gated_row(survey, (*callers, flow_id), round_number)
        made = self._workspace.copies.make_sub_flow(canvas.ref, row)
        name = coerce.text(canvas.row.get("name")) or flow_id
        has_executions = canvas.is_agentflow or is_dead_end
        self.runs.copies.append(SubFlowCopy(made, name, has_executions, is_dead_end))
        return made.id

    def _gated_row(self, survey: Survey, callers: tuple[str, ...], round_number: int) -> dict[str, Any]:
        self._redirect(survey, callers, round_number)
        data = gate.gated(survey.canvas.data, survey.canvas.is_agentflow, self.password)
        # Speech would be turned into text before the gate.
        return {**survey.canvas.row, "flowData": json.dumps(data), "speechToText": None}


def _calls_of(survey: Survey) -> list[FlowCall]:
    """Those of its own calls to other flows that no stub has replaced."""
    places = survey.own_places if isinstance(survey, NestedSurvey) else survey.places
    return [place for place in places if isinstance(place, FlowCall) and not place.is_replaced]


def _changed_or_calling_changed(surveys: dict[str, Survey]) -> set[str]:
    found = {flow_id for flow_id, survey in surveys.items() if any(place.is_replaced for place in survey.places)}
    for _ in surveys:  # No chain of calls is longer than this.
        for flow_id, survey in surveys.items():
            if any(call.flow_id in found for call in _calls_of(survey)):
                found.add(flow_id)
    return found


def _require_harmless_override(call: FlowCall, sub_flow: Survey) -> None:
    settings = call.overridden_settings()
    if settings is None:
        raise _refusal(call, "its Override Config is known only once it runs", "write its keys out")
    if "{{" in call.override:
        settings += _open_to_overrides(sub_flow.canvas.row)  # A variable's text can add keys to the JSON.
    for setting in settings:
        if is_risky_setting(setting):
            reason = f"it may override {quote(setting)}, which could put a real tool or code in a mock's place"
            raise _refusal(call, reason, "remove its Override Config")


def _open_to_overrides(row: dict[str, Any]) -> list[str]:
    config = coerce.mapping(coerce.mapping(coerce.parsed(row.get("apiConfig"))).get("overrideConfig"))
    if not config.get("status"):
        return []
    listed = [each for settings in coerce.mapping(config.get("nodes")).values() for each in coerce.mappings(settings)]
    return [coerce.text(each.get("name")) for each in listed if each.get("enabled")]


def _refusal(call: FlowCall, reason: str, remedy: str) -> MockNotApplied:
    if call.names:
        remedy += f", or mock {quote(call.names[0])} itself"
    return MockNotApplied(f"mocks cannot reach the flow that {call.title} runs: {reason}", remedy)
