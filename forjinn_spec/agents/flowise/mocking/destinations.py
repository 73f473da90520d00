"""Which copy answers a chat."""

from collections.abc import Sequence

from forjinn_spec.agents.flowise.api import Api
from forjinn_spec.agents.flowise.copies import Copies
from forjinn_spec.agents.flowise.destination import Destination
from forjinn_spec.mocks import MockNotApplied
from forjinn_spec.once import Once
from forjinn_spec.spec.plan import AgentRef, Target


class Destinations:
    """Makes each copy once, when it is first needed."""

    def __init__(self, api: Api, copies: Copies) -> None:
        self._api = api
        self._copies = copies
        self._made: Once[AgentRef, Destination] = Once()

    def expect(self, targets: Sequence[Target]) -> None:
        """Told before a run what it will talk to."""

    def destination(self, target: Target) -> Destination:
        if target.mocks:
            raise MockNotApplied("this flow's tools cannot be mocked")
        ref = target.agent
        return self._made.get(ref, lambda: self._copies.make(ref, self._api.row(ref)))
