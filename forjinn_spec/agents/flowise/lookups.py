"""Reading flows and tools from the server's admin API, as far as a key's permissions go."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from forjinn_spec import codec, coerce
from forjinn_spec.agents.flowise import errors
from forjinn_spec.agents.flowise.canvas import read_flow
from forjinn_spec.agents.flowise.tool_names import CustomTools
from forjinn_spec.diagnostics import Refused
from forjinn_spec.flow import Flow, NoFlow
from forjinn_spec.model import Cause, NoVerdict
from forjinn_spec.once import Once
from forjinn_spec.spec.flow_files import FlowFile, flow_of_row, read_flow_file
from forjinn_spec.spec.plan import AgentRef

_COPYING = "view, create and delete flows and tools, and to view and delete an agentflow's executions"
_VIEW_FLOWS = "`agentflows:view` (for a classic chatflow, `chatflows:view`)"
_MOST_PAGES = 100


class Lookup(NamedTuple):
    """What came of one GET."""

    data: Any = None  # The JSON of a good answer.
    failure: str = ""  # What went wrong instead.
    denied: bool = False  # The key lacks the permission.
    no_route: bool = False  # The server does not seem to have this part of the API.
    no_flow: bool = False  # The server has no flow with that id.
    forbidden: bool = False  # It was denied although the server knows the key.


class _FileRow(NamedTuple):
    """The flow in a file."""

    row: dict[str, Any]  # Empty when the file cannot be read.
    obstacle: NoVerdict | None = None  # Why it cannot run.


class NotPermitted(NoVerdict):
    """The key lacks a permission."""


class HiddenFlow(NoFlow):
    """A key with more permissions may be able to read it."""


def read_lookup(status: int, body: bytes, host: str) -> Lookup:
    if status in (401, 403):
        return Lookup(failure=f"HTTP {status}", denied=True, forbidden=status == 403)
    if status == 200:
        try:
            return Lookup(codec.loads(body))
        except ValueError:
            return Lookup(failure="the answer is not JSON", no_route=True)
    error = errors.from_response(status, body, host)
    no_flow = isinstance(error, errors.UnknownChatflow)
    no_route = status in (404, 405, 501) and not no_flow
    # The server's own words stay out: they would reach the closing notes of a public report.
    return Lookup(
        failure=f"HTTP {status}", denied=isinstance(error, errors.WrongKey), no_route=no_route, no_flow=no_flow
    )


def grant(permission: str, ref: AgentRef) -> str:
    """The remedy for a missing permission."""
    return f"put a key with the permission {permission} in {ref.key_variable}"


def for_mocks(failure: NoFlow | NoVerdict) -> str:
    """The failure's remedy. A key that lacks one permission often lacks the others, so they are named at once."""
    if not isinstance(failure, HiddenFlow | NotPermitted):
        return failure.remedy
    return f"{failure.remedy}. To copy a flow for mocks, the key must be allowed to {_COPYING}"


