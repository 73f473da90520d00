"""A version of a flow: a digest of each thing that decides how it behaves."""

from dataclasses import dataclass, replace
from enum import Enum

UNREAD = ""  # The digest of a part that could not be read.


class PartKind(str, Enum):
    """What a part of a node is."""

    PROMPT = "prompt"
    MODEL = "model"
    MODEL_SETTING = "model_setting"
    TOOL = "tool"
    CONDITION = "condition"
    SUB_FLOW = "sub_flow"  # Another flow that the node runs.
    SETTING = "setting"
    WITHHELD = "withheld"  # Text that was taken for a secret and may be none. It is never read.


@dataclass(frozen=True)
class Part:
    """One thing that can be edited. `digest` is empty when it could not be read. `words` is empty in every report."""

    kind: PartKind
    name: str  # Of the setting, the model or the tool.
    digest: str
    key: str = ""  # What it is known by in another version, where that is not its name.
    aspect: str = ""  # Of a custom tool: its name, code, description or schema.
    words: str = ""  # A prompt's text, without secrets. Only the history keeps it.


@dataclass(frozen=True)
class NodeParts:
    """The parts of one node, whether or not a reply's path can name it."""

    id: str
    label: str
    type: str
    parts: tuple[Part, ...] = ()
    parent: str = ""  # The id of the Iteration node that holds it.


@dataclass(frozen=True)
class Wire:
    """An edge, with the output that it leaves by and the input that it feeds, where there is a choice."""

    source: str
    target: str
    output: str = ""
    input: str = ""


@dataclass(frozen=True)
class FlowVersion:
    """A flow as digests. Positions, notes, empty settings and secrets are no part of it."""

    digest: str  # Of all the rest.
    nodes: tuple[NodeParts, ...] = ()
    wires: tuple[Wire, ...] = ()
    settings: tuple[Part, ...] = ()  # Those of the flow as a whole, such as post-processing.

    @property
    def has_words(self) -> bool:
        return any(part.words for node in self.nodes for part in node.parts)

    @property
    def is_fully_read(self) -> bool:
        return all(part.digest != UNREAD for node in self.nodes for part in node.parts)

    def without_words(self) -> "FlowVersion":
        nodes = []
        for node in self.nodes:
            nodes.append(replace(node, parts=tuple(replace(part, words="") for part in node.parts)))
        return replace(self, nodes=tuple(nodes))
