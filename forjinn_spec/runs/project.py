"""A project's settings and checks, and the plan of its specs."""

import os
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from forjinn_spec.checks.catalog import Catalog
from forjinn_spec.diagnostics import refuse
from forjinn_spec.engine.secrets import Secrets
from forjinn_spec.files import shown
from forjinn_spec.runs.request import Request
from forjinn_spec.spec.cases import Choices
from forjinn_spec.spec.compiler import Compiler
from forjinn_spec.spec.loading import load_plan
from forjinn_spec.spec.plan import AgentRef, Given, Plan
from forjinn_spec.spec.plugins import load_catalog
from forjinn_spec.spec.settings import DEMO, Settings, find_file, load_settings, switched_on


def _read_trace(path: Path) -> Given:
    from forjinn_spec.traces.detect import read_trace

    return read_trace(path)


def _variables(pairs: tuple[str, ...]) -> dict[str, str]:
    if wrong := next((pair for pair in pairs if not pair.partition("=")[0].strip() or "=" not in pair), None):
        raise refuse(f'--var: "{wrong}" is not a variable with its value', "write --var NAME=VALUE")
    return {name.strip(): value for name, _, value in (pair.partition("=") for pair in pairs)}


@dataclass(frozen=True)
class Project:
    request: Request

    @cached_property
    def settings(self) -> Settings:
        request = self.request
        file = Path(request.config) if request.config else find_file(request.paths)
        settings = load_settings(file, request.env, request.host)
        if settings.host != DEMO:
            return settings
        from forjinn_spec.demo.flows import FLOWS

        by_name = {flow.name: AgentRef(flow.id) for flow in FLOWS.values()}
        return replace(settings, chatflows={**settings.chatflows, **by_name, **settings.chatflows})

    @cached_property
    def catalog(self) -> Catalog:
        return load_catalog(self.settings)

    @cached_property
    def secrets(self) -> Secrets:
        return Secrets(os.environ.get(variable, "") for variable in self.settings.secret_variables())

    @property
    def paths(self) -> tuple[str, ...]:
        return self.request.paths or ("specs" if os.path.isdir("specs") else shown(self.settings.root / "specs"),)

    @property
    def replaying(self) -> bool:
        return self.request.replay or bool(switched_on("FORJINN_OFFLINE"))

    @property
    def recordings_folder(self) -> Path:
        return Path(self.request.recordings) if self.request.recordings else self.settings.root / "recordings"

    def compiler(self, needs_chatflow: bool = True) -> Compiler:
        asked = self.request
        judge_all = asked.judge_all or bool(switched_on("FORJINN_LLM_JUDGE"))
        variables = _variables(asked.variables)
        choices = Choices(
            asked.chatflow, variables, asked.streaming, asked.timeout, asked.repeat, judge_all, needs_chatflow
        )
        return Compiler(self.settings, self.catalog, choices, _read_trace)

    def plan(self, needs_chatflow: bool = True) -> Plan:
        return load_plan(self.paths, self.compiler(needs_chatflow))
