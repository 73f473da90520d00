"""Choosing the cases of a run."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

from forjinn_spec.diagnostics import Problem, Refused, refuse
from forjinn_spec.results import CaseInfo
from forjinn_spec.runs.request import Filters
from forjinn_spec.spec.plan import Case
from forjinn_spec.text import did_you_mean, fingerprint, listing, quoted

_MOST_NAMES_COMPARED = 2000  # Looking for a similar name among more would be slow.


class CasesGone(Refused):
    """None of the cases that were asked for by their ids is in the specs."""


class Selection(NamedTuple):
    """The cases that the filters leave."""

    cases: Sequence[Case]  # Those to run here.
    whole: Sequence[CaseInfo]  # Those that all the shards together run.
    left_out: int = 0  # How many --max-cases left out.
    unchanged: int = 0  # How many --changed left out.


class Shard(NamedTuple):
    """One part of a run that is split over several machines."""

    number: int  # From 1.
    total: int

    def holds(self, case: CaseInfo) -> bool:
        """Decided by the case's id alone, so that it stays in its shard when others come and go."""
        return int(fingerprint(case.id), 16) % self.total == self.number - 1


def read_shard(text: str) -> Shard:
    """The value of --shard, such as 2/3."""
    found = re.fullmatch(r"([0-9]{1,4})/([0-9]{1,4})", text.strip())
    if found:
        shard = Shard(number=int(found[1]), total=int(found[2]))
        if 1 <= shard.number <= shard.total:
            return shard
    raise refuse(f'--shard: "{text}" is not one of so many', "write 1/3, 2/3 and 3/3 for three machines")


def digest_of(cases: Iterable[CaseInfo]) -> str:
    """A fingerprint of these cases, by which shards are known to belong together."""
    listed = "\n".join(f"{case.id} {case.digest} {case.agent_id}" for case in cases)
    return fingerprint(listed, 16)


def select(
    cases: Sequence[Case],
    filters: Filters,
    only: Collection[str] | None = None,
    changed: Callable[[Sequence[Case]], Sequence[Case]] = list,
) -> Selection:
    """The cases that pass the filters. With `only`, their id also has to be among those.

    `changed` keeps the cases that --changed runs.
    """
    matching = cases
    if filters.tags:
        matching = _with_tags(matching, filters.tags)
    if filters.keywords:
        matching = _with_keywords(matching, filters.keywords, all_cases=cases)
    if only is not None:
        matching = [case for case in matching if case.info.id in only]
        if not matching:
            raise CasesGone([Problem("no case matched: of these, none is left to run again", "run without --failed")])

    if not filters.shard:
        to_run = changed(matching)
        chosen = to_run[: filters.max_cases]
        whole = [case.info for case in chosen]
        return Selection(chosen, whole, left_out=len(to_run) - len(whole), unchanged=len(matching) - len(to_run))

    # Each machine has a history of its own, so the shards agree on the whole before --changed narrows it.
    shard = read_shard(filters.shard)
    shared = matching[: filters.max_cases]
    own = [case for case in shared if shard.holds(case.info)]
    chosen = changed(own)
    whole = [case.info for case in shared]
    return Selection(chosen, whole, left_out=len(matching) - len(whole), unchanged=len(own) - len(chosen))


def _with_tags(cases: Sequence[Case], tags: Sequence[str]) -> list[Case]:
    known = sorted({tag for case in cases for tag in case.info.tags})
    for tag in tags:
        if tag not in known:
            remedy = did_you_mean(tag, known, f"the tags are {listing(known)}")
            raise refuse(f'--tag: no case has the tag "{tag}"', remedy)
    return [case for case in cases if any(tag in case.info.tags for tag in tags)]


def _with_keywords(cases: Sequence[Case], keywords: Sequence[str], all_cases: Sequence[Case]) -> list[Case]:
    matching = [case for case in cases if any(word.casefold() in case.info.id.casefold() for word in keywords)]
    if not matching:
        names = [case.info.name for case in all_cases[:_MOST_NAMES_COMPARED]]
        remedy = did_you_mean(keywords[0], names, "forjinn-spec list shows the names")
        raise refuse(f"-k: no case matched {quoted(keywords, 'or')}", remedy)
    return matching
