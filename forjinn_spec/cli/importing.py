"""The commands that make cases from what a team already has."""

import click

from forjinn_spec.cli.importing_chats import chats
from forjinn_spec.cli.promptfoo import import_promptfoo


@click.group("import")
def import_cases() -> None:
    """Make cases from real chats, or from promptfoo's tests."""


import_cases.add_command(import_promptfoo)
import_cases.add_command(chats)
