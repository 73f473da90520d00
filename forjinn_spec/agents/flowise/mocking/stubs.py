"""The code that stands in for a tool on a copy, and what it says when it cannot answer."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import resources
from typing import Any
from urllib.parse import unquote

from forjinn_spec import coerce
from forjinn_spec.agents.flowise import chat_ids
from forjinn_spec.mocks import Mock, MockEntry, Mocks

STUB_HEADER = "/* forjinn-spec stub */"
# The server cuts a tool's result at each of these, and reads the rest as JSON.
ARTIFACTS_MARK = "\n\n----FLOWISE_ARTIFACTS----\n\n"
DOCUMENTS_MARK = "\n\n----FLOWISE_SOURCE_DOCUMENTS----\n\n"
ARGUMENTS_MARK = "\n\n----FLOWISE_TOOL_ARGS----\n\n"
SERVER_MARKS = (ARTIFACTS_MARK, DOCUMENTS_MARK, ARGUMENTS_MARK)

_STOP_MARK = "forjinn-spec-stopped"
_STOP = re.compile(rf"{_STOP_MARK}:(call|chat):([\w%.-]*):([\w%.-]*)", re.ASCII)
_IDENTIFIER = re.compile(r"\w+", re.ASCII)
_NOT_PLAIN = re.compile(r"[^A-Za-z0-9]")


def result_of(entry: MockEntry) -> str:
    """What the model, or the next node, gets from a mocked tool."""
    return f"Error: {entry.error}" if entry.error else entry.returns


def exact_result_of(entry: MockEntry) -> str:
    """The same, kept from the server's habit of rewriting whatever looks like JSON."""
    result = result_of(entry)
    if result.strip().endswith(("}", "]")):
        return f"{result}{ARGUMENTS_MARK}null"
    return result


def mock_for(names: Sequence[str], mocks: Mocks) -> Mock | None:
    """The mock of a tool with these names. A spec's own comes before a shared one, then the earlier name wins."""
    found = [mock for name in names for mock in mocks.tools if mock.name == name]
    return min(found, key=lambda mock: mock.shared, default=None)


@dataclass(frozen=True)
class Stubs:
    """The mocks that one copy holds. All its sets mock the same names."""

    sets: dict[int, Mocks]  # By the number that a chat's id holds.

    @property
    def block_others(self) -> bool:
        return any(mocks.block_others for mocks in self.sets.values())

    def has_mock(self, names: Sequence[str]) -> bool:
        return any(mock_for(names, mocks) for mocks in self.sets.values())

    def must_replace(self, names: Sequence[str]) -> bool:
        """Whether a tool with these names is mocked or blocked."""
        return self.block_others or self.has_mock(names)

    def code(
        self,
        names: Sequence[str],
        arguments: Sequence[str] = (),
        result: Callable[[MockEntry], str] = exact_result_of,
        is_http: bool = False,
        json_texts: Sequence[Sequence[str]] = (),
    ) -> str:
        """The JavaScript of a custom tool that answers for the tool with these names, and blocks it without a mock.

        `arguments` are the names in the tool's own schema. `result` gives the text that an entry returns.
        `json_texts` are the paths of the arguments that arrive as JSON text.
        """
        answers: dict[str, int] = {}  # Each list of answers as JSON, with its position, so that it is sent once.
        sets = {}
        for number, mocks in self.sets.items():
            mock = mock_for(names, mocks)
            entries = mock.entries if mock else ()
            listed = json.dumps([[entry.arguments, result(entry)] for entry in entries])
            sets[f"{number:04x}"] = answers.setdefault(listed, len(answers))
        data = {
            "name": names[0] if names else "",
            "isHttp": is_http,
            "jsonTexts": json_texts,
            "stopMark": _STOP_MARK,
            "chatPrefix": chat_ids.new_chat_id()[: chat_ids.MOCK_SET_START],
            "setStart": chat_ids.MOCK_SET_START,
            "setEnd": chat_ids.MOCK_SET_END,
            "sets": sets,
            "answers": [json.loads(listed) for listed in answers],
        }
        return f'{STUB_HEADER}\nconst ENCODED = "{encoded(data)}";\n{_declared(arguments)}\n{_body()}'


def encoded(data: Any) -> str:
    """Data as JSON in which there are only letters, digits and percent signs, so that nothing takes it for code."""
    text = json.dumps(data, separators=(",", ":"))
    return _NOT_PLAIN.sub(lambda found: f"%{ord(found[0]):02X}", text)


def _declared(arguments: Sequence[str]) -> str:
    names = [name for name in arguments if _IDENTIFIER.fullmatch(name)]
    pairs = [f'["{name}", typeof ${name} === "undefined" ? undefined : ${name}]' for name in names]
    return f"const declared = [{', '.join(pairs)}];"


@cache
def _body() -> str:
    return resources.files(__package__).joinpath("stub.js").read_text("utf-8")


@dataclass(frozen=True)
class Stop:
    """A call that a stub did not answer."""

    tool: str
    arguments: Any
    knew_the_chat: bool  # When it did not, it could not tell which mocks to use.


def stop_in(text: str) -> Stop | None:
    """The first unanswered call that an error message, or a whole reply as JSON, tells of."""
    found = _STOP.search(text)
    if found is None:
        return None
    written = unquote(found[3])
    arguments = coerce.parsed(written)  # A long message is cut, and then this is no JSON.
    return Stop(unquote(found[2]), arguments if isinstance(arguments, dict) else written, found[1] == "call")
