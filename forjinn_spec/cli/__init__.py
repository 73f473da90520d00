"""The command line. A command is imported, with what it needs, only when it runs, so that the others start quickly."""

import os
import pkgutil
import sys
from typing import Any

import click

from forjinn_spec.diagnostics import Refused
from forjinn_spec.function.hung import not_waiting_for_hung_calls
from forjinn_spec.model import NoVerdict
from forjinn_spec.reports.terminal import prepare_streams, say
from forjinn_spec.version import __version__

# The sections of the help. Each command has its module in this package, and its function there.
_SECTIONS = {
    "Start here": {
        "ui": "authoring:ui",
        "init": "authoring:init",
        "doctor": "audit:doctor",
        "run": "running:run",
    },
    "Make and change cases": {
        "draft": "drafting:draft",
        "import": "importing:import_cases",
        "generate": "generating:generate",
        "accept": "accepting:accept",
    },
    "Inspect specs": {
        "validate": "specs:validate",
        "list": "specs:list_cases",
        "checks": "specs:checks",
    },
    "See what happened": {
        "history": "results:history",
        "compare": "results:compare",
        "trend": "results:trend",
        "report": "results:report",
    },
    "Test your cases and your judge": {
        "coverage": "audit:coverage",
        "weak": "audit:weak",
        "calibrate": "audit:calibrate",
    },
    "Work with saved runs": {
        "grade": "grading:grade",
        "merge": "running:merge",
        "comment": "commenting:comment",
    },
    "Look after flows": {
        "pull": "authoring:pull",
        "clean": "cleaning:clean",
    },
    "Set up this machine": {
        "smoke": "smoke:smoke",
        "schema": "specs:schema",
        "completion": "specs:completion",
    },
}
_COMMANDS = {name: place for section in _SECTIONS.values() for name, place in section.items()}
_EXIT_REFUSED = 2
_EXIT_NO_VERDICT = 3
_EXIT_INTERRUPTED = 130


def _load(name: str) -> click.Command:
    command: click.Command = pkgutil.resolve_name(f"{__name__}.{_COMMANDS[name]}")
    return command


class _Commands(click.Group):
    """The group of all commands, which its help lists in sections."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in _COMMANDS:
            return _load(cmd_name)
        self.commands = {name: _load(name) for name in _COMMANDS}  # Click suggests one of these.
        return None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in _SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(name, _load(name).get_short_help_str(80)) for name in names])

    def invoke(self, ctx: click.Context) -> Any:
        """The one place where an exception becomes words and an exit code."""
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit, click.Abort):
            raise
        except Refused as refusal:
            say(refusal, error=True)
            mistakes = [problem for problem in refusal.problems if not problem.warning]
            if len(mistakes) > 1:
                say(f"\n{len(mistakes)} mistakes. Nothing was sent.", "red", error=True)
            sys.exit(_EXIT_REFUSED)
        except KeyboardInterrupt:
            say("Interrupted.", error=True)
            sys.exit(_EXIT_INTERRUPTED)
        except NoVerdict as error:
            say(error, error=True)
            sys.exit(_EXIT_NO_VERDICT)
        except Exception as error:
            if os.environ.get("FORJINN_DEBUG"):
                raise
            remedy = "please report this; with FORJINN_DEBUG=1 it shows the details"
            say(f"forjinn-spec could not go on: {type(error).__name__}: {error}\n  {remedy}", error=True)
            sys.exit(_EXIT_NO_VERDICT)


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(__version__, prog_name="forjinn-spec")
def cli() -> None:
    """Test AI agents built on Forjinn or Flowise.

    New here? Start with `forjinn-spec ui` in an empty folder.
    """


def main() -> None:
    prepare_streams()
    with not_waiting_for_hung_calls():
        cli.main(prog_name="forjinn-spec", windows_expand_args=False)
