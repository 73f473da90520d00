"""Chosen cases across the stored runs."""

from collections.abc import Sequence

from forjinn_spec.analysis.scope import matches
from forjinn_spec.analysis.timeline import Appearance, Timeline
from forjinn_spec.analysis.transitions import standing_of
from forjinn_spec.history.archive import Archive
from forjinn_spec.text import brief

_LONGEST_MESSAGE = 100


def timelines(archive: Archive, keywords: Sequence[str], most: int) -> tuple[list[Timeline], int]:
    """The first `most` cases that match, those of the newest run first, and how many more match."""
    found: dict[str, Timeline] = {}
    beyond: set[str] = set()

    def wanted(case_id: str) -> bool:
        if case_id in found:
            return True
        if case_id in beyond or not matches(case_id, keywords):
            return False
        if len(found) >= most:
            beyond.add(case_id)
            return False
        found[case_id] = Timeline(case_id)
        return True

    for info in archive.infos():
        for case_id, row in archive.rows(info.id, wanted).items():
            result = archive.result(info.id, row)
            appearance = Appearance(
                run=info,
                standing=standing_of(result),
                message=brief(result.message, _LONGEST_MESSAGE),
                digest=result.case.digest,
            )
            found[case_id].appearances.append(appearance)
    return list(found.values()), len(beyond)
