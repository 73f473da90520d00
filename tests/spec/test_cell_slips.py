"""Cells that must not quietly become something else."""

import pytest
from support import write


@pytest.mark.parametrize(
    ("check", "cell", "said"),
    [
        ("number: '{{ v | int }}'", "0.4", "into 0"),
        ("not_contains: '{{ v }}'", '"[""foo"", ""bar"""', "looks like a list"),
    ],
)
def test_a_value_that_would_be_lost_is_refused(cli, check, cell, said):
    write("rows.csv", f"v,other\n{cell},x\n")
    write("a.yaml", f"cases:\n  - {{prompt: a, each: rows.csv, given: {{answer: 0 foo}}, expect: [{{{check}}}]}}\n")
    done = cli("run a.yaml")
    assert done.code == 2
    assert said in done.out


def test_a_cell_with_options_in_a_semicolon_sheet(cli):
    write("a.csv", "prompt;words\nhello;{max: 30}\n")
    assert cli("run a.csv --host demo --chatflow orders").code == 0
