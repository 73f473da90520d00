"""The demo's tools, as a chat's mocks have them answer. The demo runs in this process, so it needs no copies."""

from dataclasses import dataclass, field, replace
from typing import Any

from forjinn_spec.demo import rules
from forjinn_spec.demo.flows import DemoFlow, Kind, Step
from forjinn_spec.mocks import Mock, MockNotApplied, Mocks, UnmockedCall
from forjinn_spec.model import Reply, ToolCall
from forjinn_spec.text import did_you_mean, quote, quoted


@dataclass
class Tools:
    """The tools of one turn."""

    mocks: Mocks = field(default_factory=Mocks)
    unanswered: UnmockedCall | None = None  # The call that stopped the flow.

    def mock_of(self, *names: str) -> Mock | None:
        """The mock of the first of these names that has one."""
        by_name = {mock.name: mock for mock in self.mocks.tools}
        for name in names:
            if name in by_name:
                return by_name[name]
        return None

    def use(self, name: str, arguments: dict[str, Any], label: str = "") -> str:
        """The tool's output. `label` is that of the Tool node which calls it."""
        mock = self.mock_of(label, name)
        if mock is None and not self.mocks.block_others:
            return rules.use_tool(name, arguments)
        entry = mock.entry_for(arguments) if mock else None
        if entry is None:
            self.unanswered = UnmockedCall(name, arguments, mock)
            raise rules.NodeError("no mock answers this call")
        return f"Error: {entry.error}" if entry.error else entry.returns

    def marked(self, reply: Reply) -> Reply:
        return replace(reply, tools=tuple(self._marked_call(call) for call in reply.tools))

    def _marked_call(self, call: ToolCall) -> ToolCall:
        mock = self.mock_of(call.name, call.real_name)
        entry = mock.entry_for(call.arguments) if mock else None
        return replace(call, mocked=True, error=entry.error) if entry else call


def require_applicable(mocks: Mocks, flow: DemoFlow) -> None:
    """Raises MockNotApplied for a mock that this flow would not use."""
    known = list(dict.fromkeys(name for step in flow.steps for name in _names_of(step)))
    for mock in mocks.tools:
        if mock.name in known:
            _require_usable_entries(mock, flow)
        elif not mock.shared or mocks.is_misspelt(mock, known):
            otherwise = f"its tools are {quoted(known)}" if known else "it has no tools"
            reason = f"the flow {quote(flow.name)} has no tool {quote(mock.name)} to mock"
            raise MockNotApplied(reason, did_you_mean(mock.name, known, otherwise), mock.span)


def _require_usable_entries(mock: Mock, flow: DemoFlow) -> None:
    tools_by_label = {step.label: step.tools[0] for step in flow.steps if step.kind is Kind.TOOL}
    arguments = rules.ARGUMENTS[tools_by_label.get(mock.name, mock.name)]
    for entry in mock.entries:
        if entry.status:
            reason = f"{quote(mock.name)} is no HTTP node, and only those have a `status`"
            raise MockNotApplied(reason, "put the status under `returns`, or use `error`", mock.span)
        for name in entry.arguments:
            if name not in arguments:
                reason = f"{quote(mock.name)} has no argument {quote(name)} for `with` to match"
                raise MockNotApplied(reason, did_you_mean(name, arguments, f"it has {quoted(arguments)}"), mock.span)


def _names_of(step: Step) -> tuple[str, ...]:
    return (*step.tools, step.label) if step.kind is Kind.TOOL else step.tools
