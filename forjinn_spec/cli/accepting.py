"""The command that takes a run's behaviour as what the specs expect."""

import sys
from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from forjinn_spec.cli import flags
from forjinn_spec.reports.terminal import indented, say
from forjinn_spec.text import count

if TYPE_CHECKING:
    from forjinn_spec.authoring.accepting import Item

_EXIT_STILL_FAILING = 1
_MOST_LEFT_FOR_ONE_REASON = 10
_DIFF_COLOURS = {"-": "red", "+": "green", "@": "dim"}


@click.command()
@flags.specs
@flags.choice
@flags.single("--run", "stored", metavar="RUN", help="Use this run, not the last: its name, id or JSON report.")
@flags.switch("--yes", "-y", help="Write the edits without asking.")
def accept(stored: str | None, yes: bool, **options: Any) -> None:
    """Make failing checks expect what the agent did in the last run.

    It shows the edits and asks first, and never changes a forbidding, safety or judged check. Exits with 1 when a
    failure is left, or the edits were not written.
    """
    from forjinn_spec.authoring.accepting import plan_acceptance, run_to_accept
    from forjinn_spec.reports.formatting import mode_note
    from forjinn_spec.runs.project import scrubbing

    project, run = run_to_accept(flags.request_of(options), stored)
    with scrubbing(project.secrets):
        acceptance = plan_acceptance(project, run)
    scrub = project.secrets.scrub
    say(f"From run {run.info.id}. {mode_note(run.info)}".strip(), "dim")
    for change in acceptance.changes:
        say("")
        for line in scrub(change.diff()):
            say(line, _DIFF_COLOURS.get(line[:1], ""))
    if acceptance.accepted:
        say("\nTo accept:", "bold")
        for item in scrub(acceptance.accepted):
            say(indented(f"{_title(item)} ({item.note})" if item.note else _title(item)))
    _show_left(scrub(acceptance.left))

    checks = count(len(acceptance.accepted), "check")
    if not acceptance.accepted:
        say("\nNothing can be accepted." if acceptance.left else "Nothing to accept: none of these cases failed in it.")
    elif yes or _user_agrees(f"\nChange {checks}?"):
        acceptance.write()
        say(f"\nChanged {checks}. Run the specs again: turns after a failed one have not been tried.")
    else:
        say("\nNothing was changed. To write these edits without being asked, add --yes.")
        sys.exit(_EXIT_STILL_FAILING)
    sys.exit(_EXIT_STILL_FAILING if acceptance.left else 0)


def _title(item: "Item") -> str:
    title = f"{item.place}: {item.case}"
    return f"{title}: {item.check}" if item.check else title


def _show_left(items: Sequence["Item"]) -> None:
    by_reason = defaultdict(list)
    for item in items:
        by_reason[item.note].append(_title(item))
    for reason, titles in by_reason.items():
        say(f"\nLeft, because {reason}:", "yellow")
        say(indented("\n".join(titles[:_MOST_LEFT_FOR_ONE_REASON])))
        if len(titles) > _MOST_LEFT_FOR_ONE_REASON:
            say(indented(f"and {len(titles) - _MOST_LEFT_FOR_ONE_REASON:,} more; -k shows a part of them"))


def _user_agrees(question: str) -> bool:
    return _has_terminal() and click.confirm(question)


def _has_terminal() -> bool:
    """Whether someone has seen the edits, and can answer."""
    return sys.stdin is not None and sys.stdin.isatty() and sys.stdout.isatty()
