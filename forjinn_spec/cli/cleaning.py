"""The command that deletes what dead runs left on the server."""

import sys
from collections import Counter
from typing import TYPE_CHECKING, Any

import click

from forjinn_spec.cli import flags
from forjinn_spec.reports.terminal import say
from forjinn_spec.text import count

if TYPE_CHECKING:
    from forjinn_spec.runs.leftovers import Sweep

_EXIT_NOT_DELETED = 3


@click.command()
@flags.settings
@flags.single("--host", metavar="URL", help="The server.")
@flags.switch("--insecure", help="Do not verify the server's certificate.")
@flags.switch("--dry-run", help="Show what would be deleted, and delete nothing.")
def clean(dry_run: bool, **options: Any) -> None:
    """Delete what a killed run of this project left on the server.

    Exits with 3 when something could not be deleted.
    """
    from forjinn_spec.agents.leftovers import Fate
    from forjinn_spec.history.leftovers import hosts_on_record
    from forjinn_spec.runs.leftovers import sweep
    from forjinn_spec.runs.wiring import services_for

    project = flags.project_of(options)
    root = project.settings.root
    anything_failed = False
    with services_for(project) as services:
        known_hosts = services.known_hosts()
        for known in known_hosts:
            done = sweep(root, known, dry_run)
            say(project.secrets.scrub("\n".join(_lines(done, known.address, dry_run))))
            if done.with_fate(Fate.FAILED):
                anything_failed = True
    other_hosts = sorted(hosts_on_record(root) - {known.address for known in known_hosts})
    for address in other_hosts:
        say(f"A run has also left something on {address}. To delete it, choose that server with --env or --host.")
    if not known_hosts and not other_hosts:
        say("Nothing to delete.")
    if anything_failed:
        sys.exit(_EXIT_NOT_DELETED)


def _lines(done: "Sweep", address: str, dry: bool) -> list[str]:
    from forjinn_spec.agents.leftovers import Fate, LeftoverKind

    verb = "Would delete" if dry else "Deleted"
    deleted = [removal.leftover for removal in done.with_fate(Fate.DELETED)]
    chats = [leftover for leftover in deleted if leftover.kind is LeftoverKind.CHAT]
    lines = [f"{verb} {leftover}" for leftover in deleted if leftover.kind is not LeftoverKind.CHAT]
    if chats:
        lines.append(f"{verb} {count(len(chats), 'chat')}")
    if done.chats_that_may_run:
        doubt = f"The server does not say whether it still answers {count(done.chats_that_may_run, 'chat')}"
        lines.append(f"{doubt}: run `forjinn-spec clean` again in ten minutes")
    for removal in done.with_fate(Fate.NOT_OURS):
        lines.append(f"Left alone: the record's entry for {removal.leftover} names something that no run made")
    failed_chats: Counter[str] = Counter()
    for removal in done.with_fate(Fate.FAILED):
        if removal.leftover.kind is LeftoverKind.CHAT:
            failed_chats[removal.reason] += 1
        else:
            lines.append(f"Could not delete {removal.leftover}: {removal.reason}")
    lines += [f"Could not delete {count(number, 'chat')}: {reason}" for reason, number in failed_chats.items()]
    if done.damaged_lines:
        damage = f"Passed over {count(done.damaged_lines, 'damaged line')} of the record"
        lines.append(f'{damage}: look in the builder for flows named "forjinn-spec copy …"')
    if not lines:
        return [f"Nothing to delete on {address}."]
    return [f"On {address}:", *(f"  {line}" for line in lines)]
