"""The sentences about a comparison that the console and the page share."""

from collections.abc import Iterable, Iterator

from forjinn_spec.analysis.behaviour import TurnChange
from forjinn_spec.analysis.comparison import Aspect, Change, Comparison, EditedFlow
from forjinn_spec.reports.timelines import run_title
from forjinn_spec.text import count, listing


def notes(comparison: Comparison) -> Iterator[str]:
    """What to know before reading the differences."""
    first, _ = comparison.runs
    if any(info.id != first.id for info, _ in comparison.sources):
        served = listing([f"{count(cases, 'case')} with {run_title(info)}" for info, cases in comparison.sources])
        yield f"A lacks some cases, so each is compared with the last run that had it: {served}"
    yield from comparison.notes


def closing(comparison: Comparison) -> Iterator[str]:
    """What was not compared, and last what stayed the same."""
    for letter, missing in (("A", len(comparison.not_in_first)), ("B", comparison.not_in_second)):
        if missing:
            yield f"Not compared: {count(missing, 'case')} that run {letter} left out or never came to."
    if comparison.unknown:
        yield f"Some {listing(comparison.unknown)} are not shown in full by both runs, so more may differ."

    kept = f"{count(comparison.unchanged, 'case')} kept the same status"
    changes = comparison.behaved_differently
    if changes:
        cases_by_aspect = {aspect: len([each for each in changes if aspect in each.aspects]) for aspect in Aspect}
        parts = [f"{aspect.value} in {cases:,}" for aspect, cases in cases_by_aspect.items() if cases]
        kept += f", but {len(changes):,} behaved differently ({'; '.join(parts)})"
    yield f"{kept}. {comparison.chance}"


def by_importance(changes: Iterable[Change]) -> list[Change]:
    """Other tool calls first, then other paths, then other answers."""
    order = (Aspect.TOOLS, Aspect.PATHS, Aspect.ANSWERS)
    return sorted(changes, key=lambda change: [aspect not in change.aspects for aspect in order])


def flow_title(flow: EditedFlow, comparison: Comparison) -> str:
    title = f"the flow {flow.name}"
    return f"{title} since {run_title(flow.since)}" if len(comparison.sources) > 1 else title


def no_edits(flow: EditedFlow, title: str) -> str:
    """The sentence for a flow in which no edit was found."""
    if flow.found.complete:
        return f"No edit to {title}."
    return f"Edits to {title} are unknown: {flow.found.doubt}."


def turn_sentences(turn: TurnChange) -> Iterator[str]:
    """What differs in a turn, beside its words."""
    for tool in turn.tools:
        yield f"{tool.sentence}: {tool.detail}" if tool.detail else tool.sentence
    if turn.path:
        yield f"path was: {' → '.join(turn.path.before)}"
        yield f"path now: {' → '.join(turn.path.after)}"
    if turn.figures:
        yield "; ".join(figure.sentence for figure in turn.figures)
