"""Choosing the cases of a run."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from forjinn_spec.diagnostics import refuse
from forjinn_spec.results import CaseInfo
from forjinn_spec.runs.request import Request
from forjinn_spec.spec.plan import Case
from forjinn_spec.text import did_you_mean, fingerprint, listing, quoted


@dataclass(frozen=True)
class Selection:
    """`whole` is what all the shards together run."""

    cases: Sequence[Case]
    whole: Sequence[CaseInfo]
    left_out: int = 0


def digest_of(cases: Iterable[CaseInfo]) -> str:
    listed = "\n".join(f"{case.id} {case.digest}" for case in cases)
    return fingerprint(listed, 16)


def read_shard(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"([0-9]{1,4})/([0-9]{1,4})", text.strip())
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise refuse(f'--shard: "{text}" is not one of so many', "write 1/3, 2/3 and 3/3 for three machines")
    return int(found[1]), int(found[2])


def select(cases: Sequence[Case], request: Request, only: Collection[str] | None = None) -> Selection:
    """`only` holds the identities of the cases to keep."""
    tags, names = sorted({tag for case in cases for tag in case.info.tags}), [case.info.name for case in cases[:2000]]
    for tag in (tag for tag in request.tags if tag not in tags):
        raise refuse(f'--tag: no case has the tag "{tag}"', did_you_mean(tag, tags, f"the tags are {listing(tags)}"))
    if request.tags:
        cases = [case for case in cases if set(request.tags) & set(case.info.tags)]
    if request.keyword:
        cases = [case for case in cases if any(word.casefold() in case.info.id.casefold() for word in request.keyword)]
        if not cases:
            remedy = did_you_mean(request.keyword[0], names, "forjinn-spec list shows the names")
            raise refuse(f"-k: no case matched {quoted(request.keyword, 'or')}", remedy)
    if only is not None and not (cases := [case for case in cases if case.info.id in only]):
        raise refuse("no case matched: of these, none is left to run again", "run without --failed")
    chosen = cases[: request.max_cases]
    whole, left_out = [case.info for case in chosen], len(cases) - len(chosen)
    if request.shard:
        mine, shards = read_shard(request.shard)
        # By identity alone, so that a case stays in its shard when others come and go.
        numbers = (int(fingerprint(case.id), 16) for case in whole)
        chosen = [case for case, number in zip(chosen, numbers, strict=True) if number % shards == mine - 1]
    return Selection(chosen, whole, left_out)
