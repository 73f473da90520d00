"""Whom a run asks, and so what it is labelled as."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from forjinn_spec.results import RunInfo
from forjinn_spec.runs.project import Project
from forjinn_spec.runs.selection import select
from forjinn_spec.spec.plan import AgentRef, Case
from forjinn_spec.spec.settings import DEMO


class Asked(NamedTuple):
    """The fields of the same names in a RunInfo."""

    mode: str = "live"
    host: str = ""
    agents: tuple[str, ...] = ()

    @property
    def is_partly_demo(self) -> bool:
        return self.host == DEMO and bool(self.agents)

    def put_in(self, info: RunInfo) -> RunInfo:
        return replace(info, mode=self.mode, host=self.host, agents=self.agents)


def agents_of(cases: Iterable[Case]) -> list[AgentRef]:
    """The agents that these cases talk to."""
    return list(dict.fromkeys(case.target.agent for case in cases if case.target and not case.skip))


def mode_of_chatflows(project: Project, cases: Iterable[Case]) -> str:
    """live, demo or replay."""
    if project.replaying:
        return "replay"
    if project.settings.host == DEMO and any(case.target and case.target.agent.is_chatflow for case in cases):
        return "demo"
    return "live"


def asked_by(project: Project, planned: Sequence[Case], only: Collection[str] | None = None) -> Asked:
    """It is the same for every shard, and whatever --changed leaves out."""
    if all(ref.is_chatflow for ref in agents_of(planned)):
        return asked_among(project, planned, planned)
    filters = replace(project.request.filters, shard=None)
    if project.request.changed and not project.request.shard:  # --max-cases then counts only the changed ones.
        filters = replace(filters, max_cases=None)
    return asked_among(project, planned, select(planned, filters, only).cases)


def asked_among(project: Project, planned: Sequence[Case], chosen: Sequence[Case]) -> Asked:
    """A run that asks a real agent is no demo, and one that asks no chatflow has no host."""
    host = "" if project.replaying else project.settings.host
    refs = agents_of(chosen)
    names = tuple(sorted(ref.id for ref in refs if not ref.is_chatflow))
    if not names:
        return Asked(mode_of_chatflows(project, planned), host)
    mode = "replay" if project.replaying else "live"
    asks_the_host = any(ref.is_chatflow for ref in refs)
    return Asked(mode, host if asks_the_host else "", names)
