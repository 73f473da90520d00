"""End-to-end tests as files. `python tests/release/golden.py [NAME…]` rewrites what they expect.

Each folder under golden/ is a project. `commands.txt` lists the commands to run in it, in order. `expected/` holds
`console.txt`, with each command's output and exit code, and every report that the commands wrote into `out/`.
"""

import contextlib
import os
import re
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

from click.testing import CliRunner

from forjinn_spec.cli import cli

GOLDEN = Path(__file__).resolve().with_name("golden")
NAMES = sorted(folder.name for folder in GOLDEN.iterdir())
WHAT_VARIES = {
    r"\d{8}-\d{6}-[0-9a-f]{4}": "RUN-ID",
    r' time="[\d.]+"': "",  # Its place among the attributes varies too.
    r' timestamp="[^"]+"': ' timestamp="NOW"',
    r"127\.0\.0\.1:\d+": "LOOPBACK",
    r"It took [\d.]+ s": "It took 0 s",
}


def steady(text):
    for pattern, stand_in in WHAT_VARIES.items():
        text = re.sub(pattern, stand_in, text)
    return text


def expected(name):
    return {path.name: path.read_text("utf-8") for path in (GOLDEN / name / "expected").iterdir()}


def actual(name):
    """Runs the project's commands in the working folder, which should be empty."""
    shutil.copytree(GOLDEN / name, ".", ignore=shutil.ignore_patterns("expected"), dirs_exist_ok=True)
    console = []
    for command in Path("commands.txt").read_text("utf-8").splitlines():
        result = CliRunner().invoke(cli, shlex.split(command), prog_name="forjinn-spec", catch_exceptions=False)
        console.append(f"$ forjinn-spec {command}\n{result.output}[exit {result.exit_code}]\n")
    files = {path.name: path.read_text("utf-8") for path in Path().glob("out/*")}
    files["console.txt"] = "\n".join(console)
    return {file_name: steady(text) for file_name, text in files.items()}


def rewrite(name):
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        files = actual(name)
        os.chdir(GOLDEN)
    with contextlib.suppress(FileNotFoundError):
        shutil.rmtree(GOLDEN / name / "expected")
    (GOLDEN / name / "expected").mkdir()
    for file_name, text in files.items():
        (GOLDEN / name / "expected" / file_name).write_text(text, "utf-8", newline="\n")


if __name__ == "__main__":
    for each in sys.argv[1:] or NAMES:
        rewrite(each)
