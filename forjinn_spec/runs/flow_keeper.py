"""Handing a run's flows to its recorder, each before the first result that it gave."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from forjinn_spec.results import CaseResult
from forjinn_spec.runs.recorder import RunRecorder
from forjinn_spec.runs.wiring import Services, agents_of
from forjinn_spec.spec.plan import Case


class FlowKeeper:
    """`unknown` are the ids of agents for which the run already has results, from a version that nobody read."""

    def __init__(
        self, services: Services, recorder: RunRecorder, cases: Sequence[Case], unknown: Collection[str] = ()
    ) -> None:
        self._services = services
        self._recorder = recorder
        self._unknown = unknown
        self._waiting = {agent.id: agent for agent in agents_of(cases)}

    def keep_those_behind(self, results: Sequence[CaseResult]) -> None:
        """A flow is read before its first prompt, so this waits for no server."""
        asked = [result for result in results if any(attempt.turns for attempt in result.attempts)]
        self._keep(result.case.agent_id for result in asked)

    def keep_the_rest(self) -> None:
        self._keep(list(self._waiting))

    def _keep(self, agent_ids: Iterable[str]) -> None:
        agents = [self._waiting.pop(agent_id) for agent_id in agent_ids if agent_id in self._waiting]
        if agents:
            flows = self._services.flows(agents)
            self._recorder.add_flows(
                [replace(flow, version=None) if flow.id in self._unknown else flow for flow in flows]
            )
