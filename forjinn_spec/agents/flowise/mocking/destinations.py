"""Which copy of a flow answers which case. Cases that mock the same names share one."""

import json
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field

from forjinn_spec.agents.flowise.api import Api
from forjinn_spec.agents.flowise.copies import Copies
from forjinn_spec.agents.flowise.destination import Destination
from forjinn_spec.agents.flowise.lookups import for_mocks
from forjinn_spec.agents.flowise.mocking.matching import check_override, mocks_that_apply
from forjinn_spec.agents.flowise.mocking.places import Workspace
from forjinn_spec.agents.flowise.mocking.reader import CopyReader
from forjinn_spec.agents.flowise.mocking.stubs import Stubs, encoded
from forjinn_spec.agents.flowise.mocking.sub_flows import NestedSurvey
from forjinn_spec.flow import NoFlow
from forjinn_spec.mocks import MockNotApplied, Mocks
from forjinn_spec.model import Cause, NoVerdict
from forjinn_spec.once import Once
from forjinn_spec.results import Note, NoteKind
from forjinn_spec.spec.plan import AgentRef, Target
from forjinn_spec.text import listing, quote

# Every reply repeats a copy's mocks, so a copy takes no more sets once they are this long.
# Each set adds at least 40 characters, which also keeps their numbers within a chat id's four digits.
MOST_CHARACTERS = 64_000
_CHARACTERS_OF_A_NUMBER = 40


@dataclass(eq=False)
class _Batch:
    """The sets of mocks that one copy holds."""

    sets: dict[int, Mocks] = field(default_factory=dict)
    characters: int = 0
    is_closed: bool = False  # Its copy has been asked for, so it can take no more.


class _Batches:
    """The sets of mocks of one flow, shared out among as few copies as will do."""

    def __init__(self) -> None:
        self._latest: dict[tuple[frozenset[str], bool], _Batch] = {}  # By the names mocked, and whether it blocks.
        self._placed: dict[str, tuple[_Batch, int]] = {}

    def place(self, mocks: Mocks) -> tuple[_Batch, int]:
        """The batch that holds these mocks, and their number in it."""
        data = mocks.as_data()
        identity = json.dumps([data, sorted(mock.name for mock in mocks.tools if mock.shared)])
        if identity not in self._placed:
            characters = len(encoded(data)) + _CHARACTERS_OF_A_NUMBER
            batch = self._batch_with_room(mocks, characters)
            number = len(batch.sets) + 1
            batch.sets[number] = mocks
            batch.characters += characters
            self._placed[identity] = (batch, number)
        return self._placed[identity]

    def _batch_with_room(self, mocks: Mocks, characters: int) -> _Batch:
        kind = (frozenset(mock.name for mock in mocks.tools), mocks.block_others)
        batch = self._latest.get(kind)
        if batch is None or batch.is_closed or batch.characters + characters > MOST_CHARACTERS:
            batch = _Batch()
            self._latest[kind] = batch
        return batch


class Destinations:
    """Gives each target the copy that it needs, from any number of threads. A copy is made when it is first used."""

    def __init__(self, api: Api, copies: Copies) -> None:
        self._workspace = Workspace(api, copies)
        self._lock = threading.Lock()
        self._expected: dict[AgentRef, list[Mocks]] = {}
        self._batches: dict[AgentRef, _Batches] = {}
        self._surveys: Once[AgentRef, NestedSurvey] = Once()
        self._plain_copies: Once[AgentRef, Destination] = Once()
        self._mocked_copies: Once[_Batch, tuple[Destination, NestedSurvey]] = Once()

    def expect(self, targets: Sequence[Target]) -> None:
        """Says which targets are to come, so that they can share copies. It sends nothing."""
        with self._lock:
            for target in targets:
                if target.mocks:
                    self._expected.setdefault(target.agent, []).append(target.mocks)

    def destination(self, target: Target) -> Destination:
        """Raises NoVerdict, and MockNotApplied when the target has mocks."""
        ref = target.agent
        if not target.mocks:
            return self._unmocked(ref)
        survey = self._surveys.get(ref, lambda: NestedSurvey(self._workspace, ref))
        mocks = mocks_that_apply(target.mocks, survey)
        if not mocks:
            return self._unmocked(ref)
        check_override(target.override, mocks, survey)
        batch, number = self._place(ref, mocks, survey)
        copy, applied = self._mocked_copies.get(batch, lambda: self._mocked_copy(ref, batch))
        notes = _notes_on_blocking(survey) if mocks.block_others else ()
        notes += _notes_on_differences(applied)
        reader = CopyReader(applied, mocks, copy.flow.id)
        return copy._replace(mock_set=number, mock_reader=reader, notes=notes, password=applied.password)

    def _unmocked(self, ref: AgentRef) -> Destination:
        if not ref.needs_copy:
            return Destination(ref)
        return self._plain_copies.get(ref, lambda: self._plain_copy(ref))

    def _plain_copy(self, ref: AgentRef) -> Destination:
        flow = self._workspace.api.describe(ref)
        if isinstance(flow, NoFlow):
            raise NoVerdict(f"the flow cannot be copied, as {flow.reason}", flow.remedy)
        return self._workspace.copies.make(ref, self._workspace.api.row(ref))

    def _place(self, ref: AgentRef, mocks: Mocks, survey: NestedSurvey) -> tuple[_Batch, int]:
        with self._lock:
            batches = self._batches.setdefault(ref, _Batches())
            for expected in self._expected.pop(ref, []):
                try:
                    batches.place(mocks_that_apply(expected, survey))
                except MockNotApplied:
                    continue  # Its own case reports that.
            batch, number = batches.place(mocks)
            batch.is_closed = True
        return batch, number

    def _mocked_copy(self, ref: AgentRef, batch: _Batch) -> tuple[Destination, NestedSurvey]:
        survey = NestedSurvey(self._workspace, ref)
        try:
            row = survey.mocked_row(Stubs(batch.sets))
            return self._workspace.copies.make(ref, row), survey
        except MockNotApplied:
            raise
        except NoVerdict as failure:
            if failure.cause is not Cause.REPLY:
                raise
            raise MockNotApplied(f"mocks need a copy of the flow, but {failure.message}", for_mocks(failure)) from None


def _notes_on_blocking(survey: NestedSurvey) -> tuple[Note, ...]:
    flow = quote(str(survey.canvas.row.get("name") or survey.canvas.ref.id))
    notes = []
    running = [title for place in survey.places for title in place.beyond_blocking()]
    if running:
        message = f"in the flow {flow}, `unmocked: block` cannot stop {listing(running)}"
        notes.append(Note(NoteKind.WARNING, message, "that still runs, so see that it changes nothing real"))
    switched_off = [title for place in survey.places for title in place.switched_off()]
    if switched_off:
        message = f"in the flow {flow}, `unmocked: block` switched off {listing(switched_off)}"
        notes.append(Note(NoteKind.WARNING, message, "the model answered without it, so it may differ in real use"))
    return tuple(notes)


def _notes_on_differences(applied: NestedSurvey) -> tuple[Note, ...]:
    differences = dict.fromkeys(text for place in applied.places for text in place.differences())
    remedy = "the server can give a mock no closer form, and the model may call it a little differently"
    return tuple(Note(NoteKind.WARNING, f"with mocks, {text}", remedy) for text in differences)
