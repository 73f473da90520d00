"""What `weak` prints, and its exit code."""

from collections.abc import Sequence

from forjinn_spec.audit.weakness import Weakness
from forjinn_spec.reports.terminal import indented, say
from forjinn_spec.text import count, listing


def show(weaknesses: Sequence[Weakness]) -> None:
    """Print each case that missed something or was not tried, and then the totals."""
    for weakness in weaknesses:
        if weakness.missed or weakness.why_not_tried:
            say(_heading(weakness), "red" if weakness.notices_nothing else "")
            say(indented(_details(weakness)))
    notice_nothing = len([weakness for weakness in weaknesses if weakness.notices_nothing])
    not_tried = len([weakness for weakness in weaknesses if weakness.why_not_tried])
    tried = len(weaknesses) - not_tried
    say(f"\n{count(tried, 'case')} tried; {notice_nothing} would notice nothing; {not_tried} not tried.")


def exit_code(weaknesses: Sequence[Weakness]) -> int:
    """1 when a case notices nothing; else 3 when one was not tried, or there is none; else 0."""
    if any(weakness.notices_nothing for weakness in weaknesses):
        return 1
    if not weaknesses or any(weakness.why_not_tried for weakness in weaknesses):
        return 3
    return 0


def _heading(weakness: Weakness) -> str:
    info = weakness.case.info
    case = f"{info.file}:{info.line}  {info.name}"
    if weakness.why_not_tried:
        return f"{case}: not tried"
    return f"{case}: notices {weakness.tried - len(weakness.missed)} of {weakness.tried}"


def _details(weakness: Weakness) -> str:
    if weakness.why_not_tried:
        return weakness.why_not_tried
    lines = [f"would not notice {miss.mutation}; add  - {miss.check_to_add}" for miss in weakness.missed]
    if weakness.skipped_checks:
        lines.append(f"{listing(weakness.skipped_checks)} could not run here, and might notice these")
    return "\n".join(lines)
