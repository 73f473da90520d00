"""Whole commands print, write and exit as the files under golden/ say."""

import pytest

from release import golden


@pytest.mark.parametrize("name", golden.NAMES)
def test_console_reports_and_exit_codes(name):
    expected = golden.expected(name)
    actual = golden.actual(name)
    assert sorted(actual) == sorted(expected)
    for file_name in expected:
        assert actual[file_name] == expected[file_name], f"if this is meant: python tests/release/golden.py {name}"
