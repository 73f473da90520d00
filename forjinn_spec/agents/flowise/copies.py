"""Temporary, private copies of flows, and temporary tools."""

import uuid
from typing import Any

from forjinn_spec import coerce
from forjinn_spec.agents.flowise.api import Api
from forjinn_spec.agents.flowise.destination import Destination
from forjinn_spec.agents.flowise.lookups import grant
from forjinn_spec.model import NoVerdict
from forjinn_spec.spec.plan import AgentRef

_KEPT_FIELDS = ("type", "flowData", "chatbotConfig", "apiConfig", "speechToText")


class Copies:
    """Makes copies and tools on one server, from any number of threads, and deletes them at the end."""

    def __init__(self, api: Api) -> None:
        self._api = api
        self._made: list[tuple[AgentRef, str]] = []

    def make(self, ref: AgentRef, row: dict[str, Any]) -> Destination:
        """A new copy, made with the key of `ref`. `row` is a flow as the server stores it. Raises NoVerdict."""
        fields = {name: row[name] for name in _KEPT_FIELDS if row.get(name)}
        fields |= {"name": f"forjinn-spec copy {uuid.uuid4().hex}", "apikeyid": str(uuid.uuid4())}
        copy_id = self._create(ref, "chatflows", fields, "`agentflows:create`")
        return Destination(AgentRef(copy_id, ref.key_variable), route="internal-prediction")

    def make_tool(self, ref: AgentRef, fields: dict[str, Any]) -> str:
        """The id of a new custom tool. Its name is always one of ours, whatever `fields` says. Raises NoVerdict."""
        name = f"forjinn_spec_tool_{uuid.uuid4().hex}"
        defaults = {"description": "A temporary tool of a test run.", "color": "#999999"}
        return self._create(ref, "tools", {**defaults, **fields, "name": name}, "`tools:create`")

    def close(self) -> None:
        """Deletes all that was made."""
        while self._made:
            ref, path = self._made.pop()
            self._api.call(ref, "DELETE", path)

    def _create(self, ref: AgentRef, route: str, fields: dict[str, Any], permission: str) -> str:
        answer = self._api.call(ref, "POST", f"/api/v1/{route}", fields)
        if answer.failure:
            raise NoVerdict(f"the server made no temporary copy ({answer.failure})", grant(permission, ref))
        made_id = coerce.text(coerce.mapping(answer.data).get("id"))
        self._made.append((ref, f"/api/v1/{route}/{made_id}"))
        return made_id
