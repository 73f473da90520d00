"""Similarity scores."""

import pytest
from rapidfuzz.distance import Levenshtein
from rouge_score.rouge_scorer import RougeScorer
from sacrebleu import sentence_bleu, sentence_chrf
from support.checks import verdicts

from forjinn_spec import Reply
from forjinn_spec.model import Exchange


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
