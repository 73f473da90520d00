"""The `checks` command."""

import pytest


@pytest.mark.parametrize(
    "other, ours",
    [
        ("ToolCallSetF1", "tool_f1"),
        ("GEval", "rubric"),
        ("answer_relevance", "relevant"),
        ("AllOf", "all_of"),
        ("faithfulness", "faithful"),
    ],
)
def test_other_tools_names_lead_to_ours(cli, other, ours):
    assert cli("checks", other).out.startswith(f"{ours}\n")
