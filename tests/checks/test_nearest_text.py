"""What a failure says when the answer nearly holds the text, and the remedy that it gives."""

from dataclasses import replace

import pytest
from support.checks import called, verdicts

from forjinn_spec.analysis.remedies import remedy_for
from forjinn_spec.diagnostics import Span
from forjinn_spec.model import ToolCall

FILLER = "Thank you for writing to us about this. " * 8
LONG = f"{FILLER}Returns are free within 14 days. {FILLER}"
REFUND = called(ToolCall("refund", {"id": 1}, output=LONG))


@pytest.mark.parametrize(
    ("line", "reply"),
    [
        ("contains: within 30 days", LONG),
        ("contains: [zebra, within 30 days]", LONG),
        ("contains_any: [zebra, within 30 days]", LONG),
        ("equals: Returns are free within 30 days.", LONG),
        ("starts_with: Returns are free within 30", LONG),
        ("ends_with: within 30 days.", LONG),
        ("contains: within 30 days", "İ" * 100 + LONG),
        ("calls_tool: {name: refund, returns: within 30 days}", REFUND),
    ],
)
def test_a_near_miss_shows_the_nearest_text(line, reply):
    assert "within 14 days" in verdicts(line, reply).found.partition("the nearest is")[2]


@pytest.mark.parametrize("answer", ["No", "Something else entirely, at some length."])
def test_an_unlike_answer_has_no_nearest_text(answer):
    assert verdicts("contains: No refund was made", answer).found == "it is not there"


@pytest.mark.parametrize(
    ("line", "reply", "advice"),
    [
        ("contains: within 30 days", LONG, "`contains_any`"),
        ("contains: {text: RETURNS, case_sensitive: true}", LONG, "`case_sensitive`"),
        ("starts_with: Returns are free", LONG, "elsewhere in the answer"),
        ("starts_with: Thank you for wrting", LONG, "nearly that"),
        ("calls_tool: lookup", REFUND, "has this tool"),
        ("calls_tool: {name: refund, times: 2}", REFUND, "how often"),
    ],
)
def test_the_remedy_fits_the_failure(line, reply, advice):
    assert advice in remedy_for(verdicts(line, reply))


@pytest.mark.parametrize(
    ("line", "reply", "offered"),
    [
        ("equals: Yes", "No", True),
        ("number: 5", "It is 6.", True),
        ("calls_tool: {name: refund, with: {id: 2}}", REFUND, True),
        ("calls_tool: lookup", REFUND, False),
        ("never_calls: refund", REFUND, False),
        ("contains: Yes", "No", False),
        ("not: {equals: No}", "No", False),
    ],
)
def test_accept_is_offered_only_where_it_applies(line, reply, offered):
    assert ("forjinn-spec accept" in remedy_for(verdicts(line, reply))) == offered


@pytest.mark.parametrize("span", [Span("a.csv", 2, cell="equals"), Span("a.yaml", 2, excerpt='equals: "{{ x }}"')])
def test_accept_is_not_offered_for_a_cell_or_a_template(span):
    assert "accept" not in remedy_for(replace(verdicts("equals: Yes", "No"), span=span))
