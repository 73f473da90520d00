"""Which cases share a group."""

import random
import tracemalloc
from dataclasses import replace

import pytest

from forjinn_spec import codec
from forjinn_spec.analysis.error_patterns import error_pattern
from forjinn_spec.analysis.groups import Grouping, GroupKind, worth_showing
from forjinn_spec.analysis.summary import Summary, summarise
from forjinn_spec.diagnostics import Span
from forjinn_spec.model import Cause, Status, Verdict
from forjinn_spec.reports.formatting import explanation
from forjinn_spec.reports.markdown import markdown
from forjinn_spec.results import Attempt, CaseInfo, CaseResult, CauseReason, LikelyCause, Run, RunInfo
from forjinn_spec.text import brief

CASE = CaseInfo("a.yaml", "case")
ROUTER = LikelyCause(CauseReason.NODE_EDITED, "router", "This case turns.", "cases turn at Router.", node_id="r")


def missed(value, span=None):
    expected = f'the answer to contain "{value}"'
    return Verdict(Status.FAIL, expected, "it is not there", check="contains", span=span)


def failed(*verdicts, **fields):
    return CaseResult(CASE, Status.FAIL, attempts=(Attempt(Status.FAIL, verdicts=verdicts),), **fields)


def broken(error, cause=Cause.REPLY, agent="", **fields):
    attempt = Attempt(Status.ERROR, error=error, cause=cause)
    return CaseResult(replace(CASE, chatflow=agent), Status.ERROR, attempts=(attempt,), **fields)


def placed(results):
    return [replace(each, case=replace(each.case, name=f"c{n}", position=n)) for n, each in enumerate(results)]


def groups_of(results):
    return summarise(placed(results)).groups


def shape(results):
    return [(group.kind.value, group.count) for group in groups_of(results)]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("chat 0b9e6c1a-77aa-4c1e-9d2f-0123456789ab is gone", "chat abcdefab-cdef-4abc-8def-abcdefabcdef is gone"),
        ("failed at 2026-03-01T10:00:00.123Z", "failed at 2026-11-21T09:15:59.000Z"),
        ("retry after Fri, 25 Dec 2026 10:00:00 GMT", "retry after Sat, 2 Jan 2027 11:30:00 GMT"),
        ("connect ECONNREFUSED 127.0.0.1:40123", "connect ECONNREFUSED 127.0.0.1:512"),
        ("HTTP 429: used 29,950 tokens, wait 1.2s", "HTTP 429: used 400 tokens, wait 350ms"),
        ("order A-17 of ann@example.com", "order B-2041 of bo.b@example.org"),
        ("request req_AbCdEfGhIjKlMnOpQr failed", "request req_9f8e7d6c5b4a39281706 failed"),
        ('x (at the node "A", on the path Start → A)', 'x (at the node "A", on the path Start → B (old) → A)'),
        ("asks to wait 1 second", "asks to wait 20 seconds"),
        (brief("id 7 " + "long " * 200, 500), brief("id 7000 " + "long " * 200, 500)),
    ],
)
def test_what_varies_does_not_split_an_error(first, second):
    assert error_pattern(first) == error_pattern(second)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("the server answered HTTP 500", "the server answered HTTP 502"),
        ("failed with status code 401", "failed with status code 403"),
        ("the flow failed: 401 status code (no body)", "the flow failed: 429 status code (no body)"),
        ('{"errno": 1045}', '{"errno": 1062}'),
        ('the node "Agent 1" failed', 'the node "Agent 2" failed'),
        ("in agentAgentflow_0", "in agentAgentflow_1"),
        ("model gpt-4 is unknown", "model gpt-5 is unknown"),
        ("search_v1 failed", "search_v2 failed"),
        ("ECONNREFUSED 127.0.0.1:80", "ECONNREFUSED 127.0.0.2:80"),
        ("connect ECONNREFUSED", "connect ETIMEDOUT"),
    ],
)
def test_different_errors_stay_apart(first, second):
    assert error_pattern(first) != error_pattern(second)


def test_an_error_that_repeats_the_prompt_is_one_error():
    assert error_pattern("cannot parse Where is it?", ["Where is it?"]) == "cannot parse [the prompt]"


@pytest.mark.parametrize(
    ("errors", "title"),
    [
        (["no reply within 30 seconds"] * 2, "no reply within 30 seconds"),
        (["row 1 is locked", "row 22 is locked"], "row … is locked"),
        (['no city "Rome"', 'no city "Oslo"', 'no city "Bern"'], 'no city "…"'),
    ],
)
def test_a_title_says_only_what_is_true_of_every_case(errors, title):
    assert [group.title for group in groups_of(map(broken, errors))] == [title]


