"""A comparison as lines of text: causes first, then the edits to the flows, then the cases."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from forjinn_spec.analysis.behaviour import BehaviourChange, TurnChange
from forjinn_spec.analysis.comparison import Aspect, Change, Comparison, EditedFlow
from forjinn_spec.analysis.marked_words import Mark, Segment, folded
from forjinn_spec.analysis.scope import matches
from forjinn_spec.analysis.summary import Summary
from forjinn_spec.analysis.transitions import ChangeKind, Standing
from forjinn_spec.reports import formatting
from forjinn_spec.reports.change_sentences import by_importance, closing, flow_title, no_edits, notes, turn_sentences
from forjinn_spec.reports.terminal import inert, paint
from forjinn_spec.reports.timelines import run_title
from forjinn_spec.results import RunInfo
from forjinn_spec.text import brief, listing, percent

NEVER_CUT = (ChangeKind.REGRESSED, ChangeKind.ERRORED, ChangeKind.FAILING)  # Every such case is listed.
_MOST_DRIFTS = 30
_MOST_CASES = 10  # In each of the other lists.
_MOST_EDITS = 20
_MOST_DETAILED = 5  # Of each list, and of each likely cause.
_MOST_TURNS = 3
_MOST_CHARACTERS = 400  # Of one text with marked words.
_MARKS = {Mark.REMOVED: ("[-", "-]", "red"), Mark.ADDED: ("{+", "+}", "green")}


@dataclass(frozen=True)
class EditedPrompt:
    """A prompt of a flow, with its changed words marked."""

    title: str
    words: Sequence[Segment]


@dataclass(frozen=True)
class Showing:
    """How much of a comparison is shown."""

    keywords: Sequence[str] = ()  # Only the cases that match, and those in full.
    verbose: bool = False  # Everything in full.
    prompts: Callable[[EditedFlow], Sequence[EditedPrompt]] | None = None  # None leaves the words of prompts out.


class ComparisonText:
    """The lines are inert already, and may be in colour."""

    def __init__(self, comparison: Comparison, showing: Showing) -> None:
        self._comparison = comparison
        self._showing = showing
        self._in_full = showing.verbose or bool(showing.keywords)
        self._cut = False
        self._marked = False

    def lines(self) -> Iterator[str]:
        comparison = self._comparison
        for letter, info, summary in zip("AB", comparison.runs, comparison.summaries, strict=True):
            yield inert(f"{letter}  {_run_line(info, summary)}")
        for note in notes(comparison):
            yield inert(f"Note: {note}.")
        yield from map(inert, self._cause_lines())
        yield from self._flow_lines()
        for kind in ChangeKind:
            yield from self._section(kind.value.capitalize(), comparison.of_kind(kind), all_listed=kind in NEVER_CUT)
        yield from self._section("Same status, other behaviour", by_importance(comparison.behaved_differently))
        yield from map(inert, self._not_in_first_lines())
        yield from map(inert, self._drift_lines())

        yield ""
        if self._marked:
            yield paint("Words are marked as [-removed-] and {+added+}.", "dim")
        if self._cut:
            yield paint("Some details are left out: -k TEXT shows a case in full, and -v shows all.", "dim")
        if self._showing.keywords:
            yield "-k chose the cases that are listed. The counts and the exit code are about all cases."
        yield from map(inert, closing(comparison))

    def _is_chosen(self, case_id: str) -> bool:
        return not self._showing.keywords or matches(case_id, self._showing.keywords)

    def _how_many(self, total: int, most: int) -> int:
        """How many of so many things are shown."""
        if self._in_full or total <= most:
            return total
        self._cut = True
        return most

    def _cause_lines(self) -> Iterator[str]:
        groups = self._comparison.causes
        groups = [group for group in groups if any(self._is_chosen(change.case.id) for change in group.changes)]
        if groups:
            yield "\nLikely causes"
        for group in groups:
            yield f"  {group.sentence}"
            yield f"    {listing([brief(change.case.name, 60) for change in group.changes], limit=5)}"
            if group.cause.remedy:
                yield f"    → {group.cause.remedy}"

    def _flow_lines(self) -> Iterator[str]:
        for flow in self._comparison.flows:
            title = flow_title(flow, self._comparison)
            edits = flow.found.edits
            if not edits:
                yield inert(f"\n{no_edits(flow, title)}")
                continue
            yield inert(f"\nEdits to {title} ({len(edits)})")
            shown = self._how_many(len(edits), _MOST_EDITS)
            for edit in edits[:shown]:
                yield inert(f"  {edit.sentence}.")
            yield from _more(len(edits) - shown)
            if not flow.found.complete:
                yield inert(f"  There may be more: {flow.found.doubt}.")
            if flow.prompt_edited:
                yield from self._prompt_lines(flow)

    def _prompt_lines(self, flow: EditedFlow) -> Iterator[str]:
        if self._showing.prompts is None:
            yield "  --prompts shows the words that changed."
            return
        prompts = self._showing.prompts(flow)
        if not prompts:
            yield "  The words are not in this project's history, and a JSON report holds none."
        for prompt in prompts:
            words = prompt.words if self._showing.verbose else folded(prompt.words, context=120)
            yield f"  {inert(prompt.title)}: {self._marked_text(words, most=None)}"

    def _section(self, title: str, all_changes: Sequence[Change], all_listed: bool = False) -> Iterator[str]:
        changes = [change for change in all_changes if self._is_chosen(change.case.id)]
        if not changes:
            return
        yield f"\n{title} ({len(all_changes)})"
        shown = len(changes) if all_listed else self._how_many(len(changes), _MOST_CASES)
        seen: Counter[str] = Counter()
        for change in changes[:shown]:
            cause = change.cause.key if change.cause else ""
            seen[cause] += 1
            yield from map(inert, _case_lines(change))
            if not change.aspects:
                continue
            if self._in_full or seen[cause] <= _MOST_DETAILED:
                yield from self._behaviour_lines(change.behaviour())
                continue
            self._cut = True
            if change.kind is None:  # Its line alone would not say why it is listed.
                yield f"    differs in: {'; '.join(aspect.value for aspect in Aspect if aspect in change.aspects)}"
        yield from _more(len(changes) - shown)

    def _behaviour_lines(self, behaviour: BehaviourChange) -> Iterator[str]:
        if behaviour.length_changed:
            yield f"    turns with a reply: {behaviour.turns_before} → {behaviour.turns_after}"
        for turn in behaviour.turns[: self._how_many(len(behaviour.turns), _MOST_TURNS)]:
            several = max(behaviour.turns_before, behaviour.turns_after) > 1
            start = f"    turn {turn.turn + 1}, " if several else "    "
            for line in self._turn_lines(turn):
                yield start + line

    def _turn_lines(self, turn: TurnChange) -> Iterator[str]:
        for label, words in (("prompt", turn.prompt), ("answer", turn.answer)):
            if words and self._in_full:
                yield f"{label}: {self._marked_text(words, most=None)}"
            elif words:
                yield f"{label}: {self._marked_text(folded(words), _MOST_CHARACTERS)}"
        yield from map(inert, turn_sentences(turn))

    def _marked_text(self, words: Sequence[Segment], most: int | None) -> str:
        """The text on one line. Each mark that is opened is closed, also where the text is cut."""
        self._marked = True
        room = most or sum(len(segment.text) for segment in words)
        pieces = []
        for segment in words:
            text = segment.text
            limit = room if most is None else min(room, most // 2)  # Leaves room for what replaced a long text.
            if len(text) > limit:
                self._cut = True
                text = text[:limit] + "…"
            opening, closing_mark, colour = _MARKS.get(segment.mark, ("", "", ""))
            pieces.append(paint(opening + text.replace("\n", "\\n") + closing_mark, colour))
            if room == 0:
                break
            room -= min(len(segment.text), limit)
        return "".join(pieces)

    def _not_in_first_lines(self) -> Iterator[str]:
        """Cases that cannot be compared, and that do not pass."""
        unpassed = self._comparison.unpassed_not_in_first
        chosen = [each for each in unpassed if self._is_chosen(each.case.id)]
        if chosen:
            yield f"\nNot passing, and not in run A ({len(unpassed)})"
        for result in chosen:
            yield f"  {result.case.id}  {result.standing.value}"
            yield f"    {brief(result.message, 200)}"

    def _drift_lines(self) -> Iterator[str]:
        drifts = [drift for drift in self._comparison.drifts if self._is_chosen(drift.case.id)]
        if drifts:
            yield f"\nScore drift ({len(self._comparison.drifts)})"
        shown = self._how_many(len(drifts), _MOST_DRIFTS)
        for drift in drifts[:shown]:
            yield f"  {drift.case.id}  {drift.check} {drift.before:.2f} → {drift.after:.2f}"
        yield from _more(len(drifts) - shown)


def _more(number: int) -> Iterator[str]:
    if number:
        yield f"  … and {number:,} more"


def _run_line(info: RunInfo, summary: Summary) -> str:
    cases = summary.cases
    return f"{run_title(info)}, {info.mode}: {formatting.counts(cases)}; pass rate {percent(cases.pass_rate)}"


def _case_lines(change: Change) -> Iterator[str]:
    remark = " (judged differently)" if change.rejudged else ""
    yield f"  {change.case.id}  {change.statuses}{remark}"
    if change.after and change.after.standing is not Standing.PASS:
        yield f"    {brief(change.after.message, 200)}"
