"""Wiring the agent, the judge and the recordings that the settings and flags call for."""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cached_property

from forjinn_spec.agents.flowise.client import Client
from forjinn_spec.agents.recordings import Recordings, Replayed, setup_of
from forjinn_spec.checks.subject import Embedder, Helpers
from forjinn_spec.diagnostics import refuse
from forjinn_spec.engine.context import Chat, RunContext
from forjinn_spec.http.transport import Calls, Network
from forjinn_spec.judges.client import Backend, JudgeClient
from forjinn_spec.model import Flow
from forjinn_spec.runs.project import Project
from forjinn_spec.spec.plan import DEFAULT_KEY_VARIABLE, AgentRef, Case, Target
from forjinn_spec.spec.settings import DEMO, JUDGE_KEY_VARIABLE, Service

_NO_HOST = "pass --host, set FORJINN_HOST, or write `host:` in forjinn.yaml; `demo` is the built-in agent"


def mode_of(project: Project, cases: Iterable[Case]) -> str:
    if not any(case.target for case in cases):
        return "replay" if project.replaying else "live"
    return "replay" if project.replaying else "demo" if project.settings.host == DEMO else "live"


class Services:
    def __init__(self, project: Project, stack: ExitStack) -> None:
        self.project, self._stack = project, stack
        request, settings = project.request, project.settings
        if request.record and project.replaying:
            raise refuse("--record calls the agent, which --replay and FORJINN_OFFLINE forbid", "use one of them")
        verify = False if request.insecure else str(settings.ca_bundle) if settings.ca_bundle else True
        self.network = Network(verify, request.retries, Calls(request.max_calls))
        self._recordings = Recordings(project.recordings_folder) if request.record or project.replaying else None
        self.graphs: dict[str, Flow] = {}

    def _client(self, host: str, keys: dict[str, str] | None = None) -> Client:
        if not host:
            raise refuse("no host is set, so there is no server to ask", _NO_HOST)
        if host == DEMO:
            from forjinn_spec.demo.server import demo_agent

            return Client(self._stack.enter_context(demo_agent()), replace(self.network, direct=True), {})
        return Client(host, self.network, os.environ if keys is None else keys)

    @cached_property
    def client(self) -> Client:
        return self._client(self.project.settings.host)

    def graph(self, chatflow: AgentRef) -> Flow | None:
        if self.project.replaying:
            found = self._recordings.graph(chatflow.id) if self._recordings else None
        else:
            found = self.client.graph(chatflow)
            if found and self._recordings and chatflow.id not in self.graphs:
                self._recordings.save_graph(found)
        if found:
            self.graphs[chatflow.id] = found
        return found

    def _backend(self, judge: Service) -> Backend:
        request, settings = self.project.request, self.project.settings
        timeout = max(request.timeout or 0, settings.timeout)
        if judge.kind == "openai":
            from forjinn_spec.judges.openai import OpenAIJudge

            return OpenAIJudge(judge, self.network, timeout, request.max_output_tokens)
        if judge.kind == "anthropic":
            from forjinn_spec.judges.anthropic import AnthropicJudge

            return AnthropicJudge(judge, self.network, timeout, request.max_output_tokens)
        from forjinn_spec.judges.chatflow import ChatflowJudge

        variable = judge.key_variable or JUDGE_KEY_VARIABLE
        if judge.base_url in ("", settings.host):
            client, own = self.client, judge.key_variable or os.environ.get(variable)
            variable = variable if own else DEFAULT_KEY_VARIABLE
        else:  # Another host gets its own key, and neither the agent's nor the login cookie.
            client = self._client(judge.base_url, {variable: os.environ.get(variable, "")})
        return ChatflowJudge(client, Target(AgentRef(judge.model, variable), judge.streaming, timeout))

    def _embedder(self) -> Embedder:
        from forjinn_spec.judges.embeddings import LocalEmbedder, RemoteEmbedder

        project, service = self.project, self.project.settings.embeddings
        if service.kind == "local":
            return LocalEmbedder(service.model, project.replaying)
        from forjinn_spec.judges.openai import OpenAIServer

        server = None if project.replaying else OpenAIServer(service, self.network, project.settings.timeout)
        return RemoteEmbedder(server, self._recordings, project.secrets.scrub)

    @cached_property
    def helpers(self) -> Helpers:
        project, judge = self.project, self.project.settings.judge
        helpers = Helpers(embedder=self._embedder(), prices=project.settings.prices)
        if judge and judge.kind == "local":
            from forjinn_spec.judges.local import LocalJudge

            return replace(helpers, entailer=LocalJudge(judge.model, project.replaying))
        if project.replaying and (judge or (project.recordings_folder / "judge").is_dir()):
            return replace(helpers, judge=JudgeClient(None, self._recordings, project.secrets.scrub))
        return (
            replace(helpers, judge=JudgeClient(self._backend(judge), self._recordings, project.secrets.scrub))
            if judge
            else helpers
        )

    def _open(self, case: Case, target: Target, attempt: int) -> Chat:
        if self._recordings and self.project.replaying:
            return Replayed(self._recordings, case.info, attempt, setup_of(target), self.project.secrets.scrub)
        return self.client.conversation(target)

    def context(self, cases: Iterable[Case]) -> RunContext:
        """Refuses, before anything is sent, when the cases lack a host or a key."""
        project, cases = self.project, list(cases)
        flows = {case.target.agent for case in cases if case.target and not case.skip}
        if flows and not project.replaying and self.client and project.settings.host != DEMO:
            for name in sorted({flow.key_variable for flow in flows} - {DEFAULT_KEY_VARIABLE}):
                if not os.environ.get(name, "").strip():
                    raise refuse(
                        f"{name} is not set, and forjinn.yaml names it as a chatflow's key", "set it to that key"
                    )
        plain = self.helpers
        lent = {flow: replace(plain, graph=lambda flow=flow: self.graph(flow)) for flow in flows}  # type: ignore[misc]
        return RunContext(
            self._open,
            lambda target: lent.get(target.agent, plain) if target else plain,
            project.secrets,
            self.network.calls,
            mode_of(project, cases),
            project.request.allow_skips or project.settings.allow_skips,
            self._recordings if project.request.record else None,
        )


@contextmanager
def services_for(project: Project) -> Iterator[Services]:
    with ExitStack() as stack:
        yield Services(project, stack)
