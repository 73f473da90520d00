"""The commands that help to write cases."""

import sys
from pathlib import Path
from typing import Any

import click

from forjinn_spec.cli import flags
from forjinn_spec.files import shown
from forjinn_spec.model import NoVerdict, Status
from forjinn_spec.reports.terminal import indented, say
from forjinn_spec.text import brief

TEMPLATES = ("chat", "tools", "rag", "approval", "plan", "team", "injection", "model-check")
_EXIT_KEPT = 1
_EXIT_FAILED = 3


@click.command()
@click.argument("folder", default=".", type=click.Path(file_okay=False, path_type=Path))
@click.option("--template", "templates", multiple=True, type=click.Choice(TEMPLATES), help="Default: chat.")
@click.option("--host", default="demo", metavar="URL", help="Your server. Default: the built-in demo agent.")
@flags.single("--chatflow", metavar="ID", help="Use this flow: its id or address.")
@click.option("--ci", type=click.Choice(["github", "gitlab"]), help="Add a job that runs the specs.")
def init(folder: Path, templates: tuple[str, ...], host: str, chatflow: str | None, ci: str | None) -> None:
    """Make forjinn.yaml and a first spec. Nothing is overwritten."""
    from forjinn_spec.authoring.init import create_project, next_steps

    for file in create_project(folder, templates or ("chat",), host, chatflow, ci):
        if file.created:
            say(f"made  {shown(file.path)}")
        else:
            say(f"kept  {shown(file.path)} (it was there already)")
    say("\nNext:\n" + indented("\n".join(next_steps(folder, host, chatflow))))


@click.command()
@flags.settings
@flags.connection
@flags.number("--port", least=0, most=65535, help="Default: any free one.")
@flags.switch("--no-browser", help="Only print the page's address.")
def ui(port: int | None, no_browser: bool, **options: Any) -> None:
    """Open a page on this machine to chat, save cases, run them and look back."""
    from forjinn_spec.ui.app import serve

    def announce(address: str) -> None:
        say(f"The page is at {address}\nPress Ctrl-C to stop it.")
        if not no_browser:
            click.launch(address)

    serve(flags.project_of(options), port or 0, announce)


@click.command()
@click.argument("prompts", nargs=-1, required=True, metavar="PROMPT...")
@click.option("--into", required=True, type=flags.PATH, help="The spec to add the case to. It is made if need be.")
@click.option("--name", "case_name", default="", help="The case's name. Default: its first prompt.")
@flags.chatflow
@flags.settings
@flags.connection
def draft(prompts: tuple[str, ...], into: Path, case_name: str, **options: Any) -> None:
    """Ask the agent, and add a case made from what it did. Several prompts are one conversation."""
    from forjinn_spec.authoring import drafting
    from forjinn_spec.runs.project import scrubbing

    project = flags.project_of(options)
    try:
        with scrubbing(project.secrets):
            saved = drafting.draft(project, prompts, into, case_name)
    except NoVerdict as error:
        raise NoVerdict(project.secrets.scrub(error.message), project.secrets.scrub(error.remedy)) from None
    for turn in saved.turns:
        answer = project.secrets.scrub(turn.reply.answer)
        say(f"you:   {turn.message}\nagent: {brief(answer, 400)}")
    say(f"\nAdded to {shown(into)}:\n\n{indented(saved.yaml)}\n")
    say("These checks say what the agent did, not what it should do. Read them before you commit.", "dim")
    if saved.result.status in (Status.FAIL, Status.ERROR):
        say(f"With the file's own checks, it does not pass: {saved.result.message}", "yellow")


@click.command()
@click.argument("aliases", nargs=-1, metavar="[ALIAS]...")
@flags.switch("--force", help="Overwrite files that were edited here.")
@flags.settings
@flags.connection
def pull(aliases: tuple[str, ...], force: bool, **options: Any) -> None:
    """Save the project's flows into flows/, without their secrets."""
    from forjinn_spec.authoring import pulling
    from forjinn_spec.authoring.pulling import Change

    changes = set()
    for pulled in pulling.pull(flags.project_of(options), aliases, force):
        changes.add(pulled.change)
        say(f"{pulled.change.value:<8} {pulled.title}")
        if pulled.failure:
            say(indented(str(pulled.failure)), "red")
        if pulled.change is Change.KEPT:
            say(indented("it was edited here, or is not this flow's; --force overwrites it"), "yellow")
        for setting in pulled.removed:
            say(indented(f"removed a secret from {setting}"))
        for setting in pulled.code:
            say(indented(f"read the code in {setting}"), "yellow")
    if changes - {Change.KEPT, Change.FAILED}:
        say("\nA secret in code or in a prompt cannot always be recognised. Read the files before you commit.", "dim")
    if Change.FAILED in changes:
        sys.exit(_EXIT_FAILED)
    if Change.KEPT in changes:
        sys.exit(_EXIT_KEPT)
