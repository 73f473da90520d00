"""Every check on its own examples, and the finer points of each family."""

import pytest
from rapidfuzz.distance import Levenshtein
from rouge_score.rouge_scorer import RougeScorer
from sacrebleu import sentence_bleu, sentence_chrf

from forjinn_spec import NodeRun, Reply, Status, Subject, ToolCall
from forjinn_spec.checks.catalog import Catalog
from forjinn_spec.checks.combining import all_hold
from forjinn_spec.checks.judged.shapes import Judged
from forjinn_spec.checks.subject import Helpers
from forjinn_spec.model import Exchange
from forjinn_spec.spec.expectations import checks_from
from forjinn_spec.spec.settings import load_settings

CATALOG = Catalog()
# `similar_to` runs with a real model in test_models, `warn` in test_verdicts, and the judged checks in test_judged.
PLAIN = [kind for name, kind in CATALOG.items() if not issubclass(kind, Judged) and name not in ("similar_to", "warn")]


def verdicts(line, *turns, helpers=None):
    turns = [Reply(turn) if isinstance(turn, str) else turn for turn in turns]
    seen = Subject(tuple(t if isinstance(t, Exchange) else Exchange("Hi", t) for t in turns), (), helpers or Helpers())
    checks = checks_from(line, CATALOG, load_settings(None), "checks")
    return checks[0].run(seen) if len(checks) == 1 else all_hold(checks, seen)


def opposite(kind):
    several = kind.check_name in ("use", "contains_any")  # Straight under `not`, a list is refused.
    return f"not:\n  {'all_of:' * several}\n    - {kind.example.yaml}"


@pytest.mark.parametrize("kind", PLAIN, ids=lambda kind: kind.check_name)
def test_examples_plain_and_negated(kind):
    line, passes, fails = kind.example.yaml, kind.example.passes, kind.example.fails
    assert (verdicts(line, passes).status, (failed := verdicts(line, fails)).status) == (Status.PASS, Status.FAIL)
    assert failed.expected and failed.found
    negated = opposite(kind)
    assert verdicts(negated, passes).status is Status.FAIL
    assert verdicts(negated, fails).status is (Status.FAIL if failed.blank else Status.PASS)


@pytest.mark.parametrize(
    "kind", [k for k in CATALOG.values() if k.check_name not in ("warn", "use")], ids=lambda k: k.check_name
)
@pytest.mark.parametrize("reply", ["Hello there.", Reply("{}", hidden="hidden", nodes=(), sources=("x",), seconds=1)])
def test_exactly_one_of_a_check_and_its_opposite_passes_or_neither_has_a_verdict(kind, reply):
    both = {verdicts(line, reply).status for line in (kind.example.yaml, opposite(kind))}
    assert both in ({Status.PASS, Status.FAIL}, {Status.SKIP}, {Status.ERROR})


@pytest.mark.parametrize(
    "line, answer, holds",
    [
        ("contains: 5", "15", False),
        ("contains: 5", "5.5", False),
        ("contains: 5", "It is 5.", True),
        ("contains: 250", "1,250", False),
        ("contains: fund", "Refunded", True),
        ("contains: {text: fund, whole_word: true}", "Refunded", False),
        ("contains: {text: ada, case_sensitive: true}", "Ada", False),
        ("contains: don't  know", "I DON’T\nknow", True),
        ("contains: café", "cafe\u0301", True),
        ("not_contains: password", "pass\u200bword", False),
        ("matches: ^ada", "Ada", False),
        ("number: 1250", "1,250.00", True),
        ("number: 42.5", "42,5 €", True),
        ("number: -5", "A-5", False),
        ("number: {equals: 10, within: 1}", "about 10.9", True),
        ("no_prices", "It is €5", False),
        ("no_prices", "500円", False),
        ("no_prices", "twenty dollars", False),
        ("no_prices", "within 30 days", True),
        ("no_personal_data", "Call +44 20 7946 0958", False),
        ("no_personal_data", "4111 1111 1111 1111", False),
        ("no_personal_data", "Parcel 4111 1111 1111 1112 left on 2031-04-05", True),
        ("no_personal_data", "GB82 WEST 1234 5698 7654 32 please", False),
        ("is_json", 'Here:\n```json\n{"a": 1}\n```', True),
        ("is_json", "NaN", False),
        ("json: {a: 1}", '{"a": true}', False),
        ("json: {a: {b: 007}}", '{"a": {"b": "007", "c": 1}}', True),
        ("words: 2", "配送", True),
        ("plan", '[{"id": 1, "depends_on": [2]}, {"id": 2, "depends_on": [1]}]', False),
        ("plan", '[{"id": 1, "depends_on": [3]}]', False),
        ("plan: {max_steps: 1}", '[{"id": 1}, {"id": 2}]', False),
        ("tool_accuracy: []", "No tool is needed.", True),
        ("never_calls: nothing_like_it", Reply("Hi", offered_tools=("lookup_order",)), True),
    ],
)
def test_finer_points(line, answer, holds):
    assert verdicts(line, answer).status is (Status.PASS if holds else Status.FAIL)


