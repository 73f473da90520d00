"""Answers that are easy to misread."""

import pytest
from support.fault_rows import outcome, rows


@pytest.mark.parametrize("row", rows("answers"))
def test_each_answer_ends_right(row):
    assert outcome(row) in row["want"]
