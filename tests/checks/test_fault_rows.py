"""Answers that are easy to misread."""

import pytest
from support.fault_rows import outcome, rows


@pytest.mark.parametrize("row", rows("answers"))
def test_each_answer_ends_right(row, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # `make mutations` runs without conftest.py, and several mutants at once.
    assert outcome(row) in row["want"]
