"""The commands that only read: specs, checks and schemas."""

from typing import Any

import click

from forjinn_spec.cli import flags
from forjinn_spec.diagnostics import refuse
from forjinn_spec.reports.terminal import say, table, write
from forjinn_spec.text import count


@click.command()
@flags.specs
def validate(**options: Any) -> None:
    """Find every mistake in the specs and settings, sending nothing."""

    plan = flags.project_of(options).plan(needs_chatflow=False)
    for warning in plan.warnings:
        say(warning, "yellow", error=True)
    but = f", but see {count(len(plan.warnings), 'warning')} above" * bool(plan.warnings)
    files = count(len({case.info.file for case in plan.cases}), "file")
    say(f"{count(len(plan.cases), 'case')} in {files}: no mistakes{but}.", "yellow" if but else "green")


@click.command("list")
@flags.specs
@flags.choice
@click.option("--shard", metavar="I/N", help="Only the Ith of N parts.")
def list_cases(**options: Any) -> None:
    """List the cases that a run would take."""
    from forjinn_spec.runs.selection import select

    project = flags.project_of(options)
    cases = select(project.plan(needs_chatflow=False).cases, project.request.filters).cases
    for case in cases:
        info = case.info
        notes = f"  [{', '.join(info.tags)}]" * bool(info.tags) + f"  (skipped: {case.skip})" * bool(case.skip)
        say(f"{info.file}:{info.line}  {info.name}{notes}")
    say(count(len(cases), "case"), "dim")


def _check_names(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    from forjinn_spec.checks.catalog import Catalog

    return [name for name in Catalog() if name.startswith(typed)]


@click.command()
@click.argument("name", required=False, shell_complete=_check_names)
@flags.config
@flags.switch("--markdown", help="Print the whole reference as Markdown.")
def checks(name: str | None, markdown: bool, **options: Any) -> None:
    """List the checks, or explain one. NAME may be another tool's name for it."""
    from forjinn_spec.authoring import reference

    catalog = flags.project_of(options).catalog
    if markdown:
        write(reference.reference_page(catalog).rstrip())
    elif name is None:
        for family, kinds in catalog.families():
            say(f"\n{family}", "bold")
            rows = ((kind.check_name, reference.first_sentence(kind)) for kind in kinds.values())
            say("  " + table([" " * 23, ""], rows).lstrip().replace("\n", "\n  "))
        say("\nFor one check's options and an example: forjinn-spec checks NAME", "dim")
    elif kind := catalog.lookup(name):
        say("\n".join(reference.explain(kind)))
    else:
        close = catalog.suggest(name)
        raise refuse(
            f'there is no check called "{name}"', f'did you mean "{close}"?' if close else "see forjinn-spec checks"
        )


@click.command()
@click.argument("kind", type=click.Choice(["spec", "settings", "report", "trace"]), default="spec")
@flags.config
def schema(kind: str, **options: Any) -> None:
    """Print a JSON Schema, with this project's own checks in it."""
    from forjinn_spec.authoring.schemas import schema_text

    write(schema_text(kind, flags.project_of(options).catalog).rstrip())


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script for a shell's completion.

    In ~/.bashrc or ~/.zshrc: eval "$(forjinn-spec completion bash)". In fish: forjinn-spec completion fish | source
    """
    from click.shell_completion import shell_complete

    shell_complete(context.find_root().command, {}, "forjinn-spec", "_FORJINN_SPEC_COMPLETE", f"{shell}_source")
