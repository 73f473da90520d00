"""The history on disk, with real processes."""

import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from support import junit_cases, write
from support.runs import hundred, passing, posix


def test_two_runs_at_once_both_survive(cli, spawn, agent):
    hundred()
    passing(agent, 100)
    for process in [spawn(f"run --name r{n}") for n in range(3)]:
        assert "warning" not in process.communicate()[0]
        assert process.returncode == 0
    assert cli("history").out.count("100 passed, of 100") == 3
    assert "Deleted 2 runs" in cli("history --prune 1").out
    with closing(sqlite3.connect(".forjinn/history.sqlite")) as database:
        assert database.execute("select count(*) from results").fetchone() == (100,)


@posix
def test_the_history_is_private_ignored_by_git_and_knows_the_commit(cli, agent):
    git = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com"]
    hundred(1)
    for command in ("init -qb trunk", "add .", "commit -qm a"):
        subprocess.run([*git, *command.split()], check=True)
    cli("run")
    assert subprocess.check_output([*git, "status", "--porcelain"]) == b""
    assert all(path.stat().st_mode & 0o077 == 0 for path in (Path(".forjinn"), *Path(".forjinn").iterdir()))
    assert f"trunk {subprocess.check_output([*git, 'rev-parse', 'HEAD'], text=True)[:8]}" in cli("history").out


@pytest.mark.parametrize("obstacle", [".forjinn", ".forjinn/history.sqlite"])
def test_a_history_that_cannot_be_written_costs_a_warning(cli, agent, obstacle):
    write(obstacle, "in the way of a database " * 20)
    hundred(2)
    passing(agent, 2)
    done = cli("run --junit out.xml")
    assert (done.code, len(junit_cases()), done.out.count("history cannot be written")) == (0, 2, 1)


@posix
def test_a_disk_that_fills_up_midway_costs_a_warning(spawn, agent):
    import resource

    hundred()
    passing(agent, 100)
    process = spawn("run --junit out.xml", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (300_000,) * 2))
    out = process.communicate()[0]
    assert (process.returncode, len(junit_cases()), out.count("history cannot be written")) == (0, 100, 1)
