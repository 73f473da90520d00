"""The versions of flows that runs have used, each kept once. This is the one place that holds a prompt's words."""

import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from forjinn_spec import codec
from forjinn_spec.flow import Flow
from forjinn_spec.flow_parts import FlowVersion, Part, PartKind


class PromptChange(NamedTuple):
    """The words of an edited prompt. They are for `compare --prompts` and the local page, never for a report."""

    node_id: str
    label: str
    setting: str  # The name of the setting that holds it.
    before: str | None  # Empty when there was no prompt. None when this history does not hold its words.
    after: str | None


def keep_versions(connection: sqlite3.Connection, run_number: int, flows: Iterable[Flow]) -> None:
    """A recorded or merged flow has no words to keep, but its run holds on to those that another run has stored."""
    for flow in flows:
        version = flow.version
        if version is None:
            continue
        connection.execute("insert or ignore into flows_of_runs values (?, ?)", (run_number, version.digest))
        if version.has_words:
            row = (version.digest, codec.dumps(version))
            connection.execute("insert or ignore into flow_versions values (?, ?)", row)


def prompt_changes(old: FlowVersion, new: FlowVersion) -> list[PromptChange]:
    """The edited prompts of the nodes that both versions have."""
    from forjinn_spec.analysis.flow_edits import changed_parts

    old_nodes = {node.id: node for node in old.nodes}
    changes = []
    for node in new.nodes:
        if node.id not in old_nodes:
            continue
        for before, after in changed_parts(old_nodes[node.id].parts, node.parts):
            part = after or before
            if part and part.kind is PartKind.PROMPT:
                changes.append(PromptChange(node.id, node.label, part.name, _words(before), _words(after)))
    return changes


def _words(part: Part | None) -> str | None:
    if part is None:
        return ""
    return part.words or None
