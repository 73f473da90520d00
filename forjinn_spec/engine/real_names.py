"""The name on a canvas that a name in a spec is a slip for."""

from collections.abc import Collection, Iterable

from forjinn_spec.checks.near_misses import meant_name, misspelt_name, without_other_numbers, words_in_name
from forjinn_spec.engine.mentions import Mention
from forjinn_spec.flow import Flow
from forjinn_spec.text import squash

_TYPE_SUFFIX = "Agentflow"


def tool_names(flow: Flow) -> set[str]:
    """Every name that a tool on the canvas is known to answer to."""
    names = set(flow.tools)
    for node in flow.nodes:
        names.update(node.tools)
        if node.real_tool:
            names.add(node.real_tool)
    return names


def meant_tool(mention: Mention, known: Collection[str]) -> str | None:
    """The tool that was meant. A list of allowed tools that has the real name too means another tool by this one."""
    meant = meant_name(mention.name, known)
    return None if meant in mention.allowed else meant


def meant_node(name: str, flow: Flow) -> str | None:
    """The label, id or type that was meant: one that the name misspells, or a label that it is a part of."""
    labels = without_other_numbers(name, [node.label for node in flow.nodes])
    return misspelt_name(name, labels) or _misspelt_id_or_type(name, flow) or _longer_label(name, labels)


def meant_key(name: str, known: Iterable[str]) -> str | None:
    """The state key or form field that was meant."""
    return misspelt_name(name, list(known))


def node_labelled(name: str, flow: Flow) -> str | None:
    """The label that is this name, but for case and separators."""
    for node in flow.nodes:
        if squash(name) and squash(node.label) == squash(name):
            return node.label
    return None


def _misspelt_id_or_type(name: str, flow: Flow) -> str | None:
    """The suffix that all types share is left out, or `loopAgentflow` would be a typo of `toolAgentflow`."""
    full_names = {}
    for node in flow.nodes:
        for full_name in (node.id, node.type):
            full_names[full_name.replace(_TYPE_SUFFIX, "")] = full_name
    meant = meant_key(name.replace(_TYPE_SUFFIX, ""), full_names)
    return full_names[meant] if meant else None


def _longer_label(name: str, labels: Iterable[str]) -> str | None:
    words = words_in_name(name)
    for label in labels:
        if words and words < words_in_name(label):
            return label
    return None
