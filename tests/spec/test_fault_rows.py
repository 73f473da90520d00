"""Specs and sheets that are easy to misread."""

import pytest
from support.fault_rows import outcome, rows


@pytest.mark.parametrize("row", rows("files"))
def test_each_file_ends_right(row):
    assert outcome(row) in row["want"]
