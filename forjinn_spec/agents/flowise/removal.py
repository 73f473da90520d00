"""Deleting our chats, copies and tools from a server, and nothing else.

The server takes a missing filter for "everything", and a record is a file that anyone may have edited. So every name
is held against the form of our own, and every row that the server lists is held against the filter that was sent.
"""

import re
import time
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from forjinn_spec import coerce
from forjinn_spec.agents.flowise.api import Api
from forjinn_spec.agents.flowise.chat_ids import is_ours, new_chat_id
from forjinn_spec.agents.flowise.lookups import Lookup
from forjinn_spec.agents.flowise.temporary_names import could_be_ours, is_id
from forjinn_spec.agents.leftovers import Fate, Leftover, LeftoverKind, Removal
from forjinn_spec.spec.plan import AgentRef

WAIT_SECONDS = 8.0  # For all the flows that still run, together.
POLL_SECONDS = 0.2
_PAGE_SIZE = 50
_MOST_FAILURES = 3  # In a row, among the chats of one flow. Its other chats are then left for later.
_SUB_FLOW = re.compile(r'"(?:executeFlowSelectedFlow|selectedAgentflow|selectedChatflow)":\s*"([0-9a-f-]{36})"')
_ORDER = (LeftoverKind.CHAT, LeftoverKind.COPY, LeftoverKind.TOOL)


class _Failed(Exception):
    """The server did not do as it was asked."""


def messages_path(flow_id: str, chat_id: str) -> str:
    """The address of one of our chats. Without its filter it would be that of all the flow's chats.

    With `chatId` the server would also clear the session that a memory node names, whoever's messages that holds.
    """
    if not is_id(flow_id) or not is_ours(chat_id):
        raise ValueError(f"{chat_id!r} of the flow {flow_id!r} is not one of our chats")
    return f"/api/v1/chatmessage/{flow_id}?sessionId={chat_id}"


def abort(api: Api, flow: AgentRef, chat_id: str) -> None:
    """Asks the server to stop answering one of our chats."""
    if is_id(flow.id) and is_ours(chat_id):
        api.call(flow, "PUT", f"/api/v1/chatmessage/abort/{flow.id}/{chat_id}", {})


