"""Reading what a mocked copy answers as if the original flow had."""

import json
from dataclasses import replace
from typing import Any

from forjinn_spec import coerce
from forjinn_spec.agents.flowise.mocking.http_nodes import HTTP_NODE
from forjinn_spec.agents.flowise.mocking.stubs import STUB_HEADER, result_of, stop_in
from forjinn_spec.agents.flowise.mocking.sub_flows import NestedSurvey
from forjinn_spec.mocks import MOCKED_FAILURE_REMEDY, Mock, Mocks, UnmockedCall
from forjinn_spec.model import Incident, NodeRun, NoVerdict, Reply, ToolCall
from forjinn_spec.text import quote


class CopyReader:
    """The MockReader for one set of mocks on one copy."""

    def __init__(self, survey: NestedSurvey, mocks: Mocks, copy_id: str) -> None:
        """`survey` is the one that the copy was made from."""
        self._copy_id = copy_id
        self._original_id = survey.canvas.ref.on_server.id or copy_id  # A file may stand in for no flow.
        self._places = survey.own_places
        self._places_at_any_depth = survey.places
        self._sub_flow_runs = survey.runs
        self._mocks = mocks
        original = coerce.mapping(coerce.parsed(survey.canvas.row.get("flowData")))
        self._original_nodes = {node.get("id"): node for node in coerce.mappings(original.get("nodes"))}

    def restored(self, data: Any, chat_id: str) -> Any:
        data = self._without_the_copy(data)
        trace = coerce.parsed(coerce.mapping(data).get("agentFlowExecutedData"))
        hidden = self._sub_flow_runs.read(chat_id, data)
        # The trace goes first, since it lists calls in the order in which they were made.
        unanswered = self._unanswered(json.dumps([trace, data]) + hidden.text) or hidden.doubt
        if unanswered:
            raise unanswered
        if not isinstance(trace, list):
            return data
        entries = coerce.mappings(trace)
        for entry in entries:
            self._restore(coerce.text(entry.get("nodeId")), coerce.mapping(entry.get("data")))
        return {**data, "agentFlowExecutedData": trace}

    def _without_the_copy(self, value: Any) -> Any:
        """A reply repeats its nodes' settings, where a stub holds the mocks of other cases. A flow can read its id."""
        if isinstance(value, dict):
            return {key: self._without_the_copy(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._without_the_copy(item) for item in value]
        if not isinstance(value, str):
            return value
        if value.startswith(STUB_HEADER):
            return ""
        return value.replace(self._copy_id, self._original_id)

    def _restore(self, node_id: str, visit: dict[str, Any]) -> None:
        places = [place for place in self._places if place.node_id == node_id and place.is_replaced]
        given = coerce.mapping(visit.get("input"))
        if places and "agentTools" in given:
            original = coerce.mapping(coerce.mapping(self._original_nodes.get(node_id)).get("data"))
            given["agentTools"] = coerce.mapping(original.get("inputs")).get("agentTools")
        for place in places:
            place.restore(visit)

    def marked(self, reply: Reply) -> Reply:
        reply = replace(reply, tools=tuple(self._marked(call) for call in reply.tools))
        if reply.nodes is None:
            return reply
        http_ids = {place.node_id for place in self._places if place.takes_status and place.is_replaced}
        nodes = tuple(replace(node, mocked=node.id in http_ids and node.type == HTTP_NODE) for node in reply.nodes)
        return replace(reply, nodes=nodes, incidents=tuple(_as_asked_for(each, nodes) for each in reply.incidents))

    def _marked(self, call: ToolCall) -> ToolCall:
        for place in self._places:
            mock = place.mock_of_call(call, self._mocks)
            if mock:
                return replace(place.as_real(call), mocked=True, error=_error_of(call, mock))
        return call

    def explained(self, failure: NoVerdict, chat_id: str) -> NoVerdict:
        if isinstance(failure, UnmockedCall):
            return failure
        return self._unanswered(f"{failure.message} {self._sub_flow_runs.read(chat_id).text}") or failure

    def _unanswered(self, said: str) -> NoVerdict | None:
        stop = stop_in(said)
        if stop is None:
            return None
        if not stop.knew_the_chat:
            message = f"{quote(stop.tool)} was called under another chat's id, so its mock could not answer"
            return NoVerdict(message, "the tool did not run; see whether the flow or a proxy sets its own chatId")
        return UnmockedCall(stop.tool, stop.arguments, self._mock_named(stop.tool))

    def _mock_named(self, tool: str) -> Mock | None:
        for place in self._places_at_any_depth:
            mock = place.mock_named(tool, self._mocks) if tool in place.names else None
            if mock:
                return mock
        return None


def _as_asked_for(incident: Incident, nodes: tuple[NodeRun, ...]) -> Incident:
    """A mocked HTTP node's failure, with a remedy that does not blame the service."""
    if incident.visit not in [visit for visit, node in enumerate(nodes) if node.mocked]:
        return incident
    return replace(incident, message=f"{incident.message} (mocked)", remedy=MOCKED_FAILURE_REMEDY)


def _error_of(call: ToolCall, mock: Mock) -> str:
    for entry in mock.entries:
        if entry.error and call.output == result_of(entry):
            return entry.error
    return call.error
