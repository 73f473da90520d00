"""Cases for the lab's flows that are easy to get wrong, each with its right outcome."""

import pytest
from lab.catalog import flow_id
from support.fault_rows import outcome, rows
from support.lab import BUILDER_KEY, HOST

pytestmark = pytest.mark.live


@pytest.mark.parametrize("form", ["--stream", "--no-stream"])
@pytest.mark.parametrize("row", rows("flows"))
def test_a_row_ends_right(row, form):
    assert outcome(row, form, host=HOST, flow_id=flow_id, key=BUILDER_KEY) in row["want"]