class Catalog:
    """The flows and custom tools of one server. Each is asked for once, and nothing here raises."""

    def __init__(self, get: Callable[[AgentRef, str], Lookup], host: str = "") -> None:
        self._get = get
        self._host = host
        self._rows: Once[AgentRef, Lookup] = Once()
        self._flows: Once[AgentRef, Flow | NoFlow] = Once()
        self._lists: Once[tuple[str, str], Lookup] = Once()
        self._files: Once[AgentRef, _FileRow] = Once()
        self._definitions: Once[tuple[str, str], Lookup] = Once()

    def describe(self, ref: AgentRef) -> Flow | NoFlow:
        return self._flows.get(ref, lambda: self._describe(ref))

    def row(self, ref: AgentRef) -> dict[str, Any]:
        """The flow as the server stores it. Empty when it could not be read."""
        return coerce.mapping(self._row(ref).data)

    def obstacle(self, ref: AgentRef) -> NoVerdict | None:
        """Why a flow that is in a file, or was edited in memory, must not be sent to the server."""
        if not ref.needs_copy:
            return None
        from forjinn_spec.agents.flowise.secret_text import MARK

        obstacle = self._file_row(ref).obstacle if ref.file else None
        if obstacle:
            return NoVerdict(f"{ref.id}: {obstacle.message}", obstacle.remedy, Cause.CHATFLOW)
        if MARK in ref.edited:
            return NoVerdict(f'{ref.id}: a setting holds "{MARK}"', "put the secret back", Cause.CHATFLOW)
        return None

    def definition(self, ref: AgentRef, kind: str) -> dict[str, Any]:
        """The inputs and the credential of a kind of node, model or tool. Empty when they are unknown."""
        if not re.fullmatch(r"\w+", kind, re.ASCII):
            return {}
        found = self._definitions.get((ref.key_variable, kind), lambda: self._get(ref, f"/api/v1/nodes/{kind}"))
        return coerce.mapping(found.data)

    def listed_flows(self, ref: AgentRef) -> dict[str, Flow]:
        """The flows that this key may view, by their ids. Their custom tools are not named."""
        flows = [read_flow(row) for row in self._list(ref, "chatflows").data or ()]
        return {flow.id: flow for flow in flows if flow}

    def listed_now(self, ref: AgentRef, route: str) -> Lookup:
        """All the rows of a route such as `tools`, read afresh."""
        return self._all_pages(ref, f"/api/v1/{route}")

    def _describe(self, ref: AgentRef) -> Flow | NoFlow:
        found = self._row(ref)
        obstacle = None if found.data else self.obstacle(ref)
        if obstacle:
            return NoFlow(obstacle.message, obstacle.remedy)
        if found.denied:
            return HiddenFlow("the key may not read its canvas", grant(_VIEW_FLOWS, ref))
        flow = read_flow(self.row(ref), lambda: self.custom_tools(ref))
        if flow is None:
            failure = found.failure or "the server's answer holds none"
            remedy = f"see that the server answers GET /api/v1/chatflows/{ref.id}, and {grant(_VIEW_FLOWS, ref)}"
            return HiddenFlow(f"its canvas could not be looked up ({failure})", remedy)
        from forjinn_spec.agents.flowise.versions import Elsewhere, read_version

        elsewhere = Elsewhere(partial(self._custom_tool_row, ref), partial(self._sub_flow_row, ref))
        return replace(flow, version=read_version(self.row(ref), elsewhere))

    def _custom_tool_row(self, ref: AgentRef, tool_id: str) -> dict[str, Any]:
        for row in self._list(ref, "tools").data or ():
            if row.get("id") == tool_id:
                return coerce.mapping(row)
        return {}

    def _sub_flow_row(self, ref: AgentRef, flow_id: str, address: str) -> dict[str, Any]:
        """A flow on another server is not read, nor one whose id is a variable."""
        is_here = address.strip().rstrip("/") in ("", self._host.rstrip("/"))
        if not is_here or not re.fullmatch(r"[\w-]+", flow_id, re.ASCII):
            return {}
        return self.row(AgentRef(flow_id, ref.key_variable, ref.kind))

    def _row(self, ref: AgentRef) -> Lookup:
        return self._rows.get(ref, lambda: self._find_row(ref))

    def _find_row(self, ref: AgentRef) -> Lookup:
        if ref.edited:
            return Lookup({**codec.loads(ref.edited), "id": ref.id})
        if ref.file:
            return Lookup(self._file_row(ref).row)
        found = self._get(ref, f"/api/v1/chatflows/{ref.id}")
        if "flowData" in coerce.mapping(found.data):
            return found
        if found.failure and not found.no_route:
            return found
        listed = self._list(ref, "chatflows")
        if listed.failure:
            return listed
        for row in listed.data:
            if row.get("id") == ref.id:
                return Lookup(row)
        return Lookup(failure="it is not among the flows that the key may view")

    def _file_row(self, ref: AgentRef) -> _FileRow:
        unedited = replace(ref, edited="")
        return self._files.get(unedited, lambda: self._read_file(unedited))

    def _read_file(self, ref: AgentRef) -> _FileRow:
        from forjinn_spec.agents.flowise.restoring import completed, restored

        assert ref.file
        try:
            file = read_flow_file(ref.file)._replace(id=ref.id)
        except Refused as refusal:
            return _FileRow({}, NoVerdict(refusal.problems[0].message, refusal.problems[0].remedy))
        if ref.revision and file.revision != ref.revision:
            return _FileRow({}, NoVerdict("the file was edited after the run began", "run it again"))
        original = self._original_of(ref)
        try:
            return _FileRow(restored(file, original, partial(self.definition, ref)).row())
        except NoVerdict as obstacle:
            return _FileRow(completed(file, original).row(), obstacle)

    def _original_of(self, ref: AgentRef) -> FlowFile | NoFlow:
        if not ref.original:
            return NoFlow("no flow on the server is named to take it from", "give the file's alias an `id`")
        flow = self.describe(ref.on_server)
        if isinstance(flow, NoFlow):
            return replace(flow, reason=f"of the flow {ref.original} on the server, {flow.reason}")
        return flow_of_row(self.row(ref.on_server))

    def custom_tools(self, ref: AgentRef) -> CustomTools:
        listed = self._list(ref, "tools")
        remedy = grant("`tools:view`", ref)
        if listed.denied:
            return CustomTools(remedy=remedy)
        if listed.failure:
            return CustomTools(remedy=f"see that the server answers GET /api/v1/tools ({listed.failure}), and {remedy}")
        return CustomTools({coerce.text(row.get("id")): coerce.text(row.get("name")) for row in listed.data})

    def _list(self, ref: AgentRef, route: str) -> Lookup:
        return self._lists.get((ref.key_variable, route), lambda: self._all_pages(ref, f"/api/v1/{route}"))

    def _all_pages(self, ref: AgentRef, path: str) -> Lookup:
        """Flowise gives a whole list unless asked for a page. Another server may give `{data, total}` unasked."""
        first = self._get(ref, path)
        if first.failure:
            return first
        rows = _rows_in(first)
        page_size = len(rows)
        total = coerce.tokens(coerce.mapping(first.data).get("total")) or 0
        for page in range(2, _MOST_PAGES + 1):
            if not 0 < len(rows) < total:
                break
            more = _rows_in(self._get(ref, f"{path}?page={page}&limit={page_size}"))
            if not more:
                break
            rows += more
        return Lookup(rows)


def _rows_in(page: Lookup) -> list[dict[str, Any]]:
    return coerce.mappings(coerce.mapping(page.data).get("data", page.data))
