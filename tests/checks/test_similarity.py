"""Similarity scores."""

import pytest
from rapidfuzz.distance import Levenshtein
from rouge_score.rouge_scorer import RougeScorer
from sacrebleu import sentence_bleu, sentence_chrf
from support.checks import FAIL, PASS, verdicts

from forjinn_spec import Reply
from forjinn_spec.checks.subject import Helpers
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


class Embedder:
    """Knows the cosine of one pair of texts."""

    def __init__(self, cosine):
        self.cosines = {("The answer", "The ideal"): cosine}

    def similarity(self, first, second):
        return self.cosines[first, second]


@pytest.mark.parametrize(
    "cosine, score, expected", [(-0.2, 0, FAIL), (0.69, 0.69, FAIL), (0.7, 0.7, PASS), (1.0001, 1, PASS)]
)
@pytest.mark.parametrize("line, reference", [("similar_to: The ideal", "Another"), ("similar_to", "The ideal")])
def test_similar_to_holds_the_cosine_against_its_threshold(line, reference, cosine, score, expected):
    turn = Exchange("Hi", Reply("The answer"), reference)
    found = verdicts(line, turn, helpers=Helpers(embedder=Embedder(cosine)))
    assert found.score == score
    assert found.status is expected


def test_bleu_compares_characters_in_a_script_without_spaces():
    answer = "退款在九十天内有效"
    ideal = "退款在三十天内有效"
    by_characters = sentence_bleu(answer, [ideal], tokenize="char").score / 100
    assert verdicts(f"bleu: {ideal}", answer).score == pytest.approx(by_characters)


@pytest.mark.parametrize("at_least, found", [(0.6, "it scored 0.67"), (0.67, "it scored 0.666")])
def test_rounding_never_shows_a_failed_score_as_one_that_passes(at_least, found):
    verdict = verdicts(f"levenshtein: {{reference: abc, at_least: {at_least}}}", "abd")
    assert verdict.found.startswith(found)
    assert verdict.threshold == at_least
