"""Runs pytest on specs, in a process of its own."""

import subprocess
import sys


def run_pytest(arguments):
    done = subprocess.run(
        [sys.executable, "-m", "pytest", *arguments.split()], capture_output=True, encoding="utf-8", errors="replace"
    )
    return done.returncode, done.stdout + done.stderr
