"""Saved replies and traces that are easy to misread."""

import pytest
from support.fault_rows import outcome, rows


@pytest.mark.parametrize("row", rows("traces"))
def test_each_trace_ends_right(row):
    assert outcome(row) in row["want"]