def test_each_refused_flow_has_its_own_group():
    results = [broken(f"chatflow {flow}: not found", Cause.CHATFLOW, flow) for flow in "1122"]
    assert shape(results) == [("error", 2), ("error", 2)]


def test_the_same_check_and_value_is_one_group_across_files():
    assert shape([failed(missed("30 days", Span(f"{n}.yaml", n))) for n in range(5)]) == [("check", 5)]


def test_a_value_that_differs_by_row_makes_one_group():
    in_each = [failed(missed(f"A-{n % 50}", Span("a.yaml", 7, 9))) for n in range(100)]
    in_sheet = [failed(missed(f"B-{n}", Span("b.csv", n, cell="contains"))) for n in range(60)]
    assert shape(in_each + in_sheet) == [("check", 100), ("check", 60)]


def test_a_value_that_many_rows_miss_stands_out_of_its_column():
    values = ["30 days"] * 40 + [f"A-{n}" for n in range(60)]
    assert shape([failed(missed(value, Span("a.yaml", 7))) for value in values]) == [("check", 60), ("check", 40)]


def test_a_case_is_grouped_by_the_check_that_others_fail_too():
    assert shape([failed(missed(f"own {n}"), missed("shared")) for n in range(4)]) == [("check", 4)]


def test_the_first_differing_node_outranks_the_checks():
    (group,) = groups_of([failed(missed(f"v{n % 2}"), likely_cause=ROUTER) for n in range(4)])
    assert group.headline == "4 cases turn at Router"


def test_a_lone_regression_is_explained_with_its_likely_cause():
    assert "likely cause: This case turns." in explanation(failed(missed("a"), likely_cause=ROUTER))


def test_an_unknown_cause_joins_nothing():
    unknown = replace(ROUTER, reason=CauseReason.UNKNOWN, node_id="")
    assert shape([failed(missed(f"v{n}"), likely_cause=unknown) for n in range(4)]) == [("other", 4)]


def test_calls_that_no_mock_answers_are_grouped_by_tool():
    calls = [Verdict(Status.FAIL, found=f"with {n}", check="mock", tool=tool) for n, tool in enumerate("aaabb")]
    titles = [group.title for group in groups_of(map(failed, calls))]
    assert titles == ['no mock answers a call to "a"', 'no mock answers a call to "b"']


def test_checks_that_lack_their_input_are_a_group():
    attempt = Attempt(Status.SKIP, verdicts=(Verdict(Status.SKIP, found="no sources", check="faithful"),))
    assert shape([CaseResult(CASE, Status.SKIP, attempts=(attempt,), incomplete=True)] * 3) == [("missing_input", 3)]


def mixed():
    checks = [failed(missed(f"v{n % 30}", Span("a.yaml", n % 45))) for n in range(200)]
    lonely = [failed(missed(f"own {n}")) for n in range(5)]
    return placed(checks + lonely + [broken(f"row {n} is locked") for n in range(9)])


def test_the_order_of_finishing_changes_nothing():
    shuffled = mixed()
    random.Random(1).shuffle(shuffled)
    assert summarise(shuffled).groups == summarise(mixed()).groups


def test_each_case_is_in_exactly_one_group():
    positions = [position for group in summarise(mixed()).groups for position in group.positions]
    assert sorted(positions) == list(range(214))


def test_the_smallest_groups_are_folded_into_the_last():
    groups = summarise(mixed()).groups
    assert (len(groups), groups[-1].kind) == (21, GroupKind.OTHER)


@pytest.mark.parametrize("values", ["a", "aa", "abcd"])
def test_few_or_unrelated_failures_get_no_section(values):
    assert not worth_showing(groups_of([failed(missed(value)) for value in values]))


def test_cases_that_were_not_run_call_for_no_section():
    assert not worth_showing(groups_of([failed(missed("a"))] + [broken("not run", Cause.FAIL_FAST)] * 9))


def test_the_texts_of_unrelated_failures_are_not_kept():
    grouping = Grouping()
    tracemalloc.start()
    for number in range(300):
        grouping.add(failed(missed(f"{number} " * 2000)))
    kept, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert kept < 300 * 1500


def test_a_summary_without_groups_opens():
    assert codec.decode(Summary, {"cases": {}, "overall": {}}).groups == ()


def test_markdown_with_long_groups_keeps_to_its_limit():
    results = placed([failed(missed(f"{n % 25}" + "@<" * 300)) for n in range(300)])
    text = "".join(markdown(Run(RunInfo("id", "now"), results), summarise(results)))
    assert len(text) <= 60_000


def test_markdown_counts_the_unrelated_failures_that_do_not_fit():
    results = placed([failed(missed(f"{n} " * 500)) for n in range(100)])
    assert "cut to fit a comment" in "".join(markdown(Run(RunInfo("id", "now"), results), summarise(results)))
