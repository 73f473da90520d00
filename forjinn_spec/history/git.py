"""The commit and branch that a run was made on."""

import os
from contextlib import suppress
from pathlib import Path


def revision(folder: Path) -> tuple[str, str]:
    commit = branch = ""
    # Starting git costs more than a short run can spare, so it is asked only inside a repository.
    if any((place / ".git").exists() for place in (folder, *folder.parents)):
        import subprocess

        with suppress(OSError, ValueError, subprocess.SubprocessError):
            command = ["git", "rev-parse", "HEAD", "--abbrev-ref", "HEAD"]
            done = subprocess.run(command, cwd=folder, capture_output=True, timeout=5, check=True)
            commit, branch = done.stdout.decode("utf-8", "replace").split()
    if branch in ("", "HEAD"):  # CI checks out a commit, not a branch.
        named = map(os.environ.get, ("GITHUB_HEAD_REF", "GITHUB_REF_NAME", "CI_COMMIT_REF_NAME"))
        branch = next(filter(None, named), "")
    return commit, branch
