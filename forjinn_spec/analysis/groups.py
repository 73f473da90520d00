"""The failures and errors of a run, grouped by cause."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from forjinn_spec.analysis.symptoms import GroupKind as GroupKind
from forjinn_spec.analysis.symptoms import Symptom, symptoms_of
from forjinn_spec.results import CaseResult
from forjinn_spec.text import brief, count

EXAMPLES = 3  # How many of a group's cases are named, and explained in full.
_FEWEST_CASES = 3  # One or two failures are read more quickly than a list of their causes.
_FEWEST_IN_A_FAMILY = 3
_MOST_GROUPS = 20
_SHARE_OF_A_FAMILY = 0.1  # A value that has more of its family's cases than this gets a group of its own.
_TEXT_CHARACTERS = 700
_NAME_CHARACTERS = 80
_SEE_A_CASE = "see one of these cases for the details"


@dataclass(frozen=True)
class FailureGroup:
    """Cases that went wrong for the same reason. Each case that needs attention is in exactly one group. `positions`
    has the `position` of each case, and `examples` the names of the first few."""

    kind: GroupKind
    title: str  # What happened, as a sentence without the count and without a full stop.
    remedy: str = ""
    count: int = 0
    positions: tuple[int, ...] = ()  # In rising order.
    examples: tuple[str, ...] = ()

    @property
    def headline(self) -> str:
        """The title with the count."""
        if self.kind is GroupKind.LIKELY_CAUSE:
            return f"{self.count:,} {self.title.removeprefix('These ')}"
        return f"{count(self.count, 'case')}: {self.title}"


def worth_showing(groups: Sequence[FailureGroup]) -> Sequence[FailureGroup]:
    """The groups, or none when they say no more than the list of cases does."""
    tried = [group for group in groups if group.kind is not GroupKind.NOT_RUN]
    cases = sum(group.count for group in tried)
    if cases < _FEWEST_CASES or all(group.kind is GroupKind.OTHER for group in tried):
        return ()
    return groups


class _SharedTexts:
    """Texts by number. One is kept only once it has come twice, since a group shows only what its cases share."""

    def __init__(self) -> None:
        self._texts: dict[int, str] = {}

    def number_of(self, text: str) -> int:
        number = hash(text)
        if number not in self._texts:
            self._texts[number] = ""
        elif not self._texts[number]:
            self._texts[number] = brief(text, _TEXT_CHARACTERS)
        return number

    def shared(self, numbers: Iterable[int]) -> str:
        """The text that all of these numbers stand for, or "" when they differ."""
        distinct = set(numbers)
        return self._texts[distinct.pop()] if len(distinct) == 1 else ""


class _Clue(NamedTuple):
    """A Symptom with numbers in place of its texts."""

    kind: GroupKind
    key: int
    family_key: int
    title: int
    own_title: int
    family: int
    remedy: int
    own_remedy: int


class _Case(NamedTuple):
    position: int
    name: str
    clues: tuple[_Clue, ...]


class _Member(NamedTuple):
    """A case, and the clue by which it is grouped."""

    case: _Case
    clue: _Clue


class Grouping:
    """Takes results in any order, and gives the same groups. Of a case it keeps the name and a few numbers."""

    def __init__(self) -> None:
        self._texts = _SharedTexts()
        self._cases: list[_Case] = []

    def add(self, result: CaseResult) -> None:
        if result.needs_attention:
            clues = tuple(self._clue(symptom) for symptom in symptoms_of(result))
            self._cases.append(_Case(result.case.position, brief(result.case.name, _NAME_CHARACTERS), clues))

    def groups(self) -> tuple[FailureGroup, ...]:
        """The groups from the largest down, and last the cases that are in none of them."""
        cases = sorted(self._cases, key=lambda case: (case.position, case.name))
        found = _alike(_with_shared_clues(cases))
        found.sort(key=lambda members: (-len(members), members[0].case.position))
        largest = found[:_MOST_GROUPS]
        groups = [self._group(members) for members in largest]

        grouped = {id(member.case) for members in largest for member in members}
        others = [case for case in cases if id(case) not in grouped]
        if others:
            title = "other causes, each of few cases" if len(found) > len(largest) else "no cause in common"
            groups.append(_group_of(others, GroupKind.OTHER, title, "see each case"))
        return tuple(groups)

    def _clue(self, symptom: Symptom) -> _Clue:
        number_of = self._texts.number_of
        return _Clue(
            kind=symptom.kind,
            key=symptom.key,
            family_key=symptom.family_key,
            title=number_of(symptom.title),
            own_title=number_of(symptom.own_title),
            family=number_of(symptom.family),
            remedy=number_of(symptom.remedy),
            own_remedy=number_of(symptom.own_remedy),
        )

    def _group(self, members: Sequence[_Member]) -> FailureGroup:
        """The group in the most exact words that are true of all its cases."""
        shared = self._texts.shared
        clues = [member.clue for member in members]
        title = (
            shared(clue.own_title for clue in clues)
            or shared(clue.title for clue in clues)
            or shared(clue.family for clue in clues)
        )
        remedy = shared(clue.own_remedy for clue in clues) or shared(clue.remedy for clue in clues)
        return _group_of([member.case for member in members], clues[0].kind, title, remedy or _SEE_A_CASE)


def _group_of(cases: Sequence[_Case], kind: GroupKind, title: str, remedy: str) -> FailureGroup:
    return FailureGroup(
        kind=kind,
        title=title,
        remedy=remedy,
        count=len(cases),
        positions=tuple(case.position for case in cases),
        examples=tuple(case.name for case in cases[:EXAMPLES]),
    )


def _with_shared_clues(cases: Sequence[_Case]) -> list[_Member]:
    """Each case with the first of its clues that other cases have too. A case without one is left out."""
    by_key: Counter[int] = Counter()
    by_family: Counter[int] = Counter()
    for case in cases:
        by_key.update({clue.key for clue in case.clues})
        by_family.update({clue.family_key for clue in case.clues})
    members = []
    for case in cases:
        for clue in case.clues:
            if by_key[clue.key] > 1 or by_family[clue.family_key] >= _FEWEST_IN_A_FAMILY:
                members.append(_Member(case, clue))
                break
    return members


def _alike(members: Sequence[_Member]) -> list[list[_Member]]:
    """The members that belong together: by symptom, or by family where that has many rare values."""
    key_sizes = Counter(member.clue.key for member in members)
    family_sizes = Counter(member.clue.family_key for member in members)
    common_keys = set()
    for _, clue in members:
        size = key_sizes[clue.key]
        if size > 1 and size > family_sizes[clue.family_key] * _SHARE_OF_A_FAMILY:
            common_keys.add(clue.key)

    by_key: defaultdict[int, list[_Member]] = defaultdict(list)
    by_family: defaultdict[int, list[_Member]] = defaultdict(list)
    for member in members:
        if member.clue.key in common_keys:
            by_key[member.clue.key].append(member)
        else:
            by_family[member.clue.family_key].append(member)
    families = [family for family in by_family.values() if len(family) >= _FEWEST_IN_A_FAMILY]
    return [*by_key.values(), *families]


class FirstOfEachGroup:
    """Tells, while a run goes on and its groups are not yet known, which cases show something new."""

    def __init__(self) -> None:
        self._by_family: defaultdict[int, set[int]] = defaultdict(set)
        self._by_key: Counter[int] = Counter()

    def admits(self, result: CaseResult) -> bool:
        """Count this case, and say whether it is among the first few with its symptom."""
        symptoms = symptoms_of(result)
        if not symptoms:
            return True
        key = symptoms[0].key
        family = self._by_family[symptoms[0].family_key]
        is_one_value_too_many = key not in family and len(family) >= EXAMPLES
        if is_one_value_too_many or self._by_key[key] >= EXAMPLES:
            return False
        family.add(key)
        self._by_key[key] += 1
        return True
