"""The commit and branch that a run was made on."""

import os
from pathlib import Path
from typing import NamedTuple

_CI_BRANCH_VARIABLES = ("GITHUB_HEAD_REF", "GITHUB_REF_NAME", "CI_COMMIT_REF_NAME")


class Revision(NamedTuple):
    """A place in a repository's history. What is not known is empty."""

    commit: str = ""
    branch: str = ""


def revision(folder: Path) -> Revision:
    # Starting git costs more than a short run can spare, so it is asked only inside a repository.
    in_repository = any((place / ".git").exists() for place in (folder, *folder.parents))
    found = _ask_git(folder) if in_repository else Revision()
    if found.branch in ("", "HEAD"):  # CI checks out a commit, not a branch.
        return Revision(found.commit, _branch_in_ci())
    return found


def _ask_git(folder: Path) -> Revision:
    import subprocess

    command = ["git", "rev-parse", "HEAD", "--abbrev-ref", "HEAD"]
    try:
        process = subprocess.run(command, cwd=folder, capture_output=True, timeout=5, check=True)
        commit, branch = process.stdout.decode("utf-8", "replace").split()
    except (OSError, ValueError, subprocess.SubprocessError):
        return Revision()
    return Revision(commit, branch)


def _branch_in_ci() -> str:
    for variable in _CI_BRANCH_VARIABLES:
        if os.environ.get(variable):
            return os.environ[variable]
    return ""