class Remover:
    """One round of deleting. In a `dry` one the server is only read."""

    def __init__(self, api: Api, dry: bool = False) -> None:
        self.may_not_see_executions = False
        self._api = api
        self._dry = dry
        self._deadline: float | None = None
        self._failures: Counter[str] = Counter()
        self._last_reason = ""
        self._filtering_flows: set[str] = set()
        self._sub_flows: dict[str, list[str]] = {}
        self._gone_flows: set[str] = set()  # Asked for their messages, the server would blame the key.
        self._without_executions: set[str] = set()  # Flows that give no sign while they run.

    def remove(self, leftovers: Sequence[Leftover]) -> list[Removal]:
        """Chats go first, while their copies can still say which sub-flows they call."""
        in_order = sorted(leftovers, key=lambda leftover: _ORDER.index(leftover.kind))
        return [self._remove_one(leftover) for leftover in in_order]

    def _remove_one(self, leftover: Leftover) -> Removal:
        if not could_be_ours(leftover):
            return Removal(leftover, Fate.NOT_OURS)
        is_chat = leftover.kind is LeftoverKind.CHAT
        if is_chat and self._failures[leftover.id] >= _MOST_FAILURES:
            return Removal(leftover, Fate.FAILED, self._last_reason)
        ref = AgentRef(leftover.id, leftover.key_variable)
        try:
            if is_chat:
                fate = self._remove_chat(ref, leftover.name)
            elif leftover.kind is LeftoverKind.COPY:
                fate = self._remove_copy(ref, leftover.name)
            else:
                fate = self._remove_tool(ref, leftover.name)
        except _Failed as failure:
            self._failures[leftover.id] += 1
            self._last_reason = str(failure)
            return Removal(leftover, Fate.FAILED, str(failure))
        self._failures[leftover.id] = 0
        if is_chat and not self._dry:
            may_still_run = not self._without_executions.isdisjoint(self._with_sub_flows(ref))
            return Removal(leftover, fate, may_still_run=may_still_run)
        return Removal(leftover, fate)

    def _remove_chat(self, flow: AgentRef, chat_id: str) -> Fate:
        if self._dry:
            return Fate.DELETED
        executions = self._ended_executions(flow, "sessionId", chat_id)
        flow_ids = self._with_sub_flows(flow) + [coerce.text(row.get("agentflowId")) for row in executions]
        for flow_id in dict.fromkeys(flow_ids):
            if is_id(flow_id) and flow_id not in self._gone_flows:
                self._delete_messages(AgentRef(flow_id, flow.key_variable), chat_id)
        # An execution goes with its messages, but a run that crashed or was interrupted has none.
        if executions:
            self._delete_executions(flow, self._executions(flow, "sessionId", chat_id))
        return Fate.DELETED

    def _delete_messages(self, flow: AgentRef, chat_id: str) -> None:
        if flow.id not in self._filtering_flows:
            # A chat that never took place has no messages, unless the server ignores the filter.
            listed = self._api.call(flow, "GET", messages_path(flow.id, new_chat_id()))
            if listed.no_flow:
                return
            if _data_of(listed, flow) != []:
                raise _Failed("the server does not tell one chat from another, so it might delete them all")
            self._filtering_flows.add(flow.id)
        answer = self._api.call(flow, "DELETE", messages_path(flow.id, chat_id))
        if not answer.no_flow:
            _data_of(answer, flow)

    def _with_sub_flows(self, flow: AgentRef) -> list[str]:
        """The ids of the flow and of all that it calls, which keep messages under the same chat id."""
        flow_ids = [flow.id]
        for flow_id in flow_ids:  # The list grows as it is read.
            if flow_id not in self._sub_flows:
                found = self._api.call(flow, "GET", f"/api/v1/chatflows/{flow_id}")
                if found.no_flow:
                    self._gone_flows.add(flow_id)
                row = coerce.mapping(found.data)
                self._sub_flows[flow_id] = _SUB_FLOW.findall(coerce.text(row.get("flowData")))
                if row and row.get("type") != "AGENTFLOW":
                    self._without_executions.add(flow_id)
            flow_ids.extend(sorted(set(self._sub_flows[flow_id]) - set(flow_ids)))
        return flow_ids

    def _remove_copy(self, copy: AgentRef, name: str) -> Fate:
        row = self._copy_row(copy, name)
        if not row:
            if copy.id and not self._dry:  # A prediction may have begun just as the copy was deleted.
                executions = self._executions(copy, "agentflowId", copy.id)
                self._delete_executions(copy, [each for each in executions if _is_of_our_chat(each)])
            return Fate.ABSENT
        copy = AgentRef(coerce.text(row.get("id")), copy.key_variable)
        if row.get("name") != name or not is_id(copy.id):
            return Fate.NOT_OURS
        if self._dry:
            return Fate.DELETED
        try:
            self._delete_executions(copy, self._ended_executions(copy, "agentflowId", copy.id))
        finally:
            permission = delete_permission(coerce.text(row.get("type")))
            _data_of(self._api.call(copy, "DELETE", f"/api/v1/chatflows/{copy.id}"), copy, permission)
        return Fate.DELETED

    def _copy_row(self, copy: AgentRef, name: str) -> dict[str, Any]:
        """Empty when the server has none. Without an id, the run ended before it learnt it."""
        if not copy.id:
            return self._listed_row(copy, "chatflows", "agentflows:view", lambda row: row.get("name") == name)
        found = self._api.call(copy, "GET", f"/api/v1/chatflows/{copy.id}")
        if found.no_flow:
            return {}
        return coerce.mapping(_data_of(found, copy, "agentflows:view"))

    def _remove_tool(self, tool: AgentRef, name: str) -> Fate:
        field = "id" if tool.id else "name"
        row = self._listed_row(tool, "tools", "tools:view", lambda row: row.get(field) == (tool.id or name))
        if not row:
            return Fate.ABSENT
        tool_id = coerce.text(row.get("id"))
        if row.get("name") != name or not is_id(tool_id):
            return Fate.NOT_OURS
        if not self._dry:
            _data_of(self._api.call(tool, "DELETE", f"/api/v1/tools/{tool_id}"), tool, "tools:delete")
        return Fate.DELETED

    def _listed_row(
        self, ref: AgentRef, route: str, permission: str, is_wanted: Callable[[dict[str, Any]], bool]
    ) -> dict[str, Any]:
        for row in _data_of(self._api.listed(ref, route), ref, permission):
            if is_wanted(row):
                return coerce.mapping(row)
        return {}

    def _ended_executions(self, ref: AgentRef, field: str, value: str) -> list[dict[str, Any]]:
        """Stops those that still run and waits for them, since a flow writes its messages last."""
        while True:
            executions = self._executions(ref, field, value)
            running = [row for row in executions if row.get("state") == "INPROGRESS" and _is_of_our_chat(row)]
            if not running:
                return executions
            if self._deadline is None:
                self._deadline = time.monotonic() + WAIT_SECONDS
            if time.monotonic() >= self._deadline:
                return executions
            for row in running:
                abort(self._api, AgentRef(coerce.text(row.get("agentflowId")), ref.key_variable), row["sessionId"])
            time.sleep(POLL_SECONDS)

    def _executions(self, ref: AgentRef, field: str, value: str) -> list[dict[str, Any]]:
        """Those with this value in this field, without their traces. A classic flow's key need not see any."""
        found: dict[str, dict[str, Any]] = {}
        page = 1
        while True:
            listed = self._api.call(ref, "GET", f"/api/v1/executions?{field}={value}&page={page}&limit={_PAGE_SIZE}")
            if listed.denied or listed.no_route:
                self.may_not_see_executions = True
                return []
            data = _data_of(listed, ref)
            rows = coerce.mappings(coerce.mapping(data).get("data", data))
            new_rows = [row for row in rows if row.get(field) == value and coerce.text(row.get("id")) not in found]
            for row in new_rows:
                found[coerce.text(row.get("id"))] = {**row, "executionData": None, "agentflow": None}
            if len(rows) < _PAGE_SIZE or not new_rows:
                return list(found.values())
            page += 1

    def _delete_executions(self, ref: AgentRef, executions: Sequence[dict[str, Any]]) -> None:
        ids = [coerce.text(row.get("id")) for row in executions]
        for start in range(0, len(ids), _PAGE_SIZE):
            batch = {"executionIds": ids[start : start + _PAGE_SIZE]}
            _data_of(self._api.call(ref, "DELETE", "/api/v1/executions", batch), ref, "executions:delete")


def delete_permission(flow_type: str) -> str:
    return f"{permission_group(flow_type)}:delete"


def permission_group(flow_type: str) -> str:
    """The first word of the permissions for a flow of this type."""
    return {"CHATFLOW": "chatflows", "ASSISTANT": "assistants"}.get(flow_type, "agentflows")


def _is_of_our_chat(execution: dict[str, Any]) -> bool:
    return is_ours(coerce.text(execution.get("sessionId")))


def _data_of(answer: Lookup, ref: AgentRef, permission: str = "") -> Any:
    if answer.denied and permission:
        raise _Failed(f"the key in {ref.key_variable} lacks the permission `{permission}`")
    if answer.denied:
        raise _Failed(f"the server refused the key in {ref.key_variable}")
    if answer.failure:
        raise _Failed(answer.failure)
    return answer.data