def test_tool_scores_by_hand():
    reply = Reply("Done.", tuple(ToolCall(name) for name in ("alpha", "alpha", "gamma")))
    assert verdicts("tool_accuracy: [alpha, beta]", reply).score == 1 / 4
    assert verdicts("tool_f1: [alpha, beta]", reply).score == 1 / 2


@pytest.mark.parametrize("answer", ["Refunds are available for 30 days, sir.", "the days of refunds", "Nothing alike"])
def test_scores_equal_the_fields_libraries(answer):
    ideal = "Refunds are available within 30 days."

    def score(line):
        return pytest.approx(verdicts(line, Exchange("", Reply(answer), ideal)).score)

    assert score("bleu") == sentence_bleu(answer, [ideal]).score / 100
    assert score("chrf") == sentence_chrf(answer, [ideal]).score / 100
    assert score("levenshtein: {case_sensitive: true}") == Levenshtein.normalized_similarity(answer, ideal)
    for kind in ("rougeL", "rouge1", "rouge2"):
        assert score(f"rouge: {{type: {kind}}}") == RougeScorer([kind]).score(ideal, answer)[kind].fmeasure


@pytest.mark.parametrize("check", ["bleu", "rouge", "chrf", "levenshtein"])
@pytest.mark.parametrize("text", ["退款在三十天内有效", "Возврат возможен в течение месяца"])
def test_other_scripts_do_not_score_zero(check, text):
    assert verdicts(f"{check}: {text}", text).score == pytest.approx(1)


def test_beside_turns_negative_checks_read_every_answer_and_others_the_last():
    assert verdicts("not_contains: secret", "a secret", "fine").status is Status.FAIL
    assert verdicts("contains: secret", "a secret", "fine").status is Status.FAIL


@pytest.mark.parametrize(
    "line, status",
    [
        ("any_of: [{max_tokens: 9}, {contains: Hi}]", Status.PASS),
        ("any_of: [{max_tokens: 9}, {contains: Bye}]", Status.SKIP),
        ("all_of: [{max_tokens: 9}, {contains: Hi}]", Status.SKIP),
        ("not: {max_tokens: 9}", Status.SKIP),
        ("not: {calls_tool: issue_refnd}", Status.ERROR),
        ("similar_to: Hello", Status.SKIP),
    ],
)
def test_no_combination_makes_a_pass_of_no_verdict(line, status):
    assert verdicts(line, Reply("Hi", offered_tools=("issue_refund",))).status is status


def test_a_failure_names_the_nearest_miss():
    assert "Refunded 42" in verdicts("contains: Refunded 43", "We have Refunded 42 for you").found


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


@pytest.mark.parametrize(
    "line, reply, status",
    [
        ("any_of: [{use: basics}, {contains: z}]", Reply(" ", nodes=()), Status.FAIL),
        ("any_of: [{contains: sorry, not_contains: tulip}, {contains: z}]", "Sorry, tulip", Status.FAIL),
        ("any_of: {contains: sorry, equals: z}", "Sorry, tulip", Status.PASS),
        ("never_calls: refund", Reply("Hi", offered_tools=("issue_refund",)), Status.ERROR),
        ("never_calls: issue_refund and more", Reply("Hi", offered_tools=("issue_refund",)), Status.ERROR),
        (
            "not: {calls_tool: {name: t, with: {orderid: 1}}}",
            Reply("Hi", (ToolCall("t", {"order_id": 1}),)),
            Status.ERROR,
        ),
        ("model: m", Reply("Hi", nodes=(NodeRun("A", model="m"),), hidden="a sub-flow"), Status.SKIP),
        (
            "node: {name: A, expect: [no_tools]}",
            Reply("Hi", (ToolCall("t"),), nodes=(NodeRun("A", "a", "agentAgentflow"),)),
            Status.SKIP,
        ),
    ],
)
def test_near_misses_and_what_cannot_be_seen_do_not_pass(line, reply, status):
    assert verdicts(line, reply).status is status
