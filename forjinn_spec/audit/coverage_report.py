"""What `coverage` says about each flow."""

from collections.abc import Iterator

from forjinn_spec.analysis.coverage import Coverage, share_reached
from forjinn_spec.text import listing, percent

_MOST_NAMES = 100


def headline(coverage: Coverage) -> str:
    parts = [f"{reached} of {total} {name}" for name, (reached, total) in coverage.parts.items() if total]
    title = coverage.graph.name or coverage.graph.id
    return f"{title}: {percent(share_reached([coverage]))} ({', '.join(parts)})"


def missed_lines(coverage: Coverage) -> Iterator[str]:
    missed = {
        "nodes not reached": [node.label for node in coverage.missed_nodes],
        "branches not taken": coverage.missed_branches,
        "tools not called": coverage.missed_tools,
    }
    for title, names in missed.items():
        if names:
            yield f"  {title}: {listing(names, limit=_MOST_NAMES)}"
