"""What a case wants its agent's tools to answer, in place of running them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from forjinn_spec.diagnostics import Span
from forjinn_spec.model import NoVerdict
from forjinn_spec.text import nearest, quote, show

MOCKED_FAILURE_REMEDY = "this case asks for that failure: leave `no_tool_errors` out of it, and out of `always`"
_MISSPELLING = 0.88  # So alike that a shared mock was surely meant for that tool.
_JSON_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?")


@dataclass(frozen=True)
class MockEntry:
    """One answer of a mocked tool."""

    arguments: dict[str, Any] = field(default_factory=dict)  # It answers only a call that has these.
    returns: str = ""  # The tool's result. A list or a mapping is held as JSON.
    error: str = ""  # When this is set, the tool fails with it.
    status: int | None = None  # For an HTTP node.

    def matches(self, arguments: Any) -> bool:
        return not self.arguments or _matches(self.arguments, arguments)

    def as_data(self) -> dict[str, Any]:
        data = {"with": self.arguments, "returns": self.returns, "error": self.error, "status": self.status}
        return {key: value for key, value in data.items() if value}


@dataclass(frozen=True)
class Mock:
    """The answers of one tool. The first entry that matches a call answers it."""

    name: str  # A tool's name, or the label of a Tool node or an HTTP node.
    entries: tuple[MockEntry, ...]
    span: Span | None = None
    shared: bool = False  # It comes from a set in the settings, which may serve flows that lack this tool.

    def entry_for(self, arguments: Any) -> MockEntry | None:
        """The entry that answers a call with these arguments."""
        for entry in self.entries:
            if entry.matches(arguments):
                return entry
        return None


@dataclass(frozen=True)
class Mocks:
    """All the mocks of one case. It is false when the agent's tools are left alone."""

    tools: tuple[Mock, ...] = ()
    block_others: bool = False  # A call to any other tool fails the case instead of running.

    def __bool__(self) -> bool:
        return bool(self.tools) or self.block_others

    def is_misspelt(self, mock: Mock, tool_names: Iterable[str]) -> bool:
        """Whether this mock's name is nearly that of a tool which has no mock."""
        mocked = {each.name for each in self.tools}
        return nearest(mock.name, [name for name in tool_names if name not in mocked], _MISSPELLING) is not None

    def as_data(self) -> dict[str, Any]:
        """All that decides what the tools answer, as JSON. Equal mocks give equal data."""
        data: dict[str, Any] = {}
        if self.tools:
            by_name = sorted(self.tools, key=lambda mock: mock.name)
            data["mock"] = {mock.name: [entry.as_data() for entry in mock.entries] for mock in by_name}
        if self.block_others:
            data["unmocked"] = "block"
        return data


class MockNotApplied(NoVerdict):
    """A mock cannot take effect, so nothing was sent."""

    def __init__(self, reason: str, remedy: str, span: Span | None = None) -> None:
        super().__init__(f"{reason}, so the case was not sent", remedy)
        self.span = span


class UnmockedCall(NoVerdict):
    """The agent made a call that no mock answers. The tool did not run, and in a run the case fails."""

    def __init__(self, tool: str, arguments: Any, mock: Mock | None) -> None:
        """`mock` is the tool's mock, of which no entry matched. It is None for a tool that was blocked."""
        call = f"the agent called {quote(tool)} with {show(arguments)}"
        if mock:
            message = f"{call}, which matches no entry of its mock"
            remedy = "if that call is right, add an entry for it; one without `with` answers any call"
        else:
            message = f"{call}, which has no mock and was blocked"
            remedy = f"if that call is right, add {quote(tool)} under `mock`"
        super().__init__(message, remedy)
        self.tool = tool
        self.arguments = arguments
        self.mock = mock


def _matches(wanted: Any, found: Any) -> bool:
    """A mapping may have more keys than are wanted. A number or a flag equals the text that spells it."""
    if isinstance(wanted, dict):
        if not isinstance(found, dict):
            return False
        return all(key in found and _matches(value, found[key]) for key, value in wanted.items())
    if isinstance(wanted, list):
        if not isinstance(found, list) or len(found) != len(wanted):
            return False
        return all(_matches(item, other) for item, other in zip(wanted, found, strict=True))
    if isinstance(wanted, bool) or isinstance(found, bool):
        return bool(_flag_as_text(wanted) == _flag_as_text(found))
    if isinstance(wanted, int | float) or isinstance(found, int | float):
        return _as_number(wanted) == _as_number(found)
    return bool(wanted == found)


def _flag_as_text(value: Any) -> Any:
    return str(value).lower() if isinstance(value, bool) else value


def _as_number(value: Any) -> float | None:
    """As JavaScript holds it, so that the server and the demo agree."""
    text = str(value)
    return float(text) if _JSON_NUMBER.fullmatch(text) else None
