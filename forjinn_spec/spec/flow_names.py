"""Which flow a name stands for. A spec can give an alias, an id or an address; only a flag can give a file."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from forjinn_spec.checks.base import Invalid
from forjinn_spec.once import Once
from forjinn_spec.spec.flow_files import CHATFLOW_ID, identity_of, names_a_file, read_flow_file
from forjinn_spec.spec.plan import AgentRef
from forjinn_spec.text import did_you_mean, listing, quote


def file_ref(path: Path, root: Path, aliased: AgentRef) -> AgentRef:
    """A file that stands in for a flow, and has its key. The file is not read."""
    path = Path(os.path.realpath(path))
    return AgentRef(identity_of(path, root), aliased.key_variable, file=path, original=aliased.on_server.id)


class FlowNames:
    """The names of a project's flows and other agents. A wrong name raises Invalid, and a broken flow file Refused."""

    def __init__(
        self,
        aliases: Mapping[str, AgentRef],
        root: Path,
        redirects: Iterable[str] = (),
        agents: Mapping[str, AgentRef] | None = None,
    ) -> None:
        self._aliases = aliases
        self._agents = agents or {}
        self._names = {**aliases, **self._agents}
        self._root = root
        self._read_files: Once[AgentRef, AgentRef] = Once()
        self._flags: Once[str, AgentRef] = Once()
        self._without_alias: Once[str, AgentRef] = Once()  # Thousands of cases may name the same flow.
        self._used: set[str] = set()
        self._redirected: dict[str, AgentRef] = {}
        for redirect in redirects:
            self._add_redirect(redirect)

    def named(self, text: str) -> AgentRef:
        """The flow for an alias, an id or an address. Of an address only the id is used, never its host."""
        alias = text.strip()
        if alias not in self._aliases:
            flow_id = self._id_in(text)
            aliases = self._aliases_of(flow_id)
            if not aliases:
                return self._without_alias.get(flow_id, lambda: AgentRef(flow_id))
            redirected = [name for name in aliases if name in self._redirected]
            alias = (redirected or aliases)[0]
        self._used.add(alias)
        return self._redirected.get(alias) or self._read(self._aliases[alias])

    def of_any_kind(self, text: str) -> AgentRef:
        """The agent for `agent:`, which takes all that `chatflow:` does too."""
        name = text.strip()
        if name in self._agents:
            self._used.add(name)
            return self._redirected.get(name) or self._agents[name]
        if name not in self._aliases and not _looks_like_a_flow(name):
            raise self._no_such_agent(name)
        return self.named(name)

    def flagged(self, text: str, as_agent: bool = False) -> AgentRef:
        """The agent for a plain --chatflow, or with `as_agent` for --agent. They differ only in their messages."""
        if text.strip() in self._names or (as_agent and not _looks_like_a_flow(text.strip())):
            return self.of_any_kind(text)
        return self._flags.get(text, lambda: self._flow_of_flag(text.strip(), AgentRef("")))

    def on_server(self, text: str) -> AgentRef:
        """The server's own flow of that name, also where a file stands in for it."""
        text = text.strip()
        if text in self._aliases:
            flow = self._aliases[text].on_server
            if not flow.id:
                raise Invalid(f'the alias "{text}" names a file, and no flow on the server', "give it an `id` too")
            return flow
        flow_id = self._id_in(text)
        aliases = self._aliases_of(flow_id)
        return self._aliases[aliases[0]].on_server if aliases else AgentRef(flow_id)

    def redirected_aliases(self) -> list[str]:
        return list(self._redirected)

    def redirected_flows(self) -> dict[str, AgentRef]:
        """The flow that each redirected alias stands for."""
        return dict(self._redirected)

    def unused_redirects(self) -> list[str]:
        """The redirected aliases that nothing has asked for so far."""
        return [alias for alias in self._redirected if alias not in self._used]

    def _add_redirect(self, redirect: str) -> None:
        alias, _, text = (part.strip() for part in redirect.partition("="))
        if alias not in self._names:
            remedy = did_you_mean(alias, self._names, "name the flow under `chatflows` in forjinn.yaml")
            raise Invalid(f"there is no alias {quote(alias)}", remedy)
        if not text:
            raise Invalid(f'no flow follows "{alias}="', "add an id, an alias, an address or a .json file")
        flow = self._flow_of_flag(text, self._aliases.get(alias, AgentRef("")))  # No flow gets another kind's key.
        if self._redirected.setdefault(alias, flow) != flow:
            raise Invalid(f'the alias "{alias}" is given two flows', "keep one, or run the command once for each")

    def _flow_of_flag(self, text: str, replaced: AgentRef) -> AgentRef:
        """An id always means the server's flow. A flow without an alias has the key of the one that it replaces."""
        if text in self._names:
            return self._read(self._names[text])
        if names_a_file(text):
            return self._file_of_flag(Path(text), replaced)
        flow = self.on_server(text)
        if self._aliases_of(flow.id):
            return flow
        return replace(flow, key_variable=replaced.key_variable)

    def _file_of_flag(self, path: Path, replaced: AgentRef) -> AgentRef:
        flow = file_ref(path, self._root, replaced)
        if replaced.id:
            return self._read(flow)
        for aliased in self._aliases.values():
            if aliased.file == flow.file:
                return self._read(aliased)
        flow = self._read(flow)
        if flow.original:
            return replace(flow, key_variable=self.on_server(flow.original).key_variable)
        return flow

    def _read(self, flow: AgentRef) -> AgentRef:
        return self._read_files.get(flow, lambda: _with_what_its_file_says(flow)) if flow.file else flow

    def _aliases_of(self, flow_id: str) -> list[str]:
        return [alias for alias, flow in self._aliases.items() if flow.on_server.id == flow_id]

    def _no_such_agent(self, name: str) -> Invalid:
        otherwise = "name it under `agents` in forjinn.yaml"
        if self._names:
            otherwise = f"write {listing(self._names, 'or')}, or {otherwise}"
        return Invalid(f"there is no agent called {quote(name)}", did_you_mean(name, self._names, otherwise))

    def _id_in(self, text: str) -> str:
        text = text.strip()
        if text in self._agents:
            message = f'"{text}" is an agent of the kind {self._agents[text].kind}, not a chatflow'
            raise Invalid(message, f"to test it, write `agent: {text}`; whatever else needs a flow cannot use it")
        if names_a_file(text):
            remedy = "a flow file holds code, so only forjinn.yaml and --chatflow may name one: use an alias"
            raise Invalid(f"{quote(text)} is a file, which cannot be named here", remedy)
        match = CHATFLOW_ID.search(text) if "/" in text else CHATFLOW_ID.fullmatch(text)
        if match:
            return match[0].lower()
        if self._aliases:
            alternative = f"use an alias: {listing(self._aliases, 'or')}"
        else:
            alternative = "give it this name under `chatflows` in forjinn.yaml"
        remedy = did_you_mean(text, self._names, f"paste the flow's address from your browser, or {alternative}")
        raise Invalid(f"{quote(text)} is not a chatflow's id, alias or address", remedy)


def _looks_like_a_flow(text: str) -> bool:
    return names_a_file(text) or CHATFLOW_ID.search(text) is not None


def _with_what_its_file_says(flow: AgentRef) -> AgentRef:
    assert flow.file
    file = read_flow_file(flow.file)
    return replace(flow, original=flow.original or file.server_id, revision=file.revision)
