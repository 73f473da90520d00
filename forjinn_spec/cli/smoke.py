"""The command that shows that an install works."""

import gc
import os
import sys
import tempfile
from pathlib import Path

import click

from forjinn_spec.cli.authoring import TEMPLATES
from forjinn_spec.cli.running import run_once
from forjinn_spec.runs.request import Request


@click.command()
def smoke() -> None:
    """Show that this install works. It runs every template on the demo agent, and leaves no files."""
    from forjinn_spec.authoring.init import create_project

    for variable in list(os.environ):
        if variable.startswith("FORJINN_"):
            del os.environ[variable]
    with tempfile.TemporaryDirectory() as folder:
        files = list(create_project(Path(folder), TEMPLATES))
        settings_file = files[0].path
        code = run_once(Request(config=str(settings_file), paths=(os.path.join(folder, "specs"),)))
        gc.collect()  # Windows cannot delete a database that is still open.
    sys.exit(code)
