"""The commands that make cases from what a team already has."""

import click


@click.group("import")
def import_cases() -> None:
    """Make cases from real chats, or from promptfoo's tests."""
