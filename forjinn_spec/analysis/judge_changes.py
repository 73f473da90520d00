"""Whether two runs were judged alike. Where they were not, a difference between them may be the judge's."""

from forjinn_spec.analysis.summary import JudgeUse, Summary


def judge_changes(before: Summary, after: Summary) -> dict[str, str]:
    """For each check that was judged differently in the two runs, what changed."""
    changes = {}
    for check in sorted(before.judges.keys() & after.judges.keys()):
        change = _change(before.judges[check], after.judges[check])
        if change:
            changes[check] = change
    return changes


def _change(old: JudgeUse, new: JudgeUse) -> str | None:
    if old.models != new.models:
        return f"the judge changed from {', '.join(old.models)} to {', '.join(new.models)}"
    # A run need not use all of a check's prompts, so a change shows as one prompt gone and another come.
    gone = set(old.prompt_versions) - set(new.prompt_versions)
    come = set(new.prompt_versions) - set(old.prompt_versions)
    if gone and come:
        return "the judge's prompt changed"
    return None


def judge_note(before: Summary, after: Summary) -> str:
    """All the changes in one sentence. It is empty when there are none."""
    checks_by_change: dict[str, list[str]] = {}
    for check, change in judge_changes(before, after).items():
        checks_by_change.setdefault(change, []).append(check)
    if not checks_by_change:
        return ""
    changes = "; ".join(f"{change} (for {', '.join(checks)})" for change, checks in checks_by_change.items())
    return f"{changes}, so a difference there may not be the agent's"
