"""Every test here needs the real server. Start it with: eval "$(tests/lab/lab up)"."""

import pytest
from support.lab import BUILDER_KEY, HOST, clear_log


@pytest.fixture(autouse=True)
def lab(empty_project, monkeypatch):
    """The run's host is the lab, its key may read flows and tools, and the scripted model's log is empty."""
    assert HOST, __doc__
    assert BUILDER_KEY, __doc__
    monkeypatch.setenv("FORJINN_HOST", HOST)
    monkeypatch.setenv("FORJINN_API_KEY", BUILDER_KEY)
    clear_log()
