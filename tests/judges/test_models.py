"""With the real embedding and entailment models."""

import json

import pytest
from support import PUBLIC_DATA, needs_public_data, write

from forjinn_spec import Status, expect
from forjinn_spec.audit.calibration import balanced_accuracy
from forjinn_spec.checks.catalog import Catalog
from forjinn_spec.checks.judged.claims import LIKELY
from forjinn_spec.judges.local import LocalJudge

pytestmark = pytest.mark.models
POLICY = "Refunds are available within 30 days of purchase."


@pytest.mark.parametrize(
    "name", ["similar_to", "faithful", "no_contradiction", "citations_hold", "facts_match", "sources_complete"]
)
def test_examples_plain_and_negated(name):
    write("forjinn.yaml", "judge: local")
    example = Catalog()[name].example
    for given, line in ((example.passes, example.yaml), (example.fails, f"not:\n  - {example.yaml}")):
        assert (
            expect(getattr(given, "reply", given), line, reference=getattr(given, "reference", None)).status
            is Status.PASS
        )


def test_a_long_source_is_read_to_its_end_and_a_changed_number_is_caught():
    write("forjinn.yaml", "judge: local")
    sources = ["Our shop was painted in spring. The van is green. " * 300 + POLICY, "Gift cards never expire."]
    assert expect("Refunds are available within 30 days.", "[faithful, no_contradiction]", sources=sources).passes == 1
    with pytest.raises(AssertionError, match="^FAIL"):
        expect("Refunds are available within 90 days.", "faithful", sources=sources)


def test_a_table_is_held_against_a_tool_result_in_json():
    write("forjinn.yaml", "judge: local")
    sources = ['[{"plan": "Basic", "price": "$9", "users": 3}, {"plan": "Pro", "price": "$29", "users": 15}]']
    table = "| Plan | Price |\n|---|---|\n| Pro | PRICE |"
    assert expect(table.replace("PRICE", "$29"), "faithful", sources=sources).status is Status.PASS
    with pytest.raises(AssertionError, match="^FAIL"):
        expect(table.replace("PRICE", "$9"), "faithful", sources=sources)


@pytest.mark.parametrize(
    ("answer", "source"),
    [("Die Rückgabe ist innerhalb von 30 Tagen möglich.", POLICY), (POLICY, "购买后30天内可以退货。")],
)
def test_another_language_is_skipped(answer, source):
    write("forjinn.yaml", "judge: local")
    with pytest.raises(AssertionError, match="(?s)^SKIP.*reads only English"):
        expect(answer, "faithful", sources=[source])


@pytest.mark.parametrize("check", ["relevant", "correct", "ignores_noise", "good_summary"])
def test_other_checks_are_skipped_under_the_local_judge(check):
    write("forjinn.yaml", "judge: local")
    with pytest.raises(AssertionError, match="local judge cannot"):
        expect(POLICY, check, prompt="Refunds?", reference=POLICY, sources=[POLICY])


def test_the_tour_passes(cli, repository):
    assert cli("run examples/tour/without-a-judge.yaml").code == 0


@needs_public_data
def test_faithful_agrees_with_people():
    """A quarter of the rows, to be quick. bench/faithfulness.py measures them all."""
    lines = (PUBLIC_DATA / "faithfulness/dev.jsonl").read_text("utf-8").strip().split("\n")
    judge = LocalJudge()
    pairs = []
    for row in map(json.loads, lines[::4]):
        entailments = judge.weigh([row["context"]], judge.claims(row["answer"]), [])
        pairs.append((row["faithful"], all(each.support >= LIKELY for each in entailments)))
    assert balanced_accuracy(pairs) >= 0.76
